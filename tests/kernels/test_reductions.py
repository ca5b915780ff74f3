"""sum and prod: their arguments against NumPy's, and the promises about their results."""

import itertools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from oracles.scans import (
    BFLOAT16,
    arrangements,
    exact_data,
    peak_bytes,
    result_type,
    rough_data,
    round_once,
    widen,
)
from support import COMPLEXES, INTEGERS, ISAS, NATIVE, REALS, assert_same_bits, running_on

import ascan

LENGTHS = [1, 2, 7, 15, 16, 17, 33, 2047, 2048, 2049, 4095, 4096, 4097, 8193, 3 * 4096 + 17]
NARROW = [*REALS[:3], COMPLEXES[0]]
each_name = pytest.mark.parametrize("name", ["sum", "prod"])


def each_type(dtypes):
    return pytest.mark.parametrize("dtype", dtypes, ids=str)


def data(name, shape, dtype, seed=0):
    """Data whose reduction over any axes is exact, in any order."""
    x = exact_data(f"cum{name}", shape, dtype, None, seed)
    if name == "prod" and x.dtype.kind not in "iub":
        x = (widen(x) / abs(widen(x))).astype(dtype)
        for at in np.random.default_rng(seed).integers(x.size, size=4):
            x.flat[at] *= 3
    return x


def reference(name, x, axis=None, dtype=None, keepdims=False):
    """NumPy's reduction, in float64 if it is floating, then rounded once."""
    dtype = result_type(f"cum{name}", x.dtype) if dtype is None else np.dtype(dtype)
    wide = widen(x.astype(dtype))
    return round_once(getattr(np, name)(wide, axis, wide.dtype, keepdims=keepdims), dtype)


def check(name, x, axis=None, **options):
    actual, expected = getattr(ascan, name)(x, axis, **options), reference(name, x, axis, **options)
    assert type(actual) is type(expected[()])
    if name == "prod" and expected.dtype.kind == "c":  # a zero part's sign depends on the order
        actual, expected = actual + 0, expected + 0
    assert_same_bits(actual, expected)


def every_axis(rank):
    yield None
    yield from range(-rank, rank)
    for count in range(rank + 1):
        for axes in itertools.combinations(range(rank), count):
            yield axes
            if count > 1:
                yield (axes[-1] - rank, *axes[:-1])


def reduce_line(name, line):
    """The line's result alone, strided, and as a row and a column among identities."""
    call, filler = getattr(ascan, name), int(name == "prod")
    results = [call(line.repeat(2)[::2])]
    for x, axis, _ in arrangements(line, filler):
        y = call(x, axis)
        if x.ndim == 2:
            assert (np.delete(y, -2) == filler).all()
        results.append(y if x.ndim == 1 else y[-2])
    return np.array(results)


def assert_quietly_gives(name, line, expected):
    with np.errstate(all="raise", under="ignore"):
        results = reduce_line(name, line)
    assert_same_bits(results, np.full(len(results), expected, line.dtype))


def spread(name, values, gap, start=0, dtype=np.float64):
    """A line of identities with `values` set `gap` apart."""
    line = np.full(start + gap * len(values) + 5, int(name == "prod"), dtype)
    line[start::gap][: len(values)] = values
    return line


def reported(name, *args, **options):
    """The floating-point errors that a call reports."""
    seen = set()
    with np.errstate(all="call", under="ignore", call=lambda kind, _: seen.add(kind.split()[0])):
        getattr(ascan, name)(*args, **options)
    return seen


# Arguments


@each_name
@each_type(NATIVE)
def test_lengths_as_rows_and_columns(name, dtype, isa):
    for n in LENGTHS:
        x = data(name, (3 if n % 2 else 19, n), dtype)
        check(name, x[0])
        check(name, x, 1)
        check(name, np.ascontiguousarray(x.T), 0)


@each_name
@pytest.mark.parametrize(
    "shape", [(5,), (1, 1), (3, 1, 17), (2, 3, 4, 5), (2, 3, 2, 2, 3)], ids=str
)
def test_every_axis(name, shape):
    for dtype in ("f4", "i2", "c16", "?"):
        x = data(name, shape, dtype)
        for axis, keepdims in itertools.product(every_axis(len(shape)), [False, True]):
            check(name, x, axis, keepdims=keepdims)


