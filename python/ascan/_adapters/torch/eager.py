"""Checks a call on tensors, and runs it: on views of them, or else as an operator.

Where nothing in PyTorch is watching, its dispatcher would only cost time, and is left out.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _core
from ..._base import shapes
from ..._inputs import clocks
from ..._inputs.arrays import admit
from ..._inputs.groups import as_codes
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Codes, Frame, Inputs, Kernel
from ..._ops.registry import OPERATIONS, REDUCTIONS
from ..._state.cursor import State
from . import conventions, modes, operators, steps, views
from .calls import Call, Scan, operands_of, tensors_of, updated
from .lifting import lift

_TORCH_VALUES = (Tensor, torch.SymInt, torch.SymFloat)


def plain_options(options: dict[str, Any]) -> dict[str, Any]:
    """What a Kernel cannot read, or would make a constant that a graph or a gradient loses."""
    if isinstance(weights := options.get("weights"), Tensor) and modes.is_constant(weights):
        views.check_tensor(weights, "weights")
        options = options | {"weights": views.to_array(weights)}
    for name, value in options.items():
        if isinstance(value, Tensor) and (modes.is_recorded() or modes.is_tracked([value])):
            raise TypeError(f"{name} would become a constant here, so it cannot hold a tensor")
    if isinstance(fill := options.get("fill_value"), Tensor) and not fill.ndim:
        options = options | {"fill_value": fill.item()}
    elif isinstance(fill, torch.SymInt | torch.SymFloat):
        options = options | {"fill_value": int(fill) if type(fill) is torch.SymInt else float(fill)}
    return options | {"dtype": _plain_type(options["dtype"])} if "dtype" in options else options


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    if frame.axis is not None and type(frame.axis) is not int:
        frame = frame._replace(axis=_index(frame.axis))
    if kernel.operation.step or kernel.operation.gives_tuple:
        return steps.scan(kernel, inputs, frame, out, state)
    if frame.by is not None and type(frame.by) is not Codes:
        keys = frame.by if isinstance(frame.by, tuple) else (frame.by,)
        has_tensor = state is None and any(isinstance(one, Tensor) for one in keys)
        frame = frame._replace(by=_as_one_tensor(keys) if has_tensor else as_codes(frame.by))
    if frame.times is not None and not isinstance(frame.times, Tensor):
        frame = frame._replace(times=clocks.as_times(frame.times))
    call = Scan(kernel, inputs, frame, out)
    result = _run(call, state)
    # A stream sums in uint64, so that arrays can follow tensors. The bits are the same.
    is_signed = state and out is None and result.dtype == torch.uint64
    return result.view(torch.int64) if is_signed and conventions.gives_int64(call) else result


def reduce(call: Reduction) -> Tensor:
    axis = call.axis
    if axis is not None:
        axis = tuple(map(_index, axis)) if isinstance(axis, tuple) else _index(axis)
    if call.nan == "skip" and isinstance(x := call.x, Tensor):
        views.check_tensor(x, "x")
        may_have_nans = x.is_floating_point() or x.is_complex()
        identity = REDUCTIONS[call.function].ufunc.identity
        x = x.masked_fill(x.isnan(), identity) if may_have_nans else x
        call = call._replace(x=x, nan="propagate")
    return _run(call._replace(axis=axis, dtype=_plain_type(call.dtype)))


def arithmetic(call: Arithmetic) -> Tensor:
    return _run(call._replace(dtype=_plain_type(call.dtype)))


def _run(call: Call, state: State | None = None) -> Tensor:
    call, tensors = _checked(call)
    if (settled := conventions.applied(call, state)) is not call:
        call, tensors = settled, tensors_of(settled)
    is_alone = modes.can_look_at(*tensors.values())
    if is_alone and not modes.needs_gradient(tensors.values()):
        return views.evaluate(call, state=state)
    for name, tensor in tensors.items():
        views.check_tensor(tensor, _argument(call, name))
    if isinstance(call, Scan) and type(call.frame.by) is Codes and state is None:
        call = updated(call, {"by": views.to_tensor(call.frame.by.codes)})
    out = call.out
    if (state is not None or out is not None) and modes.is_tracked([*tensors.values()]):
        raise TypeError(
            f"gradients cannot flow through {'a Stream' if state else 'out'}, but an operand "
            "needs them or torch.func is at work; detach it, or use torch.no_grad()"
        )
    run = operators.differentiate if is_alone else operators.dispatch
    result = _push(call, tensors, state) if state else run(lift(call))
    if out is None:
        return result
    may_grow = isinstance(call, Arithmetic) and shapes.broadcasts_to(result.shape, out.shape)
    if result.shape != out.shape and not may_grow:
        raise ValueError(
            f"out has shape {(*out.shape,)}, but the result has shape {(*result.shape,)}"
        )
    return Tensor.copy_(out, result)


def _push(call: Call, tensors: dict[str, Tensor], state: State) -> Tensor:
    """No operator can hold a stream's state. The copies are ordinary tensors."""
    if modes.is_recorded():
        raise TypeError("a Stream cannot be traced, since a graph would not move it on")
    copies = {name: one.detach().clone() for name, one in tensors.items()}
    return views.evaluate(updated(call, copies), state=state)


