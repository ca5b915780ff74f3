"""The graph of a line: a summary per block, a chain of carries, then each block's own scan."""

import math
from typing import Any

import numpy as np

from ... import _arrays, _core, _shapes
from ..._operations import OPERATIONS
from ..._types import Array
from . import totals
from .blocks import Block
from .carries import Method
from .grid import Grid, Index, moved


def add_line(
    method: Method, grid: Grid, blocks: dict[Index, Any], initial: Any, include_initial: bool
) -> None:
    """`blocks` are in scan order."""
    first, last = next(iter(blocks)), next(reversed(blocks))
    carry: Any = None
    if initial is not None:
        carry = grid.derive("initial", first, _first_carry, method, len(first), initial)
    for index, block in blocks.items():
        summary = None if index == last else grid.add("summary", index, _summarize, method, block)
        grid.add(
            "", index, _finish, method, block, carry, summary, include_initial and index == first
        )
        if summary is not None:
            carry = grid.add("carry", index, _advance, method, carry, summary)


def _first_carry(method: Method, ndim: int, initial: Any) -> Array:
    carry = _core.widen_initial(initial, method.element).astype(totals.carry_type(method.element))
    aligned: Array = _shapes.align_initial(carry, ndim, method.options.axis)
    return aligned


def _summarize(method: Method, block: Block) -> Any:
    return method.summarize(block) if math.prod(block.shape) else None


def _advance(method: Method, carry: Any, summary: Any) -> Any:
    return carry if summary is None else method.advance(carry, summary)


def _finish(method: Method, block: Block, carry: Any, summary: Any, include_initial: bool) -> Array:
    result = method.finish_summarized(block, carry if math.prod(block.shape) else None, summary)
    mask = block.mask
    if include_initial:
        nothing = np.zeros(moved(block.shape, block.axis, 0), method.element)
        operation = OPERATIONS[block.request.function]
        empty = operation.replaced(
            block.request, dict.fromkeys(operation.operands(block.request), nothing)
        )
        initial = None if carry is None else carry.squeeze(block.axis)
        start = _arrays.scan(empty._replace(include_initial=True, initial=initial, mask=None))
        result = block.after(start, result)
        mask = None if mask is None else block.after(np.zeros(start.shape, bool), mask)
    return result if mask is None else np.ma.MaskedArray(result, mask.copy())
