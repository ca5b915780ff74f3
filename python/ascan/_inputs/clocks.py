"""The `times` of a window or of weights, and the duration that goes with them.

The core takes times of 8 bytes, and the duration as a number of their unit. Neither is rounded.
"""

import datetime
import math
import numbers
import re
import sys
from fractions import Fraction
from typing import Any

import numpy as np

from .. import _core
from .._base.types import WIDE, Array, DType, in_native_order
from .._ops.kernel import Clock, Frame, Kernel
from . import datetimes
from .arrays import as_array, contents
from .protocols import attribute, is_table, offers

_POLARS_TERM = re.compile(r"([0-9]+)(ns|us|µs|ms|mo|s|m|h|d|w|q|y)")
_POLARS_TEXT = re.compile(f"({_POLARS_TERM.pattern})+|[0-9]+i")
_NUMPY_UNITS = {"µs": "us", "d": "D", "w": "W"}
# What pandas reads as it is meant. It would take "P1M" for a minute, and "1,5h" for 15 hours.
_PANDAS_TEXT = re.compile(
    r"""[+-]?\ *
    (\d+ (\.\d* (?!\ *n))? \ * (?!MS) [a-zA-Zµ]+ [\ ,+]*)*  # MS is the start of a month
    (\d+:\d+:\d+ (\.\d{1,9})?)?
    | P (\d+W)? (\d+D)? (T (\d+H)? (\d+M)? (\d+ (\.\d{1,9})? S)?)?""",
    re.VERBOSE,
)


def is_time_span(value: Any) -> bool:
    """Whether it is a duration of time, and not a number."""
    value = value[()] if type(value) is np.ndarray and not value.ndim else value
    return isinstance(value, str | np.timedelta64 | datetime.timedelta) or offers(value, "nanos")


def with_text_parsed(kernel: Kernel) -> Kernel:
    """Parses a duration such as "5min", for containers that depend on pandas and for streams."""
    name, text = kernel.operation.duration, kernel.duration
    if name is None or not isinstance(text, str):
        return kernel
    if _POLARS_TEXT.fullmatch(text):  # a stream of Polars data must not need pandas
        return with_polars_text_parsed(kernel, None)
    import pandas as pd

    spelt = f"1{text}" if text.isalpha() else text.strip()
    try:
        if not spelt or not _PANDAS_TEXT.fullmatch(spelt):
            raise ValueError(
                "write numbers with units from weeks to whole ns, as in '1.5h' or '2D 30min'"
            )
        duration = pd.Timedelta(spelt)
    except ValueError as error:
        raise ValueError(f"{name} is no fixed duration: {text!r}; {error}") from None
    return kernel.replace(**{name: duration.to_timedelta64()})


def with_polars_text_parsed(kernel: Kernel, zone: str | None) -> Kernel:
    """Parses one of Polars' durations, such as "1h30m". `zone` is that of the times."""
    name, text = kernel.operation.duration, kernel.duration
    if name is None or not isinstance(text, str):
        return kernel
    terms = _POLARS_TERM.findall(text)
    units = {unit for _, unit in terms}
    if not _POLARS_TEXT.fullmatch(text):
        cause = "Polars' are whole numbers of ns, us, ms, s, m, h, d or w, as in '1h30m'"
    elif text.endswith("i"):  # for times that are integers
        return kernel.replace(**{name: int(text[:-1])})
    elif units & {"mo", "q", "y"}:
        cause = "months, quarters and years vary in length"
    elif units & {"d", "w"} and zone not in (None, "UTC", "Etc/UTC", "+00:00"):
        cause = f"a day in {zone} need not be 24 hours, so write '24h' for each"
    else:
        sizes = {unit: _tick(np.dtype(f"m8[{_NUMPY_UNITS.get(unit, unit)}]"))[0] for unit in units}
        finest = min(units, key=sizes.__getitem__)
        count = sum(int(number) * sizes[unit] for number, unit in terms) // sizes[finest]
        if count < 2**63:
            unit: Any = _NUMPY_UNITS.get(finest, finest)
            return kernel.replace(**{name: np.timedelta64(count, unit)})
        cause = f"it does not fit 64 bits of {finest}"
    raise ValueError(f"{name} is no fixed duration: {text!r}; {cause}")


