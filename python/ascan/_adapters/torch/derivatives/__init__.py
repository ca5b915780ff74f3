"""The derivative of each function, made of ascan's own calls and so differentiable in its turn.

Each kind of call has a module with `backward`, for gradients, and `forward`, for a tangent.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...._ops.calls import Arithmetic, Reduction
from ..calls import Call, Scan, Tensors, operands_of
from . import arithmetic, fused, lags, reductions, scans
from .casts import cast, is_inexact
from .scans import is_plain_sum, summed_back
from .steps import has_rule

__all__ = [
    "backward",
    "forward",
    "has_rule",
    "is_inexact",
    "is_plain_sum",
    "reads_result",
    "summed_back",
    "unread_operands",
]

_RULES: dict[type, Any] = {Scan: scans, Reduction: reductions, Arithmetic: arithmetic}
_FLAGS = ("reset", "by")


def _rules(call: Call) -> Any:
    return lags if isinstance(call, Scan) and call.operation.is_lag else _RULES[type(call)]


def unread_operands(call: Call) -> tuple[str, ...]:
    """Those of which a derivative needs only the shape and the type."""
    unread: tuple[str, ...] = _rules(call).unread_operands(call)
    return unread


def reads_result(call: Call) -> bool:
    """Whether a backward pass is quicker if it has the result."""
    return isinstance(call, Scan) and fused.applies(call) and call.inputs[1].requires_grad


def backward(call: Call, grad: Tensor, wanted: list[str], result: Tensor | None) -> Tensors:
    """The gradients of the wanted operands, in their order, shapes and types."""
    # These are not the caller's operations, and PyTorch's own gradients raise no warnings.
    with np.errstate(all="ignore"):
        smooth = [name for name in wanted if name not in _FLAGS]
        if isinstance(call, Scan) and fused.can_serve(call, grad, smooth):
            grads = fused.backward(call, grad, smooth, result)
        else:
            grads = _rules(call).backward(call, grad, smooth) if smooth else {}
    operands = operands_of(call)
    return {
        name: cast(grads[name], operands[name].dtype).reshape(operands[name].shape)
        if name in grads
        else torch.zeros_like(operands[name])
        for name in wanted
    }


def forward(call: Call, tangents: Tensors, shape: torch.Size, dtype: torch.dtype) -> Tensor:
    """The tangent of a result of that shape and type."""
    smooth = {name: tangent for name, tangent in tangents.items() if name not in _FLAGS}
    if not smooth or not shape.numel():
        return torch.zeros(shape, dtype=dtype, device="cpu")
    with np.errstate(all="ignore"):
        tangent = _rules(call).forward(call, smooth, dtype)
    return cast(tangent, dtype).expand(shape)
