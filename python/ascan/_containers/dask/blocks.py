"""One block of a scan, as a task sees it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import _arrays, _core, _shapes
from ..._core import TILE
from ..._inputs import admit
from ..._operations import OPERATIONS
from ..._request import Scan
from ..._shapes import Shape
from ..._types import BOOL, Array, DType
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
    request: Scan  # on plain arrays, with bool resets of their rank
    shape: Shape
    start: int  # along the whole axis
    mask: Array | None  # the result's, if it is a masked array

    @property
    def axis(self) -> int:
        return int(self.request.axis)

    def with_options(self, **options: Any) -> "Block":
        return self._replace(request=self.request._replace(**options))

    def scan(self, **options: Any) -> Array:
        result: Array = _arrays.scan(self.request._replace(**options))
        return result

    def last(self, array: Array) -> Array:
        """A copy of the cross-section that the scan meets last."""
        return array.take([0 if self.request.reverse else -1], self.axis)

    def after(self, earlier: Array, later: Array) -> Array:
        """Joins two arrays in the scan's order."""
        return np.concatenate((earlier, later)[:: -1 if self.request.reverse else 1], self.axis)

    def has_reset(self) -> Any:
        """For each line, whether an earlier block's carry ends here."""
        reset = self.request.reset
        return False if reset is None else reset.any(self.axis, keepdims=True)

    def skipped(self) -> Any:
        x, mask = self.request.x, self.request.mask
        nans = self.request.nan != "propagate" and np.isnan(x)
        return nans if mask is None else mask | nans

    def inclusive(self) -> "Block":
        """The block whose results are its running states."""
        nan = "propagate" if self.request.nan == "propagate" else "skip"
        return self.with_options(exclusive=False, nan=nan)

    def unrounded(self, element: DType) -> "Block":
        """The block with its `dtype=` cast done, as that would round the results too."""
        request = self.request
        if request.dtype is None or not totals.is_rounded(element):
            return self
        return self._replace(
            request=self._mapped(lambda one: totals.cast(one, element, request.nan))._replace(
                dtype=None
            )
        )

    def _mapped(self, change: Callable[[Array], Array]) -> Scan:
        """The request with a change to each operand that is no scalar."""
        operation = OPERATIONS[self.request.function]
        operands = operation.operands(self.request)
        changed = {name: change(one) for name, one in operands.items() if np.ndim(one)}
        return operation.replaced(self.request, changed)

    def slabs(self, dtype: DType) -> Iterator[tuple[Span, Array]]:
        """The scan, piece by piece in one small buffer."""
        request, size = self.request, math.prod(self.shape)
        strides = np.abs(np.broadcast_to(request.x, self.shape).strides)
        d = int(np.argmax(np.where(np.equal(self.shape, 1), -1, strides)))
        if size > _SLAB * self.shape[d]:
            d = self.axis
        length = self.shape[d]
        step = min(length, max(1, _SLAB * length // size))
        buffer = np.empty((*self.shape[:d], step, *self.shape[d + 1 :]), dtype)
        push = [None] if d == self.axis else None
        for start in range(0, length, step)[:: -1 if request.reverse else 1]:
            span, out = Span(d, start, start + step), Span(d, 0, length - start).of(buffer)
            flags = {"reset": span.of(request.reset), "mask": span.of(request.mask)}
            yield span, _arrays.scan(self._mapped(span.of)._replace(**flags, out=out, push=push))

    def last_results(self, dtype: DType) -> Array:
        result = np.empty((*self.shape[: self.axis], 1, *self.shape[self.axis + 1 :]), dtype)
        for span, slab in self.slabs(dtype):
            span.of(result)[...] = self.last(slab)
        return result

    def tiles(self) -> Iterator["Block"]:
        """The whole tiles, then the rest, along a new axis in scan order. Resets are left out."""
        axis, reverse = self.axis, self.request.reverse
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
                    for array in (self.request.x, self.request.mask)
                )
                request = self.request._replace(x=x, mask=mask, axis=axis + 1, reverse=False)
                yield Block(request, shape, 0, None)


def make_block(
    options: Scan,
    names: tuple[str, ...],
    mask: Any,
    reset: Any,
    offsets: Any,
    place: Any,
    times: Any,
    *inputs: Any,
) -> Block:
    """`inputs` are the named operands and settings. `offsets` count from the block's start."""
    operation = OPERATIONS[options.function]
    given = zip(names, inputs, strict=True)
    request = operation.replaced(
        options,
        {name: one if np.ma.isMaskedArray(one) else admit(one, name) for name, one in given},
    )
    operands = operation.operands(request)
    shape = _shapes.broadcast(*map(np.shape, operands.values())) or (1,)
    hidden = None
    for operand in filter(np.ma.isMaskedArray, operands.values()):
        own = np.broadcast_to(np.ma.getmaskarray(operand), shape)
        hidden = own if hidden is None else hidden | own
    if hidden is not None and hidden.any():
        mask = hidden if mask is None else mask | hidden
    if offsets is not None:
        is_bound = np.zeros(shape[options.axis] + 1, BOOL)
        is_bound[offsets] = True
        reset = _shapes.resets_at(is_bound, options.reverse)
    if reset is not None:
        reset = _core.check_reset(admit(reset, "reset"), shape, options.axis).astype(
            BOOL, copy=False
        )
        reset = _shapes.align_reset(reset, shape, options.axis)
    bare = {name: np.asarray(one) for name, one in operands.items() if np.ma.isMaskedArray(one)}
    request = operation.replaced(request, bare)._replace(
        mask=None if mask is None else np.broadcast_to(mask, shape), reset=reset, times=times
    )
    return Block(request, shape, place[0] if place else 0, hidden)
