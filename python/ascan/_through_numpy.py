"""What the core has no kernels for: longdouble, objects, and the arithmetic of times."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _shapes, _times
from ._casts import cast, check_types, deliver, faults_of, find_gaps
from ._inputs import as_array
from ._request import Binary, Reduce, Scan
from ._types import WEAK, Array, in_native_order


class _Nothing:
    """The identity among objects, of which some, such as durations, cannot meet a 0."""

    def __add__(self, other: Any) -> Any:
        return other

    __radd__ = __mul__ = __rmul__ = __add__


_NOTHING = _Nothing()


def from_identity(request: Scan, ufunc: np.ufunc) -> Any:
    """A scan whose identity NumPy knows for any type."""
    _refuse_options(request._replace(exclusive=False, include_initial=False, mask=None))
    return _accumulate(request, ufunc, lambda x, gaps: _neutral(ufunc, x))


def from_first(request: Scan, ufunc: np.ufunc) -> Any:
    """A running extreme, which has no result until a value has come."""
    _refuse_options(request)
    return _accumulate(request, ufunc, _first_values)


def floats(request: Scan, ufunc: np.ufunc) -> Any:
    """For a ufunc that only floats have."""
    _refuse_options(request)
    if request.x.dtype.kind != "f":
        raise TypeError(
            f"x has type {request.x.dtype}, for which there is no {request.function}; pass a dtype"
        )
    with np.errstate(invalid="ignore"):  # which NumPy reports for any NaN here
        return _accumulate(request, ufunc, lambda x, gaps: _neutral(ufunc, x))


def places(request: Scan, ufunc: np.ufunc) -> Any:
    """Where the running extreme last changed."""
    extremes = from_first(request._replace(nan="skip") if request.nan == "keep" else request, ufunc)
    result = np.zeros_like(extremes, np.intp)
    ordered, indices = (_in_scan_order(request, array) for array in (extremes, result))
    gaps = find_gaps(ordered)
    changed = gaps[1:] != gaps[:-1] if request.nan == "propagate" else gaps[1:] | gaps[:-1]
    np.not_equal(ordered[1:], ordered[:-1], out=changed, where=~(gaps[1:] | gaps[:-1]))
    positions = np.arange(len(indices))
    np.copyto(indices[1:].T, positions[1:], where=changed.T)
    np.maximum.accumulate(indices, out=indices)
    if request.nan == "keep":
        np.copyto(indices.T, positions, where=find_gaps(_in_scan_order(request, request.x)).T)
    return len(indices) - 1 - result if request.reverse else result


def by_gaps(request: Scan, _: None) -> Any:
    """A scan that asks only which elements are missing, and so takes any type."""
    gaps = _gaps_and_mask(request)
    return _core.scan(*request._replace(x=gaps, mask=gaps))


def by_places(request: Scan, _: None) -> Any:
    """A scan that only selects elements: the core selects their indices."""
    x = np.atleast_1d(request.x)
    _core.has_kernels(x.dtype, "x")
    if request.push is not None:
        raise TypeError(f"{request.function} cannot take the type {x.dtype} in a Stream or on Dask")
    axis = _core.scan_axis(request.function, request.axis, x.ndim)
    own: Array = np.broadcast_to(np.indices(x.shape, sparse=True)[axis or 0], x.shape)
    chosen = _core.scan(*request._replace(x=own, out=None, mask=_gaps_and_mask(request)))
    return deliver(np.take_along_axis(x, chosen, axis), request.out)


def _gaps_and_mask(request: Scan) -> Array:
    gaps = find_gaps(np.atleast_1d(request.x))
    return gaps if request.mask is None else gaps | request.mask


def reduce(request: Reduce, ufunc: np.ufunc) -> Any:
    x, dtype = as_array(request.x, "x"), _core.as_dtype(request.dtype)
    check_types(x=x.dtype, dtype=dtype)
    axes = _core.check_axes(request.axis, x.ndim)
    with faults_of(request.function):
        x = x if dtype is None else cast(x, dtype, "x")
    if dtype is not None and _core.has_kernels(dtype, "dtype"):
        return _core.reduce(*request._replace(x=x))
    # With an axis to spare, a lone object stays inside an array.
    if x.dtype.kind == "m" and ufunc is np.add:
        totals = _times.Sum.of(x, axes).value
        result = (totals if request.keepdims else totals.squeeze(axes))[None]
    else:
        _refuse_times(request.function, x)
        with faults_of(request.function):
            result = _totals(ufunc, x[None], tuple(d + 1 for d in axes), request.keepdims)
    return result[0] if request.out is None else deliver(result[0, ...], request.out)


def _totals(ufunc: np.ufunc, x: Array, axes: tuple[int, ...], keepdims: bool) -> Any:
    """A None makes its total None. Any other gap passes itself on."""
    if x.dtype != object or not find_gaps(x).any():
        return ufunc.reduce(x, axes, keepdims=keepdims)
    nones = np.vectorize(lambda one: one is None, [bool])(x)
    result = ufunc.reduce(np.where(nones, _neutral(ufunc, x), x), axes, keepdims=keepdims)
    result[nones.any(axes, keepdims=keepdims)] = None
    return result


def binary(request: Binary) -> Any:
    dtype, ufunc = _core.as_dtype(request.dtype), getattr(np, request.function)
    operands = {
        name: value if type(value) in WEAK else as_array(value, name)
        for name, value in (("a", request.a), ("b", request.b))
    }
    check_types(**{n: getattr(one, "dtype", None) for n, one in operands.items()}, dtype=dtype)
    with faults_of(request.function):
        result = ufunc(*operands.values(), dtype=dtype)
        if isinstance(result, np.ndarray | np.generic):
            a, b = map(np.asarray, operands.values())
            _times.check_arithmetic(ufunc, a, b, np.asarray(result))
    out, shape = request.out, _shapes.broadcast(*map(np.shape, operands.values()))
    # As for a ufunc, the operands may broadcast to a larger `out`.
    if isinstance(out, np.ndarray) and _shapes.broadcasts_to(shape, out.shape):
        result = np.broadcast_to(result, out.shape)
    return deliver(result, out)


def _in_scan_order(request: Scan, array: Array) -> Array:
    """With the line first. It is a view, unless the array has to be flattened."""
    axis = _core.scan_axis(request.function, request.axis, array.ndim)
    array = np.atleast_1d(array).ravel() if axis is None else np.atleast_1d(array)
    return np.moveaxis(array, axis or 0, 0)[:: -1 if request.reverse else 1]


def _neutral(ufunc: np.ufunc, x: Array) -> Array:
    return np.array(_NOTHING if x.dtype == object else ufunc.identity, x.dtype)


def _first_values(x: Array, gaps: Array) -> Array:
    """For each line, a value that cannot change its running extreme."""
    first = gaps.argmin(0)[None]
    is_empty = np.take_along_axis(gaps, first, 0)
    return np.where(is_empty, np.zeros((), x.dtype), np.take_along_axis(x, first, 0))


def _accumulate(request: Scan, ufunc: np.ufunc, filler: Callable[[Array, Array], Array]) -> Any:
    """`filler` gives what stands in for the gaps among the elements."""
    given = np.atleast_1d(request.x)
    axis = _core.scan_axis(request.function, request.axis, given.ndim)
    shape = _shapes.scanned_shape(given.shape, axis, request.include_initial)
    if request.mask is not None:
        given = np.where(request.mask, _neutral(ufunc, given), given)
    x = _in_scan_order(request, given)
    # Objects have no rule for a NaN that can be relied on.
    gaps = find_gaps(x) if request.nan != "propagate" or x.dtype == object else np.array(False)
    values = np.where(gaps, filler(x, gaps), x) if gaps.any() else x
    with faults_of(request.function):
        scanned = ufunc.accumulate(values[:-1] if request.exclusive else values)
    if x.dtype == object and (gaps.any() or request.mask is not None):
        scanned[np.vectorize(lambda one: one is _NOTHING, [bool])(scanned)] = ufunc.identity
    if gaps.any():
        _show_gaps(request.nan, ufunc, scanned, x[: len(scanned)], gaps[: len(scanned)])

    result = np.empty_like(given, in_native_order(x.dtype), shape=shape)
    ordered = _in_scan_order(request, result)
    leading = len(ordered) - len(scanned)
    if leading:
        ordered[0] = ufunc.identity
    ordered[leading:] = scanned
    if request.nan == "keep":
        np.copyto(ordered[request.include_initial :], x, where=gaps)
    return deliver(result, request.out)


def _show_gaps(nan: str, ufunc: np.ufunc, scanned: Array, x: Array, gaps: Array) -> None:
    """Puts back the gaps that are results: all from a line's first on, or those before a value."""
    if nan == "propagate" and len(x):
        first = np.take_along_axis(x, gaps.argmax(0)[None], 0)
        np.copyto(scanned, first, where=np.logical_or.accumulate(gaps))
    elif ufunc.identity is None:
        np.copyto(scanned, x, where=np.logical_and.accumulate(gaps))


def _refuse_times(function: str, x: Array) -> None:
    if _times.is_time(x.dtype):
        raise TypeError(f"x has type {x.dtype}, for which there is no {function}")


def _refuse_options(request: Scan) -> None:
    _core.has_kernels(request.x.dtype, "x")
    _refuse_times(request.function, request.x)
    refused = {
        "exclusive": request.exclusive,
        "include_initial": request.include_initial,
        "initial": request.initial is not None,
        "reset": request.reset is not None,
        "offsets": request.offsets is not None,
        "by": request.by is not None,
        "a mask": request.mask is not None,
        "a Stream": request.push is not None,
    }
    for option, is_refused in refused.items():
        if is_refused:
            raise TypeError(
                f"{request.function} cannot take {option} for the type {request.x.dtype}"
            )
