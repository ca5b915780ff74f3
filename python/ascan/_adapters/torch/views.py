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
from . import modes
from .calls import Call, Scan, tensors_of, updated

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


def check_storage(tensors: Sequence[Tensor]) -> None:
    for tensor in tensors:
        if not tensor.untyped_storage().nbytes() and tensor.numel():
            raise ValueError("a tensor's storage has been freed")


def to_array(tensor: Tensor) -> Array:
    """A view of an ordinary tensor. Its own `numpy` would forbid resizing its storage for ever."""
    check_storage([tensor])
    array: Array = _core.views([tensor])[0]
    return array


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


def _allocate(tensors: Sequence[Tensor], shape: Shape, dtype: DType) -> Tensor:
    return empty(tensors, shape, torch_type(dtype, "the result"))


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


def can_view(tensors: list[Tensor]) -> bool:
    """Whether a call may run on arrays that view them, with nothing else to do or to refuse."""
    if not modes.is_unwatched(tensors):
        return False
    for tensor in tensors:
        if tensor.dtype not in TYPES or not tensor.untyped_storage().nbytes():
            return False
    return True


def evaluate(call: Call, numbers: Collection[str] = (), state: State | None = None) -> Tensor:
    """Runs on views of the tensors. Some of arithmetic may stand for Python numbers."""
    if isinstance(call, Scan):
        kernel, inputs, frame, out = call
        models = [one for one in (*inputs, *frame, out) if isinstance(one, Tensor)]
        check_storage(models)
        target = None if out is None else to_array(out)
        arguments = kernel, _core.views(inputs), _core.views(frame), target, state
        return _run(_arrays.scan, arguments, models, out)
    tensors = tensors_of(call)
    arrays = {
        name: to_array(one).item() if name in numbers else to_array(one)
        for name, one in tensors.items()
    }
    function = _arrays.reduce if isinstance(call, Reduction) else _arrays.arithmetic
    return _run(function, (updated(call, arrays),), [*tensors.values()], call.out)


def _run(function: Any, arguments: tuple[Any, ...], models: list[Tensor], out: Any) -> Tensor:
    if out is not None:
        # First, since a floating-point error is raised only after `out` has been written.
        torch.autograd.graph.increment_version(out)
        function(*arguments)
        return cast(Tensor, out)
    return as_result(_core.allocating(models, function, arguments), models)


def as_result(result: Any, models: list[Tensor]) -> Tensor:
    if isinstance(owner := getattr(result, "base", None), Tensor):
        return owner
    # Reductions, and what has gone through NumPy, are in its memory.
    result = np.asarray(result)
    copy = _allocate(models, result.shape, result.dtype)
    _core.view_new(copy)[...] = result
    return copy


_core.use_tensors(Tensor, can_view, torch.empty_like, _allocate)
