"""Asks what PyTorch is doing around a call. Its private names are used here and nowhere else."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

import torch
from torch import Tensor
from torch.autograd import forward_ad


def is_traced() -> bool:
    """Whether operators are being recorded, perhaps on tensors that have no data."""
    return torch._C._len_torch_dispatch_stack() > 0 or torch._C._is_tracing()


def is_transformed() -> bool:
    """Whether tensors may be the wrappers of `torch.func`, whose data cannot be read."""
    return torch._C._are_functorch_transforms_active()


def unpack(tensor: Tensor) -> tuple[Tensor, Tensor | None]:
    """The value and its tangent. A compiled graph enters the only level without telling Python."""
    value, tangent = forward_ad.unpack_dual(tensor, level=0)  # type: ignore[no-untyped-call]
    return value, tangent


def is_tracked(tensors: Iterable[Tensor]) -> bool:
    """Whether a result of these tensors may be differentiated, in either mode."""
    recording = torch.is_grad_enabled()
    return is_transformed() or any(
        (recording and tensor.requires_grad) or unpack(tensor)[1] is not None for tensor in tensors
    )


def forward_mode() -> AbstractContextManager[None]:
    """PyTorch turns forward mode off in a `jvp`, which makes a nested one a silent zero."""
    return forward_ad._set_fwd_grad_enabled(True)
