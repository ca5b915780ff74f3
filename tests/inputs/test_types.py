"""Result types, `dtype=`, `out=` of another type, and the types that go through NumPy."""

from fractions import Fraction

import numpy as np
import pytest
from numpy import nan
from oracles.scans import (
    ARG_SCANS,
    BFLOAT16,
    SCANS,
    UFUNCS,
    accepts,
    assert_matches,
    exact_data,
    is_real,
    pairs,
    reference,
    result_type,
    rough_data,
    round_once,
    widen,
)
from support import COMPLEXES, INTEGERS, NATIVE, REALS, TILE, assert_same_bits

import ascan

THROUGH_NUMPY = {
    "timedelta": np.array([[3, -1, 4], [1, 5, -9]], "m8[s]"),
    "not-a-time": np.array([[3, "NaT", 4], [1, 5, -9]], "m8[ms]"),
    "datetime": np.array([[3, -1, 4], [1, 5, -9]], "M8[D]"),
    "longdouble": 1 + np.array([[3, -1, 4], [1, 5, -9]], np.longdouble) * 2.0**-60,
    "object": np.array([[2**70, Fraction(1, 3), 4], [1, 5, -9]], object),
}
NUMPY_CAN = [
    *(("cumsum", kind) for kind in THROUGH_NUMPY if kind != "datetime"),
    *((name, kind) for name in ("cummax", "cummin") for kind in THROUGH_NUMPY),
    *(("cumprod", kind) for kind in ("longdouble", "object")),
    ("logcumsumexp", "longdouble"),
]


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(("name", "dtype"), pairs(SCANS + ARG_SCANS, NATIVE), ids=str)
def test_default_result_type(name, dtype):
    scan, x = getattr(ascan, name), np.ones(3, dtype)
    assert scan(x).dtype == scan(x[:0]).dtype == result_type(name, dtype)
    if name in SCANS:
        for initial in (1, 1.0, True, np.float64(1), np.int8(1), np.array(1.0)):
            assert scan(x, initial=initial).dtype == result_type(name, dtype)


@pytest.mark.parametrize("code", "lqLQpP")
def test_integer_types_with_two_names(code):
    x = np.arange(20, dtype=code)
    assert_equal(ascan.cumsum(x, dtype=code, out=np.empty(20, code)), np.cumsum(x))


@pytest.mark.parametrize("dtype", ["f4", "float32", np.float32, float, int, bool, complex], ids=str)
def test_ways_to_spell_a_type(dtype):
    assert_same_bits(ascan.cumsum([1, 0, 2], 0, dtype), np.cumsum([1, 0, 2], 0, dtype))


def castable(source, target):
    """Values whose cast is defined, yet truncates, rounds or wraps wherever it can."""
    rng = np.random.default_rng(0)
    if source.kind in "iu" and target != np.float16:
        return exact_data("cumsum", (21, 19), source) >> rng.integers(0, 8, (21, 19), source)
    x = rng.uniform(0 if "u" in (source.kind, target.kind) else -3, 3, (21, 19))
    x[rng.random(x.shape) < 0.2] = 0
    return (x + 1j * x[::-1] if source.kind == "c" else x).astype(source)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("target", NATIVE, ids=str)
@pytest.mark.parametrize("source", NATIVE, ids=str)
def test_dtype_casts_the_input_first(source, target, isa):
    x = castable(source, target)
    for name in SCANS:
        if not accepts(name, source) or not accepts(name, target):
            continue
        if name == "logcumsumexp" and not is_real(target):
            continue
        for axis in (0, 1):
            with np.errstate(over="ignore", invalid="ignore"):
                y = getattr(ascan, name)(x, axis, target)
                assert y.dtype == target
                assert_same_bits(y, getattr(ascan, name)(x.astype(target), axis, target))


