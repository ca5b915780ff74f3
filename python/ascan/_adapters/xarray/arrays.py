"""DataArrays: operands are matched by dimension name, and the labels stay."""

from collections.abc import Collection, Hashable
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray import DataArray

from ... import _core
from ..._base.shapes import shape_of
from ..._inputs.arrays import as_term
from ..._inputs.clocks import calendar_times
from ..._inputs.groups import labelled_keys
from ..._inputs.names import with_names_resolved
from ..._inputs.protocols import dims_of, is_columnar
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel, each_part, each_result
from ..._state.cursor import State
from .. import dispatch
from ..labelled import arithmetic as by_operator
from ..labelled import check_unlabelled, refuse_include_initial, with_default_times
from . import runs

Dims = tuple[Hashable, ...]


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    if not any(isinstance(one, DataArray) for one in inputs[: len(kernel.operation.operands)]):
        results = dispatch.scan(kernel, inputs, frame, each_result(_arrange_out, out), state)
        return each_result(lambda one, own: one if own is None else own, results, out)
    refuse_include_initial(kernel)
    return scan_by_name(kernel, inputs, frame, out, state)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    labelled = [
        one for one in inputs[: len(kernel.operation.operands)] if isinstance(one, DataArray)
    ]
    if not labelled:
        return scan(kernel, inputs, frame, out, None)
    model = max(labelled, key=np.ndim)
    dims = tuple(dict.fromkeys(dim for one in (model, *labelled) for dim in one.dims))
    if not dims or (frame.axis is None and len(dims) > 1):
        return scan_by_name(kernel, inputs, frame, out, None)  # a scalar, or else an error
    dim = dims[_core.check_axis(_position(frame.axis, dims) or 0, len(dims))]
    frame = frame._replace(by=with_names_resolved(frame.by, model, axis=dim))
    frame = runs.with_groups(frame, labelled)
    totals = scan_by_name(kernel, inputs, frame, runs.as_target(out, frame, dim, dims), None)
    if out is not None:
        return out
    return each_result(lambda one: runs.with_runs_labelled(one, frame, dim), totals)


def scan_by_name(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None
) -> Any:
    """Some operand must be a DataArray."""
    operation = kernel.operation
    named = dict(zip(operation.inputs, inputs, strict=True))
    labelled = [named[name] for name in operation.operands if isinstance(named[name], DataArray)]
    _check_labels(**named, reset=frame.reset, times=frame.times, initial=frame.initial, out=out)

    model = max(labelled, key=np.ndim)
    sizes = {dim: size for one in (model, *labelled) for dim, size in one.sizes.items()}
    dims, shape = tuple(sizes), tuple(sizes.values())
    if frame.axis is None and len(dims) > 1:
        raise ValueError(f"{kernel.name} needs an axis for a DataArray with dimensions {dims}")
    axis = operation.scan_axis(_position(frame.axis, dims), len(dims)) or 0
    for name, operand in zip(operation.operands, inputs, strict=False):
        if dims_of(operand) is None:
            is_along = operation.mixes_ranks and len(shape_of(operand)) == 1
            check_unlabelled(operand, name, shape[axis:][:1] if is_along else shape)
        elif not set(operand.dims) <= set(dims):
            raise TypeError(f"{name} has the dimensions {operand.dims}; make it a DataArray too")

    # A scalar stays one, since it may have less say in the result's type.
    arranged = [_arrange(one, name, dims if shape_of(one) else ()) for name, one in named.items()]
    along = dims[axis:][:1]
    if kernel.by_time:
        frame = frame._replace(times=with_names_resolved(frame.times, model, "times"))
        kernel, frame = with_default_times(kernel, frame, _labels_along(labelled, along))
    frame = Frame(
        axis,
        each_part(lambda one: _arrange(one, "initial", _without(dims, (axis,))), frame.initial),
        _arrange(frame.reset, "reset", dims),
        frame.offsets,
        _keys(with_names_resolved(frame.by, model, axis=next(iter(along), 0)), labelled, along),
        _arrange_times(frame.times, along),
    )
    target = each_result(lambda one: _arrange_out(one, dims), out)
    results = dispatch.scan(kernel, arranged, frame, target, state)

    def wrap(result: Any, own_out: Any) -> Any:
        if own_out is not None:
            return own_out
        sources = (
            [without_labels_along(one, along) for one in labelled] if kernel.total else labelled
        )
        return _labelled_like(labelled[0], result if dims else result[0], _merged(sources), dims)

    return each_result(wrap, results, out)


def _merged(operands: list[DataArray]) -> Any:
    coords: Any = operands[0].coords
    for other in operands[1:]:
        coords = coords if other is operands[0] else coords.merge(other.coords).coords
    return coords


def reduce(call: Reduction) -> Any:
    x, axis = call.x, call.axis
    if not isinstance(x, DataArray):
        dispatch.reduce(call._replace(out=_arrange_out(call.out)))
        return call.out
    is_tuple = isinstance(axis, tuple)
    axis = tuple(_position(one, x.dims) for one in axis) if is_tuple else _position(axis, x.dims)
    axes = _core.check_axes(axis, x.ndim)
    others = _without(x.dims, axes)
    dims = x.dims if call.keepdims else others
    kept = without_labels_along(x, [x.dims[d] for d in axes])
    if isinstance(call.out, DataArray):
        _check_labels(x=kept.isel({x.dims[d]: slice(1) for d in axes}), out=call.out)

    data, out = _arrange(x, "x", x.dims), _arrange_out(call.out, dims)
    result = dispatch.reduce(call._replace(x=data, axis=axes, out=out))
    return _labelled_like(x, result, kept.coords, dims) if out is None else call.out


