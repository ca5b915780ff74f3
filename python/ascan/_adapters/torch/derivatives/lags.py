"""Derivatives of lags, which are linear: a gradient moves the other way."""

import torch
from torch import Tensor

from ..calls import Scan, Tensors
from .casts import cast
from .functions import shift


def unread_operands(call: Scan) -> tuple[str, ...]:
    return ("x",)


def backward(call: Scan, grad: Tensor, wanted: list[str]) -> Tensors:
    back = _moved(call, grad, -1)
    # Moved there and back, it is zero at the vacant places.
    return {"x": back if call.operation.selects else _moved(call, back, 1) - back}


def forward(call: Scan, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    own = cast(tangents["x"], dtype)
    moved = _moved(call, own, 1)
    return moved if call.operation.selects else _moved(call, _moved(call, own, -1), 1) - moved


def _moved(call: Scan, values: Tensor, way: int) -> Tensor:
    frame, periods = call.frame, way * call.kernel.options["periods"]
    runs = {"reset": frame.reset, "offsets": frame.offsets, "by": frame.by}
    moved: Tensor = shift(values, periods, frame.axis, fill_value=0, **runs)
    return moved
