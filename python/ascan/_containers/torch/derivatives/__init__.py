"""The derivative of each function, made of ascan's own calls and so differentiable in its turn.

Each kind of request has a module with `backward`, for gradients, and `forward`, for a tangent.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...._request import Binary, Reduce, Request, Scan
from ..calls import Tensors, operands_of, updated
from ..views import to_tensor
from . import arithmetic, reductions, scans
from .casts import cast, is_inexact

__all__ = ["backward", "forward", "is_inexact", "unread_operands"]

_RULES: dict[type, Any] = {Scan: scans, Reduce: reductions, Binary: arithmetic}


def unread_operands(request: Request) -> tuple[str, ...]:
    """Those of which a derivative needs only the shape and the type."""
    unread: tuple[str, ...] = _RULES[type(request)].unread_operands(request)
    return unread


def backward(request: Request, grad: Tensor, wanted: list[str]) -> Tensors:
    """The gradients of the wanted operands, in their order, shapes and types."""
    request = _on_tensors(request)
    # These are not the caller's operations, and PyTorch's own gradients raise no warnings.
    with np.errstate(all="ignore"):
        smooth = [name for name in wanted if name != "reset"]
        grads = _RULES[type(request)].backward(request, grad, smooth) if smooth else {}
    operands = operands_of(request)
    return {
        name: cast(grads[name], operands[name].dtype).reshape(operands[name].shape)
        if name in grads
        else torch.zeros_like(operands[name])
        for name in wanted
    }


def forward(request: Request, tangents: Tensors, shape: torch.Size, dtype: torch.dtype) -> Tensor:
    """The tangent of a result of that shape and type."""
    smooth = {name: tangent for name, tangent in tangents.items() if name != "reset"}
    if not smooth or not shape.numel():
        return torch.zeros(shape, dtype=dtype, device="cpu")
    with np.errstate(all="ignore"):
        tangent = _RULES[type(request)].forward(_on_tensors(request), smooth, dtype)
    return cast(tangent, dtype).expand(shape)


def _on_tensors(request: Request) -> Request:
    operands = operands_of(request)
    return updated(request, {name: _as_tensor(value) for name, value in operands.items()})


def _as_tensor(value: Any) -> Tensor:
    # A Python integer may be too large for any integer type.
    return to_tensor(float(value) if type(value) is int else value)
