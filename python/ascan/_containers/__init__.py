"""Sends a request to the adapter for its container.

An adapter unwraps the operands, sends the request on, and wraps the result. Containers with labels
may hold the others, as a DataArray does a Dask array, so they send it to `unlabelled`.
"""

from functools import partial

from . import unlabelled
from .dispatch import send

_ADAPTERS = [
    ("xarray", "DataArray", "xarray"),
    ("pandas", "DataFrame", "pandas"),
    ("pandas", "Series", "pandas"),
    *unlabelled.ADAPTERS,
]

scan = partial(send, _ADAPTERS, "scan")
reduce = partial(send, _ADAPTERS, "reduce")
binary = partial(send, _ADAPTERS, "binary")
