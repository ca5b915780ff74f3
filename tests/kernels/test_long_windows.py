"""The ways that only long lines take give the bits of those that short ones do."""

import numpy as np
import pytest
from support import assert_same_bits, running_on

import ascan

LENGTH = 2**20 + 77


def gappy(*shape):
    x = np.random.default_rng(0).standard_normal(shape)
    return np.where(x > 1.7, np.nan, x)


@pytest.mark.parametrize(
    "options", [{}, {"center": True}, {"exclusive": True, "reverse": True}], ids=str
)
@pytest.mark.parametrize(
    ("shape", "axis"), [((LENGTH,), 0), ((9000, 130), 0), ((130, 9000), 1), ((90, 13000), 0)]
)
def test_in_place(shape, axis, options):
    x = gappy(*shape)
    for data, frame in [(x, {}), (np.ma.masked_invalid(x), {"reset": x < -3})]:
        expected = ascan.rolling_std(data, 37, axis, min_periods=36, **frame, **options)
        same = data.copy()
        assert (
            ascan.rolling_std(same, 37, axis, out=same, min_periods=36, **frame, **options) is same
        )
        assert_same_bits(same, expected)
        assert_same_bits(np.ma.getmaskarray(same), np.ma.getmaskarray(expected))


def test_in_place_beside_an_operand_that_overlaps():
    x = gappy(LENGTH)
    expected = ascan.rolling_cov(x, x[::-1], 5)
    assert_same_bits(ascan.rolling_cov(x, x[::-1], 5, out=x), expected)


@pytest.mark.parametrize(
    "options", [{"center": True}, {"exclusive": True}, {"times": np.arange(LENGTH)}], ids=" ".join
)
def test_large_groups_have_the_bits_that_they_have_alone(options):
    x, keys = gappy(LENGTH), np.minimum(np.arange(LENGTH) ** 2 % 101, 30)
    result = ascan.rolling_mean(x, 150, min_periods=1, by=keys, **options)
    for key in np.unique(keys):
        own = {name: one if np.isscalar(one) else one[keys == key] for name, one in options.items()}
        assert_same_bits(
            result[keys == key], ascan.rolling_mean(x[keys == key], 150, min_periods=1, **own)
        )


@pytest.mark.parametrize("window", [2049, 5000, 30_000, 70_000])
def test_a_long_window_has_its_members(isa, window):
    x = np.random.default_rng(0).integers(-99, 99, 100_000)
    totals = np.concatenate([np.zeros(window), x.cumsum()])
    expected = totals[window:] - totals[:-window]
    assert_same_bits(ascan.rolling_sum(x, window, min_periods=1), expected)
    line = ascan.rolling_var(x / 7, window, min_periods=1)
    with running_on(threads=3):
        assert_same_bits(ascan.rolling_var(x / 7, window, min_periods=1), line)
    columns = np.broadcast_to((x / 7)[:, None], (len(x), 9))
    assert_same_bits(ascan.rolling_var(columns, window, 0, min_periods=1)[:, 8], line)
