"""A user's step on each container."""

import cloudpickle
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
from oracles.steps import as_tuple, bar_number, bucket, delays, envelope, plain_loop, tally
from support import assert_same_bits
from torch.fx.experimental.proxy_tensor import make_fx

import ascan
import ascan.polars

RNG = np.random.default_rng(0)
X, KEYS = RNG.random((12, 3)), RNG.integers(3, size=12)
NAMES = ["a", "b", "c"]

PANELS = {
    "masked": np.ma.MaskedArray,
    "tensor": torch.tensor,
    "dask": lambda x: da.from_array(x, (5, 2)),
    "DataArray": xr.DataArray,
    "Variable": lambda x: xr.Variable(("t", "s"), x),
    "pandas": pd.DataFrame,
    "nullable": lambda x: pd.DataFrame(x).convert_dtypes(),
    "dask frame": lambda x: dd.from_pandas(pd.DataFrame(x, columns=NAMES), 3),
    "polars": lambda x: pl.DataFrame(x, NAMES, orient="row"),
    "arrow": lambda x: pa.table([*x.T], NAMES),
}


@pytest.mark.parametrize("make", PANELS.values(), ids=PANELS)
@pytest.mark.parametrize(
    ("step", "extra", "options"),
    [
        (bucket, (0.5, 2.0), {"initial": 1.0, "reset": KEYS == 0}),
        (tally, (), {"initial": ([1.0, 2.0, 3.0], 4, True), "by": KEYS}),
        (tally, (), {"reverse": True}),
        (delays, (), {"by": KEYS}),
    ],
)
def test_each_result_comes_in_the_container(make, step, extra, options):
    x = make(X)
    results = as_tuple(step(x, *extra, axis=0, **options))
    for found, expected in zip(results, as_tuple(step(X, *extra, axis=0, **options)), strict=True):
        assert type(found) is type(x)
        assert np.asarray(dask.compute(found)[0]).tolist() == expected.tolist()


COLUMNS = {
    "masked": (np.ma.MaskedArray, lambda y: y.tolist()),
    "dask": (
        lambda x, m: da.from_array(np.ma.MaskedArray(x, m), 5),
        lambda y: y.compute().tolist(),
    ),
    "pandas": (
        lambda x, m: pd.Series(pd.arrays.FloatingArray(x, m)),
        lambda y: y.to_numpy(object, na_value=None).tolist(),
    ),
    "polars": (lambda x, m: pl.Series(pa.array(x, mask=m)), pl.Series.to_list),
    "arrow": (lambda x, m: pa.array(x, mask=m), pa.Array.to_pylist),
}


@pytest.mark.parametrize(("make", "listed"), COLUMNS.values(), ids=COLUMNS)
def test_nulls_in_any_operand_are_skipped_and_stay(make, listed):
    mask = KEYS == 1
    hidden = np.where(mask, 1e9, X[:, 0])  # on which the step would raise
    cases = [(tally, [hidden], 0), (bucket, [1.0, hidden, 3.0], 1)]
    for step, operands, place in cases:
        given = [make(one, mask) if k == place else one for k, one in enumerate(operands)]
        pairs = zip(as_tuple(step(*given)), plain_loop(step, *operands, mask=mask), strict=True)
        for found, expected in pairs:
            assert listed(found) == np.ma.MaskedArray(expected, mask).tolist()


def test_the_first_container_gives_its_name_and_chunks():
    first, second = pd.Series(X[:, 0], name="first"), pd.Series(X[:, 1], name="second")
    assert bucket(1.0, first, second).name == "first"
    assert bucket(1.0, pl.Series(first), pl.Series(second)).name == "first"
    assert bucket(1.0, da.from_array(X[:, 0], 5), da.from_array(X[:, 1], 4)).chunks == ((5, 5, 2),)


