"""Dask arrays, against a plain loop and on awkward chunkings."""

import itertools
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pytest
from oracles.scans import (
    ARG_SCANS,
    SCANS,
    assert_matches,
    exact_data,
    pairs,
    reference,
    rough_data,
    round_once,
    sprinkle,
)
from support import REALS, assert_same_bits

import ascan
from ascan import _arrays

INF, NAN = np.inf, np.nan


@pytest.fixture(autouse=True)
def no_computing():
    """Only `run` may compute, so every call here is shown to be lazy."""
    with dask.config.set(scheduler="computed too early"):
        yield


def run(y):
    """The result, after a check that each block is what the array says."""
    blocks = dask.compute(*y.to_delayed().ravel(), scheduler="sync")
    for block, shape in zip(blocks, itertools.product(*y.chunks), strict=True):
        assert block.dtype == y.dtype
        assert np.isnan(shape).any() or block.shape == shape
    return y.compute(scheduler="sync")


def lazy(x, chunks):
    return da.from_array(np.asanyarray(x), chunks, asarray=False)


def random_chunks(rng, shape):
    """Often with empty ones."""
    cuts = (np.sort(rng.integers(0, n + 1, rng.integers(4 if n > 4 else 2))) for n in shape)
    return tuple(tuple(np.diff([0, *at, n]).tolist()) for at, n in zip(cuts, shape, strict=True))


def unknown(x):
    chunks = tuple((NAN,) * count for count in x.numblocks)
    return x.map_blocks(lambda block: block, chunks=chunks, meta=x._meta)


def by_segments(name, x, axis, reset, initial, **options):
    """The reference, on one segment of one line at a time."""
    step = -1 if options.pop("reverse") else 1
    x, reset = (np.moveaxis(np.broadcast_to(v, x.shape), axis, -1)[..., ::step] for v in (x, reset))
    keeps = options.get("nan") == "keep" and name in SCANS
    if keeps:
        options["nan"] = "skip"  # a kept NaN stays in its own place, in an exclusive scan too
    y = np.empty(x.shape, reference(name, x, -1).dtype)
    for line in np.ndindex(x.shape[:-1]):
        for start, stop in itertools.pairwise([0, *np.flatnonzero(reset[line]), x.shape[-1]]):
            carried = {}
            if initial is not None and start == 0 and not reset[line][0]:
                carried["initial"] = initial[line]
            if stop > start:
                part = reference(name, x[line][start:stop], **carried, **options)
                y[line][start:stop] = part + start if name in ARG_SCANS else part
    if keeps:
        y[np.isnan(x)] = NAN
    if name in ARG_SCANS and step < 0:
        y = x.shape[-1] - 1 - y
    return np.moveaxis(y[..., ::step], -1, axis)


def test_an_empty_chunk_keeps_the_carry():
    x = lazy([2.0, 3, 4, 5], ((0, 2, 0, 0, 2, 0),))
    assert run(ascan.cumsum(x)).tolist() == [2, 5, 9, 14]
    assert run(ascan.cumprod(x)).tolist() == [2, 6, 24, 120]


