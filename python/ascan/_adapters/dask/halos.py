"""The graph of a line of windows. Each block is scanned on its own, between rows of its neighbours.

Where the positions or the times tell which rows those are, it takes them from there. With segments,
groups, a window of very many blocks or anything unknown, each block hands the next its tail.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ... import _arrays
from ..._base.types import BOOL, Array, is_integer
from ..._inputs import clocks, datetimes
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS
from ..._state.disorder import move_row
from ..._state.rows import Rows, first_needed, join, own_results, refuse_missing, tail_of
from .blocks import Block, as_masked
from .grid import Grid
from .keys import finished_keys, needed_by_groups
from .links import Link
from .operands import is_known
from .pacing import LEAD

_MOST_NEIGHBOURS = 32


def add_line(
    grid: Grid,
    links: list[Link],
    _: None,
    kernel: Kernel,
    frame: Frame,
    keys: list[Any],
    outline: Array,
) -> None:
    axis, by = frame.axis, frame.by
    parts = [
        grid.add("rows", index, _rows, block, *(piece(index) for piece in keys))
        for index, block, _ in links
    ]
    sizes = [grid.chunks[axis][link.index[axis]] for link in links]
    bounds = [0, *itertools.accumulate(sizes)]
    is_placed = by is None and is_known(*sizes)

    def piece(turn: int, start: int, stop: int) -> Any:
        span = max(start - bounds[turn], 0), min(stop - bounds[turn], sizes[turn])
        return grid.add(f"halo-{span[0]}-{span[1]}", links[turn].index, _copy, parts[turn], *span)

    def near(spans: list[tuple[int, int]] | None) -> list[list[Any]]:
        """The rows in each span of positions. None at all if that would take too many tasks."""
        turns = [
            range(bisect.bisect(bounds, start) - 1, bisect.bisect_left(bounds, stop))
            if start < stop
            else range(0)
            for start, stop in spans or ()
        ]
        if sum(map(len, turns)) > _MOST_NEIGHBOURS * len(turns):
            return []
        return [
            [piece(turn, *span) for turn in some]
            for some, span in zip(turns, spans or (), strict=True)
        ]

    window = 0 if kernel.by_time else kernel.options["window"]
    has_segments = frame.reset is not None or frame.offsets is not None
    spans = None
    if is_placed and not has_segments and isinstance(frame.times, np.ndarray | None):
        reach = partial(first_needed, window=window) if window else _reach_by_time(kernel, frame)
        spans = [
            (reach(start) if start < stop else start, start)
            for start, stop in itertools.pairwise(bounds)
        ]
    before = near(spans) or _hand_tails(grid, links, parts, frame, kernel.reverse)

    ahead = (window - 1) // 2 if kernel.options["center"] else 0
    spans = [(stop, min(stop + ahead, bounds[-1])) for stop in bounds[1:]] if is_placed else None
    after: list[list[Any]] = [[]] * len(links)
    if ahead:
        after = near(spans) or _hand_heads(grid, links, parts, frame, kernel.reverse, ahead)
    for link, earlier, part, later in zip(links, before, parts, after, strict=True):
        grid.add("", link.index, _finish, outline, len(earlier), *earlier, part, *later)


def _reach_by_time(kernel: Kernel, frame: Frame) -> Callable[[int], int]:
    """From a block's first position, the first that it needs."""
    timed = clocks.with_clock(kernel, frame).times
    ticks = datetimes.ticks(timed.times) if datetimes.is_time(timed.times.dtype) else timed.times
    way, span = -1 if kernel.reverse else 1, math.ceil(timed.duration)
    ticks = ticks[::way]

    def reach(start: int) -> int:
        # Always take the row before too, so that a fall in the times between blocks is noticed.
        edge = way * ticks[start].item() - (timed.duration if ticks.dtype.kind == "f" else span)
        return bisect.bisect_left(ticks, edge, 0, max(start - 1, 0), key=lambda t: way * t.item())

    return reach


