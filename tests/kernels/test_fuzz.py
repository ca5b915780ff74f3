"""Draws function x type x shape x strides x options x threads, and compares with an oracle.

Both the results and the floating-point faults are compared. By default the cases are always the
same. With ASCAN_FUZZ_SECONDS it runs for that long, from a fresh seed that it prints. A failure
names its seed, and ASCAN_FUZZ_SEED starts either kind of run from there.
"""

import itertools
import os
import secrets
import time
from contextlib import contextmanager
from functools import partial

import ml_dtypes
import numpy as np
import pytest
from oracles import lags, windows
from oracles.loops import ORACLES, assert_follows, assert_same, draw_case, loop
from oracles.scans import (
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

SECONDS = float(os.environ.get("ASCAN_FUZZ_SECONDS") or 0)
SEED = os.environ.get("ASCAN_FUZZ_SEED")
# The fixed cases are many tests, so that a sample of the tests (--one-in) has some of them.
PARTS, CASES_IN_PART = 30, 20
# Only floats have faults, so they are drawn more often.
TYPES = NATIVE + 2 * REALS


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
        options["exclusive"] = rng.random() < 0.4
    return options


def huge(dtype):
    """The largest power of two."""
    return 2.0 ** (ml_dtypes.finfo(dtype).maxexp - 1)


def with_hazards(rng, x, values, length):
    """Puts a few of `values` in each line of that length, or only a few in all."""
    share = pick(rng, [8 / length, 2 / length, 2 / x.size])
    values = pick(rng, [values, values, [pick(rng, values)]])
    return sprinkle(x, values, min(share, 0.5), rng.integers(2**32))


@contextmanager
def recording():
    """Yields the set of the faults that are reported meanwhile."""
    seen = set()
    with np.errstate(all="call", under="ignore", call=lambda kind, _: seen.add(kind.split()[0])):
        yield seen


def faults_shown(oracle, x):
    """For each fault, the results that show it: an infinity or a NaN that `x` did not bring.

    What `x` brings is what remains when its other values are all 1.
    """
    y, ones = widen(oracle(x)), np.ones(x.shape)
    over, invalid = np.isinf(y), np.isnan(y)
    if over.any():
        over &= np.isfinite(oracle(np.where(np.isfinite(x), ones, widen(x))))
    if invalid.any():
        invalid &= ~np.isnan(oracle(np.where(np.isnan(x), widen(x), ones)))
    return {"overflow": over, "invalid": invalid}


def kinds(faults):
    return {kind for kind, places in faults.items() if places.any()}


def faults_due(oracle, x, options):
    """A kept NaN hides the rounding of a value, but no fault of the float64 steps."""
    due = kinds(faults_shown(lambda x: oracle(x, options), x))
    if options.get("nan") == "keep":
        due |= kinds(faults_shown(lambda x: oracle(x, options | {"nan": "skip"}), widen(x)))
    return due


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
    dtype = pick(rng, REALS + COMPLEXES if name == "linrec" else TYPES)
    dtype = dtype if name == "linrec" or accepts(name, dtype) else np.dtype("f")
    shape = draw_shape(rng)
    axis = int(rng.integers(len(shape)))
    x = exact_data("cumsum" if name == "linrec" else name, shape, dtype, axis, seed)
    unit = 1
    if is_real(dtype) and rng.random() < 0.6:
        # Powers of two keep every order exact, up to the same overflow.
        if name == "cumsum":
            unit = pick(rng, [1, huge(dtype) / 2 ** rng.integers(1, 7)])
            x = (widen(x) * unit).astype(dtype)
        own = {"cumsum": [0], "cumprod": [0, huge(dtype)]}.get(name, [huge(dtype), -huge(dtype)])
        x = with_hazards(rng, x, [np.inf, -np.inf, *own], shape[axis])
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
        options["initial"] = unit

    def oracle(x, options):
        def scan(part):
            if name == "linrec":
                return round_once(linrec_loop(gates[part], x[part], axis, **options), x.dtype)
            return reference(name, x[part], axis, **options)

        return by_segments(scan, bounds, axis, name in ARG_SCANS)

    expected, faults = oracle(x, options), set()
    if is_real(dtype) and name in ("cumsum", "cumprod", "linrec"):
        faults = faults_due(oracle, x, options)
    operands = [disguise(rng, a) for a in (gates, x) if a is not None]
    if is_fixed:
        operands[0] = np.broadcast_to(gates.flat[0], shape)
    function = getattr(ascan, name)
    with recording() as seen:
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
    assert seen == faults


def check_step(rng, seed):
    name, shape = pick(rng, list(ORACLES)), draw_shape(rng)
    # The oracle takes one element at a time.
    while np.prod(shape) > (20_000 if ORACLES[name].exact else 3000):
        shape = draw_shape(rng)
    axis = int(rng.integers(len(shape)))
    dtype = pick(rng, [t for t in TYPES if t.kind != "c" or ORACLES[name].takes_complex])
    x, options = draw_case(name, rng, shape, axis, dtype)
    faults = set()
    if is_real(dtype) and rng.random() < 0.6:
        # A moment promises nothing once its own float64 sums overflow.
        large = [huge(dtype), -huge(dtype)] * (ORACLES[name].exact or dtype.itemsize < 8)
        x = with_hazards(rng, x, [np.inf, -np.inf, *large], shape[axis])
        faults = faults_due(lambda x, options: loop(name, x, axis, **options), x, options)
        if not ORACLES[name].exact:
            faults.discard("invalid")  # its NaN over infinities is no fault
    expected = loop(name, x, axis, **options)
    options = {k: disguise(rng, v) if np.ndim(v) else v for k, v in options.items()}
    operands = [options.pop("a")] if "a" in options else []
    function, operands = getattr(ascan, name), [*operands, disguise(rng, x)]
    with recording() as seen:
        if "out" in ORACLES[name].options:
            actual = run_into(rng, function, operands, expected, axis=axis, **options)
        else:
            actual = function(*operands, axis, **options)
    assert_follows(name, actual, expected)
    assert seen == faults


def check_statistic(rng, seed):
    """A small call against exact arithmetic, or a large one against its plainest layout."""
    name = pick(rng, [*windows.WINDOWS, windows.COUNT, *windows.WEIGHTS])
    function = getattr(ascan, name)
    if rng.random() < 0.4:
        operands, options = windows.draw(name, rng, masked=rng.random() < 0.3)
        windows.assert_right(name, function(*operands, **options), *operands, **options)
        return
    shape, dtype = draw_shape(rng), pick(rng, [*REALS, np.dtype("i2"), *[np.dtype("d")] * 3])
    axis = int(np.argmax(shape) if rng.random() < 0.7 else rng.integers(len(shape)))
    operands = [windows.draw_values(rng, shape, dtype) for _ in range(windows.arity(name))]
    options = windows.draw_options(name, rng, shape, axis)
    if "window" in options and "times" not in options and rng.random() < 0.5:
        options["window"] = int(
            rng.choice([30, 64, 128, 256, 1024, 2048, 5000]) + rng.integers(-1, 2)
        )
        if "weights" in options:
            options["weights"] = windows.draw_weights(rng, options["window"])
    with running_on("baseline", 1):
        rows = [np.ascontiguousarray(np.moveaxis(x, axis, -1)) for x in operands]
        moved = {k: np.moveaxis(v, axis, -1) for k, v in options.items() if np.ndim(v) > 1}
        expected = np.moveaxis(function(*rows, **options | moved | {"axis": -1}), -1, axis)
    with running_on(pick(rng, ISAS), pick(rng, [1, 2, 3, 7])):
        disguised = [disguise(rng, x) for x in operands]
        if name == windows.COUNT:
            assert_same_bits(function(*disguised, **options), expected)
        else:
            assert_same_bits(run_into(rng, function, disguised, expected, **options), expected)


def check_lag(rng, seed):
    name, dtype, shape = pick(rng, lags.LAGS), pick(rng, TYPES), draw_shape(rng)
    axis, x = int(rng.integers(len(shape))), lags.draw_values(rng, shape, dtype)
    options = windows.draw_frame(rng, shape, axis) | lags.draw_own(name, rng, x)
    del options["reverse"]
    if rng.random() < 0.3:
        options["periods"] = int(rng.integers(-shape[axis], shape[axis] + 1))
    function, operand = getattr(ascan, name), disguise(rng, x)
    if rng.random() < 0.3:
        masked = np.ma.array(operand, mask=disguise(rng, rng.random(shape) < 0.2))
        expected = lags.lagged(name, masked, axis, **options)
        assert_same(function(masked, axis=axis, **options), expected)
    else:
        expected = lags.lagged(name, x, axis, **options)
        assert_same(run_into(rng, function, [operand], expected, axis=axis, **options), expected)


def check_reduction(rng, seed):
    name, dtype, shape = pick(rng, ["sum", "prod"]), pick(rng, TYPES), draw_shape(rng)
    axes = tuple(d for d in range(len(shape)) if rng.random() < 0.5)
    x = exact_data("cumsum" if dtype.kind not in "iu" else f"cum{name}", shape, dtype, seed=seed)
    if name == "prod" and dtype.kind not in "iub":
        x = sprinkle(np.ones(shape, dtype), [-1, 2, 0.5], min(0.5, 20 / x.size), seed)
    # Only the rounding to a narrow type may overflow, since that is the same in any order.
    if is_real(dtype) and dtype.itemsize < 8 and rng.random() < 0.5:
        if name == "sum":
            x = (widen(x) * (huge(dtype) / 2 ** rng.integers(1, 7))).astype(dtype)
        else:
            x.flat[rng.integers(x.size, size=3)] = huge(dtype)
    if is_real(dtype) and rng.random() < 0.5:
        x = with_hazards(rng, x, [np.nan, np.inf, -np.inf, 0], np.prod([shape[d] for d in axes]))

    def oracle(x):
        y = getattr(np, name)(widen(x), axes, keepdims=True)
        return round_once(y, result_type("cumsum", x.dtype))

    expected, operands = oracle(x), [disguise(rng, x)]
    with recording() as seen:
        actual = run_into(rng, getattr(ascan, name), operands, expected, axis=axes, keepdims=True)
    assert_matches(name, actual, expected)
    # A line that holds a NaN may or may not report a fault among its other elements.
    possible = faults_shown(oracle, np.where(x != x, np.ones_like(x), x))
    assert kinds(faults_shown(oracle, x)) <= seen <= kinds(possible)


def check_total(rng, seed):
    """Each run's total is the last of its scan. The values are exact in any order."""
    name, dtype, shape = pick(rng, list(SCANS)), pick(rng, TYPES), draw_shape(rng)
    dtype = dtype if accepts(name, dtype) else np.dtype("f")
    axis = int(rng.integers(len(shape)))
    x, length = exact_data("cumsum", shape, dtype, axis, seed), shape[axis]
    if name == "cumprod":
        x = sprinkle(np.ones(shape, dtype), [0, 2], min(0.5, 4 / length), seed)
    if is_real(dtype) and rng.random() < 0.5:
        x = with_hazards(rng, x, [np.nan, np.inf, -np.inf], length)
    keys = rng.integers(pick(rng, [1, 3, 200]), size=length)
    if rng.random() < 0.5:
        keys.sort()
    runs = [np.flatnonzero(keys == key) for key in dict.fromkeys(keys.tolist())]
    frame = {"by": disguise(rng, keys)}
    if (np.diff(keys) >= 0).all() and rng.random() < 0.7:
        frame = {"offsets": [*(run[0] for run in runs), length]}

    def oracle(run):
        return reference(name, x.take(run, axis), axis).take([-1], axis)

    function = partial(ascan.total, getattr(ascan, name))
    if name in ("cumsum", "cumprod") and rng.random() < 0.5:
        function = getattr(ascan, name.removeprefix("cum"))
    actual = function(disguise(rng, x), axis=axis, **frame)
    assert_matches(name, actual, np.concatenate([oracle(run) for run in runs], axis))


def check_arithmetic(rng, seed):
    name, shape = pick(rng, ["add", "subtract", "multiply", "divide"]), draw_shape(rng)
    dtype = pick(rng, [t for t in TYPES if t.kind != "b"])
    operands = []
    for kind in (dtype, dtype if rng.random() < 0.7 else pick(rng, NATIVE)):
        own = [n if rng.random() < 0.7 else 1 for n in shape]
        operands.append(exact_data("cumsum", own, kind, seed=seed + len(operands)))
    if all(is_real(x.dtype) for x in operands) and rng.random() < 0.6:
        wild = [np.nan, np.inf, -np.inf]
        operands = [with_hazards(rng, x, [*wild, huge(x.dtype)], 8) for x in operands]
    with recording() as faults:
        expected = getattr(np, name)(*operands)
    operands = [disguise(rng, x) for x in operands]
    with recording() as seen:
        actual = run_into(rng, getattr(ascan, name), operands, expected)
    if expected.dtype.kind == "c":
        np.testing.assert_allclose(actual, expected, rtol=8 * np.finfo(expected.dtype).eps)
    else:
        assert_same_bits(actual, expected)
    assert seen == faults


def seeds(part):
    if not SECONDS:
        first = int(SEED or 0) + part * CASES_IN_PART
        yield from range(first, first + CASES_IN_PART)
        return
    first, end = int(SEED or secrets.randbits(48)), time.monotonic() + SECONDS
    print(f"ASCAN_FUZZ_SEED={first} repeats this run", flush=True)
    for count in itertools.count(1):
        yield first + count - 1
        if time.monotonic() > end:
            break
    print(f"{count} cases")


@pytest.mark.timeout(SECONDS + 300)
@pytest.mark.parametrize("part", range(1 if SECONDS else PARTS))
def test_random_calls_agree_with_the_oracles(part):
    for seed in seeds(part):
        rng = np.random.default_rng(seed)
        check = pick(
            rng,
            [check_scan] * 3
            + [check_step, check_statistic] * 2
            + [check_reduction, check_total, check_arithmetic, check_lag],
        )
        isa, threads = pick(rng, ISAS), pick(rng, [None, None, 1, 2, 3, 7])
        try:
            with running_on(isa, threads), np.errstate(all="ignore"):
                check(rng, seed)
        except Exception as error:
            raise AssertionError(f"ASCAN_FUZZ_SEED={seed} fails") from error
