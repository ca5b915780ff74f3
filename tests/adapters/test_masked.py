"""Masked arrays, against scans of the unmasked elements alone and against np.ma."""

import numpy as np
import pytest
from numpy import ma
from numpy.testing import assert_allclose, assert_array_equal
from oracles.scans import UFUNCS

import ascan

ARITHMETIC = ["add", "subtract", "multiply", "divide"]


def sample(shape=(5, 37), dtype=float, seed=0):
    rng = np.random.default_rng(seed)
    return ma.array(rng.integers(1, 4, shape).astype(dtype), mask=rng.random(shape) < 0.3)


def holey(values, **options):
    """None marks a masked place."""
    data = [0 if value is None else value for value in values]
    return ma.array(data, mask=[value is None for value in values], **options)


def assert_same(actual, expected):
    assert isinstance(actual, ma.MaskedArray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert_array_equal(ma.getmaskarray(actual), ma.getmaskarray(expected))
    assert_allclose(actual.compressed(), expected.compressed(), rtol=1e-12)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("axis", [0, -1, None])
@pytest.mark.parametrize("name", UFUNCS)
def test_scans_skip_masked_elements(name, axis, reverse):
    x = sample().T
    expected = x.flatten() if axis is None else x.copy()
    lines = [expected] if axis is None else np.moveaxis(expected, axis, -1)
    for line in lines:
        shown = np.flatnonzero(~line.mask)[:: -1 if reverse else 1]
        line.data[shown] = UFUNCS[name].accumulate(line.data[shown])
    result = getattr(ascan, name)(x, axis, reverse=reverse)
    assert_same(result, expected)
    assert not np.shares_memory(result.mask, x.mask)


@pytest.mark.parametrize("low", [-np.inf, np.iinfo(np.int64).min])
def test_an_index_never_points_at_a_masked_element(low):
    x = ma.array([9, low, 9, low, 5, 7], mask=[1, 0, 1, 0, 0, 1])
    assert ascan.cumargmax(x).tolist() == [None, 1, None, 1, 4, None]
    assert ascan.cumargmin(x, reverse=True).tolist() == [None, 3, None, 3, 4, None]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"exclusive": True}, [0, None, 1, 4]),
        ({"include_initial": True, "initial": 10}, [10, 11, None, 14, 18]),
        ({"include_initial": True, "reverse": True}, [8, None, 7, 4, 0]),
        ({"reset": [0, 1, 0, 0]}, [1, None, 3, 7]),
        ({"offsets": [0, 1, 4]}, [1, None, 3, 7]),
    ],
)
def test_options(options, expected):
    assert ascan.cumsum(holey([1, None, 3, 4]), **options).tolist() == expected


def test_include_initial_above_rank_one():
    x = ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]])
    assert ascan.cumsum(x, 1, include_initial=True).tolist() == [[0, 1, None], [0, 3, 7]]
    assert ascan.cumsum(x.T, include_initial=True).tolist() == [0, 1, 4, None, 8]


@pytest.mark.parametrize("dtype", [None, float])
def test_linrec_holds_its_state_where_either_operand_is_masked(dtype):
    a, b = sample((1, 37), seed=1) / 4, sample()
    expected = ma.array(np.zeros(b.shape), mask=a.mask | b.mask)
    for row in range(len(b)):
        state = 2.0
        for i in np.flatnonzero(~expected.mask[row]):
            state = expected.data[row, i] = a[0, i] * state + b[row, i]
    assert_same(ascan.linrec(a, b, 1, dtype, initial=2), expected)
    assert ascan.linrec(holey([0.5, None, 0.5]), 8, dtype=dtype).tolist() == [8, None, 12]
    assert ascan.linrec(0.5, holey([8, None, 1]), dtype=dtype).tolist() == [8, None, 5]
    with pytest.raises(ValueError, match=r"a\[:, None\]"):
        ascan.linrec(a[0], b, 1, dtype)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [0, -1, (0, 2), ()])
@pytest.mark.parametrize("name", ["sum", "prod"])
def test_reductions(name, axis, keepdims):
    x = sample((2, 9, 2), np.int8)
    x[:, 3] = ma.masked
    expected = getattr(x, name)(axis, keepdims=keepdims)
    assert_same(getattr(ascan, name)(x, axis, keepdims=keepdims), expected)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic(name):
    a, b = sample(dtype=np.float32), sample(37, np.int8, seed=1)
    for operands in [(a, b), (a.data, b), (b, a.data), (a, 2), (2.0, a), (a[:, :1], b)]:
        data = getattr(np, name)(*(x.data if ma.isMA(x) else x for x in operands))
        mask = np.broadcast_to(ma.getmask(operands[0]) | ma.getmask(operands[1]), data.shape)
        result = getattr(ascan, name)(*operands)
        assert_same(result, ma.array(data, mask=mask))
        assert not any(np.shares_memory(result.mask, x.mask) for x in (a, b))
        out = ma.masked_all(data.shape, data.dtype)
        assert getattr(ascan, name)(*operands, out) is out
        assert_same(out, result)


