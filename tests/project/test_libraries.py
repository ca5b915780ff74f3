"""Public calls on each container. `make oldest` runs these with the oldest declared libraries."""

import pickle
from decimal import Decimal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import ascan
import ascan.polars

X, KEYS = np.array([3.0, 1, 4, 1, 5]), ["a", "b", "a", None, "a"]
TIMES = np.datetime64("2026-01-01", "ns") + np.array([0, 1, 4, 6, 7], "m8[m]")
SPAN = np.timedelta64(4, "m")
# Each call, and its results from the second on.
CALLS = {
    "sum": (ascan.cumsum, [4, 8, 9, 14]),
    "reverse": (lambda x: ascan.cummin(x, reverse=True), [1, 1, 1, 5]),
    "index": (ascan.cumargmax, [0, 2, 2, 4]),
    "keys": (lambda x: ascan.cumsum(x, by=KEYS), [1, 7, 1, 12]),
    "reset": (lambda x: ascan.cumprod(x, reset=X == 4), [3, 4, 4, 20]),
    "moment": (ascan.cummean, [2, 8 / 3, 9 / 4, 14 / 5]),
    "recurrence": (lambda x: ascan.linrec(2, x), [7, 18, 37, 79]),
    "window": (lambda x: ascan.rolling_max(x, 2), [3, 4, 4, 5]),
    "pair": (lambda x: ascan.rolling_cov(x, x, 2), [2, 4.5, 4.5, 8]),
    "times": (lambda x: ascan.rolling_sum(x, SPAN, times=TIMES), [4, 5, 5, 10]),
    "weights": (lambda x: ascan.ewm_mean(x, alpha=0.5, adjust=False), [2, 3, 2, 3.5]),
    "arithmetic": (lambda x: ascan.add(x, x), [2, 8, 2, 10]),
}
CONTAINERS = {
    "numpy": np.array,
    "masked": np.ma.array,
    "pandas": pd.Series,
    "nullable": lambda x: pd.Series(x, dtype="Float64"),
    "pandas on Arrow": lambda x: pd.Series(x, dtype="double[pyarrow]"),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked arrow": lambda x: pa.chunked_array([x[:2], x[2:]]),
    "xarray": xr.DataArray,
    "dask": lambda x: da.from_array(x, 2),
    "lazy xarray": lambda x: xr.DataArray(x).chunk(2),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_calls(kind):
    x = CONTAINERS[kind](X)
    for name, (call, expected) in CALLS.items():
        result = call(x)
        assert isinstance(result, pa.Array if kind == "arrow" else type(x)), name
        assert_allclose(np.asarray(result)[1:].astype(float), expected, err_msg=name)
    assert ascan.sum(x) == 14


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series(KEYS), pd.Series(KEYS, dtype="category"),
        pd.Series(KEYS, dtype="string[pyarrow]"),
        pd.MultiIndex.from_arrays([KEYS, [0] * 5]), pl.Series(KEYS), pl.Series([1, 2, 1, None, 1]),
        pl.Series(KEYS, dtype=pl.Categorical), pl.Series(KEYS, dtype=pl.Enum(["b", "a"])),
        pa.array(KEYS), pa.chunked_array([KEYS[:2], KEYS[2:]]).dictionary_encode(),
    ],
)  # fmt: skip
def test_keys(keys):
    assert_array_equal(ascan.cumsum(X, by=keys), [3, 1, 7, 1, 12])
    stream = ascan.Stream(ascan.cumsum)
    stream.push(X, by=keys)
    assert_array_equal(pickle.loads(pickle.dumps(stream)).push(X, by=keys), [15, 2, 19, 2, 24])


COLUMNS = {"key": KEYS, "time": TIMES, "count": [1, None, 2, 3, 2**53]}


def as_lists(table):
    table = pa.table(table) if isinstance(table, pd.DataFrame) else table
    return table.to_dict(as_series=False) if isinstance(table, pl.DataFrame) else table.to_pydict()


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS | {"count": pd.array(COLUMNS["count"], "Int64")}),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_tables(table):
    result = as_lists(ascan.rolling_sum(table, SPAN, by="key", times="time"))
    assert (result["key"], result["count"]) == (KEYS, [1, None, 2, 3, 2**53 + 2])
    result = as_lists(ascan.ffill(table))
    assert (result["key"], result["count"]) == ([*"abaaa"], [1, 1, 2, 3, 2**53])


