"""Series and frames: the labels stay, and each column is taken in its own type."""

from collections import defaultdict
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from ml_dtypes import bfloat16

from ... import _core
from ..._base import shapes
from ..._base.types import FLOAT64, DType
from ..._inputs.arrays import as_array
from ..._inputs.clocks import with_clock
from ..._inputs.datetimes import check_zones
from ..._inputs.groups import as_codes, as_groups, labelled_keys
from ..._inputs.names import named_columns, with_names_resolved
from ..._inputs.protocols import is_columnar, is_table
from ..._inputs.quantities import refuse_quantity
from ..._ops.calls import Reduction
from ..._ops.kernel import Codes, Frame, Inputs, Kernel, each_part, each_result, join_results
from ..._ops.registry import REDUCTIONS
from ..._state.cursor import State, clock_type
from .. import dispatch
from ..arrow.columns import as_column
from ..labelled import arithmetic as arithmetic
from ..labelled import check_unlabelled, refuse_include_initial, with_default_times
from .columns import (
    check_fill,
    decimal_totals,
    goes_alone,
    is_decimal,
    scan_alone,
    series_like,
    to_array,
    to_frame,
    to_presence,
    to_series,
    types_of,
    zone_of,
)
from .totals import with_runs_labelled

_LABELLED = (pd.Series, pd.DataFrame)
_AXES = {"index": 0, "rows": 0, "columns": 1}

# The positions of columns that one call serves.
Group = list[int] | slice
_ALL = slice(None)


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    refuse_options(out, kernel.dtype)
    refuse_include_initial(kernel)
    operation, model = kernel.operation, _model(kernel, inputs)
    unwrap = to_presence if operation.algebra == "count" else to_array
    frame, passed = _resolved(frame, model)
    if passed:
        return _scan_the_rest(kernel, inputs, frame, state, model, passed)
    kernel, frame = _unlabelled_frame(kernel, frame, model, state)
    if operation.is_lag:
        check_fill(kernel, model)
    if isinstance(model, pd.DataFrame):
        return _scan_columns(kernel, inputs, frame, state, model, unwrap)
    if len(inputs) == 1 and (is_decimal(dtype := inputs[0].dtype) or goes_alone(kernel, dtype)):
        values = scan_alone(kernel, model, frame, state)
        return each_result(lambda one: series_like(model, one, (), kernel.total), values)
    arrays = [
        unwrap(one) if one is model else _input(one, operation.inputs[k], model, 0)
        for k, one in enumerate(inputs)
    ]
    values = dispatch.scan(kernel, arrays, frame, None, state)
    operands = inputs[: len(operation.operands)]
    return each_result(lambda one: series_like(model, one, operands, kernel.total), values)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    refuse_options(out, kernel.dtype)
    model = _model(kernel, inputs)
    frame, passed = _resolved(frame, model)
    frame = frame._replace(by=None if frame.by is None else as_groups(frame.by))
    if passed:
        totals = _scan_the_rest(kernel, inputs, frame, None, model, passed)
    else:
        totals = scan(kernel, inputs, frame, None, None)
    axis = _core.check_axis(position_of(frame.axis), model.ndim)
    has_offsets = frame.offsets is not None
    return each_result(lambda one: with_runs_labelled(one, axis, frame.by, has_offsets), totals)


def _model(kernel: Kernel, inputs: Inputs) -> Any:
    """The operand that gives the result its labels."""
    model = None
    for operand in inputs[: len(kernel.operation.operands)]:
        if isinstance(operand, _LABELLED) and (model is None or operand.ndim > model.ndim):
            model = operand
    return model


def _resolved(frame: Frame, model: Any) -> tuple[Frame, list[Any]]:
    """With what the names in `by` and `times` stand for. Also gives the columns among those."""
    passed: list[Any] = []
    if frame.by is not None or frame.times is not None:
        axis = position_of(frame.axis)
        for name in ("by", "times"):
            passed += named_columns(getattr(frame, name), model, name, axis)
            found = with_names_resolved(getattr(frame, name), model, name, axis)
            frame = frame._replace(**{name: found})
    return frame, passed


def _scan_the_rest(
    kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, model: Any, passed: list[Any]
) -> Any:
    """The columns that were named as keys or times pass through, but not into a total."""
    is_passed = np.zeros(len(model.columns), bool)
    for name in passed:
        is_passed[model.columns.get_loc(name)] = True
    groups = [np.flatnonzero(~is_passed), np.flatnonzero(is_passed)]

    def rest(value: Any) -> Any:
        if isinstance(value, pd.DataFrame) and value.columns.equals(model.columns):
            return value.iloc[:, groups[0]]
        return value

    frame = frame._replace(reset=rest(frame.reset))
    scanned = scan(kernel, [*map(rest, inputs)], frame, None, state)
    if kernel.total:
        return scanned
    others = model.iloc[:, groups[1]]
    return each_result(lambda one: label(join([one, others], groups), model.axes, model), scanned)


