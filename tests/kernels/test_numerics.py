"""The numbered promises about results: `-k n5` selects the tests of N5."""

import warnings
from fractions import Fraction
from functools import cache
from itertools import accumulate

import ml_dtypes
import mpmath
import numpy as np
import pytest
from numpy import inf, nan
from oracles.scans import (
    ARG_SCANS,
    BFLOAT16,
    SCANS,
    UFUNCS,
    arrangements,
    assert_matches,
    exact_data,
    identity,
    pairs,
    reference,
    rough_data,
    round_once,
    sprinkle,
    widen,
)
from support import COMPLEXES, INTEGERS, ISAS, REALS, TILE, assert_same_bits, running_on

import ascan

ALL = SCANS + ARG_SCANS
NARROW = [*REALS[:3], COMPLEXES[0]]
HUGE, TINY, LEAST = 2.0**1023, 2.0**-1000, 5e-324


def everywhere(name, line, **options):
    """Yields the scan of a line: alone, as a row and as a column, on threads, and in place."""
    for x, axis, at in arrangements(line):
        yield getattr(ascan, name)(x, axis, **options)[at]
        if x.size > 10 * TILE and x.ndim > 1:
            continue
        x = x.copy()
        in_place = {"out": x} if name in SCANS else {}
        with running_on(threads=3):
            y = getattr(ascan, name)(x, axis, **in_place, **options)
        yield y[at]


def placed(pattern, filler):
    """Yields lines with the pattern at each place of a group, over a tile's edge, and spread."""
    spots = [(start, 1) for start in range(9)] + [(0, 3), (7, 8), (TILE - 1, 1), (TILE - 1, 1025)]
    for start, step in [*spots, (5, TILE)]:
        line = np.full(start + step * (len(pattern) - 1) + 18, filler, np.asarray(pattern).dtype)
        line[start::step][: len(pattern)] = pattern
        yield line


def wild(name, n):
    """Rough data whose regrouped intermediates leave the range, though the scan does not."""
    x = rough_data(name, n)
    for start in range(3, n - 4, 2731):
        if name == "cumprod":
            x[start : start + 4] *= [TINY, 1 / TINY, 1 / TINY, TINY]
        else:
            x[start : start + 4] = [-HUGE, HUGE, HUGE, -HUGE]
    return x


@pytest.mark.parametrize(("name", "dtype"), pairs(SCANS, NARROW), ids=str)
def test_n1_a_narrow_result_is_the_wide_one_rounded_once(name, dtype, isa):
    scan = getattr(ascan, name)
    for shape, axis in [(2 * TILE + 5, 0), ((300, 35), 0), ((2000, 3), 1), ((2000, 3), 0)]:
        x = rough_data(name, shape, dtype)
        for options in ({}, {"exclusive": True, "reverse": True, "initial": 1 / 3}):
            expected = round_once(scan(widen(x), axis, **options), dtype)
            assert_same_bits(scan(x, axis, **options), expected)


@pytest.mark.parametrize("dtype", REALS[:3], ids=str)
def test_n1_rounding_at_and_beside_every_tie(dtype, isa):
    raw = f"u{dtype.itemsize}"
    top = int(np.array(inf, dtype).view(raw))
    bits = np.unique(np.linspace(0, top - 1, 2**15).astype(raw))  # every 16-bit number
    below, above = bits.view(dtype), (bits + 1).view(dtype)
    beyond = 2.0 ** ml_dtypes.finfo(dtype).maxexp
    tie = (widen(below) + np.minimum(widen(above), beyond)) / 2
    x = np.concatenate([np.nextafter(tie, 0), tie, np.nextafter(tie, inf)])
    expected = np.concatenate([below, np.where(bits % 2, above, below), above])
    x, expected = np.concatenate([x, -x]), np.concatenate([expected, -expected])
    assert_same_bits(round_once(x, dtype), expected)
    out = np.empty((1, len(x)), dtype)
    with np.errstate(over="ignore"):
        assert_same_bits(ascan.cumsum(x[None], 0, out=out)[0], expected)
        rising = np.argsort(x)
        assert_same_bits(ascan.cummax(x[rising], out=out[0]), expected[rising])


