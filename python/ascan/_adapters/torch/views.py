"""Tensors as arrays, and results in PyTorch's own memory."""

from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from ... import _arrays, _core
from ..._base.shapes import Shape
from ..._base.types import WIDE, Array, DType, in_native_order
from ..._ops.calls import Reduction
from ..._state.cursor import State
from .calls import Call, Scan, Tensors, updated

_TORCH_TYPES: dict[DType, torch.dtype] = {dtype: getattr(torch, dtype.name) for dtype in WIDE}
TYPES = {theirs: ours for ours, theirs in _TORCH_TYPES.items()}
_BFLOAT16 = TYPES[torch.bfloat16]


def numpy_type(dtype: torch.dtype, argument: str) -> DType:
    if dtype not in TYPES:
        raise TypeError(f"{argument} has type {dtype}, which ascan does not support")
    return TYPES[dtype]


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


def to_array(tensor: Tensor, is_new: bool = False) -> Array:
    """A view of an ordinary tensor. Its own `numpy` would forbid resizing its storage for ever."""
    address, dtype = tensor.data_ptr(), TYPES[tensor.dtype]
    if not is_new and not tensor.untyped_storage().nbytes() and tensor.numel():
        raise ValueError("a tensor's storage has been freed")
    return _core.view_memory(tensor, address, tensor.shape, tensor.stride(), dtype, is_new)


def empty(tensors: Sequence[Tensor], shape: Shape, dtype: torch.dtype) -> Tensor:
    """Room for a result, laid out as the first operand of that shape is."""
    for tensor in tensors:
        if len(own := tensor.shape) == len(shape) and own == shape:
            return (
                torch.empty_like(tensor)
                if tensor.dtype is dtype
                else torch.empty_like(tensor, dtype=dtype)
            )
    return tensors[0].new_empty(shape, dtype=dtype)


def allocate(tensors: Sequence[Tensor], shape: Shape, dtype: DType) -> Array:
    tensor = empty(tensors, shape, _TORCH_TYPES[dtype])
    return _core.view_memory(tensor, tensor.data_ptr(), shape, tensor.stride(), dtype, True)


def to_tensor(value: Any) -> Tensor:
    """A copy of an array, which may change before a backward pass reads it."""
    array = np.asarray(value)
    dtype = in_native_order(array.dtype)
    torch_type(dtype, "the result")
    array = array.astype(dtype)
    if dtype == _BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    # NumPy has two names for a 64-bit integer, and PyTorch knows only one of the unsigned.
    return torch.from_numpy(array.view(dtype.str))


def _on_arrays(call: Call, state: State | None) -> Any:
    if isinstance(call, Scan):
        return _arrays.scan(*call, state)
    return _arrays.reduce(call) if isinstance(call, Reduction) else _arrays.arithmetic(call)


def evaluate(
    call: Call, tensors: Tensors, numbers: Collection[str] = (), state: State | None = None
) -> Tensor:
    """Runs a call on views of its tensors. Some of those may stand for Python numbers."""
    arrays: dict[str, Any] = {name: to_array(tensor) for name, tensor in tensors.items()}
    for name in numbers:
        arrays[name] = arrays[name].item()
    out: Tensor | None = call.out
    if out is None:
        models = [*tensors.values()]
        result = _core.allocating(allocate, models, _on_arrays, (updated(call, arrays), state))
        if isinstance(owner := getattr(result, "base", None), Tensor):
            return owner
        result = np.asarray(result)
        torch_type(result.dtype, "the result")
        copy = allocate(models, result.shape, result.dtype)
        copy[...] = result
        return cast(Tensor, copy.base)
    # First, since a floating-point error is raised only after `out` has been written.
    torch.autograd.graph.increment_version(out)
    _on_arrays(updated(call, arrays), state)
    return out
