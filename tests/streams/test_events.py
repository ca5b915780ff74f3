"""Pushes of one event, and pushes that bring their own bounds."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_bits

import ascan
from ascan import Stream
from ascan._stream.options import Options

NOON = np.datetime64("2026-03-02T12:00", "ms")
SECOND = np.timedelta64(1, "s")


@settings(max_examples=10)
@given(st.integers(0, 2**32))
@pytest.mark.parametrize(
    ("scan", "operands", "options"),
    [
        (ascan.cummax, 1, {}),
        (ascan.linrec, 2, {}),
        (ascan.rolling_std, 1, {"window": 3}),
        (ascan.rolling_mean, 1, {"window": 4 * SECOND, "exclusive": True}),
        (ascan.rolling_corr, 2, {"window": "4s"}),
        (ascan.ewm_mean, 1, {"halflife": 4 * SECOND}),
    ],
)
def test_events_have_the_bits_of_one_call(scan, operands, options, seed):
    rng = np.random.default_rng(seed)
    x, names, desks = rng.random((operands, 40)), rng.choice([*"ab"], 40), rng.integers(2, size=40)
    is_timed = not isinstance(options.get("window", options.get("halflife", 0)), int)
    is_timed = is_timed or "halflife" in options
    times = NOON + rng.integers(0, 2, 40).cumsum() * SECOND if is_timed else None
    stream, results = Stream(scan, **options), []
    for k in range(40):
        named = {"times": times[k]} if is_timed else {}
        results.append(stream.push(*x[:, k].tolist(), by=(str(names[k]), desks[k]), **named))
    options = options | {"window": 4 * SECOND} if options.get("window") == "4s" else options
    expected = scan(*x, by=(names, desks), **options, **({"times": times} if is_timed else {}))
    assert {result.shape for result in results} == {(1,)}
    assert_same_bits(np.concatenate(results), expected)


@pytest.mark.parametrize(
    "key",
    ["ACME", b"raw", 7, 2.5, 2**70, np.str_("a"), np.int8(3), NOON, datetime.date(2026, 1, 1)],
    ids=repr,
)
def test_a_scalar_key_is_the_key_in_a_list(key):
    stream = Stream(ascan.cumsum)
    stream.push([1.0], by=[key])
    assert stream.push(2.0, by=key).tolist() == stream.peek(key).tolist() == [3]
    stream.drop(key)
    assert stream.carry == {}


def test_a_tuple_of_scalars_drops_one_key():
    stream = Stream(ascan.cumsum)
    stream.push([1, 2], by=(["a", "a"], [None, 1]))
    stream.drop(("a", None))
    with pytest.raises(TypeError, match=r"keys must be .*\[None\]"):
        stream.drop(None)
    with pytest.raises(TypeError, match="keys must be"):
        stream.drop((["a", "a"], [1, object()]))
    assert stream.carry == {("a", 1): 2}


@pytest.mark.parametrize("dtype", ["f4", "i2", "m8[s]"])
def test_the_items_of_masked_arrays_are_events(dtype):
    x = np.ma.array([1, 2, 4, 8, 16], dtype, mask=[0, 1, 0, 0, 0])
    keys = np.ma.array([7, 7, 7, 7, 7], mask=[0, 0, 1, 1, 0])
    stream = Stream(ascan.cumsum)
    results = np.ma.concatenate(
        [stream.push(one, by=key) for one, key in zip(x, keys, strict=True)]
    )
    assert results.dtype == ascan.cumsum(x).dtype
    assert results.astype(int).tolist() == [1, None, 4, 12, 17]


@pytest.mark.parametrize(
    "later",
    [
        NOON + SECOND,
        (NOON + SECOND).astype("M8[s]"),
        np.array(NOON + SECOND),
        datetime.datetime(2026, 3, 2, 12, 0, 1),
        datetime.datetime(
            2026, 3, 2, 13, 0, 1, tzinfo=datetime.timezone(datetime.timedelta(0, 3600))
        ),
        pd.Timestamp("2026-03-02 12:00:01"),
        pd.Period("2026-03-02 12:00:01", "s"),
        pa.scalar(datetime.datetime(2026, 3, 2, 12, 0, 1)),
    ],
    ids=repr,
)
def test_a_scalar_time_in_any_form(later):
    stream = Stream(ascan.ewm_mean, halflife=SECOND)
    stream.push([0.0, 0.0], by=["a", "b"], times=[NOON, NOON])
    assert stream.push(3.0, by="a", times=later).tolist() == [2]
    assert stream.peek("a", times=later).tolist() == [2]
    assert stream.expire(later) == 1


@pytest.mark.parametrize("make", [np.array, np.ma.array, pa.array, pd.Series])
def test_a_duration_may_be_a_text_beside_any_container(make):
    stream = Stream(ascan.rolling_sum, window="2s")
    sums = stream.push(make([1.0, 2.0, 4.0]), times=NOON + np.arange(3) * SECOND)
    assert np.asarray(sums).tolist() == [1, 3, 6]


@pytest.mark.parametrize(
    ("dtype", "event", "expected"),
    [("f4", 0.1, np.float32(0.1)), ("f8", 2, 2), ("i1", 100, 100), ("i8", 3.0, 3), ("c8", 1, 1)],
)
def test_a_python_number_takes_the_type_of_the_stream(dtype, event, expected):
    stream = Stream(ascan.cumsum)
    first = stream.push(np.zeros(1, dtype))
    assert_same_bits(stream.push(event), np.array([expected], first.dtype))


@pytest.mark.parametrize(
    ("dtype", "event"), [("i1", 200), ("u8", -1), ("i8", 0.5), ("i8", np.nan), ("f4", 2**24 + 1)]
)
def test_a_number_that_the_type_cannot_hold_is_refused(dtype, event):
    stream = Stream(ascan.cummax)
    stream.push(np.zeros(1, dtype))
    with pytest.raises(ValueError, match="type"):
        stream.push(event)
    assert stream.carry == 0


def test_scalar_keys_and_times_need_scalar_operands():
    with pytest.raises((TypeError, ValueError), match="by"):
        Stream(ascan.cumsum).push([1.0, 2.0], by="a")
    with pytest.raises((TypeError, ValueError), match="times"):
        Stream(ascan.rolling_sum, window=2).push([1.0, 2.0], times=5)


def test_an_event_needs_no_adapter(monkeypatch):
    stream = Stream(ascan.rolling_mean, window=5 * SECOND)
    stream.push(1.0, by="a", times=NOON)
    monkeypatch.delattr(Options, "push")
    assert stream.push(3, by="a", times=NOON + SECOND).tolist() == [2]


def test_bounds_hold_for_one_push():
    stream = Stream(ascan.bounded_cumsum, lower=0, upper=10)
    assert stream.push([4, 4], upper=6).tolist() == [4, 6]
    assert stream.push([9, -30], lower=[0, -5]).tolist() == [10, -5]
    assert stream.push(1, upper=None).tolist() == [0]
    assert pickle.loads(pickle.dumps(stream)).push(99).tolist() == [10]


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_bound_cannot_change_the_type(has_begun):
    stream = Stream(ascan.bounded_cumsum, lower=0)
    if has_begun:
        stream.push([0])
    with pytest.raises(ValueError, match="bounds of this push"):
        stream.push([5], upper=2.5)
    assert_same_bits(stream.push([5]), np.array([5]))


def test_other_scans_take_no_bounds():
    with pytest.raises(TypeError, match="push takes x for cumsum"):
        Stream(ascan.cumsum).push([1], upper=2)
