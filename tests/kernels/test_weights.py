"""Exponential weights on arrays. What they share with windows is in test_windows.py."""

import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from kernels.test_windows import call, generators
from numpy.testing import assert_allclose
from oracles.scans import rough_data, sprinkle
from oracles.windows import (
    HARD,
    WEIGHTS,
    arity,
    assert_right,
    draw_options,
    draw_values,
    exact,
    runs,
)
from support import ISAS, assert_same_bits, running_on

import ascan
from ascan import ewm_cov, ewm_mean, ewm_std, ewm_sum, ewm_var

inf, nan = np.inf, np.nan
each_weight = pytest.mark.parametrize("name", WEIGHTS)


def by_pandas(name, operands, exclusive=False, axis=0, **options):
    frame = {k: options.pop(k, None) for k in ("reverse", "reset", "offsets", "by")}
    own, y = {k: options.pop(k) for k in ["bias"] if k in options}, np.empty(len(operands[0]))
    for run in runs(len(y), **frame):
        first, *others = (pd.Series(v[run]) for v in operands)
        y[run] = getattr(first.ewm(**options), name[4:])(*others, **own).shift(int(exclusive))
    return y


@each_weight
@settings(max_examples=20)
@given(generators)
def test_pandas_agrees(name, rng):
    operands = [draw_values(rng, 30, wild=False) for _ in range(arity(name))]
    options = draw_options(name, rng, (30,), timed=False)
    if 1 in (options.get("com"), options.get("halflife")) and not options.get("adjust", True):
        options["ignore_na"] = True  # here pandas' mean takes a missing value for a gap in time
    if options.get("halflife") == 0.3:
        options["halflife"] = 1.3  # pandas' correction for bias cancels over a gap
    expected = by_pandas(name, operands, **options)
    assert_allclose(exact(name, *operands, **options)[0].filled(nan), expected, 1e-6, 1e-9)
    assert_allclose(call(name, *operands, **options), expected, 1e-6, 1e-9)


@pytest.mark.parametrize("adjust", [True, False])
def test_pandas_agrees_by_time(adjust):
    x = sprinkle(rough_data("cumsum", 99), [nan], 0.3)
    times = np.random.default_rng(0).integers(0, 5, 99).cumsum().astype("M8[s]")
    options = dict(halflife=np.timedelta64(3, "s"), times=times, adjust=adjust, min_periods=2)
    expected = by_pandas("ewm_mean", [x], **options)
    assert_allclose(exact("ewm_mean", x, **options)[0].filled(nan), expected, atol=1e-13)
    assert_allclose(ewm_mean(x, **options), expected, atol=1e-13)


def test_examples(isa):
    for scan, x, options, expected in [
        (ewm_mean, [nan, 3, nan, 8], dict(alpha=0.5), [nan, 3, 3, 7]),
        (ewm_mean, [3, nan, 6], dict(com=1, adjust=False), [3, 3, 5]),
        (ewm_mean, [3, nan, 6], dict(com=1, adjust=False, ignore_na=True), [3, 3, 4.5]),
        (
            ewm_mean,
            [0, nan, 4, 9],
            dict(halflife=1, times=[0, 1, 2, 2], adjust=False),
            [0, 0, 3, 3],
        ),
        (ewm_mean, [0, 2, 5], dict(halflife=1, times=[0, 0, 1], exclusive=True), [nan, nan, 1]),
        (ewm_mean, [1, inf, 2, -inf, 3], dict(alpha=0.99), [1, inf, inf, nan, nan]),
        (ewm_mean, [1, inf, nan, 2, 1e-20], dict(alpha=1), [1, inf, inf, 2, 1e-20]),
        (ewm_sum, [nan, 4, nan, 8], dict(alpha=0.5), [nan, 4, 2, 9]),
        (ewm_sum, [nan, 4, nan, 8], dict(alpha=0.5, ignore_na=True), [nan, 4, 4, 10]),
        (ewm_sum, [4, nan, 8], dict(alpha=0.5, exclusive=True), [nan, 4, 2]),
        (ewm_sum, [4, nan, 8, 1], dict(halflife=1, times=[0, 1, 2, 2]), [4, 2, 9, 10]),
        (
            ewm_sum,
            [4, 4, 8, 1, nan],
            dict(halflife=1, times=[0, 0, 2, 2, 3], exclusive=True),
            [nan, nan, 2, 2, 5.5],
        ),
        (ewm_sum, [1, inf, 2, -inf, 3], dict(alpha=0.01), [1, inf, inf, nan, nan]),
        (ewm_sum, [inf, 2], dict(halflife=1, times=[0, 5000]), [inf, inf]),
        (ewm_sum, [inf, 2, nan], dict(alpha=1), [inf, 2, 0]),
        (ewm_sum, [1e308, 1e308], dict(alpha=0.4), [1e308, 1.6e308]),
        (ewm_var, [1, inf, 2], dict(alpha=1, bias=True), [0, nan, 0]),
        (ewm_var, [1, 3, inf, 2], dict(span=3), [nan, 2, nan, nan]),
        (ewm_std, [1, 3], dict(halflife=1, times=[5, 5], bias=True), [0, 1]),
    ]:
        assert_allclose(scan(x, **options), expected, 1e-15)


