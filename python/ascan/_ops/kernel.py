"""What a Kernel runs on, and what it gives. `_core.pyi` describes the class itself."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from .. import _core
from .._base.types import Array
from .._core import Kernel as Kernel

# A value for each of an operation's inputs, in their order. A setting may be None.
Inputs: TypeAlias = Sequence[Any]


class Frame(NamedTuple):
    """How the elements form runs, where each run starts from, and which are skipped."""

    axis: Any = None
    initial: Any = None
    reset: Any = None
    offsets: Any = None
    by: Any = None  # the core takes only Codes
    times: Any = None  # and only a Clock
    mask: Any = None  # from an adapter: bools that broadcast to the operands, True where missing


class Codes(NamedTuple):
    """Keys that have been numbered."""

    codes: Array
    groups: int
    orders: Any = None  # from `new_orders`: where windows keep the rows, sorted by these codes
    distinct: Any = None  # for each array of keys, those of the groups; a State needs them


class Clock(NamedTuple):
    """Times of 8 bytes each, and the operation's duration as a number of their unit."""

    times: Array
    duration: float | Fraction


# The values, and where they are missing or else None.
Result: TypeAlias = tuple[Any, Array | None]


_core.use_classes(Frame, Codes, Clock)
