"""Where a scan stands between two chunks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.shapes import Shape
from .._base.types import WIDE, Array, DType, is_integer
from .._inputs.datetimes import is_time


class Cursor(NamedTuple):
    """What the core leaves after a push. It never changes, so streams may share it."""

    given: DType
    result: DType
    section: Shape
    position: int
    segmented: bool
    clock: DType | None  # the type of `times`
    # Planes by lines, or a window's tail; with groups, one for each. None before any element.
    state: Any

    def latest(self, state: Array) -> Any:
        """The running values in a state, which has them as its first planes."""
        wide = self.result if is_time(self.result) else WIDE[self.result]
        parts = state[..., : wide.itemsize // state.itemsize, :]
        values = parts.swapaxes(-1, -2).copy().view(wide).reshape(state.shape[:-2] + self.section)
        return (values.astype(self.result) if is_integer(wide) else values)[()]


class State:
    """A scan's place among its chunks. A scan that succeeds moves it on, as its last act."""

    __slots__ = ("cursor", "passed")

    def __init__(self, cursor: tuple[Any, ...] = (), passed: Sequence[Any] = ()) -> None:
        self.cursor = cursor  # the fields of a Cursor, or none before the first chunk
        self.passed = passed  # the chunk's columns that were named as keys


def clock_type(fields: Any) -> DType | None:
    """That of a stream's `times`, once an element has fixed it. `fields` are a State's, or None."""
    cursor = Cursor(*fields) if fields else None
    return cursor.clock if cursor and cursor.position else None