@pytest.mark.parametrize("dtype", REALS[:2], ids=str)
def test_n1_every_half_is_read_exactly(dtype, isa):
    x = np.arange(2**16, dtype=np.uint16).view(dtype)[None]
    with np.errstate(invalid="ignore"):  # some are signalling NaNs
        assert_same_bits(ascan.cumsum(x, 0, np.float64), widen(x))
        assert_same_bits(ascan.cumsum(x, 0), x)


@pytest.mark.parametrize(
    ("value", "dtype", "n"), [(0.5, "f2", 12_000), (1, BFLOAT16, 70_000), (0.3, "f4", 2**20)]
)
def test_n1_a_narrow_sum_neither_stalls_nor_drifts(value, dtype, n, isa):
    x = np.full(n, value, dtype)
    assert_same_bits(ascan.cumsum(x), round_once(np.arange(1, n + 1) * float(x[0]), dtype))


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_n1_a_result_that_leaves_the_range_comes_back(dtype, isa):
    big = 2.0 ** (ml_dtypes.finfo(dtype).maxexp - 1)
    for name, line, expected in [
        ("cumsum", [big, big, -big, -big], [big, inf, big, 0]),
        ("cumprod", [big, big, 1 / big, 1 / big], [big, inf, big, 1]),
        ("cumprod", [1 / big, 1 / big, big, big], [1 / big, 0, 1 / big, 1]),
    ]:
        with np.errstate(over="ignore"):
            for y in everywhere(name, np.array(line * 5, dtype)):
                assert_same_bits(y, np.array(expected * 5, dtype))


@pytest.mark.parametrize(("name", "dtype"), pairs(ALL, ["f4", "f8", "c16"]))
@pytest.mark.parametrize("n", [5, 13, 100, TILE + 21])
def test_n2_the_same_bits_alone_as_a_row_and_as_a_column(name, dtype, n):
    line = rough_data(name, n, dtype)
    for x, options in [(line, {}), (sprinkle(line, [nan], 0.1), {"nan": "skip", "reverse": True})]:
        expected = getattr(ascan, name)(x, **options)
        for isa in ISAS:
            with running_on(isa):
                for y in everywhere(name, x, **options):
                    assert_same_bits(y, expected)


@pytest.mark.parametrize("name", SCANS)
def test_n2_the_same_bits_on_any_threads_and_instruction_set(name, isa, threads):
    scan = getattr(ascan, name)
    for x in (rough_data(name, 9 * TILE + 3), wild(name, 3 * TILE + 3)):
        with running_on(ISAS[0]):
            expected = scan(x[:, None].repeat(2, 1), 0)[:, 0]
        assert_same_bits(scan(x), expected)


def test_n2_the_same_bits_in_every_run():
    x = rough_data("cumsum", 2**20 + 3)
    expected = ascan.cumsum(x)
    for count in [1, 2, 3, 4] * 3:
        with running_on(threads=count):
            assert_same_bits(ascan.cumsum(x), expected)


@pytest.mark.parametrize("name", SCANS)
def test_n2_the_same_bits_at_any_alignment(name, isa):
    scan, x = getattr(ascan, name), rough_data(name, TILE + 50)
    expected = scan(x)
    with running_on(threads=2):
        for shift in range(8):
            moved, out = np.concatenate([x[:shift], x])[shift:], np.empty(len(x) + 8)[8 - shift :]
            assert_same_bits(scan(moved, out=out[: len(x)]), expected)


@pytest.mark.parametrize("name", SCANS)
def test_n2_a_wild_line_changes_no_bit_of_its_neighbours(name, isa):
    scan, n = getattr(ascan, name), TILE + 50
    x = rough_data(name, (11, n))
    x[2], x[5, 40], x[7, 9:11] = wild(name, n), nan, [inf, 0]
    with np.errstate(invalid="ignore"):
        expected = np.stack([scan(line) for line in x])
        assert_same_bits(scan(x, 1), expected)
        assert_same_bits(scan(x.T.copy(), 0), expected.T)
        assert_same_bits(scan(x[:, :12].copy(), 1), expected[:, :12])


