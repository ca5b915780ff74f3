"""Both gradients of a plain recurrence in one pass, where they need no derivative of their own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .... import _core
from ...._base.types import FLOAT64, Array
from ...._ops.kernel import Frame, Kernel
from ...._ops.registry import OPERATIONS
from ...._state.cursor import State
from .. import modes, views
from ..calls import Scan, Tensors
from .casts import unbroadcast
from .lines import Lines

_LIBRARY: Any = torch.library.Library("ascan", "FRAGMENT")  # type: ignore[no-untyped-call]
# Planes of the kernel's state, as csrc/ops/adjoint.simd.c has them after the result.
_PASSED, _WILD = 1, 2
_FORWARD = Kernel(OPERATIONS["linrec"])
_ADJOINT = Kernel(OPERATIONS["linrec_adjoint"], dtype=FLOAT64, reverse=True)


def applies(call: Scan) -> bool:
    if call.operation.algebra != "recurrence":
        return False
    b, a = call.inputs
    is_plain = call.kernel.nan == "propagate" and not (
        call.kernel.exclusive or call.kernel.include_initial
    )
    is_even = (
        b.ndim and b.dtype in (torch.float32, torch.float64) and (a.dtype == b.dtype or not a.ndim)
    )
    is_real = not (
        a.is_complex() or (call.frame.initial is not None and call.frame.initial.is_complex())
    )
    return bool(is_plain and is_even and is_real and call.frame.by is None and call.dtype is None)


def can_serve(call: Scan, grad: Tensor, wanted: list[str]) -> bool:
    is_final = not (torch.is_grad_enabled() or modes.may_have_tangents())
    return (
        "a" in wanted
        and is_final
        and applies(call)
        and grad.dtype == call.x.dtype
        and grad.numel() > 0
    )


def backward(call: Scan, grad: Tensor, wanted: list[str], result: Tensor | None) -> Tensors:
    (b, a), lines = call.inputs, Lines(call)
    start = None if call.frame.initial is None else lines.align("initial", call.frame.initial)
    arguments = grad, a, b, result, start, lines.reset, lines.axis, lines.reverse
    grads = zip(
        ("a", "x", "initial"),
        torch.ops.ascan.linrec_backward(*arguments),
        (a, b, start),
        strict=True,
    )
    return {
        name: unbroadcast(one, like.shape)
        for name, one, like in grads
        if like is not None and name in wanted
    }


def _without_data(
    grad: Tensor, a: Tensor, b: Tensor, h: Any, start: Any, reset: Any, axis: int, reverse: bool
) -> tuple[Tensor, Tensor, Tensor]:
    of_a, of_b = (views.empty((b, grad), grad.shape, grad.dtype) for _ in range(2))
    return of_a, of_b, grad.new_empty(grad.narrow(axis, 0, 1).shape, dtype=torch.float64)


def _on_cpu(
    grad: Tensor, a: Tensor, b: Tensor, h: Any, start: Any, reset: Any, axis: int, reverse: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """`h` is the recurrence's result, if that is at hand, and `start` its aligned `initial`."""
    results = _without_data(grad, a, b, h, start, reset, axis, reverse)

    def lines(tensor: Tensor | None, is_new: bool = False) -> Any:
        """With the axis first, and in the recurrence's order."""
        array = (
            None if tensor is None else _core.view_new(tensor) if is_new else views.to_array(tensor)
        )
        return (
            array
            if array is None or not array.ndim
            else array.swapaxes(0, axis)[:: -1 if reverse else 1]
        )

    of_a, of_b, of_start = (lines(one, True) for one in results)
    given, gates, first, resets = map(lines, (grad, a, start, reset))

    def run(before: Array | None, dtype: Any) -> Array:
        if before is None:
            before, initial = np.empty_like(of_b, dtype), None if first is None else first[0]
            terms = np.broadcast_to(lines(b), given.shape)
            _FORWARD.run([terms, gates], Frame(0, initial, resets), before)
        state = State()
        # The first element has no result before it. Without a start value it is as a reset.
        edge = np.zeros(()) if first is None else first.astype(FLOAT64)
        for rows, earlier in [(slice(1, None), before[:-1]), (slice(1), edge)]:
            gate, mask = (
                one[rows] if np.ndim(one) and len(one) > 1 else one for one in (gates, resets)
            )
            mask = np.ones((), bool) if earlier is edge and first is None else mask
            inputs, outs = [given[rows], gate, earlier], (of_b[rows], of_a[rows])
            _ADJOINT.run(inputs, Frame(0, mask=mask), outs, state)
        planes: Array = state.contents()[2][0].view(FLOAT64)
        return planes

    state = run(lines(h), of_b.dtype)
    if of_b.dtype != FLOAT64 and state[_WILD].any():
        state = run(None, FLOAT64)
    of_start[0] = state[_PASSED].reshape(of_start.shape[1:])
    return results


_LIBRARY.define(
    "linrec_backward(Tensor grad, Tensor a, Tensor b, Tensor? h, Tensor? start, Tensor? reset, "
    "int axis, bool reverse) -> (Tensor, Tensor, Tensor)"
)
_LIBRARY.impl("linrec_backward", _on_cpu, "CPU")
torch.library.register_fake("ascan::linrec_backward", _without_data, lib=_LIBRARY)
