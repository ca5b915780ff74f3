"""What the tests share: the types, the ways to run, and comparison of bits."""

import inspect
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import numpy as np

import ascan
from ascan import _core
from ascan._ops.kernel import Kernel
from ascan._ops.registry import OPERATIONS

REGISTERED = list(OPERATIONS)
PUBLIC = [name for name in REGISTERED if hasattr(ascan, name)]

ISAS = ascan.info()["isas"]
# As docs/accuracy.md states them, so that the model does not take them from the core.
OCTET, TILE = 8, 8192

REALS = [np.dtype(t) for t in ("float16", ascan.bfloat16, "float32", "float64")]
COMPLEXES = [np.dtype(t) for t in ("complex64", "complex128")]
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
NATIVE = [*REALS, *COMPLEXES, *INTEGERS, np.dtype(bool)]
# On Windows, and on macOS on Arm, a longdouble is a float64.
THROUGH_NUMPY = [np.dtype(object), *[np.dtype("g")] * (np.dtype("g").itemsize > 8)]
TIMES = [np.dtype(t) for t in ("M8[s]", "m8[ms]")]


@cache
def parameters(name):
    return inspect.signature(getattr(ascan, name)).parameters


def spelt(name, args):
    """The arguments, with `x` under the function's own name for it: the first that is not given."""
    args = dict(args)
    x = args.pop("x")
    return {next(key for key in parameters(name) if key not in args): x} | args


@contextmanager
def running_on(isa=None, threads=None):
    """With `threads`, even tiny arrays take the threaded paths and non-temporal stores."""
    before = _core.get_isa()
    _core.set_isa(isa or before)
    if threads:
        ascan.set_num_threads(threads)
        _core.set_eager(True)
    try:
        yield
    finally:
        _core.set_isa(before)
        if threads:
            ascan.set_num_threads(None)
            _core.set_eager(False)


def kernel_of(name, *parameters, **options):
    operation = OPERATIONS[name]
    return Kernel(operation, **dict(zip(operation.parameters, parameters, strict=False)), **options)


def python(*args, **variables):
    """Runs a fresh interpreter. One that hangs fails the test."""
    env = {k: v for k, v in os.environ.items() if k not in ("ASCAN_ISA", "OMP_NUM_THREADS")}
    if extra := env.get("ASCAN_CHILD_PATH"):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), extra]))
    command = [sys.executable, *args]
    return subprocess.run(command, env=env | variables, capture_output=True, text=True, timeout=200)


def run_python(code, **variables):
    done = python("-c", code, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same_bits(actual, expected):
    """The same type, shape and bits, but for a NaN's sign and payload."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.dtype.kind == "c":
        assert_same_bits(actual.real, expected.real)
        assert_same_bits(actual.imag, expected.imag)
        return
    raw = f"u{actual.itemsize}"
    with np.errstate(invalid="ignore"):
        both_nan = (actual != actual) & (expected != expected)
    wrong = (actual.view(raw) != expected.view(raw)) & ~both_nan
    if wrong.any():
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        raise AssertionError(f"{wrong.sum()} differ; at {at}: {actual[at]!r} != {expected[at]!r}")
