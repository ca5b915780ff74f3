"""Stream: the bits of one call however the data is cut, and the life of its state."""

import copy
import os
import subprocess
import sys
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles.scans import SCANS, accepts, exact_data, peak_bytes, rough_data, sprinkle, widen
from support import ISAS, NATIVE, OCTET, TILE, assert_same_bits, running_on

import ascan
from ascan import Stream

NAMES = [*SCANS, "linrec"]
LONG = 2 * TILE + 37
inf, nan = np.inf, np.nan
# Values to sprinkle over the data, and their share of it.
HAZARDS = {
    "none": ([0], 0),
    "zeros": ([0.0, -0.0], 0.3),
    "gaps": ([nan], 0.1),
    "rare": ([inf, -inf, nan], 0.0005),
    "overflow": ([1e308, -1e308, 1e200, 1e-200], 0.01),
    "underflow": ([1e-3, 1e-30, 1e-300, 5e-324], 0.05),
}


def operands_for(name, shape, dtype="f8", hazard="none", seed=0):
    """The arguments of a scan: one array, or linrec's gates and terms."""
    kinds = ["cumprod", "cumsum"] if name == "linrec" else [name]
    if np.dtype(dtype).kind in "iub":
        return [exact_data(kind, shape, dtype, 0, seed) for kind in kinds]
    arrays = [rough_data(kind, shape, dtype, seed + i) for i, kind in enumerate(kinds)]
    with np.errstate(all="ignore"):
        return [sprinkle(x, *HAZARDS[hazard], seed + 2 + i) for i, x in enumerate(arrays)]


def check_cutting(name, operands, cuts, axis=0, reset=None, **options):
    """Compares one call with a stream cut at `cuts`, which count in scan order.

    A push gets `reset` only if one of its flags is set.
    """
    function, n = getattr(ascan, name), operands[-1].shape[axis]
    stream, parts = Stream(function, axis, **options), []
    with np.errstate(all="ignore"):
        expected = function(*operands, axis, reset=reset, **options)
        for low, high in pairwise([0, *sorted(cuts), n]):
            span = range(n - high, n - low) if options.get("reverse") else range(low, high)
            chunks = [x.take(span, axis) if np.ndim(x) else x for x in operands]
            flags = None if reset is None else reset.take(span, axis if reset.ndim > 1 else 0)
            parts.append(stream.push(*chunks, reset=flags if np.any(flags) else None))
    actual = np.concatenate(parts[::-1] if options.get("reverse") else parts, axis)
    assert_same_bits(actual, expected)


# The bits of one call


@st.composite
def cuttings(draw):
    """A shape, its axis, and cuts that favour the edges of groups and tiles."""
    n = draw(st.sampled_from([70, TILE + 70, LONG]))
    layouts = [((n,), 0), ((3, n), -1), ((n, 2), 0), ((n, 9), 0), ((2, n, 2), 1)]
    layouts += [((n, 300), 0), ((40, n), 1)] * (n < TILE)
    edges = st.sampled_from(range(0, n, TILE)) | st.sampled_from(range(0, n, OCTET))
    near = st.builds(lambda edge, by: min(max(edge + by, 0), n), edges, st.integers(-9, 9))
    return *draw(st.sampled_from(layouts)), draw(st.lists(near, min_size=1, max_size=8))


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=100)
@given(cutting=cuttings(), seed=st.integers(0, 2**32))
def test_any_cutting(name, cutting, seed):
    (shape, axis, cuts), rng = cutting, np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    dtype = pick("f4", "f8", "f8", pick(*(t for t in NATIVE if accepts(name, t))))
    operands = operands_for(name, shape, dtype, pick(*HAZARDS), seed)
    if name == "linrec":
        operands[0] = pick(operands[0], operands[0], 0.5, 0.9999, -1.5)
    reset = rng.random(pick(shape, shape[axis])) < pick(0.0002, 0.02, 0.3)
    with running_on(pick(*ISAS), pick(None, 1, 2, 3)):
        check_cutting(
            name,
            operands,
            cuts,
            axis,
            reset=pick(None, reset),
            exclusive=pick(False, True),
            reverse=pick(False, True),
            initial=pick(None, 1, rng.integers(0, 2, np.delete(shape, axis))),
            nan=pick("propagate", "skip", "keep"),
        )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("hazard", HAZARDS)
