"""`by=` on frames, DataArrays, Dask arrays and tensors, and keys in their libraries' columns."""

import pickle

import astropy.units
import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles.groups import EVERY_SCAN, draw, operands
from oracles.loops import assert_same, pick
from pandas.testing import assert_frame_equal, assert_series_equal

import ascan
from ascan import Groups

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")

IN_PANDAS = {
    "cumsum": ("keep", lambda groups: groups.cumsum()),
    "cumprod": ("keep", lambda groups: groups.cumprod()),
    "cummax": ("keep", lambda groups: groups.cummax()),
    "cummin": ("keep", lambda groups: groups.cummin()),
    "ffill": (None, lambda groups: groups.ffill()),
    "cumcount": (None, lambda groups: groups.transform(lambda x: x.notna().cumsum())),
    "cummean": ("skip", lambda groups: groups.transform(lambda x: x.expanding().mean())),
    "cumstd": ("skip", lambda groups: groups.transform(lambda x: x.expanding().std())),
}
KEY_TYPES = ["f8", "Int64", "string", "category", "M8[s]", "int64[pyarrow]", "object"]


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.lists(st.sampled_from(KEY_TYPES), min_size=1, max_size=2))
@pytest.mark.parametrize("name", IN_PANDAS)
def test_pandas_agrees(name, seed, types):
    rng, (nan, theirs) = np.random.default_rng(seed), IN_PANDAS[name]
    index = rng.permutation(40)
    frame = pd.DataFrame({"x": rng.normal(1, 0.5, 40), "n": rng.integers(1, 3, 40)}, index)
    frame.loc[rng.random(40) < 0.2, "x"] = np.nan
    keys = tuple(pd.Series(rng.choice([1, 2, 3, np.nan], 40), index).astype(one) for one in types)
    options = {"by": keys} | ({"nan": nan} if nan else {})
    expected = theirs(frame.groupby(list(keys), dropna=False, observed=True))
    assert_frame_equal(getattr(ascan, name)(frame, **options), expected, rtol=1e-9, atol=1e-7)


BIG = [2**60, 2**60 + 1, 2**60, None, None]
WORDS = ["a", "b", "a", None, None]
ZEROS = [0.0, 1.0, -0.0, None, float("nan")]
TIMES = np.array([2**60, 2**60 + 1, 2**60, "NaT", "NaT"], "M8[ns]")
COLUMNS = {
    "Int64": pd.Series(BIG, dtype="Int64"),
    "boolean": pd.array([True, False, True, None, None]),
    "str": pd.Series(WORDS),
    "object": pd.Series(["a", "b", "a", None, pd.NA], dtype=object),
    "category": pd.Categorical(WORDS, ["z", "b", "a"], ordered=True),
    "arrow floats": pd.arrays.ArrowExtensionArray(pa.array(ZEROS)),
    "zoned": pd.DatetimeIndex(TIMES, tz="UTC").tz_convert("Asia/Tokyo"),
    "periods": pd.PeriodIndex(["2026-01", "2026-02", "2026-01", None, None], freq="M"),
    "levels": pd.MultiIndex.from_arrays([[1, 1, 1, 2, 2], [*"aba", "c", "c"]]),
    "arrow integers": pa.array(BIG),
    "arrow text": pa.chunked_array([pa.array(WORDS[:1]), pa.array(WORDS[1:])]),
    "arrow dictionary": pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], WORDS[:4]),
    "arrow times": pa.array(TIMES),
    "polars integers": pl.Series(BIG),
    "polars 128 bits": pl.Series([2**100, 2**100 + 1, 2**100, None, None], dtype=pl.Int128),
    "polars floats": pl.Series(ZEROS),
    "polars text": pl.Series(WORDS),
    "polars category": pl.Series(WORDS, dtype=pl.Categorical),
    "polars times": pl.Series(TIMES),
    "tensor": torch.tensor([4, 2, 4, 0, 0]),
    "lazy": da.from_array(TIMES, 2),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_keys_in_columns(kind):
    keys = COLUMNS[kind]
    assert Groups(keys).codes.tolist() == Groups(keys, keys).codes.tolist() == [0, 1, 0, 2, 2]
    stream = ascan.Stream(ascan.cumsum)
    stream.push(np.ones(5), by=keys)
    stream = pickle.loads(pickle.dumps(stream))
    assert stream.push(np.ones(4), by=keys[1:]).tolist() == [2, 3, 3, 4]
    assert kind in ("levels", "tensor") or stream.carry[None] == 4


