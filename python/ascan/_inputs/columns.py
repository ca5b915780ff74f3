"""The one reader of columns: those of pandas, and any that offer Arrow's interface."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from .. import _core
from .._base.types import FLOAT64, Array, is_integer
from . import arrow, casts, datetimes
from .arrow import Column as Column
from .protocols import attribute, is_table, offers

# From here on, float64 skips some integers.
_SPARSE_INTEGERS = 2.0**53


class Need(Enum):
    """What a call needs of an input's elements."""

    EXACT = auto()
    FLOATS = auto()  # it rounds integers anyway
    GAPS = auto()  # only which are missing


def unpack(column: Any) -> Column:
    """The values and the nulls, where they lie. Instants are in UTC."""
    if not offers(column, "isna"):
        found = arrow.read(column)
        if found.values is None and _is_coded(column):  # an entry of its dictionary may be null
            nulls = [_coded_nulls(one) for one in getattr(column, "chunks", [column])]
            return found._replace(nulls=_if_any(np.concatenate([np.zeros(0, bool), *nulls])))
        if found.values is None and offers(column, "is_null"):
            return found._replace(nulls=_if_any(np.asarray(column.is_null())))
        return found
    dtype = column.dtype
    if isinstance(dtype, np.dtype) or dtype.name == "object":
        return Column(np.asarray(column))
    stored = _without_labels(column)
    if attribute(dtype, "pyarrow_dtype") is not None:
        return unpack(stored.__arrow_array__())
    if attribute(stored, "_mask") is not None:
        # pandas has no public way to these that does not copy.
        return Column(stored._data, _if_any(stored._mask))
    if attribute(dtype, "tz") is not None:
        return Column(np.asarray(stored, dtype.base))
    return Column(None, _if_any(np.asarray(stored.isna())))


def _is_coded(column: Any) -> bool:
    return offers(attribute(column, "type"), "index_type")


def _coded_nulls(chunk: Any) -> Array:
    return np.asarray(chunk.dictionary.is_null().take(chunk.indices).fill_null(True))


def _decoded(column: Any) -> list[Any]:
    """The chunks of one of pyarrow's dictionaries, each of which has its own entries."""
    return [one.dictionary_decode() for one in getattr(column, "chunks", [column])]


def _without_labels(column: Any) -> Any:
    return column.array if offers(column, "array") else column


def _if_any(nulls: Array) -> Array | None:
    return nulls if nulls.any() else None


def numbers_of(column: Any, name: str, found: Column | None = None, whole: bool = False) -> Column:
    """As `unpack`, which may have given `found`, but always with values.

    Decimals become floats. With `whole`, and as times, those of scale 0 become int64 if they fit.
    """
    found = unpack(column) if found is None else found
    if found.is_decimal:
        if (whole or name == "times") and not found.scale and fit_int64(found.without_nulls()):
            return Column(found.values[:, 0], found.nulls)
        return Column(_as_floats(found.values) / 10.0**found.scale, found.nulls)
    if found.values is not None:
        return found
    if found.format == "n":
        return Column(np.zeros(len(column)), np.ones(len(column), bool))
    if _is_coded(column):
        parts = [numbers_of(one, name) for one in _decoded(column)] or [Column(np.zeros(0))]
        values, nulls = arrow.joined([one[:2] for one in parts], parts[0].values.dtype)
        return Column(values, nulls, parts[0].format)
    stored, own = _without_labels(column), attribute(column, "type") or attribute(column, "dtype")
    if offers(stored, "categories"):
        if own.ordered and not stored.categories.is_monotonic_increasing:
            raise TypeError(
                f"{name} has categories in an order of their own; pass its codes or values"
            )
        categories = numbers_of(stored.categories, name).values
        if categories.dtype != object:
            return Column(
                np.append(categories, np.zeros(1, categories.dtype))[stored.codes], found.nulls
            )
    if offers(stored, "to_dense"):
        return Column(np.asarray(stored))
    raise TypeError(f"{name} has type {own}, which ascan does not support here; cast it")


def fit_int64(words: Array) -> bool:
    """Whether the low word of each decimal holds all of it."""
    low, high = words.T
    return bool((high == low >> 63).all())


def _as_floats(words: Array) -> Array:
    low, high = words.T
    # With the low word signed, a small number has nothing in the high one to cancel.
    floats: Array = (high + (low < 0)) * 2.0**64 + low
    return floats


