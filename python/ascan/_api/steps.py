"""The signatures and documentation of the fills, counts, moments and bounded sums."""

from typing import Any

from .help import LOOP, STATISTIC
from .publish import published
from .scans import Axis, NanPolicy
from .typing import ResultType, of_x


@of_x
@published(LOOP, limit="How many elements back that value may be, or `None` for any number.")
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

    That value must be in the same segment or group. `reverse` fills backward. The type stays.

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

    `nan="skip"` is pandas' `expanding().mean()`. The mean of no values is NaN.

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

    It is NaN from an infinity on.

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

    It is NaN from an infinity on.

    >>> ascan.cumstd([1.0, np.nan, 5], nan="skip", ddof=0)
    array([0., 0., 2.])
    """


@of_x
@published(
    LOOP,
    lower="The least result: `None`, a scalar, or an array of `x`'s rank that broadcasts to it.",
    upper="The greatest result, likewise. A NaN or masked bound makes its element so too.",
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

    It starts from `initial` or 0, which is not itself clipped.

    >>> ascan.bounded_cumsum([3, 3, -9, 1], lower=0, upper=5)
    array([3, 5, 0, 1])
    """
