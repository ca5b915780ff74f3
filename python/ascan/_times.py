"""Times, as the core takes them: int64 counts of their unit, here called ticks.

NumPy lets them wrap, in sums and in casts. Here a time that does not fit is an OverflowError.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._request import Reduce, Scan
from ._shapes import reduced_shape
from ._types import FLOAT64, Array, DType, in_native_order

TICKS = np.dtype(np.int64)
NAT = np.iinfo(TICKS).min
# A wrapped count is off by a multiple of 2^64, and an estimate in float64 by far less than this.
_TOLERANCE = 2.0**62
_LONG = 1 << 14
_MONTHS = {"Y": 12, "M": 1}
_ATTOSECONDS = {unit: 1000**k for k, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])}
_ATTOSECONDS |= {
    unit: n * 10**18 for unit, n in {"m": 60, "h": 3600, "D": 86400, "W": 604800}.items()
}


def is_time(dtype: DType) -> bool:
    return dtype.kind in "mM"


def ticks(times: Array) -> Array:
    return times.view(TICKS.newbyteorder(times.dtype.byteorder))


def cast(values: Array, dtype: DType, name: str) -> Array:
    """As `astype` to a type of time, which must hold the values."""
    if values.dtype == object:
        values = from_objects(values, dtype, name)
    if values.dtype.kind == "M" and np.datetime_data(dtype)[0] == "W" and values.dtype != dtype:
        values = cast(values, np.dtype("M8[D]"), name)  # a month does not begin with a week
    result = values.astype(dtype, copy=False)
    if result is values:
        return result
    if not is_time(values.dtype):
        fits = values.dtype.kind != "u" or not (ticks(result) < 0).any()
    elif np.can_cast(values.dtype, result.dtype):
        fits = _are_equal(result.astype(values.dtype), values)
    else:
        return _mend_earliest(values, result)
    if not fits:
        raise OverflowError(f"{name} has a value that does not fit {result.dtype}")
    return result


def _mend_earliest(values: Array, coarser: Array) -> Array:
    """NumPy's rounding down wraps at the start of a unit's range."""
    wrapped = (ticks(values) < 0) & (ticks(coarser) > 0)
    if wrapped.any():
        step = np.ones((), _span(coarser.dtype)).astype(_span(values.dtype))
        np.copyto(ticks(coarser), ticks(values) // ticks(step), where=wrapped)
    return coarser


def check_casts(arrays: Iterable[Array], dtype: DType, name: str) -> None:
    by_type = defaultdict(list)
    for array in arrays:
        if array.dtype != dtype:
            by_type[array.dtype].append(array.ravel())
    for alike in by_type.values():
        cast(np.concatenate(alike), dtype, name)


def _are_equal(a: Array, b: Array) -> bool:
    return bool((ticks(a) == ticks(b)).all())


def from_objects(objects: Array, dtype: DType, name: str) -> Array:
    """In the finest unit among them. NumPy's own cast would drop nanoseconds."""
    gaps = _core.missing_objects(objects)
    times = [
        _from_object("NaT" if gap else one, dtype)
        for one, gap in zip(objects.flat, gaps.flat, strict=True)
    ]
    result = np.array(times, dtype.char + "8").reshape(objects.shape)
    check_casts(times, result.dtype, name)
    return result


