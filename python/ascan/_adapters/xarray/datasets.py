"""xarray's Datasets, which go variable by variable."""

from typing import Any

import xarray as xr

from ..._base.types import WIDE
from ..._inputs.groups import Groups
from ..._inputs.names import with_names_resolved
from ..._inputs.quantities import refuse_quantity
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel
from ..._state.cursor import State
from .. import labelled
from . import arrays


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    if out is not None or state is not None:
        raise TypeError(f"{'a Stream' if state else 'out'} cannot be used with a Dataset")
    dataset = next(one for one in inputs if isinstance(one, xr.Dataset))
    dims, dim = tuple(dataset.sizes), frame.axis
    if dim is None and len(dims) == 1:
        (dim,) = dims
    _check_dims(dataset, (dim,))
    by = with_names_resolved(frame.by, dataset)
    is_lazy = any(getattr(one, "chunks", None) for one in (by if type(by) is tuple else [by]))
    if by is not None and not is_lazy:
        by = Groups(by)

    results, named = {}, dict(zip(kernel.operation.inputs, inputs, strict=True))
    for name, variable in dataset.data_vars.items():
        if dim in variable.dims and _is_numeric(variable):
            members = [_member(one, argument, name) for argument, one in named.items()]
            initial, reset = (_member(getattr(frame, n), n, name) for n in ("initial", "reset"))
            own = frame._replace(axis=dim, initial=initial, reset=reset, by=by)
            results[name] = arrays.scan(kernel, members, own, None, None).variable
    return dataset.assign(results)


def reduce(call: Reduction) -> Any:
    x, axis = call.x, call.axis
    if call.out is not None:
        raise TypeError("out cannot be used with a Dataset")
    dims = tuple(x.sizes) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    _check_dims(x, dims)
    results = {
        name: arrays.reduce(call._replace(x=one, axis=own)).variable
        for name, one in x.data_vars.items()
        if (own := tuple(dim for dim in dims if dim in one.dims)) and _is_numeric(one)
    }
    others = x.drop_dims(dims)
    merged = others.assign(results)
    return merged[[name for name in x.data_vars if name in merged]].assign_coords(others.coords)


def arithmetic(call: Arithmetic) -> Any:
    for argument, term in (("a", call.a), ("b", call.b)):
        for variable in term.data_vars.values() if isinstance(term, xr.Dataset) else ():
            refuse_quantity(variable, argument)
    return labelled.arithmetic(call)


def _is_numeric(variable: xr.DataArray) -> bool:
    return variable.dtype.kind in "biufc" or variable.dtype in WIDE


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
