"""Lags on arrays and in streams, beyond what the conformance suite asks of every function."""

import copy
import datetime
import pickle
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from oracles.lags import LAGS, lagged
from oracles.loops import assert_same, pick
from support import NATIVE, TIMES, kernel_of, running_on

import ascan
from ascan import Stream, diff, shift
from ascan._ops.kernel import Frame
from ascan._state.cursor import State

inf, nan = np.inf, np.nan
each_lag = pytest.mark.parametrize("name", LAGS)
generators = st.integers(0, 2**32).map(np.random.default_rng)
LARGE = 2**53 + 1


@each_lag
@settings(max_examples=30)
@given(generators, st.integers(-6, 6), st.sampled_from(["f8", "f4", "i8", "Int64", "M8[s]"]))
def test_pandas_agrees(name, rng, periods, dtype):
    x = pd.Series(rng.integers(-99, 99, 40)).astype(dtype)
    x = x if dtype == "i8" else x.mask(rng.random(40) < 0.2)
    keys = pick(rng, None, rng.integers(0, 4, 40))
    expected = getattr(x if keys is None else x.groupby(keys), name)(periods)
    expected = expected.astype(float) if dtype == "i8" else expected
    pd.testing.assert_series_equal(getattr(ascan, name)(x, periods, by=keys), expected)


def test_unsigned_differences_do_not_wrap():
    assert_array_equal(diff(np.uint32([50, 7, 20, 9]), by=[*"abab"]), [nan, nan, -30, 2])


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_a_difference_of_integers_is_rounded_once(dtype, isa):
    info, rng = np.iinfo(dtype), np.random.default_rng(0)
    x = rng.integers(info.min, info.max, 200, dtype) >> rng.integers(0, 12, 200, dtype)
    x[:6] = info.min, info.max, info.min, LARGE, LARGE + 1, info.max
    assert_same(diff(x), lagged("diff", x))


def test_a_nullable_difference_is_int64_or_an_error(isa):
    out = np.ma.array([7, 7])
    for x in (np.uint64([0, 2**63]), np.uint64([2**63 + 1, 0]), np.int64([-1, 2**63 - 1])):
        with pytest.raises(OverflowError, match="int64"):
            diff(np.ma.array(x), out=out)
        assert diff(np.ma.array(x, mask=[1, 0])).tolist() == [None, None]
    assert out.tolist() == [7, 7]
    assert diff(np.ma.array(np.uint64([2**63, 0]))).tolist() == [None, -(2**63)]


def test_durations_never_wrap():
    out = np.zeros(2, "m8[ns]")
    for ticks in ([-(2**62), 2**62], [2**62, -(2**62)]):
        with pytest.raises(OverflowError, match="coarser"):
            diff(np.array(ticks, "M8[ns]"), out=out)
    assert not out.view("i8").any()
    assert diff(np.array([3, 5], "M8[ns]"), out=out).view("i8")[1] == 2


def test_only_a_result_that_would_be_rounded_is_refused():
    out = np.zeros(3)
    with pytest.raises(ValueError, match="fill_value"):
        shift([1, LARGE, 2], out=out)
    with pytest.raises(ValueError, match="fill_value"):
        shift([LARGE], 0, fill_value=nan)
    assert not out.any()
    assert_array_equal(shift([2**62, LARGE, LARGE], reset=[0, 0, 1]), [nan, 2**62, nan])
    assert shift([LARGE, 1], fill_value=0).tolist() == [0, LARGE]
    assert shift([True], 0).dtype == float


@pytest.mark.parametrize("dtype", [one for one in NATIVE + TIMES if one.kind not in "biu"])
def test_values_keep_their_bits(dtype):
    raw = np.random.default_rng(0).integers(0, 256, (300, dtype.itemsize), np.uint8)
    raw[::3, -2:] = 0xF1 if dtype.itemsize >= 8 and dtype.char != "F" else 0x81, 0x7F
    x, stream = raw.view(dtype)[:, 0], Stream(shift, periods=2)
    stream.push(x[:2])
    for y in (shift(x, 2)[2:], shift(x, by=np.arange(300) % 2)[2:]):
        assert y.tobytes() == x[:-2].tobytes()
    assert pickle.loads(pickle.dumps(stream)).push(x[2:]).tobytes() == x[:-2].tobytes()


DAY = np.array(["2026-01-05"], "M8[D]")


