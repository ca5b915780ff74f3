"""Totals on each container, and the labels that their runs get."""

from decimal import Decimal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xarray as xr
from oracles.steps import tally
from support import assert_same_bits
from torch.fx.experimental.proxy_tensor import make_fx

import ascan
from ascan import total

X = np.arange(1.0, 7.0)
KEYS = np.array([2, 0, 2, 1, 0, 2])
FRAME = pd.DataFrame({"x": X, "k": KEYS, "n": np.arange(6), "w": list("ababab")})


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series(KEYS, name="k"),
        pd.Series(["b", None, "b", "a", None, "a"]),
        pd.Series([1.5, np.nan, 1.5, 2, 2, 2], name=0),
        pd.Series([1, None, 1, 2, 2, 2], dtype="Int16"),
        pd.Series([1, None, 1, 2, 2, 2], dtype="int64[pyarrow]"),
        pd.Series(pd.Categorical(["b", None, "b", "a", "a", "a"], ["z", "a", "b"], ordered=True)),
        pd.Series(pd.to_datetime(KEYS, unit="D").tz_localize("Asia/Tokyo"), name="day"),
        pd.Series(pd.to_datetime(KEYS, unit="D").to_period("D")),
        pd.Series(pd.cut(X, 2)),
        KEYS,
    ],
)
def test_pandas_is_indexed_as_by_groupby(keys):
    x = pd.Series(X, name="x")
    for by in (keys, (keys, FRAME["w"])):
        grouper = [*by] if type(by) is tuple else by
        expected = x.groupby(grouper, sort=False, dropna=False, observed=True).sum()
        for given in (by, ascan.Groups(by)):
            found = ascan.sum(x, by=given)
            pd.testing.assert_frame_equal(found.reset_index(), expected.reset_index())
            assert found.index.names == expected.index.names


def test_pandas_frames():
    grouped = FRAME.groupby(["w", "k"], sort=False)
    pd.testing.assert_frame_equal(ascan.sum(FRAME, by=["w", "k"]), grouped.sum())
    numbers = FRAME[["x", "n"]]
    pd.testing.assert_series_equal(total(ascan.cumsum, numbers), ascan.sum(numbers))
    pd.testing.assert_series_equal(total(ascan.cumsum, numbers, axis=1), ascan.sum(numbers, 1))
    expected = pd.DataFrame({"x": [3.0, 18], "n": [1, 14]})
    pd.testing.assert_frame_equal(ascan.sum(numbers, offsets=[0, 2, 6]), expected)
    assert ascan.sum(numbers, 1, by=["a", "a"]).columns.tolist() == ["a"]
    assert total(ascan.cummax, FRAME["n"]) == 5
    timed = total(ascan.ewm_mean, FRAME[["x", "k", "n"]], halflife=2, times="n", by="k")
    assert (timed.columns.tolist(), timed.index.name) == (["x"], "k")
    level = ascan.sum(FRAME.set_index("w")["x"], by="w")
    assert (level.to_dict(), level.index.name, level.name) == ({"a": 9, "b": 12}, "w", "x")
    _, count, _ = total(tally, FRAME[["x", "k"]], by="k")
    assert count["x"].to_dict() == {2: 3, 0: 2, 1: 1}
    with pytest.raises(ValueError, match="labels of by"):
        ascan.sum(FRAME["x"], by=FRAME["k"][::-1])


@pytest.mark.parametrize(
    ("make", "listed"),
    [
        (lambda v: pd.Series(v).convert_dtypes(), lambda y: [None if v is pd.NA else v for v in y]),
        (pl.Series, pl.Series.to_list),
        (pa.array, pa.Array.to_pylist),
    ],
)
def test_columns_with_nulls(make, listed):
    offsets = [0, 2, 2, 3]
    assert listed(ascan.sum(make([5, None, None]), offsets=offsets)) == [5, None, None]
    assert listed(total(ascan.cumcount, make(["a", None, None]), offsets=offsets)) == [1, 0, 0]
    assert listed(total(ascan.ffill, make(["a", None, None]), offsets=offsets)) == ["a", None, None]
    assert total(ascan.ffill, make(["a", None])) == "a"
    assert total(ascan.cummax, make([5, None])) == 5
    assert pd.isna(total(ascan.cumstd, make([5, None]), ddof=1))
    assert ascan.sum(make([5.0, None, np.nan]), nan="skip") == 5