def test_one_element_at_a_time_across_a_tile_edge(name, hazard, isa):
    cuts = [*range(20), *range(TILE - 20, TILE + 20)]
    for shape in [(TILE + 50,), (TILE + 50, 5)]:
        check_cutting(name, operands_for(name, shape, "f8", hazard), cuts)


@pytest.mark.parametrize("name", NAMES)
def test_large_chunks_on_threads(name, threads):
    for shape, dtype in [((6 * TILE,), "f4"), ((6 * TILE,), "f8"), ((6 * TILE, 3), "f8")]:
        check_cutting(name, operands_for(name, shape, dtype), [3, 2 * TILE + 5, 5 * TILE])


@pytest.mark.parametrize("name", NAMES)
def test_every_type(name, isa):
    types = [t for t in NATIVE if name == "linrec" or accepts(name, t)]
    for dtype, shape, flag in product(types, [(50,), (50, 19)], [False, True]):
        operands = operands_for(name, shape, dtype)
        check_cutting(name, operands, [0, 3, 3, 8, 21, 50], exclusive=flag, reverse=flag)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("source, dtype", [("f8", "f4"), ("f2", "f8"), ("i1", "f4"), (">f8", None)])
def test_dtype(name, source, dtype):
    check_cutting(name, operands_for(name, 50, source), [3, 21], dtype=dtype)


@pytest.mark.parametrize("name", NAMES)
def test_a_reset_in_only_one_push(name, isa):
    operands, cuts = operands_for(name, LONG), [3, 13, 14, TILE - 2, TILE + 3]
    for at, exclusive in product([0, 2, 3, 12, 13, 20, TILE - 3, TILE], [False, True]):
        reset = np.arange(LONG) == at
        check_cutting(name, operands, cuts, reset=reset, exclusive=exclusive, initial=0.3)


@pytest.mark.parametrize(
    "name, run",
    [
        ("cumsum", [-1e308, 0, 1e308, 1e308, -1e308]),
        ("cumprod", [1e-300, 1, 1e200, 1e200, 1e-100]),
        ("cumprod", [1e300, 1, 1e-200, 1e-200, 1e100]),
    ],
)
def test_a_cut_beside_an_intermediate_that_leaves_the_range(name, run, isa):
    for at, cut in product([8, 11, TILE - 2], range(7)):
        x = rough_data(name, at + 50)
        x[at : at + 5] = run
        check_cutting(name, [x], [at + cut])
        check_cutting(name, [np.stack([x, x[::-1], x], 1)], [at + cut])


def test_linrec_takes_broadcast_operands():
    a, b = operands_for("linrec", (50, 9))
    for gate, term in [(a[:1], b), (a[:, :1], b), (a, 1.0), (a[:, :1], b[:1])]:
        stream, parts = Stream(ascan.linrec), []
        for span in (np.s_[:13], np.s_[13:]):
            chunks = [v[span] if np.shape(v)[:1] == (50,) else v for v in (gate, term)]
            parts.append(stream.push(*chunks))
        assert_same_bits(np.concatenate(parts), ascan.linrec(gate, term, 0))


@pytest.mark.parametrize("name", NAMES)
def test_chunks_may_differ_in_layout_and_be_scanned_in_place(name, threads):
    function, operands = getattr(ascan, name), operands_for(name, (60, 5, 4))
    stream, expected = Stream(function), function(*operands, 0)
    for low, order in zip([0, 15, 30, 45], "CFFC", strict=True):
        chunks = [x[low : low + 15].copy(order) for x in operands]
        assert stream.push(*chunks, out=chunks[-1]) is chunks[-1]
        assert_same_bits(chunks[-1], expected[low : low + 15])
        chunks[-1][...] = nan  # the stream must not keep a view of it


