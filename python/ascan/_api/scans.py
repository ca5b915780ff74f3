"""The scans' signatures and documentation."""

from typing import Any, Literal, TypeAlias

from .help import LOOP, SCAN
from .publish import published
from .typing import ResultType, of_terms, of_x

Axis: TypeAlias = Any
NanPolicy: TypeAlias = Literal["propagate", "skip", "keep"]


@of_x
@published(SCAN)
def cumsum(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running sum along an axis, accumulated in 64 bits and rounded once.

    By default floats keep their type, and integers widen to 64 bits.

    >>> ascan.cumsum([1, 2, 3, 4])
    array([ 1,  3,  6, 10])
    >>> ascan.cumsum([1, 2, 3, 4], exclusive=True)
    array([0, 1, 3, 6])
    >>> ascan.cumsum([1, 2, 3, 4], reset=[0, 0, 1, 0])
    array([1, 3, 3, 7])
    >>> ascan.cumsum([1, 2, 3, 4], by=["a", "b", "a", "b"])
    array([1, 2, 4, 6])
    """


@of_x
@published(SCAN)
def cumprod(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running product along an axis, accumulated in 64 bits and rounded once.

    By default floats keep their type, and integers widen to 64 bits.

    >>> ascan.cumprod([0.5, 0.5, 0.5], exclusive=True)
    array([1.  , 0.5 , 0.25])
    """


@of_x
@published(SCAN)
def cummax(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running maximum along an axis, in the input's type.

    Of equal values it keeps the first in scan order, and ±0.0 are equal. With `nan="skip"` it is
    NaN until a number has come. With `exclusive` it starts from the type's lowest value.

    >>> ascan.cummax([-9, -7, -8, 0])
    array([-9, -7, -7,  0])
    """


@of_x
@published(SCAN)
def cummin(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running minimum along an axis, in the input's type.

    Of equal values it keeps the first in scan order, and ±0.0 are equal. With `nan="skip"` it is
    NaN until a number has come. With `exclusive` it starts from the type's highest value.

    >>> ascan.cummin([3.0, np.nan, 1.0], nan="skip")
    array([3., 3., 1.])
    """


@of_x
@published(SCAN)
def logcumsumexp(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """`log(cumsum(exp(x)))`, without overflow for inputs of any size. Integers give float64.

    With `exclusive` it starts from -inf.

    >>> ascan.logcumsumexp([-np.inf, 1000.0, 1000.0]).round(3)
    array([    -inf, 1000.   , 1000.693])
    """


@of_x
@published(SCAN)
def cumargmax(
    x: Any,
    axis: Axis = None,
    *,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The index of the running maximum, as `intp`.

    The index counts along the whole axis, in a segment or group too, so gathering by it gives
    `cummax`. Of equal values the first in scan order wins, and ±0.0 are equal.

    With `nan="propagate"` the first NaN wins. With the other choices, an element at which
    `cummax` is NaN gets its own index.

    >>> ascan.cumargmax([2, 5, 5, 1])
    array([0, 1, 1, 1])
    """


@of_x
@published(SCAN)
def cumargmin(
    x: Any,
    axis: Axis = None,
    *,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The index of the running minimum, as `intp`.

    The index counts along the whole axis, in a segment or group too, so gathering by it gives
    `cummin`. Of equal values the first in scan order wins, and ±0.0 are equal.

    With `nan="propagate"` the first NaN wins. With the other choices, an element at which
    `cummin` is NaN gets its own index.

    >>> ascan.cumargmin([2, 5, 5, 1])
    array([0, 0, 0, 3])
    """


@of_terms
@published(
    LOOP,
    a="The factors, by which the state is multiplied.",
    b="The terms, which are then added. The result is the same kind of container as the operands.",
)
def linrec(
    a: Any,
    b: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The linear recurrence `h[i] = a[i] * h[i-1] + b[i]`.

    At a reset, and at the start if there is no `initial`, `h[i] = b[i]` whatever `a[i]` is.
    `nan` looks only at `b`. A skipped element holds the state, without decay.

    `a` and `b` broadcast together, and are never expanded in memory. Each is a scalar or has the
    result's rank, so write a gate for each channel as `a[None, :]`.

    The result has the promoted type of the array operands. A scalar is used in float64 whatever
    `dtype` is. A complex scalar makes the result complex, and with a real `dtype` is a TypeError.

    >>> ascan.linrec(0.5, [8.0, 0.0, 1.0])
    array([8., 4., 3.])
    >>> ascan.linrec([1.0, 0.5, 2.0], [0, 1, 0], initial=8)
    array([ 8.,  5., 10.])
    """
