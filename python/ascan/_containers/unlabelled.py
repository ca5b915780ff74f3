"""Sends a request to the adapter for a container that holds no other, or to plain arrays."""

from functools import partial
from typing import Any

from .. import _arrays, _meanings
from .._request import Request
from .dispatch import find_adapter

_ADAPTERS = [
    ("dask.array", "Array", "dask"),
    ("dask.array.core", "Array", "dask"),  # another class, where Dask plans its queries
    ("torch", "Tensor", "torch"),
    ("numpy.ma", "MaskedArray", "masked"),
]


def _send(method: str, request: Request) -> Any:
    _meanings.check(request)
    return getattr(find_adapter(_ADAPTERS, request) or _arrays, method)(request)


scan = partial(_send, "scan")
reduce = partial(_send, "reduce")
binary = partial(_send, "binary")
