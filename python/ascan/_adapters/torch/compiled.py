"""The adapter as `torch.compile` meets it. Apart from the rest, since Dynamo is slow to import.

Dynamo can follow neither C nor NumPy's types, so it records the call whole. The tracer behind it
then runs the ordinary adapter, and sees the operator.
"""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from ml_dtypes import bfloat16
from torch import Tensor

from ..._ops.registry import FUNCTIONS, REDUCTIONS
from . import modes, steps


def _recorded(name: str, *args: Any, **keywords: Any) -> Any:
    with modes.always_watched():
        return FUNCTIONS[name](*args, **keywords)


torch.compiler.allow_in_graph(_recorded)  # type: ignore[no-untyped-call]


@torch.compiler.disable  # type: ignore[untyped-decorator]
def outside_the_graph(function: Callable[..., Any], args: Any, keywords: Any) -> Any:
    return function(*args, **keywords)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _parameter_names(name: str) -> tuple[str, ...]:
    return tuple(inspect.signature(FUNCTIONS[name]).parameters)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _is_reduction(name: str) -> bool:
    return name in REDUCTIONS


def call(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    given = dict(zip(_parameter_names(name), args, strict=False)) | keywords
    # A graph has no place for a shape that depends on a tensor's value, nor for keys or times that
    # are no tensors. It holds weights as constants, which an array is not.
    by, times = given.get("by"), given.get("times")
    arrays = [*(by if isinstance(by, tuple) else [by]), times]
    fits = all(one is None or isinstance(one, Tensor) for one in arrays)
    fits = fits and isinstance(given.get("weights"), list | tuple | None)
    # Nor has it one for a length that depends on the keys.
    fits &= not _is_reduction(name) or (by is None and given.get("offsets") is None)
    has_tensor = any(isinstance(one, Tensor) for one in (*args, *keywords.values()))
    if not fits or not has_tensor or isinstance(given.get("axis"), Tensor):
        return outside_the_graph(FUNCTIONS[name], args, keywords)
    return _recorded(
        name, *map(_in_graph, args), **{key: _in_graph(one) for key, one in keywords.items()}
    )


@torch.compiler.disable  # type: ignore[untyped-decorator]
def step(function: Any, operands: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A user's step has no operator, so it takes no tensor of a graph."""
    if any(isinstance(one, Tensor) for one in operands):
        raise steps.refusal(function.__name__, "an operand")
    return function(*operands, **options)


def _in_graph(value: Any) -> Any:
    """A graph can hold NumPy's own types, but no other class."""
    return torch.bfloat16 if value is bfloat16 else value
