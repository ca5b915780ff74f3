"""Finds the adapter for a request's operands, and imports it when its container is first met."""

import sys
from importlib import import_module
from typing import Any

from .. import _arrays
from .._operations import OPERATIONS
from .._request import Reduce, Request, Scan
from .._types import PLAIN

# The library, its container and the adapter, in order of precedence.
Adapters = list[tuple[str, str, str]]


def send(adapters: Adapters, method: str, request: Request) -> Any:
    others = [operand for operand in _operands(request) if type(operand) not in PLAIN]
    return getattr(_find_adapter(adapters, others) if others else _arrays, method)(request)


def _operands(request: Request) -> list[Any]:
    if isinstance(request, Scan):
        return [*OPERATIONS[request.function].operands(request).values(), request.out]
    if isinstance(request, Reduce):
        return [request.x, request.out]
    return [request.a, request.b, request.out]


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


def _find_adapter(adapters: Adapters, operands: list[Any]) -> Any:
    if _is_compiling(operands):
        # torch.compile can follow an import statement, but not the search below.
        from .torch import compiled

        return compiled
    for library, container, adapter in adapters:
        kind = getattr(sys.modules.get(library), container, ())
        if any(isinstance(operand, kind) for operand in operands):
            return import_module(f".{adapter}", __package__)
    return _arrays
