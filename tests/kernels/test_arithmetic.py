"""add, subtract, multiply and divide, against NumPy's ufuncs and against exact arithmetic."""

import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from oracles.scans import BFLOAT16, peak_bytes, sprinkle, widen
from support import COMPLEXES, NATIVE, REALS, assert_same_bits, running_on

import ascan

NAMES = ["add", "subtract", "multiply", "divide"]
RAGGED = [*range(1, 36), 63, 65, 127, 129, 1023, 2049, 4099]
each_name = pytest.mark.parametrize("name", NAMES)


def each_type(dtypes):
    return pytest.mark.parametrize("dtype", dtypes, ids=str)


def data(shape, dtype, seed=0):
    """Integers from the whole range, or floats that round in every operation."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    real, imag = 10 * rng.standard_normal((2, *shape))
    return np.asarray(real + 1j * imag if dtype.kind == "c" else real).astype(dtype)


def assert_agrees(name, actual, expected):
    """NumPy's bits; for complex products and quotients, its values to a few ulp."""
    assert type(actual) is type(expected)
    if expected.dtype.kind != "c" or name in ("add", "subtract"):
        assert_same_bits(actual, expected)
        return
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    a, e, finite = widen(actual), widen(expected), np.isfinite(expected)
    assert np.array_equal(np.isfinite(a), finite)
    assert (abs(a[finite] - e[finite]) <= 6 * np.finfo(actual.dtype).eps * abs(e[finite])).all()


def check(name, a, b, **options):
    """ascan gives NumPy's result, or refuses as NumPy does."""
    try:
        with np.errstate(all="ignore"):
            try:
                expected = getattr(np, name)(a, b, **options)
            except (TypeError, OverflowError) as error:
                with pytest.raises(TypeError if isinstance(error, TypeError) else OverflowError):
                    getattr(ascan, name)(a, b, **options)
            else:
                assert_agrees(name, getattr(ascan, name)(a, b, **options), expected)
    except BaseException:
        print(f"{name}({a!r}, {b!r}, **{options})")
        raise


def check_out(name, build):
    """`build()` gives `(a, b, out, memory)`. All of the memory ends as NumPy leaves it."""
    a, b, out, expected = build()
    with np.errstate(all="ignore"):
        getattr(np, name)(np.copy(a), np.copy(b), out=out)
        a, b, out, actual = build()
        assert getattr(ascan, name)(a, b, out=out) is out
    assert_agrees(name, actual, expected)


def layouts(x):
    """The values of a 3-D array, laid out in memory in several ways."""
    yield x.copy()
    yield np.asfortranarray(x)
    yield x.transpose(1, 2, 0).copy().transpose(2, 0, 1)
    yield x[::-1, :, ::-1].copy()[::-1, :, ::-1]
    yield x.repeat(3, 2)[..., ::3]
    yield np.concatenate([x, x], 2)[..., : x.shape[2]]
    if x.dtype != BFLOAT16:
        yield x.astype(x.dtype.newbyteorder())
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    unaligned[...] = x
    yield unaligned


def reported(name, a, b, **options):
    """The floating-point errors that a call reports."""
    seen = set()
    with np.errstate(all="call", under="ignore", call=lambda kind, _: seen.add(kind.split()[0])):
        getattr(ascan, name)(a, b, **options)
    return seen


# Types


@each_name
def test_every_pair_of_types(name, isa):
    for left, right in itertools.product(NATIVE, repeat=2):
        check(name, data((3, 37), left), data((37,), right, 1))


@each_name
@pytest.mark.parametrize(
    "scalar", [True, 3, -3, 300, 2**40, 2**63, 2**70, 0.1, -0.0, 1e10, np.nan, 0.1 + 2j], ids=repr
)
def test_python_scalars(name, scalar):
    for dtype in NATIVE:
        check(name, data((21,), dtype), scalar)
        check(name, scalar, data((21,), dtype))


@each_name
def test_numpy_scalars_and_zero_rank_arrays(name):
    for left, right in itertools.product(NATIVE, repeat=2):
        check(name, data((21,), left), data((), right, 1)[()])
        check(name, data((), left, 1), data((21,), right))


@each_name
def test_scalars_and_sequences_alone(name):
    operands = [True, 7, 0.1, 2j, np.int8(5), np.float32(0.3), np.array(3.0), [1, 2], [[0.5], [3]]]
    for a, b in itertools.product(operands, repeat=2):
        check(name, a, b)