def _from_object(value: Any, dtype: DType) -> Array:
    if hasattr(value, "asm8"):
        value = value.asm8
    elif isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if isinstance(value, datetime.timedelta):
        return np.array(value // datetime.timedelta(microseconds=1), TICKS).view("m8[us]")
    if isinstance(value, datetime.date):
        return np.array(value, "M8")
    return (
        np.asarray(value)
        if isinstance(value, np.datetime64 | np.timedelta64)
        else np.array(value, dtype)
    )


def attoseconds(time: Any) -> tuple[str, int]:
    """NumPy's letter for a time of any kind, and its exact size. Durations in months stay so."""
    value = _from_object(time, TICKS)
    unit, multiple = np.datetime_data(value.dtype)
    if unit in ("Y", "M") and value.dtype.kind == "M":
        return attoseconds(cast(value, np.dtype("M8[D]"), "by")[()])
    if unit in _MONTHS:
        return "months", int(ticks(value)) * multiple * _MONTHS[unit]
    return value.dtype.kind, int(ticks(value)) * multiple * _ATTOSECONDS.get(unit, 1)


def exact_initial(initial: Any, dtype: DType) -> Array:
    """`initial` in the result's unit. An integer counts that unit, as in NumPy's sums."""
    given = np.asarray(initial)
    is_date = dtype.kind == "M"
    if given.dtype == object:
        given = from_objects(given, dtype, "initial")
    if not np.can_cast(given.dtype, dtype, "same_kind") or (given.dtype.kind == "M") != is_date:
        raise TypeError(f"initial has type {given.dtype}, which a {dtype} result cannot hold")
    result = cast(given, dtype, "initial")
    is_rounded = is_time(given.dtype) and not _are_equal(result.astype(given.dtype), given)
    if is_rounded or result.dtype != dtype:
        raise ValueError(f"initial holds a value that {dtype} cannot hold exactly: {initial!r}")
    return result


def sums_as_integers(request: Scan) -> bool:
    """Whether one long line surely has no NaT and no overflow, so that threads can share it."""
    x = request.x
    is_one_line = x.ndim == 1 or request.axis is None
    is_alone = request.push is None and request.initial is None
    return bool(is_one_line and is_alone and x.size >= _LONG and _peak(x) * x.size < _TOLERANCE)


def scan(request: Scan, result_type: DType, as_integers: bool = False) -> Array:
    """`out` must have the result's type."""
    x, out, initial, push = request.x, request.out, request.initial, request.push
    dtype = in_native_order(x.dtype)
    # A cursor has the type of the chunks, that of the results, the cross-section and the position.
    if push and push[0] and push[0][3] and push[0][0] != dtype:
        raise ValueError(f"this chunk has type {dtype}, but the stream has {push[0][0]}")
    cursor = push and [push[0] and (TICKS, TICKS, *push[0][2:])]
    result: Array = _core.scan(
        *request._replace(
            x=ticks(x),
            dtype=None,
            out=None if out is None else ticks(out),
            initial=None if initial is None else ticks(exact_initial(initial, dtype)),
            push=cursor,
            is_time=not as_integers,
        )
    )
    if push and cursor:
        push[0] = (dtype, result_type, *cursor[0][2:])
    return result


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
        _core.reduce(*Reduce("sum", counts, axes, None, wrapped, True))
        lowest = int(counts.min(initial=0))
        if max(-lowest, int(counts.max(initial=0))) * x.size < 2**63 * max(1, wrapped.size):
            estimate[...] = wrapped
        else:
            _core.reduce(*Reduce("sum", counts, axes, FLOAT64, estimate, True))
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
    if values.dtype.kind == "M" and not np.can_cast(_span(values.dtype), _span(dtype)):
        values = values.astype("M8[D]")  # from years or months
    return values, float(np.ones((), _span(values.dtype)) / np.ones((), _span(dtype)))


def _span(dtype: DType) -> DType:
    return np.dtype(dtype.str.replace("M8", "m8"))


def _peak(values: Array) -> float:
    numbers = ticks(values) if is_time(values.dtype) else values
    return max(-float(numbers.min(initial=0)), float(numbers.max(initial=0)))


def _as_floats(values: Array) -> Array:
    if not is_time(values.dtype):
        return values.astype(FLOAT64)
    return np.where(np.isnat(values), np.nan, ticks(values))


def check_zones(of_initial: Any, of_column: Any, column_type: Any) -> None:
    """Instants are compared in UTC, so a time without a zone cannot meet one that has."""
    if (of_initial is None) != (of_column is None):
        raise TypeError(
            f"initial and a column of {column_type} must both have a time zone, or neither"
        )
