"""Sends a request to the adapter for a container that holds no other."""

from functools import partial

from .dispatch import send

ADAPTERS = [
    ("dask.array", "Array", "dask"),
    ("torch", "Tensor", "torch"),
    ("numpy.ma", "MaskedArray", "masked"),
]

scan = partial(send, ADAPTERS, "scan")
reduce = partial(send, ADAPTERS, "reduce")
