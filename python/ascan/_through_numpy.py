"""The types that have no kernels: timedelta64, datetime64, longdouble and object."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _core, _shapes
from ._request import Binary, Reduce, Scan
from ._types import WEAK, Array, DType


def from_identity(request: Scan, ufunc: np.ufunc) -> Any:
    """A scan whose identity NumPy knows for any type."""
    x = _operand(request)
    if request.mask is not None:
        x = np.ma.MaskedArray(x, request.mask).filled(ufunc.identity)
    _refuse_options(request._replace(exclusive=False, include_initial=False, mask=None), x)
    return deliver(_accumulate(request, x, ufunc), request.out)


def from_first(request: Scan, ufunc: np.ufunc) -> Any:
    x = _operand(request)
    _refuse_options(request, x)
    return deliver(_accumulate(request, x, ufunc), request.out)


def floats(request: Scan, ufunc: np.ufunc) -> Any:
    """As `from_first`, for a ufunc that objects lack."""
    if _operand(request).dtype == object and request.dtype is None:
        raise TypeError(
            f"x has type object, for which there is no {request.function}; pass a dtype"
        )
    return from_first(request, ufunc)


def places(request: Scan, ufunc: np.ufunc) -> Any:
    """Where the running extreme last changed."""
    extremes = from_first(request, ufunc)
    result = np.zeros_like(extremes, np.intp)
    ordered, indices = (_in_scan_order(request, array) for array in (extremes, result))
    earlier, later = ordered[:-1], ordered[1:]
    changed = (later != earlier) & ((earlier == earlier) | (later == later))
    np.copyto(indices[1:].T, np.arange(1, len(indices)), where=changed.T)
    np.maximum.accumulate(indices, out=indices)
    return len(indices) - 1 - result if request.reverse else result


def by_gaps(request: Scan, _: None) -> Any:
    """A scan that asks only which elements are missing, and so takes any type."""
    gaps = _find_gaps(request)
    return _core.scan(*request._replace(x=gaps, mask=gaps))


def by_places(request: Scan, _: None) -> Any:
    """A scan that only selects elements: the core selects their indices."""
    x = _operand(request)
    if request.push is not None:
        raise TypeError(f"{request.function} cannot take the type {x.dtype} in a Stream or on Dask")
    axis = _core.scan_axis(request.function, request.axis, x.ndim)
    own: Array = np.broadcast_to(np.indices(x.shape, sparse=True)[axis or 0], x.shape)
    chosen = _core.scan(*request._replace(x=own, out=None, mask=_find_gaps(request)))
    return deliver(np.take_along_axis(x, chosen, axis), request.out)


def _find_gaps(request: Scan) -> Array:
    x = np.atleast_1d(_core.as_array(request.x, "x"))
    # Among strings, NumPy spells a NaN out.
    if x.dtype.kind in "SU" and isinstance(request.x, list | tuple):
        x = np.array(request.x, object)
    if x.dtype == object or hasattr(x.dtype, "na_object"):
        with np.errstate(invalid="ignore"):
            gaps = np.vectorize(_is_missing, [bool])(x.astype(object, copy=False))
    else:
        gaps = np.zeros_like(x, bool) if x.dtype.kind in "SUT" else x != x
    return np.asarray(gaps if request.mask is None else gaps | request.mask)


def _is_missing(value: Any) -> bool:
    same = value == value
    # A comparison with pandas' NA gives NA.
    return value is None or (not same if isinstance(same, bool | np.bool_) else same is value)


def reduce(request: Reduce, ufunc: np.ufunc) -> Any:
    x, dtype = _core.as_array(request.x, "x"), _core.as_dtype(request.dtype)
    _check_types(x=x.dtype, dtype=dtype)
    # With an axis to spare, a lone object stays inside an array.
    axes = tuple(d + 1 for d in _core.check_axes(request.axis, x.ndim))
    with _faults_of(request.function):
        x, general = _cast(x, dtype)
        result = ufunc.reduce(x[None], axes, general, keepdims=request.keepdims)
    return result[0] if request.out is None else deliver(result[0, ...], request.out)


def binary(request: Binary) -> Any:
    dtype = _core.as_dtype(request.dtype)
    operands = {
        name: value if type(value) in WEAK else _core.as_array(value, name)
        for name, value in (("a", request.a), ("b", request.b))
    }
    _check_types(**{n: getattr(one, "dtype", None) for n, one in operands.items()}, dtype=dtype)
    with _faults_of(request.function):
        result = getattr(np, request.function)(*operands.values(), dtype=dtype)
    out, shape = request.out, _shapes.broadcast(*map(np.shape, operands.values()))
    # As for a ufunc, the operands may broadcast to a larger `out`.
    if isinstance(out, np.ndarray) and _shapes.broadcasts_to(shape, out.shape):
        result = np.broadcast_to(result, out.shape)
    return deliver(result, out)


def deliver(result: Any, out: Any) -> Any:
    """Returns a result that NumPy has computed, in `out` if there is one."""
    if out is None:
        return result
    array = np.asarray(result)
    _core.check_out(out, array)
    with _faults_of("cast"):
        np.copyto(np.asarray(out), array, "unsafe")
    return out


@contextmanager
def _faults_of(function: str) -> Iterator[None]:
    """Reports NumPy's floating-point faults as the core's are: at the caller's line."""
    faults = [0]
    with np.errstate(all="call", call=lambda _, flags: faults.append(faults.pop() | flags)):
        yield
    _core.report_faults(function, faults[0])


