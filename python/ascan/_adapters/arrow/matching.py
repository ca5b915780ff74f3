"""Matches a call's other arguments with the columns of a table."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..._base.shapes import shape_of
from ..._inputs.arrays import as_array
from ..._inputs.columns import Column, Need, columns_of, names_of, numbers_of, stacked, unpack
from ..._inputs.protocols import is_columnar, is_table
from . import decimals


class Selection:
    """The columns of a table that a call works on. Those that are `passed` stay as they are."""

    def __init__(self, table: Any, passed: Collection[Any] = ()) -> None:
        self.table, self._names, self._all = table, names_of(table), columns_of(table)
        self._places = [k for k, name in enumerate(self._names) if name not in passed]
        self.columns = [self._all[k] for k in self._places]

    @property
    def names(self) -> list[Any]:
        return [self._names[k] for k in self._places]

    def replaced(self, results: Sequence[Any]) -> list[Any]:
        """All the table's columns, with these in place of the selected."""
        placed = dict(zip(self._places, results, strict=True))
        return [placed.get(k, column) for k, column in enumerate(self._all)]

    def parts(self, value: Any, name: str, goes_across: bool) -> Sequence[Any]:
        """An argument for each column.

        A column goes down the table. So does a 1-D array, unless it `goes_across` as in NumPy.
        """
        count = len(self.columns)
        if is_table(value):
            own = self._matching(value, name)
            return [*map(only_item, own)] if name == "initial" else own
        if is_columnar(value) and name not in ("initial", "reset"):
            return [value] * count
        if value is None or np.isscalar(value) or not shape_of(value):
            return [value] * count
        # As an array of numbers, a list would round the integers beside its floats.
        if goes_across and type(value) in (list, tuple) and all(map(np.isscalar, value)):
            value = np.array(value, object)
        array = value if np.ma.isMaskedArray(value) else as_array(value, name)
        if array.ndim == 1 and not goes_across:
            return [array] * count
        if array.ndim > 2 or array.shape[-1] not in (1, count):
            raise ValueError(f"{name} has shape {array.shape}, which does not fit {count} columns")
        return [array.T[k % array.shape[-1]] for k in range(count)]

    def whole(self, value: Any, name: str, need: Need, mixes_ranks: bool) -> Any:
        """An input for a call on all the columns together."""
        if is_table(value):
            return stacked(self._matching(value, name), name, need, len(value))
        if not is_columnar(value) or mixes_ranks:  # which lays a column along the axis
            return value
        values, nulls, format = numbers_of(value, name)
        return Column(values[:, None], None if nulls is None else nulls[:, None], format)

    def _matching(self, other: Any, name: str) -> list[Any]:
        if other is self.table:
            return self.columns
        names, columns = names_of(other), columns_of(other)
        if names == self._names:
            return [columns[k] for k in self._places]
        if names == self.names:
            return columns
        raise ValueError(f"{name} must have the input's columns {self._names}, but has {names}")


def only_item(column: Any) -> Any:
    """The value in a column that serves as `initial`."""
    found = unpack(column)
    if len(column) != 1 or found.nulls is not None:
        raise ValueError(f"initial must be one value that is not null, but has {len(column)} rows")
    if found.is_decimal:
        return decimals.as_number(found, 0)
    return numbers_of(column, "initial", found).values[0]
