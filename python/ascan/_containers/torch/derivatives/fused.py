"""Both gradients of a plain recurrence in one pass, where they need no derivative of their own."""

from typing import Any

import torch
from torch import Tensor

from .... import _core
from ...._operations import OPERATIONS, Derivative
from ...._request import Scan
from ...._scans import linrec
from .. import modes, views
from ..calls import Tensors
from .casts import unbroadcast
from .lines import Lines, zeroed

_LIBRARY: Any = torch.library.Library("ascan", "FRAGMENT")  # type: ignore[no-untyped-call]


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
    if result is None:
        result = linrec(
            a, b, lines.axis, initial=request.initial, reset=lines.reset, reverse=lines.reverse
        )
    of_a, of_b = torch.ops.ascan.linrec_backward(
        grad, a, result, lines.reset, lines.axis, lines.reverse
    )
    grads = {}
    if request.initial is not None:
        start, first = lines.align("initial", request.initial), lines.first(of_b)
        stops = None if lines.reset is None else lines.first(lines.reset)
        lines.first(of_a).copy_(zeroed(first * start, stops))
        gate = lines.first(lines.align("a", a))
        grads["initial"] = unbroadcast(zeroed(first * gate, stops), start.shape)
    grads["a"] = unbroadcast(of_a, lines.align("a", a).shape)
    return grads | ({"x": unbroadcast(of_b, b.shape)} if "x" in wanted else {})


def _without_data(grad: Tensor, a: Tensor, h: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    return torch.empty_like(h), torch.empty_like(h)


def _on_cpu(
    grad: Tensor, a: Tensor, h: Tensor, reset: Tensor | None, axis: int, reverse: bool
) -> tuple[Tensor, Tensor]:
    """The first element has no result before it, so the kernel takes only the others."""
    results = _without_data(grad, a, h)

    def lines(tensor: Tensor, is_new: bool = False) -> Any:
        array = views.to_array(tensor.expand(h.shape), is_new)
        return array.swapaxes(0, axis)[:: -1 if reverse else 1]

    of_a, of_b = (lines(one, True) for one in results)
    given, gates, resets = lines(grad), lines(a), None if reset is None else lines(reset)[1:]
    of_a[:1], of_b[:1] = 0, given[:1]
    if len(given) > 1:
        own = (gates[1:] if a.ndim else views.to_array(a), lines(h)[:-1])
        _core.scan(
            *Scan(
                "linrec_adjoint",
                given[1:],
                own,
                0,
                out=of_b[1:],
                reverse=True,
                mask=resets,
                second=of_a[1:],
            )
        )
        passed = gates[1:2] * of_b[1:2]
        if resets is not None:
            passed[resets[:1]] = 0
        of_b[:1] += passed
    return results


_LIBRARY.define(
    "linrec_backward(Tensor grad, Tensor a, Tensor h, Tensor? reset, int axis, bool reverse)"
    " -> (Tensor, Tensor)"
)
_LIBRARY.impl("linrec_backward", _on_cpu, "CPU")
torch.library.register_fake("ascan::linrec_backward", _without_data, lib=_LIBRARY)
