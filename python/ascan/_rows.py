"""Positions along the axis of a window's request, so that earlier and later ones can join them.

Any rows give a chunk the bits of one long call, if they reach back to the start of a block.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core, _shapes
from ._groups import Groups
from ._operations import OPERATIONS
from ._request import Scan
from ._types import BOOL, Array, DType

# The core marks each element of a tail with 1, but the first with this.
_FIRST_KEPT = 2


class Rows(NamedTuple):
    """Each array has the axis first, in the scan's order."""

    operands: Sequence[Array]
    mask: Array | None
    reset: Array | None  # of the operands' rank, though its lines may be broadcast
    times: Array | None
    keys: Sequence[Any]

    @classmethod
    def of(cls, request: Scan, keys: Sequence[Any] = ()) -> "Rows":
        """For a request that has been checked, and has no offsets."""
        operands = list(map(np.asarray, OPERATIONS[request.function].operands(request).values()))
        shape = _shapes.broadcast(*(one.shape for one in operands)) or (1,)
        axis = _core.scan_axis(request.function, request.axis, len(shape)) or 0
        way = slice(None, None, -1 if request.reverse else 1)

        def turned(array: Any, shape: _shapes.Shape) -> Any:
            whole = array if array.shape == shape else np.broadcast_to(array, shape)
            return (np.moveaxis(whole, axis, 0) if axis else whole)[way]

        mask, reset, times = request.mask, request.reset, request.times
        if reset is not None:
            reset = _shapes.align_reset(np.asarray(reset).astype(BOOL, copy=False), shape, axis)
            reset = turned(reset, (*reset.shape[:axis], shape[axis], *reset.shape[axis + 1 :]))
        return cls(
            [turned(one, shape) for one in operands],
            None if mask is None else turned(mask, shape),
            reset,
            None if times is None else times[way],
            [one[way] for one in keys],
        )

    @property
    def length(self) -> int:
        return len(self.operands[0])

    def mapped(self, change: Callable[[Any], Any]) -> "Rows":
        mask, reset, times = (None if one is None else change(one) for one in self[1:4])
        return Rows([*map(change, self.operands)], mask, reset, times, [*map(change, self.keys)])

    def select(self, indices: Array) -> "Rows":
        return self.mapped(lambda one: one[indices])

    def request(self, options: Scan) -> Scan:
        """On these rows, along the first axis. The keys are left to the caller."""
        rows = self.mapped(np.flipud) if options.reverse else self
        x, *others = rows.operands
        own = (*others, *options.own[len(others) :])
        return Scan(
            options.function, x, own, 0, options.dtype, None, options.exclusive, options.reverse,
            False, None, rows.reset, None, "skip", None, rows.times, rows.mask,
            duration=options.duration,
        )  # fmt: skip

    def outline(self, request: Scan, dtype: DType) -> Array:
        """Zeros in the shape of the result of the request that they came from."""
        zeros = np.broadcast_to(np.zeros((), dtype), self.operands[0].shape)
        return own_results(request, zeros, 0, self.length)

    def new_marks(self) -> Array:
        lines = (1,) * (self.operands[0].ndim - 1) if self.reset is None else self.reset.shape[1:]
        return np.zeros((self.length, *lines), BOOL)

    def tail(self, marks: Array) -> "Rows":
        """A copy of the rows that the core has marked. `marks` is in the scan's order."""
        marks, lines = marks.view(np.uint8), tuple(range(1, marks.ndim))
        is_common = marks.size == self.length
        kept = np.flatnonzero(marks.view(BOOL) if is_common else marks.any(lines))
        tail = self._replace(reset=None).select(kept)
        return tail if is_common else tail._replace(reset=marks[kept] == _FIRST_KEPT)


def join(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    lengths = [part.length for part in parts]
    operands, masks, resets, times, keys = zip(*parts, strict=True)
    return Rows(
        [_joined(arrays, lengths) for arrays in zip(*operands, strict=True)],
        _joined(masks, lengths),
        _joined(resets, lengths),
        None if times[0] is None else np.concatenate(times),
        [
            (np.ma.concatenate if any(map(np.ma.isMaskedArray, arrays)) else np.concatenate)(arrays)
            for arrays in zip(*keys, strict=True)
        ],
    )


def _joined(arrays: Sequence[Any], lengths: list[int]) -> Any:
    """In the layout of the largest. None stands for flags that are not set."""
    given = [one for one in arrays if one is not None]
    if not given:
        return None
    section = _shapes.broadcast(*(one.shape[1:] for one in given))
    whole = np.empty_like(max(given, key=len), shape=(sum(lengths), *section))
    start = 0
    for one, length in zip(arrays, lengths, strict=True):
        whole[start : start + length] = False if one is None else one
        start += length
    return whole


def own_results(request: Scan, joined: Array, start: int, length: int) -> Array:
    """A view of those that belong to the request, whose rows were `length` from `start`."""
    start = len(joined) - start - length if request.reverse else start
    axis = _core.scan_axis(request.function, request.axis, joined.ndim) or 0
    own = joined[start : start + length]
    return np.moveaxis(own, 0, axis) if axis else own


def first_needed(start: int, window: int) -> int:
    """The first position that the windows from `start` on need, in a line with no segments."""
    return max(0, (start - 1) // window - 1) * window


def tail_of(rows: Rows, options: Scan) -> Rows:
    """The values do not matter, so the core sees only as many lines as have resets of their own."""
    marks, way = rows.new_marks(), -1 if options.reverse else 1
    nothing = [np.broadcast_to(np.float64(0), marks.shape)] * len(rows.operands)
    outline = rows._replace(operands=nothing, mask=None).request(options)
    if rows.keys:
        groups = Groups(*(one[::way] for one in rows.keys))
        outline = outline._replace(by=groups.codes, groups=len(groups))
    _core.scan(*outline._replace(dtype=None, marks=marks[::way]))
    return rows.tail(marks)


def refuse_lacking(lacking: Array, result: DType) -> None:
    if lacking.any():
        raise ValueError(f"x has a window with no values, and dtype {result} cannot hold NaN")
