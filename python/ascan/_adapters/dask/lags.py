"""The graph of a line of lags. Each block is scanned on its own, beside the rows that it takes.

Positions tell which rows those are. With groups or unknown sizes, a chain of states hands on the
last `periods` rows of each group instead, as bits.
"""

import itertools
from functools import partial
from typing import Any

import numpy as np

from ... import _arrays, _core
from ..._base.types import WIDE, Array, DType, in_native_order
from ..._inputs.datetimes import is_time
from ..._inputs.groups import as_codes
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS
from ..._state.contents import Contents, as_items
from ..._state.rows import Rows, join
from .blocks import as_masked
from .grid import Grid
from .halos import Halo, Part, add_chain, add_copies, add_parts, find_halos
from .layers import Layers, state_of, with_changes
from .links import Link
from .operands import is_known

_MASKED, _RESET = 1, 2


def _fits_a_state(dtype: DType) -> bool:
    return in_native_order(dtype) in WIDE or is_time(dtype)


def needs_whole_lines(x: Any, frame: Frame) -> bool:
    """Whether its chunks must be joined, since they might need a chain that cannot hold them."""
    has_runs = any(one is not None for one in (frame.by, frame.reset, frame.offsets))
    return has_runs and not _fits_a_state(x.dtype) and is_known(*x.shape)


def add_line(
    grid: Grid,
    links: list[Link],
    _: None,
    periods: int,
    frame: Frame,
    keys: list[Any],
    outline: Array,
) -> None:
    sizes = [grid.chunks[frame.axis][link.index[frame.axis]] for link in links]
    parts, distances = add_parts(grid, links, keys), [abs(periods)] * len(links)
    halos: list[Halo] | None = None
    if len(links) == 1 or not periods:
        halos = [[]] * len(links)
    elif frame.by is None and is_known(*sizes):
        # Without segments, the rows between a block and its partners do not matter.
        skips = frame.reset is None and frame.offsets is None
        widths = [min(abs(periods), size) if skips or not size else abs(periods) for size in sizes]
        bounds = [0, *itertools.accumulate(sizes)]
        starts = [
            start - periods if periods > 0 else stop - periods - width
            for (start, stop), width in zip(itertools.pairwise(bounds), widths, strict=True)
        ]
        spans = [(max(a, 0), min(a + n, bounds[-1])) for a, n in zip(starts, widths, strict=True)]
        if (halos := find_halos(bounds, spans)) is not None:
            distances = widths
    if halos is not None:
        others = add_copies(grid, links, parts, halos)
    elif _fits_a_state(outline.dtype):
        keep = partial(_keep, abs(periods))
        others = add_chain(grid, links, parts, frame, False, periods < 0, keep, _kept)
    else:
        raise TypeError(f"a lag of the type {outline.dtype} needs chunks of known sizes on Dask")
    for link, part, own, distance in zip(links, parts, others, distances, strict=True):
        grid.add("", link.index, _finish, outline, distance, part, *own)


def _finish(outline: Array, distance: int, part: Part, *others: Part) -> Any:
    """`outline` is an empty block of the result. A partner is `distance` rows away, once joined."""
    looks_ahead, rows = part.kernel.options["periods"] < 0, [one.rows for one in others]
    whole = join([part.rows, *rows] if looks_ahead else [*rows, part.rows])
    kernel = part.kernel.replace(periods=-distance if looks_ahead else distance)
    start = 0 if looks_ahead else whole.length - part.rows.length

    def own(joined: Array) -> Array:
        view = np.moveaxis(joined[start : start + part.rows.length], 0, part.axis)
        return view.copy("K") if 8 * len(joined) > 9 * part.rows.length else view

    if not (part.is_masked or np.ma.isMaskedArray(outline) or whole.mask is not None):
        return own(_arrays.scan(kernel, *whole.arguments(kernel)))
    values, missing = _arrays.scan_nullable(kernel, *whole.arguments(kernel))
    # The type is the outline's, though a block may have a mask that was not declared.
    values = own(values).astype(outline.dtype, copy=False)
    return as_masked(values, None if missing is None else own(missing))


def _keep(count: int, layers: Layers | None, part: Part, backward: bool, finished: Any) -> Layers:
    """Adds the last `count` rows of each group, or with `backward` the first."""
    rows, layers = part.rows.mapped(np.flipud) if backward else part.rows, layers or ()
    rows = rows if rows.keys else rows.mapped(lambda one: one[-count:])
    x = np.ascontiguousarray(rows.operands[0][..., None])
    words = np.zeros((*x.shape[:-1], -(-x.itemsize // 8) + 1), np.uint64)
    words.view(np.uint8)[..., : x.itemsize] = x.view(np.uint8)
    for flags, bit in ((rows.mask, _MASKED), (rows.reset, _RESET)):
        if flags is not None:
            words[..., -1] |= flags * np.uint64(bit)
    by = as_codes(tuple(rows.keys)) if rows.keys else None
    state = state_of(layers, by)
    kernel = Kernel(OPERATIONS["shift"], periods=count - 1, fill_value=0)
    kernel.run([words], Frame(0, by=by), None, state)
    return with_changes(layers, state, finished if len(rows.keys) == 1 else None)


def _kept(layers: Layers, part: Part, backward: bool) -> Part:
    """The rows that have been kept for the groups of a part, in the order of the line."""
    own = part.rows
    by = as_codes(tuple(own.keys)) if own.keys else None
    cursor, _, tails = Contents.of(state_of(layers, by))
    if not cursor.position:
        return part._replace(rows=own.mapped(lambda one: one[:0].copy()))
    words = tails.values.reshape(len(tails.values), *cursor.section)
    mask, reset = (words[..., -1] & bit != 0 for bit in (_MASKED, _RESET))
    if own.reset is not None:  # lines that share their resets are quicker
        reset = reset[(slice(None), *map(slice, own.reset.shape[1:]))]
    firsts: Any = [] if by is None else _core.factorize(by.codes)[1].repeat(tails.lengths)
    rows = Rows(
        [as_items(words[..., :-1], own.operands[0].dtype)],
        mask if mask.any() else None,
        None if own.reset is None else reset,
        None,
        [one[firsts] for one in own.keys],
    )
    return part._replace(rows=rows.mapped(np.flipud) if backward else rows)
