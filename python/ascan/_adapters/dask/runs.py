"""The graph of a total. Runs go as groups, whose states the blocks hand on.

Each block gives the totals so far of its own runs. A chunk of the result then takes its runs from
the blocks in which they end.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from dask.task_spec import Task, TaskRef

from ... import _core
from ..._base.types import Array
from ..._ops.kernel import Frame, each_result
from .grid import Grid, Index, moved
from .handing import Totals
from .operands import is_known


def cut_runs(grid: Grid, frame: Frame) -> Callable[[Index], Any]:
    """The function from a block's index to the run of each of its rows, where there is no `by`."""
    places = grid.places(frame.axis)
    offsets = None
    if frame.offsets is not None:
        offsets = grid.add("bounds-of-runs", (0,), _checked, frame.offsets, places[0])
    return lambda index: Task(None, _runs_within, offsets, places[index[frame.axis]])


def _checked(offsets: Array, place: tuple[int, int, int]) -> Array:
    """The check itself would drop some empty segments."""
    _core.check_offsets(offsets, place[2])
    return offsets.astype(np.intp)


def _runs_within(offsets: Array | None, place: tuple[int, int, int]) -> Array:
    start, stop, _ = place
    if offsets is None:
        return np.zeros(stop - start, np.int8)
    first, end = offsets.searchsorted(start, "right") - 1, offsets.searchsorted(stop)
    lengths = np.diff(offsets[first : end + 1].clip(start, stop))
    return np.arange(first, first + len(lengths)).repeat(lengths)


def gathered(totals: Any, frame: Frame, reverse: bool, meta: Array) -> Any:
    """`totals` has a Totals for each block."""
    axis, grid = frame.axis, Grid(f"total-{totals.name}", totals)
    pieces = _pieces(totals.chunks[axis], frame, reverse)
    for first in grid.indices(without=[axis]):
        for place, (start, stop, sources) in enumerate(pieces):
            blocks = (TaskRef((totals.name, *moved(first, axis, int(i)))) for i in sources)
            grid.add("", moved(first, axis, place), _gather, start, stop, *blocks)
    chunks = [*totals.chunks]
    chunks[axis] = tuple(stop - start for start, stop, _ in pieces)
    return grid.result(chunks, meta)


def _pieces(sizes: tuple[Any, ...], frame: Frame, reverse: bool) -> list[tuple[int, int, Any]]:
    """For each chunk of the result: its runs, and in the scan's order the blocks that it needs."""
    way = -1 if reverse else 1
    if frame.by is not None:
        (codes,) = frame.by
        firsts = _core.factorize(codes)[1]
        lasts = np.zeros_like(firsts)
        from_end = _core.factorize(codes[::-1])[1]
        lasts[codes[::-1][from_end]] = len(codes) - 1 - from_end
    elif frame.offsets is not None:
        firsts = frame.offsets[:-1].astype(np.intp)
        lasts = np.maximum(frame.offsets[1:].astype(np.intp) - 1, firsts)
    else:
        return [(0, 1, range(len(sizes))[::way])]
    if not is_known(*sizes) or not len(firsts):
        return [(0, len(firsts), range(len(sizes) if len(firsts) else 1)[::way])]
    stops = np.cumsum(sizes)[:-1]
    begins, ends = (
        stops.searchsorted(at, "right") for at in (firsts, firsts if reverse else lasts)
    )
    cuts = [0, *(np.flatnonzero(np.diff(begins)) + 1).tolist(), len(firsts)]
    return [(start, stop, np.unique(ends[start:stop])[::way]) for start, stop in pairwise(cuts)]


def _gather(start: int, stop: int, *blocks: Totals) -> Any:
    axis, spans = blocks[0].empty.axis, [one.runs.searchsorted([start, stop]) for one in blocks]
    places = np.concatenate([one.runs[a:b] for one, (a, b) in zip(blocks, spans, strict=True)])
    rows = np.full(stop - start, len(places))  # an empty run takes one that follows all the others
    rows[places - start] = -1
    np.maximum.at(rows, places - start, np.arange(len(places)))
    has_empty = bool((rows == len(places)).any())

    def pick(*own: Any) -> Any:
        parts = [one.take(np.arange(*span), axis) for one, span in zip(own, spans, strict=False)]
        parts += own[len(spans) :]
        join = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
        return join(parts, axis).take(rows, axis)

    values = [one.values for one in blocks]
    return each_result(pick, *values, *[blocks[0].of_no_rows()] if has_empty else [])
