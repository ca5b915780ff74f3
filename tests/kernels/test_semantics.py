"""What each scan and option means, against NumPy's loops on data that no regrouping changes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy import inf, nan
from oracles.scans import (
    ARG_SCANS,
    SCANS,
    arrangements,
    assert_matches,
    exact_data,
    is_real,
    pairs,
    reference,
    result_type,
    sprinkle,
)
from support import COMPLEXES, ISAS, NATIVE, REALS, TILE, assert_same_bits, running_on

import ascan

ALL = SCANS + ARG_SCANS
LENGTHS = [*range(19), *(n + d for n in (24, 32, 64, 1024, TILE, 2 * TILE) for d in (-1, 0, 1))]
SMALL_SHAPES = [(2, 3, 4, 5), (3, 4, 5), (64, 8, 2), (32, 16, 4), (1, 9, 1), (2, 1, 3, 2, 3)]
LARGE_SHAPES = [(32, 32, 512), (128, 1024), (256, 1024)]
EVERY_ISA = [(isa, None) for isa in ISAS]
EVERY_WAY = [*EVERY_ISA, *((isa, n) for isa in ISAS for n in (1, 2, 3, 7))]


def flags(name):
    shifts = [{}] if name in ARG_SCANS else [{}, {"exclusive": True}, {"include_initial": True}]
    return [{**shift, "reverse": reverse} for shift in shifts for reverse in (False, True)]


def check(name, x, axis=None, ways=EVERY_ISA, **options):
    expected, before = reference(name, x, axis, **options), x.tobytes()
    for isa, threads in ways:
        with running_on(isa, threads):
            actual = getattr(ascan, name)(x, axis, **options)
        try:
            assert_matches(name, actual, expected)
        except AssertionError as error:
            pytest.fail(f"{name} {x.dtype}{x.shape} {axis=} {options} {isa} {threads=}: {error}")
    assert x.tobytes() == before


@pytest.mark.parametrize(("name", "dtype"), pairs(ALL, NATIVE), ids=str)
def test_lengths_around_every_edge(name, dtype):
    for n in LENGTHS:
        x, every = exact_data(name, n, dtype, seed=n), flags(name)
        for options in every if n < 2000 else every[n % 3 :: 3]:
            check(name, x, **options)


@pytest.mark.parametrize(("name", "dtype"), pairs(ALL, NATIVE), ids=str)
def test_small_shapes_on_every_axis(name, dtype):
    for shape in SMALL_SHAPES:
        for axis in (None, *range(len(shape))):
            x = exact_data(name, shape, dtype, axis)
            for options in flags(name):
                check(name, x, axis, **options)


@pytest.mark.parametrize("shape", LARGE_SHAPES, ids=str)
@pytest.mark.parametrize("name", ALL)
def test_large_shapes_on_every_axis(name, shape):
    for axis in range(-len(shape), 0):
        x = exact_data(name, shape, ["f4", "i4", "f8"][axis], axis)
        check(name, x, axis, [*EVERY_ISA, (None, 3)], reverse=shape[0] == 256)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((8 * TILE + 3,), 0), ((3, TILE + 9), 1), ((TILE + 9, 3), 0), ((301, 5), 1), ((5, 9, 131), 1)],
    ids=["one line", "long rows", "few columns", "short rows", "batches of columns"],
)
@pytest.mark.parametrize("name", ALL)
def test_every_way_to_share_the_work(name, shape, axis):
    for dtype, options in zip(["f8", "i4", "f4", "f2", "u1", "i8"], flags(name), strict=False):
        check(name, exact_data(name, shape, dtype, axis), axis, EVERY_WAY, **options)


@pytest.mark.parametrize("name", ALL)
def test_every_small_width(name):
    for width in [*range(1, 19), 31, 33, 65]:
        for axis in (0, 1):
            for options in flags(name):
                check(name, exact_data(name, (27, width), "f4", axis), axis, **options)


@pytest.mark.parametrize("name", ALL)
def test_zero_dimensional_input_is_one_element(name):
    scan = getattr(ascan, name)
    for x in (3, 2.5, True, np.float32(2), np.array(7, np.uint8)):
        for axis in (None, 0, -1):  # as np.cumsum takes them
            for options in flags(name):
                assert_matches(name, scan(x, axis, **options), reference(name, x, **options))


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (0, 0), (2, 0, 4)], ids=str)
@pytest.mark.parametrize("name", ALL)
def test_empty_input(name, shape):
    for axis in (None, *range(len(shape))):
        for options in flags(name):
            check(name, np.empty(shape, np.int16), axis, **options)
            check(name, np.empty(shape, np.float32), axis, **options)
            if name in SCANS:
                check(name, np.empty(shape), axis, initial=4.0, **options)


@pytest.mark.parametrize("name", ALL)
def test_lists_tuples_and_ranges(name):
    for x in ([], [3, 1, 2], ((1.5, 2), (0, 4)), range(5), [True, False], [np.ones(2)] * 2):
        assert_matches(name, getattr(ascan, name)(x), reference(name, x))


@pytest.mark.parametrize(
    "axis", [-1, np.int8(1), np.uint64(1), np.array(1), np.array([-1])], ids=repr
)
@pytest.mark.parametrize("name", ALL)
def test_ways_to_spell_an_axis(name, axis):
    x = exact_data(name, (3, 4), "f8")
    assert_matches(name, getattr(ascan, name)(x, axis=axis), reference(name, x, 1))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 3, 6, 10]),
        ({"exclusive": True}, [0, 1, 3, 6]),
        ({"exclusive": True, "reverse": True}, [9, 7, 4, 0]),
        ({"include_initial": True}, [0, 1, 3, 6, 10]),
        ({"include_initial": True, "reverse": True, "initial": 5}, [15, 14, 12, 9, 5]),
        ({"exclusive": True, "initial": 10}, [10, 11, 13, 16]),
    ],
    ids=str,
)
def test_worked_examples(options, expected):
    assert ascan.cumsum([1, 2, 3, 4], **options).tolist() == expected


@pytest.mark.parametrize(("name", "start"), [("cumsum", 0.0), ("cumprod", 1.0), ("cummin", inf)])
def test_options_together_on_an_axis_of_one(name, start):
    y = getattr(ascan, name)([[5.0, 6, 7]], 0, exclusive=True, reverse=True)
    assert_same_bits(y, [[start] * 3])


@pytest.mark.parametrize("dtype", [*REALS, "i1", "i2", "i4", "i8"], ids=str)
def test_extremes_do_not_start_from_zero(dtype, isa):
    x = np.array([-9, -7, -8, 0], dtype)
    assert ascan.cummax(x).tolist() == [-9, -7, -7, 0]
    assert ascan.cummin(-x).tolist() == [9, 7, 7, 0]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8", "u8"])
def test_extremes_of_integers_at_the_ends_of_their_range(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    rising = np.array([low, low + 1, low, high // 2, high // 2 + 1, high - 1, high], dtype)
    for name in ("cummax", "cummin", *ARG_SCANS):
        for x, axis, _ in arrangements(rising.repeat(3)):
            for options in flags(name):
                check(name, x, axis, **options)


@pytest.mark.parametrize(("name", "dtype"), pairs(SCANS, NATIVE), ids=str)
def test_initial_broadcasts_over_the_other_axes(name, dtype):
    for axis, rest in enumerate([(10, 9), (3, 9), (3, 10)]):
        x = exact_data(name, (3, 10, 9), dtype, axis)
        full = exact_data(name, rest, dtype, seed=1)
        starts = [full, full[0], full[:, :1], full[::-1, ::-1], full[1, 1], full[1, 1].item()]
        for initial, options in zip(starts[axis:] + starts[:axis], flags(name), strict=True):
            check(name, x, axis, initial=initial, **options)


@pytest.mark.parametrize("name", SCANS)
def test_initial_enters_once_however_the_work_is_shared(name):
    for x, axis, _ in arrangements(exact_data(name, TILE + 9, "f8")):
        initial = 2.0 ** np.arange(x.size // x.shape[axis]).squeeze()
        check(name, x, axis, EVERY_WAY[-4:], initial=initial, reverse=axis == 1)


def test_initial_enters_at_the_precision_of_the_accumulator():
    assert_same_bits(ascan.cumsum(np.float16([1, 2]), initial=2049), np.float16([2050, 2052]))
    assert_same_bits(ascan.cumsum(np.float16([-6e4]), initial=7e4), np.float16([1e4]))
    assert_same_bits(ascan.cumprod(np.float32([2.0**-100]), initial=2.0**200), np.float32([2**100]))
    assert_same_bits(ascan.cumsum(np.complex64([-1]), initial=1 + 2**-40), np.complex64([2**-40]))
    assert ascan.cumsum([1, 1], initial=2**53 + 1).tolist() == [2**53 + 2, 2**53 + 3]
    assert ascan.cumsum(np.uint8([1]), initial=2**64 - 2).tolist() == [2**64 - 1]


@pytest.mark.parametrize(("name", "dtype"), pairs(ALL, REALS + COMPLEXES), ids=str)
@pytest.mark.parametrize("mode", ["propagate", "skip", "keep"])
def test_nan_modes(name, dtype, mode):
    holes = [nan] if is_real(dtype) else [complex(nan, 1), complex(1, nan)]
    for axis in (0, 1):
        x = sprinkle(exact_data(name, (21, 35), dtype, axis), holes, 0.15)
        x[3], x[:11, 5], x[9:, 6] = nan, nan, nan
        for options in flags(name):
            check(name, x, axis, nan=mode, **options)
            if name in SCANS:
                check(name, x, axis, nan=mode, initial=2, **options)


@pytest.mark.parametrize("mode", ["propagate", "skip", "keep"])
@pytest.mark.parametrize("name", ALL)
def test_nan_modes_across_whole_tiles_of_nans(name, mode):
    x = exact_data(name, 5 * TILE + 3, "f8")
    x[: TILE + 5] = x[2 * TILE - 3 : 3 * TILE + 1] = nan
    for reverse in (False, True):
        check(name, x, 0, [*EVERY_ISA, (None, 3)], nan=mode, reverse=reverse)
        check(name, np.stack([x, x[::-1]], 1), 0, [(None, 2)], nan=mode, reverse=reverse)


@pytest.mark.parametrize(
    ("name", "propagate", "skip", "keep"),
    [
        ("cumsum", [nan] * 5, [0.0, 2, 2, 3, 6], [nan, 2, nan, 3, 6]),
        ("cumprod", [nan] * 5, [1.0, 2, 2, 2, 6], [nan, 2, nan, 2, 6]),
        ("cummax", [nan] * 5, [nan, 2, 2, 2, 3], [nan, 2, nan, 2, 3]),
        ("cummin", [nan] * 5, [nan, 2, 2, 1, 1], [nan, 2, nan, 1, 1]),
        ("cumargmax", [0] * 5, [0, 1, 1, 1, 4], [0, 1, 2, 1, 4]),
        ("cumargmin", [0] * 5, [0, 1, 1, 3, 3], [0, 1, 2, 3, 3]),
    ],
)
def test_nan_modes_by_example(name, propagate, skip, keep):
    for mode, expected in [("propagate", propagate), ("skip", skip), ("keep", keep)]:
        assert_same_bits(getattr(ascan, name)([nan, 2, nan, 1, 3], nan=mode), expected)


@pytest.mark.parametrize("name", ALL)
def test_nan_modes_change_nothing_for_integers(name):
    for mode in ("skip", "keep"):
        check(name, exact_data(name, 40, "i4"), nan=mode)


def test_skipping_does_not_hide_a_nan_that_the_scan_makes():
    with np.errstate(invalid="ignore"):
        assert_same_bits(ascan.cumsum([inf, nan, -inf, 1], nan="skip"), [inf, inf, nan, nan])
        assert_same_bits(ascan.cumprod([inf, nan, 0, 1], nan="skip"), [inf, inf, nan, nan])


@pytest.mark.parametrize("mode", ["propagate", "skip", "keep"])
@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize(("name", "worst"), [("max", -inf), ("min", inf)])
def test_gathering_by_the_index_gives_the_extreme(name, worst, dtype, mode, isa):
    x = np.random.default_rng(0).choice([0.0, -0.0, worst, nan], (40, 40), p=[0.1, 0.1, 0.7, 0.1])
    x = x.astype(dtype)
    for axis, reverse in [(0, False), (0, True), (1, False), (1, True)]:
        index = getattr(ascan, f"cumarg{name}")(x, axis, reverse=reverse, nan=mode)
        assert_same_bits(index, reference(f"cumarg{name}", x, axis, reverse=reverse, nan=mode))
        extreme = getattr(ascan, f"cum{name}")(x, axis, reverse=reverse, nan=mode)
        assert_same_bits(extreme, np.take_along_axis(x, index, axis))


@pytest.mark.parametrize("name", ["max", "min"])
def test_the_first_of_equal_values_is_kept_across_tiles(name, isa, threads):
    line = np.zeros(2 * TILE + 3)
    line[0] = -0.0
    for x, axis, at in arrangements(line):
        for reverse, first in [(False, 0), (True, len(line) - 1)]:
            assert (getattr(ascan, f"cumarg{name}")(x, axis, reverse=reverse)[at] == first).all()
            extreme = getattr(ascan, f"cum{name}")(x, axis, reverse=reverse)[at]
            assert_same_bits(extreme, np.full_like(line, line[first]))
    assert_same_bits(getattr(ascan, f"cum{name}")(line, initial=0.0), np.zeros_like(line))


@settings(max_examples=200)
@given(st.sampled_from(pairs(ALL, NATIVE)), array_shapes(max_dims=4, max_side=11), st.data())
def test_any_call_matches_numpy(pair, shape, data):
    name, dtype = pair
    axis = data.draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    x = exact_data(name, shape, dtype, axis, seed=data.draw(st.integers(0, 99)))
    options = data.draw(st.sampled_from(flags(name)))
    if name in SCANS:
        signed = result_type(name, dtype).kind not in "ub"
        options["initial"] = data.draw(st.sampled_from([None, 0, 1, -2 if signed else 1]))
    check(name, x, axis, [data.draw(st.sampled_from(EVERY_WAY))], **options)


@given(
    st.sampled_from(["cummax", "cummin", "logcumsumexp", *ARG_SCANS]),
    arrays("f8", array_shapes(max_dims=2, max_side=20), elements=st.floats(-1e300, 1e300)),
    st.sampled_from(["propagate", "skip", "keep"]),
    st.booleans(),
)
def test_any_floats_match_numpy(name, x, mode, reverse):
    check(name, sprinkle(x, [nan, inf, -inf], 0.1), 0, nan=mode, reverse=reverse)