@pytest.mark.parametrize("adjust", [True, False])
def test_a_gap_of_any_length_leaves_the_unbiased_variance(adjust, isa):
    for gap in [*range(61), 400, 812, 813, 5000]:
        x = np.r_[1, [nan] * gap, 4]
        assert_allclose(ewm_var(x, alpha=0.6, adjust=adjust)[-1], 4.5, 1e-13)
        assert_allclose(ewm_cov(x, -x, alpha=0.6, adjust=adjust)[-1], -4.5, 1e-13)
    for gap in (1e-300, 1e-20, 1, 1070, 1e300):
        assert_allclose(ewm_var([1, 4], halflife=1, times=[0, gap], adjust=adjust)[1], 4.5, 1e-13)
    x, options = [1, 2, 4], dict(halflife=1, times=[0, 1100, 1100], adjust=adjust)
    assert_right("ewm_var", ewm_var(x, **options), x, **options)


@each_weight
def test_long_gaps_follow_exact_arithmetic(name):
    values = 1e9 + rough_data("cumsum", (arity(name), 12))
    times = np.cumsum([0, 1, 1, 60, 1, 1, 800, 1, 1, 1500, 1500, 1])
    x = np.full((len(values), times[-1] + 1), nan)
    x[:, times] = values
    for own in [{}] if name == "ewm_sum" else [{"adjust": True}, {"adjust": False}]:
        options = dict(halflife=1, times=times, **own)
        assert_right(name, call(name, *values, **options), *values, **options)
        assert_right(name, call(name, *x, alpha=0.6, **own), *x, alpha=0.6, **own)


def test_an_infinity_never_decays_away(isa, threads):
    x = np.r_[inf, rough_data("cumsum", 5000), [nan] * 2000, 1]
    for options in (dict(alpha=0.9), dict(halflife=1, times=2000 * np.arange(len(x)))):
        for adjust in (True, False):
            assert (ewm_mean(x, adjust=adjust, **options) == inf).all()
            assert np.isnan(ewm_var(x, adjust=adjust, **options)).all()


@pytest.mark.parametrize("kind", HARD)
def test_weights_are_as_accurate_as_pandas(kind):
    x = HARD[kind](rough_data("cumsum", 400))
    for options in (dict(alpha=0.6), dict(halflife=7), dict(alpha=0.001, adjust=False)):
        for name in ("ewm_mean", "ewm_var"):
            expected = exact(name, x, **options)[0].filled(nan)
            scale = np.fmax.accumulate(abs(x)) if name == "ewm_mean" else expected
            counted, results = scale > 0, [by_pandas(name, [x], **options)]
            for isa in ISAS:
                with running_on(isa):
                    results.append(call(name, x, **options))
                assert_same_bits(results[-1][~counted], expected[~counted])
            if "halflife" in options:
                results.append(call(name, x, times=np.arange(400), **options))
            theirs, *ours = (abs(y - expected)[counted] / scale[counted] for y in results)
            assert np.max(ours) <= max(4 * np.nanmax(theirs), 1e-13), (name, options)


@each_weight
def test_lines_that_forget_slowly_have_the_same_bits_on_any_threads(name):
    noise = rough_data("cumsum", (arity(name), 60_000))
    flat, gappy = noise.copy(), noise.copy()
    flat[:, 9000:50_000], gappy[:, 9000:50_000] = 0.1, nan
    for x, alpha in [(noise, 1e-4), (noise, 0.02), (flat, 0.3), (gappy, 0.3)]:
        options = dict(alpha=alpha, min_periods=12_000)
        columns = [np.stack([v, v], 1) for v in x]
        with running_on(ISAS[0], 1):
            expected = call(name, *columns, axis=0, **options)[:, 0]
        for threads in (1, 3):
            copy = x.copy()
            with running_on(threads=threads):
                assert_same_bits(call(name, *copy, out=copy[0], **options), expected)


def test_overflow_is_reported_if_it_reaches_a_result(isa):
    with pytest.warns(RuntimeWarning, match="overflow"):
        ewm_var([1e200, -1e200], alpha=0.5)
    with np.errstate(all="raise"):
        ewm_var([1, 2, 1e200], alpha=0.5, exclusive=True)
        ewm_var([1e200, -1e200], alpha=0.5, reset=[0, 1])
        ewm_var(np.r_[1, [nan] * 3000, 2], alpha=0.5)
        ewm_var([1e200, -1e200], alpha=0.5, min_periods=3)


