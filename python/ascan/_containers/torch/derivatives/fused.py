"""Both gradients of a plain recurrence in one pass, where they need no derivative of their own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .... import _core
from ...._cursor import Cursor
from ...._operations import OPERATIONS, Derivative
from ...._request import Scan
from ...._types import FLOAT64, Array
from .. import modes, views
from ..calls import Tensors
from .casts import unbroadcast
from .lines import Lines

_LIBRARY: Any = torch.library.Library("ascan", "FRAGMENT")  # type: ignore[no-untyped-call]
# Planes of the kernel's state, as csrc/ops/adjoint.simd.c has them after the result.
_PASSED, _WILD = 1, 2


def applies(request: Scan) -> bool:
    if OPERATIONS[request.function].derivative is not Derivative.RECURRENCE:
        return False
    (a,), b = request.own, request.x
    is_plain = request.nan == "propagate" and not (request.exclusive or request.include_initial)
    is_even = (
        b.ndim and b.dtype in (torch.float32, torch.float64) and (a.dtype == b.dtype or not a.ndim)
    )
    is_real = not (a.is_complex() or (request.initial is not None and request.initial.is_complex()))
    return bool(is_plain and is_even and is_real and request.by is None and request.dtype is None)


def can_serve(request: Scan, grad: Tensor, wanted: list[str]) -> bool:
    is_final = not (torch.is_grad_enabled() or modes.may_have_tangents())
    return (
        "a" in wanted
        and is_final
        and applies(request)
        and grad.dtype == request.x.dtype
        and grad.numel() > 0
    )


def backward(request: Scan, grad: Tensor, wanted: list[str], result: Tensor | None) -> Tensors:
    (a,), b, lines = request.own, request.x, Lines(request)
    start = None if request.initial is None else lines.align("initial", request.initial)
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
        array = None if tensor is None else views.to_array(tensor, is_new)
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
            _core.scan(
                *Scan("linrec", terms, (gates,), 0, out=before, initial=initial, reset=resets)
            )
        push: list[Any] = [None]
        # The first element has no result before it. Without a start value it is as a reset.
        edge = np.zeros(()) if first is None else first.astype(FLOAT64)
        for rows, earlier in [(slice(1, None), before[:-1]), (slice(1), edge)]:
            gate, mask = (
                one[rows] if np.ndim(one) and len(one) > 1 else one for one in (gates, resets)
            )
            mask = np.ones((), bool) if earlier is edge and first is None else mask
            request = Scan(
                "linrec_adjoint", given[rows], (gate, earlier), 0, FLOAT64, of_b[rows], reverse=True
            )
            _core.scan(*request._replace(mask=mask, push=push, second=of_a[rows]))
        state: Array = Cursor(*push[0]).state
        return state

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