@each_name
@pytest.mark.parametrize("shape", [(3, 4099, 2), (67, 5, 67), (2, 3, 4099), (2051, 3, 5)], ids=str)
def test_many_tiles(name, shape, threads):
    for dtype in ("f4", "i4"):
        x = data(name, shape, dtype)
        for axis in [None, 0, 1, 2, (0, 1), (0, 2), (1, 2)]:
            check(name, x, axis)


@each_name
def test_every_short_width(name, isa):
    for width, dtype in itertools.product(range(1, 35), ["f2", "f4", "f8", "i4", "c8"]):
        x = data(name, (37, width), dtype)
        check(name, x, 0)
        check(name, x, 1)


@each_name
@each_type([np.dtype(t) for t in ("float32", BFLOAT16, "int16", "complex128")])
def test_odd_layouts(name, dtype, threads):
    x = data(name, (5, 6, 70), dtype)
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(dtype).reshape(x.shape)
    unaligned[...] = x
    views = [x.T, x.transpose(1, 2, 0), x[::-1, :, ::-1], x[::2, 1:, ::3], x[..., :3], unaligned]
    views += [np.broadcast_to(x[0, :, :1], (2, 6, 3)), np.broadcast_to(x[0, 0], (2, 1, 70))]
    views += [np.lib.stride_tricks.sliding_window_view(x[0], 2, 1)]
    views += [] if dtype == BFLOAT16 else [x.astype(dtype.newbyteorder())]
    for view, axis in itertools.product(views, [None, (), 0, 1, 2, (0, 1), (0, 2), (1, 2)]):
        check(name, view, axis)


@each_name
def test_results_keep_the_memory_order(name):
    for order, axis in itertools.product(itertools.permutations(range(4)), [(), 0, 2, (1, 3)]):
        x = np.ones((2, 3, 4, 5)).transpose(order)
        assert getattr(ascan, name)(x, axis).strides == getattr(np, name)(x, axis).strides


@each_name
@each_type(NATIVE)
def test_empty_and_zero_rank(name, dtype):
    for shape in [(0,), (0, 3), (3, 0), (2, 0, 3), (0, 0)]:
        for axis, keepdims in itertools.product(every_axis(len(shape)), [False, True]):
            check(name, np.ones(shape, dtype), axis, keepdims=keepdims)
    for axis, keepdims in itertools.product([None, ()], [False, True]):
        check(name, np.array(3).astype(dtype), axis, keepdims=keepdims)
    out = np.full(3, name == "sum", dtype)
    getattr(ascan, name)(np.ones((0, 3), dtype), 0, dtype, out)
    assert_same_bits(out, np.full(3, name == "prod", dtype))


@each_name
@pytest.mark.parametrize("axis", [0, -1])
def test_zero_rank_takes_the_axes_that_numpy_allows(name, axis):
    check(name, np.array(3.0), axis)


@each_name
def test_array_likes(name):
    for x in (3, 2.5, True, np.int8(3), [], [[1, 2], [3, 4]], (0.5, 3), range(1, 6), [2j, 3]):
        actual, expected = getattr(ascan, name)(x), getattr(np, name)(x)
        assert type(actual) is type(expected)
        assert actual == expected
    for axis in (np.int8(1), np.array(-1), (np.int64(0), 1)):
        check(name, data(name, (3, 4), "i4"), axis)


@each_name
def test_dtype_casts_first(name, isa):
    values = np.random.default_rng(0).choice([1, 1.75, 2, 3.25], (5, 6))
    for source, target in itertools.product(NATIVE, repeat=2):
        if source.kind != "c" or target.kind == "c":
            check(name, values.astype(source), 0, dtype=target)
            check(name, values.astype(source), 1, dtype=target)


