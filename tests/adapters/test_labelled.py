"""Datasets, Variables and wide or nullable frames, against calls on their parts."""

from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from oracles.windows import arity
from support import PUBLIC, assert_same_bits
from xarray.testing import assert_identical

import ascan

NUMERIC = ["rain", "heat", "visits"]
NULLABLE = ["Int8", "Int64", "UInt64", "Float32", "Float64", "boolean", "int64[pyarrow]"]

assert_same = partial(pd.testing.assert_frame_equal, check_exact=True)
each_function = pytest.mark.parametrize("name", PUBLIC)


def call(name, x, axis=None, **options):
    operands = [0.5, x] if name == "linrec" else [x] * arity(name)
    if name.startswith(("rolling_", "ewm_")):
        options.setdefault("window" if name.startswith("rolling_") else "halflife", 2)
    options |= {"q": 0.3} if name == "rolling_quantile" else {}
    return getattr(ascan, name)(*operands, axis=axis, **options)


def never_computed():
    return dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed"))


# xarray


@pytest.fixture
def data():
    """Square, so that a variable scanned by position would pass any check of shapes."""
    values = np.random.default_rng(0).integers(1, 9, (5, 5))
    time = np.datetime64("2025-12-29", "ns") + np.array([0, 1, 3, 4, 7], "m8[D]")
    variables = {
        "rain": (("site", "time"), np.where(values > 7, np.nan, values), {"units": "mm"}),
        "note": ("time", list("vwxyz")),
        "heat": (("time", "site"), values.astype("f4")),
        "height": ("site", values[0], {"units": "m"}),
        "visits": ("time", values[1].astype("i2")),
        "checked": ("time", time[::-1]),
        "version": 3,
    }
    coords = {"time": time, "site": list("abcde"), "shift": ("time", [1, 2, 1, 1, 2]), "run": 7}
    return xr.Dataset(variables, coords, {"source": "gauge"})


def each_variable(data, scan, others=()):
    return data.assign({name: scan(data[name]) for name in [*NUMERIC, *others]})


# The variables besides the numbers that a function can scan.
OTHERS = {name: ["checked"] for name in ("cummax", "cummin", "cumargmax", "cumargmin", "ffill")}
OTHERS["cumcount"] = OTHERS["rolling_count"] = ["checked", "note"]
OTHERS["shift"] = OTHERS["diff"] = ["checked"]


@each_function
def test_a_dataset_is_scanned_variable_by_variable(data, name):
    before = data.copy(deep=True)
    for options in [{}, {"by": "time.year", "reset": data.visits > 5}]:
        result = call(name, data, "time", **options)
        expected = each_variable(
            data, lambda x, o=options: call(name, x, "time", **o), OTHERS.get(name, ())
        )
        assert_identical(result, expected)
        assert list(result.dtypes.items()) == list(expected.dtypes.items())
    result.attrs.clear()
    result.rain.attrs.clear()
    assert_identical(data, before)


def test_labelled_arguments_reach_each_variable(data):
    for scan in [
        lambda x: ascan.rolling_mean(x, "3D", "time"),
        lambda x: ascan.ewm_mean(x, "time", halflife=np.timedelta64(1, "D"), times=data.time),
        lambda x: ascan.rolling_cov(x, data.visits, 2, "time"),
        lambda x: ascan.linrec(data.visits / 8, x, "time", initial=2),
        lambda x: ascan.bounded_cumsum(x, "time", upper=data.visits + 3, nan="skip"),
        lambda x: ascan.cumsum(x, "time", by=(data["shift"], "time.year"), dtype="f4"),
        lambda x: ascan.cumsum(x, "time", offsets=[0, 2, 5], reverse=True),
    ]:
        assert_identical(scan(data), each_variable(data, scan))


@pytest.mark.parametrize("kind", ["Dataset", "Variable"])
def test_a_reduction_along_a_name(data, kind):
    x = (data[NUMERIC] if kind == "Dataset" else data.rain.variable).fillna(1)
    assert_identical(ascan.sum(x, "time"), x.sum("time", keep_attrs=True))


def test_arithmetic_of_a_dataset(data):
    data = data[NUMERIC]
    assert_identical(ascan.subtract(data, data.visits), data - data.visits)
    assert_identical(ascan.divide(2, data), 2 / data)


def test_a_dataset_of_one_dimension_needs_no_axis(data):
    assert_identical(ascan.cumsum(data[["visits"]]), ascan.cumsum(data[["visits"]], "time"))


def test_errors_of_a_dataset(data):
    turned = data.visits[::-1]
    for message, options in [
        ("axis", {}),
        ("year", {"axis": "year"}),
        ("include_initial", {"axis": "time", "include_initial": True}),
        ("reset", {"axis": "time", "reset": turned > 5}),
        ("by", {"axis": "time", "by": turned}),
    ]:
        with pytest.raises(ValueError, match=message):
            ascan.cumsum(data, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [("cumsum", {}), ("cummax", {"by": "shift"}), ("ffill", {}), ("rolling_sum", {"window": "3D"})],
)
def test_dask_stays_lazy(data, name, options):
    lazy, reset = data.chunk(time=2, site=3), data.visits > 5
    with never_computed():
        result = call(name, lazy.assign_coords(data.coords), "time", reset=reset, **options)
        variable = call(name, lazy.rain.variable, "time")
    assert all(one.chunks for one in [variable, *(result[key] for key in NUMERIC)])
    expected = call(name, data, "time", reset=reset, **options)
    assert_identical(result.compute(scheduler="sync"), expected)
    assert_identical(variable.compute(scheduler="sync"), call(name, data.rain, "time").variable)