def test_neither_operands_mask_is_dropped():
    b = holey([1, 2, None])
    assert ascan.subtract(holey([None, 8, 7]), b).tolist() == [None, 6, None]
    assert ascan.subtract(np.array([9, 8, 7]), b).tolist() == [8, 6, None]


@pytest.mark.parametrize("dtype", [None, np.float16, np.int32])
@pytest.mark.parametrize("given", [np.float32, np.float64])
def test_hidden_values_raise_no_error(given, dtype, isa):
    signalling = (np.array(np.inf, given).view(f"i{given().itemsize}") + 1).view(given)
    huge = np.finfo(given).max
    data = np.tile(np.array([1, np.inf, -np.inf, np.nan, huge, huge, 0, signalling, 1], given), 9)
    x = ma.array(data, mask=np.tile([0, *[1] * 7, 0], 9))
    scans = ["cumsum", "cumprod", "cummax", "sum", "prod"]
    with np.errstate(all="raise"):
        for name in scans:
            getattr(ascan, name)(x, dtype=dtype)
        if dtype is np.int32:
            return
        ascan.logcumsumexp(x, dtype=dtype)
        ascan.linrec(x, data, dtype=dtype)
        ascan.linrec(data, x, dtype=dtype)
        for name in ARITHMETIC:
            for a, b in [(x, x), (x, data), (data, x), (1.0, x)]:
                result = getattr(ascan, name)(a, b, dtype=dtype)
                assert_array_equal(result.compressed(), getattr(np, name)(np.ones(18), 1))


def test_visible_values_still_raise():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        ascan.divide(holey([1.0, None]), [0, 1])


CALLS = {
    "cumsum": (lambda x, out: ascan.cumsum(x, out=out), [1, None, 4], [1, 3, 6]),
    "sum": (lambda x, out: ascan.sum(x, (), out=out), [1, None, 3], [1, 2, 3]),
    "add": (lambda x, out: ascan.add(x, 1, out), [2, None, 4], [2, 3, 4]),
}


@pytest.mark.parametrize("name", CALLS)
def test_out(name):
    call, masked, plain = CALLS[name]
    x = holey([1, None, 3])
    for source in (x, ma.array([1, 2, 3])):
        with pytest.raises(TypeError, match="out must be a masked array"):
            call(source, np.zeros(3, int))
    assert call(x, holey([None, 0, 0])).tolist() == masked
    assert call(np.array([1, 2, 3]), holey([None, 0, 0])).tolist() == plain
    assert call(x, holey([None, 0, 0], hard_mask=True)).tolist() == [None, *masked[1:]]
    whole = holey([1, None, 3, 0])
    call(whole[:-1], whole[1:])
    assert whole.tolist() == [1, *masked]
    assert call(x, x) is x
    assert x.tolist() == masked


def test_scalars():
    assert ascan.sum(holey([None, None])) is ma.masked
    assert ascan.prod(ma.masked) is ma.masked
    assert ascan.add(ma.masked, 1) is ma.masked
    assert ascan.divide(1, ma.masked) is ma.masked
    assert repr(ascan.sum(holey([1, None, 3]))) == repr(ascan.add(ma.array(3), 1)) == "np.int64(4)"
    assert ascan.cumsum(ma.masked).tolist() == [None]
    assert ascan.multiply([1, 2], ma.masked).tolist() == [None, None]
    assert ascan.linrec(ma.masked, [1, 2]).tolist() == [None, None]
    for option in ("initial", "reset"):
        with pytest.raises(ValueError, match=f"{option} must not have masked"):
            ascan.cumsum([[1], [2]], 1, **{option: holey([None])})


def test_fill_value_and_hardness_survive():
    x = holey([1, None, 3], dtype=np.int32, fill_value=-1, hard_mask=True)
    for result in (ascan.cumsum(x), ascan.add(x, 1), ascan.sum(x[None], 0)):
        assert result.filled()[1] == -1
        assert result.hardmask
    assert ascan.logcumsumexp(x).fill_value == ma.default_fill_value(0.0)


@pytest.mark.parametrize("dtype", ["f2", ascan.bfloat16, "u1", "c8", "g", "O", "m8[s]"])
def test_types(dtype):
    x = ma.array(np.array([1, 2, 3]).astype(dtype), mask=[0, 1, 0])
    for result, expected in ((ascan.cumsum(x), [1, 4]), (ascan.add(x, x), [2, 6])):
        assert_array_equal(result.compressed(), np.array(expected).astype(result.dtype))
    assert ascan.sum(x) == np.array(4).astype(dtype)


def test_types_that_cannot_be_skipped():
    with pytest.raises(TypeError, match="cannot take a mask"):
        ascan.cummax(holey([1, None], dtype=np.longdouble))
    with pytest.raises(TypeError, match="does not support"):
        ascan.cumsum(ma.masked_all(2, "i4,i4"))


def test_stream():
    x, stream = sample(50), ascan.Stream(ascan.cumsum)
    chunks = [stream.push(x[start:stop]) for start, stop in [(0, 7), (7, 7), (7, 50)]]
    assert_same(ma.concatenate(chunks), x.cumsum())
    assert stream.carry == x.sum()
