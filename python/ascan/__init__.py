"""Prefix scans for NumPy arrays: as fast as a copy, rounded once, and the same bits everywhere."""

from ml_dtypes import bfloat16

from ._arithmetic import add, divide, multiply, subtract
from ._groups import Groups
from ._loops import bounded_cumsum, cumcount, cummean, cumstd, cumvar, ffill
from ._reductions import prod, sum
from ._runtime import get_num_threads, info, set_num_threads
from ._scans import cumargmax, cumargmin, cummax, cummin, cumprod, cumsum, linrec, logcumsumexp
from ._stream import Stream
from ._version import __version__
from ._weights import ewm_corr, ewm_cov, ewm_mean, ewm_std, ewm_var
from ._windows import (
    rolling_corr,
    rolling_cov,
    rolling_max,
    rolling_mean,
    rolling_min,
    rolling_std,
    rolling_sum,
    rolling_var,
)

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
    "divide",
    "ewm_corr",
    "ewm_cov",
    "ewm_mean",
    "ewm_std",
    "ewm_var",
    "ffill",
    "get_num_threads",
    "info",
    "linrec",
    "logcumsumexp",
    "multiply",
    "prod",
    "rolling_corr",
    "rolling_cov",
    "rolling_max",
    "rolling_mean",
    "rolling_min",
    "rolling_std",
    "rolling_sum",
    "rolling_var",
    "set_num_threads",
    "subtract",
    "sum",
]