@each_function
def test_a_variable_comes_back(data, name):
    x = data.rain.variable
    for given, axis, position in [(x, "time", 1), (x.T, "time", 0), (x, -1, 1), (x[0], None, 0)]:
        result, expected = call(name, given, axis), call(name, given.data, position)
        assert (type(result), result.dims, result.attrs) == (xr.Variable, given.dims, x.attrs)
        np.testing.assert_array_equal(np.asarray(result), expected, strict=True)


def test_a_variable_comes_back_from_reductions_and_arithmetic(data):
    x = data.heat.variable
    assert_identical(ascan.sum(x), x.sum(keep_attrs=True))
    assert_identical(ascan.prod(x, 1), x.prod("site", keep_attrs=True))
    assert_identical(ascan.subtract(1, x), 1 - x)
    assert_identical(ascan.multiply(x, x.T), x * x)
    grown = ascan.cumsum(x, "site", include_initial=True)
    assert_identical(grown, x.cumsum("site").pad(site=(1, 0), constant_values=0))
    out = x.copy()
    assert ascan.cumsum(x, 0, out=out) is out
    assert_identical(out, x.cumsum("time"))


def test_arguments_of_a_variable(data):
    x, visits = data.rain, data.visits
    for scan in [
        lambda x, v: ascan.cumsum(x, "time", reset=v > 5, by=v % 2),
        lambda x, v: ascan.linrec(v / 8, x, "time"),
        lambda x, v: ascan.rolling_sum(x, 9, "time", times=v.cumsum()),
    ]:
        assert_identical(scan(x.variable, visits.variable), scan(x, visits).variable)
    time = data.time.variable
    assert_identical(ascan.cummax(time, "time"), time.to_base_variable())
    with pytest.raises(ValueError, match="year"):
        ascan.cumsum(x.variable, "year")


# pandas


def table(types, rows=7):
    """With repeated labels. The first column is all null, and the second has no null."""
    rng, columns = np.random.default_rng(0), []
    for i, dtype in enumerate(types):
        column = pd.Series(rng.integers(0, 4, rows)).astype("bool" if dtype == "boolean" else "i8")
        holes = rng.random(rows) < (1, 0, 0.3)[min(i, 2)]
        column = column.astype(dtype)
        columns.append(column if dtype in ("int16", "bool") else column.mask(holes))
    frame = pd.concat(columns, axis=1, keys=[f"c{i // 2}" for i in range(len(types))])
    return frame.set_axis(pd.date_range("2026", periods=rows, name="day"))


def check_columns(result, frame, scan):
    parts = [scan(i, frame.iloc[:, i]) for i in range(frame.shape[1])]
    assert_same(result, pd.concat(parts, axis=1))


@each_function
def test_nullable_columns_are_masked_arrays(name):
    for _, column in table(NULLABLE[:2] + NULLABLE, 14)[::-2].items():
        values = column.to_numpy(column.dtype.numpy_dtype, na_value=1)
        result, expected = call(name, column), call(name, np.ma.array(values, mask=column.isna()))
        assert type(result.array).__name__.startswith("Arrow") == ("arrow" in str(column.dtype))
        assert result.dtype.numpy_dtype == expected.dtype
        assert result.isna().tolist() == np.ma.getmaskarray(expected).tolist()
        assert_same_bits(result.dropna().to_numpy(expected.dtype), expected.compressed())


@each_function
def test_a_wide_frame_is_its_columns(name):
    mixed = table([*NULLABLE, "float32", "int16"] * 2)
    grouped = {"by": list("abaabba"), "reset": np.arange(7) == 3}
    grouped |= {"periods": -1} if name in ("shift", "diff") else {"reverse": True}
    for frame, options in [(table(["Int64"] * 6), {}), (mixed, grouped)]:
        result = call(name, frame, **options)
        check_columns(result, frame, lambda _, x, o=options: call(name, x, **o))


def test_each_column_of_a_wide_frame_gets_its_own_arguments():
    frame = table(["Int64", "Float64", "Int64", "int16", "UInt64"] * 4)
    starts, reset = pd.Series(range(20), frame.columns), frame.isna().shift(fill_value=False)
    gates = frame.iloc[::-1].set_axis(frame.index) / 4

    def alone(i, x):
        return ascan.linrec(gates.iloc[:, i], x, initial=i, reset=reset.iloc[:, i])

    check_columns(ascan.linrec(gates, frame, initial=starts, reset=reset), frame, alone)
    check_columns(ascan.rolling_max(frame, "3D"), frame, lambda _, x: ascan.rolling_max(x, "3D"))


def test_a_wide_frame_is_exact_and_its_results_are_their_own():
    frame = table(["Int64"] * 70) + 2**53
    before, result = frame.copy(), ascan.cumsum(frame)
    assert_same(ascan.cumsum(frame, 1), frame.T.cumsum().T.set_axis(frame.index))
    result.iloc[:, 0], result.iloc[3, 1] = 5, pd.NA
    assert_same(result.iloc[:, 2:], before.cumsum().iloc[:, 2:])
    assert_same(frame, before)
