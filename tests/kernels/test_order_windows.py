"""Moving quantiles, ranks, arg-extremes and counts are exact (N14), by either algorithm."""

import bottleneck as bn
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from kernels.test_windows import call, generators, reaching
from numpy.testing import assert_array_equal
from oracles.loops import assert_same, pick
from oracles.scans import arrangements, sprinkle
from oracles.windows import (
    COUNT,
    PLACES,
    assert_right,
    assert_within,
    draw,
    draw_choices,
    exact,
    in_integers,
)
from support import INTEGERS, ISAS, assert_same_bits, running_on

from ascan import (
    Stream,
    rolling_argmax,
    rolling_count,
    rolling_median,
    rolling_quantile,
    rolling_rank,
)

inf, nan, LARGEST = np.inf, np.nan, np.finfo(float).max
QUANTILES = ["rolling_median", "rolling_quantile"]
LENGTH = 9000  # several pieces
SIZES = [2, 3, 8, 21, 45, 100, 190, 301, 1100, 5000]

# Each is made from noise.
LINES = {
    "noise": lambda x: x,
    "ties": lambda x: (2 * x).round(),
    "constant": lambda x: 0 * x + 0.1,
    "signed zeros": lambda x: (0.4 * x).round(),
    "infinities": lambda x: sprinkle(x, [inf, -inf], 0.5),
    "infinities among gaps": lambda x: sprinkle(x, [inf, inf, nan, nan, -inf], 0.9),
    "long gaps": lambda x: np.where(np.arange(len(x)) % 1700 < 600, nan, x),
    "spikes": lambda x: sprinkle(x, [1e9, -1e20, 1e300, nan], 0.03),
    "an offset": lambda x: 1e9 + x,
    "neighbouring floats": lambda x: 1 + (9 * x).round() * 2.0**-52,
    "subnormal": lambda x: (9 * x).round() * 5e-324,
    "the whole range": lambda x: np.sign(x) * LARGEST / (1 + abs(x).round()),
    "rising": np.sort,
    "falling": lambda x: -np.sort((99 * x).round()),
    "zigzag": lambda x: np.arange(len(x)) * (-1.0) ** np.arange(len(x)),
    "int64": lambda x: np.where(x > 0, 2**63 - 1, -(2**63)) ^ (abs(x) * 9).astype("i8"),
    "uint64": lambda x: (
        np.uint64([2**64 - 1, 2**63, 0])[(abs(x) * 99).astype(int) % 3] ^ (abs(x) * 9).astype("u8")
    ),
}
each_line = pytest.mark.parametrize("kind", LINES)


def line(kind):
    rng = np.random.default_rng(list(kind.encode()))
    return rng, LINES[kind](rng.standard_normal(LENGTH))


def coded(x):
    """The distinct values, and each element's place among them. No peer can get these wrong."""
    values, codes = np.unique(x, return_inverse=True)
    return values, np.where(x != x, nan, codes)


def by_count_or_time(rng, codes, window):
    """The options of a window, and the same one in pandas."""
    times = pick(rng, None, None, rng.integers(0, 3, LENGTH).cumsum())
    series = pd.Series(codes, None if times is None else times.astype("M8[s]"))
    options = {"window": window, "min_periods": 1, "times": times}
    return options, series.rolling(window if times is None else f"{window}s", min_periods=1)


def on_every_cpu(name, *operands, **options):
    results = []
    for isa in ISAS:
        with running_on(isa), np.errstate(all="raise"):
            results.append(call(name, *operands, **options))
        assert_same_bits(results[-1], results[0])
    return results[0]


@each_line
def test_a_quantile_is_a_value_or_lies_between_two(kind):
    rng, x = line(kind)
    values, codes = coded(x)
    values = np.r_[values.astype(float), nan]
    for window in SIZES:
        options, rolling = by_count_or_time(rng, codes, window)
        options["q"] = pick(rng, 0, 0.5, 1, *rng.random(4))
        ends = []
        for way in ("lower", "higher"):
            ends.append(values[rolling.quantile(options["q"], way).fillna(-1).astype(int)])
            y = on_every_cpu("rolling_quantile", x, interpolation=way, **options)
            assert_array_equal(y, ends[-1])
        (low, high), way = ends, pick(rng, "linear", "midpoint", "nearest")
        y = on_every_cpu("rolling_quantile", x, interpolation=way, **options)
        undefined = np.isnan(low) | (low == -inf) & (high == inf) & (way != "nearest")
        assert np.where(undefined, np.isnan(y), (low <= y) & (y <= high)).all()


