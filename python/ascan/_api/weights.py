"""The signatures and documentation of the exponentially weighted statistics."""

from typing import Any

from .help import WEIGHTS
from .publish import published
from .scans import Axis
from .typing import ResultType, of_pair, of_x


@of_x
@published(
    WEIGHTS,
    ignore_na="A missing element (NaN, masked or null) does not age the sum.",
    exclusive="Each result covers only earlier elements.\n"
    "With `times` it is the sum of the rows of earlier times, decayed to the row's own.",
)
def ewm_sum(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The exponentially weighted sum of all values so far, in which a new one has the weight 1.

    With `times`, it decays to each row's own time. Before the first value it is missing.

    >>> ascan.ewm_sum([4, 8, np.nan], alpha=0.5)
    array([ 4., 10.,  5.])
    """


@of_x
@published(WEIGHTS)
def ewm_mean(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The exponentially weighted mean of all values so far.

    >>> ascan.ewm_mean([4, 8, 2], alpha=0.5, adjust=False)
    array([4., 6., 4.])
    """


@of_x
@published(WEIGHTS)
def ewm_var(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    bias: bool = False,
) -> Any:
    """The exponentially weighted variance of all values so far.

    >>> ascan.ewm_var([1, np.nan, 4], alpha=0.6)
    array([nan, nan, 4.5])
    """


@of_x
@published(WEIGHTS)
def ewm_std(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    bias: bool = False,
) -> Any:
    """The exponentially weighted standard deviation of all values so far.

    >>> ascan.ewm_std([1, 5], alpha=0.5, adjust=False, bias=True)
    array([0., 2.])
    """


@of_pair
@published(WEIGHTS)
def ewm_cov(
    x: Any,
    y: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    bias: bool = False,
) -> Any:
    """The exponentially weighted covariance of `x` and `y` so far.

    >>> ascan.ewm_cov([1, 3], [4, 0], span=3)
    array([nan, -4.])
    """


@of_pair
@published(WEIGHTS)
def ewm_corr(
    x: Any,
    y: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    alpha: float | None = None,
    span: float | None = None,
    com: float | None = None,
    halflife: Any = None,
    times: Any = None,
    adjust: bool = True,
    ignore_na: bool = False,
    min_periods: int = 0,
    exclusive: bool = False,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """The exponentially weighted correlation of `x` and `y`: in [-1, 1], or NaN if a side is flat.

    >>> ascan.ewm_corr([1, 3], [4, 0], span=3)
    array([nan, -1.])
    """
