"""A call's arguments, as they pass from a signature through adapters to the core.

The core reads the fields by position.
"""

from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias


class Scan(NamedTuple):
    function: str
    x: Any
    own: tuple[Any, ...] = ()  # the operation's own arguments, in the order of its record
    axis: Any = None
    dtype: Any = None
    out: Any = None
    exclusive: bool = False
    reverse: bool = False
    include_initial: bool = False
    initial: Any = None
    reset: Any = None
    offsets: Any = None
    nan: str = "propagate"
    by: Any = None
    times: Any = None
    mask: Any = None  # bool, of x's rank: elements to skip
    lacking: Any = None  # bool, of x's shape: receives where a result has too few values
    push: list[Any] | None = None  # a stream's cursor or None, which the core replaces
    is_time: bool | None = None  # the arrays are int64 that stand for times
    groups: int | None = None  # how many there are, once `by` has become their codes
    duration: float | Fraction | None = None  # in the unit of `times`, once those suit the core
    marks: Any = None  # bool, as an aligned `reset`: receives the marks of a window's tails
    second: Any = None  # lies as `out` does, and receives an operation's second results


class Reduce(NamedTuple):
    function: str
    x: Any
    axis: Any = None
    dtype: Any = None
    out: Any = None
    keepdims: bool = False


class Binary(NamedTuple):
    function: str
    a: Any
    b: Any
    out: Any = None
    dtype: Any = None


Request: TypeAlias = Scan | Reduce | Binary