@each_line
def test_interpolation_is_within_two_ulp(kind):
    rng, x = line(kind)
    for window, length in [(2, 100), (7, 100), (40, 100), (400, 900)]:
        sample = set(rng.integers(0, length, 50))
        for name, own in [("rolling_median", {}), ("rolling_quantile", {"q": rng.random()})]:
            options = own | {"window": window, "min_periods": 1}
            y = on_every_cpu(name, x[:length], **options)
            assert_within(name, y, *exact(name, x[:length], sample=sample, **options), False)


@each_line
def test_a_rank_is_exact(kind):
    rng, x = line(kind)
    for window in SIZES:
        options, rolling = by_count_or_time(rng, coded(x)[1], window)
        own = draw_choices("rolling_rank", rng)
        assert_same_bits(on_every_cpu("rolling_rank", x, **options, **own), rolling.rank(**own))


@each_line
def test_the_place_of_an_extreme_is_exact(kind):
    rng, x = line(kind)
    codes, rows = coded(x)[1], np.arange(LENGTH)
    for window in SIZES:
        (name, sign), ties = pick(rng, ("argmax", 1), ("argmin", -1)), pick(rng, "first", "last")
        untied = sign * codes * LENGTH + (rows if ties == "last" else -rows)
        options = {"window": window, "min_periods": 1, "times": pick(rng, None, rows)}
        y = on_every_cpu(f"rolling_{name}", x, ties=ties, **options)
        assert_same_bits(y, bn.move_argmax(untied, window, 1))


@pytest.mark.parametrize("name", [*QUANTILES, *PLACES, COUNT])
@pytest.mark.parametrize("window", [9, 120, 700])
def test_a_long_line_with_every_kind_of_end(name, window):
    rng = np.random.default_rng([window, *name.encode()])
    x = sprinkle((9 * rng.standard_normal(5000)).round(), [nan, nan, inf, -inf], 0.1)
    # With a burst at one time, which is longer than the window.
    gaps = np.where(abs(np.arange(5000) - 3000) < 400, 0, rng.choice([0, 1, 2], 5000))
    times, least = {"times": gaps.cumsum()}, {} if name == COUNT else {"min_periods": 2}
    sample = {0, 1, 4998, 4999, *rng.integers(0, 5000, 40)}
    for ends in [
        {"center": True},
        times | {"center": True, "closed": pick(rng, "right", "left", "both", "neither")},
        times | {"closed": pick(rng, "left", "both", "neither")},
    ]:
        options = {"window": window, "reverse": pick(rng, False, True), **least, **ends}
        options |= draw_choices(name, rng) | pick(rng, {}, {"by": rng.integers(0, 2, 5000)})
        y = on_every_cpu(name, x, **options)
        assert_within(name, y, *exact(name, x, dtype=y.dtype, sample=sample, **options), False)


@pytest.mark.parametrize("window", [2, 5, 20, 101, 400])
@pytest.mark.parametrize(
    ("q", "interpolation"), [(0.5, "midpoint"), (0.4, "linear"), (0.5, "lower"), (0.7, "nearest")]
)
def test_the_sign_of_a_zero_is_the_same_on_every_path(q, interpolation, window, isa):
    rng, x = line("signed zeros")
    own = {"window": window, "q": q, "interpolation": interpolation, "min_periods": 1}
    y = rolling_quantile(x, **own)
    assert (y == 0).mean() > 0.5
    for panel, axis, index in arrangements(x[:1000]):
        assert_same_bits(rolling_quantile(panel, axis=axis, **own)[index], y[:1000])
    assert_same_bits(rolling_quantile(x, times=np.arange(LENGTH), **own), y)
    assert_same_bits(rolling_quantile(x.repeat(2), by=np.arange(2 * LENGTH) % 2, **own)[::2], y)
    with running_on(threads=3):
        assert_same_bits(rolling_quantile(x, **own), y)
    stream = Stream(rolling_quantile, **own)
    chunks = np.split(x, [*range(1, 9), 500, 507, 6000, 6001])
    assert_same_bits(np.concatenate([stream.push(chunk) for chunk in chunks]), y)
    for last in rng.integers(window, LENGTH, 20):  # nor does it depend on what has left (N11)
        alone = x[last + 1 - window : last + 1]
        assert_same_bits(rolling_quantile(alone, **own)[-1], y[last])


