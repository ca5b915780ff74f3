"""A warning points at the caller's line, by whichever way the call went."""

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import ascan

HUGE = np.full(3, 1e308)
VAST = np.full(3, np.finfo(np.longdouble).max)

CALLS = {
    "plain": lambda: ascan.cumsum(HUGE),
    "options": lambda: ascan.cumsum(HUGE, exclusive=1, initial=1, reset=[0]),
    "list": lambda: ascan.cumprod([1e300, 1e300]),
    "cast": lambda: ascan.cummax(HUGE, dtype="f4"),
    "complex cast": lambda: ascan.cumsum([1j], dtype=float),
    "start value": lambda: ascan.cumsum(np.ones(0, "f2"), initial=1e9, include_initial=True),
    "linrec": lambda: ascan.linrec(2, HUGE),
    "moment": lambda: ascan.cumvar([1e300, -1e300]),
    "stream": lambda: ascan.Stream(ascan.bounded_cumsum, lower=0).push(HUGE),
    "reduction": lambda: ascan.sum(HUGE, 0, keepdims=True),
    "arithmetic": lambda: ascan.divide(HUGE, 0),
    "Python number": lambda: ascan.add(np.ones(3, "f2"), 1e9),
    "longdouble scan": lambda: ascan.cumsum(VAST),
    "longdouble reduction": lambda: ascan.sum(VAST),
    "longdouble arithmetic": lambda: ascan.add(VAST, VAST),
    "masked": lambda: ascan.cumsum(np.ma.array(HUGE, mask=[0, 1, 0])),
    "pandas": lambda: ascan.cumsum(pd.Series(HUGE)),
    "xarray": lambda: ascan.cumsum(xr.DataArray(HUGE)),
    "tensor": lambda: ascan.cumsum(torch.tensor(HUGE)),
    "autograd": lambda: ascan.cumsum(torch.tensor(HUGE, requires_grad=True)),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_warning_points_at_the_caller(name):
    with pytest.warns(RuntimeWarning) as caught:
        CALLS[name]()
    places = [(warning.filename, warning.lineno) for warning in caught]
    assert places == [(__file__, CALLS[name].__code__.co_firstlineno)]


def test_the_other_modes_of_errstate_are_numpys():
    seen = []
    with np.errstate(over="call", invalid="warn", call=lambda kind, flags: seen.append(kind)):  # noqa: SIM117
        with pytest.warns(RuntimeWarning, match="invalid value encountered in cumsum"):
            ascan.cumsum([1e308, 1e308, -np.inf])
    assert seen == ["overflow"]
