"""The graph of a line of windows. Each block is scanned on its own, between rows of its neighbours.

Where the positions or the times tell which rows those are, it takes them from there. With segments,
groups, a window of very many blocks or anything unknown, blocks hand on a state instead, as for any
other scan. A centred window also needs later rows, so it gets its neighbours' from two such chains.
"""

import bisect
import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.task_spec import Task

from ... import _arrays
from ..._base.types import Array, is_integer
from ..._inputs import clocks, datetimes
from ..._inputs.casts import find_gaps
from ..._ops.kernel import Frame, Kernel
from ..._state.disorder import move_row
from ..._state.rows import Rows, join
from . import neighbours
from .blocks import Block, as_masked
from .grid import Grid
from .keys import finished_keys, needed_by_groups
from .layers import Layers
from .links import Link
from .operands import is_known
from .pacing import LEAD

_MOST_NEIGHBOURS = 32
# The rows that a block takes from others: for each of those its turn, and a start and a stop in it.
Halo = list[tuple[int, int, int]]


def add_line(
    grid: Grid,
    links: list[Link],
    _: None,
    kernel: Kernel,
    frame: Frame,
    keys: list[Any],
    outline: Array,
    add_handing_line: Callable[[Grid, list[Link], None], None],
) -> None:
    sizes = [grid.chunks[frame.axis][link.index[frame.axis]] for link in links]
    bounds = [0, *itertools.accumulate(sizes)]
    before, after = _known_halos(kernel, frame, bounds) if is_known(*sizes) else (None, None)
    if not _looks_ahead(kernel):
        after = [[] for _ in links]
    if before is None and not _looks_ahead(kernel):
        blocks = (Task(None, _as_declared, link.block, outline) for link in links)
        return add_handing_line(
            grid,
            [link._replace(block=block) for link, block in zip(links, blocks, strict=True)],
            None,
        )

    parts = add_parts(grid, links, keys)

    def copies(halos: list[Halo] | None, backward: bool) -> list[list[Any]]:
        if halos is None:
            return add_chain(grid, links, parts, frame, kernel.reverse, backward, _keep, _kept)
        return add_copies(grid, links, parts, halos)

    for link, earlier, part, later in zip(
        links, copies(before, False), parts, copies(after, True), strict=True
    ):
        grid.add("", link.index, _finish, outline, len(earlier), *earlier, part, *later)


def _looks_ahead(kernel: Kernel) -> bool:
    return bool(kernel.options["center"] and (kernel.by_time or kernel.options["window"] > 2))


