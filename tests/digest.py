"""Prints a hash of the bits of each function's results, to compare builds and CPUs."""

import hashlib
import itertools
import os
import zlib
from functools import cache
from types import SimpleNamespace

import numpy as np
from oracles.catalogue import entry
from oracles.loops import as_accepted
from support import NATIVE, PUBLIC, TILE, TIMES, spelt

import ascan

SHAPES = [(TILE + 77, 1), (TILE + 77, 3), (45, 131)]


def make_input(dtype, shape):
    """From integers and exact operations alone, since libm differs between CPUs."""
    real, imag = np.random.default_rng(0).integers(-(2**40), 2**40, (2, *shape)) / 2**46
    if dtype.kind in "iubmM":
        x = (real * 2**46).astype(np.int64).astype(dtype)
        if dtype.kind in "mM":
            x[-10, -1] = "NaT"
        return x
    x = (1 + real + 1j * imag if dtype.kind == "c" else 1 + real).astype(dtype)
    x[-40, 0], x[-30, 0], x[-20, -1], x[-10, -1] = 0, np.inf, 1000, np.nan
    return x


def inputs(quick):
    """A quick run gives each type one shape, in turn."""
    for k, dtype in enumerate(NATIVE + TIMES):
        for shape in [SHAPES[k % 3]] if quick else SHAPES:
            yield make_input(dtype, shape)


def exact_generator(*labels):
    """It lacks the distributions that need libm, so that an oracle cannot draw from them."""
    integers = np.random.default_rng(zlib.crc32(" ".join(map(str, labels)).encode())).integers

    def random(size=None):
        return integers(2**53, size=size) / 2**53

    def uniform(low, high, size=None):
        return low + (high - low) * random(size)

    return SimpleNamespace(integers=integers, random=random, uniform=uniform)


@cache
def frames(shape, axis):
    places = np.arange(shape[axis])
    reset = np.random.default_rng(1).integers(50, size=shape) == 0
    keys, times = places**2 % 11, places**2 // 4000
    return [{}, {"reset": reset, "nan": "skip"}, {"by": keys, "times": times, "nan": "keep"}]


def share(one, x, turn):
    """An operation's rows, and its axes and frames. To save time, some types take those in turn."""
    every = list(itertools.product((0, 1), range(3)))
    if "times" in one.options and x.dtype != np.float64:  # slow, and done in float64 anyway
        return x if x.dtype == np.float32 else x[-500:], [every[turn % 6]]
    return x, every[turn % 3 :: 3] if x.dtype.kind in "iu" and x.itemsize < 8 else every


def scans(whole):
    for name in PUBLIC:
        one, function = entry(name), getattr(ascan, name)
        if not one.takes(whole.dtype):
            continue
        rng = exact_generator(name, whole.dtype.name, whole.shape)
        apart = exact_generator(name, "variant", whole.dtype.name, whole.shape)
        turn = zlib.crc32(f"{name} {whole.dtype.name}".encode()) + 2 * SHAPES.index(whole.shape)
        x, turns = share(one, as_accepted(name, whole.copy()), turn)
        for axis, k in turns:
            args = dict.fromkeys(one.operands, x[::-1]) | {"x": x, "axis": axis}
            args |= {key: v for key, v in frames(x.shape, axis)[k].items() if key in one.options}
            own = one.own(rng, args)
            # The plain frame keeps its operands: a drawn gate soon forgets, and one near 1 never.
            yield name, function(**spelt(name, args | own if k else own | args))
            if variant := one.variant(apart, args | own):
                yield f"{name}+{next(iter(variant))}", function(**spelt(name, args | own | variant))
            if "window" in own and x.dtype == np.float64 and (axis, k) == (0, turn % 3):
                long = {"window": 3000, "min_periods": 1, "q": 0.3}
                yield name, function(**spelt(name, args | {k: long[k] for k in long.keys() & own}))


def results(x):
    yield from scans(x)
    if x.dtype in NATIVE:
        for name, axis in itertools.product(("sum", "prod"), (0, 1)):
            yield name, getattr(ascan, name)(x, axis)
        for name in ("add", "multiply", "divide") + ("subtract",) * (x.dtype != bool):
            yield name, getattr(ascan, name)(x, x[::-1])


if __name__ == "__main__":
    np.seterr(all="ignore")
    hashes = {}
    for x in inputs(os.environ.get("QUICK")):
        for name, y in results(x):
            y[y != y] = 0  # a NaN's sign and payload are free
            hashes.setdefault(name, hashlib.sha256()).update(y.tobytes())
    for name, digest in sorted(hashes.items()):
        print(name, digest.hexdigest())
