"""For each kind of scan: what a block hands on, and how a block takes what it is handed.

A carry has the block's rank, and length 1 along the axis.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from ... import _arrays
from ..._base.shapes import take_along
from ..._base.types import FLOAT64, Array, DType
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import Operation
from . import totals
from .blocks import Block
from .totals import Total


@dataclass(frozen=True)
class Method:
    """The carry is the last result, and enters the next block as `initial`."""

    kernel: Kernel
    axis: int
    element: DType

    @property
    def ufunc(self) -> np.ufunc:
        ufunc: np.ufunc = self.kernel.operation.ufunc
        return ufunc

    def summarize(self, block: Block) -> Any:
        """A summary of the block, from which `advance` can move any carry past it."""
        return self._last(block), block.has_reset()

    def advance(self, carry: Any, summary: Any) -> Any:
        """The carry after a block, from the one before it, which may be None."""
        last, has_reset, *rest = summary
        if carry is None:
            return last
        return np.where(has_reset, last, self._combine(carry, last, *rest))

    def finish(self, block: Block, carry: Any) -> Array:
        return block.with_frame(initial=None if carry is None else carry.squeeze(self.axis)).scan()

    def finish_summarized(self, block: Block, carry: Any, summary: Any) -> Array:
        """`finish`, for a method that must agree with `advance`. The last block has no summary."""
        return self.finish(block, carry)

    def _last(self, block: Block) -> Array:
        states = block.inclusive().unrounded(self.element)
        return states.last_results(totals.carry_type(self.element))

    def _combine(self, carry: Array, last: Array, *rest: Any) -> Any:
        # An extreme that skips NaNs is NaN until a number has come. Any other NaN is a result.
        skips = self.ufunc.identity is None and self.kernel.nan != "propagate"
        kernel = Kernel(
            self.kernel.operation, dtype=last.dtype, nan="skip" if skips else "propagate"
        )
        return _arrays.scan(kernel, [last], Frame(self.axis, carry.squeeze(self.axis)))


class Rounded(Method):
    """Sums and products of floating numbers, real or complex."""

    def summarize(self, block: Block) -> Any:
        block = block.unrounded(self.element)
        last, ufunc = self._last(block), self.ufunc
        total = totals.total_of(ufunc, last, block.x, (block.axis,), block.skipped())
        return last, block.has_reset(), total

    def _combine(self, carry: Array, last: Array, *rest: Total) -> Any:
        return rest[0].applied_to(carry, self.ufunc)


class Monotone(Rounded):
    """Real sums and products. A block is scanned from the identity and takes its carry last.

    So its last result is the next carry, bit for bit, and nothing steps back at a boundary.
    """

    def finish(self, block: Block, carry: Any) -> Array:
        if carry is None:
            return block.scan()
        saturated = totals.is_saturated(self.ufunc, carry)
        if saturated.all():
            return super().finish(block, carry)
        result = self._carry_last(block, carry)
        if saturated.any():
            np.copyto(result, super().finish(block, carry), where=saturated)
        return result

    def _carry_last(self, block: Block, carry: Array) -> Array:
        ufunc, reset = self.ufunc, block.frame.reset
        reached = (
            None if reset is None else ~totals.running_any(reset, self.axis, self.kernel.reverse)
        )
        result = np.empty_like(block.x, self.element)
        # An exclusive sum would start from +0.0, which is no identity to a carry of -0.0.
        local = block.unrounded(self.element).with_frame(initial=-0.0 if ufunc is np.add else 1)
        for span, slab in local.slabs(carry.dtype):
            out, earlier = span.of(result), span.of(carry)
            if reached is None and self.element != bfloat16:
                ufunc(earlier, slab, out=out)
            else:
                ufunc(earlier, slab, out=slab, where=reached is None or span.of(reached))
                totals.round_into(out, slab)
        return result


class Tiled(Monotone):
    """Real sums without segments, with no separate pass to add the carry.

    A block hands on the total of each of its tiles, and the chain adds them one by one. The core
    does just that from `initial`, so a plain scan ends on the next carry. Near overflow the core
    changes its order, so such lines are left to `Monotone`.
    """

    def summarize(self, block: Block) -> Any:
        parts = block.inclusive().unrounded(self.element).tiles()
        lasts = [part.last_results(FLOAT64).squeeze(part.axis) for part in parts]
        tiles = np.concatenate(lasts, block.axis)
        if self._is_tame(0.0, tiles).all():
            last = self._added(-0.0, tiles)
            return tiles, (last, False, Total(last, np.zeros_like(last)))
        return tiles, super().summarize(block)

    def advance(self, carry: Any, summary: Any) -> Any:
        tiles, whole = summary
        if carry is None:
            return super().advance(carry, whole)
        tame = self._is_tame(carry, tiles)
        return np.where(tame, self._added(carry, tiles), super().advance(carry, whole))

    def finish_summarized(self, block: Block, carry: Any, summary: Any) -> Array:
        result = Method.finish(self, block, carry)
        if carry is not None and summary is not None:
            wild = ~self._is_tame(carry, summary[0]) & np.isfinite(carry)
            if wild.any():
                np.copyto(result, self._carry_last(block, carry), where=wild)
        return result

    def _is_tame(self, carry: Any, tiles: Array) -> Any:
        return abs(carry) + abs(tiles).sum(self.axis, keepdims=True) < 2.0**1021

    def _added(self, carry: Any, tiles: Array) -> Array:
        sums = np.moveaxis(tiles, self.axis, 0).copy()
        sums[:1] += np.moveaxis(carry, self.axis, 0) if np.ndim(carry) else carry
        return np.moveaxis(np.add.accumulate(sums)[-1:].copy(), 0, self.axis)


class Recurrence(Method):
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
        shape = [block.shape[d] if d == axis else size for d, size in enumerate(gates.shape)]
        gain = totals.reduced("prod", np.broadcast_to(gates, shape), (axis,), self.element)
        return self._last(block), block.has_reset(), gain

    def _combine(self, carry: Array, last: Array, *rest: Total) -> Any:
        return rest[0].applied_to(carry, np.multiply) + last


class ThroughNumpy(Method):
    """The types without kernels, which take no `initial` and no resets."""

    def finish(self, block: Block, carry: Any) -> Array:
        local = block.scan()
        return local if carry is None else self._joined(carry, local, self.kernel.nan)

    def _last(self, block: Block) -> Array:
        return block.last(self.finish(block.inclusive(), None))

    def _combine(self, carry: Array, last: Array, *rest: Any) -> Any:
        return self._joined(carry, last, "propagate" if self.kernel.nan == "propagate" else "skip")

    def _joined(self, carry: Array, later: Array, nan: str) -> Array:
        """NaN means "no value yet" only in a scan without an identity. Else it is a result."""
        pairs = np.stack([np.broadcast_to(carry, later.shape).ravel(), later.ravel()])
        policy = nan if self.ufunc.identity is None else "propagate"
        joined: Array = _arrays.scan(Kernel(self.kernel.operation, nan=policy), [pairs], Frame(0))
        return joined[1:].reshape(later.shape)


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

    def advance(self, carry: _Best | None, summary: _Best) -> _Best:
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

    def finish(self, block: Block, carry: _Best | None) -> Array:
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
        kind = ThroughNumpy
    elif not totals.is_rounded(element):
        kind = Method
    return kind(kernel, axis, element)
