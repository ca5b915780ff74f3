"""Draws function x type x shape x strides x options x threads, and compares with an oracle.

ASCAN_FUZZ_SECONDS sets how long it runs, and ASCAN_FUZZ_SEED where it starts. A failure names
its seed.
"""

import itertools
import os
import time

import numpy as np
import pytest
from loops import ORACLES, assert_follows, draw_case, loop
from oracles import (
    ARG_SCANS,
    SCANS,
    accepts,
    assert_matches,
    exact_data,
    is_real,
    linrec_loop,
    reference,
    result_type,
    round_once,
    sprinkle,
    widen,
)
from support import COMPLEXES, ISAS, NATIVE, REALS, TILE, assert_same_bits, running_on

import ascan

SECONDS = float(os.environ.get("ASCAN_FUZZ_SECONDS", "5"))
FIRST_SEED = int(os.environ.get("ASCAN_FUZZ_SEED", "0"))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def draw_shape(rng):
    shape = [int(rng.choice([1, 2, 3, 4, 5, 8, 9, 16, 17])) for _ in range(rng.integers(1, 5))]
    edge = int(rng.choice([8, 64, 256, 1008, 2048, TILE, 2 * TILE]) + rng.integers(-9, 10))
    shape[rng.integers(len(shape))] = max(edge, 1)
    return tuple(shape) if np.prod(shape) <= 200_000 else draw_shape(rng)


def disguise(rng, values):
    """The same values with another order, steps, alignment and byte order."""
    if rng.random() < 0.4:
        return values.copy()
    order = rng.permutation(values.ndim) if rng.random() < 0.5 else np.arange(values.ndim)
    steps = [int(rng.choice([1, 1, 1, -1, 2])) for _ in values.shape]
    stored = [values.shape[d] * abs(steps[d]) for d in order]
    swaps = rng.random() < 0.1 and values.dtype.kind != "V"
    dtype = values.dtype.newbyteorder() if swaps else values.dtype
    skew = int(rng.random() < 0.1)
    memory = np.zeros(int(np.prod(stored)) * dtype.itemsize + skew, np.uint8)[skew:]
    array = memory.view(dtype).reshape(stored).transpose(np.argsort(order))
    array = array[(*(slice(None, None, step) for step in steps), ...)]
    array[...] = values
    return array


def draw_options(rng, name):
    options = {"reverse": bool(rng.integers(2)), "nan": pick(rng, ["propagate", "skip", "keep"])}
    if name not in ARG_SCANS:
        options["exclusive"] = options["nan"] != "keep" and rng.random() < 0.4
    return options


def by_segments(scan, bounds, axis, is_indexed):
    """Joins the oracle's answers for each segment alone."""
    pieces = [
        (scan((slice(None),) * axis + (slice(start, end),)), start)
        for start, end in itertools.pairwise(bounds)
        if end > start
    ]
    return np.concatenate([y + start if is_indexed else y for y, start in pieces], axis)


def run_into(rng, function, operands, expected, **options):
    """Calls with no `out`, a disguised one, or the last operand."""
    way = rng.integers(3)
    if way == 0:
        return function(*operands, **options)
    last = operands[-1]
    fits = (last.dtype, last.shape) == (expected.dtype, expected.shape)
    out = last if way == 1 and fits else disguise(rng, np.ones_like(expected))
    assert function(*operands, out=out, **options) is out
    return out.astype(expected.dtype)


def check_scan(rng, seed):
    name = pick(rng, [*SCANS, *ARG_SCANS, "linrec"])
    dtype = pick(rng, REALS + COMPLEXES if name == "linrec" else NATIVE)
    dtype = dtype if name == "linrec" or accepts(name, dtype) else np.dtype("f")
    shape = draw_shape(rng)
    axis = int(rng.integers(len(shape)))
    x = exact_data("cumsum" if name == "linrec" else name, shape, dtype, axis, seed)
    if is_real(dtype) and rng.random() < 0.3:
        x = sprinkle(x, [np.nan], 2 / shape[axis] / (1 + 99 * (name == "cumprod")), seed)
    gates = exact_data("cumprod", shape, dtype, axis, seed + 1) if name == "linrec" else None
    is_fixed = name == "linrec" and rng.random() < 0.3
    if is_fixed:
        gates[...] = -1
    options, extra = draw_options(rng, name), {}
    if name == "linrec":
        options["nan"] = "propagate"  # a skipped gate would spoil the exactness
    bounds = [0, shape[axis]]
    if rng.random() < 0.4:
        bounds = sorted([*bounds, *rng.integers(0, shape[axis] + 1, rng.integers(12)).tolist()])
        reset = np.zeros(shape[axis] + 1, pick(rng, [bool, int]))
        reset[bounds] = 1
        reset = reset[1:] if options["reverse"] else reset[:-1]
        extra = pick(rng, [{"offsets": bounds}, {"reset": disguise(rng, reset)}])
    elif name not in ARG_SCANS and rng.random() < 0.3:
        options["initial"] = 1

    def oracle(part):
        if name == "linrec":
            return round_once(linrec_loop(gates[part], x[part], axis, **options), dtype)
        return reference(name, x[part], axis, **options)

    expected = by_segments(oracle, bounds, axis, name in ARG_SCANS)
    operands = [disguise(rng, a) for a in (gates, x) if a is not None]
    if is_fixed:
        operands[0] = np.broadcast_to(gates.flat[0], shape)
    function = getattr(ascan, name)
    if name in ARG_SCANS:
        actual = function(*operands, axis, **options, **extra)
    elif "offsets" not in extra and rng.random() < 0.3:
        cuts = sorted(rng.integers(0, shape[axis] + 1, rng.integers(4)).tolist())
        pieces = zip(*(np.split(a, cuts, axis) for a in operands), strict=True)
        resets = np.split(extra["reset"], cuts) if extra else [None] * (len(cuts) + 1)
        stream, step = ascan.Stream(function, axis, **options), -1 if options["reverse"] else 1
        pushes = list(zip(pieces, resets, strict=True))[::step]
        actual = np.concatenate([stream.push(*p, reset=r) for p, r in pushes][::step], axis)
    else:
        actual = run_into(rng, function, operands, expected, axis=axis, **options, **extra)
    assert_matches(name, actual, expected)


