"""xarray's Datasets, which go variable by variable."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._base.shapes import take_along
from ..._base.types import WIDE
from ..._inputs.casts import find_gaps
from ..._inputs.groups import Groups, labelled_keys
from ..._inputs.names import named_columns, with_names_resolved
from ..._inputs.quantities import refuse_quantity
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel, each_part
from ..._ops.registry import REDUCTIONS, Operation
from ..._state.cursor import State
from .. import labelled
from . import arrays, runs


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    if out is not None or state is not None:
        raise TypeError(f"{'a Stream' if state else 'out'} cannot be used with a Dataset")
    dataset = next(one for one in inputs if isinstance(one, xr.Dataset))
    dims, dim = tuple(dataset.sizes), frame.axis
    if dim is None and len(dims) == 1:
        (dim,) = dims
    _check_dims(dataset, (dim,))
    by = with_names_resolved(frame.by, dataset, axis=dim)
    times = with_names_resolved(frame.times, dataset, "times")
    passed = {
        *named_columns(frame.by, dataset, axis=dim),
        *_among(dataset, [*labelled_keys(by), times]),
    }
    passed |= _bounds(dataset)
    is_lazy = any(getattr(one, "chunks", None) for one in (by if type(by) is tuple else [by]))
    if kernel.total:
        by = runs.with_groups(frame._replace(by=by), dataset.data_vars.values()).by
    elif by is not None and not is_lazy:
        by = Groups(by)

    results, named = {}, dict(zip(kernel.operation.inputs, inputs, strict=True))
    for name, variable in dataset.data_vars.items():
        if dim in variable.dims and name not in passed and _takes(kernel.operation, variable):
            members = [_member(one, argument, name) for argument, one in named.items()]
            initial = each_part(partial(_member, argument="initial", name=name), frame.initial)
            reset = _member(frame.reset, "reset", name)
            own = frame._replace(axis=dim, initial=initial, reset=reset, by=by, times=times)
            results[name] = _scan_variable(kernel, members, own, name)

    def wrap(own: dict[Any, Any]) -> Any:
        variables = {name: one.variable for name, one in own.items()}
        if not kernel.total:
            return dataset.assign(variables)
        totals = _with_reduced(dataset, (dim,), variables)
        return runs.with_runs_labelled(totals, frame._replace(by=by), dim)

    if not kernel.operation.gives_tuple:
        return wrap(results)
    places = range(kernel.operation.result_count)
    return tuple(wrap({name: several[k] for name, several in results.items()}) for k in places)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    return scan(kernel, inputs, frame, out, None)


def _scan_variable(kernel: Kernel, inputs: Inputs, frame: Frame, name: Any) -> Any:
    x = inputs[0]
    if (
        kernel.operation.results == ("filled",)
        and x.chunks
        and x.dtype == object
        and not kernel.total
    ):
        return _fill_lazily(kernel, x, frame)
    try:
        return arrays.scan(kernel, inputs, frame, None, None)
    except TypeError as error:
        raise TypeError(f"{error} (for the variable {name!r})") from None


def _fill_lazily(kernel: Kernel, x: xr.DataArray, frame: Frame) -> Any:
    """Dask's chunks hand on only numbers, so text is picked by its filled row numbers."""
    dim = frame.axis
    own = xr.DataArray(np.arange(x.sizes[dim]), dims=dim)
    gaps = x.copy(deep=False, data=x.data.map_blocks(find_gaps, meta=np.empty(0, bool)))
    rows = arrays.scan(kernel, [own.where(~gaps)], frame, None, None).fillna(own).astype(int)
    axis = x.get_axis_num(dim)
    lines = x.data.rechunk({axis: -1})
    places = rows.transpose(*x.dims).data.rechunk(lines.chunks)
    picked = lines.map_blocks(take_along, places, axis, meta=np.empty(0, x.dtype))
    return x.copy(deep=False, data=picked.rechunk(x.chunks))


def reduce(call: Reduction) -> Any:
    x, axis = call.x, call.axis
    if call.out is not None:
        raise TypeError("out cannot be used with a Dataset")
    dims = tuple(x.sizes) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    _check_dims(x, dims)
    operation, bounds = REDUCTIONS[call.function], _bounds(x)
    results = {
        name: arrays.reduce(call._replace(x=one, axis=own)).variable
        for name, one in x.data_vars.items()
        if name not in bounds and _takes(operation, one)
        if (own := tuple(dim for dim in dims if dim in one.dims))
    }
    return _with_reduced(x, dims, results)


def _with_reduced(x: xr.Dataset, dims: tuple[Any, ...], results: dict[Any, Any]) -> Any:
    """Whatever else has these dimensions is dropped."""
    others = arrays.without_labels_along(x, dims).drop_dims(dims, errors="ignore")
    merged = others.assign(results)
    return merged[[name for name in x.data_vars if name in merged]].assign_coords(others.coords)


def arithmetic(call: Arithmetic) -> Any:
    for argument, term in (("a", call.a), ("b", call.b)):
        for variable in term.data_vars.values() if isinstance(term, xr.Dataset) else ():
            refuse_quantity(variable, argument)
    return labelled.arithmetic(call)


def _takes(operation: Operation, variable: xr.DataArray) -> bool:
    """Numbers never pass unscanned, even if they are then refused. Objects count as text."""
    dtype = variable.dtype
    if dtype.kind in "biufc" or dtype in WIDE:
        return True
    if not isinstance(dtype, np.dtype):  # a DataArray cannot be scanned in a type of pandas
        return False
    if operation.selects:
        return dtype.kind in "mMO"
    return operation.algebra == "count" or dtype.kind in operation.datetime_kinds


def _among(dataset: xr.Dataset, arguments: list[Any]) -> list[Any]:
    """The names of those that are the Dataset's own variables."""
    given = {id(one.variable) for one in arguments if isinstance(one, xr.DataArray)}
    return [name for name, variable in dataset.variables.items() if id(variable) in given]


def _bounds(dataset: xr.Dataset) -> set[Any]:
    """The variables that hold the edges of a coordinate's cells, by the CF conventions."""
    notes = [coord.encoding | coord.attrs for coord in dataset.coords.values()]
    names = [note.get(key) for note in notes for key in ("bounds", "climatology")]
    return {name for name in names if isinstance(name, str)}


def _check_dims(dataset: xr.Dataset, dims: tuple[Any, ...]) -> None:
    for dim in dims:
        if not isinstance(dim, str) or dim not in dataset.sizes:
            raise ValueError(
                f"axis must name one of the Dataset's dimensions {(*dataset.sizes,)}, not {dim!r}"
            )


def _member(value: Any, argument: str, name: Any) -> Any:
    if not isinstance(value, xr.Dataset):
        return value
    if name not in value.data_vars:
        raise ValueError(f"{argument} has no variable {name!r}")
    return value[name]
