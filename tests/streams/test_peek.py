"""Reading a stream without pushing, and forgetting keys by their age."""

import copy
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from oracles.loops import pick
from oracles.windows import arity
from support import PUBLIC, assert_same_bits, parameters

import ascan
from ascan import Stream

WINDOWS = [name for name in PUBLIC if name.startswith("rolling_")]
nan = np.nan


def own_options(name):
    needed = {"window": 4, "alpha": 0.3, "q": 0.3}
    return {key: value for key, value in needed.items() if key in parameters(name)}


@pytest.mark.parametrize("name", PUBLIC)
@pytest.mark.parametrize("section", [(), (9,)])
def test_a_row_is_the_latest_inclusive_result(name, section):
    rng, scan = np.random.default_rng(0), getattr(ascan, name)
    count = 2 if name == "linrec" else arity(name)
    operands, keys = rng.random((count, 30, *section), np.float32), np.arange(30) % 3
    whole = scan(*operands, axis=0, by=keys, **own_options(name))
    exclusive = {"exclusive": True} if "exclusive" in parameters(name) else {}
    stream = Stream(scan, **exclusive, **own_options(name))
    stream.push(*operands, by=keys)
    before = pickle.dumps(stream)
    assert_same_bits(stream.peek([2, 0, 2]), whole[[29, 27, 29]])
    assert_same_bits(stream.peek(1), whole[[28]])
    assert pickle.dumps(stream) == before


@pytest.mark.parametrize(
    ("scan", "options", "expected"),
    [
        (ascan.cumsum, {}, 0),
        (ascan.cumsum, {"initial": 5}, 5),
        (ascan.cumprod, {}, 1),
        (ascan.cumcount, {}, 0),
        (ascan.cummean, {}, nan),
        (ascan.ffill, {}, nan),
        (ascan.rolling_sum, {"window": 2}, nan),
        (ascan.rolling_sum, {"window": 2, "min_periods": 0}, 0),
    ],
)
def test_an_unknown_key_has_the_result_of_a_skipped_element(scan, options, expected):
    stream = Stream(scan, **options)
    stream.push([3.0], by=["known"])
    assert_array_equal(stream.peek(["new", "other"]), [expected] * 2)
    assert [*stream.carry] == ["known"]


def test_a_stream_without_keys_has_one_row():
    stream = Stream(ascan.cumsum, axis=1)
    stream.push([[1, 2], [3, 4]])
    assert stream.peek().tolist() == [[3, 7]]


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.booleans(), st.booleans())
@pytest.mark.parametrize("name", WINDOWS)
def test_with_times_a_row_is_what_a_missing_element_would_get(name, seed, exclusive, reverse):
    rng, way = np.random.default_rng(seed), -1 if reverse else 1
    options = own_options(name) | {"window": 6}
    options |= {} if exclusive else {"closed": pick(rng, "right", "left", "both", "neither")}
    stream = Stream(getattr(ascan, name), exclusive=exclusive, reverse=reverse, **options)
    times = way * rng.integers(0, 3, 40).cumsum()
    for time in times:
        stream.push(*rng.random(arity(name)), by=rng.integers(3), times=time)
        key, later = rng.integers(4), time + way * rng.integers(9)
        expected = copy.copy(stream).push(*[nan] * arity(name), by=key, times=later)
        assert_same_bits(stream.peek(key, times=later), expected)


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("way", [1, -1, 0.5])
@pytest.mark.parametrize("keys", [None, 3])
def test_a_weighted_sum_decays_to_the_time_of_a_peek(exclusive, way, keys, isa):
    rng = np.random.default_rng(0)
    stream = Stream(ascan.ewm_sum, halflife=3, min_periods=2, exclusive=exclusive, reverse=way < 0)
    for time in way * rng.integers(0, 3, 20).cumsum():
        stream.push(rng.random((1, 5), np.float32), by=keys and [rng.integers(keys)], times=[time])
        key, later = keys and [rng.integers(keys + 1)], time + way * rng.integers(3)
        expected = copy.copy(stream).push(np.full((1, 5), nan, "f4"), by=key, times=[later])
        for each in (stream, copy.copy(stream), pickle.loads(pickle.dumps(stream))):
            assert_same_bits(each.peek(key, times=later), expected)


