"""Every function gives back the container that it was given, with the bits of the plain array."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xarray as xr
from conformance.cases import (
    LINES,
    SHAPES,
    TABLES,
    arrays,
    call,
    cases,
    each_function,
    generator,
    ignoring_faults,
    rough,
)
from oracles.catalogue import entry
from oracles.loops import assert_same
from oracles.scans import BFLOAT16
from support import COMPLEXES, INTEGERS, NATIVE, TIMES
from torch.fx.experimental.proxy_tensor import make_fx

import ascan.polars  # noqa: F401

pytestmark = ignoring_faults

NULLABLE = ["f4", "f8", *INTEGERS, bool]


def calls(name, label, count, dtypes=None, shapes=SHAPES, masked=False):
    rng = generator(name, label)
    return [rough(args, rng) for args in cases(name, rng, count, dtypes, shapes, masked)]


def wrapped(name, args, wrap):
    """The call with each operand in a container, unless it is only broadcast to `x`."""
    operands = [key for key in entry(name).operands if np.shape(args[key]) == args["x"].shape]
    return args | {key: wrap(args[key]) for key in operands}


def labelled(name, args, wrap, **more):
    """The container and its result. Labels cannot grow, so the call loses `include_initial`."""
    if args.pop("include_initial", False):
        with pytest.raises(ValueError, match="include_initial"):
            call(name, wrapped(name, args, wrap), include_initial=True, **more)
    given = wrapped(name, args, wrap)
    y = call(name, given, **more)
    assert type(y) is type(given["x"])
    return given["x"], y


# pandas


def as_pandas(x):
    index = pd.Index(np.arange(len(x))[::-1] * 10, name="row")
    if x.ndim == 2:
        return pd.DataFrame({f"c{k}": as_pandas(column) for k, column in enumerate(x.T)})
    if np.ma.isMaskedArray(x):
        kind = {"f": pd.arrays.FloatingArray, "b": pd.arrays.BooleanArray}
        x = kind.get(x.dtype.kind, pd.arrays.IntegerArray)(x.data.copy(), np.ma.getmaskarray(x))
    return pd.Series(x, index, name="values")


def from_nullable(y):
    if y.ndim == 2:
        return np.ma.stack([from_nullable(y[key]) for key in y], 1)
    return np.ma.array(y.to_numpy(y.dtype.numpy_dtype, na_value=0), mask=y.isna().to_numpy())


def assert_same_labels(x, y):
    for given, kept in zip(x.axes, y.axes, strict=True):
        pd.testing.assert_index_equal(kept, given)
    assert x.ndim == 2 or y.name == x.name


@each_function
def test_pandas(name):
    for args in calls(name, "pandas", 12, [*NULLABLE, *COMPLEXES, *TIMES], LINES + TABLES):
        x, y = labelled(name, args, as_pandas)
        assert_same_labels(x, y)
        assert_same(y.to_numpy(), call(name, args))


@each_function
def test_nullable_pandas(name):
    for args in calls(name, "nullable", 8, NULLABLE, LINES + TABLES[:1], masked=True):
        x, y = labelled(name, args, as_pandas)
        assert_same_labels(x, y)
        assert_same(from_nullable(y), call(name, args))


# xarray


def as_data_array(x):
    coords = {dim: np.arange(n) * 10 for dim, n in zip("ijk", x.shape, strict=False)}
    return xr.DataArray(x, coords, list(coords), "values", {"source": "test"})


@each_function
def test_data_arrays(name):
    for args in calls(name, "DataArray", 8):
        x, y = labelled(name, args, as_data_array, axis="ijk"[args["axis"]])
        xr.testing.assert_identical(y, x.copy(data=y.values))
        assert_same(y.values, call(name, args))


@each_function
def test_datasets(name):
    def wrap(x):
        return xr.Dataset({"u": as_data_array(x), "v": as_data_array(x[::-1]), "other": ("z", [7])})

    for args in calls(name, "Dataset", 4, NATIVE):
        x, y = labelled(name, args, wrap, axis="ijk"[args["axis"]])
        xr.testing.assert_identical(
            y, x.copy(data={"u": y.u.values, "v": y.v.values, "other": [7]})
        )
        assert_same(y.u.values, call(name, args))
        assert_same(y.v.values, call(name, wrapped(name, args, lambda v: v[::-1])))


# Polars and Arrow


def as_polars(key, x):
    return pl.Series(key, np.ma.getdata(x)).scatter(np.flatnonzero(np.ma.getmask(x)), None)


def from_polars(y):
    return np.ma.array(y.fill_null(strategy="zero").to_numpy(), mask=y.is_null().to_numpy())


@each_function
def test_arrow_arrays_and_tables(name):
    for args in calls(name, "arrow", 10, NULLABLE, LINES[1:], masked=True):
        expected = call(name, args)
        columns = {k: as_polars(k, v).to_arrow() for k, v in arrays(args).items() if k != "offsets"}
        assert_same(from_polars(pl.Series(call(name, args | columns))), expected)
        table = pa.table({"u": columns["x"], "v": columns["x"]})
        for y in call(name, args | columns | {"x": table}).columns:
            assert_same(from_polars(pl.Series(y)), expected)


@each_function
def test_the_polars_namespace(name):
    for args in calls(name, "polars", 10, NULLABLE, LINES[1:], masked=True):
        expected = call(name, args)
        columns = {k: as_polars(k, v) for k, v in arrays(args).items() if k != "offsets"}
        columns = {
            k: v.new_from_index(0, len(args["x"])) if len(v) == 1 else v for k, v in columns.items()
        }
        frame, x = pl.LazyFrame(columns), columns.pop("x")
        rest = {k: v for k, v in args.items() if k not in ("x", "axis")}
        query = frame.select(getattr(pl.col("x").ascan, name)(**rest | {k: k for k in columns}))
        for y in (getattr(x.ascan, name)(**rest | columns), query.collect().to_series()):
            assert (y.name, y.dtype) == ("x", query.collect_schema()["x"])
            assert_same(from_polars(y), expected)


# PyTorch


def as_tensor(x):
    if x.dtype == BFLOAT16:
        return torch.tensor(x.view("i2")).view(torch.bfloat16)
    return torch.tensor(x)


def from_tensor(y):
    return y.view(torch.int16).numpy().view(BFLOAT16) if y.dtype == torch.bfloat16 else y.numpy()


def for_tensors(name, args):
    """The result of arrays, but in PyTorch's type for a sum of narrow unsigned integers."""
    y = call(name, args)
    is_widened = y.dtype == np.uint64 and args["x"].itemsize < 8 and args.get("dtype") is None
    return y.view(np.int64) if is_widened else y


