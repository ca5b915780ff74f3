"""Finds the adapter for a request's operands, and imports it when its container is first met."""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from .._operations import OPERATIONS
from .._request import Reduce, Request, Scan
from .._types import PLAIN

# The library, its container and the adapter, in order of precedence.
Adapters = list[tuple[str, str, str]]


# An adapter may add a quick way for the commonest scans of its container, by the exact type of x.
# It takes a request's fields, and gives NotImplemented for any that needs the long way.
SHORTCUTS: dict[type, Callable[[tuple[Any, ...]], Any]] = {}


def find_adapter(adapters: Adapters, request: Request) -> ModuleType | None:
    operands = [operand for operand in _operands(request) if type(operand) not in PLAIN]
    for library, container, adapter in adapters:
        kind = getattr(sys.modules.get(library), container, ())
        for operand in operands:
            if isinstance(operand, kind):
                return import_module(f"{__package__}.{adapter}")
    return None


def try_shortcut(fields: tuple[Any, ...]) -> Any:
    if _is_dynamo_tracing() or (shortcut := SHORTCUTS.get(type(fields[1]))) is None:
        return NotImplemented
    return shortcut(fields)


def _is_dynamo_tracing() -> bool:
    # Another thread may be halfway through importing PyTorch.
    compiler = getattr(sys.modules.get("torch"), "compiler", None)
    return compiler is not None and compiler.is_dynamo_compiling()


def is_compiling(request: Request) -> bool:
    return _is_dynamo_tracing() and any(
        isinstance(operand, sys.modules["torch"].Tensor) for operand in _operands(request)
    )


def _operands(request: Request) -> list[Any]:
    if isinstance(request, Scan):
        return [*OPERATIONS[request.function].operands(request).values(), request.out]
    if isinstance(request, Reduce):
        return [request.x, request.out]
    return [request.a, request.b, request.out]
