"""Totals of NumPy's arrays, sums by group, and the keys of groups."""

import datetime
import itertools
import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.steps import as_tuple, bar_number, bucket, delays, tally
from support import assert_same_bits, kernel_of, running_on

import ascan
from ascan import total
from ascan._ops.kernel import Frame

RNG = np.random.default_rng(0)
NAN = math.nan


def test_a_sum_by_group_loses_no_cents(isa):
    x = np.r_[3e10, np.full(100_000, 0.01)]
    assert ascan.sum(x.repeat(2), by=np.tile([0, 1], len(x))).tolist() == [30000001000.0] * 2
    assert ascan.sum(np.r_[x, x], offsets=[0, len(x), 2 * len(x)]).tolist() == [30000001000.0] * 2
    assert ascan.sum(x * 1j, by=np.zeros(len(x))).tolist() == [30000001000.0j]


@given(st.integers(0, 2**32))
def test_a_sum_of_runs_is_near_the_exact_one_with_the_same_bits_in_any_layout(seed):
    rng = np.random.default_rng(seed)
    length, lines = rng.choice([5, 70, 3000]), rng.choice([1, 3, 9, 40])
    x = rng.normal(size=(length, lines)) * 10.0 ** rng.integers(-8, 8, (length, lines))
    offsets = np.r_[0, np.sort(rng.integers(length + 1, size=rng.choice([0, 4, 400]))), length]
    keys = rng.integers(rng.choice([1, 3, 500]), size=length)
    codes = ascan.Groups(keys).codes
    for frame, runs in [
        ({"offsets": offsets}, np.split(x[:, 0], offsets[1:-1])),
        ({"by": keys}, [x[codes == code, 0] for code in range(codes.max() + 1)]),
    ]:
        alone = np.array([ascan.sum(line.copy(), **frame) for line in x.T])
        for found, run in zip(alone[0, :9], runs, strict=False):
            error = abs(Fraction(found) - sum(map(Fraction, run)))
            assert error <= 2.0**-47 * abs(run).sum()
        with running_on(threads=int(rng.integers(1, 5))):
            assert_same_bits(ascan.sum(x, 0, **frame).T, alone)
            assert_same_bits(ascan.sum(x.T.copy(), 1, **frame), alone)


@pytest.mark.parametrize("lines", [3, 5, 9, 17, 33])
@pytest.mark.parametrize("team", [1, 2, 3, 7])
def test_a_line_that_is_left_over_from_bundles_has_its_totals(isa, team, lines):
    rows = RNG.integers(-99, 100, (lines, 3000)).astype(float)
    offsets = [0, 7, 1500, 3000]
    expected = np.add.reduceat(rows, offsets[:-1], 1)
    frames = {"offsets": offsets}, {"by": np.repeat([0, 1, 2], np.diff(offsets))}
    for x, frame in itertools.product([rows, np.asfortranarray(rows)], frames):
        with running_on(isa, team):
            assert_same_bits(ascan.sum(x, 1, **frame), expected)
            assert_same_bits(total(ascan.cumsum, x, axis=1, **frame), expected)


def test_infinities_nans_and_zeros_in_a_sum():
    x, offsets = [np.inf, 1, 1, NAN, -0.0, 1e308, 1e308, np.inf, -np.inf], [0, 2, 4, 5, 5]
    assert_same_bits(ascan.sum(x[:5], offsets=offsets), [np.inf, NAN, -0.0, 0.0])
    assert_same_bits(ascan.sum(x[:4], by=[0, 0, 1, 1], nan="skip"), [np.inf, 1])
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert ascan.sum(x[5:7], by=[0, 0]) == np.inf
    with pytest.warns(RuntimeWarning, match="invalid"):
        assert np.isnan(ascan.sum(x[7:], by=[0, 0]))


def test_sum_and_prod_keep_their_types_and_out():
    x = np.array([[100, 2], [100, 3], [7, 4]], "i1")
    assert_same_bits(ascan.sum(x, 0, by=["a", "a", "b"]), [[200, 5], [7, 4]])
    assert_same_bits(ascan.prod(x, (-1,), offsets=[0, 0, 2]), [[1, 200], [1, 300], [1, 28]])
    assert ascan.sum(x, 0, "i1", by=[0, 0, 0]).tolist() == [[-49, 9]]
    out = np.zeros(2)
    assert ascan.sum([True, True, False], out=out, by=[0, 0, 1]) is out
    assert out.tolist() == [2, 0]
    assert_same_bits(ascan.sum(np.array([1, 2], "m8[s]"), by=[0, 0]), np.array([3], "m8[s]"))


