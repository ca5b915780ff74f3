"""The rows before and after each block that its centred windows need, where only a scan can tell.

A chain of states goes through the blocks in each direction, as a stream of windows would. It keeps
the bits of the elements, whatever their type, and shows each block the rows of its own groups.
"""

from typing import Any

import numpy as np

from ... import _core
from ..._base.types import WIDE, Array, in_native_order
from ..._inputs.groups import as_codes
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS
from ..._state.contents import Contents
from ..._state.rows import Rows
from .layers import Layers, state_of, with_changes

_BITS = np.dtype(np.uint64)


def keep(layers: Layers, rows: Rows, window: int, backward: bool, finished: Array | None) -> Layers:
    """Adds the rows that later windows need; with `backward`, each group's first `window`."""
    words = np.stack(
        [one.astype(WIDE[in_native_order(one.dtype)]).view(_BITS) for one in rows.operands], -1
    )
    mask, reset = rows.mask, rows.reset
    if backward and reset is not None:
        # No earlier row sees one that begins a segment, nor any after it.
        mask = reset if mask is None else mask | reset
    mask, reset = (one if one is None else one[..., None] for one in (mask, reset))
    by = as_codes(tuple(rows.keys)) if rows.keys else None
    state = state_of(layers, by)
    kernel = Kernel(OPERATIONS["rolling_max"], window=window, dtype=_BITS, reverse=backward)
    kernel.run([words], Frame(0, reset=reset, by=by, mask=mask), None, state, True)
    return with_changes(layers, state, finished if len(rows.keys) == 1 else None)


def kept(layers: Layers, own: Rows, backward: bool) -> Rows:
    """Those of the groups of some rows, in the scan's order."""
    by = as_codes(tuple(own.keys)) if own.keys else None
    cursor, _, tails = Contents.of(state_of(layers, by))
    if not cursor.position:
        return own.select(np.arange(0))
    rows = tails.rows(cursor)
    firsts = [] if by is None else _core.factorize(by.codes)[1][rows.keys[0]]

    def first(flags: Any) -> Any:
        return None if flags is None else flags[..., 0]

    operands = [
        rows.operands[0][..., k].view(WIDE[in_native_order(one.dtype)]).astype(one.dtype)
        for k, one in enumerate(own.operands)
    ]
    rows = Rows(
        operands,
        first(rows.mask),
        None if backward else first(rows.reset),
        None,
        [one[firsts] for one in own.keys],
    )
    return rows.mapped(np.flipud) if backward else rows