@pytest.mark.parametrize(("name", "dtype"), pairs(SCANS + ARG_SCANS, "fDbQ?"))
def test_options_on_any_chunking(name, dtype):
    rng = np.random.default_rng(0)
    for trial in range(12):
        axis = int(rng.integers(2))
        shape = (13, 3)[:: 1 - 2 * axis]
        x = exact_data(name, shape, dtype, axis, trial)
        options = {"reverse": rng.random() < 0.5}
        if dtype == "f":
            x = sprinkle(x, [NAN], 0.3 * rng.random(), trial)
            options["nan"] = str(rng.choice(["propagate", "skip", "keep"]))
        reset, initial, given = np.zeros(shape, bool), None, {}
        if name in SCANS:
            options["exclusive"] = rng.random() < 0.5
            if trial % 2 and trial % 3:
                initial = exact_data(name, 3, dtype, 0, trial)
                given["initial"] = lazy(initial, 2) if trial > 6 else initial
        if trial % 3 == 1:
            reset = rng.random(shape) < 0.15
            given["reset"] = lazy(reset, random_chunks(rng, shape)) if trial > 5 else reset
        elif trial % 3 == 0:
            offsets = np.array([0, *np.sort(rng.integers(0, 14, 3)), 13])
            given["offsets"] = lazy(offsets, 2) if trial > 5 else offsets
            marks = np.isin(np.arange(13) + options["reverse"], offsets)
            reset = np.expand_dims(marks, 1 - axis)
        source = lazy(x, random_chunks(rng, shape))
        source = unknown(source) if rng.random() < 0.3 else source
        y = getattr(ascan, name)(source, axis, **options, **given)
        np.testing.assert_equal(y.chunks, source.chunks)
        assert_matches(name, run(y), by_segments(name, x, axis, reset, initial, **options))


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("shape", [(), (0,), (9,), (0, 3), (5, 4), (2, 3, 4)])
def test_flattening_and_the_start_value(name, shape):
    rng, x = np.random.default_rng(1), exact_data(name, shape or 1, "f", None).reshape(shape)
    for axis, reverse in itertools.product([None, -1][: 1 + bool(shape)], [False, True]):
        options = {"reverse": reverse, "include_initial": True, "initial": 2 if reverse else None}
        y = getattr(ascan, name)(lazy(x, random_chunks(rng, shape)), axis, **options)
        assert_matches(name, run(y), reference(name, x, axis, **options))


@pytest.mark.parametrize("disguise", [lambda x: x, unknown])
@pytest.mark.parametrize("shape", [(24,), (6, 1), (6, 4)])
def test_resets_of_a_flattened_array(disguise, shape):
    x, reset = np.arange(24).reshape(6, 4), np.random.default_rng(2).random(shape) < 0.3
    flat = reset if reset.ndim == 1 else np.broadcast_to(reset, x.shape).ravel()
    expected = by_segments("cumsum", x.ravel(), 0, flat, None, reverse=False)
    assert_same_bits(run(ascan.cumsum(disguise(lazy(x, (4, 3))), reset=reset)), expected)


def test_a_selection_of_unknown_size():
    x = da.arange(20, chunks=3)
    x = x[(x > 7) & (x % 5 > 0)]
    assert run(ascan.cumsum(x, reset=x % 4 == 0)).tolist() == [
        8,
        17,
        28,
        12,
        25,
        39,
        16,
        33,
        51,
        70,
    ]
    assert run(ascan.cumargmin(x, reverse=True)).tolist() == list(range(10))
    assert run(ascan.sum(x)) == 137
    for wrong in ({"reset": np.zeros(11)}, {"offsets": [0, 9]}, {"reset": x[x > 8]}):
        y = ascan.cumsum(x, **wrong)
        with pytest.raises(ValueError, match=next(iter(wrong))):
            run(y)


def test_linrec_of_two_scalars():
    a, b = lazy(0.5, ()), lazy(3.0, ())
    for operands in [(a, b), (0.5, b), (a, 3.0)]:
        assert_same_bits(run(ascan.linrec(*operands)), [3.0])
        assert_same_bits(run(ascan.linrec(*operands, initial=8, include_initial=True)), [8.0, 7])


@pytest.mark.parametrize(
    ("a_shape", "b_shape"), list(itertools.product([(), (11, 1), (1, 3), (11, 3)], repeat=2))[1:]
)
def test_linrec(a_shape, b_shape):
    rng = np.random.default_rng(3)
    for trial in range(6):
        a = rng.choice([0.5, -1, 2, 1j if trial == 5 else 0], a_shape)
        b = rng.choice([1, -2, 3, NAN], b_shape)
        full_a, full_b = np.broadcast_arrays(a, b)
        reverse, exclusive = rng.random(2) < 0.5
        reset, initial = rng.random(len(full_b)) < 0.15, rng.integers(9, size=full_b.shape[1])
        expected, h = np.empty(full_b.shape, a.dtype), initial
        for i in range(len(expected))[:: -1 if reverse else 1]:
            before = h * (not reset[i])
            h = np.where(np.isnan(full_b[i]), before, full_a[i] * before + full_b[i])
            expected[i] = before if exclusive else h
        a, b = (
            lazy(v, random_chunks(rng, v.shape)) if trial % 3 != k else v
            for k, v in enumerate((a, b))
        )
        options = {"reverse": reverse, "exclusive": exclusive, "reset": reset, "initial": initial}
        y = ascan.linrec(a, b, 0, nan="skip", **options)
        np.testing.assert_array_equal(run(y), expected, strict=True)