# The state


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape, axis", [((50,), 0), ((50, 3), 0), ((2, 50, 3), 1), ((3, 50), -1)])
@pytest.mark.parametrize("exclusive", [False, True])
def test_carry_is_the_unrounded_running_value(name, shape, axis, exclusive):
    function, operands = getattr(ascan, name), operands_for(name, shape, "f4")
    stream, carries = Stream(function, axis, exclusive=exclusive), {}
    assert stream.carry is None
    for low, high in pairwise([0, 5, 16, 16, 50]):
        stream.push(*(x.take(range(low, high), axis) for x in operands))
        carries[high - 1] = stream.carry
    wide = function(*map(widen, operands), axis)
    for last, carry in carries.items():
        assert_array_equal(widen(carry), wide.take(last, axis), strict=True)


def test_carry_starts_as_initial_and_survives_empty_chunks():
    stream, bare = Stream(ascan.cumsum, initial=[0.1, 2]), Stream(ascan.cumsum)
    assert_array_equal(stream.carry, [0.1, 2])
    for each in (stream, bare):
        assert_same_bits(each.push(np.ones((0, 2), "f4")), np.ones((0, 2), "f4"))
    assert_array_equal(stream.carry, [0.1, 2])
    assert_same_bits(bare.push(np.float32([[-0.0, 1]])), np.float32([[-0.0, 1]]))


def test_carry_follows_reverse_reset_and_nan():
    stream = Stream(ascan.cumsum, reverse=True, nan="keep", initial=100)
    assert_array_equal(stream.push([nan, 2, 4]), [nan, 106, 104])
    assert stream.carry == 106
    assert_array_equal(stream.push([1.0, 2, 4], reset=[0, 1, 0]), [3, 2, 110])
    assert stream.carry == 3


def test_carry_may_lie_outside_the_range_of_the_result():
    stream = Stream(ascan.cumsum)
    with np.errstate(over="ignore"):
        assert stream.push(np.float16([60000, 60000])).tolist() == [60000, inf]
    assert float(stream.carry) == 120000
    assert stream.push(np.float16([-60000])).tolist() == [60000]


@pytest.mark.parametrize("name", NAMES)
def test_carry_resumes_a_stream(name):
    function, operands = getattr(ascan, name), operands_for(name, (100, 3))
    first = Stream(function)
    first.push(*(x[:43] for x in operands))
    rest = Stream(function, initial=first.carry).push(*(x[43:] for x in operands))
    assert_allclose(rest, function(*operands, 0)[43:], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8", "u8", "?"])
def test_an_integer_carry_is_wrapped_and_resumes_exactly(name, dtype):
    function, x = getattr(ascan, name), exact_data(name, (40, 3), dtype, 0)
    first, expected = Stream(function, dtype=dtype), function(x, 0, dtype)
    first.push(x[:21])
    assert first.carry.tolist() == expected[20].tolist()
    assert_same_bits(Stream(function, dtype=dtype, initial=first.carry).push(x[21:]), expected[21:])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(50,), (50, 19)])
def test_copy_forks_a_stream(name, shape):
    function, operands = getattr(ascan, name), operands_for(name, shape)
    stream, expected = Stream(function, initial=0.5), function(*operands, 0, initial=0.5)
    unused = copy.copy(stream)
    stream.push(*(x[:13] for x in operands))
    fork = copy.copy(stream)
    copy.copy(stream).push(*(x + 9 for x in operands))
    for each in (stream, fork):
        assert_same_bits(each.push(*(x[13:] for x in operands)), expected[13:])
    assert_same_bits(unused.push(*operands), expected)


# Errors


@pytest.mark.parametrize("scan", [ascan.sum, np.cumsum, "cumsum", None])
def test_only_scans_stream(scan):
    with pytest.raises((TypeError, ValueError)):
        Stream(scan)


