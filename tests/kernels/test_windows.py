"""Moving windows on arrays, and the promises that exponential weights share with them."""

import datetime
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles.loops import pick
from oracles.scans import rough_data, round_once, sprinkle
from oracles.windows import (
    COUNT,
    HARD,
    INTEGRAL,
    PLACES,
    WEIGHABLE,
    WEIGHTS,
    WINDOWS,
    arity,
    assert_right,
    cut,
    draw,
    draw_choices,
    draw_ends,
    draw_frame,
    draw_options,
    draw_weights,
    exact,
    in_integers,
    runs,
)
from support import INTEGERS, ISAS, REALS, assert_same_bits, parameters, running_on

import ascan
from ascan import rolling_corr, rolling_max, rolling_mean, rolling_sum, rolling_var

inf, nan = np.inf, np.nan
ENDS = ["right", "left", "both", "neither"]
each_window = pytest.mark.parametrize("name", WINDOWS)
each_function = pytest.mark.parametrize("name", WINDOWS + WEIGHTS)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def call(name, *operands, **options):
    return getattr(ascan, name)(*operands, **options)


def reaching(name, length):
    """The options that a call cannot do without."""
    needed = {"q": 0.3} if name == "rolling_quantile" else {}
    return {"window" if name.startswith("rolling") else "halflife": length} | needed


# Values


@each_function
@settings(max_examples=50)
@given(generators)
def test_every_option_follows_exact_arithmetic(name, rng):
    operands, options = draw(name, rng, pick(rng, *["f8"] * 8, "?", pick(rng, *INTEGERS)))
    with running_on(pick(rng, *ISAS)):
        assert_right(name, call(name, *operands, **options), *operands, **options)


@settings(max_examples=200)
@given(generators)
def test_a_window_by_time_has_exactly_its_members(rng):
    x, options = 2.0 ** np.arange(24), draw_options("rolling_sum", rng, (24,), timed=True)
    assert_same_bits(rolling_sum(x, **options), exact("rolling_sum", x, **options)[0].filled(nan))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("end", [2**53 + 2, 2**63, 2**64 - 1])
def test_a_long_duration_is_not_rounded(end, reverse):
    x, times = 2.0 ** np.arange(6), np.uint64([0, 1, 2, end - 2, end - 1, end])
    for window in [float(end), *(end + Fraction(k, 2) for k in range(-6, 5))]:
        for closed, center in product(ENDS, [False, True]):
            options = dict(times=times, closed=closed, center=center, reverse=reverse)
            options["window"] = window * (1 + center)
            assert_right("rolling_sum", rolling_sum(x, **options), x, **options)


@pytest.mark.parametrize("name", INTEGRAL)
@settings(max_examples=30)
@given(generators, st.sampled_from(INTEGERS))
def test_integers_are_exact_and_wrap(name, rng, dtype):
    (x,), options = draw(name, rng, dtype)
    options = in_integers(name, options, pick(rng, dtype, dtype, "i8", "u8"))
    with running_on(pick(rng, *ISAS)):
        assert_right(name, call(name, x, **options), x, **options)


@pytest.mark.parametrize("name", [name for name in WINDOWS + WEIGHTS if arity(name) == 2])
def test_operands_broadcast_and_promote(name):
    x, y = rough_data("cumsum", (9, 3), "f4"), sprinkle(rough_data("cumsum", (9, 1)), [nan], 0.2)
    options = reaching(name, 3) | {"axis": 0}
    for pair in [(x, y), (y, x), (y, y[:1]), (x.astype("i2"), y)]:
        assert_right(name, call(name, *pair, **options), *pair, **options)
    with pytest.raises(ValueError):
        call(name, x, y[1:], **options)