@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype(bool)], ids=str)
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
def test_dtype_keeps_a_narrow_integer_narrow(name, dtype, isa):
    for axis in (0, 1):
        x = exact_data(name, (600, 9) if axis == 0 else (9, 600), dtype, axis)
        for options in ({}, {"exclusive": True, "reverse": True}):
            y = getattr(ascan, name)(x, axis, dtype, **options)
            assert_same_bits(y, reference(name, x, axis, dtype, **options))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_wide_integers_are_cast_to_float64_as_by_numpy(dtype, isa):
    bits = np.random.default_rng(0).integers(0, 2**64, 64 * 40, np.uint64)
    edges = np.array([2**k + d for k in (0, 32, 53, 54, 63) for d in (-1, 0, 1, 2, 3, 1024)], "u8")
    for x in (bits.view(dtype) >> (np.arange(bits.size) % 64).astype(dtype), edges, -edges):
        x = x.view(dtype)
        assert_same_bits(ascan.cumsum(x[None], 0, np.float64)[0], x.astype(np.float64))


def test_dtype_is_not_applied_too_late():
    assert_same_bits(ascan.cumsum([0, 3, -3, 0], dtype=bool), [False, True, True, True])
    assert_same_bits(ascan.cumsum([1.75] * 3, dtype=np.int64), np.int64([1, 2, 3]))
    assert_same_bits(ascan.cummax([100, 200, 300], dtype=np.int8), np.int8([100, 100, 100]))
    assert_same_bits(ascan.cumsum([2049.0, -2048], dtype="f2"), np.float16([2048, 0]))


@pytest.mark.parametrize("name", SCANS)
def test_casts_hold_across_tiles_and_threads(name, threads):
    x = rough_data(name, (2, 2 * TILE + 5))
    scan = getattr(ascan, name)
    for view, axis in [(x[0], 0), (x, 1), (x.T.copy(), 0)]:
        assert_same_bits(scan(view, axis, "f4"), scan(view.astype("f4"), axis))


@pytest.mark.parametrize("dtype", ["i8", "u1", "?", "f2"])
def test_nans_are_found_before_the_cast(dtype):
    x = np.array([nan, 2.5, nan, 3.5] * 3)
    assert_same_bits(ascan.cumsum(x, 0, dtype, nan="skip"), np.nancumsum(x, 0, dtype))
    assert_same_bits(ascan.cumprod(x, 0, dtype, nan="skip"), np.nancumprod(x, 0, dtype))


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_a_nan_in_a_discarded_imaginary_part_is_found():
    assert_same_bits(ascan.cumsum([1, complex(5, nan), 2], dtype="f8", nan="skip"), [1.0, 1, 3])


@pytest.mark.parametrize("target", REALS + COMPLEXES, ids=str)
@pytest.mark.parametrize(("name", "source"), pairs(SCANS, REALS + COMPLEXES), ids=str)
def test_the_accumulator_is_rounded_straight_to_out(name, source, target):
    scan, x = getattr(ascan, name), rough_data(name, (33, 70), source)
    out = np.empty(x.shape, target)
    if source.kind == "c" and target.kind != "c":
        with pytest.raises(TypeError):
            scan(x, 0, out=out)
        return
    for axis in (0, 1):
        assert scan(x, axis, out=out) is out
        assert_same_bits(out, round_once(scan(widen(x), axis), target))


@pytest.mark.parametrize("target", [t for t in NATIVE if t != BFLOAT16], ids=str)
@pytest.mark.parametrize("source", [*INTEGERS, np.dtype(bool)], ids=str)
def test_an_integer_accumulator_is_cast_to_out(source, target):
    for name in ("cumsum", "cumprod", "cummax", "cummin"):
        x, out = exact_data(name, (19, 21), source), np.empty((19, 21), target)
        if not np.can_cast(result_type(name, source), target, "same_kind"):
            with pytest.raises(TypeError):
                getattr(ascan, name)(x, 0, out=out)
            continue
        for axis, exclusive in [(0, False), (1, False), (1, True)]:
            with np.errstate(over="ignore"):
                getattr(ascan, name)(x, axis, out=out, exclusive=exclusive)
                assert_same_bits(out, reference(name, x, axis, exclusive=exclusive).astype(target))


def test_an_integer_is_rounded_once_to_a_float_out():
    x = np.array([2**60, 2**36, 1])  # the 1 breaks a tie, and float64 would lose it
    assert ascan.cumsum(x, out=np.empty(3, "f4")).tolist() == [2**60, 2**60, 2**60 + 2**37]
    x = np.array([2**60, 2**52, 1])
    assert ascan.cumsum(x, out=np.empty(3, BFLOAT16)).tolist() == [2**60, 2**60, 2**60 + 2**53]