def _scan_columns(
    kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, model: Any, unwrap: Any
) -> Any:
    """Columns of one type go together."""
    count = len(kernel.operation.operands)
    series = [one for one in inputs[:count] if isinstance(one, pd.Series)]
    named = zip(kernel.operation.inputs, inputs, strict=True)
    inputs = [
        _input(one, name, model, frame.axis, kernel.operation.mixes_ranks) for name, one in named
    ]
    groups = groups_of(list(filter(_is_labelled, inputs))) if frame.axis == 0 else [_ALL]
    if state and len(groups) > 1:
        raise TypeError("a Stream cannot take a frame whose columns differ in type")
    pieces = []
    for group in groups:
        parts = [select(one, group) for one in inputs]
        initial = each_part(partial(select, group=group), frame.initial)
        own = frame._replace(reset=select(frame.reset, group), initial=initial)
        types = types_of(*parts[:count], *series)
        if frame.axis == 0 and _is_labelled(parts[0]) and types and goes_alone(kernel, types[0]):
            pieces.append(_scan_each(kernel, parts[0], own, state))
            continue
        arrays = [unwrap(one) if _is_labelled(one) else one for one in parts]
        values = dispatch.scan(kernel, arrays, own, None, state)
        pieces.append(each_result(partial(to_frame, types=types), values))
    labels = [None if kernel.total and d == frame.axis else one for d, one in enumerate(model.axes)]
    return join_results(lambda own: label(join(own, groups), labels, model), pieces)


def _scan_each(kernel: Kernel, columns: Any, frame: Frame, state: State | None) -> Any:
    def part(value: Any, k: int) -> Any:
        return value if not np.ndim(value) else value.T[k % value.shape[-1]]

    results = {}
    for k, (_, column) in enumerate(columns.items()):
        own = frame._replace(reset=part(frame.reset, k), initial=part(frame.initial, k))
        results[k] = scan_alone(kernel, column, own, state)
    return pd.DataFrame(results, copy=False)


def reduce(call: Reduction) -> Any:
    refuse_options(call.out, _core.as_dtype(call.dtype))
    if call.keepdims:
        raise TypeError("keepdims cannot be used with pandas objects: the kept axis has no label")
    x, axis = call.x, call.axis
    axis = tuple(map(position_of, axis)) if isinstance(axis, tuple) else position_of(axis)
    axes = _core.check_axes(axis, x.ndim)
    labels = [index for d, index in enumerate(x.axes) if d not in axes]
    groups = [_ALL] if 1 in axes else groups_of([x])

    pieces, kernel = [], Kernel(REDUCTIONS[call.function], dtype=call.dtype)
    for group in groups:
        part = select(x, group)
        if axes == (0,) and goes_alone(kernel, next(iter(types_of(part)), FLOAT64)):
            pieces.append(decimal_totals(part))
            continue
        # A scalar too passes through a Series, and so becomes a Timedelta or pd.NA where due.
        result = dispatch.reduce(call._replace(x=to_array(part), axis=axes, keepdims=True))
        result = result.squeeze(axes if labels else axes[1:])
        pieces.append((to_series if result.ndim == 1 else to_frame)(result, types_of(part)))
    return label(join(pieces, groups), labels, x) if labels else pieces[0].iloc[0]


def _is_labelled(value: Any) -> bool:
    return isinstance(value, _LABELLED)


def refuse_options(out: Any, dtype: DType | None) -> None:
    if out is not None:
        raise TypeError("out cannot be used with pandas objects; assign the result instead")
    if dtype is not None and dtype == bfloat16:
        raise TypeError("dtype cannot be bfloat16, which pandas does not support")


def _unlabelled_frame(
    kernel: Kernel, frame: Frame, model: Any, state: State | None
) -> tuple[Kernel, Frame]:
    """Checks the labels of the frame's parts, and takes them off once for all the columns."""
    axis = 0 if frame.axis is None else _core.check_axis(position_of(frame.axis), model.ndim)
    reset = None if frame.reset is None else _reset(frame.reset, model, axis)
    initial = None if frame.initial is None else initial_of(frame.initial, model, axis)
    by = None if frame.by is None else _codes(frame.by, model.axes[axis])
    frame = Frame(axis, initial, reset, frame.offsets, by, frame.times)
    if not kernel.by_time:
        return kernel, frame
    if isinstance(frame.times, pd.Series) or hasattr(frame.times, "coords"):
        _check_along(frame.times, "times", model.axes[axis])
    kernel, frame = with_default_times(kernel, frame, model.axes[axis])
    return kernel, with_clock(kernel, frame, clock_type(state))


