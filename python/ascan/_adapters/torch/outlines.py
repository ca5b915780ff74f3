"""The shape and type of a result, without any data."""

from typing import Any

import torch

from ... import _arrays, _core
from ..._base import shapes
from ..._inputs.clocks import with_clock
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame
from . import views
from .calls import Call, Lifted, input_names, scanned_operands, tensors_of


def result_shape(call: Call) -> tuple[int, ...]:
    """The core cannot say, since sizes may be symbolic."""
    if isinstance(call, Arithmetic):
        return shapes.broadcast(call.a.shape, call.b.shape)
    shape = tuple(call.x.shape)
    if isinstance(call, Reduction):
        axes = _core.check_axes(call.axis, len(shape))
        return shapes.reduced_shape(shape, axes, call.keepdims)
    shape = shapes.broadcast(*(one.shape for one in scanned_operands(call).values())) or (1,)
    axis = call.operation.scan_axis(call.axis, len(shape))
    return shapes.scanned_shape(shape, axis, call.kernel.include_initial)


def result_type(lifted: Lifted) -> torch.dtype:
    call, out_dtype, numbers = lifted
    if out_dtype is not None:
        return out_dtype
    outlines: dict[str, Any] = {
        name: shapes.outline((1,) * tensor.ndim, views.numpy_type(tensor.dtype, name))
        for name, tensor in tensors_of(call).items()
    }
    if isinstance(call, Arithmetic):
        a, b = (type(outlines[n].item()) if n in numbers else outlines[n].dtype for n in "ab")
        dtype = _core.common_type(call.function, a, b, call.dtype)
    elif isinstance(call, Reduction):
        dtype = _arrays.reduced_type(call.function, outlines["x"].dtype, call.dtype)
    else:
        inputs = list(map(outlines.get, input_names(call.operation)))
        frame = with_clock(call.kernel, Frame(call.axis, times=outlines.get("times")))
        (dtype,), _ = call.kernel.infer(inputs, frame)
    return views.torch_type(dtype, "the result")
