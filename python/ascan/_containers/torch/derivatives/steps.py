"""Each scan's step, linearised. Whatever the scan, a change to its state obeys

change[i] = gate[i] * change[i - 1] + (each operand's weight[i] * that operand's change[i])
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor

from ...._request import Scan
from ...._scans import cummax, cummin, cumprod, linrec
from ..calls import tensors_of
from .casts import cast, working_type
from .lines import Lines, either


class Term(NamedTuple):
    weight: Tensor | None = None  # None is 1
    blocked: Tensor | None = None  # where the operand has no effect


class Steps(NamedTuple):
    dtype: torch.dtype
    terms: dict[str, Term]
    gate: Tensor | None = None  # None is 1
    cut: Tensor | None = None  # where the state before has no effect, resets aside
    divisor: Tensor | None = None  # of the state's change, to give the result's
    constant: Tensor | None = None  # results that are NaN whatever the state


def linearise(
    request: Scan, lines: Lines, dtype: torch.dtype, wanted: Collection[str], guarded: bool
) -> Steps:
    """The steps of a scan whose result has `dtype`. `guarded` is explained in `_product`."""
    function = request.function
    # Where `initial` is compared with the elements, it must keep the accumulator's precision.
    compares = function in ("cummax", "cummin", "logcumsumexp") and request.initial is not None
    work = working_type(dtype, wide=guarded or compares)
    wide = working_type(dtype, wide=True)
    operands = {}
    for name, operand in tensors_of(request).items():
        if name == "initial" or (
            name in ("x", "gate") and function == "linrec" and not operand.ndim
        ):
            operands[name] = lines.align(name, cast(operand, wide))
        elif name in ("x", "gate") and function != "cumsum":
            operands[name] = lines.align(name, cast(operand, dtype, work))
    initial = operands.get("initial")
    skipped = None if request.nan == "propagate" else lines.align("x", request.x.isnan())

    def held(name: str, identity: float) -> Tensor:
        return operands[name] if skipped is None else operands[name].where(~skipped, identity)

    if function == "cumsum":
        steps = Steps(dtype, {})
    elif function == "cumprod":
        steps = _product(lines, held("x", 1), initial, guarded)
    elif function == "linrec":
        steps = _recurrence(lines, held("gate", 1), held("x", 0), initial, work, "gate" in wanted)
    elif function == "logcumsumexp":
        steps = _log_sum(request, lines, held("x", -math.inf), initial)
    else:
        steps = _extreme(request, lines, operands["x"], initial, skipped)

    terms = {name: steps.terms.get(name, Term()) for name in wanted}
    for name in terms.keys() - {"initial"}:
        terms[name] = terms[name]._replace(blocked=either(terms[name].blocked, skipped))
    return steps._replace(terms=terms, constant=skipped if request.nan == "keep" else None)


def _product(lines: Lines, x: Tensor, initial: Tensor | None, guarded: bool) -> Steps:
    """Nothing is divided by `x`, so zeros need no care until one meets an overflow.

    Guarded, a zero wins then. That form hides the zero from higher derivatives.
    """
    before = lines.scan(cumprod, x, initial=initial, exclusive=True)
    if guarded:
        return Steps(x.dtype, {"x": Term(before, before == 0)}, gate=x, cut=x == 0)
    return Steps(x.dtype, {"x": Term(before)}, gate=x)


def _recurrence(
    lines: Lines, a: Tensor, b: Tensor, initial: Tensor | None, work: torch.dtype, wants_a: bool
) -> Steps:
    if not wants_a:
        return Steps(work, {}, gate=a)
    before = lines.recur(a, b.to(work).expand(lines.shape), initial, exclusive=True)
    return Steps(work, {"gate": Term(before, lines.reset)}, gate=a)


def _extreme(
    request: Scan, lines: Lines, x: Tensor, initial: Tensor | None, skipped: Tensor | None
) -> Steps:
    """The whole change is that of the element which holds the record: of equals, the first."""
    scan, beats = (cummax, torch.gt) if request.function == "cummax" else (cummin, torch.lt)
    nan = "propagate" if skipped is None else "skip"
    before = lines.scan(scan, x.detach(), initial=initial, exclusive=True, nan=nan)
    taken = torch.ones_like(x, dtype=torch.bool) if skipped is None else ~skipped
    # Whether there is a record yet: an infinity cannot beat the identity, but still sets one.
    held = None if initial is None else ~initial.isnan() | (skipped is None)
    has_record = lines.scan(cummax, taken, initial=held, exclusive=True)
    wins = taken & (beats(x, before) | (x.isnan() & ~before.isnan()) | ~has_record)
    return Steps(x.dtype, {"x": Term(blocked=~wins)}, cut=wins)


def _log_sum(request: Scan, lines: Lines, x: Tensor, initial: Tensor | None) -> Steps:
    """A running softmax, whose sums are kept relative to the running maximum.

    No exponent is positive, and none comes from the rounded result, so any magnitudes will do.
    The maximum cancels in the end, and so is held constant.
    """
    start = None if initial is None else initial.detach()
    peak = lines.scan(cummax, x.detach(), initial=start)
    gate = _ratio(lines.scan(cummax, x.detach(), initial=start, exclusive=True), peak)
    weight = _ratio(x, peak)
    terms = {"x": Term(weight, x == -math.inf)}
    if initial is not None:
        terms["initial"] = Term(_ratio(initial, initial.detach()), initial == -math.inf)
    total = lines.scan(
        linrec, gate, weight,
        initial=terms.get("initial", Term()).weight,
        exclusive=request.exclusive,
        include_initial=request.include_initial,
    )  # fmt: skip
    return Steps(x.dtype, terms, gate=gate, divisor=total.masked_fill(total == 0, 1))


def _ratio(x: Tensor, peak: Tensor) -> Tensor:
    """`exp(x - peak)`; but where both are infinite, 1 for +inf and 0 for -inf."""
    return torch.where(x.isinf() & (x == peak), x.detach().clamp(max=0), x - peak).exp()
