"""Derivatives of add, subtract, multiply and divide."""

from typing import Any

import torch
from torch import Tensor

from ...._arithmetic import add, divide, multiply
from ...._request import Binary
from ..calls import Tensors
from .casts import cast, unbroadcast, working_type


def backward(request: Binary, grad: Tensor, wanted: list[str]) -> Tensors:
    conjugate = request._replace(a=request.a.conj(), b=request.b.conj())
    grads = {name: _times_partial(conjugate, name, grad, grad.dtype) for name in wanted}
    return {name: unbroadcast(one, getattr(request, name).shape) for name, one in grads.items()}


def forward(request: Binary, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    terms = [_times_partial(request, name, one, dtype) for name, one in tangents.items()]
    # A copy, since a change in place to the result would otherwise reach an operand's tangent.
    total: Tensor = add(*terms) if len(terms) > 1 else terms[0].clone()
    return total


def _times_partial(request: Binary, name: str, change: Tensor, dtype: torch.dtype) -> Any:
    """`change` times the derivative with respect to the operand `name`."""
    if request.function in ("add", "subtract"):
        return -change if (request.function, name) == ("subtract", "b") else change
    types = dtype, working_type(dtype)
    a, b, change = cast(request.a, *types), cast(request.b, *types), cast(change, types[1])
    if request.function == "multiply":
        return multiply(change, b if name == "a" else a)
    if name == "a":
        return divide(change, b)
    # Never b * b, which leaves the range long before the derivative does.
    return multiply(divide(change, -b), divide(a, b))
