"""On ordinary data the windows, and their oracle, agree with pandas, SciPy and bottleneck."""

import bottleneck as bn
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, settings
from kernels.test_windows import ENDS, call, generators
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from oracles.loops import pick
from oracles.scans import rough_data, sprinkle
from oracles.windows import COUNT, WINDOWS, arity, draw_choices, draw_options, exact, runs

import ascan

nan = np.nan
IN_PANDAS = [name for name in (*WINDOWS, COUNT) if "arg" not in name]


def ordinary(name, rng, length):
    """With ties only for order statistics, since pandas gives moments to equal values."""
    x = rng.standard_normal((arity(name), length))
    if name.endswith(("median", "quantile", "rank", "min", "max")) and pick(rng, False, True):
        x = (2 * x).round()
    return sprinkle(x, [nan], pick(rng, 0, 0.05, 0.4), rng.integers(99))


def by_pandas(name, operands, window, times=None, exclusive=False, axis=0, **own):
    frame = {k: own.pop(k, None) for k in ("reverse", "reset", "offsets", "by")}
    options = {k: own.pop(k) for k in ("min_periods", "center", "closed") if k in own}
    options |= {"closed": "left"} if exclusive else {}
    options |= {"min_periods": 0} if name == COUNT else {}
    y = np.empty(len(operands[0]))
    for run in runs(len(y), **frame):
        # In whole seconds, so that half a window is a whole number of pandas' unit.
        index = None if times is None else (abs(times[run] - times[run[0]]) * 1000).astype("M8[ms]")
        first, *others = (pd.Series(v[run], index) for v in operands)
        length = window if times is None else pd.Timedelta(seconds=window)
        with np.errstate(all="ignore"):
            if name == "rolling_slope":
                rolling = (first + 0 * others[0]).rolling(length, **options)
                y[run] = rolling.cov(*others) / rolling.var()
            else:
                y[run] = getattr(first.rolling(length, **options), name[8:])(*others, **own)
    return np.where(np.isinf(y), nan, y)  # a covariance of too few values, divided by zero


@pytest.mark.parametrize("name", IN_PANDAS)
@settings(max_examples=20)
@given(generators)
def test_pandas_agrees(name, rng):
    operands, options = ordinary(name, rng, 30), draw_options(name, rng, (30,), timed=False)
    options["window"] = min(options["window"], 45)
    options = {k: v % 2 if k == "ddof" else v for k, v in options.items()}
    options = {k: v for k, v in options.items() if k not in ("weights", "bias")}
    if rng.random() < 0.5:
        options["times"] = rng.integers(0, 3, 30).cumsum()
        options |= {} if options["exclusive"] else {"closed": pick(rng, *ENDS)}
    if name == "rolling_rank":  # pandas ranks another element with these
        options |= {"center": False, "exclusive": False}
        options |= {"closed": pick(rng, "right", "both")} if "times" in options else {}
    expected = by_pandas(name, operands, **options)
    assert_allclose(exact(name, *operands, **options)[0].filled(nan), expected, 1e-6, 1e-6)
    assert_allclose(call(name, *operands, **options), expected, 1e-6, 1e-6)


@pytest.mark.parametrize("name", IN_PANDAS)
def test_long_windows_agree_with_pandas(name):
    rng = np.random.default_rng(list(name.encode()))
    x = sprinkle(rough_data("cumsum", (arity(name), 9000)), [nan], 0.001)
    times = {"times": rng.integers(0, 3, 9000).cumsum()}
    centred = [{"center": True}, times | {"center": True, "closed": "left"}]
    for window in (64, 999, 4100):
        for options in [{}, times, *centred * (name != "rolling_rank")]:
            options = options | draw_choices(name, rng) | {"window": window}
            options |= {} if name == COUNT else {"min_periods": 9}
            options.pop("bias", None)
            assert_allclose(call(name, *x, **options), by_pandas(name, x, **options), atol=1e-9)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("name", "peer"), [("rolling_skew", scipy.stats.skew), ("rolling_kurt", scipy.stats.kurtosis)]
)
@settings(max_examples=8)
@given(generators)
def test_scipy_agrees(name, peer, bias, rng):
    x, window = rng.exponential(size=60), pick(rng, 2 if bias else 4, 4, 5, 31)
    expected = peer(sliding_window_view(x, window), 1, bias=bias)
    for y in (exact(name, x, window=window, bias=bias)[0], call(name, x, window, bias=bias)):
        assert_allclose(y[window - 1 :], expected, atol=1e-9)


@settings(max_examples=15)
@given(generators)
def test_bottleneck_agrees(rng):
    (x,), window = ordinary("rolling_rank", rng, 1200), pick(rng, 2, 3, 21, 64, 401)
    least = int(rng.integers(1, window + 1))
    for kind in ("median", "argmax", "argmin"):
        own = {} if kind == "median" else {"ties": "last"}
        y = call(f"rolling_{kind}", x, window, min_periods=least, **own)
        assert_allclose(y, getattr(bn, f"move_{kind}")(x, window, least), atol=1e-15)
    rank, count = ascan.rolling_rank(x, window, min_periods=2), ascan.rolling_count(x, window)
    scaled = 2 * (rank - 1) / np.maximum(count - 1, 1) - 1
    assert_allclose(scaled, bn.move_rank(x, window, 2), atol=1e-12)


@settings(max_examples=15)
@given(generators)
def test_a_weighted_sum_is_a_convolution(rng):
    window = pick(rng, 1, 2, 3, 8, 33, 400, 3000)
    x, weights = (rng.integers(-99, 99, length) * 1.0 for length in (9000, window))
    whole, ahead = np.convolve(x, weights[::-1]), (window - 1) // 2
    options = {"weights": weights, "min_periods": 1}
    assert_array_equal(ascan.rolling_sum(x, window, **options), whole[:9000])
    assert_array_equal(ascan.rolling_sum(x, window, center=True, **options), whole[ahead:][:9000])