@each_weight
def test_bad_rates_leave_out_untouched(name):
    x, out, times = [np.ones(3)] * arity(name), np.full(3, 7.0), np.arange(3)
    for options in [
        {},
        dict(alpha=0.5, span=3),
        dict(com=1, halflife=1),
        *(dict(alpha=bad) for bad in (0, -0.1, 1.1, nan)),
        *(dict(span=bad) for bad in (0.9, nan)),
        *(dict(com=bad) for bad in (-0.1, nan)),
        dict(halflife=nan),
        dict(times=times),
        dict(times=times, alpha=0.5),
        dict(times=times, halflife=1, span=3),
        dict(times=times, halflife=1, ignore_na=True),
    ]:
        with pytest.raises(ValueError):
            call(name, *x, out=out, **options)
            pytest.fail(f"accepted {options}")
    for options in (dict(alpha="0.5"), dict(span=2j), dict(alpha=0.5, center=True)):
        with pytest.raises(TypeError):
            call(name, *x, out=out, **options)
    assert (out == 7).all()


@pytest.mark.parametrize("adjust", [True, False])
def test_a_small_alpha_costs_no_accuracy(adjust):
    """The oracle is the recurrence in 40 digits."""
    x, alpha = np.random.default_rng(0).normal(size=30_000) + np.arange(30_000) / 9000, 2.0**-13
    sums, means, variances = [], [], []
    with decimal.localcontext(decimal.Context(40)):
        weight = total = squares = squared_weight = 0
        decay = 1 - decimal.Decimal(alpha)
        for value in map(decimal.Decimal, x):
            new = 1 if adjust or not weight else 1 - decay
            weight, squared_weight = weight * decay + new, squared_weight * decay**2 + new**2
            total, squares = total * decay + new * value, squares * decay + new * value**2
            sums.append(total)
            means.append(total / weight)
            variances.append((squares * weight - total**2) / (weight**2 - squared_weight or 1))
    assert abs(ascan.ewm_mean(x, alpha=alpha, adjust=adjust) - np.array(means, float)).max() < 1e-13
    if adjust:
        assert abs(ewm_sum(x, alpha=alpha) - np.array(sums, float)).max() < 3e-14 * float(sums[-1])
    actual = ascan.ewm_var(x, alpha=alpha, adjust=adjust)[1:]
    assert abs(actual / np.array(variances[1:], float) - 1).max() < 1e-13


@pytest.mark.parametrize("function", [ascan.ewm_mean, ascan.ewm_var])
def test_a_value_without_weight_changes_nothing(function):
    options = {"halflife": 1, "adjust": False}
    expected = function([1, 2, 3, 4], times=[0, 1, 2, 3], **options)[[0, 1, 1, 2, 3]]
    assert_same_bits(function([1, 2, 1e20, 3, 4], times=[0, 1, 1, 2, 3], **options), expected)


def test_an_exclusive_weight_sees_no_row_of_its_own_time(isa):
    actual = ascan.ewm_mean([0.0, 1, 0], halflife=100, times=[0, 10, 10], exclusive=True)
    np.testing.assert_array_equal(actual, [np.nan, 0, 0])
    actual = ascan.ewm_mean([1, 2, 3], halflife=1, times=[-0.0, 0.0, 0.0], exclusive=True)
    assert np.isnan(actual).all()


def test_a_sum_decays_to_zero(isa):
    assert ewm_sum(np.r_[1, np.zeros(8000)], alpha=0.1)[-1] == 0


@pytest.mark.parametrize("name", [name for name in WEIGHTS if name != "ewm_sum"])
@given(generators)
@settings(max_examples=15)
def test_the_shortcut_has_the_bits_of_the_full_step(name, rng):
    """A segmented scan takes no shortcut. Gaps, infinities and constant stretches each end one."""
    shape = rng.choice([40, 300, 700]), rng.choice([1, 3, 9, 29])
    operands = [100 + rng.standard_normal(shape) for _ in range(arity(name))]
    for x in operands:
        for value in (nan, nan, 100.0, rng.choice([inf, 0])):
            first = rng.integers(len(x))
            x[first : first + rng.choice([1, 9, 90]), rng.integers(shape[1])] = value
    options = {flag: bool(rng.integers(2)) for flag in ("adjust", "ignore_na", "exclusive")}
    options |= {"alpha": rng.choice([1e-4, 0.1, 0.24, 0.39]), "axis": 0}
    function = getattr(ascan, name)
    for by in (None, rng.integers(2, size=shape[0])):
        with running_on(isa=rng.choice(ISAS)):
            expected = function(*operands, by=by, reset=np.zeros(shape, bool), **options)
            assert_same_bits(function(*operands, by=by, **options), expected)
