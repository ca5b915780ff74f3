"""Dask arrays: a request is checked at once, and becomes a graph of requests on blocks."""

from .arithmetic import binary
from .reductions import reduce
from .scans import scan

__all__ = ["binary", "reduce", "scan"]
