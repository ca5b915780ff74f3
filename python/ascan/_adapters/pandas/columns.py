"""pandas' columns as NumPy arrays, and back. `pd.NA` becomes a mask."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.types import Array
from ..._inputs.arrow import Exported
from ..._inputs.columns import Column, gaps_of, numbers_of, unpack
from ..._inputs.fill_values import as_element, check_zone, refusal
from ..._ops.kernel import Frame, Kernel, each_result
from ..._state.cursor import State
from ..arrow import columns, decimals

_NULLABLE = {
    "b": pd.arrays.BooleanArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
    "f": pd.arrays.FloatingArray,
}
_MASKED = tuple(_NULLABLE.values())
_SERIES = pd.Series(dtype=float)


def types_of(*operands: Any) -> list[Any]:
    """The distinct column types of those operands that are Series or frames."""
    types: list[Any] = []
    for operand in operands:
        if isinstance(operand, pd.Series | pd.DataFrame):
            types += [operand.dtype] if operand.ndim == 1 else operand.dtypes.tolist()
    return list(dict.fromkeys(types))


def to_array(operand: Any) -> Any:
    """A Series or a frame as one array, in the type common to its columns."""
    if isinstance(operand, pd.Series):
        if isinstance(operand.dtype, np.dtype):
            return _with_na_masked(np.asarray(operand._values))
        return _from_extension(operand.array)
    types = types_of(operand)
    if len(types) > 1 and any(
        dtype.kind not in "biufc" and not is_decimal(dtype) for dtype in types
    ):
        raise TypeError(f"columns of the types {', '.join(map(str, types))} cannot be combined")
    if len(types) <= 1 and all(isinstance(dtype, np.dtype) for dtype in types):
        return _with_na_masked(operand.to_numpy())
    if len(types) == 1 and isinstance(operand.iloc[:, 0].array, _MASKED):
        arrays = [*operand._iter_column_arrays()]
        data, mask = (
            np.array([getattr(one, part) for one in arrays]).T for part in ("_data", "_mask")
        )
        return np.ma.MaskedArray(data, mask).shrink_mask()
    arrays = [to_array(column) for _, column in operand.items()]
    if any(map(np.ma.isMaskedArray, arrays)):
        return np.ma.stack(arrays).T.shrink_mask()
    return np.stack(arrays).T


def is_decimal(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.name.startswith("decimal")


def goes_alone(kernel: Kernel, dtype: Any) -> bool:
    """Whether a column of this type keeps it in this scan, though no array can hold it."""
    if isinstance(dtype, np.dtype):
        return False
    if not kernel.operation.selects:
        return is_decimal(dtype) and decimals.is_exact(kernel)
    return dtype.kind not in "biufmM" or unpack(pd.array([], dtype)).values is None


def scan_alone(kernel: Kernel, column: Any, frame: Frame, state: State | None) -> Any:
    result = columns.scan(kernel, [column], frame, state)
    return (
        picked(column, result)
        if isinstance(result, columns.Picks)
        else each_result(_in_arrow, result)
    )


def picked(column: Any, picks: columns.Picks) -> Any:
    """An array of the Series' own type."""
    rows, vacant, value = picks.rows, picks.vacant, picks.fill_value
    rows = rows if vacant is None else np.where(vacant, -1, rows)
    if isinstance(column.dtype, pd.ArrowDtype):
        from ..arrow.pyarrow import ADAPTER

        return pd.arrays.ArrowExtensionArray(ADAPTER.pick(column.array.__arrow_array__(), picks))
    if isinstance(column.dtype, np.dtype):
        values = column.to_numpy()[rows]
        if vacant is not None:
            values[vacant] = as_element(value, values.dtype)
        return values
    try:
        is_held = (
            value is None or column.array.take([-1], allow_fill=True, fill_value=value)[0] == value
        )
    except (TypeError, ValueError):
        is_held = False
    if not is_held:
        raise refusal(value, column.dtype)
    result = column.array.take(rows, allow_fill=vacant is not None, fill_value=value)
    # To make room for a NaN, pandas turns sparse integers and intervals of them into floats.
    if result.dtype != column.dtype:
        taken = rows >= 0
        with np.errstate(invalid="ignore"):
            is_exact = result[taken].astype(column.dtype).equals(column.array.take(rows[taken]))
        if not is_exact:
            raise ValueError(f"x has values that {result.dtype} would round; pass a fill_value")
    return result


def zone_of(dtype: Any) -> Any:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def check_fill(kernel: Kernel, model: Any) -> None:
    for dtype in types_of(model) if kernel.options.get("fill_value") is not None else ():
        if dtype.kind == "M":
            check_zone(kernel, zone_of(dtype), dtype)