def test_sum_and_prod_skip_nans_without_groups():
    x = np.array([[1, NAN], [2, NAN], [NAN, NAN]], "f4")
    assert_same_bits(ascan.sum(x, nan="skip"), np.float32(3))
    assert ascan.prod(x, 0, keepdims=True, nan="skip").tolist() == [[2, 1]]
    assert ascan.sum(x, dtype=int, nan="skip") == 3
    assert ascan.sum(np.array([1, "NaT"], "m8[s]"), nan="skip") == np.timedelta64(1, "s")
    assert ascan.sum(np.array([1, None], object), nan="skip") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": [0, 1]}, "needs an axis"),
        ({"offsets": [0, 2], "axis": (0, 1)}, "one axis"),
        ({"by": [0, 1], "axis": 0, "keepdims": True}, "keepdims"),
        ({"by": [0, 1], "axis": 0, "offsets": [0, 2]}, "by cannot be used with offsets"),
        ({"by": [0], "axis": 0}, "by has length 1"),
        ({"offsets": [0, 1], "axis": 0}, "the last must be"),
        ({"nan": "keep"}, "'propagate' or 'skip'"),
    ],
)
def test_a_bad_sum(options, message):
    with pytest.raises(ValueError, match=message):
        ascan.sum(np.ones((2, 2)), **options)


def test_what_has_no_total():
    for scan, options in [
        (ascan.rolling_sum, {"window": 2}),
        (ascan.sum, {}),
        (np.cumsum, {}),
        (ascan.cumsum, {"exclusive": True}),
        (ascan.cumsum, {"include_initial": True}),
        (ascan.cumsum, {"out": np.zeros(1)}),
        (ascan.cumsum, {"ddof": 1}),
        (tally, {"times": [1]}),
    ]:
        with pytest.raises(TypeError):
            total(scan, [1.0], **options)
    with pytest.raises(ValueError, match="needs an axis"):
        total(ascan.cumsum, np.ones((2, 2)))


@pytest.mark.parametrize(
    ("scan", "expected"),
    [
        (ascan.cumsum, 0.0),
        (ascan.cumprod, 1.0),
        (ascan.logcumsumexp, -np.inf),
        (ascan.cummax, NAN),
        (ascan.cummin, NAN),
        (ascan.cumargmax, -1),
        (ascan.cummean, NAN),
        (ascan.bounded_cumsum, 0.0),
    ],
)
@pytest.mark.parametrize("reverse", [False, True])
def test_a_run_with_no_values(scan, expected, reverse):
    found = total(scan, [NAN, NAN, 0.0], offsets=[0, 0, 2, 3, 3], nan="keep", reverse=reverse)
    assert_same_bits(found[[0, 1, 3]], [expected] * 3)
    assert_same_bits(total(scan, np.zeros(0)), expected)
    assert total(scan, np.zeros((0, 2)), axis=0, by=[]).shape == (0, 2)


def test_integers_and_times_with_no_values():
    x = np.array([5], "i1")
    assert total(ascan.cummax, x, offsets=[0, 0, 1]).tolist() == [-128, 5]
    assert total(ascan.cumcount, [NAN, 1.0], by=[0, 1]).tolist() == [0, 1]
    assert np.isnat(total(ascan.cummin, x.astype("M8[s]"), offsets=[0, 0, 1])).tolist() == [1, 0]
    with pytest.raises(ValueError, match="cannot hold NaN"):
        total(ascan.ffill, x, offsets=[0, 0, 1])
    assert_same_bits(total(ascan.ffill, [1, NAN, NAN], offsets=[0, 0, 3], limit=1), [NAN, NAN])
    assert total(ascan.cummax, [NAN], nan="skip", initial=2.0) == 2
    assert total(ascan.cumsum, np.zeros(0), initial=2.0) == 2


def test_in_a_masked_array_a_run_of_nulls_is_null():
    x = np.ma.MaskedArray([1.0, 9, 9, NAN, 2, 9], [0, 1, 1, 0, 0, 1])
    offsets = [0, 2, 2, 3, 4, 6]
    assert ascan.sum(x, offsets=offsets, nan="skip").tolist() == [1, None, None, 0, 2]
    assert total(ascan.cummax, x, offsets=offsets, nan="skip").tolist() == [1, None, None, None, 2]
    assert total(ascan.cumargmax, x, offsets=offsets, nan="skip").tolist() == [0, None, None, -1, 4]
    assert total(ascan.cumcount, x, offsets=offsets).tolist() == [1, 0, 0, 0, 1]
    assert total(ascan.cumstd, x, by=[0, 0, 1, 1, 0, 1], ddof=2).mask.all()
    assert total(ascan.cumsum, x[:3]) == 1
    assert total(ascan.cumsum, x[:3], reset=[0, 0, 1]) is np.ma.masked


