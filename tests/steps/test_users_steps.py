"""A user's step on NumPy's arrays: it has the loop's bits (N17), and fails cleanly."""

import inspect
import math
import pickle
from typing import NamedTuple

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.steps import Tally, as_tuple, bar_number, bucket, delays, envelope, plain_loop, tally
from support import assert_same_bits, python, run_python, running_on

import ascan
from ascan._ops.kernel import Frame, Kernel
from ascan._ops.steps.step import definition_of

RNG = np.random.default_rng(0)
EXTRA = {bucket: (0.7, 3.0), bar_number: (2.5,)}


def assert_all_same(actual, expected):
    for one, other in zip(as_tuple(actual), expected, strict=True):
        assert_same_bits(one, other)


def facts_of(step, *operands, axis=0, **frame):
    kernel = Kernel(definition_of(step).operation(len(operands)))
    return kernel.explain(operands, Frame(axis, **frame))[1]


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_any_mix_of_options_and_layouts_has_the_loops_bits(seed):
    rng = np.random.default_rng(seed)
    step = [bucket, envelope, tally, bar_number, delays][rng.integers(5)]
    length, lines = rng.choice([0, 1, 7, 30, 300]), rng.choice([1, 2, 5, 19])
    x = rng.normal(size=(length, lines)).astype(rng.choice(["f8", "f4", ">f8"]))
    x = np.asarray(x, order=rng.choice(["C", "F"]))[:: rng.choice([1, -1])]
    options = {name: bool(rng.integers(2)) for name in ("exclusive", "reverse")}
    if rng.integers(2):
        x[rng.random(x.shape) < 0.2] = np.nan
        options["nan"] = rng.choice(["skip", "keep"]) if step in (bucket, envelope) else "skip"
    if rng.integers(2):
        options["by"] = rng.integers(3, size=length)
    if rng.integers(2):
        options["reset"] = rng.random(length) < 0.1
    if rng.integers(2) and step is not delays:
        options["initial"] = {tally: Tally(2.0, 7, True), bar_number: (1.0, 4)}.get(step, 1.5)
    extra = EXTRA.get(step, ())
    with running_on(threads=int(rng.integers(1, 4))):
        results = as_tuple(step(x, *extra, axis=0, **options))
    for line in range(lines):
        expected = plain_loop(step, x[:, line], *extra, **options)
        rounded = [one.astype(x.dtype.name) if one.dtype == float else one for one in expected]
        assert_all_same(tuple(one[:, line] for one in results), rounded)


@pytest.mark.parametrize("lines", [1, 3])
def test_a_step_that_forgets_is_speculated_and_keeps_its_bits(isa, threads, lines):
    x = RNG.normal(size=(lines, 20_000))
    for found, line in zip(envelope(x, axis=1), x, strict=True):
        assert_all_same(found, plain_loop(envelope, line))
    assert facts_of(envelope, x, axis=1)["speculated"] > x.size / 2


# In these, a true state is the element before, and elements count up from 1.


@ascan.step(start=0)
def only_true_states(previous, x, is_first):
    while previous != (0 if is_first else x - 1):
        previous += 0 * x
    return x


def test_without_forgets_no_state_is_a_guess(threads):
    x, reset = np.arange(1, 50_001), RNG.random(50_000) < 0.01
    reset[0] = True
    assert not facts_of(only_true_states, x, reset, reset=reset)["strips"]
    assert_same_bits(only_true_states(x, reset, reset=reset), x)


def spin_unless_true(state):
    newest, before = state
    while newest != before + 1:
        before = (before * 3 + 1) % 1000 - 5000
    return newest * 2


@ascan.step(start=(0, -1), result=spin_unless_true, forgets=True)
def pairs(state, x):
    return x, state[0]


def test_result_sees_no_guess(threads):
    x = np.arange(1, 100_001)
    assert_same_bits(pairs(x), 2 * x)
    assert facts_of(pairs, x)["speculated"] > x.size / 2


@ascan.step(start=0, forgets=True)
def fussy(previous, x):
    if previous != x - 1:
        raise KeyError("out of order")
    return x


def test_an_exception_on_a_guess_is_dropped_and_a_true_one_is_raised(threads):
    x = np.arange(1, 100_001)
    assert_same_bits(fussy(x), x)
    x[70_000] = 5
    with pytest.raises(KeyError, match="out of order"):
        fussy(x)


def test_a_false_promise_costs_only_time(threads):
    count = ascan.step(start=0, forgets=True)(lambda n, x: n + x)
    x = RNG.integers(9, size=50_000)
    assert_same_bits(count(x), np.cumsum(x))


@numba.njit(fastmath=True)
def loosely(a, b, c):
    return a * b + c / 3.0 + a


def test_fast_math_in_a_helper_rounds_alike_in_every_layout():
    step = ascan.step(start=0.1)(lambda h, x: loosely(h, 0.3, x) * 0.5)
    x = RNG.normal(size=(50, 40))
    lines = np.stack([step(line) for line in x.T], 1)
    assert_same_bits(step(x, axis=0), lines)


