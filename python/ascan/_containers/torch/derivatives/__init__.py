"""The derivative of each function, made of ascan's own calls and so differentiable in its turn.

Each kind of request has a module with `backward`, for gradients, and `forward`, for a tangent.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...._request import Binary, Reduce, Request, Scan
from ..calls import Tensors, operands_of
from . import arithmetic, fused, reductions, scans
from .casts import cast, is_inexact
from .scans import is_plain_sum, summed_back

__all__ = [
    "backward",
    "forward",
    "is_inexact",
    "is_plain_sum",
    "reads_result",
    "summed_back",
    "unread_operands",
]

_RULES: dict[type, Any] = {Scan: scans, Reduce: reductions, Binary: arithmetic}
_FLAGS = ("reset", "by")


def unread_operands(request: Request) -> tuple[str, ...]:
    """Those of which a derivative needs only the shape and the type."""
    unread: tuple[str, ...] = _RULES[type(request)].unread_operands(request)
    return unread


def reads_result(request: Request) -> bool:
    """Whether a backward pass is quicker if it has the result."""
    return isinstance(request, Scan) and fused.applies(request) and request.own[0].requires_grad


def backward(request: Request, grad: Tensor, wanted: list[str], result: Tensor | None) -> Tensors:
    """The gradients of the wanted operands, in their order, shapes and types."""
    # These are not the caller's operations, and PyTorch's own gradients raise no warnings.
    with np.errstate(all="ignore"):
        smooth = [name for name in wanted if name not in _FLAGS]
        if isinstance(request, Scan) and fused.can_serve(request, grad, smooth):
            grads = fused.backward(request, grad, smooth, result)
        else:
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
    smooth = {name: tangent for name, tangent in tangents.items() if name not in _FLAGS}
    if not smooth or not shape.numel():
        return torch.zeros(shape, dtype=dtype, device="cpu")
    with np.errstate(all="ignore"):
        tangent = _RULES[type(request)].forward(request, smooth, dtype)
    return cast(tangent, dtype).expand(shape)
