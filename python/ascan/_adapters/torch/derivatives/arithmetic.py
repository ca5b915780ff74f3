"""Derivatives of add, subtract, multiply and divide."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ...._ops.calls import Arithmetic
from ..calls import Tensors
from .casts import cast, unbroadcast, working_type
from .functions import add, divide, multiply

# The derivatives that are constant.
_SIGNS = {"add": {"a": 1, "b": 1}, "subtract": {"a": 1, "b": -1}}
# The others, each as a function of a, b and a change to the operand.
_PARTIALS: dict[tuple[str, str], Callable[[Tensor, Tensor, Tensor], Any]] = {
    ("multiply", "a"): lambda a, b, change: multiply(change, b),
    ("multiply", "b"): lambda a, b, change: multiply(change, a),
    ("divide", "a"): lambda a, b, change: divide(change, b),
    # Never b * b, which leaves the range long before the derivative does.
    ("divide", "b"): lambda a, b, change: multiply(divide(change, -b), divide(a, b)),
}


def unread_operands(call: Arithmetic) -> tuple[str, ...]:
    return ("a", "b") if call.function in _SIGNS else ()


def backward(call: Arithmetic, grad: Tensor, wanted: list[str]) -> Tensors:
    conjugate = call._replace(a=call.a.conj(), b=call.b.conj())
    grads = {name: _times_partial(conjugate, name, grad, grad.dtype) for name in wanted}
    return {name: unbroadcast(one, getattr(call, name).shape) for name, one in grads.items()}


def forward(call: Arithmetic, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    terms = [_times_partial(call, name, one, dtype) for name, one in tangents.items()]
    # A copy, since a change in place to the result would otherwise reach an operand's tangent.
    total: Tensor = add(*terms) if len(terms) > 1 else terms[0].clone()
    return total


def _times_partial(call: Arithmetic, name: str, change: Tensor, dtype: torch.dtype) -> Any:
    """`change` times the derivative with respect to the operand `name`."""
    if call.function in _SIGNS:
        return change if _SIGNS[call.function][name] > 0 else -change
    types = dtype, working_type(dtype)
    a, b, change = cast(call.a, *types), cast(call.b, *types), cast(change, types[1])
    return _PARTIALS[call.function, name](a, b, change)