def decimal_totals(operand: Any) -> Any:
    """A Series with the sum of each column."""
    totals = (decimals.total(unpack(one)) for _, one in pd.DataFrame(operand).items())
    return pd.Series(_in_arrow(*totals))


def _in_arrow(*parts: Column) -> Any:
    import pyarrow as pa

    chunks = [pa.array(Exported(one)) for one in parts]
    return pd.arrays.ArrowExtensionArray(pa.chunked_array(chunks))


def to_presence(operand: Any) -> Any:
    """As `to_array`, where values do not matter. Columns of any type become NaN where missing."""
    types = types_of(operand)
    if all(dtype.kind in "biufc" and not isinstance(dtype, pd.SparseDtype) for dtype in types):
        return to_array(operand)
    if _has_arrow(types):  # pandas misses the nulls among a dictionary's entries
        gaps = np.array([gaps_of(one) for _, one in pd.DataFrame(operand).items()]).T
        return np.where(gaps.reshape(operand.shape), np.float32("nan"), 0)
    return np.where(operand.isna(), np.float32("nan"), 0)


def _with_na_masked(values: Array) -> Any:
    if values.dtype != object:
        return values
    missing = np.vectorize(lambda value: value is pd.NA, [bool])(values)
    return np.ma.MaskedArray(values, missing) if missing.any() else values


def _from_extension(column: Any) -> Any:
    found = unpack(column)
    if found.values is None:
        raise TypeError(f"a column has type {column.dtype}, which ascan does not support")
    values, nulls, _ = numbers_of(column, "x", found)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return values
    return np.ma.MaskedArray(values, np.ma.nomask if nulls is None else nulls)


def to_series(values: Any, types: list[Any]) -> Any:
    """A 1-D result as a Series, stored in the manner of the columns of `types` that gave it."""
    column = _to_column(values, types)
    # Naming the type keeps pandas from inferring another for objects.
    return pd.Series(column, dtype=column.dtype, copy=False)


def series_like(model: Any, values: Any, operands: Any, is_total: bool = False) -> Any:
    """A result of these operands, with the labels, name and attributes of the Series `model`."""
    is_stored_as_it_is = (
        values.dtype.kind != "M"
        if type(values) is np.ndarray
        else not isinstance(values, np.ndarray)
    )
    column = values if is_stored_as_it_is else _to_column(values, types_of(*operands))
    # The public constructor alone takes as long as a whole method of pandas.
    blocks = model._mgr.from_array(
        column, pd.RangeIndex(len(column)) if is_total else model.index.view()
    )
    return _SERIES._constructor_from_mgr(blocks, blocks.axes).__finalize__(model)


def to_frame(values: Any, types: list[Any]) -> Any:
    """As `to_series`, for a 2-D result."""
    if not np.ma.isMaskedArray(values) and all(isinstance(dtype, np.dtype) for dtype in types):
        return pd.DataFrame(values, dtype=values.dtype, copy=False)
    if np.ma.isMaskedArray(values) and values.dtype.kind in "biuf" and not _has_arrow(types):
        pairs = zip(np.asarray(values).T, np.ma.getmaskarray(values).T, strict=True)
        arrays = [_nullable(*pair) for pair in pairs]
    else:
        arrays = [to_series(column, types) for column in values.T]
    return pd.DataFrame(dict(enumerate(arrays)), pd.RangeIndex(len(values)), copy=False)


def _has_arrow(types: list[Any]) -> bool:
    return any(isinstance(dtype, pd.ArrowDtype) for dtype in types)


def _to_column(values: Any, types: list[Any]) -> Any:
    data, kind = np.asarray(values), values.dtype.kind
    # Instants are scanned in UTC, and return to the type that knows their zone.
    instant = next((dtype for dtype in types if dtype.kind == kind == "M"), None)
    if isinstance(instant, pd.DatetimeTZDtype):
        return pd.array(data).tz_localize("UTC").tz_convert(instant.tz)
    if not np.ma.isMaskedArray(values):
        return data
    mask = np.ma.getmaskarray(values)
    if kind == "O":
        return np.where(mask, np.array(pd.NA), data)
    if kind in "biufmM" and data.dtype.char != "g" and _has_arrow(types):
        format = "" if instant is None else unpack(pd.array([], instant)).format
        return _in_arrow(Column(data, mask, format))
    return _nullable(data, mask)


def _nullable(data: Array, mask: Array) -> Any:
    kind = data.dtype.kind
    if kind not in "biu" and data.dtype not in (np.float32, np.float64):
        raise TypeError(f"the result has type {data.dtype}, in which a column cannot hold pd.NA")
    return _NULLABLE[kind](data, mask)
