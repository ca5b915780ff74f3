"""Requests on plain NumPy arrays, where every adapter ends up."""

from typing import Any

import numpy as np

from . import _casts, _core, _durations, _inputs, _slabs, _tails, _through_numpy, _times
from ._groups import as_groups
from ._operations import OPERATIONS, REDUCTIONS, Gaps, Operation
from ._protocols import offers
from ._request import Binary, Reduce, Scan
from ._rows import Rows, refuse_lacking
from ._tables import Need
from ._types import WIDE, DType, in_native_order, is_integer


def scan(request: Scan) -> Any:
    operation = OPERATIONS[request.function]
    request = _durations.with_ticks(_admitted(operation, request))
    if request.by is not None and request.groups is None:
        groups = as_groups(request.by)
        request = request._replace(by=groups._codes, groups=len(groups))
    if (result := _scan_natively(operation, request)) is not NotImplemented:
        return result
    operands = {
        name: _inputs.as_array(one, name) for name, one in operation.operands(request).items()
    }
    if (dtype := _core.as_dtype(request.dtype)) is not None:
        request = _cast(operation, operation.replaced(request, operands), dtype)
        if _core.has_kernels(dtype, "dtype"):
            return _scan_natively(operation, request)
    x = _inputs.as_array(request.x, operation.record.operand)
    if x.dtype.kind in operation.record.time_kinds:
        return _scan_times(operation, request._replace(x=x))
    if operation.without_kernels:
        return operation.without_kernels(request._replace(x=x, dtype=None), operation.ufunc)
    types = {name: array.dtype for name, array in operands.items()} | {"dtype": dtype}
    name = next(n for n, one in types.items() if one is not None and not _core.has_kernels(one, n))
    raise TypeError(f"{name} has type {types[name]}, for which there is no {request.function}")


def _scan_natively(operation: Operation, request: Scan) -> Any:
    """The core, and the three kinds of window that it leaves to the package."""
    result = _core.scan(*request)
    if result is not NotImplemented or not operation.record.is_window:
        return result
    dtype = _core.check_scan(False, *request)
    if dtype is NotImplemented:
        return dtype
    if request.push is not None:
        return _tails.push(request, request.push, dtype)
    if (
        is_integer(dtype)
        and not is_integer(np.asarray(request.x).dtype)
        and request.lacking is None
    ):
        lacking = np.zeros(np.shape(request.x) or 1, bool)
        result = _core.scan(*request._replace(out=None, lacking=lacking))
        refuse_lacking(lacking, dtype)
        return _casts.deliver(result, request.out)
    _core.check_out(request.out, Rows.of(request).outline(request, dtype))
    _slabs.scan(request)
    return request.out


def _admitted(operation: Operation, request: Scan) -> Scan:
    if _core.are_plain(
        request.x, *request.own, request.out, request.initial, request.reset, request.offsets
    ):
        return request
    _inputs.refuse_mask(request.out, "out")
    need = need_of(operation, request)
    inputs = operation.operands(request) | operation.settings(request)
    frame = {name: getattr(request, name) for name in ("initial", "reset", "offsets")}
    return operation.replaced(
        request, {name: _inputs.admit(one, name, need) for name, one in inputs.items()}
    )._replace(**{name: _inputs.admit(one, name) for name, one in frame.items()})


def need_of(operation: Operation, request: Scan) -> Need:
    if operation.gaps is Gaps.COUNTED:
        return Need.GAPS
    return _need(request.dtype, operation.record.takes_integers)


def _need(dtype: Any, takes_integers: bool = True) -> Need:
    asked = _core.as_dtype(dtype)
    rounds = not takes_integers if asked is None else asked in WIDE and not is_integer(asked)
    return Need.FLOATS if rounds else Need.EXACT


def _cast(operation: Operation, request: Scan, dtype: DType) -> Scan:
    """The request with its `dtype=` cast done, as far as the core cannot do it."""
    operands, mask = operation.operands(request), request.mask
    _casts.check_types(**{name: one.dtype for name, one in operands.items()}, dtype=dtype)
    if is_integer(dtype) and request.nan != "propagate" and not is_integer(request.x.dtype):
        if request.nan == "keep":
            raise ValueError(f"nan='keep' needs a result that can hold NaN, but dtype is {dtype}")
        gaps = _casts.find_gaps(request.x)
        mask = gaps if mask is None else mask | gaps
    with _casts.faults_of(request.function):
        done = {
            name: _casts.cast(one, dtype, name, mask if one is request.x else None)
            for name, one in operands.items()
        }
    return operation.replaced(request, done)._replace(mask=mask)


def _scan_times(operation: Operation, request: Scan) -> Any:
    out, dtype = request.out, in_native_order(request.x.dtype)
    if operation.record.gives_int64:
        return _times.scan(request, _times.TICKS)
    as_integers = operation.ufunc is np.add and _times.sums_as_integers(request)
    if isinstance(out, np.ndarray) and in_native_order(out.dtype) == dtype:
        _times.scan(request._replace(out=np.asarray(out)), dtype, as_integers)
        return out
    # The stream must not move on if `out` is refused.
    push = request.push and [*request.push]
    result = _times.scan(request._replace(out=None, push=push), dtype, as_integers).view(dtype)
    result = _casts.deliver(result, out)
    if push and request.push:
        request.push[:] = push
    return result


def reduce(request: Reduce) -> Any:
    _inputs.refuse_mask(request.out, "out")
    request = request._replace(x=_inputs.admit(request.x, "x", _need(request.dtype)))
    if (result := _core.reduce(*request)) is not NotImplemented:
        return result
    return _through_numpy.reduce(request, REDUCTIONS[request.function].ufunc)


def binary(request: Binary) -> Any:
    _inputs.refuse_mask(request.out, "out")
    need = _need(request.dtype, request.function != "divide")
    given = {"a": request.a, "b": request.b}
    a, b = (
        one if _core.are_plain(one) else _inputs.as_term(one, n, need) for n, one in given.items()
    )
    wholes = [
        name for name, term in zip(given, (a, b), strict=True) if _is_whole(given[name], term)
    ]
    # Such an object would meet each element of an array as a whole.
    if wholes and (np.ndim(a) or np.ndim(b)):
        _inputs.as_array(given[wholes[0]], wholes[0])
    # Where a class has this method, its * may be a product of matrices.
    if len(wholes) == 2 and request.function == "multiply" and offers(request.a, "multiply"):
        return _casts.deliver(request.a.multiply(request.b), request.out)
    request = request._replace(a=a, b=b)
    if (result := _core.binary(*request)) is not NotImplemented:
        return result
    return _through_numpy.binary(request)


def _is_whole(value: Any, term: Any) -> bool:
    """Whether a term is an array that NumPy takes for one object, as a sparse matrix."""
    return term is not value and _inputs.is_wrapped(value, term) and offers(value, "shape")