def test_xarray_matches_every_operand_by_name():
    rain = xr.DataArray(X, {"time": np.arange(12)}, ("time", "site"), name="rain")
    demand = xr.DataArray([0.1, 0.2, 0.3], {"site": NAMES}, "site")
    capacity = xr.DataArray(np.full(12, 2.0), dims="time")
    soil = bucket(rain.chunk(time=5), demand, capacity, axis="time")
    assert (soil.name, set(soil.coords), soil.chunks[0]) == ("rain", {"time", "site"}, (5, 5, 2))
    assert_same_bits(soil, bucket(X, demand.values[None], 2.0, axis=0))
    total, count, _ = tally(xr.Dataset({"rain": rain, "other": demand}), axis="time")
    assert_same_bits(total.rain, tally(X, axis=0)[0])
    assert_same_bits(count.other, demand)


def test_key_columns_pass_through_each_result():
    frame = pd.DataFrame({"key": KEYS, "x": X[:, 0]})
    for given in (frame, pl.DataFrame(frame)):
        _, count, _ = tally(given, by="key")
        assert list(count["key"]) == list(KEYS)
        assert list(count["x"]) == list(tally(X[:, 0], by=KEYS)[1])


def test_polars_namespace():
    frame = pl.DataFrame({"size": X[:, 0], "limit": X[:, 1], "key": KEYS})
    found = frame.lazy().select(
        bar=pl.col("size").ascan.scan(bar_number, "limit", by="key"),
        both=pl.col("size").ascan.scan(tally, initial=(1.0, 2, True)),
    )
    fields = {"total": pl.Float64, "count": pl.Int64, "is_up": pl.Boolean}
    assert found.collect_schema() == {"bar": pl.Int64, "both": pl.Struct(fields)}
    found = found.collect()
    assert_same_bits(found["bar"], bar_number(X[:, 0], X[:, 1], by=KEYS))
    assert found["both"].struct.field("count").to_list() == [*range(3, 15)]
    assert_same_bits(frame["size"].ascan.scan(bucket, 0.5, 2.0), bucket(X[:, 0], 0.5, 2.0))
    with pytest.raises(TypeError, match=r"made by ascan\.step"):
        frame["size"].ascan.scan(ascan.cumsum)


def test_dask_is_lazy_and_tells_steps_of_one_name_apart():
    x = da.from_array(X[:, 0], 5)
    up, down = (ascan.step(0.0)(f)(x) for f in (lambda h, x: h + x, lambda h, x: h - x))
    up, down = dask.compute(up, down)
    assert_same_bits(up, -down)
    failing = tally(x * 1e9)[0]
    with pytest.raises(OverflowError):
        failing.compute()
    assert_same_bits(envelope(x, include_initial=True), envelope(X[:, 0], include_initial=True))


def test_copies_by_value_share_one_compilation(monkeypatch):
    step = ascan.step(0.0, result=lambda h: -h)(lambda h, x: h + x)
    lazy = step(da.ones(4, chunks=2))
    monkeypatch.setattr("ascan._ops.steps.loops.Loops", None)
    assert cloudpickle.loads(cloudpickle.dumps(step))([1.0]).tolist() == [-1]
    assert cloudpickle.loads(cloudpickle.dumps(lazy)).compute().tolist() == [-1, -2, -3, -4]


def test_tensors_take_out_but_no_gradient_or_trace():
    x = torch.tensor(X[:, 0])
    out = tuple(torch.empty(12, dtype=one) for one in (torch.float64, torch.int64, torch.bool))
    assert tally(x, out=out, initial=(x[0], 3, True), by=torch.zeros(12)) == out
    assert out[1].tolist() == [*range(4, 16)]
    needing = x.clone().requires_grad_()
    with torch.no_grad():
        assert_same_bits(envelope(needing), envelope(X[:, 0]))
    for call in (
        lambda: envelope(needing),
        lambda: make_fx(lambda x: envelope(x))(x),
        lambda: torch.vmap(envelope)(x[None]),
        lambda: torch.compile(lambda x: envelope(x), backend="eager")(x),
    ):
        with pytest.raises(TypeError, match="needs a gradient or is being traced"):
            call()
