"""The rows before and after each block that its centred windows need, where only a scan can tell.

A chain of states goes through the blocks in each direction, as a stream of windows would. It keeps
the bits of the elements, whatever their type, and shows each block the rows of its own groups.
"""

from typing import Any

import numpy as np

from ... import _core
from ..._base.types import WIDE, Array, in_native_order
from ..._inputs.groups import as_codes
from ..._ops.kernel import Kernel
from ..._ops.registry import OPERATIONS
from ..._state.contents import Contents
from ..._state.rows import Rows
from .layers import Layers, state_of, with_changes

_BITS = np.dtype(np.uint64)


def keep(
    layers: Layers, kernel: Kernel, rows: Rows, backward: bool, finished: Array | None
) -> Layers:
    """Adds the rows that later windows need, or with `backward` those that earlier ones do."""
    words = [one.astype(WIDE[in_native_order(one.dtype)]).view(_BITS) for one in rows.operands]
    masks: list[Any] = [rows.mask]
    reset, times = rows.reset, rows.times
    if backward and reset is not None:
        # Going backward, a row that begins a segment cuts off the later ones but is itself kept.
        # So one more word follows the operands, which is missing in such a row.
        masks = [False if rows.mask is None else rows.mask] * len(words) + [reset]
        words.append(words[0])
        if times is not None:
            times = _with_last_times(times, reset.all(tuple(range(1, reset.ndim))), kernel.reverse)
    mask = None
    if masks[0] is not None:
        mask = np.stack([np.broadcast_to(one, words[0].shape) for one in masks], -1)
    reset = None if reset is None else reset[..., None]
    rows = rows._replace(operands=[np.stack(words, -1)], mask=mask, reset=reset, times=times)
    options = {"window": kernel.duration, "dtype": _BITS, "reverse": kernel.reverse != backward}
    if kernel.by_time:
        options |= {"by_time": True, "closed": "both"}
    elif backward:
        options["window"] = (kernel.duration - 1) // 2
    inputs, frame = rows.arguments(kernel)
    frame = frame._replace(by=frame.by and as_codes(frame.by))
    state = state_of(layers, frame.by)
    Kernel(OPERATIONS["rolling_max"], **options).run(inputs, frame, None, state, True)
    return with_changes(layers, state, finished if len(rows.keys) == 1 else None)


def _with_last_times(times: Array, where: Any, reverse: bool) -> Array:
    """Gives some rows a time that no other comes after. Times may start again in each segment."""
    if times.dtype.kind == "f":
        last = np.finfo(times.dtype).min if reverse else np.finfo(times.dtype).max
    elif times.dtype.kind in "iu":
        last = np.iinfo(times.dtype).min if reverse else np.iinfo(times.dtype).max
    else:
        last = np.int64((1 - 2**63) if reverse else (2**63 - 1)).view(times.dtype)
    return np.where(where, np.array(last, times.dtype), times)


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
    reset = None if backward else first(rows.reset)
    if backward and own.reset is not None and rows.mask is not None:
        reset = rows.mask[(slice(None), *map(slice, own.reset.shape[1:]), -1)]
    rows = Rows(
        operands,
        first(rows.mask),
        reset,
        rows.times,
        [one[firsts] for one in own.keys],
        own.duration,
    )
    return rows.mapped(np.flipud) if backward else rows
