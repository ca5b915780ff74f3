"""The signatures and documentation of the moving windows."""

from typing import Any, Literal, TypeAlias

from .help import MOMENT, WINDOW
from .publish import published
from .scans import Axis
from .typing import ResultType, of_pair, of_x

Closed: TypeAlias = Literal["right", "left", "both", "neither"] | None


@of_x
@published(WINDOW)
def rolling_mean(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    weights: Any = None,
) -> Any:
    """The mean of each moving window. No value outside a window changes a bit of its result.

    >>> ascan.rolling_mean([1, 2, 6, 8], 2)
    array([nan, 1.5, 4. , 7. ])
    >>> ascan.rolling_mean([1, 2, 6, 8], 5, times=[0, 1, 9, 10])
    array([1. , 1.5, 6. , 7. ])
    >>> ascan.rolling_mean([4, 8, 0], 2, weights=[1, 3])
    array([nan,  7.,  2.])
    """


@of_x
@published(WINDOW)
def rolling_sum(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    weights: Any = None,
) -> Any:
    """The sum of each moving window. No value outside a window changes a bit of its result.

    With `min_periods=0` an empty sum is 0.

    Integers stay exact in a container that has nulls or a mask. To keep those of a plain array
    exact, pass an integer `dtype` and `min_periods=1`.

    >>> ascan.rolling_sum([1e40, 1, 2, 3], 2)[2:]
    array([3., 5.])
    """


@of_x
@published(WINDOW)
def rolling_min(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The least value of each moving window.

    Integers stay exact in a container that has nulls or a mask. To keep those of a plain array
    exact, pass an integer `dtype` and `min_periods=1`.

    >>> ascan.rolling_min([3, 1, 4, 5], 2, dtype=int, min_periods=1)
    array([3, 1, 1, 4])
    """


@of_x
@published(WINDOW)
def rolling_max(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The greatest value of each moving window.

    Integers stay exact in a container that has nulls or a mask. To keep those of a plain array
    exact, pass an integer `dtype` and `min_periods=1`.

    >>> ascan.rolling_max([1, np.inf, 2, 3], 2)
    array([nan, inf, inf,  3.])
    """


@of_x
@published(WINDOW)
def rolling_var(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    ddof: int = 1,
) -> Any:
    """The variance of each moving window.

    It is never negative, 0 over equal values and NaN over an infinity.

    >>> ascan.rolling_var([1e9, 1, 2, 3, 4], 3)[3:]
    array([1., 1.])
    """


@of_x
@published(WINDOW)
def rolling_std(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    ddof: int = 1,
) -> Any:
    """The standard deviation of each moving window.

    It is 0 over equal values and NaN over an infinity.

    >>> ascan.rolling_std([1, 5, 5], 2, ddof=0)
    array([nan,  2.,  0.])
    """


@of_pair
@published(WINDOW)
def rolling_cov(
    x: Any,
    y: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    ddof: int = 1,
) -> Any:
    """The covariance of each moving window of `x` and `y`.

    >>> ascan.rolling_cov([1, 2, 4], [2, 4, 0], 2)
    array([nan,  1., -4.])
    """


@of_pair
@published(WINDOW)
def rolling_corr(
    x: Any,
    y: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The correlation of each moving window of `x` and `y`: in [-1, 1], or NaN if a side is flat.

    >>> ascan.rolling_corr([1, 2, 4, 4], [2, 4, 0, 1], 2)
    array([nan,  1., -1., nan])
    """


@of_pair
@published(WINDOW)
def rolling_slope(
    x: Any,
    y: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The least-squares slope of `y` on `x` in each moving window; NaN where `x` is constant.

    >>> ascan.rolling_slope([0, 1, 2, 3], [5, 7, 9, 8], 3)
    array([nan, nan, 2. , 0.5])
    """


@of_x
@published(MOMENT)
def rolling_skew(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    bias: bool = False,
) -> Any:
    """The skew of each moving window. It needs three values, and is NaN if they are equal.

    >>> ascan.rolling_skew([1, 2, 3, 10], 3).round(3)
    array([ nan,  nan, 0.  , 1.63])
    """


@of_x
@published(MOMENT)
def rolling_kurt(
    x: Any,
    window: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    min_periods: int | None = None,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    bias: bool = False,
) -> Any:
    """The excess kurtosis of each moving window. It needs four values that are not all equal.

    >>> ascan.rolling_kurt([1, 2, 3, 4, 4], 4).round(3)
    array([   nan,    nan,    nan, -1.2  , -1.289])
    """


@of_x
@published(WINDOW)
def rolling_count(
    x: Any,
    window: Any,
    axis: Axis = None,
    *,
    center: bool = False,
    closed: Closed = None,
    times: Any = None,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """How many values of each moving window are not missing, as int64. `x` may be of any type.

    >>> ascan.rolling_count([1, np.nan, np.nan, 4], 2)
    array([1, 1, 0, 1])
    """
