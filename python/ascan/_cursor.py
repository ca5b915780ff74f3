"""Where a stream stands between two pushes."""

from typing import Any, NamedTuple

from ._shapes import Shape
from ._times import is_time
from ._types import WIDE, Array, DType, is_integer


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
