"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import operator
from typing import Any

import numpy as np

from ... import _arrays
from .. import masked
from .blocks import Block
from .grid import Grid, Index
from .pacing import LEAD


def add_line(grid: Grid, blocks: dict[Index, Any], initial: Any, include_initial: bool) -> None:
    """`blocks` are in scan order."""
    cursors: list[Any] = [None] * LEAD
    for turn, (index, block) in enumerate(blocks.items()):
        pushed = grid.add(
            "push", index, _push, block, cursors[-1], initial, include_initial and not turn
        )
        grid.hold_back(turn, pushed, cursors[-LEAD])
        grid.add("", index, operator.getitem, pushed, 0)
        cursors.append(grid.add("cursor", index, operator.getitem, pushed, 1))


def _push(block: Block, cursor: Any, initial: Any, include_initial: bool) -> tuple[Any, Any]:
    push = [cursor]
    request = block.request._replace(initial=initial, include_initial=include_initial, push=push)
    if block.mask is None:
        return _arrays.scan(request), push[0]
    return masked.scan(request._replace(x=np.ma.MaskedArray(request.x, block.mask))), push[0]
