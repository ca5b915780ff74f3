"""The scans that go step by step, as plain loops, and data for them.

A function needs one entry in `ORACLES`, from which the tests take their lists.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same_bits

from oracles.scans import is_real, round_once, sprinkle, widen

# Steps, and the results that their states show. None is a result with too few values.


def fill_step(state, x):
    return x, 0


def fill_gap(state):
    latest, age = state
    return latest, age + 1


def fill_value(state, limit=None):
    latest, age = state
    return latest if limit is None or age <= limit else None


def count_step(count, x):
    return count + 1


def bounded_step(h, x, lower, upper):
    return min(max(h + x, lower), upper)


def linrec_step(h, b, a):
    if h is None:
        return b
    if type(b) is complex:  # spelt out, since a compiler may have fused Python's own product
        return complex(a.real * h.real - a.imag * h.imag, a.real * h.imag + a.imag * h.real) + b
    return a * h + b


UNIT = 2**1074  # every finite float64 is a whole number of 1 / UNIT
UNDEFINED = float("nan")  # known by its identity from a NaN that has propagated


def moments_step(state, x):
    """The count, the exact sums of the finite values and their squares, and the others' sum.

    That is UNDEFINED if it is NaN although no value was.
    """
    count, total, squares, wild = state
    if not math.isfinite(x):
        is_given = math.isnan(x) or (math.isnan(wild) and wild is not UNDEFINED)
        wild = math.nan if is_given else UNDEFINED if math.isnan(wild + x) else wild + x
        return count + 1, total, squares, wild
    numerator, denominator = x.as_integer_ratio()
    x = numerator * (UNIT // denominator)
    return count + 1, total + x, squares + x * x, wild


def exact_mean(state):
    count, total, _, wild = state
    return (wild or total / (count * UNIT)) if count else None


def exact_variance(state, ddof=1):
    count, total, squares, wild = state
    if count <= ddof:
        return None
    pairs = count * (count - int(ddof))
    if wild:
        return wild if math.isnan(wild) else UNDEFINED
    return (count * squares - total**2) / (pairs * UNIT**2)


def exact_deviation(state, ddof=1):
    variance = exact_variance(state, ddof)
    return variance if variance is UNDEFINED else variance and math.sqrt(variance)


# Result types


def floating_type(given, **_):
    return np.dtype(float) if given.kind in "biu" else given


def bounded_type(given, **bounds):
    bounds = [np.asarray(bound) for bound in bounds.values() if bound is not None]
    if is_real(given) or any(is_real(bound.dtype) for bound in bounds):
        return floating_type(given)
    signed = any(bound.dtype.kind == "i" and (bound.ndim or bound < 0) for bound in bounds)
    return np.dtype("u8" if given.kind == "u" and not signed else "i8")


# Random values for a function's own options


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def broadcasting_shape(rng, shape):
    return tuple(pick(rng, n, n, 1) for n in shape)


def as_accepted(name, x):
    """Some refuse integers that float64 would round, so these lose their last bits."""
    refuses = name.endswith(("var", "std", "cov", "corr", "skew", "kurt", "slope", "shift"))
    if refuses and x.dtype.kind in "iu" and x.itemsize == 8:
        data = np.ma.getdata(x)
        data[np.abs(data.astype(float)) >= 2**53] &= ~data.dtype.type(2047)
    return x


def draw_limit(rng, x):
    return {"limit": pick(rng, None, None, 0, 1, 2, 5)}


def draw_ddof(rng, x):
    return {"ddof": pick(rng, 0, 1, 1, 3)}


def draw_bounds(rng, x):
    """Some leave out 0, which shows whether the start or a held state is clipped."""
    bounds, shift = {}, pick(rng, 0, 0, 0.1)
    for name, low in (("lower", -4), ("upper", 2)):
        values = rng.integers(low, low + 6, broadcasting_shape(rng, x.shape)) + shift
        bounds[name] = pick(rng, None, int(rng.integers(low, low + 6)) + shift, values)
    return bounds


def draw_gate(rng, x):
    gates = rng.uniform(-1, 1, (2, *broadcasting_shape(rng, x.shape)))
    gate = gates[0] + 0.3j * gates[1] if x.dtype.kind == "c" else gates[0]
    return {"a": pick(rng, 0.9, gate.astype(floating_type(x.dtype)))}


class Oracle(NamedTuple):
    step: Callable  # (state, x, *operands) -> state
    blank: Any  # the state of no values
    result_type: Callable
    options: frozenset  # those that it takes of the options that `loop` names
    show: Callable = lambda state: state  # also takes the own options that are not operands
    gap: Callable = lambda state: state  # the step for a skipped element
    operands: tuple = ()  # the name and default of each option with a value for every element
    draw: Callable = lambda rng, x: {}
    takes_complex: bool = False
    time_kinds: str = ""  # "m" if it takes durations, and "M" if instants
    exact: bool = True  # whether the loop's own bits are promised
    regroups: bool = False  # whether Dask takes its steps in another order


SEGMENTS = frozenset({"reverse", "reset", "offsets"})
STATISTIC = SEGMENTS | {"exclusive", "nan", "dtype", "out"}
EVERY = STATISTIC | {"initial", "include_initial"}
MOMENT = Oracle(moments_step, (0, 0, 0, 0.0), floating_type, STATISTIC, exact=False)

ORACLES = {
    "ffill": Oracle(
        fill_step,
        (None, 0),
        lambda given, **_: given,
        SEGMENTS | {"out"},
        show=fill_value,
        gap=fill_gap,
        draw=draw_limit,
        takes_complex=True,
        time_kinds="mM",
    ),
    "cumcount": Oracle(
        count_step,
        0,
        lambda given: np.dtype("i8"),
        SEGMENTS | {"exclusive"},
        takes_complex=True,
        time_kinds="mM",
    ),
    "cummean": MOMENT._replace(show=exact_mean),
    "cumvar": MOMENT._replace(show=exact_variance, draw=draw_ddof),
    "cumstd": MOMENT._replace(show=exact_deviation, draw=draw_ddof),
    "bounded_cumsum": Oracle(
        bounded_step,
        0,
        bounded_type,
        EVERY,
        operands=(("lower", -math.inf), ("upper", math.inf)),
        draw=draw_bounds,
    ),
    "linrec": Oracle(
        linrec_step,
        None,
        floating_type,
        EVERY,
        show=lambda h: 0 if h is None else h,
        gap=lambda h: 0.0 if h is None else h,
        operands=(("a", None),),
        draw=draw_gate,
        takes_complex=True,
        regroups=True,
    ),
}


def taking(option):
    return [name for name, oracle in ORACLES.items() if option in oracle.options]


def loop(
    name,
    x,
    axis=0,
    dtype=None,
    *,
    exclusive=False,
    reverse=False,
    include_initial=False,
    initial=None,
    reset=None,
    offsets=None,
    nan="propagate",
    **own,
):
    """A function's result, one element at a time, rounded once. `x` is linrec's `b`."""
    oracle, order = ORACLES[name], -1 if reverse else 1
    masked, mask, x = np.ma.isMaskedArray(x), np.ma.getmaskarray(x), np.asarray(x)
    result = np.dtype(dtype or oracle.result_type(x.dtype.newbyteorder("="), **own))
    wide = np.dtype({"b": "?", "i": "i8", "u": "u8", "c": "c16"}.get(result.kind, "f8"))
    # A function without a NaN policy is one that is about missing values.
    holes, about_missing = x != x, "nan" not in oracle.options
    skipped = mask | holes if about_missing or nan != "propagate" else mask

    operands = [x.astype(dtype or x.dtype)]
    for key, default in oracle.operands:
        given = own.pop(key, None)
        operands.append(np.asarray(default if given is None else given))
        if wide.kind in "iu" and given is not None and operands[-1].dtype.kind == "f":
            operands[-1] = operands[-1].astype(wide)
    if wide.kind in "fc":
        operands = [operand.astype(wide) for operand in operands]

    def lines(values):
        return np.moveaxis(np.broadcast_to(values, x.shape), axis, -1)[..., ::order]

    if offsets is not None:
        starts = np.subtract(offsets[1:], 1) if reverse else offsets[:-1]
        reset = np.isin(np.arange(x.shape[axis]), starts)
    if np.ndim(reset) == 1:
        reset = np.moveaxis(np.array(reset, ndmin=x.ndim), -1, axis)
    columns = [lines(v) for v in (False if reset is None else reset, skipped, *operands)]
    across = columns[0].shape[:-1]
    y = np.zeros((*across, x.shape[axis] + include_initial), wide)
    few = np.zeros(y.shape, bool)
    lowest = int(np.iinfo(wide).min) if wide.kind in "iu" and type(oracle.blank) is int else None

    for line in np.ndindex(across):
        state = oracle.blank
        if initial is not None:
            state = np.broadcast_to(np.asarray(initial, wide), across)[line].item()
        states = [state] * include_initial
        resets, skips, *values = (column[line].tolist() for column in columns)
        for restart, skip, element in zip(resets, skips, zip(*values, strict=True), strict=True):
            before = oracle.blank if restart else state
            state = oracle.gap(before) if skip else oracle.step(before, *element)
            if lowest is not None:
                state = (state - lowest) % 2**64 + lowest
            states.append(before if exclusive else state)
        shown = [oracle.show(state, **own) for state in states]
        kept = [False] * include_initial + lines(holes & (nan == "keep"))[line].tolist()
        pairs = zip(shown, kept, strict=True)
        few[line] = [value is None or (value is UNDEFINED and not own) for value, own in pairs]
        y[line] = np.array([0 if value is None else value for value in shown], wide)

    own_places = np.s_[..., int(include_initial) :]
    if about_missing:
        y[few] = lines(x)[few].astype(wide) if few.any() else 0
    elif wide.kind in "fc":
        y[few] = np.nan
        y[own_places][lines(holes & (nan == "keep"))] = (
            complex(np.nan, np.nan) if wide.kind == "c" else np.nan
        )
    if not about_missing:
        few[own_places] |= lines(mask)
    y, few = (np.moveaxis(v[..., ::order], -1, axis) for v in (round_once(y, result), few))
    return np.ma.array(y, mask=few) if masked else y


def assert_same(actual, expected):
    """The same kind of array, mask and bits. What lies under a mask is free."""
    assert type(actual) is type(expected)
    assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected), strict=True)
    assert_same_bits(np.ma.filled(actual, 0), np.ma.filled(expected, 0))


def assert_follows(name, actual, expected):
    """`expected` is from `loop`. A moment need only be near it."""
    if ORACLES[name].exact:
        assert_same(actual, expected)
        return
    assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
    assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected), strict=True)
    limits = ml_dtypes.finfo(actual.dtype)
    actual, expected = (widen(np.ma.filled(v, 0)) for v in (actual, expected))
    # A mean may cancel, so its error is not relative to itself.
    scale = abs(expected[np.isfinite(expected)]).max(initial=0) * (name == "cummean")
    slack = 1e-12 * scale + float(limits.smallest_subnormal)
    assert_allclose(actual, expected, rtol=1e-11 + float(limits.eps), atol=slack)


def draw_case(name, rng, shape, axis, dtype=float, masked=False):
    """Random input, and a random mix of the options that may go together."""
    oracle, dtype, length = ORACLES[name], np.dtype(dtype), shape[axis]
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        low, high = pick(rng, (info.min, info.max), (max(info.min, -4), 4))
        x = as_accepted(name, rng.integers(low, high, shape, dtype, endpoint=True))
    elif dtype.kind == "b":
        x = rng.random(shape) < 0.5
    else:
        real, imag = 2 * rng.standard_normal((2, *shape))
        x = (real + 1j * imag if dtype.kind == "c" else real).astype(dtype)

    cuts = np.sort(rng.integers(0, length + 1, rng.integers(5)))
    flags = rng.random(pick(rng, length, shape, broadcasting_shape(rng, shape))) < 0.15
    across = tuple(np.delete(shape, axis))
    start = pick(rng, None, 7, rng.integers(0, 9, across) + (0.1 if is_real(dtype) else 0))
    options = {"reverse": pick(rng, False, True), "exclusive": pick(rng, False, True)}
    options |= {"nan": "skip" if masked else pick(rng, "propagate", "skip", "keep")}
    options |= pick(
        rng,
        {"initial": start},
        {"initial": start, "include_initial": True, "exclusive": False},
        {"initial": start, "reset": flags},
        {"offsets": np.r_[0, cuts, length]},
    )
    options = {key: value for key, value in options.items() if key in oracle.options}

    # Where a NaN that is neither skipped nor filled has too few values, its mask is not specified.
    if dtype.kind not in "biu" and not (masked and name == "ffill"):
        share = pick(rng, 0, 0.02) if options.get("nan") == "propagate" else pick(rng, 0.1, 0.6)
        x = sprinkle(x, [np.nan], share, rng.integers(99))
    if masked:
        x = np.ma.array(x, mask=rng.random(shape) < pick(rng, 0, 0.2, 0.7))
    return x, options | oracle.draw(rng, x)
