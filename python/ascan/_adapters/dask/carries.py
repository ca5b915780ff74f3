"""For each kind of scan: what a block hands on, and how a block takes what it is handed.

A carry has the block's rank, and length 1 along the axis.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from ... import _arrays
from ..._base.shapes import take_along
from ..._base.types import FLOAT64, Array, DType
from ..._inputs import casts
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS, Operation
from . import totals
from .blocks import Block, Span
from .grid import moved

# The range of float64's normal numbers, with room for rounding.
_TINY, _HUGE = 2.0**-1021, 2.0**1023
# To add less than this to a finite number cannot overflow.
_NEGLIGIBLE = 2.0**969


@dataclass(frozen=True)
class Method:
    """The carry is the last result, and enters the next block as `initial`."""

    kernel: Kernel
    axis: int
    element: DType

    # Whether `advance` may have to scan the block. If not, it gets None.
    rescans: ClassVar[bool] = False

    @property
    def ufunc(self) -> np.ufunc:
        ufunc: np.ufunc = self.kernel.operation.ufunc
        return ufunc

    def summarize(self, block: Block) -> Any:
        """A summary of the block, from which `advance` can move any carry past it."""
        return self._last(block), block.has_reset()

    def advance(self, carry: Any, summary: Any, block: Block) -> Any:
        """The carry after a block, from the one before it, which may be None."""
        last, has_reset = summary
        return last if carry is None else np.where(has_reset, last, self._combine(carry, last))

    def finish(self, block: Block, carry: Any, summary: Any = None) -> Array:
        """The block's results. The last block has no summary."""
        return block.starting_from(carry).scan()

    def _last(self, block: Block) -> Array:
        states = block.inclusive().unrounded(self.element)
        return states.last_results(totals.carry_type(self.element))

    def _combine(self, carry: Array, last: Array) -> Any:
        # An extreme that skips NaNs is NaN until a number has come. Any other NaN is a result.
        skips = self.ufunc.identity is None and self.kernel.nan != "propagate"
        kernel = Kernel(
            self.kernel.operation, dtype=last.dtype, nan="skip" if skips else "propagate"
        )
        return _arrays.scan(kernel, [last], Frame(self.axis, carry.squeeze(self.axis)))


class _Summary(NamedTuple):
    last: Array
    has_reset: Any
    # The least and the greatest size of the running values that a carry reaches. A sum has none.
    least: Any = None
    most: Any = None


class Rounded(Method):
    """Sums and products of floating numbers, real or complex.

    A block and a carry are *tame* if no running value leaves float64's range, with the carry or
    without. If they are not, the summary is of no use, and the block is scanned from the carry.
    """

    rescans = True

    def summarize(self, block: Block) -> Any:
        if self.ufunc is np.add:
            return _Summary(*super().summarize(block))
        return _summary_of(block.inclusive().unrounded(self.element), self.element)

    def advance(self, carry: Any, summary: Any, block: Block) -> Any:
        if carry is None:
            return summary.last
        joined = np.where(summary.has_reset, summary.last, self.ufunc(carry, summary.last))
        return self._rescanned(
            joined, self._is_tame(carry, summary) | summary.has_reset, block, carry
        )

    def _is_tame(self, carry: Array, summary: Any) -> Any:
        if self.ufunc is np.add:  # so small a carry neither causes an overflow nor averts one
            return _is_lost(carry) | (abs(carry) < _NEGLIGIBLE)
        size, least, most = abs(carry), summary.least, summary.most
        is_normal = (np.minimum(size, 1) * least >= _TINY) | (size == 0)
        return _is_lost(carry) | (is_normal & (np.maximum(size, 1) * most < _HUGE))

    def _rescanned(self, joined: Array, is_right: Any, block: Block, carry: Any) -> Array:
        if is_right.all():
            return joined
        return np.where(is_right, joined, self._last(block.starting_from(carry)))


def _summary_of(block: Block, element: DType) -> _Summary:
    """For a block that is inclusive and unrounded."""
    axis, reached = block.axis, block.reached()
    last = np.empty(block.section, totals.carry_type(element))
    least, most = np.full(block.section, np.inf), np.zeros(block.section)
    for span, slab in block.slabs(last.dtype):
        span.of(last)[...] = block.last(slab)
        where = reached is None or span.of(reached)
        if not np.any(where):
            continue
        own = _sizes(slab, axis, bool(np.all(where)) or where)
        for ufunc, bound, size in zip((np.minimum, np.maximum), (least, most), own, strict=True):
            ufunc(span.of(bound), size, out=span.of(bound))
    return _Summary(last, block.has_reset(), least, most)


def _sizes(values: Array, axis: int, where: Any = True) -> tuple[Array, Array]:
    """The least and the greatest in each line. Positive numbers need no pass for `abs`."""
    options: Any = {"axis": axis, "keepdims": True, "where": where}
    if values.dtype.kind == "c" or ((least := values.min(initial=np.inf, **options)) < 0).any():
        values = abs(values)
        least = values.min(initial=np.inf, **options)
    return least, values.max(initial=0, **options)


