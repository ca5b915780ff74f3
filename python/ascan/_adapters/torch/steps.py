"""Users' steps and totals, for which PyTorch has no operator. They run on views."""

from typing import Any

import torch
from torch import Tensor

from ... import _arrays, _core
from ..._ops.kernel import Frame, Inputs, Kernel, each_part, each_result
from ..._state.cursor import State
from . import modes, views


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    tensors: list[Tensor] = []

    def viewed(value: Any, name: str, is_written: bool = False) -> Any:
        if not isinstance(value, Tensor):
            if is_written and value is not None:
                raise TypeError(
                    f"out must be a tensor, as an operand is, not {type(value).__name__}"
                )
            if hasattr(value, "harden_mask"):
                raise TypeError(f"{name} is a masked array, but a tensor cannot hold a mask")
            return value
        views.check_tensor(value, name)
        if modes.is_recorded() or modes.is_tracked([value]):
            raise refusal(kernel.name, name)
        if is_written:
            torch.autograd.graph.increment_version(value)
        tensors.append(value)
        return views.to_array(
            value.detach() if is_written else value.detach().resolve_conj().resolve_neg()
        )

    arrays = [*map(viewed, inputs, kernel.operation.inputs)]
    frame = frame._replace(
        initial=each_part(lambda one: viewed(one, "initial"), frame.initial),
        reset=viewed(frame.reset, "reset"),
        offsets=viewed(frame.offsets, "offsets"),
        times=viewed(frame.times, "times"),
    )
    targets = each_result(lambda one: viewed(one, "out", True), out)
    if out is None:
        results = _core.allocating(tensors, _arrays.scan, (kernel, arrays, frame, None, state))
        return each_result(lambda one: views.as_result(one, tensors), results)
    results = _arrays.scan(kernel, arrays, frame, targets, state)
    if type(out) is not tuple:
        return out
    pairs = zip(results, out, strict=True)
    return tuple(views.as_result(one, tensors) if own is None else own for one, own in pairs)


def refusal(function: str, argument: str) -> TypeError:
    return TypeError(
        f"{function} has no derivative and cannot be traced, but {argument} is a tensor that needs "
        "a gradient or is being traced; detach it, and call the step outside the graph"
    )