def without_labels_along(x: Any, dims: Collection[Hashable]) -> Any:
    """Drops their coordinates, and any index that those share with other coordinates."""
    lost = [name for name, coord in x.coords.items() if set(coord.dims) & set(dims)]
    shared = {one for name in lost if name in x.xindexes for one in x.xindexes.get_all_coords(name)}
    return x.drop_indexes(shared).drop_vars(lost)


def arithmetic(call: Arithmetic) -> Any:
    # The operator would convert a column unseen.
    a, b = (
        as_term(one, name) if is_columnar(one) or _wraps_column(one) else one
        for name, one in (("a", call.a), ("b", call.b))
    )
    call = call._replace(a=a, b=b)
    result = by_operator(call)
    if (
        not isinstance(result, DataArray)
        or not isinstance(result.dtype, np.dtype)
        or result.dtype.kind not in "mM"
    ):
        return result
    # The operator lets times wrap, so it only gives the labels.
    a, b = (
        DataArray(one) if isinstance(one, date | timedelta) else one for one in (call.a, call.b)
    )
    checked = xr.apply_ufunc(
        lambda a, b: dispatch.arithmetic(call._replace(a=a, b=b)),
        a,
        b,
        join=xr.get_options()["arithmetic_join"],  # type: ignore[no-untyped-call]
        dask="allowed",
    )
    return result.copy(deep=False, data=checked.transpose(*result.dims).astype(result.dtype).data)


def _labelled_like(model: DataArray, data: Any, coords: Any, dims: Dims) -> DataArray:
    result = DataArray(data, coords, dims, attrs=model.attrs)
    result.name = model.name  # given None, the constructor would take a Dask array's
    return result


def _wraps_column(value: Any) -> bool:
    return isinstance(value, xr.Variable) and not isinstance(value.dtype, np.dtype)


def _arrange_out(out: Any, dims: Dims | None = None) -> Any:
    """As `_arrange`. Without `dims`, only `out` has labels, and it goes by position."""
    out = DataArray(out) if isinstance(out, xr.Variable) else out
    if not isinstance(out, DataArray):
        return out
    if out.chunks is None:
        out.load()  # or data still in its file would be read into a temporary
    return _arrange(out, "out", out.dims if dims is None else dims)


def _keys(by: Any, operands: list[DataArray], along: Dims) -> Any:
    """Checks the labels of keys, and takes the data out of those that may be lazy."""
    for keys in labelled_keys(by):
        for operand in operands:
            _check_labels(x=operand, by=keys)
        if keys.dims != along:
            raise ValueError(f"by has the dimensions {keys.dims}, but must run along {along}")
    if type(by) is tuple:
        return tuple(keys.data if dims_of(keys) else keys for keys in by)
    return by.data if dims_of(by) else by


def _labels_along(operands: list[DataArray], along: Dims) -> Any:
    """The dimension's coordinate, or None. Its index may be of any kind, so it is not asked."""
    for operand in operands:
        for dim in along:
            if dim in operand.coords and (labels := operand.coords[dim]).dims == along:
                return labels.to_index() if labels.chunks is None else labels
    return None


def _arrange_times(times: Any, along: Dims) -> Any:
    if dims_of(times) not in (None, along):
        raise ValueError(f"times has the dimensions {times.dims}, but must run along {along}")
    if not dims_of(times):
        return times
    if times.chunks and times.dtype == object:
        return times.data.map_blocks(calendar_times, meta=np.empty(0, "m8[us]"))
    return times.data


def _position(axis: Any, dims: Dims) -> Any:
    if not isinstance(axis, str):
        return axis
    if axis not in dims:
        raise ValueError(f"axis {axis!r} is not one of the dimensions {dims}")
    return dims.index(axis)


def _without(dims: Dims, axes: tuple[int, ...]) -> Dims:
    return tuple(dim for d, dim in enumerate(dims) if d not in axes)


def _check_labels(**arguments: Any) -> None:
    for name in ("initial", "out"):
        if isinstance(arguments.get(name), tuple):
            arguments |= {f"{name}[{k}]": one for k, one in enumerate(arguments.pop(name))}
    for name, value in arguments.items():
        if isinstance(value, pd.Series | pd.DataFrame):
            raise TypeError(f"{name} is a pandas object among DataArrays; make it a DataArray too")
    labelled = {name: value for name, value in arguments.items() if isinstance(value, DataArray)}
    if len(labelled) > 1:
        try:
            xr.align(*labelled.values(), join="exact", copy=False)
        except ValueError as error:
            raise ValueError(f"the labels of {' and '.join(labelled)} disagree: {error}") from None


def _arrange(value: Any, name: str, dims: Dims) -> Any:
    """Data with an axis for each of `dims`. What does not name them goes by position."""
    if isinstance(value, xr.Variable):
        value = DataArray(value)
    if not isinstance(value, DataArray):
        return value
    if isinstance(value.dtype, pd.api.extensions.ExtensionDtype):
        raise TypeError(f"{name} has the pandas type {value.dtype}; pass it as a Series instead")
    if not set(value.dims) <= set(dims):
        raise ValueError(f"{name} has dimensions {value.dims}, but may only have {dims}")
    data = value.variable.transpose(*dims, missing_dims="ignore").data
    if value.ndim == len(dims):
        return data
    return data[tuple(slice(None) if dim in value.dims else None for dim in dims)]
