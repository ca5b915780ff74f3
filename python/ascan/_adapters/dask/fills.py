"""Fills of columns that no array can hold, such as text: a fill of row numbers, and then a take.

Each partition hands on the last value of each group, for the later ones to take from.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat

from ..._base.types import Array
from ..._inputs.columns import gaps_of
from ..._inputs.groups import Groups
from ..._ops.kernel import Frame, Kernel
from . import scans
from .grid import Grid
from .keys import as_key_arrays, cut_keys
from .operands import token
from .partitions import as_chunks

# A row's number has its partition's above this many bits.
_ROW_BITS = 40


class _Latest(NamedTuple):
    values: Any  # a Series, labelled by row numbers
    keys: list[Array]


def fill(kernel: Kernel, name: str, columns: list[Any], frame: Frame) -> Any:
    """`columns` give the partitions. The result's chunks are Series that only hold the values."""
    outline = np.ma.zeros(0, np.int64)
    numbers = as_chunks(name, _numbers, outline, [*enumerate(columns)])
    chosen = scans.scan(kernel, [numbers], frame, None, None)
    grid = Grid(f"take-{token(chosen)}", chosen)
    rows = grid.cut(chosen, "x", [0])
    keys = [] if frame.by is None else cut_keys(grid, as_key_arrays(frame.by), 0)
    latest = None
    for i in range(len(columns))[:: -1 if kernel.reverse else 1]:
        grid.add("", (i,), _take, latest, i, columns[i], rows((i,)))
        pieces = (piece((i,)) for piece in keys)
        latest = grid.add("latest", (i,), _latest, latest, i, columns[i], kernel.reverse, *pieces)
    return grid.result(chosen.chunks, outline)


def _numbers(i: int, column: Any) -> Any:
    return np.ma.MaskedArray(np.arange(len(column)) + (i << _ROW_BITS), gaps_of(column))


def _numbered(i: int, column: Any) -> Any:
    return column.set_axis(pd.RangeIndex(i << _ROW_BITS, (i << _ROW_BITS) + len(column)))


def _latest(earlier: _Latest | None, i: int, column: Any, reverse: bool, *keys: Array) -> _Latest:
    rows = np.flatnonzero(~gaps_of(column))[:: 1 if reverse else -1]  # the latest first
    rows = rows[_firsts([one[rows] for one in keys], len(rows))]
    values, own = _numbered(i, column).take(rows), [one[rows] for one in keys]
    if earlier is None:
        return _Latest(values, own)
    own = [np.concatenate(pair) for pair in zip(own, earlier.keys, strict=True)]
    kept = _firsts(own, len(values) + len(earlier.values))
    return _Latest(concat([values, earlier.values]).take(kept), [one[kept] for one in own])  # type: ignore[no-untyped-call]


def _firsts(keys: list[Any], length: int) -> Array:
    """The first row of each group."""
    return np.unique(Groups(*keys).codes, True)[1] if keys else np.arange(min(length, 1))


def _take(earlier: _Latest | None, i: int, column: Any, chosen: Any) -> Any:
    # A row that cannot be filled keeps its own number, and so its null.
    rows = np.where(chosen.mask, np.arange(len(column)), chosen.data - (i << _ROW_BITS))
    if earlier is not None:
        is_far = ~chosen.mask & (chosen.data >> _ROW_BITS != i)
        rows[is_far] = len(column) + earlier.values.index.get_indexer(chosen.data[is_far])
        column = concat([_numbered(i, column), earlier.values])  # type: ignore[no-untyped-call]
    return column.take(rows).reset_index(drop=True)
