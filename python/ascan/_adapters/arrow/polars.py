"""Polars' Series and frames."""

from typing import Any

import polars as pl

from ..._base.versions import require
from ..._inputs.arrow import Column, Exported
from ..._inputs.clocks import with_polars_text_parsed
from ..._ops.kernel import Kernel
from .tables import Library

require("polars")


class Polars(Library):
    containers = (pl.Series, pl.DataFrame)

    def column(self, model: Any, result: Column) -> pl.Series:
        return pl.Series(Exported(result, model.name if isinstance(model, pl.Series) else ""))

    def table(self, model: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
        return pl.DataFrame([*map(pl.Series.alias, columns, model.columns)])

    def take(self, column: pl.Series, rows: Column) -> pl.Series:
        return column.gather(pl.Series(Exported(rows)))

    def appended(self, column: pl.Series, value: Any) -> pl.Series | None:
        try:
            last = pl.Series([value], dtype=column.dtype)
            return pl.concat([column, last]) if last.to_list() == [value] else None
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            return None

    def operate(self, function: str, a: Any, b: Any) -> Any:
        return a + b if function == "add" else a - b

    def empty(self, dtype: Any) -> pl.Series | None:
        kind = dtype if isinstance(dtype, type) else type(dtype)
        return pl.Series(dtype=dtype) if issubclass(kind, pl.DataType) else None

    def with_duration(self, kernel: Kernel, times: Any) -> Kernel:
        return with_polars_text_parsed(kernel, zone_of(times))


def zone_of(times: Any) -> str | None:
    return getattr(getattr(times, "dtype", None), "time_zone", None)


ADAPTER = Polars()
