"""The signatures and documentation of the exponentially weighted statistics."""

from typing import Any

from ._route import scan
from ._scans import Axis
from ._typing import ResultType, of_pair, of_x


@of_x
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
    """The exponentially weighted mean of all values so far, computed in float64 and rounded once.

    Each element multiplies the earlier weights by 1 - alpha. Give one of `alpha`, `span` (alpha =
    2 / (span + 1)), `com` (1 / (1 + com)) and `halflife`. With `times`, `halflife` is a duration. A
    new value has the weight 1, or without `adjust` the share alpha. A missing element repeats the
    result before it, and ages the weights unless `ignore_na`. With fewer than `min_periods` values
    the result is missing. Above rank 1, `axis` is required. The rest is as for `cumsum`.

    >>> ascan.ewm_mean([4, 8, 2], alpha=0.5, adjust=False)
    array([4., 6., 4.])
    """
    return scan(
        "ewm_mean", x, (alpha, span, com, halflife, adjust, ignore_na, min_periods),
        axis, dtype, out,
        exclusive, reverse, False, None, reset, offsets, "skip", by, times,
    )  # fmt: skip


@of_x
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

    Unless `bias`, it is divided by 1 less the sum of the values' squared shares. The rest is as for
    `ewm_mean`.

    >>> ascan.ewm_var([1, np.nan, 4], alpha=0.6)
    array([nan, nan, 4.5])
    """
    return scan(
        "ewm_var", x, (alpha, span, com, halflife, adjust, ignore_na, min_periods, bias),
        axis, dtype, out,
        exclusive, reverse, False, None, reset, offsets, "skip", by, times,
    )  # fmt: skip


@of_x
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
    """The exponentially weighted standard deviation: the square root of `ewm_var`.

    >>> ascan.ewm_std([1, 5], alpha=0.5, adjust=False, bias=True)
    array([0., 2.])
    """
    return scan(
        "ewm_std", x, (alpha, span, com, halflife, adjust, ignore_na, min_periods, bias),
        axis, dtype, out,
        exclusive, reverse, False, None, reset, offsets, "skip", by, times,
    )  # fmt: skip


@of_pair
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
    """The exponentially weighted covariance of `x` and `y`, which broadcast together.

    A pair is missing if either side is. The rest is as for `ewm_var`.

    >>> ascan.ewm_cov([1, 3], [4, 0], span=3)
    array([nan, -4.])
    """
    return scan(
        "ewm_cov", x, (y, alpha, span, com, halflife, adjust, ignore_na, min_periods, bias),
        axis, dtype, out,
        exclusive, reverse, False, None, reset, offsets, "skip", by, times,
    )  # fmt: skip


@of_pair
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

    The rest is as for `ewm_cov`.

    >>> ascan.ewm_corr([1, 3], [4, 0], span=3)
    array([nan, -1.])
    """
    return scan(
        "ewm_corr", x, (y, alpha, span, com, halflife, adjust, ignore_na, min_periods),
        axis, dtype, out,
        exclusive, reverse, False, None, reset, offsets, "skip", by, times,
    )  # fmt: skip