def test_it_keeps_the_name_the_docstring_and_the_function():
    assert (bucket.__name__, bucket.__doc__) == ("bucket", "A soil's water.")
    assert bucket.__wrapped__(1.0, 2.0, 0.0, 9.0) == 3.0
    assert pickle.loads(pickle.dumps(bucket)) is bucket
    assert [*inspect.signature(bucket).parameters][:3] == ["operands", "axis", "dtype"]


@pytest.mark.parametrize(
    "start", ["0", None, 1j, [0.0], (), (0.0,) * 33, ((0.0,),), np.zeros(1), 2**63, len]
)
def test_a_bad_start_is_refused_at_once(start):
    with pytest.raises(TypeError, match="start"):
        ascan.step(start)


@pytest.mark.parametrize("function", [lambda h: h, lambda h, a, b, c, d, e, f, g, i, j: h])
def test_a_step_takes_one_to_eight_operands(function):
    with pytest.raises(TypeError, match="1 to 8 operands"):
        ascan.step(0.0)(function)


def test_operands_may_be_many_have_defaults_and_have_any_names():
    added = ascan.step(0.0)(lambda h, *xs: h + sum(xs))
    assert added(*[np.ones(3)] * 8).tolist() == [8, 16, 24]
    scaled = ascan.step(0.0)(lambda h, reset, axis=2.0: h + reset * axis)
    assert (scaled([1.0, 1]).tolist(), scaled([1.0, 1], 3.0).tolist()) == ([2, 4], [3, 6])
    with pytest.raises(TypeError, match=r"takes 3 operands \(rain, demand, capacity\), but got 1"):
        bucket([1.0])
    with pytest.raises(TypeError, match="unexpected keyword argument 'times'"):
        envelope([1.0], times=[0])


def test_operands_are_scalars_or_have_the_results_rank():
    assert bucket(1.0, 0.0, 5.0).tolist() == [1.0]
    assert bucket(1.0, np.zeros((2, 1)), np.full((1, 3), 5.0), axis=0).tolist() == [
        [1] * 3,
        [2] * 3,
    ]
    with pytest.raises(ValueError, match="scalar or have the result's rank"):
        bucket(1.0, np.zeros(3), np.ones((3, 3)), axis=0)
    with pytest.raises(ValueError, match="needs an axis"):
        envelope(np.ones((2, 2)))


def test_operands_arrive_in_their_own_kinds():
    step = ascan.step(0)(lambda h, n, flag: h ^ n if flag else h)
    large = np.array([2**62 + 1, 3, 1])
    assert step(large, np.array([True, False, True])).tolist() == [2**62 + 1, 2**62 + 1, 2**62]
    assert step(np.array([200], "u1"), True).tolist() == [200]
    assert step(2**62 + 1, True).tolist() == [2**62 + 1]