@pytest.mark.parametrize("name", [*SCANS, *ARG_SCANS, "linrec"])
@pytest.mark.parametrize("reverse", [False, True])
def test_masked_chunks(name, reverse):
    x = exact_data("cumprod", 16, "d")
    mask = np.isin(np.arange(16), [0, 1, 2, 5, 6, 7, 8, 11, 14, 15])
    source, step = lazy(np.ma.array(np.where(mask, NAN, x), mask=mask), 2), -1 if reverse else 1
    if name == "linrec":
        y = ascan.linrec(0.5, source, reverse=reverse)
        expected = list(itertools.accumulate(x[~mask][::step], lambda h, b: h / 2 + b))[::step]
    else:
        y = getattr(ascan, name)(source, reverse=reverse)
        expected = reference(name, x[~mask], reverse=reverse)
        expected = np.flatnonzero(~mask)[expected] if name in ARG_SCANS else expected
    assert np.ma.isMaskedArray(y._meta)
    np.testing.assert_array_equal(run(y).mask, mask)
    assert_matches(name, run(y).compressed(), np.asarray(expected))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("cumsum", "m8[s]"), ("cummax", "M8[D]"), ("cumprod", "O"), ("cumargmin", "g")],
)
def test_types_without_kernels(name, dtype):
    x = np.array([3, 4, 2, 5, 2, 1, 6])
    y = getattr(ascan, name)(lazy(x.astype(dtype), ((2, 0, 3, 2),)), reverse=True)
    expected = reference(name, x, reverse=True).astype(np.intp if name in ARG_SCANS else dtype)
    np.testing.assert_array_equal(run(y), expected, strict=True)


@pytest.mark.parametrize("dtype", ["?", "b", "e", "D"])
def test_dtype_casts_the_input_first(dtype):
    x = np.array([0, 0, 100.01, 1.75, 100.3, -3.001, 90])
    expected = reference("cumsum", x, dtype=dtype)
    assert_same_bits(run(ascan.cumsum(lazy(x, 2), dtype=dtype)), expected)
    assert_same_bits(run(ascan.sum(lazy(x, 2), dtype=dtype)), expected[-1])


@pytest.mark.parametrize("dtype", REALS[:3], ids=str)
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "logcumsumexp", "linrec", "sum", "prod"])
def test_one_rounding(name, dtype):
    x = rough_data("cumprod" if "prod" in name else name, 30_000, dtype)
    gate = [0.999] if name == "linrec" else []
    narrow, wide = (run(getattr(ascan, name)(*gate, lazy(v, 9000))) for v in (x, x.astype("d")))
    assert_same_bits(narrow, round_once(wide, dtype))


def test_bfloat16_is_not_rounded_through_float32():
    x = lazy(np.array([1, 2.0**-8, 2.0**-40], ascan.bfloat16), 1)
    assert run(ascan.cumsum(x))[-1] == run(ascan.sum(x)) == 1 + 2.0**-7


@pytest.mark.parametrize("size", [17_000, 300_000])
@pytest.mark.parametrize("reverse", [False, True])
def test_monotone_across_chunks(size, reverse):
    rng, step = np.random.default_rng(4), -1 if reverse else 1
    terms = 10 ** rng.uniform(-20, 0, 1_020_000)
    terms[::size] = terms[size - 1 :: size] = 0
    for scan, x, sign, offsets in (
        (ascan.cumsum, terms, 1, None),
        (ascan.cumsum, terms, 1, [0, terms.size]),
        (ascan.cumsum, terms * (1.7e308 / terms.sum()), 1, None),
        (ascan.cumprod, 1 - terms / 40, -1, None),
    ):
        y = run(scan(lazy(x, size), reverse=reverse, offsets=offsets))[::step]
        assert (sign * np.diff(y) >= 0).all()
        assert not np.diff(y)[terms[::step][1:] == 0].any()
        np.testing.assert_allclose(y, reference(scan.__name__, x[::step]), rtol=1e-9)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax"])
