"""Nothing is read or written outside an array, and nothing leaks."""

import ctypes
import functools
import mmap
import sys
import tracemalloc

import numpy as np
import pytest
from oracles.loops import as_accepted
from oracles.scans import ARG_SCANS, SCANS, accepts, exact_data
from support import NATIVE, TILE, assert_same_bits, run_python, running_on

import ascan

PAGE = mmap.PAGESIZE
LIBC = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)


def forbid(address):
    page = ctypes.c_void_p(address), ctypes.c_size_t(PAGE)
    if LIBC:
        assert LIBC.mprotect(*page, 0) == 0
    else:
        assert ctypes.windll.kernel32.VirtualProtect(*page, 1, ctypes.byref(ctypes.c_uint32()))


@functools.cache
def fenced_memory(argument, room):
    """Room between two unreadable pages. Each argument of a call has its own."""
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * PAGE), np.uint8)
    for fence in (0, PAGE + room):
        forbid(memory.ctypes.data + fence)
    return memory[PAGE:-PAGE]


def fenced(argument, values, at_end):
    """A copy of `values` that touches an unreadable page, before its start or after its end."""
    memory = fenced_memory(argument, -(-values.nbytes // PAGE) * PAGE)
    start = memory.size - values.nbytes if at_end else 0
    order = "F" if np.isfortran(values) else "C"
    array = (
        memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape, order=order)
    )
    array[...] = values
    return array


SHAPES = [(1,), (7,), (8,), (33,), (5, 3), (9, 4), (3, 17), (16, 24), (19, 21), (8, 23)]
# Only the chain needs these, and it differs by how the kernels read, not by type.
LONG_SHAPES = [(TILE + 5,), (TILE + 9, 2)]


def calls(x):
    """Yields each kind of call on `x`: the function, its array arguments and the others."""
    for axis in range(x.ndim):
        for reverse in (False, True):
            options = {"axis": axis, "reverse": reverse}
            for name in SCANS + ARG_SCANS:
                if accepts(name, x.dtype):
                    yield name, {"x": x}, options
            yield "cumsum", {"x": x, "reset": x.real > 1}, {"exclusive": True, **options}
            yield "cumsum", {"x": x, "offsets": np.array([0, 1, x.shape[axis]])}, options
            yield "cumsum", {"x": x, "initial": x.take([0], axis).squeeze(axis)}, options
            yield "linrec", {"a": np.ones_like(x), "b": x}, options
            yield "linrec", {"a": np.array(0.5), "b": x}, options
            yield "ffill", {"x": x}, options
            if x.dtype.kind != "c":
                yield "cumstd", {"x": x, "reset": x > 1}, options
                yield "cummean", {"x": x}, options
                yield "bounded_cumsum", {"x": x, "upper": x}, options
                times = np.arange(x.shape[axis])
                yield "rolling_cov", {"x": x, "y": x}, {"window": 3, "center": True, **options}
                yield (
                    "rolling_max",
                    {"x": x, "times": times, "by": times % 2},
                    {"window": 4, **options},
                )
                yield "ewm_mean", {"x": x, "times": times}, {"halflife": 2, **options}
        for name in ("sum", "prod"):
            yield name, {"x": x}, {"axis": axis, "keepdims": True}
    for name in ("add", "multiply", "divide"):
        yield name, {"a": x, "b": x}, {}
        yield name, {"a": x[..., :1], "b": x[:1]}, {}
    yield "add", {"a": x, "b": np.asfortranarray(x)}, {}


def check_fenced_calls(shape, dtype, at_end, threads):
    for name, arrays, options in calls(exact_data("cumsum", shape, dtype)):
        function = getattr(ascan, name)
        arrays = {key: as_accepted(name, np.copy(array)) for key, array in arrays.items()}
        with np.errstate(all="ignore"):
            expected = function(**arrays, **options)
            if name not in ARG_SCANS:
                arrays = {**arrays, "out": np.zeros_like(expected)}
            guarded = {key: fenced(key, array, at_end) for key, array in arrays.items()}
            with running_on(threads=threads):
                assert_same_bits(function(**guarded, **options), expected)


@pytest.mark.parametrize("dtype", NATIVE, ids=str)
@pytest.mark.parametrize(("at_end", "threads"), [(True, None), (True, 1), (False, 1)])
def test_arrays_against_an_unreadable_page(isa, dtype, at_end, threads):
    for shape in SHAPES:
        check_fenced_calls(shape, dtype, at_end, threads)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize("at_end", [True, False])
def test_long_lines_against_an_unreadable_page(isa, dtype, at_end):
    for shape in LONG_SHAPES:
        check_fenced_calls(shape, dtype, at_end, threads=2)


LEAK_CHECK = """
import ctypes, gc, resource, sys
import numpy as np, ascan

x, out, wide = np.full(20, 1e308), np.empty(20), np.ones((3, 2000), np.float32)
flags, bounds = x < 0, np.array([0, 5, 20])
stream = ascan.Stream(ascan.ffill)
calls = [
    lambda: ascan.cummax(x), lambda: ascan.cumargmin(x), lambda: ascan.cummin(x, out=out),
    lambda: ascan.cumsum(wide), lambda: ascan.cumsum(wide.T), lambda: ascan.sum(wide),
    lambda: ascan.cummax(x, reset=flags, initial=1), lambda: ascan.cummax(x, offsets=bounds),
    lambda: ascan.linrec(0.25, x), lambda: ascan.Stream(ascan.cummax).push(x),
    lambda: ascan.subtract(x, x), lambda: ascan.divide(x, 2, out=out),
    lambda: ascan.ffill(x, limit=np.int8(2)), lambda: ascan.cumcount(x), lambda: stream.push(x),
    lambda: ascan.bounded_cumsum(bounds, lower=[0, 1, 2], upper=2**62, initial=1.0),
    lambda: ascan.linrec(x[::-1], flags, out=x.copy(), dtype="f8"),
    lambda: ascan.prod(flags, 0, "?"),
    lambda: ascan.cummin(out, out=out[::-1]), lambda: ascan.cummax(x, include_initial=True),
    lambda: ascan.rolling_max(x, 2.5, times=x, reset=flags), lambda: ascan.ewm_mean(x, span=2),
]
# These fail: inside the core, and at its door.
refused = [
    lambda: ascan.bounded_cumsum(x, lower=1, upper=0), lambda: ascan.cumsum(bounds, initial=10**30),
    lambda: ascan.cumsum(x, offsets=bounds[:2]), lambda: ascan.cumsum(x, dtype="no type"),
    lambda: ascan.cumsum(x, reset=[[1], []]), lambda: stream.push(wide),
    lambda: ascan.cumsum(x), lambda: ascan.cumsum(x, out=out), lambda: ascan.sum(x),
    lambda: ascan.add(x, x), lambda: ascan.add(x, x[:3]), lambda: ascan.cumsum(x, 5),
    lambda: ascan.cumsum(x, nan=[]), lambda: ascan.cumsum(x, out=flags),
]
watched = [x, out, wide, flags, bounds, x.dtype, wide.dtype, np.dtype(np.intp), None, True, False]

class Mallinfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]

def memory():
    # On Linux, ru_maxrss starts from the parent's peak, under which a leak would hide.
    if mallinfo := getattr(ctypes.CDLL(None), "mallinfo2", None):
        mallinfo.restype = Mallinfo
        counts = mallinfo().counts
        return counts[4] + counts[7]  # hblkhd and uordblks: the bytes in use
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024)

def run(total):
    for _ in range(total // len(calls + refused)):
        for call in calls:
            call()
        for call in refused:
            try:
                call()
            except (ValueError, TypeError, FloatingPointError):
                continue
            sys.exit(f"the call on line {call.__code__.co_firstlineno} was not refused")
    used = memory()
    gc.collect()  # also empties the interpreter's free lists
    return np.array([sys.getallocatedblocks(), used, *map(sys.getrefcount, watched)])

np.seterr(all="raise")
run(2000)
before = run(2000)
print(*(run(100_000) - before))
"""


@pytest.mark.unsanitized
@pytest.mark.skipif(not LIBC, reason="asks the C library how much memory is in use")
def test_a_hundred_thousand_calls_leak_nothing():
    """One leak in any call would show 3,000 times."""
    blocks, grown, *references = map(int, run_python(LEAK_CHECK).split())
    assert blocks < 100
    assert grown < (50_000 if hasattr(LIBC, "mallinfo2") else 200_000)
    assert max(map(abs, references)) < 20


PEAK_CHECK = """
import re, numpy as np, ascan

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024

x, out = np.ones(2**24, np.float32), np.ones(2**24, np.float64)
before = peak()
for shape in [(-1,), (4096, -1), (-1, 4), (-1, 32), (16, 16, -1)]:
    for axis in range(len(shape)):
        ascan.cumsum(x.reshape(shape), axis, out=out.reshape(shape), exclusive=True)
        ascan.linrec(0.5, x.reshape(shape), axis, out=out.reshape(shape))
        ascan.cumstd(x.reshape(shape), axis, out=out.reshape(shape), reset=[0])
        same = out.reshape(shape)
        ascan.bounded_cumsum(same, axis, out=same, upper=x.reshape(shape))
        ascan.rolling_std(x.reshape(shape), 3000, axis, out=same)
ascan.rolling_mean(out, 20, out=out)
ascan.rolling_mean(out.reshape(-1, 128), 20, 1, out=out.reshape(-1, 128))
ascan.cumsum(x.reshape(4096, -1).T, out=out)
ascan.sum(x.reshape(4096, -1).T)
ascan.add(x, x[::-1], out=out)
print(peak() - before)
"""


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_extra_memory_is_under_16_mib():
    assert int(run_python(PEAK_CHECK)) < 16 << 20


def test_a_column_beside_out_is_not_copied():
    table = np.ones((2**18, 2))
    tracemalloc.start()
    try:
        ascan.cumsum(table[:, 0], out=table[:, 1])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**16
    assert table[-1].tolist() == [1, 2**18]
