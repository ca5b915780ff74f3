"""Prints a hash of the bits of each function's results, to compare builds and CPUs."""

import hashlib
import itertools
import os

import numpy as np
from oracles import ARG_SCANS, SCANS, accepts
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


def results(x):
    for axis in (0, 1):
        for name in SCANS + ARG_SCANS:
            if accepts(name, x.dtype):
                yield name, getattr(ascan, name)(x, axis)
                yield name, getattr(ascan, name)(x, axis, reset=resets(x), nan="skip")
                yield name, getattr(ascan, name)(x, axis, by=keys(x, axis), nan="keep")
        yield "linrec", ascan.linrec(x[::-1], x, axis)
        yield from steps(x, axis)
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
