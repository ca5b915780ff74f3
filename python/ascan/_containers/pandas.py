"""Series and frames: the labels stay, and each column is taken in its own type."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from ml_dtypes import bfloat16

from .. import _core, _durations, _meanings, _shapes
from .._groups import Groups, as_groups, labelled_keys
from .._inputs import as_array
from .._operations import OPERATIONS, Gaps
from .._request import Binary, Reduce, Scan
from .._times import check_zones
from . import unlabelled
from .columns import to_array, to_frame, to_presence, to_series, types_of
from .dispatch import SHORTCUTS
from .labelled import binary as by_operator
from .labelled import check_unlabelled, refuse_include_initial, with_default_times

_SCALARS = {type(None), bool, int, float}
_AXES = {"index": 0, "rows": 0, "columns": 1}

# The positions of columns that one call serves.
Group = list[int] | slice
_ALL = slice(None)


def scan(request: Scan) -> Any:
    _refuse_options(request)
    refuse_include_initial(request)
    _meanings.check_units(request)
    operation = OPERATIONS[request.function]
    operands = operation.operands(request)
    labelled = [operand for operand in operands.values() if _is_labelled(operand)]
    model = max(labelled, key=np.ndim)
    axis = _core.check_axis(_position(request.axis), model.ndim)

    given = operands | operation.settings(request)
    inputs = {name: _input(value, name, model, axis) for name, value in given.items()}
    reset, initial = _reset(request.reset, model, axis), _initial(request.initial, model, axis)
    if request.by is not None and request.groups is None:
        request = request._replace(by=_grouping(request.by, model.axes[axis]))
    request = _with_times(request, model.axes[axis])
    groups = _groups(list(filter(_is_labelled, given.values()))) if axis == 0 else [_ALL]
    if request.push and len(groups) > 1:
        raise TypeError("a Stream cannot take a frame whose columns differ in type")

    pieces, unwrap = [], to_presence if operation.gaps is Gaps.COUNTED else to_array
    for group in groups:
        parts = {name: _select(value, group) for name, value in inputs.items()}
        arrays = {
            name: unwrap(part) if _is_labelled(part) else part for name, part in parts.items()
        }
        result = unlabelled.scan(
            operation.replaced(request, arrays)._replace(
                axis=axis, reset=_select(reset, group), initial=_select(initial, group)
            )
        )
        series = (operand for operand in labelled if operand.ndim == 1)
        types = types_of(*(parts[name] for name in operands), *series)
        pieces.append((to_series if model.ndim == 1 else to_frame)(result, types))
    return _label(_join(pieces, groups), model.axes, model)


def shortcut(fields: tuple[Any, ...]) -> Any:
    """For a Series of NumPy's numbers. The core leaves alone any scan that has other labels."""
    function, x, own, axis, dtype, out = fields[:6]
    is_simple = axis is None and dtype is None and out is None and not fields[8]  # include_initial
    if not (
        is_simple
        and isinstance(x.dtype, np.dtype)
        and x.dtype.kind in "biuf"
        and _SCALARS.issuperset(map(type, own))
    ):
        return NotImplemented
    result = _core.scan(function, x.values, *fields[2:])
    if result is NotImplemented:
        return result
    # The public constructor alone takes as long as a whole method of pandas.
    blocks = x._mgr.apply(lambda _: result)
    blocks.axes = [x.index.view()]
    return x._constructor_from_mgr(blocks, blocks.axes).__finalize__(x)


SHORTCUTS[pd.Series] = shortcut


def reduce(request: Reduce) -> Any:
    _refuse_options(request)
    if request.keepdims:
        raise TypeError("keepdims cannot be used with pandas objects: the kept axis has no label")
    x, axis = request.x, request.axis
    axis = tuple(map(_position, axis)) if isinstance(axis, tuple) else _position(axis)
    axes = _core.check_axes(axis, x.ndim)
    labels = [index for d, index in enumerate(x.axes) if d not in axes]
    groups = [_ALL] if 1 in axes else _groups([x])

    pieces = []
    for group in groups:
        part = _select(x, group)
        # A scalar too passes through a Series, and so becomes a Timedelta or pd.NA where due.
        result = unlabelled.reduce(request._replace(x=to_array(part), axis=axes, keepdims=True))
        result = result.squeeze(axes if labels else axes[1:])
        pieces.append((to_series if result.ndim == 1 else to_frame)(result, types_of(part)))
    return _label(_join(pieces, groups), labels, x) if labels else pieces[0].iloc[0]


def binary(request: Binary) -> Any:
    _meanings.check_units(request)
    return by_operator(request)


def _is_labelled(value: Any) -> bool:
    return isinstance(value, pd.Series | pd.DataFrame)


def _refuse_options(request: Scan | Reduce) -> None:
    if request.out is not None:
        raise TypeError("out cannot be used with pandas objects; assign the result instead")
    if request.dtype is not None and _core.as_dtype(request.dtype) == bfloat16:
        raise TypeError("dtype cannot be bfloat16, which pandas does not support")


