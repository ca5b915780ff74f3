"""Scans of the types without kernels: longdouble, objects, and any type in a count."""

from typing import Any

import numpy as np

from .. import _core
from .._base import shapes
from .._base.types import BOOL, WIDE, Array, DType, in_native_order
from .._inputs.casts import deliver, faults_of, find_gaps
from .._inputs.datetimes import is_time
from .._inputs.fill_values import as_element
from .._ops.kernel import Frame, Kernel, Result
from .._state.cursor import State
from . import lags


class _Nothing:
    """The identity for objects. 0 will not do, since it cannot be added to a duration."""

    def __add__(self, other: Any) -> Any:
        return other

    __radd__ = __mul__ = __rmul__ = __add__


_NOTHING = _Nothing()


def result_type(kernel: Kernel, operands: list[Array], frame: Frame, is_stream: bool) -> DType:
    """Refuses what cannot be done for these types."""
    operation, x = kernel.operation, operands[0]
    if operation.algebra != "count":
        _check(kernel, operands, frame, is_stream)
    if operation.algebra == "count" or operation.results == ("filled",):
        kernel.infer([shapes.outline(x.shape, BOOL)], frame)
    elif operation.is_lag:
        as_element(kernel.options.get("fill_value"), x.dtype)
        lags.of_rows(kernel).infer([shapes.outline(x.shape, np.int64)], frame)
    is_integer = operation.algebra == "count" or operation.gives_indices
    return np.dtype(np.int64) if is_integer else in_native_order(x.dtype)


def scan(
    kernel: Kernel,
    operands: list[Array],
    frame: Frame,
    out: Any,
    state: State | None,
    nullable: bool,
) -> Result:
    operation, x = kernel.operation, np.atleast_1d(operands[0])
    if operation.algebra == "count":
        gaps = _gaps_and_mask(x, frame)
        return kernel.run([gaps], frame._replace(mask=gaps), out, state, nullable)
    _check(kernel, operands, frame, state is not None)
    missing = None
    if operation.results == ("filled",):
        values, missing = _filled(kernel, x, frame, nullable)
    elif kernel.total:
        values, missing = _total(kernel, x, frame, nullable)
    elif operation.is_lag:
        values, missing = lags.scan(kernel, x, frame, nullable)
    elif operation.gives_indices:
        values = _places(kernel, x, frame)
    else:
        # NumPy's logaddexp reports an invalid value for any NaN.
        with np.errstate(invalid="ignore" if operation.algebra == "log_sum" else None):
            values = _accumulate(kernel, x, frame, kernel.nan)
    return deliver(values, out), missing


def _check(kernel: Kernel, operands: list[Array], frame: Frame, is_stream: bool) -> None:
    operation, function = kernel.operation, kernel.name
    types = zip(operation.operands, (one.dtype for one in operands), strict=True)
    name, dtype = next(pair for pair in types if in_native_order(pair[1]) not in WIDE)
    _core.has_kernels(dtype, name)
    name = name if kernel.dtype is None or operation.gives_places else "dtype"
    if dtype.kind == "c" and not operation.takes_complex:
        raise TypeError(f"{function} is not defined for complex numbers; {name} is {dtype}")
    if operation.results == ("filled",) or operation.is_lag:
        if is_stream:
            place = "in a Stream" if operation.is_lag else "in a Stream or on Dask"
            raise TypeError(f"{function} cannot take the type {dtype} {place}")
        return
    if operation.ufunc is None or is_time(dtype):
        raise TypeError(f"{name} has type {dtype}, for which there is no {function}")
    # Only these have an identity in any type, to stand first or in a masked place.
    has_identity = operation.algebra in ("sum", "product")
    refused = {
        "exclusive": kernel.exclusive and not has_identity,
        "include_initial": kernel.include_initial and not has_identity,
        "initial": frame.initial is not None,
        "reset": frame.reset is not None,
        "offsets": frame.offsets is not None,
        "by": frame.by is not None,
        "a mask": frame.mask is not None and not has_identity,
        "a Stream": is_stream,
    }
    for option, is_refused in refused.items():
        if is_refused:
            raise TypeError(f"{function} cannot take {option} for the type {dtype}")
    if operation.algebra == "log_sum" and dtype.kind != "f":
        raise TypeError(f"x has type {dtype}, for which there is no {function}; pass a dtype")


def _gaps_and_mask(x: Array, frame: Frame) -> Array:
    return find_gaps(x) if frame.mask is None else find_gaps(x) | frame.mask


def _filled(kernel: Kernel, x: Array, frame: Frame, nullable: bool) -> tuple[Array, Array | None]:
    """A fill only selects elements, so the core can select their indices."""
    axis = kernel.operation.scan_axis(frame.axis, x.ndim)
    own: Array = np.broadcast_to(np.indices(x.shape, sparse=True)[axis or 0], x.shape)
    frame = frame._replace(mask=_gaps_and_mask(x, frame))
    if kernel.total:
        return _total_of_fill(kernel, x, own, frame._replace(axis=axis))
    chosen, missing = kernel.run([own], frame, None, None, nullable)
    return shapes.take_along(x, chosen, axis or 0), missing