def test_frames():
    x = pd.Series([1, pd.NA, 2, 3], list("wxyz"), "Int64")
    keys = pd.Series([0, 0, 0, 1], x.index)
    assert_series_equal(ascan.cumsum(x, by=keys), x.groupby(keys).cumsum())
    wide = pd.DataFrame([[1, 2, 3, 4]], columns=x.index)
    assert ascan.cumsum(wide, "columns", by=keys).values.tolist() == [[1, 3, 6, 4]]
    for by in (keys[::-1], Groups(keys[::-1]), (keys, keys[::-1])):
        for scan in (ascan.cumsum, ascan.Stream(ascan.cumsum).push):
            with pytest.raises(ValueError, match="labels of by"):
                scan(x, by=by)
    with pytest.raises(ValueError, match="as a tuple"):
        ascan.cumsum(x, by=keys.to_frame())


def test_xarray():
    time = pd.date_range("2025-12-30", periods=4)
    x = xr.DataArray(np.ones((2, 4)), {"time": time, "kind": ("time", list("abab"))}, ("p", "time"))
    for by, expected in [
        ("time.year", [1, 2, 1, 2]),
        ("kind", [1, 1, 2, 2]),
        (("kind", x.time.dt.year), [1, 1, 1, 1]),
        (Groups(x.kind), [1, 1, 2, 2]),
    ]:
        for result in (
            ascan.cumsum(x, "time", by=by),
            ascan.cumsum(x.chunk(time=3), "time", by=by),
            ascan.Stream(ascan.cumsum, "time").push(x, by=by),
        ):
            xr.testing.assert_identical(result, x.copy(data=[expected] * 2))
    for by, message in [
        ("month", "no coordinate"),
        (x.kind[::-1], "labels"),
        ("p", "must run along"),
    ]:
        with pytest.raises(ValueError, match=message):
            ascan.cumsum(x, "time", by=by)


@pytest.mark.parametrize("name", EVERY_SCAN)
def test_dask_has_the_bits_of_one_call(name):
    rng = np.random.default_rng(0)
    for _ in range(6):
        x, options = draw(name, rng, (23, 3), 0)
        (*others, x), options = operands(name, x, options)
        keys, words = rng.integers(0, pick(rng, 3, 30), 23), rng.choice(["a", "b"], 23)
        lazy_keys = da.from_array(keys, 4)
        by, lazy_by = pick(
            rng, (keys, keys), (keys, lazy_keys), ((keys, words), (lazy_keys, words))
        )
        lazy = da.from_array(x, ((5, 0, 1, 9, 8), 2))
        with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
            result = getattr(ascan, name)(*others, lazy, 0, by=lazy_by, **options)
        assert result.chunks == lazy.chunks
        with np.errstate(all="ignore"):
            expected = getattr(ascan, name)(*others, x, 0, by=by, **options)
        assert_same(result.compute(scheduler="sync"), expected)


def test_dask_with_masks_unknown_sizes_and_bad_keys():
    x, keys = da.arange(6, chunks=2), da.from_array(np.array(list("abbaab")), 2)
    assert ascan.cumargmax(x[x > 0], by=keys[x > 0], reverse=True).compute().tolist() == [
        4,
        4,
        3,
        3,
        4,
    ]
    assert ascan.cumsum(da.ma.masked_equal(x, 3), by=keys).compute().tolist() == [
        0,
        1,
        3,
        None,
        4,
        8,
    ]
    both = dask.compute(ascan.cumsum(x, by=[0] * 6), ascan.cumsum(x, by=range(6)))
    assert [one[-1] for one in both] == [15, 5]
    for options in (
        {"by": [0]},
        {"by": keys[:5]},
        {"by": keys[None]},
        {"by": keys, "offsets": [0, 6]},
    ):
        with pytest.raises(ValueError, match="by"):
            ascan.cumsum(x, **options)