def presence_of(column: Any, found: Column | None = None) -> Column:
    """For a call that only asks which elements are missing, and so takes any type."""
    found = unpack(column) if found is None else found
    if found.values is not None and not found.is_decimal:
        return found
    if _is_coded(column) and arrow.read(column[:0].cast(column.type.value_type)).values is not None:
        return numbers_of(column, "x", found)  # a NaN among its values is missing too
    return Column(np.zeros(len(column), bool), found.nulls)


def gaps_of(column: Any, found: Column | None = None) -> Array:
    """Where it is null, NaN or NaT."""
    return _gaps(presence_of(column, found))


def names_of(table: Any) -> list[Any]:
    return list(table.column_names if offers(table, "column_names") else table.columns)


def columns_of(table: Any) -> list[Any]:
    if offers(table, "items"):
        return [column for _, column in table.items()]
    return list(table.get_columns() if offers(table, "get_columns") else table.columns)


def stacked(columns: Sequence[Any], name: str, need: Need, length: int) -> Column:
    """Columns side by side, in their common type."""
    parts = [presence_of(one) if need is Need.GAPS else numbers_of(one, name) for one in columns]
    if not parts:
        return Column(np.zeros((length, 0)))
    if need is Need.GAPS and len({one.values.dtype for one in parts}) > 1:
        parts = [Column(np.zeros(length, bool), _gaps(one)) for one in parts]
    _check_common_type(parts, name, need)
    return side_by_side(parts)


def side_by_side(parts: Sequence[Column]) -> Column:
    nulls = None
    if any(one.nulls is not None for one in parts):
        nulls = np.array([np.zeros(len(v), bool) if n is None else n for v, n, _ in parts]).T
    return Column(np.array([one.values for one in parts]).T, nulls, parts[0].format)


def _gaps(column: Column) -> Array:
    gaps = casts.find_gaps(column.values)
    return gaps if column.nulls is None else gaps | column.nulls


def _check_common_type(columns: list[Column], name: str, need: Need) -> None:
    types = dict.fromkeys(one.values.dtype for one in columns)
    kinds = {dtype.kind for dtype in types}
    if len(kinds) > 1 and not kinds <= set("biufcO"):
        raise TypeError(
            f"{name} has columns of the types {', '.join(map(str, types))}, which cannot be "
            "combined; select those that hold numbers"
        )
    if len({one.zone for one in columns}) > 1:
        raise TypeError(f"{name} has columns in different time zones; convert them to one")
    common = np.result_type(*types)
    if common.kind in "mM":
        datetimes.check_casts([*map(Column.without_nulls, columns)], common, name)
    for one in columns if need is Need.EXACT and common.kind in "fc" else ():
        _refuse_rounding(one, name)


def _refuse_rounding(column: Column, name: str) -> None:
    if column.values.dtype.kind in "iu" and column.values.itemsize == FLOAT64.itemsize:
        values = column.without_nulls()
        large = values[abs(values.astype(FLOAT64)) >= _SPARSE_INTEGERS]
        if any(float(value) != value for value in large.tolist()):
            raise TypeError(
                f"{name} has integers that float64 would round, beside nulls or floats; fill the "
                "nulls, pass a numpy.ma.MaskedArray or one column at a time, or cast it to floats"
            )


def read(value: Any, name: str, need: Need) -> Array:
    """For where there is no place for nulls. They become NaN, NaT or None."""
    if is_table(value):
        column = stacked(columns_of(value), name, need, len(value))
    else:
        column = presence_of(value) if need is Need.GAPS else numbers_of(value, name)
    values: Array = column.values
    if column.nulls is None:
        return values
    if name == "reset":
        raise ValueError("reset must not have missing elements")
    if need is Need.EXACT:
        _refuse_rounding(column, name)
    dtype = FLOAT64 if is_integer(values.dtype) else values.dtype
    return np.where(column.nulls, np.array(None, dtype), values)


def warn_if_flattened(function: str, x: Any, axis: Any) -> None:
    if axis is None and is_table(x) and len(x.columns) > 1:
        _core.warn(
            f"{function} takes all the columns of this table together, unlike a pandas frame's; "
            "pass axis=0 for each column on its own, or to_numpy() to flatten it"
        )