@pytest.mark.parametrize("name", ALL)
def test_n3_only_the_past_counts(name, isa):
    scan, n = getattr(ascan, name), 2 * TILE + 9
    lines = [rough_data(name, n), wild(name, n)]
    if name in ("cumsum", "cumprod"):
        lines.append(rough_data(name, n, "c16"))
    for x in lines:
        full = scan(x)
        for k in [*range(18), 1023, 1025, 2733, 2736, TILE - 1, TILE, TILE + 1, TILE + 12, n - 1]:
            assert_same_bits(scan(x[:k]), full[:k])
            for future in (nan, inf, HUGE, 0):
                spoiled = x[: k + 20].copy()
                spoiled[k:] = future
                with np.errstate(all="ignore"):
                    assert_same_bits(scan(spoiled)[:k], full[:k])


@pytest.mark.parametrize("initial", [None, 0.3])
@pytest.mark.parametrize("name", SCANS)
def test_n3_exclusive_is_a_shift_and_reverse_is_a_flip(name, initial, isa):
    scan, start = getattr(ascan, name), identity(name, "f8") if initial is None else initial
    for line in (rough_data(name, 21), rough_data(name, TILE + 21), wild(name, TILE + 21)):
        line[-4] = inf
        full = np.concatenate([[start], scan(line, initial=initial)])
        for x, axis, at in arrangements(line):
            flipped = np.flip(x, axis).copy()
            for options, expected in [
                ({}, full[1:]),
                ({"exclusive": True}, full[:-1]),
                ({"include_initial": True}, full),
            ]:
                assert_same_bits(scan(x, axis, initial=initial, **options)[at], expected)
                y = scan(flipped, axis, initial=initial, reverse=True, **options)
                assert_same_bits(y[at], expected[::-1])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("initial", [None, 0.7])
@pytest.mark.parametrize(("name", "neutral", "sign"), [("cumsum", 0, 1), ("cumprod", 1, -1)])
def test_n4_sums_never_fall_and_products_never_rise(name, neutral, sign, initial, dtype, isa):
    x = 10 ** np.random.default_rng(0).uniform(-20, 0, 300_000)
    x = (x if name == "cumsum" else 1 - x / 100).astype(dtype)
    for terms in (x, sprinkle(x, [neutral], 0.4)):
        for view, axis in [(terms, 0), (terms.reshape(-1, 20), 0), (terms.reshape(-1, 20), 1)]:
            steps = np.diff(getattr(ascan, name)(view, axis, initial=initial), axis=axis)
            assert (sign * steps >= 0).all()
            assert not steps[np.delete(view, 0, axis) == neutral].any()


@pytest.mark.parametrize("rate", [0.02, 0.1, 1, 30])
def test_n4_a_product_never_rises_on_its_way_to_zero(rate, isa):
    x = sprinkle(
        np.exp(-np.random.default_rng(0).exponential(rate, 9 * TILE)), [1, 1 - 2**-53], 0.4
    )
    steps = np.diff(ascan.cumprod(x))
    assert (steps <= 0).all()
    assert not steps[x[1:] == 1].any()


# Powers of two, so that the plain loop's result is the only right one.
REGROUPING_TRAPS = {
    "sum overflows": ("cumsum", [-HUGE, 0, HUGE, HUGE]),
    "sum overflows both ways": ("cumsum", [-HUGE, HUGE, HUGE, -HUGE, -HUGE]),
    "sum overflows against an infinity": ("cumsum", [inf, -HUGE, -HUGE]),
    "subnormal sum": ("cumsum", [LEAST, 2 * LEAST, -4 * LEAST]),
    "complex sum overflows": ("cumsum", [-HUGE * 1j, HUGE * 1j, HUGE * 1j]),
    "product overflows": ("cumprod", [TINY, 1 / TINY, -1 / TINY]),
    "product underflows": ("cumprod", [1 / TINY, -TINY, TINY]),
    "product loses bits": ("cumprod", [1 / TINY, TINY * (1 + 2**-40), 2.0**-60]),
    "product overflows after a zero": ("cumprod", [0, 1 / TINY, -1 / TINY]),
    "product overflows before a zero": ("cumprod", [TINY, 1 / TINY, 1 / TINY, -0.0]),
    "product underflows after an infinity": ("cumprod", [inf, TINY, -TINY]),
    "subnormal product": ("cumprod", [LEAST, 3, 1 / TINY]),
    "complex product overflows": ("cumprod", [TINY * 1j, 1 / TINY, 1j / TINY]),
    "complex product underflows": ("cumprod", [1j / TINY, TINY, TINY * 1j]),
}


