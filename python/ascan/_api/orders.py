"""The signatures and documentation of the order statistics of moving windows."""

from typing import Any, Literal

from .help import EXTREME, PLACE, WINDOW
from .publish import published
from .scans import Axis
from .typing import ResultType, of_x
from .windows import Closed


@of_x
@published(WINDOW)
def rolling_median(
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
    """The median of each moving window. An infinity is a value.

    >>> ascan.rolling_median([4, np.inf, 6, 2, 9], 3)
    array([nan, nan,  6.,  6.,  6.])
    """


@of_x
@published(
    WINDOW,
    q="One number from 0 to 1.",
    interpolation='What a place between two values gives: `"linear"`, `"lower"`, `"higher"`,\n'
    '`"midpoint"`, or `"nearest"`, which takes the even place at a half.',
)
def rolling_quantile(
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
    q: float,
    interpolation: Literal["linear", "lower", "higher", "midpoint", "nearest"] = "linear",
) -> Any:
    """A quantile of each moving window. Of n sorted values, it lies at the place `q * (n - 1)`.

    >>> ascan.rolling_quantile([1, 5, 3, 9], 3, q=0.25)
    array([nan, nan,  2.,  4.])
    """


@of_x
@published(
    PLACE,
    method='Equal values get the `"average"`, `"min"` or `"max"` of their ranks.',
    ascending="If False, the greatest value has the rank 1.",
    pct="Divide by the count of values.",
)
def rolling_rank(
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
    method: Literal["average", "min", "max"] = "average",
    ascending: bool = True,
    pct: bool = False,
) -> Any:
    """The rank of each window's last element among its values, from 1.

    With `center`, it is that of the row's own element. It is missing if that element is.

    >>> ascan.rolling_rank([7, 3, 9, 5, 5], 3)
    array([nan, nan, 3. , 2. , 1.5])
    """


@of_x
@published(EXTREME)
def rolling_argmax(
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
    ties: Literal["first", "last"] = "first",
) -> Any:
    """How many rows each window's greatest value lies before its last element.

    >>> ascan.rolling_argmax([1, 5, 2, 3, 3], 3)
    array([nan, nan,  1.,  2.,  1.])
    """


@of_x
@published(EXTREME)
def rolling_argmin(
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
    ties: Literal["first", "last"] = "first",
) -> Any:
    """How many rows each window's least value lies before its last element.

    >>> ascan.rolling_argmin([1, 5, 2, 2, 3], 3, ties="last")
    array([nan, nan,  2.,  0.,  1.])
    """