DAYS = np.array(["2026-01-01", "2026-02-01", "2026-03-01", "2026-05-01"], "M8[D]")
MONTHS = DAYS.astype("M8[M]")
EXAMPLES = [
    ("var", [1e9, 1, 2, 3, 4, 5], 3, {}, [1.0, 1, 1]),
    ("sum", [1e40, 1e20, 1, 2, 3, 4], 2, {}, [3.0, 5, 7]),
    ("var", 1e9 + np.array([1.0, 2, 3]), 3, {}, [nan, nan, 1]),
    ("max", [1, inf, 2, 3, 4], 2, {}, [nan, inf, inf, 3, 4]),
    ("sum", [2**53, 1, 2, 3], 2, dict(dtype=np.int64, min_periods=1), [2**53 + 1, 3, 5]),
    ("mean", [2.0, 4], 5, dict(min_periods=1), [2.0, 3]),
    ("mean", [1, inf, -inf, 2, 4], 2, {}, [nan, inf, nan, -inf, 3]),
    ("sum", [nan, 1, nan, nan], 2, dict(min_periods=0), [0.0, 1, 1, 0]),
    ("sum", [1, 2, 4, 8, 16], 4, dict(center=True, min_periods=1), [3.0, 7, 15, 30, 28]),
    ("sum", [1, 2, 4], 2, dict(exclusive=True, min_periods=0), [0.0, 1, 3]),
    ("min", [nan, 1, 2], 3, dict(dtype="i1", min_periods=1, reverse=True), np.int8([1, 1, 2])),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3]), [1.0, 3, 7, 8]),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3], exclusive=True), [nan, 1, 1, 6]),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3], reverse=True), [7.0, 6, 4, 8]),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3], closed="left"), [nan, 1, 1, 6]),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3], closed="both"), [1.0, 3, 7, 14]),
    ("sum", [1, 2, 4, 8], 2, dict(times=[0, 1, 1, 3], closed="neither"), [nan, 1, 1, nan]),
    ("sum", [1, 2, 4, 8], 4, dict(times=[0, 1, 1, 3], center=True), [7.0, 15, 15, 8]),
    ("sum", [1, 2, 4, 8], 4, dict(times=[0, 1, 1, 3], center=True, reverse=True), [7.0, 7, 7, 14]),
    ("sum", [1, 2, 4, 8], 4, dict(times=[0, 1, 1, 3], center=True, closed="left"), [7.0, 7, 7, 14]),
    ("sum", [1, 2, 4, 8], 3, dict(times=[0, 1, 1, 3], center=True), [7.0, 7, 7, 8]),
    ("sum", [1, 2, 4, 8], datetime.timedelta(31), dict(times=DAYS), [1.0, 2, 6, 8]),
    ("sum", [1, 2, 4, 8], np.timedelta64(31, "D"), dict(times=MONTHS), [1.0, 2, 6, 8]),
    ("sum", [1, 2, 4], 1e305, dict(times=[0, 1e304, 2e304]), [1.0, 3, 7]),
    ("sum", [1, 2, 4, 8], np.timedelta64(2, "M"), dict(times=MONTHS), [1.0, 3, 6, 8]),
]


def test_examples(isa):
    for kind, x, window, options, ending in EXAMPLES:
        assert_same_bits(call(f"rolling_{kind}", x, window, **options)[-len(ending) :], ending)
    assert_allclose(rolling_var(np.float32([4096, 0.1, 0.2, 0.3, 0.4, 0.5]), 3)[3:], 0.01, 1e-6)


# The promises


@each_window
@settings(max_examples=15)
@given(generators)
def test_only_the_window_counts(name, rng):
    operands, options = draw(name, rng, rank=1)
    spoilt = rng.random(len(operands[0])) < 0.1
    counting = {k: v for k, v in options.items() if k in parameters(COUNT)} | {"min_periods": 0}
    clean = exact("rolling_sum", spoilt, **counting)[0].data == 0
    poison = rng.choice([1e9, -1e300, inf, -inf, nan], len(spoilt))
    with running_on(pick(rng, *ISAS)), np.errstate(over="ignore"):
        y = call(name, *(np.where(spoilt, poison, v) for v in operands), **options)
    assert_same_bits(y[clean], call(name, *operands, **options)[clean])


@each_window
def test_a_long_window_forgets_a_spike(name, isa):
    x = rough_data("cumsum", (arity(name), 9000))
    for window, at, poison in [(100, 0, 1e9), (1000, 2000, inf), (3000, 4321, nan)]:
        clean = ~np.isin(np.arange(9000), at + np.arange(window))
        for times in (None, np.arange(9000)):
            options = reaching(name, window) | {"times": times}
            y = call(name, *np.where(np.arange(9000) == at, poison, x), **options)
            assert_same_bits(y[clean], call(name, *x, **options)[clean])


@pytest.mark.parametrize("name", [name for name in WINDOWS + WEIGHTS if name not in PLACES])
def test_flat_is_flat(name, isa):
    kind, gaps = name.split("_")[1], sprinkle(np.ones(300), [nan], 0.1)
    for value in (0.1, -100.1, 1e9 + 0.1, 1.7e308, 5e-324)[: 0 if kind == "sum" else None]:
        expected = {"var": 0, "std": 0, "cov": 0}.get(kind, value)
        expected = nan if kind in ("corr", "skew", "kurt", "slope") else expected
        for options in ({}, {"times": np.arange(300) * 0.7}):
            options |= reaching(name, 23) | {"min_periods": 2}
            y = call(name, *[value * gaps] * arity(name), **options)
            np.testing.assert_array_equal(y[9:], expected)


