"""Numbers one array of keys, of any kind, so that keys of equal value have equal codes.

The core numbers NumPy's arrays and Python's objects. The library that holds a column either gives
it integers that are equal where the keys are, or factorises the column itself.
"""

import datetime
import sys
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.types import Array
from .arrays import as_array, contents
from .key_values import shown, time_of_day
from .protocols import is_nest, is_table, offers

# Each row's code, and a copy of each group's key: an array, a list or a library's column.
Numbered: TypeAlias = tuple[Array, Any]


def number_keys(keys: Any) -> Numbered:
    if type(keys) is np.ndarray:
        if keys.dtype.names:
            raise _nested()
        codes, firsts = _core.factorize(keys)
        return codes, keys.copy() if len(firsts) == len(keys) else keys.take(firsts)
    if type(keys) is list:
        codes, firsts = _core.factorize(keys)
        return codes, keys[:] if len(firsts) == len(keys) else select(keys, firsts)
    if isinstance(keys, str | bytes):
        raise TypeError(
            "by may be a name only beside an xarray input or a frame that has it, or in a Polars "
            f"expression; pass the keys, not {keys!r}"
        )
    if is_nest(keys):
        return number_keys(list(keys))
    keys = contents(keys, "by")
    if is_table(keys):
        raise ValueError("by must be 1-D; pass a table's columns as a tuple")
    if np.ma.isMaskedArray(keys):
        return _number_masked(keys)
    if _is_a(keys, "pandas", "Series", "Index") or _is_a(
        keys, "pandas.api.extensions", "ExtensionArray"
    ):
        return _number_pandas(keys)
    if _is_a(keys, "polars", "Series"):
        return _number_polars(keys)
    if _is_a(keys, "pyarrow", "Array", "ChunkedArray"):
        return _number_arrow(keys)
    if _is_a(keys, "torch", "Tensor") and _is_torch_tracing():
        raise TypeError(
            "by is a tensor whose groups would become a constant of the traced graph; "
            "pass the tensor itself as by, beside an input that is a tensor"
        )
    return number_keys(as_array(keys, "by"))


def are_series(keys: Any) -> bool:
    """Whether it is a list of Series, which stands for a tuple of them."""
    if type(keys) is not list or not keys or not hasattr(keys[0], "to_frame"):
        return False
    return all(_is_a(one, "pandas", "Series") or _is_a(one, "polars", "Series") for one in keys)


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
    return keys.take(indices) if _is_a(keys, "pyarrow", "Array", "ChunkedArray") else keys[indices]


def as_list(keys: Any) -> Any:
    """The groups' keys as Python's objects, but times as NumPy's, which lose nothing."""
    if type(keys) is list:
        return keys
    if isinstance(keys, np.ndarray):
        is_time = keys.dtype.kind in "mM"
        return [None if key is np.ma.masked else key for key in keys] if is_time else keys.tolist()
    is_polars = _is_a(keys, "polars", "Series")
    if not is_polars and not offers(keys, "to_pylist"):
        return list(keys)
    values = keys.to_list() if is_polars else keys.to_pylist()
    if not any(type(value) is datetime.time for value in values):
        return values
    ticks = as_list(keys.to_physical() if is_polars else keys.cast("time64[ns]").cast("int64"))
    return [time_of_day(value, tick or 0) for value, tick in zip(values, ticks, strict=True)]


