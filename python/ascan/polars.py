"""Importing this gives Polars' expressions and Series the namespace `.ascan`.

That has a method for each scan, window and weight, with the column as its `x`. The module has no
public names.
"""

from ._api import polars as _methods

__all__: list[str] = []

_methods.register()
