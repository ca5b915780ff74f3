"""Lags, from the list of each run's rows, and data for them."""

import numpy as np

from oracles import windows
from oracles.loops import pick
from oracles.scans import round_once, widen

LAGS = ["shift", "diff"]


def partners(shape, axis, periods, reset=False, offsets=None, by=None):
    """For each element, the index of its partner along the axis, or -1."""
    if np.ndim(reset) == 1:
        reset = np.moveaxis(np.array(reset, ndmin=len(shape)), -1, axis)
    resets = np.moveaxis(np.broadcast_to(reset, shape), axis, -1)
    found = np.full(resets.shape, -1)
    for line in np.ndindex(resets.shape[:-1]):
        for run in windows.runs(shape[axis], False, resets[line].tolist(), offsets, by):
            for place, row in enumerate(run):
                if 0 <= place - periods < len(run):
                    found[line][row] = run[place - periods]
    return np.moveaxis(found, -1, axis)


def lagged(name, x, axis=0, periods=1, fill_value=None, **frame):
    rows = partners(x.shape, axis, periods, **frame)
    own, mask, is_nullable = np.ma.getdata(x), np.ma.getmaskarray(x), np.ma.isMaskedArray(x)
    own = own.astype(own.dtype.newbyteorder("=")) if own.dtype.kind != "V" else own
    y, missing = (np.take_along_axis(one, rows, axis) for one in (own, mask))
    y[rows < 0] = np.zeros((), y.dtype) if fill_value is None else fill_value
    missing[rows < 0] = fill_value is None
    if name == "diff":
        missing |= mask
        if x.dtype.kind in "biu":
            exact = own.astype(object) - y.astype(object)
            y = np.where(missing, 0, exact).astype(np.int64 if is_nullable else float)
        else:
            y = own - y if x.dtype.kind in "mM" else round_once(widen(own) - widen(y), own.dtype)
    if is_nullable:
        return np.ma.array(y, mask=missing)
    if fill_value is None:
        y = y.astype(float) if y.dtype.kind in "biu" else y
        y[missing] = {"m": "NaT", "M": "NaT", "c": complex(np.nan, np.nan)}.get(
            y.dtype.kind, np.nan
        )
    return y


def draw_values(rng, shape, dtype):
    """Integers that float64 holds."""
    x = windows.draw_values(rng, shape, dtype)
    if dtype.kind == "c":
        x.imag = rng.standard_normal(shape)
    return x >> 12 if dtype.kind in "iu" and dtype.itemsize == 8 else x


def draw_own(name, rng, x):
    own = {"periods": pick(rng, 1, 1, 2, 3, 9, 0, -1, -1, -4, 10**18, -(10**18))}
    if name == "shift" and pick(rng, False, True):
        is_time = x.dtype.kind in "mM"
        own["fill_value"] = np.array(7).astype(x.dtype)[()] if is_time else pick(rng, 0, 1)
    return own
