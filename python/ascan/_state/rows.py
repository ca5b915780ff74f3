"""Positions along the axis of a window's call, so that earlier and later ones can join them.

Any rows give a chunk the bits of one long call, if they reach back to the start of a pane.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base import shapes
from .._base.types import BOOL, Array
from .._ops.kernel import Clock, Frame, Inputs, Kernel


class Rows(NamedTuple):
    """Each array has the axis first, in the scan's order."""

    operands: Sequence[Array]
    mask: Array | None
    reset: Array | None  # of the operands' rank, though its lines may be broadcast
    times: Array | None
    keys: Sequence[Any]
    duration: Any = None  # that of the Clock, if the times have come from one

    @classmethod
    def of(cls, kernel: Kernel, inputs: Inputs, frame: Frame, keys: Sequence[Any] = ()) -> "Rows":
        """For a call that has been checked, and has no offsets."""
        operands = list(map(np.asarray, inputs))
        shape = shapes.broadcast(*(one.shape for one in operands)) or (1,)
        axis = kernel.operation.scan_axis(frame.axis, len(shape)) or 0
        way = slice(None, None, -1 if kernel.reverse else 1)

        def turned(array: Any, shape: shapes.Shape) -> Any:
            whole = array if array.shape == shape else np.broadcast_to(array, shape)
            return (np.moveaxis(whole, axis, 0) if axis else whole)[way]

        mask, reset, clock = frame.mask, frame.reset, frame.times
        if reset is not None:
            reset = shapes.align_reset(np.asarray(reset).astype(BOOL, copy=False), shape, axis)
            reset = turned(reset, (*reset.shape[:axis], shape[axis], *reset.shape[axis + 1 :]))
        return cls(
            [turned(one, shape) for one in operands],
            None if mask is None else turned(mask, shape),
            reset,
            None if clock is None else clock.times[way],
            [one[way] for one in keys],
            None if clock is None else clock.duration,
        )

    @property
    def length(self) -> int:
        return len(self.operands[0])

    def mapped(self, change: Callable[[Any], Any]) -> "Rows":
        optional = self.mask, self.reset, self.times
        mask, reset, times = (None if one is None else change(one) for one in optional)
        operands, keys = [*map(change, self.operands)], [*map(change, self.keys)]
        return Rows(operands, mask, reset, times, keys, self.duration)

    def select(self, indices: Array) -> "Rows":
        return self.mapped(lambda one: one[indices])

    def arguments(self, kernel: Kernel) -> tuple[Inputs, Frame]:
        """Those of a call on these rows, along the first axis. Its `by` is a tuple of the keys."""
        rows = self.mapped(np.flipud) if kernel.reverse else self
        times = rows.times if rows.duration is None else Clock(rows.times, rows.duration)  # type: ignore[arg-type]
        by = tuple(rows.keys) or None
        return rows.operands, Frame(0, reset=rows.reset, by=by, times=times, mask=rows.mask)


def join(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    lengths = [part.length for part in parts]
    operands, masks, resets, times, keys, durations = zip(*parts, strict=True)
    return Rows(
        [_joined(arrays, lengths) for arrays in zip(*operands, strict=True)],
        _joined(masks, lengths),
        _joined(resets, lengths),
        None if times[0] is None else np.concatenate(times),
        [
            (np.ma.concatenate if any(map(np.ma.isMaskedArray, arrays)) else np.concatenate)(arrays)
            for arrays in zip(*keys, strict=True)
        ],
        durations[-1],
    )


def _joined(arrays: Sequence[Any], lengths: list[int]) -> Any:
    """In the layout of the largest. None stands for flags that are not set."""
    given = [one for one in arrays if one is not None]
    if not given:
        return None
    section = shapes.broadcast(*(one.shape[1:] for one in given))
    whole = np.empty_like(max(given, key=len), shape=(sum(lengths), *section))
    start = 0
    for one, length in zip(arrays, lengths, strict=True):
        whole[start : start + length] = False if one is None else one
        start += length
    return whole
