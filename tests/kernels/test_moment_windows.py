"""Moving skews, kurtoses, slopes and weighted sums keep N11 and N15."""

from functools import partial

import numpy as np
import pytest
from kernels.test_order_windows import on_every_cpu
from kernels.test_windows import call
from numpy.testing import assert_allclose, assert_array_equal
from oracles.loops import assert_same, pick
from oracles.scans import rough_data, sprinkle
from oracles.windows import HARD, WEIGHABLE, arity, assert_within, draw_choices, draw_weights, exact
from support import assert_same_bits

from ascan import Stream, rolling_mean, rolling_slope, rolling_sum

inf, nan = np.inf, np.nan
MOMENTS = ["rolling_skew", "rolling_kurt", "rolling_slope"]
# A fourth power must stay in range.
LINES = HARD | {
    "tiny": lambda x: 1e-50 * x,
    "huge": lambda x: 1e50 * x,
    "ties": np.round,
    "signed zeros": lambda x: (0.4 * x).round(),
    "infinities": lambda x: sprinkle(x, [inf, -inf], 0.02),
    "rising": lambda x: 1e9 + np.sort(x),
    "64-bit integers": lambda x: 2**62 + 1024 * (9 * x).astype("i8"),
}
# Each window with the length of its line, and how many of its results are worked out exactly.
SIZES = [(2, 60, 30), (4, 60, 30), (21, 90, 30), (350, 900, 4)]
each_line = pytest.mark.parametrize("kind", LINES)


def check(name, rng, operands, count, **options):
    sample = set(rng.integers(0, len(operands[0]), count))
    y = on_every_cpu(name, *operands, **options)
    assert_within(name, y, *exact(name, *operands, sample=sample, **options), False, options)