def test_decimals_stay_exact():
    cents = pl.Series([Decimal("0.10"), None, Decimal("1" * 30 + ".20"), None])
    assert ascan.sum(cents, by=[0, 0, 0, 1]).to_list() == [Decimal("1" * 30 + ".30"), None]
    assert total(ascan.cummin, cents) == Decimal("0.10")


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_key_columns_come_first_in_a_table(make):
    def columns(table):
        return [*pa.table(table).to_pydict().items()]

    table = make(FRAME.to_dict("list"))
    expected = FRAME.groupby(["w", "k"], sort=False).sum().reset_index().to_dict("list")
    assert columns(ascan.sum(table, by=("w", "k"))) == [*expected.items()]
    numbers = table.select(["x", "n"])
    assert columns(ascan.sum(numbers, by=KEYS)) == [("x", [10, 7, 4]), ("n", [7, 5, 3])]
    assert columns(total(ascan.cumsum, numbers)) == columns(ascan.sum(numbers))
    assert total(ascan.cumsum, numbers, axis=1).equals(ascan.sum(numbers, 1))
    assert [*dict(columns(total(ascan.ewm_mean, numbers, halflife=1, times="n")))] == ["x"]
    assert not hasattr(getattr(pl.col("x"), "ascan", None), "total")


@pytest.fixture
def rain():
    time = pd.date_range("2025-12-29", periods=6)
    coords = {"time": time, "site": ["a", "b"], "day": ("time", np.arange(6))}
    return xr.DataArray(np.c_[X, X * 2], coords, ("time", "site"), "rain", {"units": "mm"})


@pytest.mark.parametrize("is_lazy", [False, True])
def test_xarray_replaces_the_dimension(rain, is_lazy):
    given = rain.chunk(time=2) if is_lazy else rain
    yearly = ascan.sum(given, "time", by="time.year")
    assert (yearly.chunks is not None) == is_lazy
    xr.testing.assert_identical(yearly.compute(), rain.groupby("time.year").sum(keep_attrs=True))
    unnamed = ascan.sum(given, "time", by=KEYS)
    assert (unnamed.dims, unnamed["group"].values.tolist()) == (("group", "site"), [2, 0, 1])
    for frame in ({"offsets": [0, 2, 6]}, {"by": (KEYS, "time.year")}):
        found = total(ascan.cummax, given, axis="time", **frame)
        assert (found.dims, set(found.coords)) == (("group", "site"), {"site"})
    xr.testing.assert_identical(total(ascan.cumsum, given, axis="time"), ascan.sum(given, "time"))
    assert ascan.sum(given.variable, "time", by=KEYS).dims == ("group", "site")


def test_xarray_out_and_datasets(rain):
    out = xr.DataArray(np.zeros((2, 3)), dims=("site", "group"))
    assert ascan.sum(rain, "time", out=out, by=KEYS) is out
    assert out.values.tolist() == [[10, 7, 4], [20, 14, 8]]
    data = xr.Dataset({"rain": rain, "k": ("time", KEYS), "height": ("site", [1, 2])})
    found = ascan.sum(data, "time", by="k")
    assert (dict(found.sizes), [*found.data_vars]) == ({"k": 3, "site": 2}, ["rain", "height"])
    assert found["k"].values.tolist() == [2, 0, 1]
    xr.testing.assert_identical(total(ascan.cumsum, data, axis="time"), ascan.sum(data, "time"))
    with pytest.raises(TypeError, match="by must be in memory"):
        ascan.sum(data.chunk(), "time", by="k")


def test_dask_needs_keys_and_offsets_in_memory():
    x = da.from_array(X, 2)
    for frame in ({"by": da.from_array(KEYS)}, {"by": (KEYS, x)}, {"offsets": da.arange(7)}):
        with pytest.raises(TypeError, match="must be in memory"):
            ascan.sum(x, **frame)


