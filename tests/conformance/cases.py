"""Seeded calls of any operation. A call is a dict of arguments, as in oracles/catalogue.py."""

import zlib

import numpy as np
import pytest
from oracles.catalogue import draw, entry
from oracles.loops import pick
from support import NATIVE, PUBLIC, REGISTERED, TIMES, parameters, spelt

import ascan

each_operation = pytest.mark.parametrize("name", REGISTERED)
each_function = pytest.mark.parametrize("name", PUBLIC)
# The data overflows and holds infinities on purpose. Any other warning is still an error.
ignoring_faults = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

LINES = [((1,), 0), ((11,), 0), ((37,), 0)]
TABLES = [((19, 2), 0), ((3, 26), 1), ((5, 9), 0)]
SHAPES = [*LINES, *TABLES, ((2, 11, 2), 1)]
EMPTY = [((0,), 0), ((0, 3), 0), ((0, 3), 1)]


def each_function_with(option):
    return pytest.mark.parametrize("name", [name for name in PUBLIC if option in parameters(name)])


def call(name, args, **more):
    if through := entry(name).through:
        return through(ascan, **args | more)
    return getattr(ascan, name)(**spelt(name, args | more))


def generator(*labels):
    return np.random.default_rng(zlib.crc32(repr(labels).encode()))


def types(name, among=(*NATIVE, *TIMES)):
    return [dtype for dtype in map(np.dtype, among) if entry(name).takes(dtype)]


def options(name):
    """Those of its signature. Every call has an axis, and `out` has tests of its own."""
    if entry(name).through:
        return sorted(entry(name).options)
    operands = spelt(name, dict.fromkeys(entry(name).operands))
    return [key for key in parameters(name) if key not in (*operands, "axis", "out")]


def is_given(name, args, option):
    default = parameters(name)[option].default if name in PUBLIC else False
    value = args.get(option, default)
    return value is not default and (type(value) is not type(default) or value != default)


def only(name, args, *kept):
    kept = {*kept, "axis", *entry(name).operands, *entry(name).needs}
    kept |= {"times"} if "closed" in kept else set()
    return {key: value for key, value in args.items() if key in kept}


def mix(name, rng, dtypes=("f8",), shapes=SHAPES, masked=False, having=None):
    for _ in range(500):
        args = draw(name, rng, *pick(rng, *shapes), pick(rng, *dtypes), masked)
        if having is None or is_given(name, args, having):
            return args
    pytest.fail(f"no call of {name} has {having}: teach it to the oracle, and draw values for it")


def cases(name, rng, count, dtypes=None, shapes=SHAPES, masked=False):
    """Each option alone, and then `count` random mixes in those of `dtypes` that it takes."""
    for option in options(name):
        yield only(name, mix(name, rng, shapes=shapes, masked=masked, having=option), option)
    dtypes = types(name) if dtypes is None else types(name, dtypes)
    for k in rng.permutation(max(count, len(dtypes)))[:count]:
        yield mix(name, rng, [dtypes[k % len(dtypes)]], shapes, masked)


def rough(args, rng):
    """With values that round at every step, so that another order of steps gives other bits."""
    x = args["x"]
    if x.dtype.kind in "biumM":
        return args
    return args | {"x": (x * rng.uniform(0.99, 1.01, x.shape)).astype(x.dtype)}


def arrays(args):
    """Those that go with the data, which `weights` do not."""
    return {key: value for key, value in args.items() if np.ndim(value) and key != "weights"}
