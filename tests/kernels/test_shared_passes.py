"""Threads also share the passes that come before a scan: the check of times, and the sort."""

import numpy as np
import pytest
from support import assert_same_bits

import ascan

LENGTH = 5 * 4096 + 7
pytestmark = pytest.mark.parametrize("threads", [2, 7], indirect=True)


@pytest.mark.parametrize("row", [1, 4095, 4096, 4097, 3 * 4096, LENGTH - 1])
def test_a_time_that_falls_is_found_anywhere(threads, row):
    x, times, places = np.ones(LENGTH), np.arange(LENGTH, dtype=float), np.arange(LENGTH)
    times[row:] -= 1.5
    for by in (None, places < 0):
        with pytest.raises(ValueError, match=f"row {row},"):
            ascan.rolling_sum(x, 0.25, times=times, by=by)
    for allowed in ({"reset": places == row}, {"by": places >= row}):
        assert_same_bits(ascan.rolling_sum(x, 0.25, times=times, **allowed), x)
    times[row] = np.nan
    with pytest.raises(ValueError, match="times"):
        ascan.rolling_sum(x, 0.25, times=times, by=places >= row)


def test_a_reset_excuses_only_its_own_group(threads):
    by, reset = [0, 1, 0], [False, True, False]
    with pytest.raises(ValueError, match="row 2,"):
        ascan.ewm_mean(np.ones(3), halflife=1, times=[5, 1, 2], by=by, reset=reset)


def test_a_push_must_follow_the_earlier_times_of_its_own_groups(threads):
    stream, x = ascan.Stream(ascan.ewm_mean, halflife=1), np.ones(2)
    stream.push(x, times=[1, 9], by=[0, 1])
    assert_same_bits(stream.push(x, times=[2, 9], by=[0, 1]), x)
    with pytest.raises(ValueError, match="row 1,"):
        stream.push(x, times=[3, 4], by=[0, 1])


@pytest.mark.parametrize("groups", [1, 3, 200, 5000])
@pytest.mark.parametrize("step", [1, -1])
def test_the_sort_keeps_each_group_in_order(threads, groups, step):
    keys = np.random.default_rng(0).integers(groups, size=LENGTH)
    x, latest, expected = np.arange(LENGTH, dtype=float), {}, np.empty(LENGTH)
    for at in range(LENGTH)[::step]:
        expected[at] = at + latest.get(keys[at], 0)
        latest[keys[at]] = at
    assert_same_bits(ascan.rolling_sum(x, 2, min_periods=1, by=keys, reverse=step < 0), expected)
