"""Columns and tables that have no adapter, as arrays. A null becomes NaN, NaT or None."""

from enum import Enum, auto
from typing import Any

import numpy as np

from .. import _core
from .._base.types import FLOAT64, Array, DType, is_integer
from . import casts, datetimes
from .protocols import attribute, is_table, offers

# From here on, float64 skips some integers.
_SPARSE_INTEGERS = 2.0**53


class Need(Enum):
    """What a call needs of an input's elements."""

    EXACT = auto()
    FLOATS = auto()  # it rounds integers anyway
    GAPS = auto()  # only which are missing


def read(value: Any, name: str, need: Need) -> Array:
    if not is_table(value):
        return _read_column(value, name, need)
    if offers(value, "items"):
        columns = [column for _, column in value.items()]
    else:
        columns = [value[one] if isinstance(one, str) else one for one in value.columns]
    arrays = [_read_column(column, name, need) for column in columns]
    if not arrays:
        return np.asarray(value)
    kinds = {array.dtype.kind for array in arrays}
    if need is Need.GAPS and len({array.dtype for array in arrays}) > 1:
        arrays = [array.astype(object) for array in arrays]
    elif {"O", "f"} <= kinds:  # decimals cannot meet floats
        arrays = [casts.cast(one, FLOAT64, name) if one.dtype == object else one for one in arrays]
    _check_common_type(arrays, name, need)
    return np.stack(arrays).swapaxes(0, 1)


def warn_if_flattened(function: str, x: Any, axis: Any) -> None:
    if axis is None and is_table(x) and len(x.columns) > 1:
        _core.warn(
            f"{function} takes all the columns of this table together, unlike a pandas frame's; "
            "pass axis=0 for each column on its own, or to_numpy() to flatten it"
        )


def as_text(values: Array, gaps: Array) -> Array:
    """As objects, strings would be joined and compared as if they were numbers."""
    text: Any = np.dtypes.StringDType(na_object=None)
    return np.where(gaps, np.array(None), np.frompyfunc(str, 1, 1)(values)).astype(text)


def without_labels(column: Any) -> Any:
    """The values of a Series or an Index. A MultiIndex stays as it is."""
    return column.array if offers(column, "array") and not offers(column, "levels") else column


def _read_column(column: Any, name: str, need: Need) -> Array:
    column = without_labels(column)
    categories = attribute(attribute(column, "dtype"), "ordered") and column.dtype.categories
    if need is not Need.GAPS and attribute(categories, "is_monotonic_increasing") is False:
        raise TypeError(f"{name} has categories in an order of their own; pass its codes or values")
    try:
        array = np.asarray(column)
    except Exception as error:  # each library has its own
        raise TypeError(
            f"{name} cannot be made an array: {error}; cast it to another type"
        ) from None
    if not array.size:
        return array

    # An empty piece has no nulls, and so shows the column's own type.
    own = np.asarray(column[:0]).dtype
    nulls = find_nulls(column, own)
    if nulls is not None:
        if name == "reset":
            raise ValueError("reset must not have missing elements")
        array = _with_gaps(array, nulls, own)
    if array.dtype == object:
        gaps = _core.missing_objects(array)
        return as_text(array, gaps) if isinstance(array.flat[gaps.argmin()], str | bytes) else array
    if array.dtype.kind != "f" or not is_integer(own):
        return array
    array = array.astype(FLOAT64, copy=False)
    if need is Need.EXACT and own.itemsize == FLOAT64.itemsize:
        for at in np.argwhere(abs(array) >= _SPARSE_INTEGERS).tolist():
            if len(at) > 1 or _item(column, *at) != array.item(*at):
                raise _rounding(name)
    return array


def find_nulls(column: Any, own: DType) -> Array | None:
    """None if there are none. Among floats, a NaN is a number."""
    if offers(column, "null_count"):
        count = column.null_count() if callable(column.null_count) else column.null_count
        return np.asarray(column.is_null()) if count else None
    uses_nan = isinstance(attribute(attribute(column, "dtype"), "na_value"), float)
    if not offers(column, "isna") or (uses_nan and own.kind == "f") or offers(column, "levels"):
        return None
    nulls = np.asarray(column.isna())
    return nulls if nulls.any() else None


def _with_gaps(array: Array, nulls: Array, own: DType) -> Array:
    """Not every library says in its array where the nulls were."""
    gap: Any = None if array.dtype == object and not is_integer(own) else np.nan
    if datetimes.is_time(array.dtype):
        gap = np.array("NaT", array.dtype)
    if is_integer(own):
        return np.where(nulls, gap, array.T).T.astype(FLOAT64, copy=False)
    unmarked = nulls & ~casts.find_gaps(array.T)
    return np.where(unmarked, gap, array.T).T if unmarked.any() else array


def _item(column: Any, at: int) -> int:
    item = column[at]
    return int(item.as_py() if offers(item, "as_py") else item)


def _rounding(name: str) -> TypeError:
    return TypeError(
        f"{name} has integers that float64 would round, beside nulls or floats; fill the nulls, "
        "pass a numpy.ma.MaskedArray or one column at a time, or cast it to floats"
    )


def _check_common_type(arrays: list[Array], name: str, need: Need) -> None:
    types = dict.fromkeys(array.dtype for array in arrays)
    kinds = {dtype.kind for dtype in types}
    if len(kinds) > 1 and not kinds <= set("biufcO"):
        raise TypeError(
            f"{name} has columns of the types {', '.join(map(str, types))}, which cannot be "
            "combined; select those that hold numbers"
        )
    common = np.result_type(*types)
    if common.kind in "mM":
        datetimes.check_casts(arrays, common, name)
    for array in arrays if need is Need.EXACT else ():
        if array.dtype.kind in "iu" and common.kind in "fc":
            large = array[abs(array.astype(FLOAT64)) >= _SPARSE_INTEGERS]
            if any(float(value) != value for value in large.tolist()):
                raise _rounding(name)