@pytest.mark.parametrize(
    ("x", "fill_value", "expected"),
    [
        (np.float32([1]), 0.1, np.float32(0.1)),
        (np.float64([1]), 10**30, 1e30),
        (np.float64([1]), Decimal("0.1"), 0.1),
        (np.float64([1]), np.array(2), 2),
        (np.complex64([1]), 2j, 2j),
        (np.int8([1]), -3.0, -3),
        (np.uint64([1]), 2**64 - 1, 2**64 - 1),
        (np.array([True]), 0, False),
        (DAY, datetime.date(2020, 2, 2), np.datetime64("2020-02-02")),
        (DAY, "2020-02-02", np.datetime64("2020-02-02")),
        (DAY, pd.Timestamp("2020-02-02"), np.datetime64("2020-02-02")),
        (DAY - DAY, 0, np.timedelta64(0)),
    ],
)
def test_a_fill_value_takes_the_type(x, fill_value, expected):
    stream = pickle.loads(pickle.dumps(Stream(shift, fill_value=fill_value)))
    for y in (shift(x, fill_value=fill_value), stream.push(x), stream.peek()):
        assert (y.dtype, y[0]) == (x.dtype, expected)


@pytest.mark.parametrize("missing", [nan, np.datetime64("NaT"), pd.NaT, pd.NA, np.ma.masked])
def test_a_missing_fill_value_is_none(missing):
    for x in (np.int8([1]), np.ma.array([1]), DAY):
        assert_same(shift(x, fill_value=missing), shift(x))
        assert_same(pickle.loads(pickle.dumps(Stream(shift, fill_value=missing))).push(x), shift(x))


@pytest.mark.parametrize(
    ("x", "fill_value"),
    [
        *((np.int8([1]), bad) for bad in (128, 0.5, inf, 1j, "1", np.timedelta64(1))),
        (np.uint8([1]), -1),
        (np.int64([1]), 2.0**63),
        (np.array([True]), 2),
        *((np.ones(1), bad) for bad in (1j, "1", DAY[0], 10**400)),
        *((DAY, bad) for bad in (0, 0.5, "2020-02-02T12", "soon", np.timedelta64(1, "D"))),
        (DAY.astype("M8[ns]"), np.datetime64("9999")),
    ],
)
def test_a_fill_value_that_does_not_fit_is_refused(x, fill_value):
    out = x.copy()
    with pytest.raises(ValueError, match="fill_value"):
        shift(x, 0, out=out, fill_value=fill_value)


@each_lag
def test_bad_arguments_leave_out_untouched(name):
    lag, x, out = getattr(ascan, name), np.ones((2, 2)), np.zeros((2, 2))
    for error, match, options in [
        (ValueError, "needs an axis", {"axis": None}),
        (TypeError, "periods", {"periods": 1.0}),
        (TypeError, "periods", {"periods": None}),
        (TypeError, "reverse", {"reverse": True}),
        (TypeError, "fill_value", {"fill_value": [1, 2]}),
        (TypeError, "fill_value", {"fill_value": np.ones(2)}),
        (ValueError, "by", {"by": [1]}),
    ]:
        with pytest.raises(error, match=match):
            lag(x, **{"axis": 0, "out": out} | options)
    assert not out.any()
    with pytest.raises(TypeError):
        ascan.total(lag, [1.0])
    with pytest.raises(ValueError, match="periods must not be negative"):
        Stream(lag, periods=-1)
    for option in ("reverse", "exclusive"):
        with pytest.raises(TypeError, match=option):
            Stream(lag, **{option: True})


def test_a_difference_has_the_faults_of_a_subtraction(isa):
    for x, fault in ([1e308, -1e308], "overflow"), ([inf, inf], "invalid"):
        with pytest.warns(RuntimeWarning, match=fault):
            diff(x)
        with np.errstate(all="raise"):
            diff(x, reset=[0, 1]), diff(x, by=[0, 1]), diff(np.ma.array(x, mask=[0, 1]))


def test_types_without_kernels():
    words = np.array(["a", None, "c", "d"], object)
    assert shift(words, by=[0, 1, 0, 1]).tolist() == [None, None, "a", None]
    assert shift(words, -1, fill_value="z").tolist() == [None, "c", "d", "z"]
    masked = np.ma.array(words, mask=[0, 0, 1, 0])
    assert shift(masked, fill_value="z").mask.tolist() == [False, False, False, True]
    assert_array_equal(diff(np.array([1, 10**30, None], object)).astype(float), [nan, 1e30, nan])
    x = 1 + np.finfo(np.longdouble).eps * np.arange(3)
    assert_array_equal(shift(x), np.r_[nan, x[:2]], strict=True)
    assert_array_equal(diff(x), np.r_[nan, np.diff(x)], strict=True)
    with pytest.raises(TypeError, match="Stream"):
        Stream(shift).push(words)