def in_plain_form(duration: Any, name: str) -> Any:
    """Without any class of pandas."""
    if offers(duration, "nanos"):
        try:
            return np.timedelta64(duration.nanos, "ns")
        except ValueError:
            raise TypeError(f"{name} has no fixed length: {duration!r}") from None
    if type(duration) is np.ndarray and not duration.ndim:
        return duration[()]
    return duration.asm8 if offers(duration, "asm8") else duration


def as_times(times: Any) -> Array:
    if isinstance(times, str):
        raise TypeError(
            "times must be the times themselves, not a name, except beside a frame or pandas "
            f"or xarray data: {times!r}"
        )
    if type(times) is not np.ndarray:
        times = contents(times, "times")
        dtype = None if is_table(times) else getattr(times, "dtype", None)
        if offers(dtype, "freq"):  # periods count from their starts
            times = getattr(times, "array", times).to_timestamp()
        # Instants with a zone would each become an object. This gives them in UTC.
        has_zone = attribute(dtype, "tz") is not None
        times = np.asarray(times, dtype.base) if dtype and has_zone else as_array(times, "times")
    if times.ndim != 1:
        raise ValueError(f"times must be 1-D, but has shape {times.shape}")
    if times.dtype == object:
        times = _from_objects(times)
    array: Array = times.astype(native_type(times.dtype), copy=False)
    return array


def native_type(dtype: DType) -> DType:
    dtype = in_native_order(dtype)
    if not datetimes.is_time(dtype) and (dtype not in WIDE or dtype.kind in "bc"):
        raise TypeError(f"times must be datetime64, timedelta64, integers or floats, not {dtype}")
    return WIDE.get(dtype, dtype)


def _from_objects(objects: Array) -> Array:
    if objects.size and offers(objects[0], "as_py", "to_timestamp"):
        objects = np.fromiter(map(_unboxed, objects), object)
    values = objects.tolist()
    if _core.missing_objects(objects).any():
        raise ValueError("times must not be missing")
    for kinds, dtype in [
        (datetime.date | np.datetime64, "M8"),
        (datetime.timedelta | np.timedelta64, "m8"),
    ]:
        if values and all(isinstance(value, kinds) for value in values):
            return datetimes.from_objects(objects, np.dtype(dtype), "times")
    if values and offers(values[0], "calendar"):
        return calendar_times(objects)
    return np.array(values)


def _unboxed(time: Any) -> Any:
    """What a scalar of Arrow holds, or the start of a period."""
    if offers(time, "as_py"):
        return time.as_py()
    return time.to_timestamp() if offers(time, "to_timestamp") else time