def _position(axis: Any) -> Any:
    if not isinstance(axis, str):
        return 0 if axis is None else axis
    if axis not in _AXES:
        raise ValueError(f"axis must be an integer, 'index' or 'columns', not {axis!r}")
    return _AXES[axis]


def _match(value: Any, name: str, model: Any, axes: list[int]) -> Any:
    """Checks an argument's labels, and gives a Series the first of `axes` that has them.

    A frame stays one, so that its columns keep their types. So does a scalar, and anything else
    becomes an array.
    """
    if isinstance(value, pd.DataFrame):
        if (
            len(axes) == 2
            and value.index.equals(model.index)
            and value.columns.equals(model.columns)
        ):
            return value
    elif isinstance(value, pd.Series):
        for axis in axes:
            if value.index.equals(model.axes[axis]):
                return np.expand_dims(to_array(value), (1 - axis,) if model.ndim == 2 else ())
    elif hasattr(value, "coords"):
        raise TypeError(f"{name} is an xarray object among pandas ones; convert it with to_pandas")
    else:
        return value if np.ma.isMaskedArray(value) or np.isscalar(value) else as_array(value, name)
    wanted = " or ".join(("index", "columns")[axis] for axis in axes) or "scalar state"
    raise ValueError(
        f"the labels of {name} disagree with the input's {wanted}; "
        f"reindex it, or pass {name}.to_numpy() to match by position"
    )


def _scan_axis_first(model: Any, axis: int) -> list[int]:
    return [axis, 1 - axis][: model.ndim]


def _input(value: Any, name: str, model: Any, axis: int) -> Any:
    if value is model:
        return value
    matched = _match(value, name, model, _scan_axis_first(model, axis))
    shape = np.shape(matched)
    if shape and len(shape) < model.ndim:
        raise ValueError(
            f"{name} has no labels, so it must be a scalar or have the input's rank; "
            f"say which axis it runs along, as in {name}[:, None] or {name}[None, :]"
        )
    check_unlabelled(matched, name, model.shape)
    return matched


def _reset(value: Any, model: Any, axis: int) -> Any:
    if value is None:
        return None
    flags = _match(value, "reset", model, _scan_axis_first(model, axis))
    flags = as_array(to_array(flags) if _is_labelled(flags) else flags, "reset")
    flags = _core.check_reset(flags, model.shape, axis)
    return _shapes.align_reset(flags, model.shape, axis)


def _check_along(value: Any, argument: str, labels: Any) -> None:
    if not isinstance(value, pd.Series):
        raise TypeError(
            f"{argument} is an xarray object among pandas ones; convert it with to_pandas"
        )
    if not value.index.equals(labels):
        raise ValueError(
            f"the labels of {argument} disagree with the input's along the axis; "
            f"reindex it, or pass {argument}.array to match by position"
        )


def _grouping(by: Any, labels: Any) -> Groups:
    groups = as_groups(by)
    for keys in labelled_keys(groups):
        _check_along(keys, "by", labels)
    return groups


def _with_times(request: Scan, labels: Any) -> Scan:
    if isinstance(request.times, pd.Series) or hasattr(request.times, "coords"):
        _check_along(request.times, "times", labels)
    return _durations.with_ticks(with_default_times(request, labels))


def _initial(value: Any, model: Any, axis: int) -> Any:
    if value is None:
        return None
    _check_zone(value, model)
    initial = _match(value, "initial", model, _scan_axis_first(model, axis)[1:])
    if _is_labelled(value):
        initial = initial.ravel()
    section = model.shape[:axis] + model.shape[axis + 1 :]
    if not _shapes.broadcasts_to(np.shape(initial), section):  # before columns are picked from it
        raise ValueError(f"initial has shape {np.shape(initial)}, but must broadcast to {section}")
    return initial


def _check_zone(initial: Any, model: Any) -> None:
    if isinstance(initial, datetime) and initial is not pd.NaT:
        for dtype in types_of(model):
            if dtype.kind == "M":
                zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
                check_zones(initial.tzinfo, zone, dtype)


def _groups(operands: list[Any]) -> list[Group]:
    """The columns that have the same type in each frame."""
    groups = defaultdict(list)
    frames = [operand for operand in operands if operand.ndim == 2]
    for position, types in enumerate(zip(*(frame.dtypes for frame in frames), strict=True)):
        groups[types].append(position)
    return [*groups.values()] if len(groups) > 1 else [_ALL]


def _select(value: Any, group: Group) -> Any:
    """A group's columns of a frame, or of an array that broadcasts along its last axis."""
    if value is None or group is _ALL or np.shape(value)[-1:] in ((), (1,)):
        return value
    return value.iloc[:, group] if _is_labelled(value) else value[..., group]


def _join(pieces: list[Any], groups: list[Any]) -> Any:
    """Puts the groups' results back in the order of the columns."""
    if len(pieces) == 1:
        return pieces[0]
    axis = pieces[0].ndim - 1
    return pd.concat(pieces, axis=axis).take(np.argsort(np.concatenate(groups)), axis=axis)


def _label(result: Any, labels: list[Any], model: Any) -> Any:
    for name, index in zip(("index", "columns"), labels, strict=False):
        setattr(result, name, index.view())
    return result.__finalize__(model)  # the name, attrs and flags
