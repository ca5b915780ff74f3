"""Importing this gives Polars' expressions and Series the namespace `.ascan`. It has no public names.

The namespace has a method for each scan, window and weight, with the column as its `x`.
"""

from . import _polars_methods as _methods

__all__: list[str] = []

_methods.register()