def test_types_without_kernels():
    x = np.array([1, NAN, 3], np.longdouble)
    assert total(ascan.cumsum, x, nan="keep") == 4
    assert total(ascan.cumargmin, x[1:2], nan="skip") == -1
    assert total(ascan.cumprod, x[:0]) == 1
    words = np.array(["a", None, None], object)
    assert total(ascan.ffill, words, offsets=[0, 0, 2, 3]).tolist() == [None, "a", None]
    assert total(ascan.cumcount, words) == 1


@pytest.mark.parametrize(
    ("step", "extra"), [(bucket, (0.5, 2.0)), (tally, ()), (bar_number, (1.0,)), (delays, ())]
)
def test_a_users_step(step, extra, threads):
    x, keys = RNG.random((60, 5), "f4"), np.arange(60) % 4
    for frame, rows in [
        ({}, -1),
        ({"by": keys}, slice(-4, None)),
        ({"offsets": [0, 9, 60]}, [8, 59]),
    ]:
        pairs = zip(
            as_tuple(total(step, x, *extra, axis=0, **frame)),
            as_tuple(step(x, *extra, axis=0, **frame)),
            strict=True,
        )
        for found, running in pairs:
            assert_same_bits(found, running[rows])
    assert total(tally, np.zeros(0), initial=(1.0, 2, True)) == (1.0, 2, True)


def test_a_users_result_sees_only_the_last_state_and_errors_come_through():
    step = ascan.step(0, result=lambda n: (7, 8)[n - 3])(lambda n, x: n + x)
    assert total(step, [9, -6]) == 7
    with pytest.raises(IndexError):
        total(step, [9], by=[0])
    with pytest.raises(OverflowError):
        total(tally, [1e9])


@pytest.mark.unsanitized
@pytest.mark.parametrize("scan", [ascan.cumsum, ascan.cumstd, ascan.cumargmax])
def test_the_other_results_are_never_made(scan):
    x = np.ones(2**20)
    for frame in ({}, {"by": ascan.Groups(np.arange(2**20) % 9)}, {"offsets": [0, 5, 2**20]}):
        tracemalloc.start()
        total(scan, x, **frame)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**16


def test_threads_share_the_segments_of_one_line():
    with running_on(threads=2):
        frame = Frame(offsets=np.arange(0, 1001, 10))
        _, facts = kernel_of("cumsum", total=True).explain([np.ones(1000)], frame)
    assert facts["team"] == 2


ZONED = pd.to_datetime(["2026-01-01 01:00", None]).tz_localize("Europe/Paris").as_unit("s")
UTC = np.array(["2026-01-01T00", "NaT"], "M8[s]")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (np.array([3, 1, 3], "i2"), np.array([3, 1], "i2")),
        (["b", "a", "b"], np.array(["b", "a"])),
        (["b", None, NAN], np.array(["b", None])),
        (["a\0", "a"], np.array(["a\0", "a"], object)),
        ([1.5, NAN], np.array([1.5, NAN])),
        ([2**63 + 1, -1], np.array([2**63 + 1, -1], object)),
        ([2**53 + 1, 0.5], np.array([2**53 + 1, 0.5], object)),
        (np.ma.MaskedArray([2**53 + 1, 5], [0, 1]), np.array([2**53 + 1, None])),
        (pd.Series([2, None], dtype="Int8"), np.array([2, None])),
        (pd.Series([2, 1], dtype="Int8"), np.array([2, 1], "i1")),
        (pd.Categorical([2.5, None]), np.array([2.5, NAN])),
        (pd.Series(ZONED), UTC),
        (pl.Series(ZONED.as_unit("ms")), UTC.astype("M8[ms]")),
        (pa.array(ZONED), UTC),
        (pl.Series([True, None]), np.array([True, None])),
        (pa.array(["x", None]).dictionary_encode(), np.array(["x", None])),
        ([datetime.date(2026, 1, 1)], np.array([datetime.date(2026, 1, 1)])),
    ],
)
def test_the_keys_of_groups(keys, expected):
    (found,) = ascan.Groups(keys).keys
    assert (type(found), found.dtype, found.flags.writeable) == (np.ndarray, expected.dtype, False)
    assert repr(found.tolist()) == repr(expected.tolist())


def test_there_is_an_array_for_each_array_of_keys():
    first, second = ascan.Groups([1, 1, 2, 1], ["a", "b", "a", "a"]).keys
    assert (first.tolist(), second.tolist()) == ([1, 1, 2], ["a", "b", "a"])