@pytest.mark.parametrize("window", [3, 400])
def test_a_quantile_of_negative_zeros_is_one_of_them(window, isa):
    x = np.full(900, -0.0)
    assert_same_bits(rolling_quantile(x, window, q=0.3, interpolation="lower", min_periods=1), x)
    assert_same_bits(rolling_median(x, window, min_periods=1)[:window:2], x[:window:2])


@pytest.mark.parametrize("name", PLACES)
@settings(max_examples=20)
@given(generators)
def test_an_integer_dtype_names_only_the_result(name, rng):
    masked = rng.random() < 0.3
    (x,), options = draw(name, rng, pick(rng, "f8", "i8", "u8", pick(rng, *INTEGERS)), masked)
    x = x if masked else np.where(x != x, 1, x)
    options = in_integers(name, options, pick(rng, *INTEGERS))
    with running_on(pick(rng, *ISAS)):
        assert_right(name, call(name, x, **options), x, **options)


def test_a_narrow_dtype_does_not_make_ties():
    x = 1 + np.array([0, 2, 1]) * 2.0**-40
    assert_same_bits(rolling_rank(x, 3, dtype="f2")[2:], np.float16([2]))
    assert_same_bits(rolling_argmax(x, 3, dtype="f4")[2:], np.float32([1]))


@settings(max_examples=40)
@given(generators)
def test_a_count_follows_exact_arithmetic(rng):
    (x,), options = draw(COUNT, rng, pick(rng, "f8", "f8", "f2", "c16", "i8"), rng.random() < 0.3)
    with running_on(pick(rng, *ISAS)):
        assert_right(COUNT, rolling_count(x, **options), x, **options)


def test_a_count_takes_any_type():
    for x in [
        ["a", None, "", "nan"],
        np.array(["a", None, "", "b"], np.dtypes.StringDType(na_object=None)),
        np.array(["a", np.datetime64("NaT", "s"), 0, inf], object),
        np.array(["2020", "NaT", "2021", "2021"], "M8[D]"),
        np.array([1, "NaT", 0, 0], "m8[s]"),
        np.array([1, nan, inf, 0], np.longdouble),
        [1j, complex(0, nan), 0j, 1],
    ]:
        assert_same(rolling_count(x, 2), np.int64([1, 1, 1, 2]))
        assert_same(rolling_count(x, 2, times=[0, 1, 4, 5], closed="left"), np.int64([0, 1, 0, 1]))
    assert_same(rolling_count(np.array([b"a", b""]), 2), np.int64([1, 2]))


