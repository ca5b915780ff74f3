"""The signatures and documentation of the fills, counts, moments and bounded sums."""

from typing import Any

from .help import LOOP, STATISTIC
from .publish import published
from .scans import Axis, NanPolicy
from .typing import ResultType, of_x


@of_x
@published(
    LOOP, limit="How many rows back that value may be, within its group. `None` is no limit."
)
def ffill(
    x: Any,
    axis: Axis = None,
    out: Any = None,
    *,
    limit: int | None = None,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """Fill each missing element (NaN, NaT, masked or null) with the latest value before it.

    That value must be in the same segment or group. An element without one stays as it is.
    `reverse` fills backward. Values keep their type and their bits.

    >>> ascan.ffill([np.nan, 1, np.nan, np.nan, 2], limit=1)
    array([nan,  1.,  1., nan,  2.])
    """


@of_x
@published(LOOP)
def cumcount(
    x: Any,
    axis: Axis = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """How many values so far are not missing (NaN, NaT, None, masked or null), as int64.

    `x` may be of any type.

    >>> ascan.cumcount(["a", None, "b"])
    array([1, 1, 2])
    """


@of_x
@published(STATISTIC)
def cummean(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The mean of all values so far, computed in float64 and rounded once.

    With `nan="skip"` it is pandas' `expanding().mean()`. The mean of no values is NaN. A mean over
    infinities of one sign is that infinity, and over both signs NaN.

    >>> ascan.cummean([1, 2, 6])
    array([1. , 1.5, 3. ])
    """


@of_x
@published(STATISTIC)
def cumvar(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
    ddof: int = 1,
) -> Any:
    """The variance of all values so far, computed in float64 and rounded once.

    It is NaN from an infinity on. Without `dtype`, 64-bit integers that float64 would round are a
    ValueError.

    >>> ascan.cumvar(1e9 + np.array([1.0, 2, 3]))
    array([nan, 0.5, 1. ])
    """


@of_x
@published(STATISTIC)
def cumstd(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
    ddof: int = 1,
) -> Any:
    """The standard deviation of all values so far, computed in float64 and rounded once.

    It is NaN from an infinity on. Without `dtype`, 64-bit integers that float64 would round are a
    ValueError.

    >>> ascan.cumstd([1.0, np.nan, 5], nan="skip", ddof=0)
    array([0., 0., 2.])
    """


@of_x
@published(
    LOOP,
    lower="The least result: `None`, a scalar, or an array of `x`'s rank that broadcasts to it.",
    upper="The greatest result, in the same forms.",
)
def bounded_cumsum(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    lower: Any = None,
    upper: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The running sum `h = min(max(h + x, lower), upper)`: a stock, a battery, a queue, CUSUM.

    It starts from `initial` or 0, which is not itself clipped. A reset returns it to 0, and a
    skipped element holds the state.

    - The result has the type of `cumsum`, with two exceptions. A floating bound makes integer
      input give float64. A signed array or a negative scalar makes unsigned input give int64.
    - Complex numbers and `dtype=bool` are a TypeError.
    - Bounds are used unrounded. One that an integer result cannot hold is a ValueError.
    - An integer sum is exact when it is clipped. It wraps only on a side that has no bound.
    - A NaN bound acts as a NaN element, and so follows `nan`; `x` is then copied. A masked or null
      bound masks its element, and the result is a container that can show that.
    - At any other element, `lower > upper` is a ValueError.

    >>> ascan.bounded_cumsum([3, 3, -9, 1], lower=0, upper=5)
    array([3, 5, 0, 1])
    >>> ascan.bounded_cumsum([3, 3, -9, 1], lower=0, upper=[5, 4, 4, 4])
    array([3, 4, 0, 1])
    """
