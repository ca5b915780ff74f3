"""The shape and type of a result, without any data."""

from typing import Any

import numpy as np
import torch

from ... import _core, _durations, _shapes
from ..._request import Binary, Reduce, Request, Scan
from . import views
from .calls import Call, scanned_operands, tensors_of, updated


def result_shape(request: Request) -> tuple[int, ...]:
    if isinstance(request, Binary):
        return _shapes.broadcast(request.a.shape, request.b.shape)
    shape = tuple(request.x.shape)
    if isinstance(request, Reduce):
        axes = _core.check_axes(request.axis, len(shape))
        return _shapes.reduced_shape(shape, axes, request.keepdims)
    shape = _shapes.broadcast(*(one.shape for one in scanned_operands(request).values())) or (1,)
    axis = _core.scan_axis(request.function, request.axis, len(shape))
    return _shapes.scanned_shape(shape, axis, request.include_initial)


def result_type(call: Call) -> torch.dtype:
    """Found by asking the core about one element, so that the rules are stated only once."""
    request, out_dtype, numbers = call
    if out_dtype is not None:
        return out_dtype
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