def test_each_row_may_have_its_own_time():
    stream = Stream(ascan.rolling_sum, window=10, min_periods=0)
    stream.push([1.0, 2.0, 4.0], by=[*"aab"], times=[0, 5, 7])
    assert stream.peek([*"aaab"], times=[5, 10, 15, 15]).tolist() == [3, 2, 0, 4]


def test_what_peek_refuses():
    timed, plain = Stream(ascan.ewm_mean, halflife=2), Stream(ascan.cumsum)
    for stream in (timed, plain):
        with pytest.raises(ValueError, match="before the first element"):
            stream.peek()
    timed.push([1.0, 2.0], by=[*"ab"], times=[3, 8])
    plain.push([1.0])
    assert timed.peek("a", times=5).tolist() == [1]
    for error, match, call in [
        (ValueError, "needs by", timed.peek),
        (ValueError, "before the latest.*row 1", lambda: timed.peek([*"ab"], times=5)),
        (ValueError, "length 3", lambda: timed.peek([*"ab"], times=[9, 9, 9])),
        (ValueError, "arrays of keys", lambda: timed.peek(("a", "b"))),
        (ValueError, "times", lambda: timed.peek("a", times=nan)),
        (ValueError, "arrays of keys", lambda: plain.peek("a")),
        (TypeError, "times", lambda: plain.peek(times=1)),
    ]:
        with pytest.raises(error, match=match):
            call()


TIMED = [(ascan.rolling_sum, {"window": 100}), (ascan.ewm_mean, {"halflife": 100})]


@pytest.mark.parametrize(("scan", "options"), TIMED)
@pytest.mark.parametrize("way", [1, -1])
def test_expire_forgets_the_keys_that_are_older(scan, options, way):
    stream = Stream(scan, reverse=way < 0, **options)
    assert stream.expire(0) == 0
    for key, time in zip("abcad", range(5), strict=True):
        stream.push(1.0, by=key, times=way * time)
    assert stream.expire(way * 2) == 1
    assert stream.expire(way * 2.5) == 1
    assert sorted(stream.carry) == ["a", "d"]
    assert stream.push(7.0, by="b", times=way * 5).tolist() == [7]


def test_expire_takes_a_time_in_any_unit():
    stream = Stream(ascan.rolling_sum, window=np.timedelta64(1, "h"))
    stream.push([1.0, 1.0], by=[1, 2], times=np.array([10, 11], "M8[s]"))
    assert stream.expire(np.datetime64(10_000, "ms")) == 0
    assert stream.expire(np.datetime64(10_001, "ms")) == 1
    for bad in (np.datetime64("NaT"), 5, None):
        with pytest.raises((TypeError, ValueError), match="before"):
            stream.expire(bad)


def test_expire_needs_keys_and_times():
    keyed, timed = Stream(ascan.cumsum), Stream(ascan.rolling_sum, window=2)
    keyed.push(1.0, by="a")
    timed.push(1.0, times=0)
    for stream in (keyed, timed):
        with pytest.raises(ValueError, match="by and times"):
            stream.expire(5)


@pytest.mark.parametrize(("scan", "options"), TIMED)
def test_memory_is_flat_while_keys_expire(scan, options):
    stream, sizes = Stream(scan, **options), []
    for start in range(0, 100_000, 1000):
        times = np.arange(start, start + 1000)
        stream.push(np.ones(1000), by=(times // 7).astype(str), times=times)
        stream.expire(start)
        sizes.append(sys.getsizeof(stream))
    assert max(sizes[50:]) <= max(sizes[:10])
