"""Streams of a user's step."""

import copy
import pickle

import numpy as np
import pytest
import xarray as xr
from oracles import steps
from oracles.steps import Tally, as_tuple, bar_number, bucket, delays, envelope, tally
from support import assert_same_bits

import ascan

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize(
    ("step", "extra", "options"),
    [
        (bucket, (0.5, 2.0), {"initial": [1.0, 2.0], "nan": "keep"}),
        (tally, (), {"initial": (1.0, [3, 4], True), "exclusive": True, "nan": "skip"}),
        (bar_number, (2.0,), {"nan": "skip"}),
        (delays, (), {}),
    ],
)
def test_pushes_and_pickles_have_the_bits_of_one_call(step, extra, options, is_keyed):
    x, keys = RNG.random((40, 2), "f4"), RNG.choice(["a", "b", "c"], 40)
    x[RNG.random(x.shape) < 0.1] = np.nan
    stream, pieces = ascan.Stream(step, **options), []
    for rows in np.split(np.arange(40), [0, 1, 9, 9, 30]):
        stream = pickle.loads(pickle.dumps(stream))
        pieces.append(as_tuple(stream.push(x[rows], *extra, by=keys[rows] if is_keyed else None)))
    whole = as_tuple(step(x, *extra, axis=0, by=keys if is_keyed else None, **options))
    for k, expected in enumerate(whole):
        assert_same_bits(np.concatenate([one[k] for one in pieces]), expected)


def test_carry_is_the_state_and_peek_the_result():
    stream = ascan.Stream(bar_number)
    assert stream.carry is None
    sizes = RNG.random(20)
    stream.push(sizes[:9], 1.0)
    assert_same_bits(stream.peek(), bar_number(sizes[:9], 1.0)[-1:])
    assert_same_bits(bar_number(sizes[9:], 1.0, initial=stream.carry), bar_number(sizes, 1.0)[9:])


def test_keys_have_named_states_and_unknown_ones_the_start():
    stream = ascan.Stream(tally, initial=(2.0, 5, False))
    assert stream.carry == Tally(2.0, 5, False)
    stream.push(np.array([3.0, 1.0], "f4"), by=["a", "b"])
    assert stream.carry == {"a": Tally(4.0, 6, True), "b": Tally(2.0, 6, False)}
    assert stream.carry["a"].count == 6
    total, count, is_up = stream.peek(["a", "new"])
    assert_same_bits(total, np.array([4, 2], "f4"))
    assert (count.tolist(), is_up.tolist()) == ([6, 5], [True, False])
    assert stream.peek("new")[1].tolist() == [5]


def test_events_take_each_operands_type():
    rain, demand = RNG.random(5), RNG.random(5)
    stream = ascan.Stream(bucket)
    pushed = [stream.push(rain[:1].astype("f4"), demand[:1].astype("f4"), 1.1, by=["a"])]
    pushed += [stream.push(float(r), float(d), 1.1, by="a") for r, d in np.c_[rain, demand][1:]]
    assert_same_bits(np.concatenate(pushed), bucket(rain.astype("f4"), demand.astype("f4"), 1.1))


def test_a_chunk_of_another_type_is_refused():
    stream = ascan.Stream(tally)
    stream.push([1.0])
    for chunk in ([1, 2], np.ones(2, "f4")):
        with pytest.raises(ValueError, match="but the stream has float64"):
            stream.push(chunk)


@pytest.mark.parametrize("by", [None, ["a", "b"]])
def test_after_an_exception_the_stream_is_as_it_was(by):
    stream = ascan.Stream(tally)
    stream.push([1.0, 2.0], by=by)
    before = pickle.dumps(stream)
    with pytest.raises(OverflowError):
        stream.push([1.0, 1e9], by=by and ["a", "new"])
    assert pickle.dumps(stream) == before


def test_a_step_with_a_default_takes_as_many_operands_as_at_first():
    stream = ascan.Stream(ascan.step(0.0)(lambda h, x, gain=2.0: h + gain * x))
    assert (stream.push(1.0).item(), copy.copy(stream).push(1.0).item()) == (2, 4)
    with pytest.raises(TypeError, match="takes 1 operands"):
        stream.push(1.0, 3.0)


def test_labelled_parts_of_initial_are_saved():
    x = xr.DataArray(np.ones((2, 3)), dims=("time", "site"))
    initial = (xr.DataArray([1.0, 2, 3], dims="site"), 0, False)
    stream = pickle.loads(pickle.dumps(ascan.Stream(tally, "time", initial=initial)))
    xr.testing.assert_equal(stream.push(x)[0], tally(x, axis="time", initial=initial)[0])


def test_a_pickle_names_the_step_and_checks_its_start(monkeypatch):
    stream = ascan.Stream(envelope)
    stream.push([1.0])
    saved, fields = pickle.dumps(stream), stream.__getstate__()
    assert (fields["scan"], fields["start_types"]) == (envelope, "float64")
    for field, value in {
        "state": np.zeros((9, 1), "u8"),
        "operands": 2,
        "result_type": "i8",
    }.items():
        with pytest.raises(ValueError, match="damaged"):
            ascan.Stream.__new__(ascan.Stream).__setstate__(fields | {field: value})
    monkeypatch.setattr(steps, "envelope", ascan.step(0)(lambda n, x: n))
    with pytest.raises(ValueError, match="had the types float64, but it now has int64"):
        pickle.loads(saved)
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(ascan.Stream(ascan.step(0.0)(lambda h, x: x)))
