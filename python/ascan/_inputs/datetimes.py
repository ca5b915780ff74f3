"""Datetimes and timedeltas, which are int64 counts of their unit, here called ticks.

NumPy lets them wrap in casts. Here a time that does not fit is an OverflowError.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._base.types import Array, DType

TICKS = np.dtype(np.int64)
NAT = np.iinfo(TICKS).min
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
        step = np.ones((), span_type(coarser.dtype)).astype(span_type(values.dtype))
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
        for one, gap in zip(objects.ravel(), gaps.ravel(), strict=True)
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


def span_type(dtype: DType) -> DType:
    """That of the durations which have a time's unit."""
    return np.dtype(dtype.str.replace("M8", "m8"))


def check_zones(of_scalar: Any, of_column: Any, column_type: Any, name: str = "initial") -> None:
    """Instants are compared in UTC, so a time without a zone cannot meet one that has."""
    if (of_scalar is None) != (of_column is None):
        raise TypeError(
            f"{name} and a column of {column_type} must both have a time zone, or neither"
        )
