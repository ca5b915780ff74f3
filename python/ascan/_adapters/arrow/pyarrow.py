"""pyarrow's arrays, chunked arrays, tables and record batches."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..._base.types import Array
from ..._base.versions import require
from ..._inputs.arrow import Exported
from .tables import Library

require("pyarrow")


class PyArrow(Library):
    containers = (pa.Array, pa.ChunkedArray, pa.Table, pa.RecordBatch)

    def column(self, model: Any, data: Exported) -> Any:
        array = pa.array(data)
        return pa.chunked_array([array]) if isinstance(model, pa.ChunkedArray | pa.Table) else array

    def table(self, model: Any, columns: list[Any]) -> Any:
        fields = [
            field
            if field.type == one.type and not one.null_count
            else field.with_type(one.type).with_nullable(True)
            for field, one in zip(model.schema, columns, strict=True)
        ]
        return type(model).from_arrays(columns, schema=pa.schema(fields, model.schema.metadata))

    def names(self, table: Any) -> list[str]:
        return list(table.column_names)

    def take(self, column: Any, rows: Array) -> Any:
        return column.take(rows)

    def operate(self, function: str, a: Any, b: Any) -> Any:
        return pc.call_function(f"{function}_checked", [a, b])

    def empty(self, dtype: Any) -> Any:
        return pa.array([], dtype) if isinstance(dtype, pa.DataType) else None


ADAPTER = PyArrow()