def _known_halos(kernel: Kernel, frame: Frame, bounds: list[int]) -> list[list[Halo] | None]:
    """Those before each block and after it, as far as the positions or the times tell them."""
    if frame.by is not None:
        return [None, None]
    is_one_run = frame.reset is None and frame.offsets is None
    first_needed: Callable[[int], int]
    if not kernel.by_time:
        window = kernel.options["window"]
        first_needed = partial(_first_needed, window=window)

        def stop_needed(stop: int) -> int:
            return int(min(stop + (window - 1) // 2, bounds[-1]))

    elif is_one_run and isinstance(frame.times, np.ndarray):
        first_needed, stop_needed = _reach_by_time(kernel, frame)
    else:
        return [None, None]
    spans = [*itertools.pairwise(bounds)]
    before = [(first_needed(start) if start < stop else start, start) for start, stop in spans]
    after = [(stop, stop_needed(stop) if start < stop else stop) for start, stop in spans]
    return [find_halos(bounds, before) if is_one_run else None, find_halos(bounds, after)]


def add_parts(grid: Grid, links: list[Link], keys: list[Any]) -> list[Any]:
    return [
        grid.add("rows", index, _rows, block, *(piece(index) for piece in keys))
        for index, block, _ in links
    ]


def add_copies(
    grid: Grid, links: list[Link], parts: list[Any], halos: list[Halo]
) -> list[list[Any]]:
    return [
        [
            grid.add(f"halo-{start}-{stop}", links[turn].index, _copy, parts[turn], start, stop)
            for turn, start, stop in halo
        ]
        for halo in halos
    ]


def find_halos(bounds: list[int], spans: list[tuple[int, int]]) -> list[Halo] | None:
    """Those that have these spans of positions. None if they would take too many tasks."""
    turns = [
        range(bisect.bisect(bounds, start) - 1, bisect.bisect_left(bounds, stop))
        if start < stop
        else range(0)
        for start, stop in spans
    ]
    if sum(map(len, turns)) > _MOST_NEIGHBOURS * len(turns):
        return None
    return [
        [
            (turn, max(start - bounds[turn], 0), min(stop, bounds[turn + 1]) - bounds[turn])
            for turn in some
        ]
        for some, (start, stop) in zip(turns, spans, strict=True)
    ]


def _first_needed(start: int, window: int) -> int:
    """Where the pane begins in which the windows from `start` on do."""
    return max(0, (start - 1) // window - 1) * window


def _reach_by_time(kernel: Kernel, frame: Frame) -> tuple[Any, Any]:
    """From a block's start, the first position that it needs; and from its stop, their end."""
    timed = clocks.with_clock(kernel, frame).times
    ticks = datetimes.ticks(timed.times) if datetimes.is_time(timed.times.dtype) else timed.times
    way, span = -1 if kernel.reverse else 1, math.ceil(timed.duration)
    ticks, reach = ticks[::way], timed.duration if ticks.dtype.kind == "f" else span

    def ordinal(tick: Any) -> Any:
        return way * tick.item()

    def first_needed(start: int) -> int:
        # Always take the row before too, so that a fall in the times between blocks is noticed.
        edge = ordinal(ticks[start]) - reach
        return bisect.bisect_left(ticks, edge, 0, max(start - 1, 0), key=ordinal)

    def stop_needed(stop: int) -> int:
        return bisect.bisect_right(ticks, ordinal(ticks[stop - 1]) + reach, stop, key=ordinal)

    return first_needed, stop_needed


def add_chain(
    grid: Grid,
    links: list[Link],
    parts: list[Any],
    frame: Frame,
    reverse: bool,
    backward: bool,
    keep: Callable[..., Layers],
    kept: Callable[..., "Part"],
) -> list[list[Any]]:
    """For each block, the rows that it needs of the earlier ones, or else of the later ones."""
    by, axis, reverse, way = frame.by, frame.axis, reverse != backward, -1 if backward else 1
    finished = None if by is None else finished_keys(grid, by, axis, reverse)
    needs = [link.needed for link in links]
    if backward:
        needs = needed_by_groups(grid, by, axis, reverse) if by else [-1] * len(links)
    name, rows = "head" if backward else "tail", []
    states: list[Any] = [None]
    for turn, (link, part) in enumerate(zip(links[::way], parts[::way], strict=True)):
        is_needed = turn > max(needs[turn], 0)
        rows.append(
            [grid.add(name, link.index, kept, states[turn], part, backward)] if is_needed else []
        )
        following = needs[min(turn + 1, len(links) - 1)]
        if not backward:
            # A block that a later one needs must not wait for any that the later one does not.
            grid.pace(part, states[turn - LEAD + 1] if max(following, 0) <= turn - LEAD else None)
        earlier, done = (
            states[turn] if following < turn else None,
            finished and finished[link.index[axis]],
        )
        states.append(grid.add(f"{name}s", link.index, keep, earlier, part, backward, done))
    return rows[::way]


def _keep(layers: Layers | None, part: "Part", *how: Any) -> Layers:
    return neighbours.keep(layers or (), part.kernel, part.rows, *how)


def _kept(layers: Layers, part: "Part", backward: bool) -> "Part":
    return part._replace(rows=neighbours.kept(layers, part.rows, backward))


def _as_declared(block: Block, outline: Array) -> Block:
    """The type is the outline's, though only some of an array's blocks may have a mask."""
    kernel, is_masked = block.kernel, block.is_masked or np.ma.isMaskedArray(outline)
    if is_masked and kernel.operation.takes_integers:
        kernel = kernel.replace(dtype=outline.dtype)
    return block._replace(kernel=kernel.replace(center=False), is_masked=is_masked)


class Part(NamedTuple):
    """Some rows of a line."""

    rows: Rows
    kernel: Kernel
    axis: int
    is_masked: bool
    start: int  # of its block, along the whole axis


def _rows(block: Block, *keys: Any) -> Part:
    kernel, inputs, frame = block.kernel, [*map(np.asarray, block.inputs)], block.frame
    inputs, frame = _arrays.with_foreign_cast(kernel, inputs, frame)
    if kernel.operation.algebra == "count":
        inputs = [np.where(find_gaps(inputs[0]), np.float32(np.nan), np.float32(0))]
    rows = Rows.of(kernel, inputs, clocks.with_clock(kernel, frame), keys)
    return Part(rows, kernel, block.axis, block.is_masked, block.start)


def _copy(part: Part, start: int, stop: int) -> Part:
    """A view would keep the whole chunk in memory."""
    is_whole = stop - start == part.rows.length
    return part if is_whole else part._replace(rows=part.rows.select(np.arange(start, stop)))


def _finish(outline: Array, place: int, *parts: Part) -> Any:
    """`outline` is an empty block of the result."""
    rows, kernel, axis, has_mask, start = parts[place]
    is_masked, whole = has_mask or np.ma.isMaskedArray(outline), join([part.rows for part in parts])
    inputs, frame = whole.arguments(kernel)
    # The type is the outline's, though a scalar operand has become an array, or a block has a mask
    # that was not declared.
    out = np.empty_like(inputs[0], outline.dtype) if len(inputs) > 1 or has_mask else None
    try:
        # Integer results that are missing are an error only in this block's own rows.
        if is_masked or is_integer(outline.dtype):
            result, missing = _arrays.scan_nullable(kernel, inputs, frame, out)
        else:
            result, missing = _arrays.scan(kernel, inputs, frame, out), None
    except ValueError as error:
        above = parts[place + 1 :] if kernel.reverse else parts[:place]
        move_row(error, start - sum(part.rows.length for part in above))
        raise

    span = sum(part.rows.length for part in parts[:place]), rows.length
    result = _own_results(kernel, axis, result, *span)
    result = result.copy("K") if 8 * (whole.length - rows.length) > rows.length else result
    missing = None if missing is None else _own_results(kernel, axis, missing, *span)
    if is_masked:
        return as_masked(result, missing)
    if missing is not None and missing.any():
        raise ValueError(
            f"x has a window with no values, or too few, and dtype {outline.dtype} cannot hold NaN"
        )
    return result


def _own_results(kernel: Kernel, axis: int, joined: Array, start: int, length: int) -> Array:
    """A view of the results of `length` rows from `start`, in the caller's order of axes."""
    start = len(joined) - start - length if kernel.reverse else start
    return np.moveaxis(joined[start : start + length], 0, axis)
