"""Where a scan stands between two chunks. `_core.pyi` describes the class State itself."""

from typing import Any, NamedTuple

from .. import _core
from .._base.shapes import Shape
from .._base.types import FLOAT64, DType
from .._core import State as State
from .._inputs.clocks import in_stream_type
from .._inputs.groups import as_codes
from .._inputs.key_values import shown
from .._inputs.keys import as_list
from .._ops.kernel import Kernel


class Cursor(NamedTuple):
    """All of a State but its keys. The first five fields count only once an element has come."""

    kernel: Kernel  # that of the first chunk
    given: Any  # the type of x; for a user's step, a tuple with that of each operand
    result: DType  # for a user's step, that of the floating results
    section: Shape
    clock: DType | None  # the type of `times`
    labels: Any  # whatever a stream keeps of those across its chunks
    position: int
    key_arrays: int | None  # how many each chunk has, once there has been one
    segmented: bool
    status_plane: int  # of a payload: the faults that no result has shown yet

    @property
    def element(self) -> DType:
        """The type in which a window holds its elements."""
        (kind,) = self.kernel.operation.results
        return self.result if kind == "value" else self.given if kind == "place" else FLOAT64


def cursor_of(state: State) -> Cursor:
    return Cursor._make(state.cursor())


def clock_type(state: State | None) -> DType | None:
    """That of a stream's `times`, once an element has fixed it."""
    cursor = None if state is None else cursor_of(state)
    return cursor.clock if cursor and cursor.position else None


_core.use_readers(as_codes, as_list, shown, in_stream_type)
