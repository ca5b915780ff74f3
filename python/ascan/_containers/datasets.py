"""xarray's Datasets and Variables, which go as DataArrays."""

from typing import Any

import numpy as np
import xarray as xr

from .._arrays import need_of
from .._groups import Groups, with_names_resolved
from .._inputs import as_array
from .._operations import OPERATIONS
from .._request import Reduce, Scan
from .._tables import Need
from .._types import WIDE
from . import labelled, unlabelled, xarray

# These gave an ndarray for a Variable in the first release, and still do unless the axis is a name.
_FIRST_SCANS = (
    "cumsum",
    "cumprod",
    "cummax",
    "cummin",
    "cumargmax",
    "cumargmin",
    "logcumsumexp",
    "linrec",
)


def scan(request: Scan) -> Any:
    operation = OPERATIONS[request.function]
    operands = operation.operands(request)
    if datasets := [one for one in operands.values() if isinstance(one, xr.Dataset)]:
        return _scan_dataset(request, datasets[0])
    variables = {name: one for name, one in operands.items() if isinstance(one, xr.Variable)}
    if not variables or (request.function in _FIRST_SCANS and not isinstance(request.axis, str)):
        return unlabelled.scan(request)
    need = need_of(operation, request)
    arrays = {name: _as_data_array(one, name, need) for name, one in variables.items()}
    out = request.out
    result = xarray.scan(
        operation.replaced(request, arrays)._replace(
            out=xr.DataArray(out) if isinstance(out, xr.Variable) else out
        )
    )
    return result.variable if out is None else out


def reduce(request: Reduce) -> Any:
    x, axis = request.x, request.axis
    dims = axis if isinstance(axis, tuple) else (axis,)
    if isinstance(x, xr.Variable) and any(isinstance(dim, str) for dim in dims):
        result = xarray.reduce(request._replace(x=xr.DataArray(x)))
        return result.variable if request.out is None else result
    if not isinstance(x, xr.Dataset):
        return unlabelled.reduce(request)
    if request.out is not None:
        raise TypeError("out cannot be used with a Dataset")
    dims = tuple(x.sizes) if axis is None else dims
    _check_dims(x, dims)
    results = {
        name: xarray.reduce(request._replace(x=one, axis=own)).variable
        for name, one in x.data_vars.items()
        if (own := tuple(dim for dim in dims if dim in one.dims)) and _is_numeric(one)
    }
    others = x.drop_dims(dims)
    merged = others.assign(results)
    return merged[[name for name in x.data_vars if name in merged]].assign_coords(others.coords)


binary = labelled.binary


def _as_data_array(variable: xr.Variable, name: str, need: Need) -> xr.DataArray:
    if not isinstance(variable.dtype, np.dtype):  # a column of pandas
        variable = xr.Variable(variable.dims, as_array(variable, name, need), variable.attrs)
    return xr.DataArray(variable)


def _is_numeric(variable: xr.DataArray) -> bool:
    return variable.dtype.kind in "biufc" or variable.dtype in WIDE


def _check_dims(dataset: xr.Dataset, dims: tuple[Any, ...]) -> None:
    for dim in dims:
        if not isinstance(dim, str) or dim not in dataset.sizes:
            raise ValueError(
                f"axis must name one of the Dataset's dimensions {(*dataset.sizes,)}, not {dim!r}"
            )


def _scan_dataset(request: Scan, dataset: xr.Dataset) -> xr.Dataset:
    if request.out is not None or request.push is not None:
        raise TypeError(f"{'a Stream' if request.push else 'out'} cannot be used with a Dataset")
    dims, dim = tuple(dataset.sizes), request.axis
    if dim is None and len(dims) == 1:
        (dim,) = dims
    _check_dims(dataset, (dim,))
    by = with_names_resolved(request.by, dataset)
    is_lazy = any(getattr(one, "chunks", None) for one in (by if isinstance(by, tuple) else [by]))
    if by is not None and not is_lazy:
        by = Groups(by)

    operation = OPERATIONS[request.function]
    own = operation.operands(request) | operation.settings(request)
    results = {}
    for name, variable in dataset.data_vars.items():
        if dim in variable.dims and _is_numeric(variable):
            part = operation.replaced(request, {n: _member(one, n, name) for n, one in own.items()})
            initial, reset = (_member(getattr(request, n), n, name) for n in ("initial", "reset"))
            results[name] = xarray.scan(
                part._replace(axis=dim, initial=initial, reset=reset, by=by)
            )
    return dataset.assign({name: one.variable for name, one in results.items()})


def _member(value: Any, argument: str, name: Any) -> Any:
    if not isinstance(value, xr.Dataset):
        return value
    if name not in value.data_vars:
        raise ValueError(f"{argument} has no variable {name!r}")
    return value[name]