def _checked(call: Call) -> tuple[Call, dict[str, Tensor]]:
    """The call with what is no tensor made plain, and its tensors."""
    tensors, others = {}, {}
    for name, value in operands_of(call).items():
        if isinstance(value, Tensor):
            tensors[name] = value
            if value.dtype not in views.TYPES:
                views.check_tensor(value, _argument(call, name))
        elif not isinstance(value, _TORCH_VALUES):
            others[name] = _plain_operand(value, _argument(call, name))
    if (out := call.out) is not None:
        views.check_tensor(out, "out")
        steps = zip(out.shape, out.stride(), strict=True)
        if out.numel() and any(size > 1 and not stride for size, stride in steps):
            raise ValueError("out is an expanded tensor, whose elements share their memory")
    return updated(call, others) if others else call, tensors


def _argument(call: Call, name: str) -> str:
    return call.operation.inputs[0] if name == "x" and isinstance(call, Scan) else name


def _plain_operand(value: Any, name: str) -> Any:
    if name == "out":
        raise TypeError(f"out must be a tensor, as an operand is, not {type(value).__name__}")
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, but a tensor cannot hold a mask")
    has_tensor = isinstance(value, list | tuple) and any(isinstance(one, Tensor) for one in value)
    if has_tensor and modes.is_recorded():
        raise TypeError(f"{name} would become a constant here, so it cannot hold a tensor")
    return admit(value, name)


def _as_one_tensor(keys: tuple[Any, ...]) -> Tensor:
    """Tensors of keys may have no data yet, so they are combined by calls that can be traced."""
    first, *others = (
        one.detach() if isinstance(one, Tensor) else views.to_tensor(as_codes(one).codes)
        for one in keys
    )
    for more in others:
        if more.shape != first.shape or first.ndim != 1:
            raise ValueError(
                f"the keys of by must be 1-D and equally long, not {first.shape} and {more.shape}"
            )
        rows, least = torch.arange(first.shape[0], device="cpu"), Kernel(OPERATIONS["cummin"])
        a, b = (_run(Scan(least, [rows], Frame(by=one))) for one in (first, more))
        first = a * first.shape[0] + b
    return first


def _plain_type(dtype: Any) -> Any:
    """As NumPy's, which a tensor must be able to hold."""
    if isinstance(dtype, torch.dtype):
        return views.numpy_type(dtype, "dtype")
    if (dtype := _core.as_dtype(dtype)) is not None:
        views.torch_type(dtype, "dtype")
    return dtype


def plain_axis(axis: Any) -> int | None:
    return None if axis is None else _index(axis)


def _index(axis: Any) -> int:
    if isinstance(axis, Tensor):
        views.check_tensor(axis, "axis")
        if modes.is_recorded():
            raise TypeError("axis must be a Python integer in a traced graph, not a tensor")
        axis = axis.tolist() if axis.numel() != 1 else axis.item()
    return _core.as_index(axis, "axis")
