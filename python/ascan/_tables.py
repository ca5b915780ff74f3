"""Columns and tables that have no adapter, as arrays. A null becomes NaN, NaT or None."""

from typing import Any

import numpy as np

from . import _core, _times
from ._protocols import attribute, is_table, offers
from ._types import FLOAT64, Array, is_integer

# From here on, float64 skips some integers.
_SPARSE_INTEGERS = 2.0**53


def read(value: Any, name: str, exact: bool) -> Array:
    """Unless `exact`, it only matters which elements are missing."""
    if not is_table(value):
        return _read_column(value, name, exact)
    if offers(value, "items"):
        columns = [column for _, column in value.items()]
    else:
        columns = [value[one] if isinstance(one, str) else one for one in value.columns]
    arrays = [_read_column(column, name, exact) for column in columns]
    if not arrays:
        return np.asarray(value)
    if exact:
        _check_common_type(arrays, name)
    elif len({array.dtype for array in arrays}) > 1:
        arrays = [array.astype(object) for array in arrays]
    return np.stack(arrays).swapaxes(0, 1)


def as_text(values: Array, gaps: Array) -> Array:
    """As objects, strings would be joined and compared as if they were numbers."""
    text: Any = np.dtypes.StringDType(na_object=None)
    return np.where(gaps, np.array(None), np.frompyfunc(str, 1, 1)(values)).astype(text)


def _read_column(column: Any, name: str, exact: bool) -> Array:
    # A Series or an Index has labels around its values.
    column = column.array if offers(column, "array") else column
    if name == "reset" and _has_nulls(column):
        raise ValueError("reset must not have missing elements")
    if exact and attribute(attribute(column, "dtype"), "ordered"):
        raise TypeError(f"{name} has categories in an order of their own; pass its codes or values")
    try:
        array = np.asarray(column)
    except Exception as error:  # each library has its own
        raise TypeError(
            f"{name} cannot be made an array: {error}; cast it to another type"
        ) from None
    if array.dtype.kind not in "fO" or not array.size:
        return array

    # An empty piece has no nulls, and so shows the column's own type.
    own = np.asarray(column[:0]).dtype
    if array.dtype == object:
        gaps = _core.missing_objects(array)
        if isinstance(array.flat[gaps.argmin()], str | bytes):
            return as_text(array, gaps)
        return np.where(gaps, np.nan, array).astype(FLOAT64) if is_integer(own) else array
    if not is_integer(own):
        return array
    array = array.astype(FLOAT64, copy=False)
    if exact and own.itemsize == FLOAT64.itemsize:
        for at in np.argwhere(abs(array) >= _SPARSE_INTEGERS).tolist():
            if len(at) > 1 or _item(column, *at) != array.item(*at):
                raise _rounding(name)
    return array


def _has_nulls(column: Any) -> bool:
    """A NaN is a number, even where a column has no other way to say that a value is missing."""
    if offers(column, "null_count"):
        return bool(column.null_count() if callable(column.null_count) else column.null_count)
    uses_nan = isinstance(attribute(attribute(column, "dtype"), "na_value"), float)
    return offers(column, "isna") and not uses_nan and bool(np.any(column.isna()))


def _item(column: Any, at: int) -> int:
    item = column[at]
    return int(item.as_py() if offers(item, "as_py") else item)


def _rounding(name: str) -> TypeError:
    return TypeError(
        f"{name} has integers that float64 would round, beside nulls or floats; fill the nulls, "
        "pass a numpy.ma.MaskedArray or one column at a time, or cast it to floats"
    )


def _check_common_type(arrays: list[Array], name: str) -> None:
    types = dict.fromkeys(array.dtype for array in arrays)
    kinds = {dtype.kind for dtype in types}
    if len(kinds) > 1 and not kinds <= set("biufcO"):
        raise TypeError(
            f"{name} has columns of the types {', '.join(map(str, types))}, which cannot be "
            "combined; select those that hold numbers"
        )
    common = np.result_type(*types)
    if common.kind in "mM":
        _times.check_casts(arrays, common, name)
    for array in arrays:
        if array.dtype.kind in "iu" and common.kind in "fc":
            large = array[abs(array.astype(FLOAT64)) >= _SPARSE_INTEGERS]
            if any(float(value) != value for value in large.tolist()):
                raise _rounding(name)
