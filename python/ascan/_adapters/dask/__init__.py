"""Dask arrays: a call is checked at once, and becomes a graph of calls on blocks.

Series and DataFrames have their own adapter in `frames`, which builds on this one.
"""

from ..._base.versions import require

require("dask")

from . import operators, reductions, scans  # noqa: E402
from .classes import for_both_classes  # noqa: E402

arithmetic = for_both_classes(operators.arithmetic)
reduce = for_both_classes(reductions.reduce)
scan = for_both_classes(scans.scan)
total = for_both_classes(scans.total)