@pytest.mark.parametrize("axis", [0, 1])
def test_large_blocks(name, axis):
    shape, chunks = ((s, 20)[:: 1 - 2 * axis] for s in (45_000, 17_000))
    x = exact_data(name, shape, "f", axis)
    x[tuple(np.random.default_rng(7).integers(1, n - 1, 9) for n in shape)] = NAN
    options = {"reverse": True, "nan": "skip", "exclusive": True}
    y = getattr(ascan, name)(lazy(x, chunks), axis, **options)
    assert_matches(name, run(y), reference(name, x, axis, **options))


@pytest.mark.parametrize("name", [*SCANS, "linrec"])
@pytest.mark.parametrize("poison", [NAN, INF, -1e300])
def test_segments_are_sealed(name, poison):
    x, gate = rough_data(name, 60), [0.9] if name == "linrec" else []
    spoiled = np.where(np.arange(60) // 17 == 1, poison, x)
    clean, dirty = (
        run(getattr(ascan, name)(*gate, lazy(v, 7), offsets=[0, 17, 34, 60])) for v in (x, spoiled)
    )
    assert_same_bits(np.delete(dirty, np.s_[17:34]), np.delete(clean, np.s_[17:34]))


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("prod", [0, 1, 1e200, -1e200, 2, 2]),
        ("prod", [1e-200, 1e-200, 1e200, 1e200, 2, 2]),
        ("prod", [INF, 1, -1e-200, 1e-200, 2, 2]),
        ("prod", [INF, 1, 0, 1, 2, 2]),
        ("prod", [0, 1, INF, 1, 2, 2]),
        ("sum", [INF, 1, -1e308, -1e308, 2, 2]),
        ("sum", [INF, 1, -INF, 1, 2, 2]),
    ],
)
def test_carries_invent_no_nan(name, x):
    x = np.stack([x, np.ones(6)], 1)
    expected = reference(f"cum{name}", x, 0)
    assert_same_bits(run(getattr(ascan, f"cum{name}")(lazy(x, 2), 0)), expected)
    assert_same_bits(run(getattr(ascan, name)(lazy(x, 2), 0)), expected[-1])


def assert_near(result, expected):
    np.testing.assert_allclose(result, expected, rtol=1e-12, atol=1e-320, strict=True)