@pytest.mark.parametrize("name", ["cumsum", "linrec"])
@pytest.mark.parametrize(
    "error, chunk, options",
    [
        (ValueError, np.ones((4, 3), "f4"), {}),
        (ValueError, np.ones((4, 3), "i8"), {}),
        (ValueError, np.ones((0, 3), "f4"), {}),
        (ValueError, np.ones((4, 2)), {}),
        (ValueError, np.ones((4, 1)), {}),
        (ValueError, np.ones((0, 2)), {}),
        (ValueError, np.ones((4, 3, 1)), {}),
        (ValueError, np.ones(3), {}),
        (ValueError, np.ones((4, 3)), dict(reset=[1, 0])),
        (ValueError, np.ones((4, 3)), dict(out=np.empty((5, 3)))),
        (ValueError, np.ones((4, 3)), dict(out=np.broadcast_to(0.0, (4, 3)))),
        (TypeError, np.ones((4, 3)), dict(out=np.empty((4, 3), int))),
        (FloatingPointError, np.full((LONG, 3), 2e304), {}),
        (RuntimeWarning, np.array([[inf] * 3, [-inf] * 3]), {}),  # warnings are errors here
    ],
)
def test_an_exception_leaves_the_stream_as_it_was(name, error, chunk, options, threads):
    function, x = getattr(ascan, name), rough_data(name, (50, 3))
    gate = [1.0] if name == "linrec" else []
    stream = Stream(function)
    stream.push(*gate, x[:13])
    carry = np.copy(stream.carry)
    with np.errstate(over="raise", invalid="warn"), pytest.raises(error):
        stream.push(*gate, chunk, **options)
    assert_same_bits(stream.carry, carry)
    assert_same_bits(stream.push(*gate, x[13:]), function(*gate, x, 0)[13:])


def test_a_failed_first_push_fixes_neither_type_nor_shape():
    stream = Stream(ascan.cumsum)
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        stream.push(np.full((2, 3), 3e38, "f4"))
    assert stream.carry is None
    assert_same_bits(stream.push([1, 2]), np.array([1, 3]))


@pytest.mark.parametrize("chunk", [np.float64([1e308, 1e308]), np.float32([3e38, 3e38])], ids=str)
def test_an_exclusive_stream_raises_for_an_overflow_once_it_is_shown(chunk):
    stream = Stream(ascan.cumsum, exclusive=True)
    with np.errstate(over="raise"):
        assert_array_equal(stream.push(chunk), [0, chunk[0]])
        assert copy.copy(stream).push(chunk[:1], reset=[1]).tolist() == [0]
        with pytest.raises(FloatingPointError, match="overflow"):
            stream.push(np.zeros_like(chunk))


# Memory


def test_memory_does_not_grow_with_the_pushes():
    stream, chunk, out = Stream(ascan.cumsum), np.ones(100_003), np.empty(100_003)

    def push_many():
        for _ in range(200):
            stream.push(chunk, out=out)

    with running_on(threads=1):
        assert peak_bytes(push_many) < chunk.nbytes
    assert stream.carry == 200 * len(chunk)


SCAN_A_FILE = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (192 << 20, 192 << 20))
import ascan, numpy as np

x = np.memmap(sys.argv[1], np.float32, "r")
try:
    np.empty_like(x)
    sys.exit("the heap limit does not hold")
except MemoryError:
    pass
stream = ascan.Stream(ascan.cumsum)
for start in range(0, len(x), 3_000_001):
    print(stream.push(x[start : start + 3_000_001])[-1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA covers mmap only on Linux")
@pytest.mark.unsanitized
def test_a_file_several_times_the_heap_limit(tmp_path):
    path, n = tmp_path / "sparse.f32", 2**28
    marks = np.arange(0, n, 1_000_003)
    with path.open("wb") as file:
        file.truncate(4 * n)
        for mark in marks:
            file.seek(4 * mark)
            file.write(np.float32(1).tobytes())
    env = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(
        [sys.executable, "-c", SCAN_A_FILE, path], env=env, capture_output=True, text=True
    )
    path.unlink()
    assert child.returncode == 0, child.stderr
    ends = np.arange(0, n, 3_000_001) + 3_000_001
    assert [float(last) for last in child.stdout.split()] == np.searchsorted(marks, ends).tolist()


def test_scalar_operands_fix_no_type():
    stream = Stream(ascan.linrec)
    assert [stream.push(1, 2.0).item(), stream.push(0.5, 2).item()] == [2, 3]


def test_a_plain_chunk_goes_straight_to_the_kernel(monkeypatch):
    monkeypatch.delattr("ascan._adapters.dispatch.scan")
    assert Stream(ascan.cumsum).push(np.ones(3), by=[1, 2, 1]).tolist() == [1, 1, 2]
    with pytest.raises(AttributeError):
        Stream(ascan.cumsum).push(np.ma.ones(3))