def _is_a(value: Any, module: str, *classes: str) -> bool:
    """A library that has not been imported has no instances."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in classes)


def _is_torch_tracing() -> bool:
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(sys.modules["torch"].jit.is_tracing() or (proxies and proxies.get_proxy_mode()))


def _nested() -> TypeError:
    return TypeError("by holds records or lists; pass their fields as a tuple")


def _numbered_like(surrogates: Any, keys: Any) -> Numbered:
    """The surrogates are equal just where the keys are."""
    codes, firsts = _core.factorize(surrogates)
    return codes, select(keys, firsts)


def _merged(codes: Array, keys: Any) -> Numbered:
    """Joins the groups whose keys have one value. There is a key for each code."""
    merged, distinct = number_keys(keys)
    return codes if len(distinct) == len(keys) else merged[codes], distinct


def _number_masked(keys: Any) -> Numbered:
    data = np.asarray(keys)
    if data.dtype.names or not np.ma.is_masked(keys):
        return number_keys(data)
    if data.dtype.kind in "biuSUV":
        return _numbered_like(np.where(keys.mask, -1, number_keys(data)[0]), keys)
    # The other types have missing values of their own, which the masked ones must join.
    data = data.astype(object) if data.dtype.kind == "T" else data
    return number_keys(np.where(keys.mask, np.array(None).astype(data.dtype), data))


def _number_pandas(keys: Any) -> Numbered:
    import pandas as pd

    if isinstance(keys, pd.MultiIndex):
        codes, firsts = _core.factorize(keys.codes[0])
        for level, own in zip(keys.levels[1:], keys.codes[1:], strict=True):
            codes, firsts = _core.factorize(combine(codes, own, len(level) + 1))
        parts = map(_looked_up, keys.levels, (own[firsts] for own in keys.codes))
        return _merged(codes, list(zip(*map(_values_of, parts), strict=True)))
    column = keys.array if isinstance(keys, pd.Series | pd.Index) else keys
    dtype = column.dtype
    if isinstance(column, pd.Categorical):
        codes, firsts = _core.factorize(column.codes)
        return _merged(codes, _looked_up(column.categories, column.codes[firsts]))
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return _number_arrow(column.__arrow_array__())
    if isinstance(column, pd.arrays.NumpyExtensionArray) or isinstance(dtype, np.dtype):
        return number_keys(np.asarray(column))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _numbered_like(np.asarray(column.tz_convert(None)), column)
    if isinstance(
        column, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    ):
        values = column.to_numpy(dtype.type, na_value=dtype.type(0))
        return _number_masked(np.ma.MaskedArray(values, column.isna()))
    codes, distinct = column.factorize(use_na_sentinel=False)
    return _merged(codes.astype(np.int32), list(distinct))


def _looked_up(index: Any, positions: Array) -> Any:
    """Some of a pandas index, where -1 is missing. Its own `take` would make integers floats."""
    if not len(index):
        return [None] * len(positions)
    if isinstance(index.dtype, np.dtype):
        return np.ma.MaskedArray(index.take(positions).to_numpy(), positions < 0)
    return index.array.take(positions, allow_fill=True)


def _values_of(keys: Any) -> Any:
    """As `as_list`, for keys of any kind."""
    codes, distinct = number_keys(keys)
    return select(as_list(distinct), codes)


def _number_polars(column: Any) -> Numbered:
    import polars as pl

    # To give an Enum's own dtype, Polars would copy all its categories.
    physical = column.to_physical()
    stored = physical.dtype
    if stored.is_nested():
        raise _nested()
    if stored == pl.Object:
        return number_keys(column.to_list())
    if stored.is_float():
        return number_keys(column.to_numpy())
    if not stored.is_integer() or str(stored).endswith("128"):
        # Polars does not number groups, but can give each row the first of its own.
        rows = physical.to_frame("key").with_row_index("row")
        firsts = rows.select(pl.first("row").over("key")).to_series()
        return _numbered_like(firsts.to_numpy(), column)
    kind = column.clear().to_numpy().dtype.kind
    if kind in "mM" or (kind in "iu" and not column.null_count()):
        return number_keys(column.to_numpy())
    if not column.null_count():
        return _numbered_like(physical.to_numpy(), column)
    codes, _ = _core.factorize(physical.fill_null(0).to_numpy())
    return _numbered_like(np.where(column.is_null().to_numpy(), -1, codes), column)


def _number_arrow(column: Any) -> Numbered:
    import pyarrow as pa
    import pyarrow.compute as pc

    column = pa.chunked_array([column]) if isinstance(column, pa.Array) else column
    dtype, types = column.type, pa.types
    if types.is_run_end_encoded(dtype):
        return _number_arrow(pc.run_end_decode(column))
    if dtype.num_fields:
        raise _nested()
    if not len(column):
        return number_keys([])
    if types.is_dictionary(dtype):
        return _number_dictionaries(column.chunks)
    if isinstance(dtype, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in column.chunks])
        codes, distinct = _number_arrow(storage)
        if dtype.extension_name == "arrow.uuid":
            return codes, dtype.wrap_array(distinct)
        firsts = _core.factorize(codes)[1].tolist()
        return _merged(codes, [shown(column[row]) for row in firsts])
    if types.is_integer(dtype) and column.null_count:
        values, nulls = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
        return _number_masked(np.ma.MaskedArray(values, nulls))
    numeric = types.is_integer, types.is_floating, types.is_timestamp, types.is_duration
    if any(test(dtype) for test in (*numeric, types.is_date)):
        return number_keys(column.to_numpy())
    if types.is_decimal(dtype) and dtype.bit_width < 128:
        column = column.cast(pa.decimal128(dtype.precision, dtype.scale))
    # The chunks share one dictionary. Arrow's own way to encode nulls makes a null view "".
    chunks = column.dictionary_encode().chunks
    indices, distinct = pa.chunked_array([one.indices for one in chunks]), chunks[-1].dictionary
    distinct = distinct.cast(_without_views(distinct.type))
    if not indices.null_count:
        return indices.to_numpy(), distinct
    codes, used = _numbered_like(indices.fill_null(-1).to_numpy(), indices)
    return codes, distinct.take(used.combine_chunks())


def _number_dictionaries(chunks: list[Any]) -> Numbered:
    """Each chunk has its own, which may hold a null, a key twice, and many that are not used."""
    import pyarrow as pa

    codes, keys, count = [], [], 0
    for chunk in chunks:
        indices, dictionary = chunk.indices, chunk.dictionary
        surrogates = indices.cast("int64").fill_null(-1) if indices.null_count else indices
        own, used = _numbered_like(surrogates.to_numpy(), indices)
        if (plain := _without_views(dictionary.type)) == dictionary.type:
            keys.append(dictionary.take(used))
        else:
            texts = [None if at is None else dictionary[at].as_py() for at in used.to_pylist()]
            keys.append(pa.array(texts, plain))
        codes.append(own + count if count else own)
        count += len(used)
    return _merged(codes[0] if len(codes) == 1 else np.concatenate(codes), pa.chunked_array(keys))


def _without_views(dtype: Any) -> Any:
    """Arrow cannot `take` from views of text or bytes."""
    import pyarrow as pa

    plain = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    return plain.get(str(dtype), dtype)