def calendar_times(dates: Array) -> Array:
    """cftime's dates as the durations since 1970 in their own calendar."""
    if not all(offers(date, "calendar") for date in dates):
        raise TypeError("times has objects that are not cftime's dates; cast them to datetime64")
    if len(calendars := {(date.calendar, date.has_year_zero) for date in dates}) > 1:
        names = " and ".join(sorted(repr(name) for name, _ in calendars))
        raise TypeError(f"times must have one calendar, but has {names}")
    start = {"year": 1970, "month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0}
    spans = dates - [date.replace(**start, microsecond=0) for date in dates[:1]]
    return np.array(spans // datetime.timedelta(microseconds=1), datetimes.TICKS).view("m8[us]")


def with_clock(kernel: Kernel, frame: Frame, earlier: DType | None = None) -> Frame:
    """The frame with its `times` as the core takes them. `earlier` is the type of a stream's."""
    if frame.times is None and kernel.by_time:
        kernel.replace(by_time=False)  # raises why these options need times
    if frame.times is None or type(frame.times) is Clock:
        return frame
    name = kernel.operation.duration or "times"
    given, times = in_plain_form(kernel.duration, name), as_times(frame.times)
    size, kind = _measure(given, name)
    if times.dtype.kind == "M" and kind == "m" and _tick(times.dtype)[1] == "months":
        times = datetimes.cast(times, np.dtype("M8[D]"), "times")
    if earlier is not None:
        times = in_stream_type(times, earlier)
    tick, own_kind = _tick(times.dtype)
    if own_kind != kind and times.size:
        wanted = "a number" if own_kind == "number" else "a timedelta64 or a datetime.timedelta"
        raise TypeError(f"{name} must be {wanted} that suits times of {times.dtype}, not {given!r}")
    return frame._replace(times=Clock(times, _as_number(size / tick)))


def _measure(duration: Any, name: str) -> tuple[Fraction, str]:
    """Its exact size, and its kind: "number", "m" in attoseconds, or "months"."""
    is_time = isinstance(duration, np.timedelta64 | datetime.timedelta)
    if not is_time and (not isinstance(duration, numbers.Real) or isinstance(duration, bool)):
        raise TypeError(
            f"{name} must be a timedelta64, a datetime.timedelta or a number, not {duration!r}; "
            "a string needs a pandas, xarray or Polars input"
        )
    if not duration > duration * 0 or not (is_time or duration < math.inf):
        raise ValueError(f"{name} must be positive and finite, not {duration!r}")
    if isinstance(duration, datetime.timedelta):
        return Fraction(duration // datetime.timedelta(microseconds=1) * 10**12), "m"
    if isinstance(duration, np.timedelta64):
        tick, kind = _tick(duration.dtype)
        return Fraction(int(duration.view(np.int64)) * tick), kind
    exact = duration.item() if isinstance(duration, np.generic) else duration
    return Fraction(*exact.as_integer_ratio()), "number"


def _tick(dtype: DType) -> tuple[int, str]:
    if not datetimes.is_time(dtype):
        return 1, "number"
    unit, multiple = np.datetime_data(dtype)
    if unit == "generic":
        return 1, "no unit"
    kind, size = datetimes.attoseconds(np.array(multiple, f"m8[{unit}]")[()])
    return size, kind


def _as_number(ticks: Fraction) -> float | Fraction:
    """A number for the core that lies between the same two integers as the exact one."""
    ticks = min(ticks, Fraction(sys.float_info.max))
    if ticks.denominator == 1:
        return int(ticks)
    if ticks > 2**52:
        return ticks  # no float lies there
    near = float(ticks)
    return math.nextafter(near, math.inf if ticks > near else 0) if near.is_integer() else near


def in_stream_type(given: Any, dtype: DType) -> Array:
    """A stream's times keep the type of the first."""
    times = as_times(given)
    if times.dtype == dtype or not times.size:
        return times.astype(dtype, copy=False)
    kinds = {times.dtype.kind, dtype.kind}
    if len(kinds) == 1 or kinds <= set("iuf"):
        with np.errstate(all="ignore"):
            cast = times.astype(dtype)
            if np.array_equal(cast.astype(times.dtype), times, True) and np.array_equal(
                cast, times, True
            ):
                return cast
    raise ValueError(f"times has a value that {dtype}, the stream's type, cannot hold exactly")


def as_limit(given: Any, dtype: DType, reverse: bool) -> tuple[Array, bool]:
    """A time of this type for one of any, and whether it is itself on the near side of that.

    A time is before the given one, in the scan's order, just if it is before the result or, with
    True, equal to it. So the given one may lie between two ticks, or outside the type's range.
    """
    if np.ndim(given) or isinstance(given, str):
        raise TypeError(f"before must be one time, not {given!r}")
    try:
        time = as_times(np.ravel(given) if isinstance(given, np.generic | np.ndarray) else [given])
    except (TypeError, ValueError) as error:
        raise type(error)(f"before must be a time: {error}") from None
    if time.dtype.kind != dtype.kind and any(map(datetimes.is_time, (dtype, time.dtype))):
        raise TypeError(f"before must suit the stream's times of {dtype}, not {given!r}")
    if time[0] != time[0]:
        raise ValueError("before must not be missing")
    if time.dtype == dtype:
        return time, False
    if dtype.kind == "f":
        exact = time.item()
        limit = float(exact)
    elif dtype.kind == "M" and _tick(dtype)[1] == "months":
        floor = time.astype(dtype)
        return floor, bool(floor < time) and not reverse
    else:
        lowest, highest = (
            (0, 2**64 - 1)
            if dtype.kind == "u"
            else (-(2**63) + datetimes.is_time(dtype), 2**63 - 1)
        )
        exact = time.item() if not datetimes.is_time(dtype) else _in_ticks(time[0], dtype)
        limit = math.floor(min(max(exact, lowest), highest))
    return np.array([limit], dtype), limit > exact if reverse else limit < exact


def _in_ticks(time: Any, dtype: DType) -> Fraction:
    (kind, size), (tick, own_kind) = datetimes.attoseconds(time), _tick(dtype)
    if (kind == "months") != (own_kind == "months"):
        raise TypeError(f"before must suit the stream's times of {dtype}, not {time!r}")
    return Fraction(size, tick)
