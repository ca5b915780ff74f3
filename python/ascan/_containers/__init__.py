"""Sends a request to the adapter for its container.

An adapter is imported when its container is first met. It unwraps the operands, sends the request
here again, and wraps the result; so containers may nest, as a Dask array does in a DataArray.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from .._arrays.binary import binary as array_binary
from .._arrays.reduce import reduce as array_reduce
from .._arrays.scan import scan as array_scan
from .._request import Binary, Reduce, Scan

# The library, its container and the adapter. Those that can hold the others come first.
_ADAPTERS = [
    ("xarray", "DataArray", "xarray"),
    ("pandas", "DataFrame", "pandas"),
    ("pandas", "Series", "pandas"),
    ("dask.array", "Array", "dask"),
    ("torch", "Tensor", "torch"),
    ("numpy.ma", "MaskedArray", "masked"),
]

_PLAIN = {type(None), np.ndarray, bool, int, float, complex, list}


def _is_compiling(operands: list[Any]) -> bool:
    torch = sys.modules.get("torch")
    # Another thread may be halfway through importing it.
    compiler = getattr(torch, "compiler", None)
    return (
        compiler is not None
        and torch is not None
        and compiler.is_dynamo_compiling()
        and any(isinstance(operand, torch.Tensor) for operand in operands)
    )


def _find_adapter(operands: Iterable[Any]) -> Any:
    others = [operand for operand in operands if type(operand) not in _PLAIN]
    if not others:
        return None
    if _is_compiling(others):
        # torch.compile can follow an import statement, but not the search below.
        from .torch import compiled

        return compiled
    for library, container, adapter in _ADAPTERS:
        kind = getattr(sys.modules.get(library), container, ())
        if any(isinstance(operand, kind) for operand in others):
            return import_module(f".{adapter}", __name__)
    return None


def scan(request: Scan) -> Any:
    adapter = _find_adapter((request.x, request.gate, request.out))
    return (adapter.scan if adapter else array_scan)(request)


def reduce(request: Reduce) -> Any:
    adapter = _find_adapter((request.x, request.out))
    return (adapter.reduce if adapter else array_reduce)(request)


def binary(request: Binary) -> Any:
    adapter = _find_adapter((request.a, request.b, request.out))
    return (adapter.binary if adapter else array_binary)(request)
