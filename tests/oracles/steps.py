"""Some users' steps, and the plain loop that says what any of them gives."""

import math
from typing import NamedTuple

import numpy as np

import ascan


@ascan.step(start=0.0)
def bucket(level, rain, demand, capacity):
    """A soil's water."""
    level += rain - demand * level / capacity
    return min(max(level, 0.0), capacity)


@ascan.step(start=0.0, forgets=True)
def envelope(level, x):
    size = abs(x)
    return size if size > level else level + 0.25 * (size - level)


class Tally(NamedTuple):
    total: float
    count: int
    is_up: bool


@ascan.step(start=Tally(0.5, 0, False))
def tally(state, x):
    if x > 1e6:
        raise OverflowError("x is too large")
    return Tally(state.total * 0.5 + x, state.count + 1, x > state.total)


@ascan.step(start=(0.0, 0), result=lambda state: state[1])
def bar_number(state, size, limit):
    volume, bar = state
    return (size, bar + 1) if volume >= limit else (volume + size, bar)


@ascan.step(start=(0.0,) * 10 + (0,))
def delays(state, x):
    return (x, *state[:9], state[10] + 1)


STARTS = {
    bucket: 0.0,
    envelope: 0.0,
    tally: Tally(0.5, 0, False),
    bar_number: (0.0, 0),
    delays: (0.0,) * 10 + (0,),
}
RESULTS = {bar_number: lambda state: state[1]}


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def plain_loop(
    step, *operands, exclusive=False, reverse=False, initial=None, reset=None, by=None,
    nan="propagate", mask=None,
):  # fmt: skip
    """For 1-D operands and scalars. It gives a tuple with an array for each result."""
    start, result = STARTS[step], RESULTS.get(step, lambda state: state)
    rows = list(zip(*(one.tolist() for one in np.broadcast_arrays(*operands)), strict=True))
    states, shown = {}, [None] * len(rows)
    for at in range(len(rows))[:: -1 if reverse else 1]:
        key = None if by is None else by[at]
        before = states.get(key, start if initial is None else initial)
        before = start if reset is not None and reset[at] else before
        is_gap = nan != "propagate" and any(map(math.isnan, rows[at]))
        is_skipped = is_gap or (mask is not None and mask[at])
        states[key] = before if is_skipped else step.__wrapped__(before, *rows[at])
        shown[at] = as_tuple(result(before if exclusive else states[key]))
        if is_gap and nan == "keep":
            shown[at] = (math.nan,) * len(shown[at])
    kinds = map(type, as_tuple(result(start)))
    return tuple(np.array([row[k] for row in shown], kind) for k, kind in enumerate(kinds))