def test_decimals():
    cents, sums = ([Decimal(one) for one in row.split()] for row in ("0.10 0.20", "0.10 0.30"))
    assert ascan.cumsum(pl.Series(cents)).to_list() == sums
    assert ascan.cumsum(pa.array(cents)).to_pylist() == sums


def test_polars_expressions():
    frame, x = pl.DataFrame(COLUMNS | {"x": X}).lazy(), pl.col("x")
    query = frame.select(
        keyed=x.ascan.cumsum(by="key"),
        over=x.ascan.cumsum().over("key"),
        timed=x.ascan.rolling_sum("4m", times="time"),
        exact=pl.col("count").ascan.cumsum(),
        literal=x.ascan.linrec(pl.lit(2.0)),
        filled=pl.col("key").ascan.ffill(),
    )
    result = query.collect()
    assert result.schema == query.collect_schema()
    assert as_lists(result) == {
        "keyed": [3, 1, 7, 1, 12],
        "over": [3, 1, 7, 1, 12],
        "timed": [3, 4, 5, 5, 10],
        "exact": [1, None, 3, 6, 2**53 + 6],
        "literal": [3, 7, 18, 37, 79],
        "filled": [*"abaaa"],
    }
    assert pl.Series(X).ascan.rolling_max(2).to_list() == [None, 3, 4, 4, 5]


def test_an_index_serves_as_times():
    series = pd.Series(X, pd.Index(TIMES, name="time"))
    days = xr.date_range("2024-02-26", periods=5, calendar="noleap", use_cftime=True)
    assert_array_equal(ascan.rolling_sum(series, "4min"), [3, 4, 5, 5, 10])
    assert_array_equal(ascan.rolling_sum(series.to_xarray(), "4min"), [3, 4, 5, 5, 10])
    assert_array_equal(ascan.rolling_sum(xr.DataArray(X, {"time": days}), "2D"), [3, 4, 5, 5, 6])


@pytest.mark.parametrize("chunks", [None, 2])
def test_a_dataset(chunks):
    variables = {"x": X, "site": [0, 1, 0, 2, 0], "note": np.array(["oak", 0, None, None, None])}
    data = xr.Dataset({name: ("time", one) for name, one in variables.items()}, {"time": TIMES})
    data = data.chunk(chunks) if chunks else data
    result = ascan.cumsum(data, by=["site", "time.year"])
    assert (result.x.values.tolist(), result.site.values.tolist()) == (
        [3, 1, 7, 1, 12],
        variables["site"],
    )
    assert ascan.ffill(data, by="site").note.values.tolist() == ["oak", 0, "oak", None, "oak"]
    assert ascan.sum(data).x == 14


def test_a_dask_array_that_is_large_enough_to_be_paced():
    class Store:
        shape, dtype, ndim = (2**13, 2**12 + 2), np.dtype(float), 2

        def __getitem__(self, index):
            return np.broadcast_to(1.0, self.shape)[index]

    ones = da.from_array(Store(), (2**10, -1), name=False)[:, 1:]
    assert ascan.ewm_mean(ones, 0, alpha=0.5)[-1, -1].compute() == 1


def test_a_dask_frame():
    frame = dd.from_pandas(pd.DataFrame({"x": X, "key": KEYS}), 2).clear_divisions()
    frame["all"] = ascan.cumsum(frame["x"], by=frame["key"])
    filled = ascan.ffill(frame).compute()
    assert filled["all"].tolist() == [3, 1, 7, 1, 12]
    assert filled["key"].tolist() == list("abaaa")
    assert ascan.sum(frame["all"]).compute() == 24
    kept = frame[frame["x"] != 3]
    assert kept[ascan.cumsum(kept["x"]) > 3].compute()["x"].tolist() == [4, 1, 5]


def test_a_null_among_a_dictionarys_entries_is_filled():
    coded = pa.array(["elm", None]).dictionary_encode(null_encoding="encode")
    assert ascan.ffill(coded).to_pylist() == ["elm", "elm"]
