"""What a key means. One call and a stream both compare keys by `value_of`, and by nothing else."""

import datetime
import decimal
import enum
import numbers
from collections.abc import Hashable
from fractions import Fraction
from typing import Any

import numpy as np

from .. import _core
from .datetimes import attoseconds

_OWN_VALUES = frozenset({str, int, bytes, type(None), datetime.date})
_SCALARS = _OWN_VALUES | {bool, float, complex, datetime.datetime, datetime.timedelta}
_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.timedelta)
# These are the same objects again after a pickle, so their identity is their value.
_NAMED = (enum.Enum, type)
_EPOCH = datetime.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=datetime.timezone.utc)
_MICROSECOND = datetime.timedelta(microseconds=1)
_DAY = 86400 * 10**18
# It starts the tuples that stand for other values, and no user's tuple can hold it.
_TAG = object()


def value_of(key: Any) -> Hashable:
    """Equal for equal keys, whatever their types, units and zones. None if the key is missing.

    A whole number that fits 64 bits is an `int`.
    """
    if type(key) in _OWN_VALUES:
        own: Hashable = key
        return own
    if isinstance(key, tuple):
        return tuple(map(value_of, key))
    if isinstance(key, frozenset):
        return frozenset(map(value_of, key))
    key = _unboxed(key)
    if isinstance(key, _TIMES):
        return _time(key)
    if isinstance(key, numbers.Number):
        return _number(key)
    return value_of(key) if isinstance(key, tuple) else key


def shown(key: Any) -> Any:
    """As a stream gives it back: None where it is missing, and in UTC where it has a zone."""
    if type(key) in _OWN_VALUES:
        return key
    if isinstance(key, tuple):
        parts = map(shown, key)
        return key._make(parts) if hasattr(key, "_make") else tuple(parts)
    key = _unboxed(key)
    if isinstance(key, datetime.datetime) and key.utcoffset() is not None:
        # Python's `==` takes the two passes of an hour for one, so they could not share a dict.
        is_extreme = key.year in (datetime.MINYEAR, datetime.MAXYEAR)
        return key if is_extreme else key.astimezone(datetime.timezone.utc)
    return key


def time_of_day(time: datetime.time, nanoseconds: int) -> Any:
    """Python's type drops nanoseconds, so a time that has any is the duration since midnight."""
    return np.timedelta64(nanoseconds, "ns") if nanoseconds % 1000 else time


def _unboxed(key: Any) -> Any:
    """Python's scalar where that is exact, or None if it is missing. Refuses what has no value."""
    if type(key) in _SCALARS:
        return key if key == key else None
    if isinstance(key, np.generic):
        if key != key:
            return None
        return key if isinstance(key, _TIMES) else key.item()
    if key is np.ma.masked:
        return None
    if hasattr(key, "as_py"):
        plain = key.as_py()
        if isinstance(plain, datetime.time) and getattr(key.type, "unit", None) == "ns":
            plain = time_of_day(plain, key.value)
        return _unboxed(plain)
    if isinstance(key, decimal.Decimal):
        return None if key.is_nan() else key
    is_array = hasattr(key, "__array__")
    if is_array and getattr(key, "ndim", None) != 0:
        raise ValueError("by must be 1-D; pass several arrays of keys as a tuple")
    if type(key).__hash__ is None:
        raise TypeError(
            f"by must be 1-D, and hold keys that can be hashed, but holds a {type(key).__name__}"
        )
    same = key == key
    if same is key and not is_array:  # pandas' NA
        return None
    is_by_identity = type(key).__eq__ is object.__eq__ and not isinstance(key, _NAMED)  # type: ignore[comparison-overlap]
    if is_by_identity or not isinstance(same, bool | np.bool_) or is_array:
        raise TypeError(
            f"by holds a {type(key).__name__}, which cannot be compared by value; "
            "pass the keys as one array, or as numbers, text, times or tuples"
        )
    return key if same else None


def _time(key: Any) -> Hashable:
    if type(key) is datetime.datetime:
        since = key - (_EPOCH if key.utcoffset() is None else _UTC_EPOCH)
        kind, count = "M", since // _MICROSECOND * 10**12
    elif type(key) is datetime.timedelta:
        kind, count = "m", key // _MICROSECOND * 10**12
    else:
        kind, count = attoseconds(key)
    # A midnight is its date, so that a column of dates needs no arithmetic.
    days, rest = divmod(count, _DAY)
    days += _EPOCH.toordinal()
    if kind == "M" and not rest and 1 <= days <= datetime.date.max.toordinal():
        return datetime.date.fromordinal(days)
    return _TAG, kind, count


def _number(key: Any) -> Hashable:
    """Python's own numbers compare exactly with each other, but NumPy's long ones do not."""
    if isinstance(key, complex | np.complexfloating):
        real, imaginary = _number(key.real), _number(key.imag)
        return (_TAG, "complex", real, imaginary) if imaginary else real
    if isinstance(key, np.floating):
        key = Fraction(*key.as_integer_ratio()) if np.isfinite(key) else float(key)
    is_real = isinstance(key, numbers.Real | decimal.Decimal)
    exact: Any = key
    number: Hashable = int(exact) if is_real and -(2**64) < exact < 2**64 else key
    return number if number == key else key


_core.use_value_of(value_of)
