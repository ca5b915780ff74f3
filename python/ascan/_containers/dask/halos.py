"""The graph of a line of windows. Each block is scanned on its own, between rows of its neighbours.

Where the positions or the times tell which rows those are, it takes them from there. With segments,
groups, a window of very many blocks or anything unknown, each block hands the next its tail.
"""

import bisect
import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ... import _arrays, _core, _durations, _times
from ..._operations import OPERATIONS
from ..._request import Scan
from ..._rows import Rows, first_needed, join, own_results, refuse_lacking, tail_of
from ..._types import BOOL, Array, is_integer
from .blocks import Block
from .grid import Grid
from .keys import cut_keys, finished_keys
from .links import Link
from .operands import is_known
from .pacing import LEAD

_MOST_NEIGHBOURS = 32


def add_line(grid: Grid, links: list[Link], _: None, request: Scan, outline: Array) -> None:
    axis, by = request.axis, request.by
    keys = [] if by is None else cut_keys(grid, by, axis)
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

    own = OPERATIONS[request.function].own(request, "count", "flag")
    window = _core.as_index(own["window"], "window") if request.times is None else 0
    has_segments = request.reset is not None or request.offsets is not None
    spans = None
    if is_placed and not has_segments and isinstance(request.times, np.ndarray | None):
        reach = partial(first_needed, window=window) if window else _reach_by_time(request)
        spans = [
            (reach(start) if start < stop else start, start)
            for start, stop in itertools.pairwise(bounds)
        ]
    before = near(spans) or _hand_tails(grid, links, parts, request)

    ahead = (window - 1) // 2 if own["center"] else 0
    spans = [(stop, min(stop + ahead, bounds[-1])) for stop in bounds[1:]] if is_placed else None
    after = (near(spans) or _hand_heads(grid, links, parts, ahead)) if ahead else [[]] * len(links)
    for link, earlier, part, later in zip(links, before, parts, after, strict=True):
        grid.add("", link.index, _finish, outline, len(earlier), *earlier, part, *later)


def _reach_by_time(request: Scan) -> Callable[[int], int]:
    """From a block's first position, the first that it needs."""
    timed = _durations.with_ticks(request)
    ticks = _times.ticks(timed.times) if _times.is_time(timed.times.dtype) else timed.times
    way, span = -1 if request.reverse else 1, math.ceil(timed.duration or 0)
    ticks = ticks[::way]

    def reach(start: int) -> int:
        # With the row before in any case, so that times which fall are noticed.
        edge = way * ticks[start].item() - (timed.duration if ticks.dtype.kind == "f" else span)
        return bisect.bisect_left(ticks, edge, 0, max(start - 1, 0), key=lambda t: way * t.item())

    return reach


def _hand_tails(grid: Grid, links: list[Link], parts: list[Any], request: Scan) -> list[list[Any]]:
    by, axis = request.by, request.axis
    finished = None if by is None else finished_keys(grid, by, axis, request.reverse)
    tails: list[list[Any]] = [[]]
    for turn, (link, following) in enumerate(itertools.pairwise(links)):
        # A reset in every line leaves nothing of the earlier blocks.
        earlier = [] if by is None and following.needed >= turn else tails[-1]
        done = finished and finished[link.index[axis]]
        tails.append([grid.add("tail", link.index, _tail, done, *earlier, parts[turn])])
    for turn, part in enumerate(parts):
        is_gated = turn >= LEAD and (by is not None or links[turn].needed <= turn - LEAD)
        grid.hold_back(turn, part, tails[turn - LEAD + 1][0] if is_gated else None)
    return [
        [] if by is None and link.needed == turn else tails[turn] for turn, link in enumerate(links)
    ]


def _hand_heads(grid: Grid, links: list[Link], parts: list[Any], ahead: int) -> list[list[Any]]:
    heads: list[list[Any]] = [[]]
    for link, part in zip(links[:0:-1], parts[:0:-1], strict=True):
        heads.append([grid.add("head", link.index, _head, ahead, part, *heads[-1])])
    return heads[::-1]


# A part of a line is its rows, beside the options of their scan and whether they are masked.
Part = tuple[Rows, Scan, bool]


def _rows(block: Block, *keys: Any) -> Part:
    request = _durations.with_ticks(block.request)
    operation = OPERATIONS[request.function]
    options = operation.replaced(request, dict.fromkeys(operation.operands(request)))
    options = options._replace(mask=None, reset=None, times=None)
    return Rows.of(request, keys), options, block.mask is not None


def _copy(part: Part, start: int, stop: int) -> Part:
    """A view would keep the whole chunk in memory."""
    rows = part[0]
    return rows if stop - start == rows.length else rows.select(np.arange(start, stop)), *part[1:]


def _tail(finished: Array | None, *parts: Part) -> Part:
    tail = tail_of(join([part[0] for part in parts]), parts[-1][1])
    if finished is not None:
        tail = tail.select(np.flatnonzero(~np.isin(tail.keys[0], finished)))
    return tail, *parts[-1][1:]


def _head(ahead: int, *parts: Part) -> Part:
    """The first rows of each group."""
    rows = join([part[0] for part in parts])
    ranks = _arrays.scan(Scan("cumcount", np.zeros(rows.length, BOOL), by=tuple(rows.keys) or None))
    return rows.select(np.flatnonzero(ranks <= ahead)), *parts[0][1:]


def _finish(outline: Array, place: int, *parts: Part) -> Any:
    """`outline` is an empty block of the result."""
    rows, options, has_mask = parts[place]
    whole = join([part[0] for part in parts])
    by = tuple(one[:: -1 if options.reverse else 1] for one in whole.keys)
    request = whole.request(options)
    is_masked = has_mask or np.ma.isMaskedArray(outline)
    lacking = np.zeros_like(request.x, BOOL) if is_masked or is_integer(outline.dtype) else None
    # A scalar operand has become an array, which must have no say in the type.
    out = np.empty_like(request.x, outline.dtype) if len(whole.operands) > 1 else None
    result = _arrays.scan(request._replace(by=by or None, lacking=lacking, out=out))

    span = sum(part[0].length for part in parts[:place]), rows.length
    result = own_results(options, result, *span)
    result = result.copy("K") if 8 * (whole.length - rows.length) > rows.length else result
    if lacking is not None and is_masked:
        return np.ma.MaskedArray(result, own_results(options, lacking, *span).copy())
    if lacking is not None:
        refuse_lacking(own_results(options, lacking, *span), outline.dtype)
    return result
