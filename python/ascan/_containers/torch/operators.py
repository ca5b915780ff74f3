"""The two operators that stand for a call and its gradients in a traced graph.

Both are opaque, and run the eager code when the graph does: so the bits are the same, and no
derivative has to cope with symbolic shapes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _core, _durations, _shapes
from ..._request import Binary, Reduce, Request, Scan
from . import derivatives, views
from .calls import Tensors, operands_of, scanned_operands, tensors_of, updated
from .stored import current_name, decode, encode


def evaluate(request: Request) -> Tensor:
    """The result. `out` gives it a shape and a type, but is not written."""
    result: Tensor = _call(*encode(request))
    return result


def backward(request: Request, grad: Tensor, wanted: list[str]) -> Tensors:
    return dict(zip(wanted, _gradients(*encode(request), grad, " ".join(wanted)), strict=True))


def _names(wanted: str) -> list[str]:
    return [current_name(name) for name in wanted.split()]


def _with_numbers(request: Request, numbers: list[str]) -> Request:
    return updated(request, {name: operands_of(request)[name].item() for name in numbers})


@torch.library.custom_op("ascan::call", mutates_args=())
def _call(text: str, tensors: Sequence[Tensor]) -> Tensor:
    request, numbers = decode(text, tensors)
    if request.out is not None:
        request = updated(request, {"out": torch.empty_like(request.out)})
        return views.evaluate(_with_numbers(request, numbers))
    result = views.evaluate(_with_numbers(request, numbers))
    return _laid_out(result, _empty(result.shape, result.dtype, tensors, "meta"))


@_call.register_fake
def _(text: str, tensors: Sequence[Tensor]) -> Tensor:
    request, numbers = decode(text, tensors)
    if request.out is not None:
        return torch.empty_like(request.out)
    return _empty(_result_shape(request), _result_type(request, numbers), tensors, "cpu")


@torch.library.custom_op("ascan::gradients", mutates_args=())
def _gradients(text: str, tensors: Sequence[Tensor], grad: Tensor, wanted: str) -> list[Tensor]:
    request = _with_numbers(*decode(text, tensors))
    taken = [grad]
    for name, one in derivatives.backward(request, grad, _names(wanted)).items():
        # An operator's results may share memory neither with its inputs nor with each other.
        is_shared = any(one.untyped_storage() is other.untyped_storage() for other in taken)
        promise = torch.empty_like(operands_of(request)[name], device="meta")
        taken.append(_laid_out(one.clone() if is_shared else one, promise))
    return taken[1:]


@_gradients.register_fake
def _(text: str, tensors: Sequence[Tensor], grad: Tensor, wanted: str) -> list[Tensor]:
    request, _ = decode(text, tensors)
    return [torch.empty_like(operands_of(request)[name]) for name in _names(wanted)]


def _empty(
    shape: Sequence[int], dtype: torch.dtype, tensors: Sequence[Tensor], device: str
) -> Tensor:
    """The layout that the graph is promised: that of an operand of the same shape, if any."""
    for tensor in tensors:
        if tensor.ndim == len(shape) and tensor.shape == tuple(shape):
            return torch.empty_like(tensor, dtype=dtype, device=device)
    return torch.empty(shape, dtype=dtype, device=device)


def _laid_out(result: Tensor, promise: Tensor) -> Tensor:
    if result.stride() == promise.stride() and not (result.storage_offset() or result.is_conj()):
        return result
    return torch.empty_like(promise, device="cpu").copy_(result)


def _result_shape(request: Request) -> tuple[int, ...]:
    if isinstance(request, Binary):
        return _shapes.broadcast(request.a.shape, request.b.shape)
    shape = tuple(request.x.shape)
    if isinstance(request, Reduce):
        axes = _core.check_axes(request.axis, len(shape))
        return _shapes.reduced_shape(shape, axes, request.keepdims)
    shape = _shapes.broadcast(*(one.shape for one in scanned_operands(request).values())) or (1,)
    axis = _core.scan_axis(request.function, request.axis, len(shape))
    return _shapes.scanned_shape(shape, axis, request.include_initial)


def _result_type(request: Request, numbers: list[str]) -> torch.dtype:
    """Found by asking the core about one element, so that the rules are stated only once."""
    samples: dict[str, Any] = {}
    for name, tensor in tensors_of(request).items():
        sample = np.ones((1,) * tensor.ndim, views.numpy_type(tensor.dtype, name))
        is_option = name in ("initial", "reset", "offsets", "by")
        samples[name] = None if is_option else sample.item() if name in numbers else sample
    trial = updated(request, samples)
    if isinstance(trial, Scan):
        dtype = _core.check_scan(False, *_durations.with_ticks(trial))
    else:
        dtype = views.send_on(trial).dtype
    return views.torch_type(dtype, "the result")
