"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import operator
from typing import Any

import numpy as np

from ... import _arrays
from ..._request import Scan
from .. import masked
from .blocks import Block
from .grid import Grid
from .links import Link
from .pacing import LEAD


def add_line(grid: Grid, links: list[Link], initial: Any, include_initial: bool) -> None:
    cursors: list[Any] = [None] * LEAD
    for turn, (index, block, needed) in enumerate(links):
        if needed == turn:
            cursors, initial = [None] * LEAD, None
        pushed = grid.add(
            "push", index, _push, block, cursors[-1], initial, include_initial and not turn
        )
        grid.add("", index, operator.getitem, pushed, 0)
        gate, leaving = cursors[-LEAD], pushed
        # What a block with a reset in every line hands on does not depend on what it was handed.
        if needed < turn < len(links) - 1 and links[turn + 1].needed == turn:
            cursors, initial = [None] * LEAD, None
            leaving = grid.add("restart", index, _restart, block)
            grid.hold_back(turn, leaving, None)
        grid.hold_back(turn, pushed, gate)
        cursors.append(grid.add("cursor", index, operator.getitem, leaving, 1))


def _restart(block: Block) -> tuple[Any, Any]:
    """Each element before a line's last reset is a segment, since their sum need not fit."""
    request = block.request
    reset = _arrays.scan(
        Scan("cummax", request.reset, axis=block.axis, reverse=not request.reverse)
    )
    return _push(block.with_options(reset=reset), None, None, False)


def _push(block: Block, cursor: Any, initial: Any, include_initial: bool) -> tuple[Any, Any]:
    push = [cursor]
    request = block.request._replace(initial=initial, include_initial=include_initial, push=push)
    if block.mask is None:
        return _arrays.scan(request), push[0]
    return masked.scan(request._replace(x=np.ma.MaskedArray(request.x, block.mask))), push[0]
