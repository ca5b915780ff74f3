"""Prefix scans for NumPy arrays: as fast as a copy, rounded once, and the same bits everywhere."""

from ml_dtypes import bfloat16

from ._runtime import get_num_threads, info, set_num_threads
from ._scans import cumargmax, cumargmin, cummax, cummin, cumprod, cumsum, linrec, logcumsumexp
from ._stream import Stream
from ._version import __version__

__all__ = [
    "Stream",
    "__version__",
    "bfloat16",
    "cumargmax",
    "cumargmin",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "get_num_threads",
    "info",
    "linrec",
    "logcumsumexp",
    "set_num_threads",
]