def _is_lost(carry: Array) -> Any:
    """Where it is NaN, whatever comes."""
    return np.isnan(carry.real) & (carry.dtype.kind != "c" or np.isnan(carry.imag))


class Monotone(Rounded):
    """Real sums and products. A block is scanned from the identity and takes its carry last.

    So its last result is the next carry, bit for bit, and nothing steps back at a boundary.
    """

    def finish(self, block: Block, carry: Any, summary: Any = None) -> Array:
        if carry is None:
            return block.scan()
        if summary is None and self.ufunc is np.multiply:
            summary = self.summarize(block)
        is_tame = self._is_tame(carry, summary)
        if not is_tame.any():
            return super().finish(block, carry)
        result = self._carry_last(block, carry)
        if not is_tame.all():
            np.copyto(result, super().finish(block, carry), where=~is_tame)
        return result

    def _carry_last(self, block: Block, carry: Array) -> Array:
        ufunc, reached = self.ufunc, block.reached()
        result = np.empty_like(block.x, self.element)
        # An exclusive sum would start from +0.0, which is no identity to a carry of -0.0.
        local = block.unrounded(self.element).with_frame(initial=-0.0 if ufunc is np.add else 1)
        for span, slab in local.slabs(carry.dtype):
            out, earlier = span.of(result), span.of(carry)
            if reached is None and self.element != bfloat16:
                ufunc(earlier, slab, out=out)
            else:
                ufunc(earlier, slab, out=slab, where=reached is None or span.of(reached))
                _arrays.round_into(out, slab)
        return result


class Tiled(Rounded):
    """Real sums without segments, with no separate pass to add the carry.

    A block hands on the total of each of its tiles, and the chain adds them one by one. The core
    does just that from `initial`, so a plain scan ends on the next carry.
    """

    def summarize(self, block: Block) -> Any:
        parts = block.inclusive().unrounded(self.element).tiles()
        lasts = [part.last_results(FLOAT64).squeeze(part.axis) for part in parts]
        return np.concatenate(lasts, block.axis)

    def advance(self, carry: Any, summary: Any, block: Block) -> Any:
        start = np.full((1,) * summary.ndim, -0.0) if carry is None else carry
        sums = np.moveaxis(summary, self.axis, 0).copy()
        sums[:1] += np.moveaxis(start, self.axis, 0)
        joined = np.moveaxis(np.add.accumulate(sums)[-1:].copy(), 0, self.axis)
        is_tame = abs(start) + abs(summary).sum(self.axis, keepdims=True) < _NEGLIGIBLE
        return self._rescanned(joined, is_tame | np.isnan(start), block, carry)


class Recurrence(Rounded):
    """A block multiplies the carry by all its gates, and adds its own last result."""

    def summarize(self, block: Block) -> Any:
        block = block.unrounded(self.element)
        (_, gates), skipped, axis = block.inputs, block.skipped(), block.axis
        if np.ndim(gates):
            gates = totals.cast(gates, self.element)
        else:
            gates = np.full((1,) * len(block.shape), gates, totals.carry_type(self.element))
        if np.any(skipped):
            gates = np.where(skipped, np.ones((), gates.dtype), gates)
        shape = moved(gates.shape, axis, block.shape[axis])
        kernel = Kernel(OPERATIONS["cumprod"], reverse=self.kernel.reverse)
        gains = Block(kernel, [np.broadcast_to(gates, shape)], Frame(axis), shape)
        decays = _sizes(gates, axis)[1] <= 1
        if decays.all():  # then the last gain is the least
            last = gains.last_results(totals.carry_type(self.element))
            gain = _Summary(last, False, abs(last), 1)
        else:
            gain = _summary_of(gains, self.element)
        return self._last(block), block.has_reset(), gain, decays

    def advance(self, carry: Any, summary: Any, block: Block) -> Any:
        last, has_reset, gain, decays = summary
        if carry is None:
            return last
        size, joined = abs(carry), carry * gain.last + last
        is_small = np.maximum(size, 1) * gain.most + abs(last) < _NEGLIGIBLE
        # Gates that only decay may underflow, if the carry is by then too small to count.
        is_normal = np.minimum(size, 1) * gain.least >= _TINY
        is_forgotten = (size == 0) | decays & (
            size * gain.least + size * _TINY <= abs(last) * 2.0**-60
        )
        # The two terms may be far larger than any running value, and cancel.
        is_precise = abs(joined) >= abs(last) * 2.0**-20
        is_tame = is_small & (is_normal | is_forgotten) & is_precise
        joined = np.where(has_reset, last, joined)
        return self._rescanned(joined, is_tame | _is_lost(carry) | has_reset, block, carry)


