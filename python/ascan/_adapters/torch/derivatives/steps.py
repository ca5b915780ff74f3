"""Each scan's step, linearised. Whatever the scan, a change to its state obeys

change[i] = gate[i] * change[i - 1] + (each operand's weight[i] * that operand's change[i])
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..calls import Scan, scanned_operands
from ..modes import can_look_at
from .casts import cast, working_type
from .functions import cummax, cummin, cumprod, linrec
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


@dataclass
class Point:
    """The call at which a rule linearises."""

    call: Scan
    lines: Lines
    dtype: torch.dtype  # the result's
    wanted: Collection[str]
    guarded: bool  # explained in `_product`
    skipped: Tensor | None

    @property
    def initial(self) -> Tensor | None:
        given = self.call.frame.initial
        wide = working_type(self.dtype, wide=True)
        return None if given is None else self.lines.align("initial", cast(given, wide))

    def operand(self, name: str, wide: bool = False, identity: float | None = None) -> Tensor:
        """In the working type, and with `identity` where an element is skipped."""
        operands = scanned_operands(self.call)
        given = operands[name]
        # Beside another operand, a scalar is not rounded to the result's type.
        is_exact = len(operands) > 1 and not given.ndim
        work = working_type(self.dtype, wide=wide or is_exact)
        aligned = self.lines.align(
            name, cast(given, work) if is_exact else cast(given, self.dtype, work)
        )
        if identity is None or self.skipped is None:
            return aligned
        return aligned.where(~self.skipped, identity)


def linearise(
    call: Scan, lines: Lines, dtype: torch.dtype, wanted: Collection[str], guarded: bool
) -> Steps:
    """The steps of a scan whose result has `dtype`."""
    skipped = None if call.kernel.nan == "propagate" else lines.align("x", call.x.isnan())
    rule = _RULES[call.operation.algebra]
    steps = rule(Point(call, lines, dtype, wanted, guarded, skipped))
    terms = {name: steps.terms.get(name, Term()) for name in wanted}
    for name in terms.keys() - {"initial"}:
        terms[name] = terms[name]._replace(blocked=either(terms[name].blocked, skipped))
    return steps._replace(terms=terms, constant=skipped if call.kernel.nan == "keep" else None)


def _sum(at: Point) -> Steps:
    return Steps(at.dtype, {})


def _product(at: Point) -> Steps:
    """Nothing is divided by `x`, so zeros need no care until one meets an overflow.

    Guarded, a zero wins then. That form hides the zero from higher derivatives.
    """
    x = at.operand("x", at.guarded or not can_look_at(at.call.x), 1)
    before = at.lines.scan(cumprod, x, initial=at.initial, exclusive=True)
    if x.dtype != working_type(x.dtype, True) and not (_is_moderate(before) and _is_moderate(x)):
        x = at.operand("x", True, 1)
        before = at.lines.scan(cumprod, x, initial=at.initial, exclusive=True)
    if at.guarded:
        return Steps(x.dtype, {"x": Term(before, before == 0)}, gate=x, cut=x == 0)
    return Steps(x.dtype, {"x": Term(before)}, gate=x)


def _is_moderate(values: Tensor) -> bool:
    """Whether products and ratios of a few such values are sure to be in float32's range."""
    if not values.numel():
        return True
    values = values.detach()
    least, most = torch.aminmax(values.abs() if values.is_complex() else values)
    if least < 0:
        least, most = torch.aminmax(values.abs())
    return bool(least > 2.0**-30 and most < 2.0**30)


def _recurrence(at: Point) -> Steps:
    a, work, lines = at.operand("a", identity=1), working_type(at.dtype, "a" in at.wanted), at.lines
    if "a" not in at.wanted:
        return Steps(work, {}, gate=a)
    b = at.operand("x", identity=0).to(work).expand(lines.shape)
    before = lines.recur(a, b, at.initial, exclusive=True)
    return Steps(work, {"a": Term(before, lines.reset)}, gate=a)


def _extreme(scan: Any, beats: Callable[[Tensor, Tensor], Tensor], at: Point) -> Steps:
    """The whole change is that of the element which holds the record: of equals, the first."""
    lines, initial, skipped = at.lines, at.initial, at.skipped
    # To be compared with `initial`, the elements need its precision.
    x = at.operand("x", wide=initial is not None)
    nan = "propagate" if skipped is None else "skip"
    before = lines.scan(scan, x.detach(), initial=initial, exclusive=True, nan=nan)
    taken = torch.ones_like(x, dtype=torch.bool) if skipped is None else ~skipped
    # Whether there is a record yet: an infinity cannot beat the identity, but still sets one.
    held = None if initial is None else ~initial.isnan() | (skipped is None)
    has_record = lines.scan(cummax, taken, initial=held, exclusive=True)
    wins = taken & (beats(x, before) | (x.isnan() & ~before.isnan()) | ~has_record)
    return Steps(x.dtype, {"x": Term(blocked=~wins)}, cut=wins)


def _log_sum(at: Point) -> Steps:
    """A running softmax, whose sums are kept relative to the running maximum.

    No exponent is positive, and none comes from the rounded result, so any magnitudes will do.
    The maximum cancels in the end, and so is held constant.
    """
    call, lines, initial = at.call, at.lines, at.initial
    x = at.operand("x", initial is not None, -math.inf)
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
        exclusive=call.kernel.exclusive,
        include_initial=call.kernel.include_initial,
    )  # fmt: skip
    return Steps(x.dtype, terms, gate=gate, divisor=total.masked_fill(total == 0, 1))


def _ratio(x: Tensor, peak: Tensor) -> Tensor:
    """`exp(x - peak)`; but where both are infinite, 1 for +inf and 0 for -inf."""
    return torch.where(x.isinf() & (x == peak), x.detach().clamp(max=0), x - peak).exp()


# By algebra. An index is constant, and never comes here.
_RULES: dict[str | None, Callable[[Point], Steps]] = {
    "sum": _sum,
    "product": _product,
    "maximum": partial(_extreme, cummax, torch.gt),
    "minimum": partial(_extreme, cummin, torch.lt),
    "log_sum": _log_sum,
    "recurrence": _recurrence,
}


def has_rule(call: Scan) -> bool:
    return call.operation.algebra in _RULES or call.operation.is_lag
