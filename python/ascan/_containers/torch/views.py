"""Tensors as arrays and arrays as tensors, sharing their memory."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _arrays
from ..._request import Reduce, Request, Scan
from ..._types import WIDE, Array, DType, in_native_order
from .calls import tensors_of, updated

_TORCH_TYPES: dict[DType, torch.dtype] = {dtype: getattr(torch, dtype.name) for dtype in WIDE}
_NUMPY_TYPES = {theirs: ours for ours, theirs in _TORCH_TYPES.items()}
_BFLOAT16 = _NUMPY_TYPES[torch.bfloat16]


def numpy_type(dtype: torch.dtype, argument: str) -> DType:
    if dtype not in _NUMPY_TYPES:
        raise TypeError(f"{argument} has type {dtype}, which ascan does not support")
    return _NUMPY_TYPES[dtype]


def torch_type(dtype: DType, argument: str) -> torch.dtype:
    if dtype not in _TORCH_TYPES:
        raise TypeError(f"{argument} has type {dtype}, which a tensor cannot hold")
    return _TORCH_TYPES[dtype]


def check_tensor(tensor: Tensor, argument: str) -> None:
    if not tensor.is_cpu:
        raise TypeError(f"{argument} is on the device '{tensor.device}', but ascan runs on the CPU")
    if tensor.is_nested or tensor.layout != torch.strided:
        kind = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(f"{argument} is a {kind} tensor, but ascan takes only dense ones")
    numpy_type(tensor.dtype, argument)


def to_array(tensor: Tensor) -> Array:
    """A view, unless a conjugation or negation is still pending."""
    if tensor.dtype == torch.bfloat16:
        return tensor.detach().resolve_neg().view(torch.int16).numpy(force=True).view(_BFLOAT16)
    return tensor.numpy(force=True)


def to_tensor(value: Any) -> Tensor:
    """A view, unless the value is read-only or laid out as no tensor can be."""
    if isinstance(value, Tensor):
        return value
    array = np.asarray(value)
    dtype = in_native_order(array.dtype)
    torch_type(dtype, "the result")
    if not (array.flags.behaved and array.dtype.isnative) or any(
        stride < 0 or stride % array.itemsize for stride in array.strides
    ):
        array = array.astype(dtype)
    if dtype == _BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    # NumPy has two names for a 64-bit integer, and PyTorch knows only one of the unsigned.
    return torch.from_numpy(array.view(dtype.str))


def send_on(request: Request) -> Any:
    if isinstance(request, Scan):
        return _arrays.scan(request)
    if isinstance(request, Reduce):
        return _arrays.reduce(request)
    return _arrays.binary(request)


def evaluate(request: Request) -> Tensor:
    """Runs a request on views of its tensors, unseen by autograd."""
    arrays = {name: to_array(tensor) for name, tensor in tensors_of(request).items()}
    out: Tensor | None = request.out
    if out is None:
        return to_tensor(send_on(updated(request, arrays)))
    steps = zip(out.shape, out.stride(), strict=True)
    if out.numel() and any(size > 1 and not stride for size, stride in steps):
        raise ValueError("out is an expanded tensor, whose elements share their memory")
    # First, since a floating-point error is raised only after `out` has been written.
    torch.autograd.graph.increment_version(out)
    written = send_on(updated(request, arrays))
    if out.is_conj() or out.is_neg():
        out.copy_(to_tensor(written))
    return out