@pytest.mark.parametrize("trap", REGROUPING_TRAPS)
def test_n5_n9_a_regrouped_intermediate_neither_shows_nor_raises(trap, isa):
    name, pattern = REGROUPING_TRAPS[trap]
    for line in placed(pattern, identity(name, "f8")):
        expected = reference(name, line)
        with np.errstate(over="raise", invalid="raise"):
            for y in everywhere(name, line):
                assert_matches(name, y, expected)
                if line.dtype.kind == "f":
                    assert_same_bits(y, expected)


@pytest.mark.parametrize("trap", REGROUPING_TRAPS)
def test_n5_initial_and_skipped_nans_take_part_in_the_range(trap, isa):
    name, (initial, *rest) = REGROUPING_TRAPS[trap]
    line = np.array([nan, *rest, nan] + [identity(name, "f8")] * 12)
    for mode in ("skip", "keep"):
        for y in everywhere(name, line[::-1], initial=initial, nan=mode, reverse=True):
            assert_matches(name, y[::-1], reference(name, line, initial=initial, nan=mode))


@pytest.mark.parametrize(("start", "factor"), [(TINY, 1.18), (1 / TINY, 1 / 1.18)])
def test_n5_a_whole_tile_of_mild_factors_leaves_the_range(start, factor, isa):
    line = np.ones(3 * TILE)
    line[0], line[TILE : 2 * TILE] = start, factor
    for y in everywhere("cumprod", line):
        np.testing.assert_allclose(y, np.cumprod(line), rtol=1e-11)


@pytest.mark.parametrize("seed", range(3))
def test_n5_products_that_wander_over_the_whole_range(seed, isa):
    rng = np.random.default_rng(seed)
    levels = rng.integers(-400, 400, 2 * TILE + 9).cumsum() % 4000 - 2000
    line = rng.choice([-1, 1], len(levels)) * 2.0 ** np.diff(abs(levels) - 1000, prepend=0)
    for y in everywhere("cumprod", line):
        assert_same_bits(y, np.cumprod(line))


def test_n5_negative_zero_is_kept(isa):
    for dtype in REALS + COMPLEXES:
        for n in (19, TILE + 3):
            line = -np.zeros(n + 1, dtype)
            line[-1] = 0
            for y in everywhere("cumsum", line):
                assert_same_bits(y, line)


def test_n5_a_zero_product_keeps_track_of_its_sign(isa):
    line = np.random.default_rng(0).choice([-0.25, 0.25], 2 * TILE + 3)
    for x in (line, sprinkle(line, [0.0, -0.0], 0.01)):
        for y in everywhere("cumprod", x):
            assert_same_bits(y, np.cumprod(x))


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("name", ["cumsum", "cummax", "cummin", *ARG_SCANS])
def test_n5_subnormals_are_kept(name, dtype, isa):
    least = float(ml_dtypes.finfo(dtype).smallest_subnormal)
    line = (least * np.array([2, 3, 1, -4, 5, -6, 7, 1, -7, 9])).astype(dtype)
    for y in everywhere(name, line):
        assert_same_bits(y, reference(name, line))


@pytest.mark.parametrize("name", ALL)
def test_n5_n9_a_nan_propagates_quietly(name, isa):
    for line in placed([nan, inf, -nan], 1.0):
        expected = reference(name, line)
        with np.errstate(invalid="raise"):
            for y in everywhere(name, line):
                assert_matches(name, y, expected)