@pytest.mark.parametrize("name", ["rolling_corr", "ewm_corr"])
def test_a_correlation_stays_in_range(name, isa):
    x = rough_data("cumsum", 2000)
    for slope in (1, 0.1, -3):
        y = call(name, x, slope * x, **reaching(name, 5))[4:] * np.sign(slope)
        assert ((y > 1 - 1e-12) & (y <= 1)).all()


@pytest.mark.parametrize("kind", HARD)
def test_windows_are_accurate_at_any_offset(kind):
    x, y = (HARD[kind](rough_data("cumsum", 90, seed=seed)) for seed in (0, 1))
    for name in ("rolling_sum", "rolling_mean", "rolling_var", "rolling_corr"):
        operands = [x, y][: arity(name)]
        for options in (
            dict(window=2),
            dict(window=20, min_periods=1),
            dict(window=4, times=np.arange(90) // 2),
        ):
            assert_right(name, call(name, *operands, **options), *operands, **options)


@each_function
@settings(max_examples=9)
@given(generators, st.sampled_from(REALS[:3]))
def test_narrow_floats_are_rounded_once(name, rng, dtype):
    operands, options = draw(name, rng, dtype)
    wide = [v.astype(float) for v in operands]
    expected = round_once(call(name, *wide, **options), dtype)
    with running_on(pick(rng, *ISAS)), np.errstate(over="ignore"):
        own = {"dtype": dtype} if name in PLACES else {}
        assert_same_bits(call(name, *operands, **options, **own), expected)
        assert_same_bits(call(name, *wide, dtype=dtype, **options), expected)
        assert_same_bits(call(name, *wide, out=np.empty_like(expected), **options), expected)


def unaligned(x):
    copy = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1)
    copy[...] = x
    return copy


LAYOUTS = [
    np.copy,
    lambda x: x.copy("F"),
    unaligned,
    lambda x: np.repeat(x, 2, -1)[..., ::2],
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: x.astype(x.dtype.newbyteorder()),
]


