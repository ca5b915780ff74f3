"""One array of keys, of any kind, as something that the core can number.

Numbers and times go to the core as they are. Any other column is first coded by its own library.
"""

import datetime
from typing import Any

import numpy as np

from .. import _core
from .._base.types import Array
from .arrays import as_array, contents
from .columns import find_nulls, without_labels
from .protocols import attribute, is_columnar, is_table, offers


def number_keys(keys: Any) -> tuple[Array, Any]:
    """The codes, and a copy of each group's key."""
    if type(keys) is np.ndarray:
        if keys.dtype.names:
            raise TypeError("by holds records; pass their fields as a tuple")
        codes, firsts = _core.factorize(keys)
        return codes, keys.take(firsts)
    if type(keys) is not list:
        keys = _unwrapped(keys)
        if np.ma.isMaskedArray(keys):
            return _numbered_like(_masked_surrogates(keys), keys)
        if is_columnar(keys):
            return _number_column(keys)
    elif keys and hasattr(keys[0], "ndim") and keys[0].ndim:
        raise ValueError("by must be 1-D; pass several arrays of keys as a tuple")
    return _numbered_like(keys, keys)


def _numbered_like(surrogates: Any, keys: Any) -> tuple[Array, Any]:
    """The surrogates are equal where the keys are."""
    codes, firsts = _core.factorize(surrogates)
    is_whole = type(keys) is list and len(firsts) == len(keys)
    return codes, keys[:] if is_whole else select(keys, firsts)


def combine(codes: Array, others: Array, count: int) -> Array:
    """One key for each pair of codes. `count` is the number of the others."""
    if len(codes) != len(others):
        raise ValueError(f"the keys of by have different lengths, {len(codes)} and {len(others)}")
    pairs = np.multiply(codes, count, dtype=np.int64)
    pairs += others
    return pairs


def select(keys: Any, indices: Array) -> Any:
    """A copy of some of the keys."""
    if type(keys) is list:
        return [keys[index] for index in indices.tolist()]
    return (
        keys[indices]
        if isinstance(keys, np.ndarray) or not offers(keys, "take")
        else keys.take(indices)
    )


def as_list(keys: Any) -> Any:
    """A list of Python's objects, but times as NumPy's, which lose nothing."""
    if type(keys) is list:
        return keys
    if isinstance(keys, np.ndarray):
        is_time = keys.dtype.kind in "mM"
        return [None if key is np.ma.masked else key for key in keys] if is_time else keys.tolist()
    for method in ("tolist", "to_list", "to_pylist"):
        if offers(keys, method):
            return _with_nanoseconds(list(getattr(keys, method)()), keys)
    return list(keys)


def _with_nanoseconds(values: list[Any], column: Any) -> list[Any]:
    """Python's times of day drop them, so one that has any becomes the duration since midnight."""
    if not any(type(value) is datetime.time for value in values):
        return values
    if offers(column, "to_physical"):
        ticks = column.to_physical().to_list()
    elif attribute(attribute(column, "type"), "unit") == "ns":
        ticks = column.cast("int64").to_pylist()
    else:
        return values
    pairs = zip(values, ticks, strict=True)
    return [np.timedelta64(tick, "ns") if tick and tick % 1000 else value for value, tick in pairs]


def _unwrapped(keys: Any) -> Any:
    """An array, a masked array, a list, or a column that NumPy cannot hold exactly and cheaply."""
    if isinstance(keys, str | bytes):
        raise TypeError(
            "by may be a name only beside an xarray input or in a Polars expression; "
            f"pass the keys, not {keys!r}"
        )
    if isinstance(keys, tuple | list):
        return list(keys)
    keys = contents(keys, "by")
    if is_table(keys):
        raise ValueError("by must be 1-D; pass a table's columns as a tuple")
    if np.ma.isMaskedArray(keys):
        return keys if np.ma.is_masked(keys) else np.asarray(keys)
    if not is_columnar(keys):
        return as_array(keys, "by")
    column = without_labels(keys)
    if _is_nested(column):
        raise TypeError("by holds records or lists; pass their fields as a tuple")
    own = _numpy_type(column)
    is_exact = own.kind in "fmM" or (own.kind in "biu" and find_nulls(column, own) is None)
    return as_array(column, "by") if is_exact and not offers(column, "categories") else column


def _is_nested(column: Any) -> bool:
    dtype = attribute(column, "dtype")
    return bool(
        dtype.is_nested()
        if offers(dtype, "is_nested")
        else attribute(attribute(column, "type"), "num_fields")
    )


def _numpy_type(column: Any) -> np.dtype[Any]:
    try:
        return np.asarray(column[:0]).dtype
    except Exception:  # each library has its own, for such as 128-bit integers
        return np.dtype(object)


def _masked_surrogates(keys: Any) -> Array:
    data = np.asarray(keys)
    if data.dtype.kind in "fmMO":
        return np.where(keys.mask, np.array(None).astype(data.dtype), data)
    return np.where(keys.mask, -1, _core.factorize(data)[0])


def _number_column(column: Any) -> tuple[Array, Any]:
    """pandas and Arrow number their keys as the core does."""
    if offers(column, "categories"):
        return _numbered_like(np.asarray(column.codes), column)
    if getattr(attribute(column, "dtype"), "storage", None) == "pyarrow":
        column = column.__arrow_array__()
    # Among objects, pandas tells one missing value from another.
    if offers(column, "factorize") and attribute(attribute(column, "dtype"), "name") != "object":
        codes, distinct = column.factorize(use_na_sentinel=False)
        return codes.astype(np.int32), distinct
    if offers(column, "dictionary_encode"):
        # A column that has a dictionary already may have a key, or a null, in it twice.
        if offers(column.type, "index_type"):
            column = column.cast(column.type.value_type)
        encoded = column.dictionary_encode(null_encoding="encode")
        encoded = encoded.combine_chunks() if offers(encoded, "combine_chunks") else encoded
        return np.asarray(encoded.indices), encoded.dictionary
    if offers(column, "to_physical"):
        return _numbered_like(_first_rows(column), column)
    return number_keys(np.asarray(column))


def _first_rows(column: Any) -> Array:
    """Polars does not number groups, but can give each row the first of its own."""
    import polars

    rows = column.to_frame("key").with_row_index("row")
    return np.asarray(rows.select(polars.first("row").over("key")).to_series())
