"""Finds the adapter for a request's operands, and imports it when its container is first met."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from .._operations import OPERATIONS
from .._request import Reduce, Request, Scan
from .._types import PLAIN

# The library, its container and the adapter, in order of precedence.
Adapters = list[tuple[str, str, str]]


def find_adapter(adapters: Adapters, request: Request) -> ModuleType | None:
    operands = [operand for operand in _operands(request) if type(operand) not in PLAIN]
    for library, container, adapter in adapters:
        kind = getattr(sys.modules.get(library), container, ())
        for operand in operands:
            if isinstance(operand, kind):
                return import_module(f"{__package__}.{adapter}")
    return None


def is_compiling(request: Request) -> bool:
    torch = sys.modules.get("torch")
    # Another thread may be halfway through importing it.
    compiler = getattr(torch, "compiler", None)
    return (
        compiler is not None
        and torch is not None
        and compiler.is_dynamo_compiling()
        and any(isinstance(operand, torch.Tensor) for operand in _operands(request))
    )


def _operands(request: Request) -> list[Any]:
    if isinstance(request, Scan):
        return [*OPERATIONS[request.function].operands(request).values(), request.out]
    if isinstance(request, Reduce):
        return [request.x, request.out]
    return [request.a, request.b, request.out]