def test_n6_a_long_sum_has_a_tenth_of_the_error_of_a_loop():
    x = np.random.default_rng(0).random(2**24)
    # The high parts sum exactly, and the low parts' error is 2^-28 of a plain loop's.
    high = np.rint(x * 2**28) / 2**28
    low = np.cumsum(x - high)
    np.cumsum(high, out=high)

    def worst_error(y):
        y -= high
        y -= low
        return max(y.max(), -y.min())

    allowed = worst_error(np.cumsum(x)) / 10
    for isa in ISAS:
        with running_on(isa):
            assert worst_error(ascan.cumsum(x)) <= allowed


@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
def test_n6_within_the_classical_bound_of_the_exact_result(name, isa):
    x = abs(rough_data(name, 200))
    exact = accumulate(map(Fraction, x), UFUNCS[name])
    for k, (y, e) in enumerate(zip(getattr(ascan, name)(x), exact, strict=True)):
        assert abs(Fraction(y) - e) <= e * Fraction(k, 2**53)


LOG_LINES = {
    "normal": lambda noise: noise,
    "thousands apart": lambda noise: 3000 * noise,
    "at the edge of exp": lambda noise: 709 * np.sign(noise) + noise,
    "huge": lambda noise: 1.7e308 * np.tanh(noise),
    "hugely negative": lambda noise: -1.7e308 / (1 + abs(noise)),
    "tiny": lambda noise: 1e-300 * noise,
    "far from zero": lambda noise: noise - 1e9,
    "climbing from far below": lambda noise: np.linspace(-40_000, 3, len(noise)) + noise,
    "climbing gently": lambda noise: np.linspace(-800, 800, len(noise)),
    "falling": lambda noise: -np.arange(len(noise)) / 4,
    "probabilities": lambda noise: noise - np.log(np.exp(noise).sum()),
}


@cache
def exact_logcumsumexp(kind):
    x = LOG_LINES[kind](rough_data("logcumsumexp", 400))
    with mpmath.workprec(120):
        sums = accumulate(mpmath.exp(mpmath.mpf(v)) for v in x.tolist())
        return x, np.array([float(mpmath.log(s)) for s in sums])


@pytest.mark.parametrize("kind", LOG_LINES)
def test_n6_logcumsumexp_of_any_size(kind, isa):
    line, exact = exact_logcumsumexp(kind)
    for y in everywhere("logcumsumexp", line):
        assert_matches("logcumsumexp", y, exact)


@pytest.mark.parametrize("kind", LOG_LINES)
def test_n6_logcumsumexp_across_tiles(kind, isa):
    line = LOG_LINES[kind](rough_data("logcumsumexp", 2 * TILE + 9))
    with np.errstate(over="ignore"):
        expected = np.logaddexp.accumulate(line.astype(np.longdouble)).astype("f8")
    assert_matches("logcumsumexp", ascan.logcumsumexp(line), expected)


def test_n6_logcumsumexp_does_not_drift_or_drop_small_terms(isa):
    k = np.arange(2**20)
    assert_matches("logcumsumexp", ascan.logcumsumexp(np.full(2**20, -13.0)), np.log1p(k) - 13)
    y = ascan.logcumsumexp(np.where(k == 0, 0, -37.0))  # each term is below half an ulp of 1
    assert_matches("logcumsumexp", y, np.log1p(k * np.exp(-37)))


def test_n6_logcumsumexp_of_infinities(isa):
    line = np.array([-inf, -inf, 0, -inf, -inf, 0])
    for y in everywhere("logcumsumexp", line):
        assert_matches("logcumsumexp", y, np.array([-inf, -inf, 0, 0, 0, np.log(2)]))
    for pattern in ([-inf], [0, -inf, 0], [inf, 3, inf], [-1e308, 1e308, inf]):
        for line in placed(np.array(pattern, "f8"), -inf):
            expected = reference("logcumsumexp", line)
            for y in everywhere("logcumsumexp", line):
                assert_matches("logcumsumexp", y, expected)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
