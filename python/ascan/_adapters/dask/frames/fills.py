"""Fills and shifts of columns that no array can hold, such as text, by way of row numbers.

Each partition hands on the last values of each group, for the later ones to take from.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat

from .... import _arrays
from ...._arrays import lags
from ...._base.types import Array
from ...._inputs.columns import gaps_of
from ...._inputs.fill_values import fill_of
from ...._ops.kernel import Frame, Kernel
from ...._ops.registry import OPERATIONS
from ...arrow.columns import Picks
from ...pandas.columns import picked
from .. import scans
from ..grid import Grid
from ..keys import as_key_arrays, cut_keys
from ..operands import token
from ..partitions import as_chunks

# A row's number has its partition's above this many bits.
_ROW_BITS = 40


class _Latest(NamedTuple):
    values: Any  # a Series, labelled by row numbers
    keys: list[Array]


def fill(kernel: Kernel, name: str, columns: list[Any], meta: Any, frame: Frame) -> Any:
    """`columns` give the partitions. The result's chunks are Series that only hold the values."""
    is_lag, outline = kernel.operation.is_lag, np.ma.zeros(0, np.int64)
    numbers = as_chunks(name, _numbers, outline, [(*pair, is_lag) for pair in enumerate(columns)])
    if is_lag:
        _take(kernel, None, 0, meta, outline)  # which checks the fill value
    chosen = scans.scan(lags.of_rows(kernel) if is_lag else kernel, [numbers], frame, None, None)
    grid = Grid(f"take-{token(chosen, fill_of(kernel))}", chosen)
    rows = grid.cut(chosen, "x", [0])
    keys = [] if frame.by is None else cut_keys(grid, as_key_arrays(frame.by), 0)
    latest = None
    for i in range(len(columns))[:: -1 if _looks_ahead(kernel) else 1]:
        grid.add("", (i,), _take, kernel, latest, i, columns[i], rows((i,)))
        pieces = (piece((i,)) for piece in keys)
        latest = grid.add("latest", (i,), _latest, kernel, latest, i, columns[i], *pieces)
    return grid.result(chosen.chunks, outline)


def _looks_ahead(kernel: Kernel) -> bool:
    return kernel.reverse or bool(kernel.options.get("periods", 0) < 0)


def _numbers(i: int, column: Any, is_lag: bool) -> Any:
    return np.ma.MaskedArray(
        np.arange(len(column)) + (i << _ROW_BITS), not is_lag and gaps_of(column)
    )


def _numbered(i: int, column: Any) -> Any:
    return column.set_axis(pd.RangeIndex(i << _ROW_BITS, (i << _ROW_BITS) + len(column)))


def _latest(kernel: Kernel, earlier: _Latest | None, i: int, column: Any, *keys: Array) -> _Latest:
    count = abs(kernel.options.get("periods", 1))
    rows = np.arange(len(column)) if kernel.operation.is_lag else np.flatnonzero(~gaps_of(column))
    rows = rows[:: 1 if _looks_ahead(kernel) else -1]  # the latest first
    rows = rows[_firsts([one[rows] for one in keys], len(rows), count)]
    values, own = _numbered(i, column).take(rows), [one[rows] for one in keys]
    if earlier is None:
        return _Latest(values, own)
    own = [np.concatenate(pair) for pair in zip(own, earlier.keys, strict=True)]
    kept = _firsts(own, len(values) + len(earlier.values), count)
    return _Latest(concat([values, earlier.values]).take(kept), [one[kept] for one in own])  # type: ignore[no-untyped-call]


def _firsts(keys: list[Any], length: int, count: int) -> Array:
    """The first `count` rows of each group."""
    counter = Kernel(OPERATIONS["cumcount"], exclusive=True)
    ranks = _arrays.scan(counter, [np.zeros(length, bool)], Frame(by=tuple(keys) or None))
    return np.flatnonzero(ranks < count)


def _take(kernel: Kernel, earlier: _Latest | None, i: int, column: Any, chosen: Any) -> Any:
    # A row that cannot be filled keeps its own number, and so its null.
    is_unfilled, vacant = np.ma.getmaskarray(chosen), chosen.data == lags.VACANT
    rows = np.where(is_unfilled, np.arange(len(column)), chosen.data - (i << _ROW_BITS))
    if earlier is not None:
        is_far = ~is_unfilled & ~vacant & (chosen.data >> _ROW_BITS != i)
        rows[is_far] = len(column) + earlier.values.index.get_indexer(chosen.data[is_far])
        column = concat([_numbered(i, column), earlier.values])  # type: ignore[no-untyped-call]
    picks = Picks(rows, vacant, fill_of(kernel))
    return pd.Series(picked(column, picks), dtype=column.dtype, copy=False)