def _check_types(**dtypes: DType | None) -> None:
    for name, dtype in dtypes.items():
        if dtype is not None:
            _core.has_kernels(dtype, name)


def _operand(request: Scan) -> Array:
    x = np.atleast_1d(_core.as_array(request.x, "x"))
    _check_types(x=x.dtype, dtype=request.dtype)
    return x


def _in_scan_order(request: Scan, array: Array) -> Array:
    """A view with the line first, of an array that has been flattened if need be."""
    axis = _core.scan_axis(request.function, request.axis, array.ndim)
    return np.moveaxis(array, axis or 0, 0)[:: -1 if request.reverse else 1]


def _accumulate(request: Scan, x: Array, ufunc: np.ufunc) -> Array:
    axis = _core.scan_axis(request.function, request.axis, x.ndim)
    shape = _shapes.scanned_shape(x.shape, axis, request.include_initial)
    x = x.ravel() if axis is None else x
    ordered = _in_scan_order(request, x)
    with _faults_of(request.function):
        taken, general = _cast(ordered[:-1] if request.exclusive else ordered, request.dtype)
        scanned = ufunc.accumulate(taken, dtype=general)
    result = np.empty_like(x, scanned.dtype, shape=shape)
    ordered = _in_scan_order(request, result)
    leading = len(ordered) - len(scanned)
    if leading:
        ordered[0] = ufunc.identity
    ordered[leading:] = scanned
    return result


def _cast(x: Array, dtype: DType | None) -> tuple[Array, Any]:
    """`x` in `dtype`, and that type without any time unit, which is how a ufunc takes it."""
    return (x, None) if dtype is None else (x.astype(dtype, copy=False), type(dtype))


def _refuse_options(request: Scan, x: Array) -> None:
    refused = {
        "exclusive": request.exclusive,
        "include_initial": request.include_initial,
        "initial": request.initial is not None,
        "reset": request.reset is not None,
        "offsets": request.offsets is not None,
        "nan": request.nan != "propagate",
        "a mask": request.mask is not None,
        "a Stream": request.push is not None,
    }
    dtype = request.dtype if _core.has_kernels(x.dtype, "x") else x.dtype
    for option, is_refused in refused.items():
        if is_refused:
            raise TypeError(f"{request.function} cannot take {option} for the type {dtype}")