def test_n8_integers_are_exact_and_wrap_silently(name, dtype, isa):
    line, limits = exact_data(name, TILE + 21, dtype), np.iinfo(dtype)
    line[:3], line[-3:] = limits.max, limits.min
    step = (lambda a, b: (a + b) % 2**64) if name == "cumsum" else (lambda a, b: a * b % 2**64)
    exact = np.array(list(accumulate(line.tolist(), step)), np.uint64)
    with np.errstate(all="raise"):
        assert_same_bits(getattr(ascan, name)(line), exact.view(f"{dtype.kind}8"))
        for y in everywhere(name, line, dtype=dtype):
            assert_same_bits(y, exact.astype(dtype))


FLOATING_ERRORS = [
    ("cumsum", "f8", [HUGE, HUGE], "over"),
    ("cumsum", "f4", [3e38, 3e38], "over"),
    ("cumsum", "f2", [6e4, 6e4], "over"),
    ("cumsum", BFLOAT16, [3e38, 3e38], "over"),
    ("cumsum", "c8", [3e38j, 3e38j], "over"),
    ("cumsum", "f8", [inf, -inf], "invalid"),
    ("cumsum", "f2", [inf, -inf], "invalid"),
    ("cumprod", "f8", [1e200, -1e200], "over"),
    ("cumprod", "f2", [300, 300], "over"),
    ("cumprod", "f8", [0, inf], "invalid"),
    ("cumprod", "f4", [inf, 0], "invalid"),
]


@pytest.mark.parametrize(("name", "dtype", "pattern", "error"), FLOATING_ERRORS, ids=str)
def test_n9_an_error_is_raised_whichever_thread_meets_it(name, dtype, pattern, error, isa):
    scan = getattr(ascan, name)
    for first, second in [(0, 1), (3, 20), (5, TILE), (TILE + 8, TILE + 9)]:
        line = np.full(second + 1, identity(name, dtype), dtype)
        line[[first, second]] = pattern
        for x, axis, _ in arrangements(line, identity(name, dtype)):
            for count in (None, 3):
                with running_on(threads=count), np.errstate(all="ignore", **{error: "raise"}):
                    with pytest.raises(FloatingPointError, match=error):
                        scan(x, axis)
                    scan(np.ones_like(x), axis, dtype="f8" if dtype != "c8" else None)


@pytest.mark.parametrize(("name", "dtype", "pattern", "error"), FLOATING_ERRORS, ids=str)
def test_n9_each_errstate_mode(name, dtype, pattern, error):
    scan, x, calls = getattr(ascan, name), np.array(pattern, dtype), []
    with pytest.warns(RuntimeWarning, match=error) as caught:
        scan(x)
    assert len(caught) == 1
    with np.errstate(all="call", call=lambda kind, _: calls.append(kind)):
        scan(x)
    assert [kind[: len(error)] for kind in calls] == [error]
    with np.errstate(**{error: "ignore"}), warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_same_bits(scan(x), reference(name, x))


@pytest.mark.parametrize(("name", "dtype", "pattern", "error"), FLOATING_ERRORS, ids=str)
def test_n9_the_total_that_exclusive_drops_raises_nothing(name, dtype, pattern, error, isa):
    for n in (2, 8, 13, TILE, TILE + 1):
        line = np.full(n, identity(name, dtype), dtype)
        line[-2:] = pattern
        for x, axis, at in arrangements(line, identity(name, dtype)):
            with np.errstate(**{error: "raise"}):
                y = getattr(ascan, name)(x, axis, exclusive=True)
            assert_matches(name, y[at], reference(name, line, exclusive=True))


@pytest.mark.parametrize("name", SCANS)
def test_n9_overflow_in_the_rounding_to_out(name, isa):
    with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="overflow"):
        getattr(ascan, name)(np.array([1e6, 1]), out=np.empty(2, "f2"))


