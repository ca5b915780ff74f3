"""Calls on NumPy's arrays, where every adapter ends up. Anything else is first made an array."""

from .arithmetic import arithmetic
from .reductions import reduce, reduced_type
from .scans import result_type, scan, scan_nullable

__all__ = ["arithmetic", "reduce", "reduced_type", "result_type", "scan", "scan_nullable"]