def _hand_tails(
    grid: Grid, links: list[Link], parts: list[Any], frame: Frame, reverse: bool
) -> list[list[Any]]:
    by, axis = frame.by, frame.axis
    finished = None if by is None else finished_keys(grid, by, axis, reverse)
    tails: list[list[Any]] = [[]]
    for turn, (link, following) in enumerate(itertools.pairwise(links)):
        earlier = [] if following.needed >= turn else tails[-1]
        done = finished and finished[link.index[axis]]
        tails.append([grid.add("tail", link.index, _tail, done, *earlier, parts[turn])])
    for turn, part in enumerate(parts):
        # A block that a later one needs must not wait for any that the later one does not.
        is_gated = turn >= LEAD and links[min(turn + 1, len(links) - 1)].needed <= turn - LEAD
        grid.pace(part, tails[turn - LEAD + 1][0] if is_gated else None)
    return [[] if link.needed == turn else tails[turn] for turn, link in enumerate(links)]


def _hand_heads(
    grid: Grid, links: list[Link], parts: list[Any], frame: Frame, reverse: bool, ahead: int
) -> list[list[Any]]:
    """As `_hand_tails`, from the last block to the first."""
    by, links, parts = frame.by, links[::-1], parts[::-1]
    needs = needed_by_groups(grid, by, frame.axis, not reverse) if by else [-1] * len(links)
    heads: list[list[Any]] = [[]]
    for turn, needed in enumerate(needs[1:]):
        later = [] if needed >= turn else heads[-1]
        head = grid.add("head", links[turn].index, _head, ahead, parts[turn], *later)
        heads.append([] if needed > turn else [head])
    return heads[::-1]


class Part(NamedTuple):
    """Some rows of a line."""

    rows: Rows
    kernel: Kernel
    axis: int
    is_masked: bool
    start: int  # of its block, along the whole axis


def _rows(block: Block, *keys: Any) -> Part:
    kernel = block.kernel
    rows = Rows.of(kernel, block.inputs, clocks.with_clock(kernel, block.frame), keys)
    return Part(rows, kernel, block.axis, block.is_masked, block.start)


def _copy(part: Part, start: int, stop: int) -> Part:
    """A view would keep the whole chunk in memory."""
    is_whole = stop - start == part.rows.length
    return part if is_whole else part._replace(rows=part.rows.select(np.arange(start, stop)))


@contextmanager
def _joined(parts: Sequence[Part], place: int) -> Iterator[Rows]:
    """All their rows. An error about times then counts from the block of the part at `place`."""
    whole, own = join([part.rows for part in parts]), parts[place]
    try:
        yield whole
    except ValueError as error:
        above = parts[place + 1 :] if own.kernel.reverse else parts[:place]
        move_row(error, own.start - sum(part.rows.length for part in above))
        raise


def _tail(finished: Array | None, *parts: Part) -> Part:
    with _joined(parts, len(parts) - 1) as whole:
        tail = tail_of(parts[-1].kernel, whole)
    if finished is not None:
        tail = tail.select(np.flatnonzero(~np.isin(tail.keys[-1], finished)))
    return parts[-1]._replace(rows=tail)


def _head(ahead: int, *parts: Part) -> Part:
    """The first rows of each group."""
    rows = join([part.rows for part in parts])
    frame = Frame(by=tuple(rows.keys) or None)
    ranks = _arrays.scan(Kernel(OPERATIONS["cumcount"]), [np.zeros(rows.length, BOOL)], frame)
    return parts[0]._replace(rows=rows.select(np.flatnonzero(ranks <= ahead)))


def _finish(outline: Array, place: int, *parts: Part) -> Any:
    """`outline` is an empty block of the result."""
    rows, kernel, axis, has_mask, _ = parts[place]
    is_masked = has_mask or np.ma.isMaskedArray(outline)
    with _joined(parts, place) as whole:
        inputs, frame = whole.arguments(kernel)
        # The type is the outline's, though a scalar operand has become an array, or a block has a
        # mask that was not declared.
        out = np.empty_like(inputs[0], outline.dtype) if len(inputs) > 1 or has_mask else None
        # Integer results that are missing are an error only in this block's own rows.
        if is_masked or is_integer(outline.dtype):
            result, missing = _arrays.scan_nullable(kernel, inputs, frame, out)
        else:
            result, missing = _arrays.scan(kernel, inputs, frame, out), None

    span = sum(part.rows.length for part in parts[:place]), rows.length
    result = own_results(kernel, axis, result, *span)
    result = result.copy("K") if 8 * (whole.length - rows.length) > rows.length else result
    missing = None if missing is None else own_results(kernel, axis, missing, *span)
    if is_masked:
        return as_masked(result, missing)
    if missing is not None:
        refuse_missing(missing, outline.dtype)
    return result
