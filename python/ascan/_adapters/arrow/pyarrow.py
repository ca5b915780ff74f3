"""pyarrow's arrays, chunked arrays, tables and record batches."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..._base.versions import require
from ..._inputs.arrow import Column, Exported
from .tables import Library

require("pyarrow")

# pyarrow cannot take from a column of views, as which Polars hands over its text.
_WITHOUT_VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


class PyArrow(Library):
    containers = (pa.Array, pa.ChunkedArray, pa.Table, pa.RecordBatch)

    def column(self, model: Any, result: Column) -> Any:
        array = pa.array(Exported(result))
        return pa.chunked_array([array]) if isinstance(model, pa.ChunkedArray | pa.Table) else array

    def table(self, model: Any, columns: list[Any]) -> Any:
        fields = [
            field
            if field.type == one.type and not one.null_count
            else field.with_type(one.type).with_nullable(True)
            for field, one in zip(model.schema, columns, strict=True)
        ]
        return type(model).from_arrays(columns, schema=pa.schema(fields, model.schema.metadata))

    def take(self, column: Any, rows: Column) -> Any:
        indices = pa.array(Exported(rows))
        try:
            if str(column.type) not in _WITHOUT_VIEWS:
                return column.take(indices)
            return column.cast(_WITHOUT_VIEWS[str(column.type)]).take(indices).cast(column.type)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise TypeError(
                f"x has type {column.type}, which pyarrow cannot reorder: {error}; cast it"
            ) from None

    def appended(self, column: Any, value: Any) -> Any:
        try:
            last = pa.array([value], column.type)
        except (TypeError, ValueError, OverflowError, pa.ArrowException):
            return None
        if last.to_pylist() != [value]:
            return None
        if isinstance(column, pa.ChunkedArray):
            return pa.chunked_array([*column.chunks, last])
        return pa.concat_arrays([column, last])

    def operate(self, function: str, a: Any, b: Any) -> Any:
        return pc.call_function(f"{function}_checked", [a, b])

    def empty(self, dtype: Any) -> Any:
        return pa.array([], dtype) if isinstance(dtype, pa.DataType) else None


ADAPTER = PyArrow()