@each_name
def test_dtype_casts_the_operands_first(name):
    for source, target in itertools.product(NATIVE, repeat=2):
        check(name, data((2, 19), source), data((19,), source, 1), dtype=target)
        check(name, data((19,), source), 3, dtype=target)
        check(name, 0.1, data((19,), source), dtype=target)


@each_name
def test_other_types_go_through_numpy(name):
    spans, days = np.array([4, 6], "m8[D]"), np.array(["2024-02-28", "2025-01-01"], "M8[D]")
    thirds, fractions = np.array([1, 2], np.longdouble) / 3, np.array([Fraction(1, 3), 2**70])
    cases = [(thirds, 7), (np.ones(2, "f4"), thirds), (fractions, 3)]
    cases += {
        "add": [(days, spans)],
        "subtract": [(days, days[::-1])],
        "multiply": [(spans, 3)],
        "divide": [(spans, spans[::-1]), (spans, 2)],
    }[name]
    for a, b in cases:
        expected = getattr(np, name)(a, b)
        np.testing.assert_array_equal(getattr(ascan, name)(a, b), expected, strict=True)
        out = np.empty_like(expected)
        assert getattr(ascan, name)(a, b, out) is out
        np.testing.assert_array_equal(out, expected)


def test_any_nonzero_byte_is_true(isa):
    a = np.arange(256, dtype=np.uint8).view(bool)
    truth = np.arange(256) != 0
    assert_same_bits(ascan.add(a, np.int16(1)), truth + np.int16(1))
    assert np.array_equal(ascan.multiply(a, a[::-1]), truth & truth[::-1])


# Values


@each_name
@each_type(REALS[:2])
def test_every_half_bit_pattern(name, dtype, isa):
    every = np.arange(2**16, dtype=np.uint16).view(dtype)
    info = ml_dtypes.finfo(dtype)
    few = np.array([3, -0.1, 1 + float(info.eps), info.smallest_subnormal, info.max], dtype)
    check(name, every, np.random.default_rng(0).permutation(every))
    check(name, every, np.roll(every, 1))
    check(name, every, few[:, None])
    check(name, few[:, None], every)
    check(name, every, np.float64(1))


@each_name
@each_type(REALS)
def test_special_values(name, dtype, isa):
    info = ml_dtypes.finfo(dtype)
    x = np.array([0, info.smallest_subnormal, info.tiny, 0.5, 1, 3, info.max, np.inf, np.nan])
    x = np.concatenate([x, -x]).astype(dtype)
    check(name, x[:, None], x)
    check(name, x.repeat(len(x)), np.tile(x, len(x)))


@each_name
@each_type(REALS[2:])
def test_random_bit_patterns(name, dtype, isa):
    check(name, *data((2, 20_000), f"u{dtype.itemsize}").view(dtype))


