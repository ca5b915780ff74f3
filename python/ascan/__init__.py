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
    "ffill",
    "get_num_threads",
    "info",
    "linrec",
    "logcumsumexp",
    "multiply",
    "prod",
    "set_num_threads",
    "subtract",
    "sum",
]