@each_lag
@pytest.mark.parametrize(("shape", "axis"), [((140_000,), 0), ((50_000, 3), 0), ((3, 5000), 0)])
def test_tiles_and_bundles_meet(name, shape, axis):
    rng = np.random.default_rng(0)
    x, lag = rng.random(shape), getattr(ascan, name)
    for periods, frame in [
        (-2, {"reset": rng.random(shape) < 0.1}),
        (3000, {"reset": rng.random(shape[axis]) < 1e-4}),
        (2, {"by": rng.integers(0, 2, shape[axis])}),
    ]:
        with running_on(threads=3):
            assert_same(lag(x, periods, axis, **frame), lagged(name, x, axis, periods, **frame))


# Streams


@each_lag
@settings(max_examples=25)
@given(generators)
def test_chunks_may_differ_in_their_resets_and_masks(name, rng):
    periods, shape = pick(rng, 0, 1, 2, 30), (300, *pick(rng, (), (3,), (2, 3)))
    x = np.ma.array(rng.integers(0, 99, shape, "i2"), mask=rng.random(shape) < 0.1)
    reset = rng.random(shape) < pick(rng, 0.005, 0.2)
    keys, stream = (
        pick(rng, None, rng.integers(0, 3, 300)),
        Stream(getattr(ascan, name), periods=periods),
    )
    pieces = []
    for rows in np.split(np.arange(300), np.sort(rng.integers(0, 300, 5))):
        flags = pick(rng, None, reset[rows], reset[rows].reshape(-1, x[0].size or 1)[:, 0])
        reset[rows] = False if flags is None else np.array(flags.T, ndmin=len(shape)).T
        part = x[rows].copy(pick(rng, "C", "F"))
        pieces.append(stream.push(part, reset=flags, by=None if keys is None else keys[rows]))
        stream = pick(rng, stream, copy.copy(stream), pickle.loads(pickle.dumps(stream)))
    assert_same(np.ma.concatenate(pieces), lagged(name, x, 0, periods, reset=reset, by=keys))


def test_each_chunk_gets_the_type_of_its_container():
    stream = Stream(shift)
    assert stream.push(np.ma.array([LARGE, 2], mask=[0, 1])).tolist() == [None, LARGE]
    assert_array_equal(stream.push([3, 4]), [nan, 3], strict=True)
    filled, out = Stream(shift, fill_value=0), np.array([7])
    filled.push(np.ma.array([1], mask=[1]))
    with pytest.raises(ValueError, match="cannot hold NaN"):
        filled.push([2], out=out)
    assert out == 7


def test_a_push_that_fails_leaves_the_stream_as_it_was():
    stream = Stream(shift)
    stream.push([1, 2])
    with pytest.raises(ValueError, match="fill_value"):
        stream.push([3, LARGE] * 100)
    assert (stream.carry, stream.push(5).tolist()) == (1, [2])


def test_a_stream_of_instants_shows_durations():
    stream = Stream(diff)
    for minute, user in enumerate("aba"):
        stream.push(np.datetime64("2026-01-05T09:00") + minute, by=user)
    assert_same(stream.peek([*"abc"]), np.array([2, "NaT", "NaT"], "m8[m]"))
    assert stream.carry["a"] == np.timedelta64(2, "m")


def test_a_damaged_tail_is_refused():
    stream = Stream(shift)
    stream.push(np.float32([1, 2]))
    fields = stream.__getstate__()
    with pytest.raises(ValueError, match="damaged"):
        Stream.__new__(Stream).__setstate__(fields | {"state": fields["state"] << np.uint64(20)})


def test_a_stream_keeps_only_what_it_needs():
    short, long = Stream(shift, periods=3), Stream(shift, periods=10**18)
    for stream in (short, long):
        stream.push(np.ones(10_000))
    assert sys.getsizeof(short) < 2000 < 160_000 < sys.getsizeof(long) < 400_000


def test_only_the_ends_of_a_long_chunk_go_through_the_track():
    engine, facts = kernel_of("shift", 5).explain([np.ones(1000)], Frame(), None, State())
    assert (engine, facts["taken"]) == ("live lag", 11)