@pytest.mark.parametrize("name", SCANS)
def test_dtype_and_out_together(name):
    x, out = exact_data(name, 50, "f8"), np.empty(50, "f4")
    assert getattr(ascan, name)(x, 0, "f4", out) is out
    assert_matches(name, out, reference(name, x, 0, "f4"))


def test_dtype_wraps_before_a_wider_out():
    x = np.array([100, 100, 100])
    assert ascan.cumsum(x, dtype="i1", out=np.empty(3, "i8")).tolist() == [100, -56, 44]
    assert ascan.cumsum(x, dtype=bool, out=np.empty(3, "i8")).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("name", "kind"), NUMPY_CAN)
def test_types_through_numpy(name, kind):
    scan, accumulate, x = getattr(ascan, name), UFUNCS[name].accumulate, THROUGH_NUMPY[kind]
    assert_equal(scan(x), accumulate(x.ravel()))
    assert_equal(scan(x[:0], 0), accumulate(x[:0], 0))
    for axis in (0, -1):
        backwards = np.flip(accumulate(np.flip(x, axis), axis), axis)
        assert_equal(scan(x, axis), accumulate(x, axis))
        assert_equal(scan(x, axis, reverse=True), backwards)
        out = x.copy()
        assert scan(out, axis, out=out, reverse=True) is out
        assert_equal(out, backwards)


@pytest.mark.parametrize(("name", "kind"), [p for p in NUMPY_CAN if p[0] in ("cumsum", "cumprod")])
def test_shifted_sums_and_products_through_numpy(name, kind):
    scan, x = getattr(ascan, name), THROUGH_NUMPY[kind]
    start = np.full((2, 1), int(name == "cumprod")).astype(x.dtype)
    full = np.concatenate([start, UFUNCS[name].accumulate(x, 1)], 1)
    assert_equal(scan(x, 1, include_initial=True), full)
    assert_equal(scan(x[:, :0], 1, include_initial=True), start)
    assert_equal(scan(x[:, :0], 1, exclusive=True), start[:, :0])
    assert_equal(scan(x[:, ::-1], 1, include_initial=True, reverse=True), full[:, ::-1])
    assert_equal(scan(x[:, ::-1], 1, exclusive=True, reverse=True), full[:, -2::-1])
    out = x.copy()
    assert scan(out, 1, out=out, exclusive=True) is out
    assert_equal(out, full[:, :-1])


def test_dtype_leads_to_and_from_the_types_through_numpy():
    assert ascan.cumprod(np.array([2**40] * 3), dtype=object).tolist() == [2**40, 2**80, 2**120]
    assert_equal(ascan.cumsum([1, 2**-60], dtype="g"), np.cumsum([1, 2**-60], dtype="g"))
    assert_equal(ascan.cumsum(np.array([1, 2], object), dtype="f4"), np.float32([1, 3]))
    assert_equal(ascan.cumsum([1, 2], out=np.empty(2, "g")), np.array([1, 3], "g"))
    assert ascan.cumsum([2**70, 1]).tolist() == [2**70, 2**70 + 1]


def test_a_list_as_initial_keeps_large_integers():
    for dtype, initial in (("u8", [2**63 + 1, 1]), ("i8", [2**53 + 1, 0.0])):
        assert ascan.cumsum(np.zeros((1, 2), dtype), 0, initial=initial).tolist() == [initial]


def test_objects_in_and_out():
    assert ascan.cumargmax(np.array([1.0, np.nan, 2.0], object)).tolist() == [0, 1, 1]
    assert ascan.cummax(np.array([True, False]), out=np.zeros(2, object))[1] is True
    assert ascan.sum(np.array([[1], [2, 3]], object), out=np.zeros((), object))[()] == [1, 2, 3]
    with pytest.raises(TypeError, match="out"):
        ascan.sum(np.array([2**62, 2**62], object), out=np.zeros((), np.int64))


def test_a_reduction_casts_to_the_time_unit_first():
    total = ascan.sum(np.array([1500, 1500], "m8[ms]"), dtype="m8[s]")
    assert (total, total.dtype) == (np.timedelta64(2, "s"), np.dtype("m8[s]"))
