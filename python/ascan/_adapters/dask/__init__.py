"""Dask arrays: a call is checked at once, and becomes a graph of calls on blocks."""

from . import operators, reductions, scans
from .classes import for_both_classes

arithmetic = for_both_classes(operators.arithmetic)
reduce = for_both_classes(reductions.reduce)
scan = for_both_classes(scans.scan)
