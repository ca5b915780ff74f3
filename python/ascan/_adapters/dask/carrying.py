"""The graph of a line: a summary per block, a chain of carries, then each block's own scan."""

import math
from typing import Any

import numpy as np

from ... import _arrays, _core
from ..._base import shapes
from ..._base.types import Array
from ..._inputs.arrays import admit
from ..._ops.kernel import Frame
from . import totals
from .blocks import Block, as_masked
from .carries import Method
from .grid import Grid, moved
from .links import Link

# Where lines are reset in different blocks, a carry is rebuilt over at most this many.
_MOST_REPEATS = 64


def add_line(
    method: Method, grid: Grid, links: list[Link], initial: Any, include_initial: bool
) -> None:
    first = links[0].index
    carry: Any = None
    if initial is not None:
        carry = grid.derive("initial", first, _first_carry, method, len(first), initial)
    summaries: list[Any] = []
    start = -1  # of the blocks that the carry covers; `initial` comes before the first
    for turn, (index, block, needed) in enumerate(links):
        pending = range(max(turn - 1, 0), turn)
        if needed > start and turn - needed <= _MOST_REPEATS:
            start, carry, pending = needed, None, range(needed, turn)
        for past in pending:
            data = links[past].block if method.rescans else None
            at = (*links[past].index, start)
            carry = grid.add("carry", at, _advance, method, carry, summaries[past], data)
        is_last = turn == len(links) - 1
        summaries.append(None if is_last else grid.add("summary", index, _summarize, method, block))
        grid.add(
            "", index, _finish, method, block, carry, summaries[-1], include_initial and not turn
        )


def _first_carry(method: Method, ndim: int, initial: Any) -> Array:
    carry = _core.widen_initial(admit(initial, "initial"), method.element).astype(
        totals.carry_type(method.element)
    )
    aligned: Array = shapes.align_initial(carry, ndim, method.axis)
    return aligned


def _summarize(method: Method, block: Block) -> Any:
    return method.summarize(block) if math.prod(block.shape) else None


def _advance(method: Method, carry: Any, summary: Any, block: Any) -> Any:
    return carry if summary is None else method.advance(carry, summary, block)


def _finish(method: Method, block: Block, carry: Any, summary: Any, include_initial: bool) -> Any:
    result = method.finish(block, carry if math.prod(block.shape) else None, summary)
    mask = block.frame.mask
    if include_initial:
        nothing = np.zeros(moved(block.shape, block.axis, 0), method.element)
        frame = Frame(block.axis, None if carry is None else carry.squeeze(block.axis))
        start = _arrays.scan(method.kernel, [nothing] * len(block.inputs), frame)
        result = block.after(start, result)
        mask = None if mask is None else block.after(np.zeros(start.shape, bool), mask)
    return as_masked(result, mask) if block.is_masked else result
