"""The types that have no kernels: timedelta64, datetime64, longdouble and object."""

from typing import Any

import numpy as np

from .. import _checks, _types
from .._request import Reduce, Scan
from .._types import ARG_SCANS, UFUNCS, Array, DType


def scan(request: Scan) -> Any:
    x, ufunc = request.x, UFUNCS[request.function]
    _refuse_options(request)
    _types.element_type(request.function, x.dtype, request.dtype)
    axis = _checks.scan_axis(request, x.ndim)
    if axis is None:
        x, axis = x.ravel(), 0
    ordered = np.moveaxis(x, axis, 0)[:: -1 if request.reverse else 1]
    if ufunc is np.logaddexp and x.dtype == object and request.dtype is None:
        raise TypeError("x has type object, for which there is no logcumsumexp; pass a dtype")

    taken = ordered[:-1] if request.exclusive else ordered
    taken, general = _cast(taken, request.dtype)
    scanned = ufunc.accumulate(taken, dtype=general)
    if request.function in ARG_SCANS:
        scanned = _places_of_changes(scanned)
        if request.reverse:
            scanned = len(scanned) - 1 - scanned

    shape = list(x.shape)
    shape[axis] += request.include_initial
    result = np.empty_like(x, scanned.dtype, shape=shape)
    ordered = np.moveaxis(result, axis, 0)[:: -1 if request.reverse else 1]
    leading = len(ordered) - len(scanned)
    if leading:
        ordered[0] = ufunc.identity
    ordered[leading:] = scanned
    return deliver(result, request.out)


def reduce(request: Reduce) -> Any:
    x, general = _cast(request.x, request.dtype)
    # With an axis to spare, a lone object stays inside an array.
    axes, keepdims = tuple(d + 1 for d in request.axis), request.keepdims
    result = UFUNCS[request.function].reduce(x[None], axes, general, keepdims=keepdims)
    return result[0] if request.out is None else deliver(result[0, ...], request.out)


def _cast(x: Array, dtype: DType | None) -> tuple[Array, Any]:
    """`x` in `dtype`, and that type without any time unit, which is how a ufunc takes it."""
    return (x, None) if dtype is None else (x.astype(dtype, copy=False), type(dtype))


def deliver(result: Any, out: Any) -> Any:
    """Returns a result that NumPy has computed, in `out` if there is one."""
    if out is None:
        return result
    array = np.asarray(result)
    np.copyto(_checks.check_out(out, array.shape, array.dtype), array, "unsafe")
    return out


def _places_of_changes(extremes: Array) -> Array:
    places = np.zeros(extremes.shape, np.intp)
    earlier, later = extremes[:-1], extremes[1:]
    changed = (later != earlier) & ((earlier == earlier) | (later == later))
    np.copyto(places[1:].T, np.arange(1, len(places)), where=changed.T)
    return np.maximum.accumulate(places)


def _refuse_options(request: Scan) -> None:
    has_identity = request.function in ("cumsum", "cumprod")
    refused = {
        "exclusive": request.exclusive and not has_identity,
        "include_initial": request.include_initial and not has_identity,
        "initial": request.initial is not None,
        "reset": request.reset is not None,
        "offsets": request.offsets is not None,
        "nan": request.nan != "propagate",
        "a mask": request.mask is not None,
        "a Stream": request.push is not None,
    }
    dtype = request.dtype if _types.has_kernels(request.x.dtype, "x") else request.x.dtype
    for option, is_refused in refused.items():
        if is_refused:
            raise TypeError(f"{request.function} cannot take {option} for the type {dtype}")