@pytest.mark.parametrize("name", ALL)
def test_n9_flags_left_by_earlier_code_raise_nothing(name):
    x, big = np.ones(20), 1e308
    expected = reference(name, x)
    with np.errstate(all="raise"):
        _ = big * big - big * big  # Python's floats set the flags, and do not clear them
        y = getattr(ascan, name)(x)
    assert_matches(name, y, expected)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ([complex(np.inf, 1e308), 1e308j], "overflow"),
        ([complex(np.nan, np.inf), complex(0, -np.inf)], "invalid"),
    ],
)
def test_n9_each_part_of_a_complex_sum_faults_on_its_own(line, fault, isa):
    for x, axis, _ in arrangements(np.array(line)):
        with np.errstate(all="raise"), pytest.raises(FloatingPointError, match=fault):
            ascan.cumsum(x, axis)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "logcumsumexp"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("exclusive", [False, True])
def test_n5_each_line_turns_nan_in_its_own_place(name, dtype, exclusive, threads):
    clean = rough_data(name, (5 * TILE + 3, 3), dtype)
    for places in ([3, 700, 9], [2047, TILE - 1, 2 * TILE], [0, 5, None]):
        x, expected = clean.copy(), getattr(ascan, name)(clean, 0, exclusive=exclusive)
        for line, at in enumerate(places):
            if at is not None:
                x[at, line], expected[at + exclusive :, line] = nan, nan
        assert_same_bits(getattr(ascan, name)(x, 0, exclusive=exclusive), expected)
        assert_same_bits(getattr(ascan, name)(x.T.copy(), 1, exclusive=exclusive), expected.T)


@pytest.mark.parametrize("end", [2048, TILE, 2 * TILE])
def test_n9_a_nan_hides_no_fault_that_reaches_a_result(end, threads):
    x = np.zeros(3 * TILE)
    x[end - 2 : end] = inf, -inf
    with pytest.warns(RuntimeWarning, match="invalid"):
        ascan.cumsum(x, exclusive=True)
    x[0], x[end - 2 :] = nan, 1e300
    with pytest.warns(RuntimeWarning, match="overflow"):
        ascan.cumsum(x, dtype=np.float32)


@pytest.mark.parametrize("centre", [0, 128, -384, 1e17, inf])
def test_n2_logcumsumexp_has_the_same_bits_on_one_level_and_across_two(centre, isa):
    line = centre + np.random.default_rng(0).standard_normal(300)
    line[:100] -= 10
    columns = ascan.logcumsumexp(line[:, None].repeat(9, 1), 0)
    assert_same_bits(ascan.logcumsumexp(line), columns[:, 0])
    np.testing.assert_allclose(columns[:, 0], np.logaddexp.accumulate(line), 1e-13, 1e-13)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("at", [8, 1024, 2048, TILE, TILE + 2048])
def test_n9_an_exclusive_scan_reports_the_overflow_of_any_one_result(dtype, at, isa, threads):
    x = np.zeros(2 * TILE, dtype)
    x[at - 2 : at + 1] = 3e38, 3e38, -3e38
    stream = ascan.Stream(ascan.cumsum, exclusive=True)
    stream.push(x[:at])
    for call in (
        lambda: ascan.cumsum(x, exclusive=True),
        lambda: ascan.cumsum(x[:, None].repeat(8, 1), 0, exclusive=True),
        lambda: ascan.cumsum(x[at:], initial=6e38, exclusive=True),
        lambda: ascan.cumsum(x[at:], initial=6e38, include_initial=True),
        lambda: stream.push(x[at:]),
    ):
        with pytest.warns(RuntimeWarning, match="overflow"):
            call()


@pytest.mark.parametrize("scan", [ascan.cumsum, lambda x, **options: ascan.linrec(1, x, **options)])
def test_n9_a_kept_nan_hides_a_rounding_but_no_step(scan, isa):
    options = {"exclusive": True, "nan": "keep"}
    with np.errstate(over="raise"):
        y = scan(np.float32([2.0**127, 2.0**127, np.nan]), **options)
        np.testing.assert_array_equal(y, [0, 2.0**127, np.nan])
        with pytest.raises(FloatingPointError, match="overflow"):
            scan(np.array([2.0**1023, 2.0**1023, np.nan]), **options)