GAPPY, TIED = [5, nan, 1, 3, nan], [2, 7, 7, 2, 1]
EXAMPLES = [
    ("median", [4, inf, 6, 2, 9], 3, {}, [nan, nan, 6, 6, 6]),
    ("median", [-inf, 1, inf, inf, -inf], 2, {}, [nan, -inf, inf, inf, nan]),
    ("median", [LARGEST, LARGEST, -LARGEST], 2, {}, [nan, LARGEST, 0]),
    ("median", [2**53 + 1], 1, {}, [2.0**53]),
    ("quantile", [-LARGEST, LARGEST], 2, dict(q=0.5), [nan, 0]),
    ("quantile", [1, 2, inf], 3, dict(q=0.5), [nan, nan, 2]),
    ("quantile", [-inf, 1], 2, dict(q=0.999), [nan, -inf]),
    ("quantile", [-inf, 1], 2, dict(q=1), [nan, 1]),
    ("quantile", GAPPY, 4, dict(q=0.5, interpolation="nearest", min_periods=1), [5, 5, 1, 3, 1]),
    ("rank", [7, nan, 3, 9, 5, 5], 3, {}, [nan, nan, nan, nan, 2, 1.5]),
    ("rank", GAPPY, 3, dict(min_periods=0), [1, nan, 1, 2, nan]),
    ("rank", GAPPY, 3, dict(min_periods=1, exclusive=True), [nan, 1, nan, 1, 2]),
    ("rank", GAPPY, 3, dict(min_periods=1, center=True), [1, nan, 1, 2, nan]),
    ("rank", [inf, nan, inf], 3, dict(min_periods=1, method="max"), [1, nan, 2]),
    ("rank", TIED, 4, dict(method="min", ascending=False, pct=True), [nan, nan, nan, 0.75, 1]),
    ("argmax", TIED, 3, {}, [nan, nan, 1, 2, 2]),
    ("argmax", TIED, 3, dict(ties="last"), [nan, nan, 0, 1, 2]),
    ("argmax", TIED, 3, dict(reverse=True), [2, 1, 0, nan, nan]),
    ("argmax", TIED, 3, dict(center=True, min_periods=1), [0, 1, 2, 2, 1]),
    ("argmax", TIED, 2, dict(by=[0, 1, 0, 1, 0]), [nan, nan, 0, 1, 1]),
    ("argmax", [nan, -inf, nan], 3, dict(min_periods=1), [nan, 0, 1]),
    ("argmin", GAPPY, 3, dict(min_periods=0), [0, 1, 0, 1, 2]),
    ("argmin", [0.0, -0.0], 2, {}, [nan, 1]),
]


@pytest.mark.parametrize(("kind", "x", "window", "options", "expected"), EXAMPLES)
def test_examples(kind, x, window, options, expected):
    y = on_every_cpu(f"rolling_{kind}", x, window=window, **options)
    assert_array_equal(y, np.array(expected, float), strict=True)


INTEGER = {"dtype": int, "min_periods": 1}
MISTAKES = [
    *(("quantile", ValueError, "q", {"q": bad}) for bad in (-0.01, 1.01, nan, inf)),
    *(("quantile", (TypeError, ValueError), "q", {"q": bad}) for bad in ([0.1, 0.9], "0.5", None)),
    ("quantile", ValueError, "interpolation", {"interpolation": "cubic"}),
    ("rank", ValueError, "method", {"method": "dense"}),
    ("rank", TypeError, "dtype", INTEGER),
    ("rank", TypeError, "dtype", INTEGER | {"method": "min", "pct": True}),
    ("rank", ValueError, "missing", INTEGER | {"method": "min", "min_periods": 2}),
    ("rank", ValueError, "missing", INTEGER | {"method": "max", "exclusive": True}),
    ("rank", ValueError, "too few", INTEGER | {"method": "max", "x": [1, 2, nan, 4]}),
    ("argmax", ValueError, "ties", {"ties": "middle"}),
    ("argmin", ValueError, "ties", {"ties": "middle"}),
    ("argmin", ValueError, "too few", INTEGER | {"x": [1, 2, nan, nan]}),
]


@pytest.mark.parametrize(("kind", "error", "match", "options"), MISTAKES)
def test_a_mistake_leaves_out_untouched(kind, error, match, options):
    name, out = f"rolling_{kind}", np.full(4, 7, options.get("dtype", float))
    with pytest.raises(error, match=rf"\b{match}\b"):
        call(name, out=out, **{"x": [1.0, 2, 3, 4]} | reaching(name, 2) | options)
    assert (out == 7).all()


def test_arguments_that_are_required_or_absent():
    with pytest.raises(TypeError, match="'q'"):
        rolling_quantile([1.0], 1)
    for option in ("min_periods", "dtype", "out"):
        with pytest.raises(TypeError, match=option):
            rolling_count([1.0], 1, **{option: None})
    for options in [{"window": 0}, {"closed": "both"}, {"center": True, "exclusive": True}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            rolling_count([1.0], **{"window": 1} | options)
    with pytest.raises(ValueError, match="axis"):
        rolling_count([[1.0]], 1)


def test_the_least_negative_number_is_no_zero(isa):
    x = np.resize([-5e-324, -0.0, 0.0], 300)
    for q, expected in [(0, -5e-324), (0.5, -0.0), (1, 0.0)]:
        assert_same_bits(rolling_quantile(x, 3, q=q)[2:], np.full(298, expected))
