"""What a public call means beyond its operator, spelt out in the operator's arguments.

So a graph that was saved under other conventions keeps its meaning.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from ml_dtypes import bfloat16
from torch import Tensor

from ... import _arrays
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import Operation
from ..._state.cursor import State
from .calls import Call

_NARROW_UNSIGNED = (torch.uint8, torch.uint16, torch.uint32)


def applied(call: Call, state: State | None) -> Call:
    """The call itself, if it needs no change."""
    if isinstance(call, Arithmetic):
        return call
    if isinstance(call, Reduction):
        return call._replace(dtype=np.dtype(np.int64)) if _is_narrow(call) else call
    operation = call.operation
    if operation.mixes_ranks:
        inputs = _arrays.aligned(operation, call.inputs, call.axis)
        return call if inputs is call.inputs else call._replace(inputs=inputs)
    if state is None and gives_int64(call):
        return call._replace(kernel=call.kernel.replace(dtype=np.int64))
    return call


def gives_int64(call: Any) -> bool:
    """Whether a scan would give an array uint64, to which PyTorch cannot add."""
    return _is_narrow(call) and _widens(call.operation) and not any(map(_is_real, call.inputs[1:]))


def _is_narrow(call: Any) -> bool:
    x, out = call.x, call.out
    if not isinstance(x, Tensor) or x.dtype not in _NARROW_UNSIGNED or call.dtype is not None:
        return False
    return out is None or bool(out.dtype.is_signed)


@cache
def _widens(operation: Operation) -> bool:
    if not operation.takes_integers or len(operation.operands) > 1 or operation.parameters:
        return False
    inputs = [np.zeros(1, np.uint8), *[None] * len(operation.settings)]
    return Kernel(operation).infer(inputs, Frame())[0][0] == np.uint64


def _is_real(setting: Any) -> bool:
    if isinstance(setting, Tensor | torch.SymInt | torch.SymFloat):
        return (
            setting.is_floating_point()
            if isinstance(setting, Tensor)
            else type(setting) is torch.SymFloat
        )
    dtype = np.asarray(setting).dtype
    return bool(dtype.kind == "f" or dtype == bfloat16)
