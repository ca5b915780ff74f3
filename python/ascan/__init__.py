"""Prefix scans for NumPy arrays: as fast as a copy, rounded once, and the same bits everywhere."""

from ml_dtypes import bfloat16

from ._api.arithmetic import add, divide, multiply, subtract
from ._api.lags import diff, shift
from ._api.orders import (
    rolling_argmax,
    rolling_argmin,
    rolling_median,
    rolling_quantile,
    rolling_rank,
)
from ._api.reductions import prod, sum
from ._api.scans import cumargmax, cumargmin, cummax, cummin, cumprod, cumsum, linrec, logcumsumexp
from ._api.steps import bounded_cumsum, cumcount, cummean, cumstd, cumvar, ffill
from ._api.totals import total
from ._api.users import step
from ._api.weights import ewm_corr, ewm_cov, ewm_mean, ewm_std, ewm_sum, ewm_var
from ._api.windows import (
    rolling_corr,
    rolling_count,
    rolling_cov,
    rolling_kurt,
    rolling_max,
    rolling_mean,
    rolling_min,
    rolling_skew,
    rolling_slope,
    rolling_std,
    rolling_sum,
    rolling_var,
)
from ._base.runtime import get_num_threads, info, set_num_threads
from ._inputs.groups import Groups
from ._stream.stream import Stream
from ._version import __version__

__all__ = [
    "Groups",
    "Stream",
    "__version__",
    "add",
    "bfloat16",
    "bounded_cumsum",
    "cumargmax",
    "cumargmin",
    "cumcount",
    "cummax",
    "cummean",
    "cummin",
    "cumprod",
    "cumstd",
    "cumsum",
    "cumvar",
    "diff",
    "divide",
    "ewm_corr",
    "ewm_cov",
    "ewm_mean",
    "ewm_std",
    "ewm_sum",
    "ewm_var",
    "ffill",
    "get_num_threads",
    "info",
    "linrec",
    "logcumsumexp",
    "multiply",
    "prod",
    "rolling_argmax",
    "rolling_argmin",
    "rolling_corr",
    "rolling_count",
    "rolling_cov",
    "rolling_kurt",
    "rolling_max",
    "rolling_mean",
    "rolling_median",
    "rolling_min",
    "rolling_quantile",
    "rolling_rank",
    "rolling_skew",
    "rolling_slope",
    "rolling_std",
    "rolling_sum",
    "rolling_var",
    "set_num_threads",
    "shift",
    "step",
    "subtract",
    "sum",
    "total",
]
