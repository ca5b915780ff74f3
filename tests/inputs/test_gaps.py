"""NaN and its like in the types that have no kernels behave as they do among floats."""

import decimal
import itertools

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.lib.tests import test_nanfunctions
from numpy.testing import assert_allclose
from oracles.scans import ARG_SCANS, SCANS

import ascan

KINDS = {
    "longdouble": lambda x: x.astype(np.longdouble),
    "floats": lambda x: x.astype(object),
    "none": lambda x: np.where(np.isnan(x), None, x),
    "na": lambda x: np.where(np.isnan(x), np.array(pd.NA), x),
    "decimal": np.frompyfunc(decimal.Decimal, 1, 1),
}


def as_floats(result):
    return np.array([np.nan if pd.isna(one) else float(one) for one in result.flat]).reshape(
        result.shape
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name, kind in itertools.product(SCANS + ARG_SCANS, KINDS)
        if name != "logcumsumexp" or kind == "longdouble"
    ],
)
def test_as_among_floats(name, kind):
    rng, scan = np.random.default_rng(0), getattr(ascan, name)
    x = rng.integers(1, 4, (7, 5)).astype(float)
    x[rng.random(x.shape) < 0.3] = x[:, 0] = np.nan
    frames = [{}, {"reverse": True}]
    if name in ("cumsum", "cumprod"):
        frames += [{"exclusive": True}, {"include_initial": True, "reverse": True}]
    for axis, nan, frame in itertools.product([0, 1, None], ["propagate", "skip", "keep"], frames):
        expected, given = scan(x, axis, nan=nan, **frame), KINDS[kind](x)
        assert_allclose(as_floats(scan(given, axis, nan=nan, **frame)), expected)
        if axis == 0:
            lazy = scan(da.from_array(given, (2, 3)), axis, nan=nan, **frame)
            assert_allclose(as_floats(lazy.compute(scheduler="sync")), expected)


def nancumsum(x, *args, **options):
    return ascan.cumsum(x, *args, nan="skip", **options)


def nancumprod(x, *args, **options):
    return ascan.cumprod(x, *args, nan="skip", **options)


class TestNumpysOwn(test_nanfunctions.TestNanFunctions_CumSumProd):
    nanfuncs = (nancumsum, nancumprod)

    @pytest.fixture(autouse=True)
    def through_ascan(self, monkeypatch):
        for function in self.nanfuncs:
            monkeypatch.setattr(np, function.__name__, function)

    # A result is an ndarray whatever subclass the input has.
    test_subclass = None
