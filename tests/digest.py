"""Prints a hash of the bits of each function's results, to compare builds and CPUs."""

import hashlib
import itertools
import os

import numpy as np
from oracles.scans import ARG_SCANS, SCANS, accepts
from support import NATIVE, TILE

import ascan


def make_input(dtype, shape):
    """From integers and exact operations alone, since libm differs between CPUs."""
    real, imag = np.random.default_rng(0).integers(-(2**40), 2**40, (2, *shape)) / 2**46
    if dtype.kind in "iub":
        return (real * 2**46).astype(np.int64).astype(dtype)
    x = (1 + real + 1j * imag if dtype.kind == "c" else 1 + real).astype(dtype)
    x[-40, 0], x[-30, 0], x[-20, -1], x[-10, -1] = 0, np.inf, 1000, np.nan
    return x


def resets(x):
    """In float64, since releases of ml_dtypes differ in how they compare with a Python float."""
    return x.real.astype(float) < 0.985


def keys(x, axis):
    return np.arange(x.shape[axis]) ** 2 % 11


def steps(x, axis):
    for segments in ({}, {"reset": resets(x)}, {"by": keys(x, axis)}):
        yield "ffill", ascan.ffill(x, axis, limit=2, **segments)
        yield "cumcount", ascan.cumcount(x, axis, **segments)
        if x.dtype.kind != "c":
            for name in ("cummean", "cumvar", "cumstd"):
                yield name, getattr(ascan, name)(x, axis, nan="skip", **segments)
            yield "bounded_cumsum", ascan.bounded_cumsum(x, axis, upper=99, **segments)
    yield "linrec", ascan.linrec(0.75, x, axis, reverse=True)


def statistics(x, axis):
    times = np.arange(x.shape[axis]) ** 2 // 4000
    for frame in ({}, {"by": keys(x, axis), "times": times}):
        yield "rolling_std", ascan.rolling_std(x, 20, axis, min_periods=2, **frame)
        yield "ewm_std", ascan.ewm_std(x, axis, halflife=3.3, **frame)
    if x.dtype == np.float64:
        yield "rolling_mean", ascan.rolling_mean(x, 3000, axis, min_periods=1, reset=resets(x))
        yield "rolling_corr", ascan.rolling_corr(x, x[::-1], 7, axis)
        yield "ewm_mean", ascan.ewm_mean(x, axis, span=9, adjust=False)
        yield "ewm_corr", ascan.ewm_corr(x, x[::-1], axis, com=5)
    yield "rolling_max", ascan.rolling_max(x, 5, axis, x.dtype, min_periods=1)


def results(x):
    for axis in (0, 1):
        for name in SCANS + ARG_SCANS:
            if accepts(name, x.dtype):
                yield name, getattr(ascan, name)(x, axis)
                yield name, getattr(ascan, name)(x, axis, reset=resets(x), nan="skip")
                yield name, getattr(ascan, name)(x, axis, by=keys(x, axis), nan="keep")
        yield "linrec", ascan.linrec(x[::-1], x, axis)
        yield from steps(x, axis)
        if x.dtype.kind != "c" and x.itemsize >= 4:
            yield from statistics(x, axis)
        yield "sum", ascan.sum(x, axis)
        yield "prod", ascan.prod(x, axis)
    for name in ("add", "multiply", "divide"):
        yield name, getattr(ascan, name)(x, x[::-1])


if __name__ == "__main__":
    np.seterr(all="ignore")
    hashes = {}
    cases = list(itertools.product(NATIVE, [(TILE + 77, 1), (TILE + 77, 3), (45, 131)]))
    # A quick run gives each type one shape, in turn.
    for dtype, shape in (
        [cases[3 * k + k % 3] for k in range(len(NATIVE))] if os.environ.get("QUICK") else cases
    ):
        for name, y in results(make_input(dtype, shape)):
            y[y != y] = 0  # a NaN's sign and payload are free
            hashes.setdefault(name, hashlib.sha256()).update(y.tobytes())
    for name, digest in hashes.items():
        print(name, digest.hexdigest())