def long_case(name, rng, window, lines):
    """Rows long enough for several windows and strips, which are not all on the same path."""
    shape = lines, int(rng.integers(2, 40_000 // lines)) + 2 * min(window, 4100)
    x = rng.standard_normal((arity(name), *shape)).astype(pick(rng, "f8", "f8", "f4"))
    x[0, 0, rng.integers(0, shape[1], pick(rng, 0, 3, 300))] = nan
    x[0, -1, rng.integers(0, shape[1], pick(rng, 0, 0, 2))] = inf
    if name.endswith(("min", "max", "median", "quantile")):  # zeros of both signs are often chosen
        x = np.where(rng.random(x.shape) < 0.2, 0 * np.sign(x), abs(x) * pick(rng, 1, -1))
    options = reaching(name, window) | {"min_periods": pick(rng, 0, 1, min(window, 1000))}
    options |= pick(rng, {}, draw_frame(rng, shape[1:], 0, rarity=pick(rng, 1, 100)))
    times = {"times": rng.integers(0, 3, shape[1]).cumsum()}
    other = {"center": True} if name in WINDOWS else {"adjust": False}
    other = {} if name == "ewm_sum" else other
    options |= pick(rng, {}, {}, other, times, {"exclusive": True}, times | {"exclusive": True})
    if name in WINDOWS:
        options |= draw_choices(name, rng)
        options |= draw_ends(rng) if "times" in options and "exclusive" not in options else {}
    if name in WEIGHABLE and "times" not in options and window < 2000 and rng.random() < 0.5:
        options["weights"] = draw_weights(rng, window)
    return list(x), options


@each_function
def test_the_same_bits_in_any_layout_on_any_cpu(name):
    rng = np.random.default_rng(list(name.encode()))
    for window in (1, 2, 3, 8, 20, 65, 257, 1000, 4099, 10**18):
        lines = pick(rng, 1, 1, 2, 5, *[9, 19, 70][: 3 if window < 1000 else 1])
        x, options = long_case(name, rng, window, lines)
        with running_on(ISAS[0], 1):
            expected = np.stack([call(name, *row, **options) for row in zip(*x, strict=True)])
        for i, layout in enumerate(rng.permutation(LAYOUTS)):
            operands = [layout(v) for v in x]
            out = pick(rng, None, pick(rng, *operands), pick(rng, *LAYOUTS)(np.ones_like(expected)))
            if out is not None and out.itemsize != expected.itemsize:
                out = None
            with running_on(ISAS[i % len(ISAS)], pick(rng, None, 1, 2, 3, 7)):
                y = call(name, *operands, axis=1, out=out, **options)
            assert out is None or y is out
            assert_same_bits(y.astype(expected.dtype), expected)


@each_function
@settings(max_examples=15)
@given(generators)
def test_a_segment_or_group_has_its_bits_alone(name, rng):
    operands, options = draw(name, rng, rank=1)
    if rng.random() < 0.3:
        x, options = long_case(name, rng, pick(rng, 3, 50, 700), 20)
        operands, options = [v[0] for v in x], options | {"axis": 0}
    y = call(name, *operands, **options)
    frame = {k: options.pop(k, None) for k in ("reverse", "reset", "offsets", "by")}
    for run in runs(len(y), **frame)[-4:]:
        part, arrays = cut(operands, options, sorted(run))
        alone = call(name, *part, reverse=bool(frame["reverse"]), **options | arrays)
        assert_same_bits(y[sorted(run)], alone)


@each_function
def test_only_the_past_counts(name):
    x = sprinkle(rough_data("cumsum", (arity(name), 3000)), [nan], 0.01)
    for window in (1, 7, 300):
        options = reaching(name, window) | {"min_periods": 1}
        y = call(name, *x, **options)
        assert_same_bits(call(name, *x, exclusive=True, **options), np.r_[nan, y[:-1]])
        assert_same_bits(call(name, *x[:, ::-1], reverse=True, **options), y[::-1])
        for k in (1, 8, 299, 1001):
            assert_same_bits(call(name, *x[:, :k], **options), y[:k])
        times = np.arange(3000) // 2 - 700
        y = call(name, *x, times=times, **options)
        assert_same_bits(call(name, *x[:, :1001], times=times[:1001], **options), y[:1001])
        mirrored = call(name, *x[:, ::-1], times=-times[::-1], reverse=True, **options)
        assert_same_bits(mirrored, y[::-1])


@each_function
def test_an_out_that_overlaps_acts_as_if_the_inputs_were_copied(name):
    for shift in (0, 4):
        memory = np.arange(104.0) ** 1.5
        x, options = [memory[2:-2]] * arity(name), reaching(name, 90) | {"times": memory[2:-2]}
        expected = call(name, *x, **options)
        assert_same_bits(call(name, *x, out=memory[shift:][:100], **options), expected)


def test_faults(isa, threads):
    big = np.tile([1e308, 1e308, 0], 40)
    for scan, x in [(rolling_sum, big), (rolling_var, big), (rolling_sum, np.float16([6e4] * 9))]:
        with pytest.warns(RuntimeWarning, match="overflow"):
            scan(x, 2)
        with np.errstate(over="raise"), pytest.raises(FloatingPointError):
            scan(x, 2)
    with np.errstate(all="raise"):
        for name in WINDOWS + WEIGHTS:
            x = np.tile([1, 1, 1, inf, -inf, nan, nan, nan, 2], 9)
            call(name, *[x] * arity(name), min_periods=0, **reaching(name, 2))
        rolling_max(big, 2)
        rolling_sum(big, 1)
        rolling_var(big, 1, ddof=0)
        rolling_sum(big, 2, by=np.arange(120) // 2 * 3 + np.arange(120) % 2)
        rolling_sum(big, 2, reset=big > 0)
        rolling_sum(big, 2, times=2 * np.arange(120))
        rolling_sum([0, 1e308, 1e308], 2, exclusive=True)
        rolling_sum([1e308, 1e308, nan, 1, 2, 3], 3)


# Errors

SECOND, TICKS = np.timedelta64(1, "s"), np.arange(4)


@each_function
def test_bad_arguments_leave_out_untouched(name):
    key, *_ = needed = reaching(name, 2)
    cases = [
        *((ValueError, {key: bad}) for bad in (0, -1)),
        *((ValueError, {key: bad, "times": TICKS}) for bad in (0, -0.5, nan)),
        *((ValueError, {key: bad, "times": DAYS}) for bad in (0 * SECOND, -SECOND)),
        (ValueError, {key: np.timedelta64("NaT", "s"), "times": DAYS}),
        *((TypeError, {key: bad, "times": DAYS}) for bad in (2, 2.5, "5min", DAYS[0])),
        *((TypeError, {key: bad, "times": TICKS}) for bad in (SECOND, datetime.timedelta(1))),
        ((TypeError, ValueError), {key: SECOND}),
        (TypeError, {key: "5min"}),
        *((ValueError, dict(times=bad)) for bad in ([0, 1, 3, 2], TICKS[1:], [TICKS], 0)),
        *((ValueError, dict(times=[0, 1, 2, bad])) for bad in (nan, inf)),
        (ValueError, dict(times=[-inf, 1, 2, 3])),
        (ValueError, dict(times=np.uint64([0, 2**63, 2**64 - 1, 2**64 - 2]))),
        (ValueError, dict(times=np.ma.array(TICKS, mask=[0, 1, 0, 0]))),
        (ValueError, {key: SECOND, "times": np.array(["NaT", 1, 2, 3], "m8[s]")}),
        (ValueError, dict(times=TICKS[::-1], reverse=True)),
        (ValueError, dict(times=[1, 2, 0, 3], by=[0, 1, 0, 1])),
        (ValueError, dict(times=[0, 1, 0, 1], reset=[0, 0, 1, 0], reverse=True)),
        (ValueError, dict(times=[0, 1, 0, 1], reset=[[0, 0], [0, 0], [1, 0], [0, 0]])),
        (ValueError, dict(times=[0, 1, 0, 1], offsets=[0, 1, 4])),
        *((TypeError, dict(times=bad)) for bad in (TICKS * 1j, list("abcd"))),
        (ValueError, dict(min_periods=-1)),
        (TypeError, dict(min_periods=1.5)),
        (ValueError, dict(axis=None)),
        (np.exceptions.AxisError, dict(axis=2)),
        (ValueError, dict(by=TICKS, offsets=[0, 4])),
        (ValueError, dict(by=TICKS[1:])),
        (ValueError, dict(reset=TICKS, offsets=[0, 4])),
        (ValueError, dict(offsets=[0, 3])),
        (TypeError, dict(dtype=complex)),
        (TypeError, dict(nan="skip")),
        (TypeError, dict(initial=0)),
    ]
    if name in WINDOWS:
        cases += [
            *((TypeError, dict(window=bad)) for bad in (2.5, None)),
            (ValueError, dict(min_periods=3)),
            (ValueError, dict(center=True, exclusive=True)),
            (ValueError, dict(center=True, exclusive=True, times=TICKS)),
            *((ValueError, dict(closed=ends)) for ends in ENDS),
            *((ValueError, dict(closed=ends, times=TICKS, exclusive=True)) for ends in ENDS),
            *((ValueError, dict(closed=bad, times=TICKS)) for bad in ("open", "Left", "")),
        ]
    if name in ("rolling_var", "rolling_std", "rolling_cov"):
        cases += [(ValueError, dict(ddof=-1)), (TypeError, dict(ddof=0.5))]
    if name in (*INTEGRAL, "rolling_argmax", "rolling_argmin"):
        cases += [(ValueError, dict(dtype=int, times=TICKS, closed="neither"))]
        cases += [(ValueError, dict(dtype=int, min_periods=bad)) for bad in (None, 2)]
        cases += [(ValueError, dict(dtype=int, min_periods=1, exclusive=True))]
    else:
        cases += [(TypeError, dict(dtype=int, min_periods=1))]
    x, out = [np.ones((4, 2))] * arity(name), np.full((4, 2), 7.0)
    for error, options in cases:
        with pytest.raises(error):
            call(name, *x, out=out, **needed | {"axis": 0} | options)
            pytest.fail(f"accepted {options}")
    for dtype in (complex, "M8[s]", "m8[s]", str):
        with pytest.raises(TypeError):
            call(name, *x[1:], np.ones((4, 2), dtype), axis=0, out=out, **needed)
    for error, bad in [(ValueError, out[1:]), (TypeError, out.view(int))]:
        with pytest.raises(error):
            call(name, *x, axis=0, out=bad, **needed)
    assert (out == 7).all()


def test_an_integer_cannot_stand_for_a_window_of_no_values():
    out = np.full(4, 7)
    for name in INTEGRAL:
        with pytest.raises(ValueError):
            call(name, [1, 2, nan, nan], 2, dtype=int, min_periods=1, out=out)
    assert (out == 7).all()


def test_positional_arguments_and_empty_input():
    x, out = np.arange(6.0).reshape(2, 3), np.empty((2, 3), "f4")
    assert rolling_mean(x, 2, -1, "f4", out) is out
    assert_same_bits(out, np.float32([[nan, 0.5, 1.5], [nan, 3.5, 4.5]]))
    assert_allclose(rolling_corr(x, -x, np.uint8(2), 0), [[nan] * 3, [-1] * 3])
    for axis in (0, 1):
        assert_same_bits(rolling_var(np.ones((0, 3), "i1"), 2, axis), np.ones((0, 3)))