def check_step(rng, seed):
    name, shape = pick(rng, list(ORACLES)), draw_shape(rng)
    # The oracle takes one element at a time.
    while np.prod(shape) > (20_000 if ORACLES[name].exact else 3000):
        shape = draw_shape(rng)
    axis = int(rng.integers(len(shape)))
    dtype = pick(rng, [t for t in NATIVE if t.kind != "c" or ORACLES[name].takes_complex])
    x, options = draw_case(name, rng, shape, axis, dtype)
    expected = loop(name, x, axis, **options)
    options = {k: disguise(rng, v) if np.ndim(v) else v for k, v in options.items()}
    operands = [options.pop("a")] if "a" in options else []
    function, operands = getattr(ascan, name), [*operands, disguise(rng, x)]
    if "out" in ORACLES[name].options:
        actual = run_into(rng, function, operands, expected, axis=axis, **options)
    else:
        actual = function(*operands, axis, **options)
    assert_follows(name, actual, expected)


def check_reduction(rng, seed):
    name, dtype, shape = pick(rng, ["sum", "prod"]), pick(rng, NATIVE), draw_shape(rng)
    axes = tuple(d for d in range(len(shape)) if rng.random() < 0.5)
    x = exact_data("cumsum" if dtype.kind not in "iu" else f"cum{name}", shape, dtype, seed=seed)
    if name == "prod" and dtype.kind not in "iub":
        x = sprinkle(np.ones(shape, dtype), [-1, 2, 0.5], min(0.5, 20 / x.size), seed)
    if is_real(dtype) and rng.random() < 0.3:
        x = sprinkle(x, [np.nan, np.inf, 0], 2 / x.size, seed)
    expected = getattr(np, name)(widen(x), axes, keepdims=True)
    expected = round_once(expected, result_type("cumsum", dtype))
    operands = [disguise(rng, x)]
    actual = run_into(rng, getattr(ascan, name), operands, expected, axis=axes, keepdims=True)
    assert_matches(name, actual, expected)


def check_arithmetic(rng, seed):
    name, shape = pick(rng, ["add", "subtract", "multiply", "divide"]), draw_shape(rng)
    dtype = pick(rng, NATIVE[:-1])
    operands = []
    for kind in (dtype, dtype if rng.random() < 0.7 else pick(rng, NATIVE)):
        own = [n if rng.random() < 0.7 else 1 for n in shape]
        operands.append(exact_data("cumsum", own, kind, seed=seed + len(operands)))
    expected = getattr(np, name)(*operands)
    actual = run_into(rng, getattr(ascan, name), [disguise(rng, a) for a in operands], expected)
    if expected.dtype.kind == "c":
        np.testing.assert_allclose(actual, expected, rtol=8 * np.finfo(expected.dtype).eps)
    else:
        assert_same_bits(actual, expected)


@pytest.mark.timeout(SECONDS + 300)
def test_random_calls_agree_with_the_oracles():
    end = time.monotonic() + SECONDS
    for seed in itertools.count(FIRST_SEED):
        rng = np.random.default_rng(seed)
        check = pick(rng, [check_scan] * 3 + [check_step] * 2 + [check_reduction, check_arithmetic])
        isa, threads = pick(rng, ISAS), pick(rng, [None, None, 1, 2, 3, 7])
        try:
            with running_on(isa, threads), np.errstate(all="ignore"):
                check(rng, seed)
        except Exception as error:
            raise AssertionError(f"ASCAN_FUZZ_SEED={seed} fails") from error
        if seed >= FIRST_SEED + 100 and time.monotonic() > end:
            break
    print(f"{seed + 1 - FIRST_SEED} cases")
