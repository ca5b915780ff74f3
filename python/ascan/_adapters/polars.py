"""Polars' Series, for the namespace `.ascan`. A null is a mask, and the result is a Series."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from .._base.types import Array
from .._inputs.datetimes import check_zones
from .._ops.registry import Operation

_WIDEST = (pl.Int128, pl.UInt128)


def scan(
    function: Callable[..., Any], operation: Operation, column: pl.Series, options: dict[str, Any]
) -> pl.Series:
    options = options | {operation.inputs[0]: column}
    for name in operation.operands:
        if isinstance(options[name], pl.Series):
            options[name] = _to_array(options[name], name, operation)
    if isinstance(dtype := options.get("dtype"), pl.DataType | pl.datatypes.DataTypeClass):
        options["dtype"] = pl.Series(dtype=dtype).to_numpy().dtype
    if isinstance(by := options.get("by"), list) and by and isinstance(by[0], pl.Series):
        options["by"] = tuple(by)
    if isinstance(initial := options.get("initial"), pl.Series):
        if len(column) and (len(initial) != 1 or initial.has_nulls()):
            raise ValueError(
                f"initial must be one value, but has {initial.count()} in {len(initial)} rows"
            )
        options["initial"] = initial.to_numpy()[0] if len(column) else None
    _check_zone(initial, column)
    return _to_series(function(**options), column)


def _check_zone(initial: Any, column: pl.Series) -> None:
    if isinstance(initial, pl.Series):
        zone = getattr(initial.dtype, "time_zone", None)
    elif isinstance(initial, datetime):
        zone = initial.tzinfo
    else:
        return
    check_zones(zone, getattr(column.dtype, "time_zone", None), column.dtype)


def without_rows(options: dict[str, Any], operation: Operation) -> dict[str, Any]:
    """Options that suit an empty column, and give the same type."""
    arrays = ("times", *operation.inputs)
    return {
        name: np.asarray(value)[:0]
        if name in arrays and isinstance(value, np.ndarray | list | tuple) and np.ndim(value)
        else value
        for name, value in options.items()
        if name not in ("initial", "reset", "offsets", "by")
    }


def _to_array(column: pl.Series, name: str, operation: Operation) -> Any:
    dtype, has_nulls = column.dtype, column.has_nulls()
    is_time = dtype.is_temporal() and dtype != pl.Time
    if dtype == pl.Null:
        column = column.cast(pl.Float64)
    elif not (
        is_time
        or dtype.is_float()
        or dtype == pl.Boolean
        or (dtype.is_integer() and dtype not in _WIDEST)
    ):
        if operation.algebra != "count":
            raise TypeError(f"{name} has type {dtype}, which ascan does not support; cast it")
        return np.ma.MaskedArray(np.zeros(len(column), bool), column.is_null().to_numpy())
    if not has_nulls:
        values = column.to_numpy()
        return np.ma.MaskedArray(values) if operation.may_lack else values
    # Polars would make integers with nulls floats.
    filled = column if is_time or column.dtype.is_float() else column.fill_null(strategy="zero")
    return np.ma.MaskedArray(filled.to_numpy(), column.is_null().to_numpy())


def _to_series(result: Array, model: pl.Series) -> pl.Series:
    values = np.asarray(result)
    if values.dtype.kind not in "biufmM" or values.itemsize > 8:
        raise TypeError(f"the result has type {values.dtype}, which Polars cannot hold")
    column = pl.Series(model.name, values)
    if zone := values.dtype.kind == "M" and getattr(model.dtype, "time_zone", None):
        column = column.dt.convert_time_zone(zone)
    mask: Any = np.ma.getmask(result)
    if mask is np.ma.nomask or not mask.any():
        return column
    return pl.select(pl.when(~pl.Series(mask)).then(column)).to_series()
