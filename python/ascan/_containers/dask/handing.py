"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import operator
from typing import Any

import numpy as np

from ... import _arrays
from .. import masked
from .blocks import Block
from .grid import Grid, Index


def add_line(grid: Grid, blocks: dict[Index, Any], initial: Any, include_initial: bool) -> None:
    """`blocks` are in scan order."""
    cursor = None
    for index, block in blocks.items():
        pushed = grid.add("push", index, _push, block, cursor, initial, include_initial)
        grid.add("", index, operator.getitem, pushed, 0)
        cursor, include_initial = grid.add("cursor", index, operator.getitem, pushed, 1), False


def _push(block: Block, cursor: Any, initial: Any, include_initial: bool) -> tuple[Any, Any]:
    push = [cursor]
    request = block.request._replace(initial=initial, include_initial=include_initial, push=push)
    if block.mask is None:
        return _arrays.scan(request), push[0]
    return masked.scan(request._replace(x=np.ma.MaskedArray(request.x, block.mask))), push[0]