@each_line
@pytest.mark.parametrize("name", MOMENTS)
def test_a_moment_is_accurate_at_any_offset(name, kind):
    rng = np.random.default_rng(list(kind.encode()))
    for window, length, count in SIZES:
        operands = [LINES[kind](rng.standard_normal(length)) for _ in range(arity(name))]
        if name == "rolling_slope":
            operands[0] = pick(rng, operands[0], operands[0], 1.7e9 + np.arange(length))
        ends = pick(rng, {}, {}, {"center": True}, {"times": np.arange(length) // 2})
        options = {"window": window, "min_periods": 1} | ends | draw_choices(name, rng)
        check(name, rng, operands, count, **options)


@each_line
@pytest.mark.parametrize("name", WEIGHABLE)
def test_a_weighted_sum_is_accurate(name, kind):
    rng = np.random.default_rng(list(kind.encode()))
    for window, length, count in SIZES:
        x, weights = LINES[kind](rng.standard_normal(length)), draw_weights(rng, window)
        ends = pick(rng, {}, {"center": True}, {"exclusive": True}, {"reverse": True})
        check(name, rng, [x], count, window=window, weights=weights, min_periods=1, **ends)


@pytest.mark.parametrize("name", [*MOMENTS, *WEIGHABLE])
def test_a_line_of_many_pieces(name):
    rng = np.random.default_rng(0)
    operands = sprinkle(1e9 + rng.standard_normal((arity(name), 9000)), [nan], 0.01)
    for window in (33, 2500):
        own = {"weights": draw_weights(rng, window)} if name in WEIGHABLE else {}
        check(name, rng, operands, 1 + 2000 // window, window=window, min_periods=9, **own)


@pytest.mark.parametrize("name", WEIGHABLE)
def test_weights_forget_a_spike(name, isa):
    rng, x, rows = np.random.default_rng(0), rough_data("cumsum", 9000), np.arange(9000)
    for window, at, poison in [(5, 0, 1e40), (100, 2040, inf), (1000, 4000, nan)]:
        options = {"window": window, "weights": draw_weights(rng, window), "min_periods": 1}
        y, clean = call(name, np.where(rows == at, poison, x), **options), rows - at
        clean = (clean < 0) | (clean >= window)
        assert_same_bits(y[clean], call(name, x, **options)[clean])


ONE = {"min_periods": 1}
EXAMPLES = [
    ("skew", [1, 2, 6], 3, ONE, [nan, nan, 27 / 7**1.5]),
    ("skew", [1, 3, 3, 3], 3, ONE | {"bias": True}, [nan, 0, -(0.5**0.5), nan]),
    ("skew", [inf, 1, 2, 3], 3, {}, [nan, nan, nan, 0]),
    ("kurt", [1, 2, 3, 4], 4, ONE, [nan, nan, nan, -1.2]),
    ("kurt", [1, 3, 3, 3], 3, ONE | {"bias": True}, [nan, -2, -1.5, nan]),
    ("mean", [6, 12, nan, 3], 3, ONE | {"weights": [1, 2, 5]}, [6, 72 / 7, 10, 4.5]),
    ("mean", [1, 2, nan], 2, ONE | {"weights": [1, -1]}, [1, nan, 2]),
    ("mean", [inf, 2], 2, ONE | {"weights": [1, 0]}, [nan, inf]),
    ("sum", [1, 2, 4], 3, ONE | {"weights": [1, 10, 100], "center": True}, [210, 421, 42]),
    ("sum", [1, 2, 4], 2, ONE | {"weights": [1, 10], "reverse": True}, [12, 24, 40]),
    ("sum", [1, 2, 4], 2, ONE | {"weights": [1, 10], "exclusive": True}, [nan, 10, 21]),
    ("sum", [1, 2, 4], 2, ONE | {"weights": [1, 10], "reset": [0, 0, 1]}, [10, 21, 40]),
    ("sum", [inf, 2, nan, 4], 2, {"weights": [0, 3]}, [nan, 6, nan, nan]),
    ("sum", [inf, inf, 1], 2, ONE | {"weights": [1, -1]}, [-inf, nan, inf]),
    ("sum", [nan, 1], 2, {"weights": [2, 3], "min_periods": 0}, [0, 3]),
]


@pytest.mark.parametrize(("kind", "x", "window", "options", "expected"), EXAMPLES)
def test_examples(kind, x, window, options, expected):
    y = on_every_cpu(f"rolling_{kind}", x, window=window, **options)
    assert_allclose(y, np.array(expected, float), atol=1e-13, rtol=0, strict=True)


def test_a_spike_does_not_spoil_later_slopes(isa):
    y = rolling_slope(np.arange(8), [1, 1e17, 2, 3, 5, 8, 9, 13], 3)
    assert_allclose(y[4:], [1.5, 2.5, 2, 2.5], rtol=1e-13)


def test_a_slope_takes_the_pairs_that_have_both_sides():
    x, y = [1, 2, nan, 4, 4, 4, 5], [1, nan, 9, 7, 8, 9, inf]
    assert_allclose(rolling_slope(x, y, 4, min_periods=1), [nan, nan, nan, 2, nan, nan, nan])
    assert_array_equal(rolling_slope([1, 2, 4], [0.1] * 3, 2), [nan, 0, 0])


def test_a_trend_down_a_square_panel():
    panel = np.arange(6.0)[:, None] * np.arange(6)
    assert_allclose(rolling_slope(np.arange(6), panel, 3, axis=0)[2:], [np.arange(6)] * 4)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
@pytest.mark.parametrize("name", MOMENTS)
def test_a_moment_never_rounds_its_integers(name, dtype):
    small, out = np.array([0, 1, 2, 5]), np.full(4, 7.0)
    large = (1700000000000000000 + 10 * small).astype(dtype)
    for operands in [(large, small), (small, large)] if arity(name) == 2 else [(large,)]:
        with pytest.raises(ValueError, match=r"has integers.*dtype=float"):
            call(name, *operands, 4, out=out)
        floats = [one.astype(float) for one in operands]
        assert_same_bits(call(name, *operands, 4, dtype=float), call(name, *floats, 4))
    assert (out == 7).all()


def test_weighted_integers_are_floats_even_under_a_mask():
    x = np.ma.array([1, 2, 3], mask=[0, 0, 1])
    assert_same(rolling_sum(x, 2, weights=[0.5, 1]), np.ma.masked_invalid([nan, 2.5, nan]))
    undefined = rolling_mean(x, 2, weights=[1, -1], min_periods=1)
    assert_same(undefined, np.ma.masked_invalid([1, nan, 2]))


def test_weights_of_any_type_and_layout():
    x, weights = rough_data("cumsum", 20, "f4"), np.array([1.0, 0, 3])
    expected = rolling_sum(x, 3, weights=weights)
    assert expected.dtype == x.dtype
    others = [weights.astype(dtype) for dtype in ("f2", ">f8", "g", "u1")]
    for given in [(1, 0, 3), weights.repeat(2)[::2], np.array([3.0, 0, 1])[::-1], *others]:
        assert_same_bits(rolling_sum(x, 3, weights=given), expected)


@pytest.mark.parametrize("name", WEIGHABLE)
def test_bad_weights_leave_out_untouched(name):
    x, out = np.arange(4), np.full(4, 7.0)
    for bad in ([], [1], [1, 2, 3], [[1, 2]], [[1], [2]], 2, [1, nan], [inf, 1], [1, None]):
        with pytest.raises(ValueError, match="weights"):
            call(name, x, 2, out=out, weights=bad)
    for bad in (np.ma.array([1, 2], mask=[0, 1]), [1j, 1], ["a", "b"]):
        with pytest.raises(ValueError, match="weights"):
            call(name, x, 2, out=out, weights=bad)
    with pytest.raises(ValueError, match="weights"):
        call(name, x, 2, out=out, weights=[1, 2], times=x)
    with pytest.raises(TypeError, match="dtype"):
        call(name, x, 2, dtype=int, out=out, weights=[1, 2], min_periods=1)
    assert (out == 7).all()


def test_a_weighted_sum_reports_only_its_own_overflow(isa):
    big = np.tile([1e308, 0, 0], 40)
    with np.errstate(all="raise"):
        rolling_sum(big, 2, weights=[1, 1])
        rolling_sum(np.tile([inf, -inf, nan], 40), 3, weights=[0, 1, -1], min_periods=0)
        with pytest.raises(FloatingPointError, match="overflow"):
            rolling_sum(big, 2, weights=[1, 2])


def test_weights_whose_sum_overflows_give_no_mean(isa):
    x, options = np.full(3, 1e-10), {"window": 2, "weights": [1e308, 1e308], "min_periods": 1}
    for scan in (partial(rolling_mean, **options), Stream(rolling_mean, **options).push):
        with pytest.warns(RuntimeWarning, match="overflow"):
            assert_allclose(scan(x), [1e-10, nan, nan])
