"""One block of a scan, as a task sees it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import _arrays, _core
from ..._arrays.operands import with_settings_unmasked
from ..._base import shapes
from ..._base.shapes import Shape
from ..._base.types import BOOL, Array, DType
from ..._core import TILE
from ..._inputs.arrays import admit
from ..._ops.kernel import Frame, Inputs, Kernel
from ..._state.cursor import State
from . import totals

# Elements in a slab: enough to hide a call's cost, and few enough to stay in cache.
_SLAB = 1 << 18


class Span(NamedTuple):
    axis: int
    start: int
    stop: int

    def of(self, array: Any) -> Any:
        """A view of the span. An array that broadcasts along the axis is left whole."""
        if np.ndim(array) == 0 or array.shape[self.axis] == 1:
            return array
        return array[(slice(None),) * self.axis + (slice(self.start, self.stop),)]


class Block(NamedTuple):
    kernel: Kernel
    inputs: Inputs  # plain arrays
    frame: Frame  # its resets are bools of the inputs' rank
    shape: Shape
    start: int = 0  # along the whole axis
    is_masked: bool = False  # if so, its result is masked too

    @property
    def x(self) -> Any:
        return self.inputs[0]

    @property
    def axis(self) -> int:
        return int(self.frame.axis)

    @property
    def section(self) -> Shape:
        """The shape of a carry."""
        return (*self.shape[: self.axis], 1, *self.shape[self.axis + 1 :])

    def starting_from(self, carry: Array | None) -> "Block":
        if carry is None:
            return self
        return self.with_frame(initial=np.broadcast_to(carry, self.section).squeeze(self.axis))

    def with_frame(self, **changes: Any) -> "Block":
        return self._replace(frame=self.frame._replace(**changes))

    def scan(self, out: Array | None = None, state: State | None = None) -> Array:
        result: Array = _arrays.scan(self.kernel, self.inputs, self.frame, out, state)
        return result

    def last(self, array: Array) -> Array:
        """A copy of the cross-section that the scan meets last."""
        return array.take([0 if self.kernel.reverse else -1], self.axis)

    def after(self, earlier: Array, later: Array) -> Array:
        """Joins two arrays in the scan's order."""
        return np.concatenate((earlier, later)[:: -1 if self.kernel.reverse else 1], self.axis)

    def has_reset(self) -> Any:
        """For each line, whether a reset in this block cuts off the earlier blocks."""
        reset = self.frame.reset
        return False if reset is None else reset.any(self.axis, keepdims=True)

    def reached(self) -> Array | None:
        """Where no reset has yet cut off the earlier blocks. None is everywhere."""
        reset = self.frame.reset
        return None if reset is None else ~totals.running_any(reset, self.axis, self.kernel.reverse)

    def skipped(self) -> Any:
        nans = self.kernel.nan != "propagate" and np.isnan(self.x)
        return nans if self.frame.mask is None else self.frame.mask | nans

    def inclusive(self) -> "Block":
        """The same block as an inclusive scan, whose results are its running states."""
        nan = "propagate" if self.kernel.nan == "propagate" else "skip"
        return self._replace(kernel=self.kernel.replace(exclusive=False, nan=nan))

    def unrounded(self, element: DType) -> "Block":
        """The block with its inputs cast to `dtype=`, so that its results stay unrounded."""
        if self.kernel.dtype is None or not totals.is_rounded(element):
            return self
        cast = self._mapped(lambda one: totals.cast(one, element, self.kernel.nan))
        return cast._replace(kernel=self.kernel.replace(dtype=None))

    def _mapped(self, change: Callable[[Array], Array]) -> "Block":
        """The block with a function applied to each input that is no scalar."""
        return self._replace(inputs=[change(one) if np.ndim(one) else one for one in self.inputs])

    def slabs(self, dtype: DType) -> Iterator[tuple[Span, Array]]:
        """The scan, piece by piece in one small buffer."""
        frame, size = self.frame, math.prod(self.shape)
        strides = np.abs(np.broadcast_to(self.x, self.shape).strides)
        d = int(np.argmax(np.where(np.equal(self.shape, 1), -1, strides)))
        if size > _SLAB * self.shape[d]:
            d = self.axis
        length = self.shape[d]
        step = min(length, max(1, _SLAB * length // size))
        buffer = np.empty((*self.shape[:d], step, *self.shape[d + 1 :]), dtype)
        state = State() if d == self.axis else None
        for start in range(0, length, step)[:: -1 if self.kernel.reverse else 1]:
            span, out = Span(d, start, start + step), Span(d, 0, length - start).of(buffer)
            own = {"reset": span.of(frame.reset), "mask": span.of(frame.mask)}
            if np.ndim(frame.initial):
                own["initial"] = span.of(np.expand_dims(frame.initial, self.axis)).squeeze(
                    self.axis
                )
            yield span, self._mapped(span.of).with_frame(**own).scan(out, state)

    def last_results(self, dtype: DType) -> Array:
        result = np.empty(self.section, dtype)
        for span, slab in self.slabs(dtype):
            span.of(result)[...] = self.last(slab)
        return result

    def tiles(self) -> Iterator["Block"]:
        """The whole tiles, then the rest, along a new axis in scan order. Resets are left out."""
        axis, reverse = self.axis, self.kernel.reverse
        count, rest = divmod(self.shape[axis], TILE)
        for start, split in ((0, (count, TILE)), (count * TILE, (1, rest))):
            if size := math.prod(split):
                shape = (*self.shape[:axis], *split, *self.shape[axis + 1 :])
                x, mask = (
                    None
                    if array is None
                    else Span(axis, start, start + size)
                    .of(np.flip(array, axis) if reverse else array)
                    .reshape(shape)
                    for array in (self.x, self.frame.mask)
                )
                yield Block(
                    self.kernel.replace(reverse=False), [x], Frame(axis + 1, mask=mask), shape
                )


def make_block(
    kernel: Kernel, axis: int, reset: Any, offsets: Any, place: Any, times: Any, *pieces: Any
) -> Block:
    """`pieces` are those of the inputs. `offsets` count from the block's start."""
    count = len(kernel.operation.operands)
    is_masked = any(map(np.ma.isMaskedArray, pieces))
    given, gaps = with_settings_unmasked(kernel.operation, pieces, Frame())
    bare = [np.asarray(one) if np.ma.isMaskedArray(one) else one for one in given]
    inputs = list(map(admit, bare, kernel.operation.inputs))
    shape = shapes.broadcast(*map(np.shape, inputs[:count])) or (1,)
    mask = None if gaps.mask is None else np.broadcast_to(gaps.mask, shape)
    for operand in filter(np.ma.is_masked, filter(np.ma.isMaskedArray, pieces[:count])):
        own = np.broadcast_to(operand.mask, shape)
        mask = own if mask is None else mask | own
    if offsets is not None:
        is_bound = np.zeros(shape[axis] + 1, BOOL)
        is_bound[offsets] = True
        reset = shapes.resets_at(is_bound, kernel.reverse)
    if reset is not None:
        reset = _core.check_reset(admit(reset, "reset"), shape, axis).astype(BOOL, copy=False)
        reset = shapes.align_reset(reset, shape, axis)
    frame = Frame(axis, reset=reset, times=times, mask=mask)
    return Block(kernel, inputs, frame, shape, place[0] if place else 0, is_masked)


def as_masked(values: Array, missing: Array | None) -> Any:
    """A masked array with a whole mask of its own, as Dask needs of a block."""
    return np.ma.MaskedArray(
        values, np.zeros_like(values, BOOL) if missing is None else missing.copy()
    )
