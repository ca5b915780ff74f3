"""A scan's geometry: its axis, direction and segments, with every option in one form."""

import math
from typing import Any

import torch
from torch import Tensor

from ...._base import shapes
from ..calls import Scan, scanned_operands
from .functions import cummax, cummin, cumsum, linrec


def either(a: Tensor | None, b: Tensor | None) -> Tensor | None:
    """Flags are None where none is set."""
    return b if a is None else a if b is None else a | b


def zeroed(values: Tensor, flags: Tensor | None) -> Tensor:
    """By selection: a product with zero would let NaN and infinity through."""
    return values if flags is None else torch.where(flags, 0, values)


class Lines:
    """The first, the last, before and after are meant in scan order. Neighbours share a group."""

    def __init__(self, call: Scan) -> None:
        shape = shapes.broadcast(*(one.shape for one in scanned_operands(call).values())) or (1,)
        axis = call.operation.scan_axis(call.axis, len(shape))
        self.is_flattened = axis is None
        self.shape = (math.prod(shape),) if axis is None else shape
        self.axis = axis or 0
        self.length = self.shape[self.axis]
        self.reverse = call.kernel.reverse
        self.by: Tensor | None = call.frame.by
        self.reset: Tensor | None = None
        if call.frame.reset is not None:
            flags = shapes.align_reset(call.frame.reset != 0, shape, axis)
            self.reset = flags.expand(shape).reshape(-1) if axis is None else flags
        elif call.frame.offsets is not None:
            bounds = torch.zeros(self.length + 1, dtype=torch.bool, device="cpu")
            bounds = bounds.index_fill(0, call.frame.offsets.long(), True)
            flags = shapes.resets_at(bounds, self.reverse)
            self.reset = shapes.align_reset(flags, self.shape, self.axis)

    def align(self, name: str, operand: Tensor) -> Tensor:
        """Gives an operand, or its tangent, the rank of the lines."""
        if name == "initial":
            aligned: Tensor = shapes.align_initial(operand, len(self.shape), self.axis)
            return aligned
        if self.is_flattened:
            return operand.reshape(-1)
        return operand if operand.ndim else operand.reshape((1,) * len(self.shape))

    def first(self, values: Tensor) -> Tensor:
        return values.narrow(self.axis, -1 if self.reverse else 0, 1)

    def but_first(self, values: Tensor) -> Tensor:
        return values.narrow(self.axis, int(not self.reverse), values.shape[self.axis] - 1)

    def but_last(self, values: Tensor) -> Tensor:
        return values.narrow(self.axis, int(self.reverse), values.shape[self.axis] - 1)

    def last(self, values: Tensor) -> Tensor:
        return values.narrow(self.axis, 0 if self.reverse else -1, 1)

    def join(self, before: Tensor, after: Tensor) -> Tensor:
        return torch.cat((after, before) if self.reverse else (before, after), self.axis)

    def following(self, values: Tensor, fill: bool = False) -> Tensor:
        """Each element's successor, and `fill` for the last."""
        values = values.expand([self.length if d == self.axis else -1 for d in range(values.ndim)])
        if self.by is not None:
            return self._neighbours(values, not self.reverse, fill)
        return self.join(self.but_first(values), torch.full_like(self.first(values), fill))

    def preceding(self, values: Tensor, start: Tensor) -> Tensor:
        """Each element's predecessor, and `start` for the first."""
        if self.by is not None:
            return self._neighbours(values, self.reverse, start)
        return self.join(start, self.but_last(values))

    def is_first_of_group(self) -> Tensor:
        shape = [self.length if d == self.axis else 1 for d in range(len(self.shape))]
        return self._neighbours(
            torch.zeros(shape, dtype=torch.bool, device="cpu"), self.reverse, True
        )

    def _neighbours(self, values: Tensor, upward: bool, fill: Any) -> Tensor:
        """From the next row of each group, upward or downward in the indices."""
        rows = torch.arange(self.length, device="cpu")
        nearest = (cummin if upward else cummax)(rows, by=self.by, exclusive=True, reverse=upward)
        is_outside = (nearest < 0) | (nearest >= self.length)
        taken = values.index_select(self.axis, nearest.masked_fill(is_outside, 0))
        return torch.where(shapes.align_reset(is_outside, self.shape, self.axis), fill, taken)

    def scan(self, function: Any, *operands: Tensor, initial: Tensor | None, **more: Any) -> Tensor:
        """One of ascan's scans along these lines, unless `more` says otherwise."""
        options = {"reverse": self.reverse, "reset": self.reset, "by": self.by, **more}
        start = None if initial is None else initial.squeeze(self.axis)
        result: Tensor = function(*operands, self.axis, initial=start, **options)
        return result

    def recur(
        self, gate: Tensor | None, terms: Tensor, initial: Tensor | None = None, **more: Any
    ) -> Tensor:
        """A linear recurrence in the type of `terms`. Without a gate, it is a sum."""
        if gate is None:
            return self.scan(cumsum, terms, initial=initial, **more)
        # As a scalar, the gate keeps its own precision.
        gate = gate.reshape(()) if gate.numel() == 1 else gate
        return self.scan(linrec, gate, terms, initial=initial, dtype=terms.dtype, **more)