def test_dtype_is_not_applied_late():
    assert ascan.sum([0, 3, -3, 0], dtype=bool) is np.True_
    assert ascan.prod([2**32, 2**32], dtype=bool) is np.True_
    assert ascan.sum([1.75] * 3, dtype=np.int64) == 3
    assert ascan.sum([1 + 2**-30, -1], dtype=np.float32) == 0
    assert ascan.sum(np.full(4, 2**62), dtype=np.float64) == 2.0**64


def test_any_nonzero_byte_is_true(isa):
    line = np.arange(256, dtype=np.uint8).view(bool)
    assert (reduce_line("sum", line) == 255).all()
    assert (reduce_line("prod", line[1:]) == 1).all()


@each_name
def test_other_types_go_through_numpy(name):
    base = np.arange(1, 7).reshape(2, 3)
    arrays = [base.astype(np.longdouble) / 3, base.astype(object) * Fraction(2**70, 3)]
    arrays += [base.astype("m8[s]")] if name == "sum" else []
    for x, axis, keepdims in itertools.product(arrays, every_axis(2), [False, True]):
        expected = getattr(np, name)(x, axis, keepdims=keepdims)
        actual = getattr(ascan, name)(x, axis, keepdims=keepdims)
        assert type(actual) is type(expected)
        np.testing.assert_array_equal(actual, expected, strict=True)
    out = np.zeros(3, object)
    assert getattr(ascan, name)(base * 2**60, 0, object, out) is out
    assert out.tolist() == getattr(np, name)(base * 2**60, 0, object).tolist()


@each_name
@pytest.mark.parametrize("keepdims", [False, True])
def test_out(name, keepdims, threads):
    x = data(name, (4, 50, 33), "f4")
    for axis, dtype in itertools.product([None, (), 0, 2, (0, 2)], ["f4", "f2", ">f8", "c16"]):
        expected = reference(name, x, axis, "f8", keepdims).astype(dtype)
        memory = np.full((2, *expected.shape[::-1]), 7, dtype).T
        for out in (np.empty_like(expected), memory[..., 0], np.flip(memory)[..., 1]):
            assert getattr(ascan, name)(x, axis, None, out, keepdims) is out
            np.testing.assert_array_equal(out, expected)
        assert (memory[..., 1] == 7).all()


@each_name
def test_out_takes_the_accumulator_rounded_once(name):
    call = getattr(ascan, name)
    for source, target in itertools.product(REALS, repeat=2):
        if np.can_cast(source, target, "same_kind"):
            x = rough_data(f"cum{name}", (50, 300), source)
            expected = round_once(call(widen(x), 1), target)
            assert_same_bits(call(x, 1, out=np.empty(50, target)), expected)
    x = data(name, (50, 30), "i4")
    assert_same_bits(call(x, 1, out=np.empty(50, "i1")), reference(name, x, 1).astype("i1"))


@each_name
def test_out_overlapping_the_input(name, threads):
    original = data(name, (150, 150), "i8")
    for axis, at in itertools.product([0, 1], [np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[::-1, -1]]):
        x, expected = original.copy(), original.copy()
        expected[at] = reference(name, original, axis)
        getattr(ascan, name)(x, axis, out=x[at])
        assert_same_bits(x, expected)
    x = original.copy()
    assert_same_bits(getattr(ascan, name)(x, (), out=x.T), original)