@each_name
def test_integer_extremes(name, isa):
    for dtype in (t for t in NATIVE if t.kind in "iu"):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        x = np.array([low, low + 1, max(low, -1), 0, 1, 2, high // 2 + 1, high - 1, high], dtype)
        check(name, x[:, None], x)


@each_type(REALS[2:])
def test_division_uses_no_reciprocal(dtype, isa):
    whole = np.arange(1, 101, dtype=dtype)
    assert_same_bits(ascan.divide(49 * whole, 49.0), whole)
    table = whole[:, None] * whole
    assert (ascan.divide(table, whole) == whole[:, None]).all()
    assert (ascan.divide(table, whole[:, None]) == whole).all()


def assert_near_exact(name, a, b):
    """Each result is within 4 ulp of the exact one's modulus, and none raises an error."""
    with np.errstate(all="raise", under="ignore"):
        actual = getattr(ascan, name)(a, b)
    assert actual.dtype == a.dtype
    assert np.isfinite(actual).all()
    info = np.finfo(a.dtype)
    eps, least = Fraction(float(info.eps)), Fraction(float(info.smallest_subnormal))
    for row in zip(*(v.tolist() for v in np.broadcast_arrays(a, b, actual)), strict=True):
        (p, q), (r, s), (x, y) = ((Fraction(z.real), Fraction(z.imag)) for z in row)
        if name == "divide":
            r, s = r / (r * r + s * s), -s / (r * r + s * s)
        real, imag = p * r - q * s, p * s + q * r
        bound = 16 * (eps**2 * (real**2 + imag**2) + least**2)
        assert (x - real) ** 2 + (y - imag) ** 2 <= bound, row


@pytest.mark.parametrize("name", ["multiply", "divide"])
@each_type(COMPLEXES)
def test_complex_accuracy(name, dtype, isa):
    a, b = data((2, 101), dtype)
    assert_near_exact(name, a, b)
    assert_near_exact(name, a, b[0])
    assert_near_exact(name, a, a.conj())


@pytest.mark.parametrize("scale", ["large", "small", "largest", "subnormal", "lopsided"])
@each_type(COMPLEXES)
def test_complex_quotients_are_scaled(scale, dtype, isa):
    info = np.finfo(dtype)
    large, small = 2.0 ** (info.maxexp * 3 // 4), 2.0 ** (info.minexp * 3 // 4)
    real, imag = {
        "large": (large, large),
        "small": (small, small),
        "largest": (float(info.max),) * 2,
        "subnormal": (64 * float(info.smallest_subnormal),) * 2,
        "lopsided": (large, small),
    }[scale]
    rng = np.random.default_rng(0)
    parts = rng.uniform(0.5, 1, (2, 37, 2)) * rng.choice([-1, 1], (2, 37, 2)) * [real, imag]
    a, b = parts.astype(info.dtype).view(dtype)[..., 0]
    assert_near_exact("divide", a, b)
    assert_near_exact("divide", a, b[0])
    assert_near_exact("divide", a, parts[1, :, ::-1].astype(info.dtype).view(dtype)[..., 0])
    assert_near_exact("divide", a, np.array(2 + 2j, dtype))


@each_type(COMPLEXES)
def test_complex_division_by_zero_and_infinity(dtype, isa):
    a = np.array([1 + 2j, -1, 3j, 0], dtype)[:, None]
    b = np.array([0, np.inf, complex(1, -np.inf), np.nan], dtype)
    with np.errstate(all="ignore"):
        actual, expected = ascan.divide(a, b), a / b
    np.testing.assert_array_equal(actual.view(a.real.dtype), expected.view(a.real.dtype))


# Shapes and layouts


@pytest.mark.parametrize("shape", [(58, 192), (2, 192), (40, 200), (2, 200), (400, 16)], ids=str)
@each_type(["float32", "float16", "int32", "int16"])
def test_a_matrix_and_a_row(shape, dtype, isa):
    matrix, row = data(shape, dtype), data(shape[1:], dtype, 1)
    for name in NAMES:
        check(name, matrix, row)
        check(name, row, matrix)


@each_type(NATIVE)
def test_every_kind_of_broadcast(dtype, isa):
    names = itertools.cycle([*NAMES, "subtract"])
    for width in (1, 2, 3, 7, 16, 17, 70):
        full = (3, 41, width)
        shapes = [tuple(np.where(keep, full, 1)) for keep in itertools.product([1, 0], repeat=3)]
        for left, right in [*((full, s) for s in shapes), *zip(shapes, shapes[::-1], strict=True)]:
            a, b, name = data(left, dtype), data(right, dtype, 1), next(names)
            check(name, a, b)
            check(name, b, a)


@settings(max_examples=300)
@given(
    shapes=mutually_broadcastable_shapes(num_shapes=2, max_dims=5, min_side=0, max_side=9),
    name=st.sampled_from(NAMES),
    dtypes=st.tuples(st.sampled_from(NATIVE), st.sampled_from(NATIVE)),
    count=st.sampled_from([None, 1, 3]),
)
def test_broadcastable_shapes(shapes, name, dtypes, count):
    with running_on(threads=count):
        check(name, *map(data, shapes.input_shapes, dtypes, [0, 1]))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((70_001,), (70_001,)),
        ((70_001,), ()),
        ((20_001, 3), (3,)),
        ((9001, 7), (9001, 1)),
        ((3, 20_001), (20_001,)),
        ((3, 20_001), (3, 1)),
        ((301, 1), (1, 203)),
        ((11, 1001, 5), (11, 1, 5)),
    ],
    ids=str,
)
def test_many_tiles(left, right, threads):
    for first, second in [("f4", "f4"), ("f2", "f2"), ("i1", "i1"), ("i2", "f8"), ("c8", "c8")]:
        a, b = data(left, first), data(right, second, 1)
        check("subtract", a, b)
        check("divide", b, a)


@each_type(["float32", "float16", "int8", "complex128"])
def test_ragged_ends_write_nothing_beyond_out(dtype, isa, threads):
    for n in RAGGED:
        memory, (a, b) = np.full(n + 80, 7, dtype), data((2, n), dtype)
        expected, at = memory.copy(), np.s_[n % 7 + 1 :]
        np.subtract(a, b, out=expected[at][:n])
        ascan.subtract(a, b, out=memory[at][:n])
        assert_same_bits(memory, expected)


@each_type(["float16", "uint8", "float64", "complex64"])
def test_in_place_at_any_alignment(dtype, isa):
    """The first and the last vector overlap the aligned ones."""
    size = np.dtype(dtype).itemsize
    for start, n in itertools.product(range(0, 64, 3), [7, 64, 65, 150]):

        def build(start=start, n=n):
            memory = np.zeros(n * size + 128, np.uint8)
            a = memory[start : start + n * size].view(dtype)
            a[...], b = data((2, n), dtype)
            return a, b, a, memory

        check_out("subtract", build)


def test_every_product_of_bytes(isa):
    for dtype in ("int8", "uint8"):
        values = np.arange(256).astype(dtype)
        check("multiply", values[:, None], values)


@pytest.mark.parametrize("n", [70_001, 2**22 + 5])
def test_long_dense_operands(n, isa):
    """Long enough for blocks that need no buffer, and then for prefetching."""
    a, b = data((2, n), "int8")
    check_out("add", lambda: (a, b, *[np.zeros(n, "int8")] * 2))


@each_type([np.dtype(t) for t in ("float32", BFLOAT16, "int16", "complex128")])
def test_odd_layouts(dtype, isa):
    x, y = data((2, 3, 5, 37), dtype)
    for a, b in itertools.product(layouts(x), layouts(y)):
        check("subtract", a, b)
        check("divide", a[:, :1], b[..., :1])
    for a, out in itertools.product(layouts(x), layouts(y)):
        out[...] = 0
        assert ascan.subtract(a, y[0], out=out) is out
        assert_same_bits(out.astype(dtype), x - y[0])


def test_read_only_and_repeating_operands(threads):
    windows = np.lib.stride_tricks.sliding_window_view(data((400,), "f4"), 9)
    check("subtract", windows, np.broadcast_to(windows[0], windows.shape))
    check("divide", np.broadcast_to(np.float32(3), windows.shape), np.broadcast_to(7, (9,)))


def test_high_rank():
    check("subtract", data((2, 1) * 6, "f4"), data((1, 2) * 6, "f4", 1))
    check("subtract", data((3,), "f4").reshape((3,) + (1,) * 63), data((2,), "f4", 1))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_results_keep_the_memory_order(order):
    x = data((4, 5, 6), "f4").transpose(order)
    others = [x, 2, x[0, 0], x[:, :1, :1], x[:1], x.astype("f8"), np.ascontiguousarray(x)]
    for a, b in itertools.product([x, x[::-1, ::-1, ::-1]], others):
        assert ascan.add(a, b).strides == np.add(a, b).strides
        assert ascan.add(b, a).strides == np.add(b, a).strides


def test_strides_beyond_32_bits(tmp_path):
    step = 2**31 + 64
    memory = np.memmap(tmp_path / "sparse", np.int8, "w+", shape=2 * step + 2)
    x = np.ndarray((3, 2), np.int8, memory, strides=(step, 1))
    x[...] = [[1, 2], [10, 20], [100, 50]]
    ascan.add(x, np.array([1, 2], np.int8), out=x)
    assert x.tolist() == [[2, 4], [11, 22], [101, 52]]


# out=


@each_name
def test_out_of_another_type_gets_the_cast_result(name):
    for source, target in itertools.product(NATIVE, repeat=2):
        a, b = data((3, 19), source), data((19,), source, 1)
        expected, out = np.zeros((2, 3, 19), target)
        with np.errstate(all="ignore"):
            try:
                getattr(np, name)(a, b, out=expected)
            except TypeError:
                with pytest.raises(TypeError):
                    getattr(ascan, name)(a, b, out=out)
                assert not out.any()
                continue
            assert getattr(ascan, name)(a, b, out=out) is out
        if source.kind == "c":
            out, expected = out.astype(np.complex64), expected.astype(np.complex64)
        assert_agrees(name, out, expected)


def test_out_with_dtype():
    (a, b), out = data((2, 50), "f8"), np.empty(50)
    assert ascan.divide(a, b, out, dtype="f4") is out
    assert_same_bits(out, np.divide(a, b, dtype="f4").astype("f8"))


OVERLAPS = {
    "out is a": lambda m: (m[0], m[1], m[0]),
    "out is b": lambda m: (m[0], m[1], m[1]),
    "out is both": lambda m: (m, m, m),
    "ahead": lambda m: (m.ravel()[:-1], m.flat[5], m.ravel()[1:]),
    "behind": lambda m: (m.flat[5], m.ravel()[1:], m.ravel()[:-1]),
    "between": lambda m: (m.ravel()[:-2], m.ravel()[2:], m.ravel()[1:-1]),
    "reversed": lambda m: (m, m[::-1, ::-1, ::-1], m),
    "transposed": lambda m: (m[0], m[0].T, m[0]),
    "interleaved": lambda m: (m[..., ::2], m[..., 1::2], m[..., ::2]),
    "own row": lambda m: (m, m[0, 0], m),
    "own column": lambda m: (m[..., :1], m, m),
    "own last column": lambda m: (m, m[..., -1:], m),
    "own element": lambda m: (m, m[0, 0, 0, ...], m),
    "own row and column": lambda m: (m[0, :, :1], m[0, 0], m[0]),
    "own bytes": lambda m: (m.ravel().view("i1")[: m.size], m.flat[5], m.ravel()),
}


@pytest.mark.parametrize("overlap", OVERLAPS)
def test_out_overlapping_the_operands(overlap, threads):
    for name, dtype in [("subtract", "i4"), ("divide", "f8"), ("add", "f2"), ("divide", "c16")]:
        x = data((2, 102, 102), dtype)
        check_out(name, lambda x=x: (*OVERLAPS[overlap](memory := x.copy()), memory))


@pytest.mark.parametrize(
    ("left", "right"), [((), ()), ((7,), ()), ((7,), (7,)), ((50, 1), (1,)), ((50, 1), (7,))]
)
def test_out_larger_than_the_operands(left, right, threads):
    a, b = data(left, "f4"), data(right, "f4", 1)
    for dtype, order in itertools.product(["f4", "f8"], "CF"):
        out = np.zeros((3, 50, 7), dtype, order)
        assert ascan.subtract(a, b, out=out) is out
        assert_same_bits(out, np.broadcast_to(a - b, out.shape).astype(dtype))


def test_out_of_rank_zero_or_empty():
    out = np.zeros(())
    assert ascan.add(1, 2.5, out) is out
    assert out == 3.5
    out = np.zeros((0, 3))
    assert ascan.divide(np.ones(3), 0, out) is out


def test_no_operand_is_expanded_or_converted_whole():
    x = np.ones((2**10, 2**7, 8), np.float32)
    out = np.empty_like(x)
    cases = [(x, 2), (x, x[0, 0]), (x[..., :1], x), (x, x[:, :1]), (x[:, :1, :1], x[0])]
    cases += [(x.astype(t), x) for t in ("f2", "i2", "f8", ">f4")]
    cases += [(np.asfortranarray(x), x[::-1, :, ::-1]), (out, out), (out, x[0, 0])]
    for a, b in cases:
        assert peak_bytes(lambda a=a, b=b: ascan.add(a, b, out=out)) < x.nbytes / 8
        size = np.add(a, b).nbytes
        assert peak_bytes(lambda a=a, b=b: ascan.add(a, b)) < size + x.nbytes / 8


# Floating-point errors


@each_type(REALS)
def test_errors_are_reported_from_any_place(dtype, isa, threads):
    top = ml_dtypes.finfo(dtype).max
    cases = [
        ("add", top, top, "overflow"),
        ("subtract", -top, top, "overflow"),
        ("multiply", top, 2, "overflow"),
        ("divide", top, 0.5, "overflow"),
        ("add", np.inf, -np.inf, "invalid"),
        ("subtract", np.inf, np.inf, "invalid"),
        ("multiply", 0, np.inf, "invalid"),
        ("divide", 0, 0, "invalid"),
        ("divide", np.inf, np.inf, "invalid"),
        ("divide", 1, 0, "divide"),
    ]
    for (name, left, right, kind), at in itertools.product(cases, [0, 10_000, -1]):
        a, b = np.ones((2, 20_003), dtype)
        assert reported(name, a, b) == set()
        a[at], b[at] = left, right
        assert reported(name, a, b) == {kind}, (name, left, right, at)


@each_type([*REALS, *COMPLEXES, np.dtype("i2"), np.dtype(bool)])
def test_no_false_alarms_at_ragged_lengths(dtype, isa):
    """An idle lane that held zero would meet 0 / 0, 1 / 0 or 0 * inf."""
    for n in RAGGED:
        x = np.ones((3, n), dtype)
        for a, b in [(x, x), (x, x[0]), (x[:, :1], x), (1, x), (x[:, ::2], x[0, ::2])]:
            assert reported("divide", a, b) == set(), n
        if dtype in REALS:
            infinite = np.full((3, 1), np.inf, dtype)
            assert reported("multiply", x, infinite) == set(), n
            assert reported("multiply", infinite[0, 0], x) == set(), n


@each_name
@each_type(REALS)
def test_passing_on_nan_and_infinity_is_no_error(name, dtype, isa):
    x = sprinkle(np.ones(1001), [np.nan, np.inf, -np.inf], 0.3).astype(dtype)
    assert reported(name, x, np.full_like(x, 2)) == set()
    assert reported(name, np.full_like(x, np.nan), x) == set()


@each_type(COMPLEXES)
def test_complex_errors(dtype, isa):
    x = np.full(19, 1 + 1j, dtype)
    huge, nan = x * np.finfo(dtype).max, np.full_like(x, complex(np.nan, np.nan))
    assert reported("divide", x, 0) == {"divide"}
    assert reported("divide", 0 * x, 0) == {"invalid"}
    assert reported("add", huge, huge) == {"overflow"}
    assert reported("multiply", huge, 2) == {"overflow"}
    assert reported("divide", huge, 0.25) == {"overflow"}
    assert reported("multiply", nan, x) == reported("divide", nan, x) == set()


def test_errors_of_integers_and_casts(isa):
    x = np.full(19, 2**31 - 1, np.int32)
    assert reported("multiply", x, x) == set()
    assert reported("divide", x, 0) == {"divide"}
    assert reported("divide", 0 * x, 0) == {"invalid"}
    assert reported("add", x, 1.0, out=np.empty(19, "f2")) == {"overflow"}
    assert reported("add", np.full(19, 1e300), 1, dtype="f4") == {"overflow"}
    assert reported("add", np.ones(19, "f2"), 1e10) == {"overflow"}


def test_errstate_modes():
    x = np.ones(5)
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert (ascan.divide(x, 0) == np.inf).all()
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError, match="divide by zero"):
        ascan.divide(x, 0)
    with np.errstate(all="raise", divide="ignore"):
        assert (ascan.divide(x, 0) == np.inf).all()
    assert float(x[0]) * 1e308 * 10 == np.inf  # leaves the CPU's overflow flag set
    assert reported("add", x, x) == set()


