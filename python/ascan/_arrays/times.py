"""Scans, sums and arithmetic of datetimes and timedeltas.

NumPy lets them wrap. Here a result that does not fit is an OverflowError.
"""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.shapes import reduced_shape
from .._base.types import FLOAT64, Array, DType, in_native_order
from .._inputs.casts import deliver
from .._inputs.datetimes import NAT, TICKS, cast, exact_initial, is_time, span_type, ticks
from .._ops.kernel import Frame, Kernel, Result
from .._ops.registry import REDUCTIONS
from .._state.cursor import State

# A wrapped count is off by a multiple of 2^64, and an estimate in float64 by far less than this.
_TOLERANCE = 2.0**62
_LONG = 1 << 14
_SUM = REDUCTIONS["sum"]


def scan(
    kernel: Kernel, x: Array, frame: Frame, out: Any, state: State | None, nullable: bool
) -> Result:
    dtype = in_native_order(x.dtype)
    if frame.initial is not None:
        frame = frame._replace(initial=ticks(exact_initial(frame.initial, dtype)))
    # Any other `out` takes a cast, which must be checked.
    is_direct = isinstance(out, np.ndarray) and in_native_order(out.dtype) == dtype
    target = np.asarray(out) if is_direct else None
    if kernel.operation.algebra == "sum" and state is None and _sums_as_integers(x, frame):
        sums, missing = kernel.run(
            [ticks(x)], frame, None if target is None else ticks(target), None, nullable
        )
        values = sums.view(dtype)
    else:
        values, missing = kernel.run([x], frame, target, state, nullable)
    return out if is_direct else deliver(values, out), missing


def _sums_as_integers(x: Array, frame: Frame) -> bool:
    """Whether one long line surely has no NaT and no overflow, so that threads can share it."""
    is_one_line = (x.ndim == 1 or frame.axis is None) and frame.initial is None
    return bool(is_one_line and x.size >= _LONG and _peak(x) * x.size < _TOLERANCE)


class Sum(NamedTuple):
    """A sum of durations, which may leave the range on its way."""

    wrapped: Array
    estimate: Array  # NaN where a NaT has come
    dtype: DType

    @classmethod
    def of(cls, x: Array, axes: tuple[int, ...]) -> "Sum":
        """It keeps the reduced axes."""
        counts, shape = ticks(x), reduced_shape(x.shape, axes)
        wrapped, estimate = np.empty(shape, TICKS), np.empty(shape, FLOAT64)
        _core.reduce(_SUM, counts, axes, None, wrapped, True)
        lowest = int(counts.min(initial=0))
        if max(-lowest, int(counts.max(initial=0))) * x.size < 2**63 * max(1, wrapped.size):
            estimate[...] = wrapped
        else:
            _core.reduce(_SUM, counts, axes, FLOAT64, estimate, True)
        if lowest == NAT:
            np.copyto(estimate, np.nan, where=counts.min(axes, keepdims=True) == NAT)
        return cls(wrapped, estimate, in_native_order(x.dtype))

    def then(self, later: "Sum", _: np.ufunc) -> "Sum":
        wrapped = np.asarray(np.add(self.wrapped, later.wrapped))
        return Sum(wrapped, np.asarray(self.estimate + later.estimate), self.dtype)

    @property
    def value(self) -> Array:
        _check_range("sum", self.wrapped, self.estimate, self.dtype)
        return np.where(np.isnan(self.estimate), NAT, self.wrapped).view(self.dtype)


def _check_range(function: str, wrapped: Array, estimate: Array, dtype: DType) -> None:
    if (np.isfinite(estimate) & ((abs(estimate - wrapped) > _TOLERANCE) | (wrapped == NAT))).any():
        raise OverflowError(f"a result of {function} does not fit {dtype}; use a coarser unit")


def check_arithmetic(ufunc: np.ufunc, a: Array, b: Array, result: Array) -> None:
    """Given what NumPy has made of two operands."""
    if not is_time(result.dtype):
        if is_time(a.dtype) and is_time(b.dtype):
            common = np.promote_types(a.dtype, b.dtype)
            cast(a, common, "a"), cast(b, common, "b")
        return
    (a, a_scale), (b, b_scale) = (_in_ticks_of(result.dtype, one) for one in (a, b))
    with np.errstate(all="ignore"):
        if ufunc is not np.divide:
            bound = np.multiply if ufunc is np.multiply else np.add
            if bound(_peak(a) * a_scale, _peak(b) * b_scale) < 1.99 * _TOLERANCE:
                return
        estimate = ufunc(_as_floats(a) * a_scale, _as_floats(b) * b_scale)
        _check_range(ufunc.__name__, ticks(result), estimate, result.dtype)


def _in_ticks_of(dtype: DType, values: Array) -> tuple[Array, float]:
    """The values in a unit of fixed length, and how many of the type's ticks that has."""
    if not is_time(values.dtype) or values.dtype == dtype:
        return values, 1.0
    if values.dtype.kind == "M" and not np.can_cast(span_type(values.dtype), span_type(dtype)):
        values = values.astype("M8[D]")  # from years or months
    return values, float(np.ones((), span_type(values.dtype)) / np.ones((), span_type(dtype)))


def _peak(values: Array) -> float:
    numbers = ticks(values) if is_time(values.dtype) else values
    return max(-float(numbers.min(initial=0)), float(numbers.max(initial=0)))


def _as_floats(values: Array) -> Array:
    if not is_time(values.dtype):
        return values.astype(FLOAT64)
    return np.where(np.isnat(values), np.nan, ticks(values))