class ThroughNumpy(Method):
    """The types without kernels, which take no `initial` and no resets."""

    def finish(self, block: Block, carry: Any, summary: Any = None) -> Array:
        local = block.scan()
        return local if carry is None else self._joined(carry, local, self.kernel.nan)

    def _last(self, block: Block) -> Array:
        return block.last(self.finish(block.inclusive(), None))

    def _combine(self, carry: Array, last: Array) -> Any:
        return self._joined(carry, last, "propagate" if self.kernel.nan == "propagate" else "skip")

    def _joined(self, carry: Array, later: Array, nan: str) -> Array:
        """NaN means "no value yet" only in a scan without an identity. Else it is a result."""
        pairs = np.stack([np.broadcast_to(carry, later.shape).ravel(), later.ravel()])
        policy = nan if self.ufunc.identity is None else "propagate"
        joined: Array = _arrays.scan(Kernel(self.kernel.operation, nan=policy), [pairs], Frame(0))
        return joined[1:].reshape(later.shape)


class InOrder(Method):
    """Sums and products of the types without kernels. The carry goes in front of the block."""

    rescans = True

    def summarize(self, block: Block) -> Any:
        return ()

    def advance(self, carry: Any, summary: Any, block: Block) -> Any:
        return block.last(self.finish(block.inclusive(), carry))

    def finish(self, block: Block, carry: Any, summary: Any = None) -> Array:
        if carry is None:
            return block.scan()
        mask, x = block.frame.mask, casts.cast(block.x, self.element, "x")
        mask = None if mask is None else block.after(np.zeros(carry.shape, bool), mask)
        joined = block._replace(inputs=[block.after(carry, x)]).with_frame(mask=mask).scan()
        start = 0 if self.kernel.reverse else 1
        result: Array = Span(self.axis, start, start + block.shape[self.axis]).of(joined)
        # A NaN that the carry has come to is a result, and not to be skipped.
        np.copyto(result, carry, where=casts.find_gaps(carry))
        return result


class _Best(NamedTuple):
    value: Array
    place: Array
    skipped: Any
    has_reset: Any


class Indexed(Method):
    """The carry is the best element so far, which goes in front of the next block."""

    def summarize(self, block: Block) -> _Best:
        at = block.last(block.inclusive().scan())
        value, mask = take_along(block.x, at, block.axis), block.frame.mask
        skipped = None if mask is None else take_along(mask, at, block.axis)
        return _Best(value, at + block.start, skipped, block.has_reset())

    def advance(self, carry: _Best | None, summary: _Best, block: Block) -> _Best:
        if carry is None:
            return summary
        frame = Frame(self.axis, mask=summary.skipped)
        block = Block(self.kernel, [summary.value], frame, summary.value.shape).inclusive()
        stays = self._contest(block, carry)[1] & np.logical_not(summary.has_reset)
        skipped = None
        if carry.skipped is not None or summary.skipped is not None:
            skipped = np.where(stays, False, False if summary.skipped is None else summary.skipped)
        value = np.where(stays, carry.value, summary.value)
        return _Best(value, np.where(stays, carry.place, summary.place), skipped, False)

    def finish(self, block: Block, carry: _Best | None, summary: Any = None) -> Array:
        if carry is None:
            return block.scan() + block.start
        at, stays = self._contest(block, carry)
        at += block.start
        np.copyto(at, carry.place, where=stays)
        return at

    def _contest(self, block: Block, carry: _Best) -> tuple[Array, Array]:
        """The indices within the block, and where the carry is better."""

        def flags(first: Any, rest: Any) -> Array | None:
            if first is None and rest is None:
                return None
            return block.after(
                np.broadcast_to(False if first is None else first, carry.value.shape),
                np.broadcast_to(False if rest is None else rest, block.shape),
            )

        frame = Frame(
            self.axis,
            reset=flags(None, block.frame.reset),
            mask=flags(carry.skipped, block.frame.mask),
        )
        at = _arrays.scan(block.kernel, [block.after(carry.value, block.x)], frame)
        leading = (slice(None),) * block.axis
        if self.kernel.reverse:
            at = at[(*leading, slice(-1))]
            return at, at == block.shape[block.axis]
        at = at[(*leading, slice(1, None))] - 1
        return at, at < 0


# By algebra, for floating numbers: a real scan without segments, one with, and a complex one.
_METHODS: dict[str | None, tuple[type[Method], ...]] = {
    "sum": (Tiled, Monotone, Rounded),
    "product": (Monotone, Monotone, Rounded),
    "maximum": (Method,) * 3,
    "minimum": (Method,) * 3,
    "log_sum": (Method,) * 3,
    "recurrence": (Recurrence,) * 3,
}


def has_carry(operation: Operation) -> bool:
    """Whether blocks can be scanned side by side. If not, they pass on a stream's state."""
    return operation.algebra in _METHODS


def method_for(
    kernel: Kernel, axis: int, element: DType, has_kernels: bool, is_segmented: bool
) -> Method:
    kind = _METHODS[kernel.operation.algebra][2 if element.kind == "c" else is_segmented]
    if kernel.operation.gives_indices:
        kind = Indexed
    elif not has_kernels:
        kind = InOrder if kernel.operation.algebra in ("sum", "product") else ThroughNumpy
    elif not totals.is_rounded(element):
        kind = Method
    return kind(kernel, axis, element)
