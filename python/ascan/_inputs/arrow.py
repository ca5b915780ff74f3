"""Columns to and from Arrow's C data interface, which needs no library."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._base.types import BOOL, Array, DType, in_native_order
from . import datetimes
from .protocols import offers

_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
_NUMBERS: dict[str, DType] = dict(zip("cCsSiIlLefg", map(np.dtype, _TYPES), strict=True))
_FORMATS = {dtype: format for format, dtype in _NUMBERS.items()} | {BOOL: "b"}
_DECIMALS: dict[str, DType] = {"32": np.dtype("i4"), "64": np.dtype("i8"), "128": np.dtype("V16")}
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_NO_BITS = np.empty(0, np.uint8)

Part: TypeAlias = tuple[Array, Array | None]  # values, and where they are null


class Column(NamedTuple):
    """The values are None unless they are numbers or times, and those under a null are anything.

    A decimal's value is its digits as an integer, in a pair of int64: the low one, then the high.
    """

    values: Any
    nulls: Array | None = None  # None if there is none
    format: str = ""  # Arrow's, if it came from there

    @property
    def is_decimal(self) -> bool:
        return self.format.startswith("d:") and self.values is not None

    @property
    def scale(self) -> int:
        """A decimal's digits after the point."""
        return int(self.format.split(",")[1])

    @property
    def zone(self) -> str | None:
        return self.format[4:] or None if self.format.startswith("ts") else None

    def as_masked(self) -> Any:
        """The values, in a masked array if any is null."""
        return self.values if self.nulls is None else np.ma.MaskedArray(self.values, self.nulls)

    def without_nulls(self) -> Array:
        values: Array = self.values if self.nulls is None else self.values[~self.nulls]
        return values


def read(column: Any) -> Column:
    """A column of one chunk is viewed, and any other is copied once."""
    if offers(column, "__arrow_c_array__"):
        format, chunks = _core.import_arrow(_bits_of, *column.__arrow_c_array__())
    else:
        format, chunks = _core.import_arrow(_bits_of, column.__arrow_c_stream__())
    stored = _stored_type(format)
    if stored is None:
        return Column(None, None, format)
    parts = [_read_chunk(stored, *chunk) for chunk in chunks]
    values, nulls = parts[0] if len(parts) == 1 else joined(parts, stored)
    return Column(_decoded(values, format), nulls, format)


def _read_chunk(stored: DType, data: Array, validity: Array | None, start: int, stop: int) -> Part:
    values = _unpacked(data, start, stop) if stored is BOOL else data.view(stored)[start:]
    return values, None if validity is None else _unpacked(~validity, start, stop)


def joined(parts: Sequence[Part], dtype: DType) -> Part:
    values = np.concatenate([np.empty(0, dtype), *(values for values, _ in parts)])
    if all(nulls is None for _, nulls in parts):
        return values, None
    return values, np.concatenate([np.zeros(len(v), bool) if n is None else n for v, n in parts])


@lru_cache
def _stored_type(format: str) -> DType | None:
    if format.startswith("d:"):
        return _DECIMALS.get([*format.split(","), "128"][2])
    if format.startswith(("ts", "tD")):
        return np.dtype(f"{'M' if format[1] == 's' else 'm'}8[{_UNITS[format[2]]}]")
    return {"b": BOOL, "tdD": np.dtype("i4"), "tdm": np.dtype("M8[ms]"), **_NUMBERS}.get(format)


@lru_cache
def _bits_of(format: str) -> int:
    stored = _stored_type(format)
    return 0 if stored is None else 1 if stored is BOOL else 8 * stored.itemsize


def _unpacked(bits: Array, start: int, stop: int) -> Array:
    flags = np.unpackbits(bits[start // 8 :], bitorder="little")
    return flags[start % 8 :][: stop - start].view(bool)


def _decoded(stored: Array, format: str) -> Array:
    if format == "tdD":
        return stored.astype("M8[D]")
    if not format.startswith("d:"):
        return stored
    if stored.dtype.kind == "V":
        return stored.view(np.int64).reshape(-1, 2)
    return np.stack([stored, stored >> 8 * stored.itemsize - 1], 1, dtype=np.int64)


class Exported:
    """A result, for a library to take as it is. Its `format` is that of the column it came from."""

    def __init__(self, column: Column, name: str = "") -> None:
        values, nulls, format = column
        length = len(values)
        if column.is_decimal:
            stored: Any = _stored_type(format)
            values = values if stored.kind == "V" else values[:, 0].astype(stored)
        elif values.dtype.kind in "mM":
            nulls = np.isnat(values) if nulls is None else nulls | np.isnat(values)
            values, format = _encoded_times(column, nulls)
        elif (format := _FORMATS.get(in_native_order(values.dtype), "")) == "b":
            values = np.packbits(values, bitorder="little")
        elif not format:
            raise TypeError(f"the result has type {values.dtype}, which Arrow cannot hold")
        count = 0 if nulls is None else int(np.count_nonzero(nulls))
        validity = _NO_BITS if nulls is None else ~np.packbits(nulls, bitorder="little")
        self._parts = name, format, length, count, np.ascontiguousarray(values), validity

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_arrow(*self._parts)


def _encoded_times(column: Column, nulls: Array) -> tuple[Array, str]:
    values, kind = column.values, column.values.dtype.kind
    if values.dtype == "M8[D]":
        days = np.where(nulls, 0, values.view(np.int64))
        if (days != days.astype(np.int32)).any():
            raise OverflowError("the result has a date that Arrow cannot hold")
        return days.astype(np.int32), "tdD"
    unit = np.datetime_data(values.dtype)[0]
    unit = "s" if unit in ("W", "D", "h", "m") else unit
    if unit not in _UNITS.values():
        raise TypeError(f"the result has type {values.dtype}, which Arrow cannot hold")
    if values.dtype != (stored := np.dtype(f"{kind}8[{unit}]")):
        values = datetimes.cast(
            np.where(nulls, np.zeros((), values.dtype), values), stored, "the result"
        )
    if kind == "m":
        return values, f"tD{unit[0]}"
    is_date = column.format == "tdm" and unit == "ms"
    return values, "tdm" if is_date else f"ts{unit[0]}:{column.zone or ''}"