@each_name
@pytest.mark.unsanitized
def test_no_full_size_temporary(name):
    x, call = np.full((128, 128, 128), 2**-7, np.float32), getattr(ascan, name)
    cases = [(view, None) for view in (x, x.T, x[::-1, :, 1:], x.astype(">f4"), x.astype("f2"))]
    for (view, dtype), axis in itertools.product([*cases, (x, "i8")], [None, 0, 2, (0, 2)]):
        assert peak_bytes(lambda a=(view, axis, dtype): call(*a)) < x.nbytes / 8
    out = np.empty(x.size // 2, "f2")
    assert peak_bytes(lambda: call(x.reshape(2, -1), 0, out=out)) < x.nbytes / 8


def test_strides_beyond_32_bits(tmp_path):
    step = 2**31 + 64
    memory = np.memmap(tmp_path / "sparse", np.int8, "w+", shape=2 * step + 2)
    x = np.ndarray((3, 2), np.int8, memory, strides=(step, 1))
    x[...] = [[1, 2], [10, 20], [100, 50]]
    for name, axis in itertools.product(["sum", "prod"], [None, 0, 1]):
        check(name, x, axis)


@each_name
@pytest.mark.parametrize("shape", [(2, 3), (0, 3)])
def test_bad_axes(name, shape):
    refusals = {
        np.exceptions.AxisError: [2, -3, (0, 2), (-3,)],
        ValueError: [(0, 0), (1, -1)],
        TypeError: [1.0, True, "0", (0, 1.0), (True,), (None,), np.array([0, 1])],
    }
    for error, axes in refusals.items():
        for axis in axes:
            with pytest.raises(error):
                getattr(ascan, name)(np.ones(shape), axis)


@each_name
def test_bad_inputs_and_outs(name):
    x, call = np.ones((2, 3)), getattr(ascan, name)
    for bad in (None, "12", ["1"], np.array([b"1"]), np.ones(2, "i4,f4"), np.ones(2, "M8[D]")):
        with pytest.raises(TypeError):
            call(bad)
    for options in ({"dtype": "U3"}, {"dtype": "no such type"}, {"out": [0.0] * 3}):
        with pytest.raises(TypeError):
            call(x, 0, **options)
    for out in (np.zeros(2), np.zeros((1, 3)), np.zeros(()), np.broadcast_to(0.0, 3)):
        with pytest.raises(ValueError):
            call(x, 0, out=out)
        assert not out.any()
    with pytest.raises(ValueError):
        call(x, 0, out=np.zeros(3), keepdims=True)


# N1: one rounding


@each_name
@each_type(NARROW)
def test_narrow_results_are_the_wide_ones_rounded_once(name, dtype, isa):
    call = getattr(ascan, name)
    for shape in [(3, 2, 4099), (2051, 2, 5), (17, 33, 19)]:
        x = rough_data(f"cum{name}", shape, dtype)
        for axis in [None, 0, 1, 2, (0, 2)]:
            assert_same_bits(call(x, axis), round_once(call(widen(x), axis), dtype))


@each_type(REALS[:2])
def test_halves_are_not_rounded_through_float32(dtype, isa):
    eps = float(ml_dtypes.finfo(dtype).eps)
    just_over_a_tie = np.array([1024, 512 * eps, 2.0**-24], dtype)
    assert_quietly_gives("sum", just_over_a_tie, 1024 * (1 + eps))
    assert_quietly_gives("sum", just_over_a_tie[:2], 1024)


def test_long_narrow_sums_neither_stall_nor_drift(isa):
    assert_quietly_gives("sum", np.full(12_000, 0.5, np.float16), 6000)
    assert_quietly_gives("sum", np.ones(4096, BFLOAT16), 4096)
    v = np.float32(0.3)
    assert (ascan.sum(np.full((2**20, 2), v), 0) == np.float32(2**20 * float(v))).all()
    assert ascan.sum(np.full(2**20, v)) == np.float32(2**20 * float(v))


@each_type(NARROW)
def test_leaving_the_narrow_range_and_coming_back(dtype, isa):
    top = float(ml_dtypes.finfo(dtype).max)
    big = 2.0 ** (math.frexp(top)[1] - 2)
    for gap in (1, 16, 2048):
        assert_quietly_gives("sum", spread("sum", [top, top, -top], gap, dtype=dtype), top)
        for f in (big, 1 / big):
            assert_quietly_gives("prod", spread("prod", [f, f, 1 / f], gap, dtype=dtype), f)


# N2: the same bits for any threads and instruction set


@each_name
@each_type([*REALS[2:], *COMPLEXES])
def test_bits_depend_on_neither_threads_nor_instruction_set(name, dtype):
    call = getattr(ascan, name)
    cases = [((n,), None) for n in (17, 4097, 100_003)]
    cases += [(shape, axis) for shape in [(9001, 3), (3, 9001), (300, 70)] for axis in (0, 1)]
    cases += [((4099, 19), 0), ((9, 5, 1001), (0, 2)), ((1001, 5, 7), (0, 2)), ((3, 4099, 2), 1)]
    for shape, axis in cases:
        x = rough_data(f"cum{name}", shape, dtype)
        for view in (x, x[..., :0:-1]):
            expected = call(view, axis)
            for isa, threads in itertools.product(ISAS, [1, 2, 3, 7]):
                with running_on(isa, threads):
                    assert_same_bits(call(view, axis), expected)


def test_a_long_sum_has_the_same_bits_each_time():
    x = rough_data("cumsum", 2**20 + 3)
    expected = ascan.sum(x)
    for count in [1, 2, 3, 4] * 3:
        with running_on(threads=count):
            assert_same_bits(ascan.sum(x), expected)


# N5: nothing invented

HUGE, TINY = 2.0**1023, 2.0**-1023
IN_RANGE = [
    ("sum", [-1e308, 0, 1e308, 1e308], 1e308),
    ("sum", [HUGE, -HUGE] * 3, 0),
    ("sum", [-HUGE, HUGE, HUGE, -HUGE, -HUGE], -HUGE),
    ("sum", [np.inf, -HUGE, -HUGE, -HUGE], np.inf),
    ("sum", [np.nan, 1, np.inf, -np.inf], np.nan),
    ("sum", [5e-324] * 3, 1.5e-323),
    ("prod", [TINY, 1, HUGE, HUGE], HUGE),
    ("prod", [HUGE, 1, TINY, TINY], TINY),
    ("prod", [HUGE, TINY] * 3, 1),
    ("prod", [2.0**1000, 1, (1 + 2**-40) * 2.0**-530, 2.0**-530], (1 + 2**-40) * 2.0**-60),
    ("prod", [0, -1, HUGE, HUGE], -0.0),
    ("prod", [np.inf, -1, TINY, TINY], -np.inf),
    ("prod", [np.nan, 1, 0, np.inf], np.nan),
    ("prod", [5e-324, 3], 1.5e-323),
]


@pytest.mark.parametrize(("name", "values", "expected"), IN_RANGE, ids=str)
def test_regrouping_invents_nothing(name, values, expected, isa):
    for gap, start in [(1, 0), (1, 15), (1, 2047), (1, 4095), (4, 1), (8, 0), (16, 3), (1500, 0)]:
        assert_quietly_gives(name, spread(name, values, gap, start), expected)


@pytest.mark.parametrize(("name", "values", "expected"), IN_RANGE, ids=str)
def test_joining_tiles_invents_nothing(name, values, expected, threads):
    assert_quietly_gives(name, spread(name, values, 4096), expected)
    line = spread(name, values[1:], 1, 8192 + 50)
    line[0] = values[0]
    assert_quietly_gives(name, line, expected)


@each_name
@each_type([REALS[3], COMPLEXES[1]])
def test_alternating_extremes(name, dtype, isa, threads):
    """Every lane, and every pass over one axis of several, would leave the range."""
    pair = np.array([HUGE, -HUGE] if name == "sum" else [2.0**600, 2.0**-600], dtype)
    call, identity = getattr(ascan, name), int(name == "prod")
    for count in (9, 2049):
        assert (reduce_line(name, np.tile(pair, count)) == identity).all()
    for shape in [(40, 3, 1), (3, 3, 1025), (2100, 2, 2)]:
        x = np.tile(pair, shape)
        assert (call(x, (0, 2)) == identity).all()
        assert call(x[:, 1:]) == identity


@each_type(COMPLEXES)
def test_a_nan_in_a_complex_product_spoils_its_own_line_quietly(dtype, isa, threads):
    x = np.full((21, 40), 1j, dtype)
    x[0, 3], x[20, 4], x[9, 39] = np.nan, complex(1, np.nan), complex(np.nan, np.nan)
    expected = np.full(40, 1j, dtype)
    expected[[3, 4, 39]] = complex(np.nan, np.nan)
    with np.errstate(all="raise"):
        for total in (ascan.prod(x, 0), ascan.prod(x.T.copy(), 1)):
            np.testing.assert_array_equal(total.real, expected.real)
            np.testing.assert_array_equal(total.imag, expected.imag)


@each_type(REALS)
def test_zeros_subnormals_and_nans(dtype, isa):
    least = float(ml_dtypes.finfo(dtype).smallest_subnormal)
    assert_quietly_gives("sum", np.full(19, least, dtype), 19 * least)
    for n in (1, 2, 19, 4097):
        assert_quietly_gives("sum", np.full(n, -0.0, dtype), 0.0)
        assert_quietly_gives("prod", np.full(n, -0.0, dtype), -0.0 if n % 2 else 0.0)
        for name, at in itertools.product(["sum", "prod"], [0, n // 2, -1]):
            line = np.zeros(n, dtype)
            line[at] = np.nan
            assert_quietly_gives(name, line, np.nan)
    assert_same_bits(ascan.sum(np.full(3, -0.0, dtype), ()), np.zeros(3, dtype))


@each_name
@each_type([REALS[3], COMPLEXES[1]])
def test_a_wild_line_has_the_same_bits_beside_any_other(name, dtype):
    rng = np.random.default_rng(0)
    wild = [0, -0.0, np.inf, -np.inf, HUGE, -HUGE, TINY, 2.0**-600, 2.0**600]
    for length, lines in [(21, 300), (4200, 20)]:
        x = rng.uniform(0.9, 1.1, (length, lines)).astype(dtype)
        x[rng.integers(length, size=(4, lines)), np.arange(lines)] = rng.choice(wild, (4, lines))
        for whole, axis in [(x, 0), (x.T.copy(), 1)]:
            with np.errstate(all="ignore"):
                together = getattr(ascan, name)(whole, axis)
                for line, isa in zip(range(lines), itertools.cycle(ascan.info()["isas"])):
                    alone = np.ones_like(whole)
                    np.moveaxis(alone, axis, -1)[line] = x[:, line]
                    with running_on(isa):
                        assert_same_bits(getattr(ascan, name)(alone, axis)[line], together[line])


@pytest.mark.parametrize("length", [4, 7])
def test_short_columns_follow_the_loop_in_any_lane(length, isa):
    for width, line in itertools.product([33, 75], range(33)):
        x = np.full((length, width), 2.0)
        x[:4, line] = [2.0**-1030 * 3, 2.0**-44, 2.0**600, 2.0**474]
        assert_same_bits(ascan.prod(x, 0), np.multiply.accumulate(x)[-1])
        assert_same_bits(ascan.sum(x, 0), np.add.accumulate(x)[-1])


def test_a_product_keeps_its_sign_after_it_has_left_the_range(isa):
    signs = np.random.default_rng(0).choice([-1.0, 1], (5, 9001))
    for size, end in [(0.5, 0.0), (2, np.inf)]:
        with np.errstate(over="ignore"):
            assert_same_bits(ascan.prod(size * signs, 1), end * signs.prod(1))


def test_a_product_of_probabilities_underflows_quietly(isa):
    assert_quietly_gives("prod", np.random.default_rng(0).uniform(0, 0.5, 9001), 0.0)


# N6 and N8: accuracy


def test_float64_is_more_accurate_than_a_loop():
    x = np.random.default_rng(0).random(2**24)
    high = np.floor(x * 2**26) / 2**26
    high, low = np.cumsum(high), np.cumsum(x - high)  # each is short enough to be exact
    worst = abs(np.cumsum(x) - high - low).max()
    high, low = high[-1], low[-1]
    totals = [ascan.sum(x), ascan.sum(x[::-1]), *ascan.sum(np.stack([x, x], 1), 0)]
    assert abs(np.array(totals) - high - low).max() <= worst / 10


@each_type([REALS[3], COMPLEXES[1]])
def test_rounded_products_are_close(dtype, isa):
    line = rough_data("cumprod", 9001, dtype)
    np.testing.assert_allclose(reduce_line("prod", line), math.prod(line.tolist()), rtol=1e-12)


@each_type([*INTEGERS, np.dtype(bool)])
def test_integers_are_exact_and_wrap(dtype, isa):
    ends = [True] if dtype.kind == "b" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for name, value in itertools.product(["sum", "prod"], ends):
        x = np.full((70_001, 2), value, dtype)
        check(name, x)
        check(name, x, 0)
        check(name, x[:4099], 0, dtype=dtype)
        check(name, data(name, 4099, dtype), dtype=dtype)


# N9: errstate


@each_type(REALS)
def test_errors_are_reported_from_any_place(dtype, isa, threads):
    top = float(ml_dtypes.finfo(dtype).max)
    cases = [
        ("sum", [top, top], "overflow"),
        ("prod", [top, 2], "overflow"),
        ("sum", [np.inf, -np.inf], "invalid"),
        ("prod", [0, np.inf], "invalid"),
    ]
    for (name, values, kind), at in itertools.product(cases, [[0, 1], [0, -1], [-2, -1]]):
        x = np.full((3, 8195), int(name == "prod"), dtype)
        assert reported(name, x, 1) == set()
        x[-1, at] = values
        for view, axis in [(x, None), (x, 1), (x.T.copy(), 0), (x[:, at].T.copy(), 0)]:
            assert reported(name, view, axis) == {kind}, (name, at, axis)


@each_type(REALS)
def test_no_false_alarms_at_ragged_lengths(dtype, isa):
    for name, n in itertools.product(["sum", "prod"], [*range(1, 20), 2049, 4097]):
        assert_quietly_gives(name, np.full(n, np.inf, dtype), np.inf)


@pytest.mark.parametrize("length", [5, 40, 9000])
def test_a_line_of_nans_hides_nothing_of_its_neighbours(length, isa, threads):
    x = np.ones((4, length))
    x[0, 1], x[1, :3], x[2, :3] = np.nan, (1e-200, 1e-200, np.nan), 1e-200
    for view, axis in [(x, 1), (x.T.copy(), 0)]:
        assert reported("prod", view, axis) == set()
        assert_same_bits(ascan.prod(view, axis), [np.nan, np.nan, 0, 1])
    x[3, [0, -1]] = 0, np.inf
    assert reported("prod", x, 1) == reported("prod", x.T.copy(), 0) == {"invalid"}


def test_errors_of_casts_and_complex_numbers(isa):
    assert reported("sum", np.full(19, 1e4), out=np.empty((), "f2")) == {"overflow"}
    assert reported("sum", np.full(19, 1e4, "f2"), out=np.empty((), "f4")) == set()
    assert reported("sum", np.full(19, 1e300), dtype="f4") == {"overflow"}
    assert reported("sum", np.full(19, 1e308j)) == {"overflow"}
    assert reported("prod", np.full(3, 1e30j, "c8")) == {"overflow"}


def test_errstate_modes():
    x = np.full(5, 1e308)
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert ascan.sum(x) == np.inf
    with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="overflow"):
        ascan.prod(x)
    with np.errstate(all="raise", over="ignore"):
        assert ascan.sum(x) == np.inf
    assert float(x[0]) * 10 == np.inf  # leaves the CPU's overflow flag set
    assert reported("sum", x[:1]) == set()


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize("axis", [0, 1])
def test_out_may_lie_under_a_broadcast_input(name, axis):
    out = np.arange(1.0, 5)
    x = np.broadcast_to(out, (4, 4))
    expected = getattr(np, name)(x, axis)
    assert getattr(ascan, name)(x, axis, out=out).tolist() == expected.tolist()


@each_name
@each_type(REALS + COMPLEXES)
def test_a_lone_element_is_joined_to_the_identity(name, dtype, isa):
    """Zeros and infinities show that it is not only copied."""
    parts = [0.0, -0.0, 1.5, -2.0, np.inf, np.nan]
    values = [complex(*pair) for pair in itertools.product(parts, parts)]
    x = np.array(values if dtype.kind == "c" else parts * 6).astype(dtype)[:, None]
    with np.errstate(all="ignore"):
        expected = np.array([getattr(ascan, name)(row) for row in x])
        assert_same_bits(getattr(ascan, name)(x, 1), expected)
        assert_same_bits(getattr(ascan, name)(x[::-2], 1), expected[::-2])
        getattr(ascan, name)(x, 1, out=x[::-1, 0])
    assert_same_bits(x[::-1, 0], expected)