BY = [2, 0, 2, 2, 1, 0, 2]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"reverse": True, "exclusive": True},
        {"reset": [0, 1, 0, 1, 0, 0, 0], "reverse": True},
        {"reset": [1, 0, 0, 1, 0, 0, 0], "exclusive": True, "nan": "skip"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "name", ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "linrec"]
)
def test_gradients(name, options):
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in (2, (7, 2), (7, 1))
    ]

    def scan(initial, x, a):
        arguments = (a, x) if name == "linrec" else (x,)
        result = getattr(ascan, name)(*arguments, 0, by=BY, initial=initial, **options)
        return result.nan_to_num(posinf=0, neginf=0)

    assert torch.autograd.gradcheck(scan, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(scan, inputs, fast_mode=True)


def test_tensors_under_transforms():
    x, keys = torch.tensor([2.0, 3, 5]), torch.tensor([7, 8, 7])

    def scan(x, keys):
        return ascan.cumprod(x, by=(keys, keys > 0))

    jacobian = [[1, 0, 0], [0, 1, 0], [5, 0, 2]]
    assert torch.func.jacrev(scan)(x, keys).tolist() == jacobian
    assert torch.func.jacfwd(lambda x: ascan.cumprod(x, by=list("aba")))(x).tolist() == jacobian
    both = torch.vmap(scan, (None, 0))(x, torch.stack([keys, keys * 0]))
    assert both.tolist() == [[2, 3, 10], [2, 6, 30]]
    compiled = torch.compile(scan, backend="aot_eager", fullgraph=True)
    result = compiled(x.requires_grad_(), keys)
    assert_allclose(torch.autograd.grad(result.sum(), x)[0], [6, 1, 2])
    assert compiled(x, keys * 0).tolist() == [2, 6, 30]
    stream = ascan.Stream(ascan.cumsum)
    stream.push(x.detach(), by=keys)
    assert stream.push(x.detach(), by=keys.flip(0) + 1).tolist() == [5, 3, 10]


@pytest.mark.parametrize(
    "keys", [pl.Series([1, 2]).cast(pl.Time), pa.array([1, 2], pa.time64("ns"))]
)
def test_times_of_day_keep_their_nanoseconds(keys):
    stream = ascan.Stream(ascan.cumsum)
    stream.push([1], by=keys[:1])
    assert stream.push([1, 100], by=keys).tolist() == [2, 100]


def test_keys_that_a_stream_cannot_follow_are_refused():
    for error, keys in [
        (TypeError, np.zeros(2, "f8,i4")),
        (TypeError, pl.Series([{"a": 1}] * 2)),
        (TypeError, pa.array([{"a": 1}] * 2)),
        (TypeError, [1, 2] * astropy.units.km),
    ]:
        with pytest.raises(error, match=r"^by "):
            ascan.Stream(ascan.cumsum).push([1, 2], by=keys)


def test_labels_in_another_order_are_refused_after_a_pickle_too():
    frame = pd.DataFrame({"p": [1], "q": [100]})
    array = xr.DataArray(frame, dims=("t", "name"))
    for good, bad, initial in [
        (frame, frame[["q", "p"]], frame.iloc[0]),
        (array, array[:, ::-1], array[0].drop_vars("t")),
    ]:
        used = ascan.Stream(ascan.cumsum)
        used.push(good)
        for stream in (used, ascan.Stream(ascan.cumsum, initial=initial)):
            stream = pickle.loads(pickle.dumps(stream))
            with pytest.raises(ValueError, match=r"labels \['q', 'p'\] across it"):
                stream.push(bad)
            assert stream.push(good).values.tolist() == [[2, 200]]


def test_a_pickle_needs_no_pandas_for_initial():
    data = pickle.dumps(ascan.Stream(ascan.cumsum, initial=pd.Timedelta(1)))
    assert b"pandas" not in data
    assert pickle.loads(data).push(np.ones(1, "m8[ns]")) == np.timedelta64(2, "ns")
