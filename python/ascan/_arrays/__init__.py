"""Calls on NumPy's arrays, where every adapter ends up. Anything else is first made an array."""

from .arithmetic import arithmetic
from .operands import aligned
from .reductions import reduce, reduced_type, without_gaps
from .scans import (
    result_type,
    round_into,
    scan,
    scan_nullable,
    total,
    with_foreign_cast,
    without_lone_run,
)

__all__ = [
    "aligned",
    "arithmetic",
    "reduce",
    "reduced_type",
    "result_type",
    "round_into",
    "scan",
    "scan_nullable",
    "total",
    "with_foreign_cast",
    "without_gaps",
    "without_lone_run",
]