# Refusals


@each_name
@pytest.mark.parametrize(("left", "right"), [((2, 3), (4, 5)), ((5, 3), (5,)), ((0,), (2,))])
def test_shapes_that_do_not_broadcast_are_both_shown(name, left, right):
    with pytest.raises(ValueError) as caught:
        getattr(ascan, name)(np.ones(left), np.ones(right))
    for shape in (left, right):
        assert str(shape).replace(" ", "") in str(caught.value).replace(" ", "")


@each_name
@pytest.mark.parametrize("bad", [None, "1", np.array(["1"]), np.array([b"1"]), np.ones(1, "i4,f4")])
def test_operands_that_are_not_numbers(name, bad):
    for a, b in [(bad, np.ones(1, int)), (np.ones(1, int), bad), (bad, bad)]:
        with pytest.raises(TypeError):
            getattr(ascan, name)(a, b)


@each_name
def test_unfit_out(name):
    x, call = np.ones((2, 3)), getattr(ascan, name)
    for out in (np.zeros(3), np.zeros((1, 3)), np.zeros((3, 2)), np.broadcast_to(0.0, (2, 3))):
        with pytest.raises(ValueError):
            call(x, 2 * x, out=out)
        assert not out.any()
    for out in (x.tolist(), 1.0):
        with pytest.raises(TypeError):
            call(x, x, out=out)


def test_a_python_number_is_rounded_once_to_bfloat16():
    zero = np.zeros(1, ascan.bfloat16)
    assert ascan.add(zero, 1 + 2**-8 + 1e-10).item() == 1 + 2**-7
    assert ascan.add(zero, 2**30 + 2**22 + 1).item() == 2**30 + 2**23