@each_function
def test_tensors(name):
    for args in calls(name, "tensors", 15, NATIVE):
        y = call(name, args | {key: as_tensor(value) for key, value in arrays(args).items()})
        assert_same(from_tensor(y), for_tensors(name, args))


def taking_tensors(name, args):
    return lambda tensors: call(name, args | tensors)


@each_function
def test_a_traced_operator(name):
    for args in calls(name, "traced", 3, NATIVE):
        tensors = {key: as_tensor(value) for key, value in arrays(args).items()}
        # Traced on other values, so that a graph that held the result would be wrong.
        example = tensors | {"x": torch.ones_like(tensors["x"])}
        graph = make_fx(taking_tensors(name, args))(example)
        assert f"torch.ops.ascan.{name}." in graph.code
        assert_same(from_tensor(graph(tensors)), for_tensors(name, args))


# Dask


@each_function
def test_dask(name):
    rng, orderless = generator(name), entry(name).orderless
    for args in cases(name, rng, 6):
        regroups = orderless and "by" not in args and args["x"].dtype not in TIMES
        args = orderless(args) if regroups else rough(args, rng)
        chunks = [rng.integers(n // 4, n // 2 + 1) + 1 for n in args["x"].shape]
        lazy = call(name, wrapped(name, args, lambda v, chunks=chunks: da.from_array(v, chunks)))
        y, expected = lazy.compute(scheduler="sync"), call(name, args)
        assert (lazy.dtype, lazy.shape) == (expected.dtype, expected.shape)
        if regroups:
            zero = np.zeros((), y.dtype)  # a zero's sign depends on the order, and this drops it
            entry(name).compare(y + zero, expected + zero)
        else:
            assert_same(y, expected)