def test_dask_loses_no_cents_and_loads_only_what_a_run_needs():
    x = np.r_[3e10, np.full(100_000, 0.01)].repeat(2)
    lazy = ascan.sum(da.from_array(x, 30_000), by=np.arange(len(x)) % 2)
    assert lazy.compute().tolist() == [30000001000.0] * 2
    loaded = []
    x = da.arange(60, chunks=6).map_blocks(lambda b: loaded.append(b[0]) or b, meta=np.arange(0))
    for frame in ({"by": np.arange(60) // 4}, {"offsets": np.arange(0, 61, 4)}):
        loaded.clear()
        assert ascan.sum(x, **frame)[-1].compute() == 56 + 57 + 58 + 59
        assert len(set(loaded)) <= 2


def test_dask_with_unknown_sizes_steps_and_nans():
    x = da.from_array(X, 4)
    assert ascan.sum(x[x > 0], by=KEYS).compute().tolist() == [10, 7, 4]
    assert ascan.sum(x[x > 0], offsets=[0, 0, 5, 6]).compute().tolist() == [0, 15, 6]
    assert total(ascan.cumsum, x[x > 9], initial=2.0).compute() == 2
    found = dask.compute(*total(tally, x, by=KEYS))
    for one, expected in zip(found, total(tally, X, by=KEYS), strict=True):
        assert_same_bits(one, expected)
    assert ascan.sum(da.where(x > 2, np.nan, x), nan="skip").compute() == 3


def test_dask_frames():
    numbers = FRAME[["x", "n"]]
    lazy = dd.from_pandas(numbers, 3)
    for frame in ({"by": FRAME["w"]}, {"by": KEYS}, {"offsets": [0, 1, 6]}):
        found = ascan.sum(lazy, **frame)
        pd.testing.assert_frame_equal(found.compute(), ascan.sum(numbers, **frame))
    pd.testing.assert_series_equal(
        total(ascan.cummax, lazy).compute(), total(ascan.cummax, numbers)
    )
    assert total(ascan.cummean, lazy["x"]).compute() == 3.5
    assert total(ascan.cumsum, lazy, axis=1).compute().tolist() == (X + np.arange(6)).tolist()
    for by in ("n", lazy["n"]):
        with pytest.raises(TypeError, match="must be in memory"):
            ascan.sum(lazy, by=by)
    with pytest.raises(ValueError, match="labels of by"):
        ascan.sum(lazy, by=FRAME["k"][::-1]).compute()


@pytest.mark.parametrize(
    "frame", [{}, {"by": KEYS}, {"by": torch.tensor(KEYS)}, {"offsets": [0, 0, 2, 6]}]
)
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.filterwarnings("ignore:`torch.jit:DeprecationWarning")
def test_tensors_keep_the_scans_gradients(frame, reverse):
    x, gates = (torch.tensor(one, requires_grad=True) for one in (X, X / 9))
    for scan, operands in [(ascan.cumprod, [x]), (ascan.linrec, [gates, x])]:

        def function(*operands, scan=scan):
            return total(scan, *operands, reverse=reverse, **frame)

        expected = function(*(one.detach().numpy() for one in operands))
        assert_same_bits(function(*operands).detach(), expected)
        assert_same_bits(function(*(one.detach() for one in operands)), expected)
        assert torch.autograd.gradcheck(function, operands, check_forward_ad=True)


def test_sums_of_tensors():
    cents = torch.tensor(np.r_[3e10, np.full(100_000, 0.01)], requires_grad=True)
    found = ascan.sum(cents, by=np.zeros(len(cents)))
    found.sum().backward()
    assert (found.item(), cents.grad.unique().item()) == (30000001000.0, 1)
    assert ascan.sum(torch.ones(6, dtype=torch.uint8), by=KEYS).dtype == torch.int64
    x = torch.tensor([1.0, np.nan], requires_grad=True)
    ascan.sum(x, nan="skip").backward()
    assert x.grad.tolist() == [1, 0]
    x = torch.tensor(X)
    traced = make_fx(lambda x: ascan.sum(x, offsets=[0, 0, 2, 6]))(x)
    assert traced(2 * x).tolist() == [0, 6, 36]
    assert torch.vmap(lambda x: ascan.sum(x, by=KEYS))(x[None]).tolist() == [[10, 7, 4]]
    compiled = torch.compile(
        lambda x, k: ascan.sum(x, by=k) + total(ascan.cummax, x), backend="eager"
    )
    assert compiled(x, torch.tensor(KEYS)).tolist() == [16, 13, 10]
