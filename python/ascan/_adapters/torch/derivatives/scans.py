"""Derivatives of scans: the recurrence of `steps`, run with the scan or against it."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor

from ..calls import Call, Scan, Tensors, operands_of
from ..modes import can_look_at
from .casts import cast, unbroadcast
from .functions import add, cumsum, divide, multiply, sum_of
from .lines import Lines, either, zeroed
from .steps import linearise

_Adjoint = Callable[..., tuple[Tensor, Callable[[], Tensor]]]


def unread_operands(call: Scan) -> tuple[str, ...]:
    if call.operation.algebra != "sum":
        return ()
    return ("x", "initial") if call.kernel.nan == "propagate" else ("initial",)


def backward(call: Scan, grad: Tensor, wanted: list[str]) -> Tensors:
    lines = Lines(call)
    if not lines.length:
        # The result holds only the start value.
        nothing = grad.narrow(lines.axis, 0, 0)
        return {
            name: _summed(call, lines, name, grad if name == "initial" else nothing)
            for name in wanted
        }
    return _mended(call, partial(_gradients, call, lines, grad, wanted))


def is_plain_sum(call: Call) -> bool:
    if not isinstance(call, Scan) or call.kernel.include_initial or call.kernel.nan != "propagate":
        return False
    return call.operation.algebra == "sum"


def summed_back(call: Scan, grad: Tensor, shape: torch.Size, dtype: torch.dtype) -> Tensor:
    """The gradient of such a sum, if x is its only tensor. It skips the general rule."""
    with np.errstate(all="ignore"):
        total = cumsum(
            grad, call.axis, exclusive=call.kernel.exclusive, reverse=not call.kernel.reverse
        )
    return (
        total if (total.shape, total.dtype) == (shape, dtype) else cast(total, dtype).reshape(shape)
    )


def forward(call: Scan, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    lines = Lines(call)
    tangents = {name: lines.align(name, tangent) for name, tangent in tangents.items()}
    if not lines.length:
        return tangents["initial"].clone() if "initial" in tangents else torch.zeros(())
    return _mended(call, partial(_tangent, call, lines, tangents, dtype))["result"]


def _mended(call: Scan, derive: Callable[[bool], Tensors]) -> Tensors:
    """Derives a product again, guarded, wherever an intermediate value may have overflowed."""
    plain = derive(False)
    if call.operation.algebra != "product":
        return plain
    values = plain.values()
    if can_look_at(*values) and all(sum_of(one.detach()).isfinite() for one in values):
        return plain
    guarded = derive(True)
    return {name: one.where(one.isfinite(), guarded[name]) for name, one in plain.items()}


def _tangent(
    call: Scan, lines: Lines, tangents: Tensors, dtype: torch.dtype, guarded: bool
) -> Tensors:
    steps = linearise(call, lines, dtype, tangents, guarded)
    terms = {
        name: zeroed(_times(cast(tangents[name], steps.dtype), weight), blocked)
        for name, (weight, blocked) in steps.terms.items()
    }
    zero = torch.zeros((1,) * len(lines.shape), dtype=steps.dtype, device="cpu")
    start = terms.pop("initial", None)
    feed = (reduce(add, terms.values()) if terms else zero).expand(lines.shape)
    change = lines.recur(steps.gate, feed, start, reset=either(lines.reset, steps.cut))

    start = (zero if start is None else start).expand(lines.first(change).shape)
    if call.kernel.exclusive:
        change = zeroed(lines.preceding(change, start), lines.reset)
    change = zeroed(change, steps.constant)
    if call.kernel.include_initial:
        change = lines.join(start, change)
    return {"result": change if steps.divisor is None else divide(change, steps.divisor)}


def _gradients(call: Scan, lines: Lines, grad: Tensor, wanted: list[str], guarded: bool) -> Tensors:
    steps = linearise(call, lines, grad.dtype, wanted, guarded)
    grad = grad.to(steps.dtype) if steps.divisor is None else divide(grad, steps.divisor)
    body = zeroed(lines.but_first(grad) if call.kernel.include_initial else grad, steps.constant)
    gate = None if steps.gate is None else steps.gate.conj()
    adjoint: _Adjoint = _exclusive_adjoint if call.kernel.exclusive else _inclusive_adjoint
    if lines.by is not None:
        adjoint = partial(_grouped_adjoint, call.kernel.exclusive)
    state, start = adjoint(lines, gate, steps.cut, body)

    grads = {}
    for name, (weight, blocked) in steps.terms.items():
        share = state
        if name == "initial":
            share = zeroed(start(), _first(lines, lines.reset) if lines.by is None else lines.reset)
            share = share + lines.first(grad) if call.kernel.include_initial else share
        share = zeroed(_times(share, None if weight is None else weight.conj()), blocked)
        grads[name] = _summed(call, lines, name, share)
    return grads


def _summed(call: Scan, lines: Lines, name: str, grad: Tensor) -> Tensor:
    operand = operands_of(call)[name]
    # Flattening only to learn a shape could copy.
    is_flat = lines.is_flattened and name != "initial"
    return grad if is_flat else unbroadcast(grad, lines.align(name, operand).shape)


def _inclusive_adjoint(
    lines: Lines, gate: Tensor | None, cut: Tensor | None, grad: Tensor
) -> tuple[Tensor, Callable[[], Tensor]]:
    """The gradient of each state, and a way to get that of the state before the first."""
    back = partial(lines.recur, reverse=not lines.reverse)
    stops = either(lines.reset, cut)
    # A gradient goes back through the gate of the element after, hence the shifts.
    if gate is None or gate.shape[lines.axis] == 1:
        state = back(gate, grad, reset=None if stops is None else lines.following(stops))
    elif stops is None:
        # Views do for a shift here, and save a copy of the gates.
        state = back(
            lines.but_first(gate), lines.but_last(grad), lines.last(grad), include_initial=True
        )
    else:
        state = back(lines.following(gate), grad, reset=lines.following(stops))
    return state, partial(_through_first, lines, gate, cut, state)


def _exclusive_adjoint(
    lines: Lines, gate: Tensor | None, cut: Tensor | None, grad: Tensor
) -> tuple[Tensor, Callable[[], Tensor]]:
    """As `_inclusive_adjoint`, where a state shows only in the next result of its segment."""
    back = partial(lines.recur, gate, grad, reverse=not lines.reverse)
    ends = None if lines.reset is None else lines.following(lines.reset)
    stops = either(ends, cut)
    if cut is None:
        state = back(reset=ends, exclusive=True)
    else:
        state = zeroed(lines.following(back(reset=stops)), ends)
    if lines.length == 1:
        return state, lambda: grad
    return state, lambda: lines.first(grad) + _through_first(lines, gate, stops, state)


def _grouped_adjoint(
    exclusive: bool, lines: Lines, gate: Tensor | None, cut: Tensor | None, grad: Tensor
) -> tuple[Tensor, Callable[[], Tensor]]:
    """As the other two. The gradient of the start value stands at the first row of each group."""
    stops = either(lines.reset, cut)
    is_even = gate is None or gate.shape[lines.axis] == 1
    state = lines.recur(
        gate if gate is None or is_even else lines.following(gate),
        lines.following(zeroed(grad, lines.reset)) if exclusive else grad,
        reverse=not lines.reverse,
        reset=None if stops is None else lines.following(stops),
    )

    def start() -> Tensor:
        passed = zeroed(_times(state, gate), cut)
        return zeroed(passed + grad if exclusive else passed, ~lines.is_first_of_group())

    return state, start


def _through_first(lines: Lines, gate: Tensor | None, cut: Tensor | None, state: Tensor) -> Tensor:
    passed = lines.first(state) if gate is None else lines.first(state) * lines.first(gate)
    return zeroed(passed, _first(lines, cut))


def _first(lines: Lines, flags: Tensor | None) -> Tensor | None:
    return None if flags is None else lines.first(flags)


def _times(change: Tensor, weight: Tensor | None) -> Tensor:
    return change if weight is None else multiply(change, weight)
