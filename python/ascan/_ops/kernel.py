"""What a Kernel runs on, and what it gives. `_core.pyi` describes the class itself."""

from collections.abc import Callable, Sequence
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


class Parts(tuple[Any, ...]):
    """An `initial` that has a value for each part of a user's state."""


def each_part(function: Callable[[Any], Any], initial: Any) -> Any:
    return Parts(map(function, initial)) if type(initial) is Parts else function(initial)


def parts_of(initial: Any) -> Sequence[Any]:
    return initial if type(initial) is Parts else [initial]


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


def each_result(function: Callable[..., Any], results: Any, *others: Any) -> Any:
    """Calls the function for one result, or for each of a tuple. It also takes its own of each of
    `others`, which are shaped alike or None."""
    if type(results) is not tuple:
        return function(results, *others)
    return tuple(map(function, results, *(one or [None] * len(results) for one in others)))


def join_results(function: Callable[[list[Any]], Any], pieces: Sequence[Any]) -> Any:
    """Calls the function for all the pieces of one result, or for those of each of a tuple."""
    return each_result(lambda *own: function([*own]), *pieces)


_core.use_classes(Frame, Codes, Clock)
