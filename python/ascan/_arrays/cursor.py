"""What a stream remembers from one push to the next."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import _core
from .._shapes import Shape
from .._types import FLOAT64, WIDE, Array, DType, is_integer


class Cursor(NamedTuple):
    """Never changed once a push has ended, so streams may share it."""

    kind: int
    given: DType
    element: DType
    section: Shape
    position: int
    state: Array | None  # the core's own record; None until an element has come
    segmented: bool

    def carry(self) -> Array:
        """The latest results: what an exclusive scan of one more element would give."""
        wide = WIDE[self.element]
        carry = np.zeros((1, *self.section), self.element if is_integer(wide) else wide)
        operand = (carry, wide)
        gate = operand if self.kind == _core.SCANS["linrec"] else (None, None)
        out, stream = (carry, None, False), (self.position, self.state, None)
        with np.errstate(all="ignore"):
            _core.scan(
                self.kind, self.element, 0, out, operand, gate, True, False, 0,
                None, None, None, None, stream,
            )  # fmt: skip
        result: Array = carry[0]
        return result


@dataclass
class Push:
    before: Cursor | None
    after: Cursor | None = None

    def advance(
        self, kind: int, given: DType, element: DType, section: Shape, length: int, segmented: bool
    ) -> tuple[int, Array | None, Array | None]:
        """Sets `after`, and returns the core's `stream` argument, which will fill in its state."""
        before = self.before or Cursor(kind, given, element, section, 0, None, False)
        for new, old in ((given, before.given), (element, before.element)):
            if new != old:
                raise ValueError(f"this chunk has type {new}, but the stream has {old}")
        if section != before.section:
            raise ValueError(
                f"this chunk has the cross-section {section}, but the stream has {before.section}"
            )
        state = before.state
        if length:
            words = _core.cursor_planes(kind, element) * math.prod(section)
            state = _core.new_like(np.empty(0, FLOAT64), (words,), FLOAT64)
        self.after = before._replace(
            position=before.position + length, state=state, segmented=before.segmented or segmented
        )
        return before.position, before.state, state
