"""Takes the tensors out of a call and puts them back, since PyTorch sees only flat arguments."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..._base.types import DType
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Codes, Frame, Inputs, Kernel
from ..._ops.registry import Operation

# By their arguments' names. But a scan's first input is "x", whatever its signature calls it.
Tensors: TypeAlias = dict[str, Tensor]


class Scan(NamedTuple):
    """A kernel with its arguments, which autograd keeps until the backward pass."""

    kernel: Kernel
    inputs: Inputs
    frame: Frame
    out: Any = None

    @property
    def operation(self) -> Operation:
        return self.kernel.operation

    @property
    def function(self) -> str:
        return self.kernel.operation.name

    @property
    def x(self) -> Any:
        return self.inputs[0]

    @property
    def axis(self) -> Any:
        return self.frame.axis

    @property
    def dtype(self) -> DType | None:
        return self.kernel.dtype


Call: TypeAlias = Scan | Reduction | Arithmetic

_FRAME = Frame._fields[1:]  # all but the axis may be tensors


@cache
def input_names(operation: Operation) -> tuple[str, ...]:
    return ("x", *operation.inputs[1:])


def operands_of(call: Call) -> dict[str, Any]:
    """All that is given and may be a tensor."""
    if isinstance(call, Scan):
        kernel, inputs, frame, out = call
        names = (*input_names(kernel.operation), *_FRAME, "out")
        values = (*inputs, *frame[1:], out)
    elif isinstance(call, Reduction):
        names, values = ("x", "out"), (call.x, call.out)
    else:
        names, values = ("a", "b", "out"), (call.a, call.b, call.out)
    pairs = zip(names, values, strict=True)
    return {name: one for name, one in pairs if one is not None and type(one) is not Codes}


def scanned_operands(call: Scan) -> dict[str, Any]:
    """Those that give a scan its shape."""
    return dict(zip(("x", *call.operation.operands[1:]), call.inputs, strict=False))


def tensors_of(call: Call) -> Tensors:
    return {name: one for name, one in operands_of(call).items() if isinstance(one, Tensor)}


def updated(call: Call, values: Mapping[str, Any]) -> Call:
    if not isinstance(call, Scan):
        return call._replace(**values)
    inputs = tuple(map(values.get, input_names(call.operation), call.inputs))
    frame = Frame._make(map(values.get, Frame._fields, call.frame))
    return Scan(call.kernel, inputs, frame, values.get("out", call.out))


class Lifted(NamedTuple):
    """What an operator is given. Its call has only tensors as operands, and no `out`."""

    call: Call
    out_dtype: torch.dtype | None = None  # the result is rounded straight to this
    numbers: tuple[str, ...] = ()  # operands of arithmetic that stand for Python numbers