@pytest.mark.parametrize("dtype", ["d", "D", "g", "O"])
@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("prod", [1e-200, 1e-100, 1e200, 1e200, 1, 1]),
        ("prod", [1e200, 1e100, 1e-200, -1e-200, 1, 1]),
        ("prod", [1e200, 1, 1, 1e-160, 1e-160, 1e200, 2]),  # digits are lost on the way
        ("prod", [1e-300] + [1] * 17 + [1e100] * 6),  # in a whole branch of a reduction's tree
        ("sum", [-1e308, -5e307, 1e308, 1e308, 1, 1]),
        ("sum", [-1.7e308] + [0] * 17 + [5e307] * 6),
    ],
)
def test_a_chunk_that_would_overflow_alone(name, x, dtype):
    x = np.stack([x, np.ones(len(x))], 1).astype(dtype)
    if dtype == "g" and np.finfo("g").maxexp > 1024:
        x = x**15 if name == "prod" else x * (np.finfo("g").max / np.finfo("d").max)
    expected, scan = getattr(np, f"cum{name}")(x, 0), getattr(ascan, f"cum{name}")
    floats = (lambda y: y.astype(float)) if dtype == "O" else (lambda y: y)
    for size in (1, 2, 3):
        assert_near(floats(run(scan(lazy(x, size), 0))), floats(expected))
        assert_near(floats(run(scan(lazy(x[::-1], size), 0, reverse=True)))[::-1], floats(expected))
        if dtype != "O":
            assert_near(run(getattr(ascan, name)(lazy(x, size), 0)), expected[-1])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([1, 1, 1e200, 1e200, 1, 1], [1e-300, 0, 0, 0, 0, 0]),
        ([1, 1, 1e-200, 1e-200, 1, 1], [1e300, 0, 0, 0, 0, 0]),
        ([1, 1, 1, 1, 1, 1], [-1e308, -5e307, 1e308, 1e308, 1, 1]),
        ([1, 1, 1e200, 1e200, 1, 1], [1, 0, -1e200, 3, 0, 0]),
        ([2] * 300, [-1] + [1] * 299),  # it stays at -1, though a chunk alone doubles
    ],
)
def test_a_recurrence_that_would_overflow_alone(a, b):
    expected, h = [], 0.0
    for gate, term in zip(a, b, strict=True):
        expected.append(h := gate * h + term)
    a, b = (lazy(np.array(one, float), len(b) // 3) for one in (a, b))
    assert_near(run(ascan.linrec(a, b)), np.array(expected))


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "linrec"])
def test_values_at_the_ends_of_the_range(name):
    """Powers of two, and multiples of one, so that no order of operations rounds."""
    rng, scan = np.random.default_rng(8), getattr(ascan, name)
    for trial in range(60):
        powers = rng.choice([1, -1], (14, 3)) * 2.0 ** rng.choice(
            [0, 400, -400, 800, -800], (14, 3)
        )
        terms = rng.integers(-7, 8, (14, 3)) * 2.0**1021
        single = np.where(np.arange(14)[:, None] == 7, powers, 0)
        inputs = {"cumsum": [terms], "cumprod": [powers], "linrec": [powers, single]}[name]
        options = {"reverse": trial % 2 == 0, "exclusive": trial % 5 == 0}
        if trial % 3 == 0:
            options["reset"] = rng.random((14, 3)) < 0.15
        elif trial % 3 == 1 and name != "linrec":
            options["initial"] = inputs[0][3]
        with np.errstate(all="ignore"):
            if name == "linrec":
                expected = scan(*inputs, 0, **options)  # which has the loop's own bits
            else:
                given = {"reset": False, "initial": None, **options}
                expected = by_segments(name, *inputs, 0, **given)
        chunks = random_chunks(rng, (14, 3))
        y = scan(*(lazy(one, chunks) for one in inputs), 0, **options)
        np.testing.assert_array_equal(y.compute(scheduler="sync"), expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_large_chunk_that_would_overflow_alone(axis):
    x = np.ones((1800, 700))
    x[10], x[700], x[800], x[1500] = 2.0**-900, 2.0**600, 2.0**600, np.arange(700)
    x = np.moveaxis(x, 0, axis).copy()
    source = lazy(x, (600, 700)[:: 1 - 2 * axis])
    assert_same_bits(run(ascan.cumprod(source, axis)), np.cumprod(x, axis))
    assert_same_bits(run(ascan.prod(source, axis)), np.prod(x, axis))


@pytest.mark.parametrize("dtype", ["d", "D"])
@pytest.mark.parametrize("length", [100, 300, 5000])
@pytest.mark.parametrize("step", [1, 39])  # to meet in neighbouring and in interleaved runs
def test_a_chunk_of_a_product_that_would_lose_digits_alone(dtype, length, step):
    x = np.ones((2, length), dtype)
    x[0, 0], x[1, : 3 * step : step], x[1, -1] = 2.0**600, [2.0**-600, 2.0**-460 / 3, 2.0**600], 5
    assert run(ascan.prod(lazy(x.ravel(), length))) == np.cumprod(x)[-1]
    assert run(ascan.prod(lazy(x, (1, length)))) == np.cumprod(x)[-1]


def test_gates_invent_no_nan():
    assert not run(ascan.linrec(2.0, da.zeros(6000, chunks=2000))).any()
    assert (run(ascan.linrec(0.5, da.zeros(6000, chunks=2000), initial=INF)) == INF).all()


def test_the_sign_of_zero():
    y = ascan.cumsum(lazy([-0.0] * 5, 2), exclusive=True)
    assert_same_bits(run(y), [0.0] + [-0.0] * 4)


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize("dtype", "fDb")
def test_reductions(name, dtype):
    rng = np.random.default_rng(5)
    x = rng.choice([1, -1, 2], (9, 2, 5)).astype(dtype)
    masked = np.ma.array(x, mask=(rng.random(x.shape) < 0.3) | (np.arange(5) == 2))
    for axis, keepdims in itertools.product([None, 0, (0, -1), ()], [False, True]):
        for data in (x, masked, x[:0]):
            source = lazy(data, random_chunks(rng, data.shape))
            source = unknown(source) if axis == 0 else source
            y = run(getattr(ascan, name)(source, axis, keepdims=keepdims))
            expected = getattr(data, name)(axis, keepdims=keepdims)
            assert (y.dtype, y.shape) == (expected.dtype, expected.shape)
            assert y.tolist() == expected.tolist()
    assert run(getattr(ascan, name)(lazy(np.int8(3), ()))) == 3


def test_arithmetic_stays_lazy():
    x = lazy(np.array([100, 120], np.int8), 1)
    assert run(ascan.divide([50, 30], x)).tolist() == [0.5, 0.25]
    assert run(ascan.add(x, x, dtype=np.int16)).tolist() == [200, 240]


@pytest.mark.parametrize(
    ("error", "options"),
    [
        (np.exceptions.AxisError, {"axis": 2}),
        (TypeError, {"axis": 1.0}),
        (TypeError, {"dtype": "U3"}),
        (TypeError, {"dtype": "g", "reset": [1]}),
        (ValueError, {"nan": "drop"}),
        (ValueError, {"initial": 0.5}),
        (ValueError, {"axis": 0, "initial": [1, 2]}),
        (ValueError, {"axis": 0, "reset": [1, 0, 0]}),
        (ValueError, {"axis": 0, "offsets": [0, 3]}),
        (ValueError, {"exclusive": True, "include_initial": True}),
    ],
)
def test_errors_are_those_of_arrays(error, options):
    x, messages = np.ones((4, 3), int), set()
    for operand in (x, lazy(x, 2)):
        with pytest.raises(error) as caught:
            ascan.cumsum(operand, **options)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_out_and_streams_are_refused():
    x, out = da.ones(4, chunks=2), np.ones(4)
    for call in (
        lambda: ascan.cumsum(x, out=out),
        lambda: ascan.cumsum(out, out=x),
        lambda: ascan.sum(x, (), out=out),
        lambda: ascan.add(x, 1, out=out),
        lambda: ascan.Stream(ascan.cumsum).push(x),
    ):
        with pytest.raises(TypeError, match="Dask"):
            call()


def test_names_follow_the_arguments():
    def names():
        x, ones = da.ones(6, chunks=2), np.ones(6)
        options = [{}, {"reverse": True}, {"initial": 1}, {"reset": ones}, {"reset": 1 - ones}]
        results = [ascan.cumsum(x, **one) for one in options] + [ascan.sum(x), ascan.prod(x)]
        return [frozenset(y.dask) for y in results]

    assert names() == names()
    assert len(set(names())) == 7


def test_the_graph_is_linear_and_only_carries_cross_blocks():
    x = da.ones(100 * 50, chunks=50)
    y = ascan.cumsum(x)
    needs = y.dask.get_all_dependencies()
    assert len(needs) <= 4 * 100
    assert all(len(keys) <= 3 for keys in needs.values())
    reads = [(key, other) for key, keys in needs.items() for other in keys if other[0] == x.name]
    assert len(reads) >= 100
    assert all(other[1] == key[1] for key, other in reads)
    between = [key for key in needs if key[0].startswith("carry")]
    assert {carry.size for carry in dask.get(dict(y.dask), between)} == {1}


def test_tasks_keep_to_their_thread(monkeypatch):
    counts, scan = set(), _arrays.scan
    y = ascan.cumsum(da.ones(6, chunks=2))
    monkeypatch.setattr(
        _arrays, "scan", lambda *args: counts.add(ascan.get_num_threads()) or scan(*args)
    )
    run(y)
    assert counts == {1}


def test_ascan_does_not_import_dask():
    code = "import ascan, sys; ascan.cumsum((1, 2)); sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_huge_integer_beside_an_operand_is_a_float():
    assert run(ascan.linrec(da.ones(2, chunks=1), 2**64)).tolist() == [2.0**64, 2.0**65]
