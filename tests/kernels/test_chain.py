"""Lines of many tiles, whose threads write one turn while they read the next."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import model
from oracles.scans import round_once
from support import ISAS, TILE, assert_same_bits, running_on

import ascan

FUNCTIONS = ["cumsum", "cumprod", "cummax", "cummin", "cumargmax", "cumargmin", "logcumsumexp"]


def placed(shape, dtype, offset):
    """An array that starts so many bytes into a cache line, and the guard bytes around it."""
    size = np.prod(shape) * np.dtype(dtype).itemsize
    raw = np.full(size + 256, 0x55, np.uint8)
    start = 64 + -raw.ctypes.data % 64 + offset
    return raw[start : start + size].view(dtype).reshape(shape), (raw[:start], raw[start + size :])


def with_warnings(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), {str(one.message) for one in caught}


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_every_alignment_has_the_bits_of_the_model(isa, dtype):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((17 * TILE + 3, 2)).view(complex)[:, 0]
    x = (x if dtype[0] == "c" else x.real).astype(dtype)
    expected = round_once(np.array([0, *model.scan("cumsum", x.tolist())]), dtype)
    for offset in range(0, 64, 4):
        out, guards = placed(x.shape, dtype, offset)
        for step in (1, -1):
            for exclusive in (False, True):
                with running_on(threads=2):
                    ascan.cumsum(x[::step].copy(), out=out, reverse=step < 0, exclusive=exclusive)
                assert_same_bits(out[::step], expected[:-1] if exclusive else expected[1:])
        assert all((guard == 0x55).all() for guard in guards)


@pytest.mark.parametrize("columns", [1, 2, 3, 4, 5, 7, 8, 9, 17, 33, 64, 65])
@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_columns_of_integers_agree_with_numpy(isa, columns, dtype):
    length = (9 if columns < 9 else 4) * TILE + 11
    x = np.random.default_rng(0).integers(-(2**31), 2**31, (length, columns)).astype(dtype)
    expected = np.cumsum(x, 0, dtype)
    with running_on(threads=2):
        assert_same_bits(ascan.cumsum(x, 0, dtype), expected)
        assert_same_bits(ascan.cumsum(x, 0, dtype, exclusive=True), expected - x)


@pytest.mark.parametrize("threads", [2, 3], indirect=True)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_only_a_result_that_overflows_float32_warns(isa, threads, dtype):
    x = np.zeros(20 * TILE, dtype)
    at = 5 * TILE + 100
    x[at : at + 4] = 3e38, 3e38, -3e38, -3e38
    with pytest.warns(RuntimeWarning, match="overflow"):
        result = ascan.cumsum(x, dtype="f4")
    assert np.flatnonzero(np.isinf(result)).tolist() == [at + 1]
    # Here only a later tile's local values overflow, since its carry is zero.
    x[:] = 1
    x[at], x[at + 4 * TILE : at + 4 * TILE + 20] = 0, 3e38
    assert not with_warnings(lambda: ascan.cumprod(x, dtype="f4"))[1]


@st.composite
def calls(draw):
    function = draw(st.sampled_from(FUNCTIONS))
    is_total = function in ("cumsum", "cumprod")
    types = ["f8", "f4", "f2", "i8", "i4", "u4", "i1", "?", *(["c8", "c16"] if is_total else [])]
    types += [] if function in ("cumprod", "logcumsumexp") else ["m8[s]"]
    dtype = np.dtype(draw(st.sampled_from(types)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    lines = draw(st.sampled_from([1, 1, 1, 2, 3, 5, 10]))
    length = int(rng.integers(2, 40 // lines + 3)) * TILE + draw(st.sampled_from([0, 1, 8, 4001]))
    shape = draw(st.sampled_from([(1, length, lines), (3, length // 2, lines)]))
    x = 1 + rng.standard_normal(shape) * (1e-3 if dtype.kind in "fc" else 5)
    if dtype.kind in "fc":
        huge = float(np.finfo(dtype).max)
        for value in draw(st.lists(st.sampled_from([0, huge, -huge, np.inf, np.nan]), max_size=4)):
            x[:, rng.integers(shape[1]), rng.integers(lines)] = value
    options = {"axis": 1, "reverse": draw(st.booleans())}
    if "arg" not in function:
        options["exclusive"] = draw(st.booleans())
        options["initial"] = draw(st.sampled_from([None, None, 1]))
    options["nan"] = draw(st.sampled_from(["propagate", "propagate", "skip", "keep"]))
    if share := draw(st.sampled_from([0, 0, 1e-5, 0.01])):
        options["reset"] = rng.random(shape) < share
    if is_total and dtype.kind in "fiu" and draw(st.booleans()):
        options["dtype"] = draw(st.sampled_from(["f4", "f8", "i4"]))
    with np.errstate(all="ignore"):
        x = x.astype(int if dtype.kind in "um" else x.dtype).astype(dtype)
    layout = draw(st.sampled_from(["plain", "plain", "plain", "backward", "stepped"]))
    if layout != "plain":
        x = x[:, ::-1] if layout == "backward" else x.repeat(2, 1)[:, ::2]
    return getattr(ascan, function), x, options


@settings(max_examples=150)
@given(
    calls(), st.sampled_from(ISAS), st.sampled_from([2, 3, 7]), st.integers(0, 15), st.booleans()
)
def test_a_chain_gives_what_one_thread_does(call, isa, threads, offset, in_place):
    function, x, options = call
    with running_on(isa, threads=1):
        expected, faults = with_warnings(lambda: function(x, **options))
    if "exclusive" in options:
        options["out"], _ = placed(x.shape, expected.dtype, 4 * offset)
        if in_place and x.dtype == expected.dtype:
            options["out"] = x
    with running_on(isa, threads):
        result, chained_faults = with_warnings(lambda: function(x, **options))
    assert_same_bits(result, expected)
    assert chained_faults == faults


@pytest.mark.parametrize("threads", [2, 7], indirect=True)
@pytest.mark.parametrize("shape", [(-1,), (-1, 3)])
def test_long_pushes_resume_inside_a_tile(isa, threads, shape):
    x = np.random.default_rng(0).standard_normal(3 * 30 * TILE).reshape(shape)
    stream = ascan.Stream(ascan.cumsum, axis=0, exclusive=True)
    pushed = [stream.push(part) for part in np.split(x, [5, 9 * TILE + 3, 20 * TILE])]
    with running_on(threads=1):
        assert_same_bits(np.concatenate(pushed), ascan.cumsum(x, 0, exclusive=True))


@pytest.mark.parametrize("threads", [2, 7], indirect=True)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("shape", [(2**20 + 5,), (2**10 + 1, 2**10 + 1), (3, 2**18 + 1)])
def test_claiming_the_pages_of_a_new_result_changes_nothing(threads, shape, reverse):
    x = np.random.default_rng(0).random(shape)
    flip = slice(None, None, -1 if reverse else 1)
    assert_same_bits(ascan.cummax(x, 0, reverse=reverse), np.maximum.accumulate(x[flip])[flip])
    assert_same_bits(ascan.ffill(x, 0, reverse=reverse), x)
    counts = np.ones(shape, int).cumsum(0)[flip]
    assert_same_bits(ascan.cumcount(x, 0, reverse=reverse), counts)
