"""Which earlier blocks each block of a line depends on, as far as can be told before computing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._base import shapes
from ..._base.types import BOOL, Array
from ..._ops.kernel import Frame
from .grid import Grid, Index
from .operands import is_known


class Link(NamedTuple):
    """A block, in the scan's order."""

    index: Index  # type: ignore[assignment]
    block: Any
    needed: int  # the turn of the earliest block that it depends on; -1 takes in `initial` too


def needed_turns(
    grid: Grid, frame: Frame, reverse: bool, line: list[Index], offsets: list[Any]
) -> Iterator[int]:
    """`line` is in scan order, and `offsets` has the bounds within each block along the axis."""
    is_at_hand = isinstance(frame.reset, np.ndarray) or isinstance(offsets[0], np.ndarray)
    latest: Any = -1  # for each line of elements, the turn of its latest reset
    for turn, index in enumerate(line):
        flags = (
            _resets(grid, frame, reverse, index, offsets)
            if is_at_hand and is_known(*grid.shape)
            else None
        )
        if flags is None or not flags.size:
            yield int(np.min(latest))
            continue
        yield int(np.where(flags[-1 if reverse else 0], turn, latest).min())
        latest = np.where(flags.any(0), turn, latest)


def _resets(
    grid: Grid, frame: Frame, reverse: bool, index: Index, offsets: list[Any]
) -> Array | None:
    """With the axis first. None for an empty block."""
    axis = frame.axis
    spans = [slice(*grid.places(d)[i][:2]) for d, i in enumerate(index)]
    if any(span.start == span.stop for span in spans):
        return None
    if frame.reset is None:
        is_bound = np.zeros(grid.chunks[axis][index[axis]] + 1, BOOL)
        is_bound[offsets[index[axis]]] = True
        flags: Array = shapes.resets_at(is_bound, reverse)
        return flags
    reset = shapes.align_reset(frame.reset, grid.shape, axis)
    pairs = zip(spans, reset.shape, strict=True)
    piece: Array = reset[tuple(span if size > 1 else slice(None) for span, size in pairs)]
    return np.moveaxis(piece.astype(BOOL, copy=False), axis, 0)