def _total_of_fill(kernel: Kernel, x: Array, own: Array, frame: Frame) -> tuple[Array, Any]:
    chosen, missing = kernel.run([own], frame, None, None, True)
    blank = np.full(chosen.shape, None if x.dtype == object else np.nan, x.dtype)
    taken = shapes.take_along(x, chosen, frame.axis or 0) if x.size else blank
    return np.where(missing, blank, taken), missing  # type: ignore[arg-type]


def _total(kernel: Kernel, x: Array, frame: Frame, nullable: bool) -> tuple[Array, Any]:
    """The last results of the whole scan, which is all that NumPy offers."""
    axis = kernel.operation.scan_axis(frame.axis, x.ndim)
    if axis is None:
        raise ValueError(f"a total needs an axis for an input of rank {x.ndim}")
    running = scan(kernel.replace(total=False), [x], frame, None, None, False)[0]
    if x.shape[axis]:
        totals = running.take([0 if kernel.reverse else -1], axis)
    else:
        identity = kernel.operation.ufunc.identity
        blank = -1 if kernel.operation.gives_indices else np.nan if identity is None else identity
        totals = np.full(shapes.reduced_shape(x.shape, [axis]), blank, running.dtype)
    if kernel.operation.gives_indices and kernel.nan == "skip":
        totals[find_gaps(x).all(axis, keepdims=True)] = -1
    nulls = np.broadcast_to(False if frame.mask is None else frame.mask, x.shape)
    return totals, nulls.all(axis, keepdims=True) if nullable else None


def _places(kernel: Kernel, x: Array, frame: Frame) -> Array:
    """Where the running extreme last changed."""
    extremes = _accumulate(kernel, x, frame, "skip" if kernel.nan == "keep" else kernel.nan)
    result = np.zeros_like(extremes, np.intp)
    ordered, indices = (_in_scan_order(kernel, frame, array) for array in (extremes, result))
    gaps = find_gaps(ordered)
    changed = gaps[1:] != gaps[:-1] if kernel.nan == "propagate" else gaps[1:] | gaps[:-1]
    np.not_equal(ordered[1:], ordered[:-1], out=changed, where=~(gaps[1:] | gaps[:-1]))
    positions = np.arange(len(indices))
    np.copyto(indices[1:].T, positions[1:], where=changed.T)
    np.maximum.accumulate(indices, out=indices)
    if kernel.nan == "keep":
        np.copyto(indices.T, positions, where=find_gaps(_in_scan_order(kernel, frame, x)).T)
    return len(indices) - 1 - result if kernel.reverse else result


def _in_scan_order(kernel: Kernel, frame: Frame, array: Array) -> Array:
    """With the line first. It is a view, unless the array has to be flattened."""
    axis = kernel.operation.scan_axis(frame.axis, array.ndim)
    array = array.ravel() if axis is None else array
    return np.moveaxis(array, axis or 0, 0)[:: -1 if kernel.reverse else 1]


def neutral(ufunc: np.ufunc, x: Array) -> Array:
    return np.array(_NOTHING if x.dtype == object else ufunc.identity, x.dtype)


def _first_values(x: Array, gaps: Array) -> Array:
    """For each line, a value that cannot change its running extreme."""
    first = gaps.argmin(0)[None]
    is_empty = shapes.take_along(gaps, first, 0)
    return np.where(is_empty, np.zeros((), x.dtype), shapes.take_along(x, first, 0))


def _accumulate(kernel: Kernel, given: Array, frame: Frame, nan: str) -> Array:
    ufunc = kernel.operation.ufunc
    is_extreme = ufunc.identity is None
    axis = kernel.operation.scan_axis(frame.axis, given.ndim)
    shape = shapes.scanned_shape(given.shape, axis, kernel.include_initial)
    if frame.mask is not None:
        given = np.where(frame.mask, neutral(ufunc, given), given)
    x = _in_scan_order(kernel, frame, given)
    # Objects have no rule for a NaN that can be relied on.
    gaps = find_gaps(x) if nan != "propagate" or x.dtype == object else np.array(False)
    values = x
    if gaps.any():
        values = np.where(gaps, _first_values(x, gaps) if is_extreme else neutral(ufunc, x), x)
    with faults_of(kernel.name):
        scanned = ufunc.accumulate(values[:-1] if kernel.exclusive else values)
    if x.dtype == object and (gaps.any() or frame.mask is not None):
        is_empty = np.array([one is _NOTHING for one in scanned.ravel()], bool)
        np.copyto(scanned, ufunc.identity, where=is_empty.reshape(scanned.shape))
    if gaps.any():
        _show_gaps(nan, ufunc, scanned, x[: len(scanned)], gaps[: len(scanned)])

    result = np.empty_like(given, in_native_order(x.dtype), shape=shape)
    ordered = _in_scan_order(kernel, frame, result)
    leading = len(ordered) - len(scanned)
    if leading:
        ordered[0] = ufunc.identity
    ordered[leading:] = scanned
    if nan == "keep":
        np.copyto(ordered[kernel.include_initial :], x, where=gaps)
    return result


def _show_gaps(nan: str, ufunc: np.ufunc, scanned: Array, x: Array, gaps: Array) -> None:
    """Puts back the gaps that are results: all from a line's first on, or those before a value."""
    if nan == "propagate" and len(x):
        first = shapes.take_along(x, gaps.argmax(0)[None], 0)
        np.copyto(scanned, first, where=np.logical_or.accumulate(gaps))
    elif ufunc.identity is None:
        np.copyto(scanned, x, where=np.logical_and.accumulate(gaps))
