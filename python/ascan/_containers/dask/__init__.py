"""Dask arrays: a request is checked at once, and becomes a graph of requests on blocks."""

from . import arithmetic, reductions, scans
from .classes import for_both_classes

binary = for_both_classes(arithmetic.binary)
reduce = for_both_classes(reductions.reduce)
scan = for_both_classes(scans.scan)
