"""Calls on NumPy's arrays, where every adapter ends up. Anything else is first made an array."""

from .arithmetic import arithmetic
from .operands import aligned
from .reductions import reduce, reduced_type
from .scans import are_native, cast, result_type, scan, scan_nullable

__all__ = [
    "aligned",
    "are_native",
    "arithmetic",
    "cast",
    "reduce",
    "reduced_type",
    "result_type",
    "scan",
    "scan_nullable",
]