def position_of(axis: Any) -> Any:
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
        refuse_quantity(value, name)
        if is_columnar(value) and not is_table(value) and name not in ("initial", "reset"):
            return as_column(value, name).as_masked()
        return value if np.ma.isMaskedArray(value) or np.isscalar(value) else as_array(value, name)
    wanted = " or ".join(("index", "columns")[axis] for axis in axes) or "scalar state"
    raise ValueError(
        f"the labels of {name} disagree with the input's {wanted}; "
        f"reindex it, or pass {name}.to_numpy() to match by position"
    )


def _scan_axis_first(model: Any, axis: int) -> list[int]:
    return [axis, 1 - axis][: model.ndim]


def _input(value: Any, name: str, model: Any, axis: int, mixes_ranks: bool = False) -> Any:
    if value is model or value is None:
        return value
    matched = _match(value, name, model, _scan_axis_first(model, axis))
    if mixes_ranks and np.ndim(matched) == 1 and model.ndim == 2:
        matched = np.expand_dims(matched, 1 - axis)
    shape = np.shape(matched)
    if shape and len(shape) < model.ndim:
        raise ValueError(
            f"{name} has no labels, so it must be a scalar or have the input's rank; "
            f"say which axis it runs along, as in {name}[:, None] or {name}[None, :]"
        )
    check_unlabelled(matched, name, model.shape)
    return matched


def _reset(value: Any, model: Any, axis: int) -> Any:
    flags = _match(value, "reset", model, _scan_axis_first(model, axis))
    flags = as_array(to_array(flags) if _is_labelled(flags) else flags, "reset")
    flags = _core.check_reset(flags, model.shape, axis)
    return shapes.align_reset(flags, model.shape, axis)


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


def _codes(by: Any, labels: Any) -> Codes:
    codes = as_codes(by)
    for keys in labelled_keys(by):
        _check_along(keys, "by", labels)
    return codes


def initial_of(value: Any, model: Any, axis: int) -> Any:
    return each_part(lambda part: _start_values(part, model, axis), value)


def _start_values(value: Any, model: Any, axis: int) -> Any:
    _check_zone(value, model)
    initial = _match(value, "initial", model, _scan_axis_first(model, axis)[1:])
    if _is_labelled(value):
        initial = initial.ravel()
    section = model.shape[:axis] + model.shape[axis + 1 :]
    if not shapes.broadcasts_to(np.shape(initial), section):  # before columns are picked from it
        raise ValueError(f"initial has shape {np.shape(initial)}, but must broadcast to {section}")
    return initial


def _check_zone(initial: Any, model: Any) -> None:
    if isinstance(initial, datetime) and initial is not pd.NaT:
        for dtype in types_of(model):
            if dtype.kind == "M":
                check_zones(initial.tzinfo, zone_of(dtype), dtype)


def groups_of(operands: list[Any]) -> list[Group]:
    """The columns that have the same type in each frame."""
    groups = defaultdict(list)
    frames = [operand for operand in operands if operand.ndim == 2]
    for position, types in enumerate(zip(*(frame.dtypes for frame in frames), strict=True)):
        groups[types].append(position)
    return [*groups.values()] if len(groups) > 1 else [_ALL]


def select(value: Any, group: Group) -> Any:
    """A group's columns of a frame, or of an array that broadcasts along its last axis."""
    if value is None or group is _ALL or np.shape(value)[-1:] in ((), (1,)):
        return value
    return value.iloc[:, group] if _is_labelled(value) else value[..., group]


def join(pieces: list[Any], groups: list[Any]) -> Any:
    """Puts the groups' results back in the order of the columns."""
    if len(pieces) == 1:
        return pieces[0]
    axis = pieces[0].ndim - 1
    return pd.concat(pieces, axis=axis).take(np.argsort(np.concatenate(groups)), axis=axis)


def label(result: Any, labels: list[Any], model: Any) -> Any:
    for name, index in zip(("index", "columns"), labels, strict=False):
        if index is not None:
            setattr(result, name, index.view())
    return result.__finalize__(model)  # the name, attrs and flags