@pytest.mark.parametrize("dtype", ["c8", "u8", "m8[s]", "M8[s]", "g", "O", "U1"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match="x has type"):
        envelope(np.zeros(2, dtype))


def test_result_types():
    half, single = np.ones(2, "f2"), np.ones(2, "f4")
    assert bucket(half, single, np.float64(3)).dtype == "f4"
    assert bucket(half, np.ones(2, int), 3.0).dtype == "f2"
    assert bucket([1, 2], 1.0, 3.0).dtype == "f8"
    assert [one.dtype for one in tally(single, dtype="f2")] == ["f2", "i8", "?"]
    x = np.array([1 + 2**-30, -1.0])
    summed = ascan.step(0.0)(lambda h, x: h + x)
    assert summed(x, dtype="f4")[1] == 2**-30
    with pytest.raises(TypeError, match="floating dtype"):
        summed(x, dtype=int)


def test_keep_needs_floating_results():
    with pytest.raises(ValueError, match="nan='keep'"):
        tally([1.0], nan="keep")
    assert bar_number([1, 1], 1, nan="keep").tolist() == [0, 1]


@pytest.mark.parametrize("step", [envelope, tally, delays])
@pytest.mark.parametrize("reverse", [False, True])
def test_out_and_include_initial(step, reverse):
    x = RNG.normal(size=(6, 3))
    inclusive = as_tuple(step(x, axis=0, reverse=reverse))
    first = as_tuple(step(x, axis=0, exclusive=True))
    outs = tuple(np.empty((7, 3), one.dtype) for one in inclusive)
    for out in (None, outs if len(outs) > 1 else outs[0]):
        results = as_tuple(step(x, axis=0, reverse=reverse, include_initial=True, out=out))
        for found, rest, start in zip(results, inclusive, first, strict=True):
            assert_same_bits(found, np.concatenate([start[:1], rest][:: -1 if reverse else 1]))
    assert all(a is b for a, b in zip(results, outs, strict=True))
    outs = (x, *(one[1:] for one in outs[1:]))
    step(x, axis=0, reverse=reverse, out=outs if len(outs) > 1 else x)
    assert_all_same(outs, inclusive)
    with pytest.raises(TypeError, match="out must be a"):
        step(x, axis=0, out=(x, x))


def test_a_tuple_of_one_stays_a_tuple():
    step = ascan.step((0.0,))(lambda h, x: (h[0] + x,))
    for (found,) in (step([1.0, 2]), ascan.Stream(step).push(np.array([1.0, 2]))):
        assert found.tolist() == [1, 3]


def test_initial_has_an_array_for_each_part():
    total, count, _ = tally(np.ones((1, 2)), axis=0, initial=([2.0, 4.0], 2**62, True))
    assert (total.tolist(), count.tolist()) == ([[2, 3]], [[2**62 + 1] * 2])
    for initial, error in [
        (1.0, TypeError),
        ((1.0, 1), ValueError),
        ((1.0, 0.5, True), ValueError),
        ((1.0, 1, 2), ValueError),
        (([1.0] * 3, 1, True), ValueError),
        (([1.0] * 3, [1, 2], True), ValueError),
    ]:
        with pytest.raises(error, match="initial"):
            tally(np.ones((1, 2)), axis=0, initial=initial)


class Swapped(NamedTuple):
    count: float
    total: int
    is_up: bool


@pytest.mark.parametrize(
    ("start", "function", "message"),
    [
        (0, lambda h, x: h + x, "returns a float, but start has an int"),
        (0.0, lambda h, x: h > x, "returns a bool, but start has a float"),
        ((0, 0), lambda h, x: (1, x), "a float for part 1"),
        ((0, 0), lambda h, x: (1, 2, 3), "a tuple of 2"),
        (0.0, lambda h, x: (x,), "start is a float"),
        (0.0, lambda h, x: x if h else None, "start is a float"),
        (Tally(0.0, 0, True), lambda h, x: Swapped(x, 1, True), "but start has"),
        (0.0, lambda h, x: inspect.getdoc(x), r"(?s)numba cannot compile.*getdoc"),
    ],
)
def test_what_cannot_be_compiled_or_has_the_wrong_type(start, function, message):
    out = np.zeros(1, int if start == 0 and type(start) is int else float)
    with pytest.raises(TypeError, match=message):
        ascan.step(start)(function)([1.0], out=None if isinstance(start, tuple) else out)
    assert not out.any()


def test_an_int_is_converted_for_a_float_and_a_result_must_be_numbers():
    assert_same_bits(ascan.step(0.0)(lambda h, x: 1)([5.0]), [1.0])
    with pytest.raises(TypeError, match="the result of"):
        ascan.step(0.0, result=lambda h: "text")(lambda h, x: x)([1.0])


TABLE = np.array([1.0, 2.0])


def test_arithmetic_is_numpys_without_warnings():
    step = ascan.step((0.0, 0.0, 1, 0.0))(
        lambda h, x, n: (1 / x, math.sqrt(x - 1), h[2] * 2**62 + n // 0, TABLE[n] * 1e300)
    )
    with np.errstate(all="raise"):
        inverse, root, wrapped, huge = step(np.zeros(2, "f4"), np.array([0, 1]))
    assert np.isposinf([inverse, huge]).all()
    assert np.isnan(root).all()
    assert wrapped.tolist() == [2**62, 0]
    with pytest.raises(IndexError):
        step(0.0, 2)


@pytest.mark.parametrize("options", [{"axis": 0}, {"axis": 1}, {"axis": 0, "by": [0, 1] * 50}])
def test_an_exception_has_its_own_type(threads, options):
    x = np.ones((100, 100))
    x[77, 31] = 1e7
    with pytest.raises(OverflowError, match="x is too large"):
        tally(x, **options)


def test_an_exception_in_result():
    step = ascan.step(0, result=lambda n: (1, 2)[n])(lambda n, x: n + x)
    assert step([1, 1], exclusive=True).tolist() == [1, 2]
    with pytest.raises(IndexError):
        step([1, 1])


def test_globals_are_frozen_at_the_first_call_and_nothing_compiles_twice(monkeypatch):
    gain = 1.0
    step = ascan.step(0.0)(lambda h, x: h + gain * x)
    gain = 2.0
    assert step([1.0]).tolist() == [2]
    gain = 3.0
    assert step([1]).tolist() == [2]
    monkeypatch.setattr("ascan._ops.steps.loops.Loops", None)
    step(np.ones((4, 9), "f4"), axis=0, by=[0, 1, 0, 1], nan="skip", exclusive=True)


def test_numba_is_imported_only_by_a_call_and_missed_clearly():
    setup = "import sys, ascan; f = ascan.step(0.0)(lambda h, x: x)"
    assert run_python(f"{setup}; print('numba' in sys.modules)").strip() == "False"
    error = python("-c", f"{setup}; sys.modules['numba'] = None; f([1.0])").stderr
    assert "ImportError: ascan.step needs numba; pip install 'ascan[step]'" in error
