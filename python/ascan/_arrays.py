"""Requests on plain NumPy arrays, where every adapter ends up."""

from typing import Any

from . import _core, _through_numpy
from ._operations import OPERATIONS, REDUCTIONS
from ._request import Binary, Reduce, Scan


def scan(request: Scan) -> Any:
    if (result := _core.scan(*request)) is not NotImplemented:
        return result
    operation, dtype = OPERATIONS[request.function], _core.as_dtype(request.dtype)
    arrays = {name: _core.as_array(one, name) for name, one in operation.operands(request).items()}
    if operation.without_kernels:
        return operation.without_kernels(request._replace(dtype=dtype), operation.ufunc)
    types = {name: array.dtype for name, array in arrays.items()} | {"dtype": dtype}
    name = next(n for n, one in types.items() if one is not None and not _core.has_kernels(one, n))
    raise TypeError(f"{name} has type {types[name]}, for which there is no {request.function}")


def reduce(request: Reduce) -> Any:
    if (result := _core.reduce(*request)) is not NotImplemented:
        return result
    return _through_numpy.reduce(request, REDUCTIONS[request.function].ufunc)


def binary(request: Binary) -> Any:
    if (result := _core.binary(*request)) is not NotImplemented:
        return result
    return _through_numpy.binary(request)
