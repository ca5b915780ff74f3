"""A call's arguments, as they pass from a signature through adapters to the core."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ._arrays.cursor import Push


class Scan(NamedTuple):
    function: str
    x: Any  # linrec's b
    gate: Any = None  # linrec's a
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
    mask: Any = None  # bool, of x's rank: elements to skip
    push: "Push | None" = None  # set by a Stream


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
