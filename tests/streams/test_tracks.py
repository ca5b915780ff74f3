"""What a stream of windows keeps, and which way a chunk takes through it."""

import copy
import pickle
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.loops import pick
from oracles.windows import COUNT, WEIGHABLE, arity, draw_choices, draw_weights
from support import ISAS, PUBLIC, assert_same_bits, kernel_of, running_on

import ascan
from ascan import Stream
from ascan._inputs.groups import as_codes
from ascan._ops.kernel import Frame
from ascan._state.cursor import State

WINDOWS = [name for name in PUBLIC if name.startswith("rolling_")]


@settings(max_examples=25)
@given(st.integers(0, 2**32))
@pytest.mark.parametrize("name", WINDOWS)
def test_short_and_long_chunks_in_any_order_have_the_bits_of_one_call(name, seed):
    rng, scan = np.random.default_rng(seed), getattr(ascan, name)
    cuts = rng.choice([0, 1, 1, 2, 7, 60, 400], 12).cumsum()
    n, section = cuts[-1], pick(rng, (), (), (3,), (2, 5))
    operands = 100 + rng.standard_normal((arity(name), n, *section))
    operands[rng.random(operands.shape) < pick(rng, 0, 0.1)] = np.nan
    options = {"window": pick(rng, 1, 2, 5, 16, 90)} | draw_choices(name, rng)
    options |= {} if name == COUNT else {"min_periods": 1}
    options |= {"exclusive": pick(rng, False, True), "reverse": pick(rng, False, True)}
    along = {
        "by": pick(rng, None, rng.integers(0, 3, n)),
        "times": pick(rng, None, rng.integers(0, 3, n).cumsum(), rng.random(n).cumsum()),
        "reset": pick(rng, None, None, rng.random(n) < 0.02, rng.random((n, *section)) < 0.02),
    }
    if along["times"] is not None and not options["exclusive"]:
        options["closed"] = pick(rng, "right", "left", "both", "neither")
    if along["times"] is None and name in WEIGHABLE and pick(rng, False, True):
        options["weights"] = draw_weights(rng, options["window"])
    expected, stream = scan(*operands, axis=0, **options, **along), Stream(scan, **options)
    spans = [slice(*span) for span in pairwise([0, *cuts])]
    for rows in spans[:: -1 if options["reverse"] else 1]:
        with running_on(pick(rng, *ISAS)):
            own = {key: one[rows] for key, one in along.items() if one is not None}
            assert_same_bits(stream.push(*operands[:, rows], **own), expected[rows])
        if rng.random() < 0.3:
            stream = pick(rng, copy.copy, lambda one: pickle.loads(pickle.dumps(one)))(stream)


@pytest.mark.parametrize(
    ("rows", "groups", "most"), [(1, 1, 1), (50, 1, 50), (10_000, 1, 60), (10_000, 5, 300)]
)
def test_only_the_ends_of_a_long_chunk_go_through_the_tracks(rows, groups, most):
    kernel, state = kernel_of("rolling_sum", 20, None, False), State()
    for count in (110, rows):
        frame = Frame(0, by=as_codes(np.arange(count) % groups))
        _, report = kernel.explain([np.ones(count)], frame, None, state)
    assert min(rows, 20) <= report["taken"] <= most


@pytest.mark.parametrize(("name", "most"), [("rolling_max", 40), ("rolling_std", 64)])
@pytest.mark.parametrize("window", [100, 103, 1000])
def test_a_key_holds_a_few_words_for_each_element_of_its_window(name, most, window):
    stream, keys = Stream(getattr(ascan, name), window=window), np.arange(100)
    for _ in range(6):
        stream.push(np.ones(50 * window), by=np.tile(keys, window // 2 + 1)[: 50 * window])
    assert 8 * window < sys.getsizeof(stream) / 100 < most * window + 300


@pytest.mark.parametrize("has_times", [False, True])
@pytest.mark.parametrize(
    ("name", "most"),
    [("rolling_sum", 56), ("rolling_kurt", 68), ("rolling_rank", 88), ("rolling_corr", 104)],
)
def test_the_documented_memory_holds_where_a_ring_has_the_most_spare_room(name, most, has_times):
    window, chunk = 822, np.ma.arange(300)
    stream = Stream(getattr(ascan, name), window=window)
    for start in range(0, 3000, 300):
        times = {"times": np.arange(start, start + 300)} if has_times else {}
        stream.push(*[chunk] * (1 + (name == "rolling_corr")), **times)
        assert sys.getsizeof(stream) < (most + 20 * has_times) * window + 1000


def test_a_burst_of_events_is_not_remembered():
    stream = Stream(ascan.rolling_sum, window=10)
    stream.push(np.ones(100_000), times=np.zeros(100_000, int))
    assert sys.getsizeof(stream) > 800_000
    for time in range(20, 40):
        stream.push(1.0, times=time)
    assert sys.getsizeof(stream) < 2000


def test_a_huge_window_costs_nothing_until_it_fills():
    stream = Stream(ascan.rolling_sum, window=10**15, min_periods=1)
    assert stream.push([1.0, 2.0]).tolist() == [1, 3]
    assert sys.getsizeof(stream) < 2000
