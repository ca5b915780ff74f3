"""Inputs that mean more than their numbers give the right numbers, or are refused."""

import collections
import datetime
import decimal
import operator
from fractions import Fraction
from functools import partial

import astropy.units
import dask
import dask.array as da
import dask.dataframe as dd
import ml_dtypes
import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr
from astropy.nddata import NDDataArray
from astropy.utils.masked import Masked
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from oracles.scans import ARG_SCANS, SCANS

import ascan

NAN = np.nan
UNARY = [*SCANS, *ARG_SCANS, "ffill", "cummean", "cumvar", "cumstd", "bounded_cumsum"]
ARITHMETIC = ["add", "subtract", "multiply", "divide"]
ONES = np.ones(2)


def each_call(value, but=None):
    """`value`, of length 2, in each argument that takes an array."""
    names = [name for name in [*UNARY, "sum", "prod"] if name != but]
    yield from (lambda name=name: getattr(ascan, name)(value) for name in names)
    yield lambda: ascan.linrec(value, ONES)
    yield lambda: ascan.linrec(0.5, value)
    yield lambda: ascan.Stream(ascan.cumsum).push(value)
    for name in ARITHMETIC:
        yield lambda name=name: getattr(ascan, name)(ONES, value)
    for wrap in (np.asarray, np.ma.array, torch.tensor, da.from_array, pd.DataFrame):
        yield lambda wrap=wrap: ascan.cumsum(wrap(np.ones((2, 2))), 0, initial=value)
        yield lambda wrap=wrap: ascan.cumsum(wrap(np.ones((2, 2))), 0, reset=value)
    yield lambda: ascan.bounded_cumsum(ONES, upper=value)
    yield lambda: ascan.cumsum(ONES, offsets=value)


# Units


@pytest.fixture(params=[astropy.units, pint.UnitRegistry()], ids=["astropy", "pint"])
def u(request):
    return request.param


def refused_for_its_unit(name=r"\w+"):
    return pytest.raises(TypeError, match=rf"^{name} has the unit.*to_value.*m_as.*dequantify")


def test_a_quantity_is_refused_in_every_argument(u):
    km = np.array([1.0, 2]) * u.km
    for value in (km, km / km, [km[0], km[1]], xr.DataArray(km), xr.Variable("t", km)):
        for call in each_call(value):
            with pytest.raises(TypeError, match=r"has the unit|xarray object"):
                call()
    for name, call in [
        ("x", lambda: ascan.cumcount(km)),
        ("x", lambda: ascan.cumsum([[km, km]], 0)),
        ("x", lambda: ascan.cumsum(xr.Dataset({"v": ("t", km)}))),
        ("x", lambda: ascan.sum(xr.Dataset({"v": ("t", km)}))),
        ("b", lambda: ascan.add(1, xr.Dataset({"v": ("t", km)}))),
        ("b", lambda: ascan.add(pd.Series(ONES), km)),
        ("y", lambda: ascan.rolling_cov(pd.Series(ONES), km, 2)),
        ("y", lambda: ascan.ewm_cov(torch.ones(2), km, com=1)),
        ("by", lambda: ascan.cumsum(ONES, by=km)),
        ("by", lambda: ascan.cumsum(ONES, by=(ONES, km))),
        ("times", lambda: ascan.rolling_sum(ONES, 2, times=km)),
        ("window", lambda: ascan.rolling_sum(ONES, 2 * u.km, times=ONES)),
        ("alpha", lambda: ascan.ewm_mean(ONES, alpha=50 * u.percent)),
        ("out", lambda: ascan.cumsum(ONES, out=km)),
        ("out", lambda: ascan.sum([ONES], 0, out=km)),
        ("out", lambda: ascan.add(ONES, 1, out=km)),
        ("initial", lambda: ascan.Stream(ascan.cumsum, initial=km[0])),
        ("upper", lambda: ascan.Stream(ascan.bounded_cumsum, upper=km[0])),
    ]:
        with refused_for_its_unit(name):
            call()
    assert (km == np.array([1.0, 2]) * u.km).all()


def test_a_quantity_inside_a_lazy_or_masked_array_is_refused():
    km = [1.0, 2] * astropy.units.km
    lazy = da.from_array(km, 1, asarray=False)
    for call in [
        lambda: ascan.cumsum(lazy),
        lambda: ascan.cumsum(np.ma.array(km)),
        lambda: ascan.cumsum(da.ones(2), initial=lazy[0]),
        lambda: ascan.cumsum(da.ones(2), by=lazy),
        lambda: ascan.bounded_cumsum(da.ones(2), upper=lazy),
        lambda: ascan.rolling_sum(da.ones(2), 2, times=lazy),
    ]:
        with refused_for_its_unit():
            call()


def test_text_is_no_unit():
    named = pd.DataFrame({"unit": [1, 2], "units": [3, 4], "dims": [5, 6]})
    assert ascan.cumsum(named)["unit"].tolist() == [1, 3]
    assert ascan.cumsum(xr.DataArray(ONES, attrs={"units": "km"})).values.tolist() == [1, 2]
    assert ascan.cummax(pd.to_datetime(["2026", "2025"])).astype("M8[Y]").tolist()[1].year == 2026


# Masks


class Record:
    """As a variable of a netCDF file."""

    def __array__(self, dtype=None, copy=None):
        return np.ma.array([0, 2], mask=[0, 1])


@pytest.mark.parametrize(
    "value",
    [
        Masked([0, 2], [0, 1]),
        NDDataArray([0, 2], mask=np.array([False, True])),
        Record(),
        [np.ma.array([0], mask=[0]), np.ma.array([2], mask=[1])],
        collections.deque([[np.ma.array([0], mask=[1])]] * 2),
    ],
    ids=["astropy", "nddata", "record", "list", "deque"],
)
def test_a_mask_that_would_be_dropped_is_refused(value):
    for call in each_call(value):
        with pytest.raises(TypeError, match=r"masked elements.*numpy\.ma"):
            call()


def test_a_mask_on_out_is_refused():
    out = Masked(np.zeros(2), [0, 1])
    with pytest.raises(TypeError, match="masked elements"):
        ascan.cumsum(ONES, out=out)
    assert not out.unmasked.any()


def test_a_mask_that_hides_nothing_does_no_harm():
    assert ascan.cumsum(Masked([1, 2], [0, 0])).tolist() == [1, 3]
    assert ascan.cumsum([np.ma.array([1, 2])] * 2, 0).tolist() == [[1, 2], [2, 4]]


# Names of dimensions


def test_variables_meet_by_name():
    xy = xr.Variable(("x", "y"), [[0.0, 1], [0, 0]])
    x, y = xy[:, 0], xy[0]
    for result, expected in [
        (ascan.bounded_cumsum(xy, 0, upper=xy.T), [[0, 1], [0, 0]]),
        (ascan.add(xy, xy.T), [[0, 2], [0, 0]]),
        (ascan.add(x, y), [[0, 1], [0, 1]]),
        (ascan.linrec(xy.T, xy + 1, 1), [[1, 3], [1, 1]]),
        (ascan.cumsum(xy + 1, 0, reset=y), [[1, 2], [2, 1]]),
        (ascan.cumsum(xy, 0, reset=x, initial=y), [[0, 2], [0, 2]]),
    ]:
        assert (type(result), result.values.tolist()) == (xr.Variable, expected)
    with pytest.raises(ValueError, match="dimensions"):
        ascan.cumsum(xy, 0, initial=xr.DataArray(x))


class Named:
    """An array of a library that names its dimensions, and has no adapter."""

    def __init__(self, dims, values):
        self.dims, self.values = dims, values

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_names_that_disagree_with_positions_are_refused():
    xy = xr.Variable(("x", "y"), [[0.0, 1], [0, 0]])
    named, turned = (Named(one.dims, one.values) for one in (xy, xy.T))
    for call in [
        lambda: ascan.add(named, turned),
        lambda: ascan.linrec(turned, named, 0),
        lambda: ascan.linrec(xy[0], xr.DataArray(xy[:, 0])),
    ]:
        with pytest.raises(TypeError, match="dimensions"):
            call()
    assert ascan.add(named, named).tolist() == [[0, 2], [0, 0]]
    with pytest.raises(TypeError, match="different orders"):
        ascan.cumsum([xy, xy.T], 0)
    stream, chunk = ascan.Stream(ascan.cumsum, "t"), xr.DataArray(xy).expand_dims("t")
    stream.push(chunk)
    stream.push(chunk.transpose("x", "t", "y"))
    with pytest.raises(ValueError, match="dimensions"):
        stream.push(chunk.transpose("t", "y", "x"))
    by_name = ascan.cumsum(xr.DataArray(xy + 1), "y", reset=xy.T)
    assert by_name.values.tolist() == [[1, 2], [1, 2]]


# What is no array

SPARSE = scipy.sparse.csr_array([[1, 0, 2], [0, 3, 0]])


@pytest.mark.parametrize(
    "value",
    [
        SPARSE,
        pl.col("x"),
        pl.LazyFrame({"x": [1]}),
        {1, 2},
        {1: 2},
        {1: 2}.values(),
        iter([1]),
        len,
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_array_is_refused(value):
    for name in [*UNARY, "cumcount", "sum", "prod"]:
        with pytest.raises(TypeError, match=r"neither an array nor a number.*toarray"):
            getattr(ascan, name)(value)
    with pytest.raises(TypeError, match="initial is a"):
        ascan.cumsum(ONES, initial=value)


def test_lone_objects_that_are_numbers_stay():
    for value in (Fraction(1, 3), decimal.Decimal(2), 2**70, pd.Timedelta(5), pd.NA):
        assert ascan.cumsum(value)[0] is value


def test_arithmetic_on_objects_stays_where_it_was_right():
    dense = SPARSE.toarray()
    assert_array_equal(ascan.add(SPARSE, SPARSE).toarray(), 2 * dense)
    assert_array_equal(ascan.multiply(SPARSE, 3).toarray(), 3 * dense)
    square = scipy.sparse.csr_matrix([[1, 2], [3, 4]])
    assert ascan.multiply(square, square).toarray().tolist() == [[1, 4], [9, 16]]
    assert pl.DataFrame({"x": [1]}).select(ascan.add(pl.col("x"), 1)).item() == 2
    with pytest.raises(TypeError, match="toarray"):
        ascan.multiply(SPARSE, dense)


# Tables and columns

COLUMNS = {
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]]),
    "dictionary": lambda values: pa.chunked_array([pa.array(values).dictionary_encode()]),
    "pandas": pd.array,
    "index": lambda values: pd.Index(pd.array(values)),
    "dask": lambda values: dd.from_pandas(pd.Series(pd.array(values)), 2),
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def test_a_table_that_has_no_adapter():
    class Table:
        def __init__(self, columns):
            self.frame = pd.DataFrame(columns)

        shape, columns = (
            property(lambda self: self.frame.shape),
            property(lambda self: [*self.frame]),
        )

        def __len__(self):
            return len(self.frame)

        def isna(self):
            return self.frame.isna()

        def items(self):
            return self.frame.items()

    table = Table({"a": [1, 2, 3], "b": [10, 20, 30]})
    with pytest.warns(UserWarning, match="axis=0"):
        assert ascan.cumsum(table).tolist() == [1, 11, 13, 33, 36, 66]
    with pytest.warns(UserWarning, match="axis=0"):
        assert ascan.sum(table) == 66
    assert ascan.cumsum(table, 0).tolist() == [[1, 10], [3, 30], [6, 60]]
    assert ascan.cumsum(Table({"a": [1, 2]})).tolist() == [1, 3]
    with pytest.raises(TypeError, match="would round"):
        ascan.cumsum(Table({"a": [2**53 + 1], "b": [0.5]}), 0)
    mixed = Table({"a": [1], "b": np.array([1], "m8[us]")})
    with pytest.raises(TypeError, match="cannot be combined"):
        ascan.cumsum(mixed, 0)
    assert ascan.cumcount(mixed, 0).tolist() == [[1, 1]]


@each_column
def test_a_null_in_an_argument_must_not_round_an_integer(column):
    value = column([2**53 + 1, None])
    with pytest.raises(TypeError, match="would round"):
        ascan.cumsum(np.ones((2, 2), int), 0, initial=value)
    with pytest.raises(TypeError, match="would round"):
        ascan.add(xr.DataArray([1, 2]), value)


WITHOUT_ADAPTER = [COLUMNS[name] for name in ("pandas", "index")]


@pytest.mark.parametrize("column", [*WITHOUT_ADAPTER, lambda v: xr.Variable("t", pd.array(v))])
def test_a_null_must_not_round_an_integer(column):
    value = column([2**53 + 1, None])
    for call in [
        *(partial(getattr(ascan, name), value) for name in ("cumsum", "cummax", "ffill", "sum")),
        lambda: ascan.add(ONES, value),
        lambda: ascan.Stream(ascan.cumsum).push(value),
    ]:
        with pytest.raises(TypeError, match="would round"):
            call()
    for rounded in (
        ascan.cumsum(value, dtype=float),
        ascan.linrec(1, value),
        ascan.divide(value, 1),
    ):
        assert_array_equal(rounded, [2.0**53, NAN])
    assert np.asarray(ascan.cumcount(value)).tolist() == [1, 1]
    exact = ascan.cumsum(column([2**60, None, 2**60]), nan="keep")
    assert_array_equal(exact, np.array([2**60, NAN, 2**61]), strict=True)


def test_narrow_integers_with_a_null_are_float64():
    narrow = pd.array([30001] * 2001 + [None], "Int16")
    for x in (narrow, [pl.Series(pd.Series(narrow))]):
        assert ascan.cumsum(x, nan="skip")[-1] == 60032001


@each_column
def test_nulls_among_bools(column):
    (sums,) = dask.compute(ascan.cumsum(column([True, None, True]), nan="skip"), traverse=False)
    assert sums[2] in (2, pa.scalar(2))
    for x in (np.ones(3), pd.Series(np.ones(3)), torch.ones(3)):
        for flags in ([True, None, False], [1, None, 0], [0.5, None, 0]):
            with pytest.raises(ValueError, match="reset must not have"):
                ascan.cumsum(x, reset=column(flags))


def test_a_nan_in_reset_is_nonzero():
    changes = pd.Series([1, 1, 2]).diff()
    for flags in (changes, changes.to_numpy(), pl.Series(changes.to_numpy())):
        assert ascan.cumsum(np.ones(3), reset=flags).tolist() == [1, 2, 1]


# Arithmetic on a Dask Series is left to its operators, as on one of pandas.
@pytest.mark.parametrize("column", [COLUMNS[name] for name in COLUMNS if name != "dask"])
def test_a_column_of_text_is_no_numbers(column):
    for values in (["1", "2"], [None, "2"]):
        for call in each_call(column(values), but="ffill"):
            with pytest.raises((TypeError, ValueError), match=r"type|reset must not"):
                call()
    assert np.asarray(ascan.cumcount(column(["a", None, "b"]))).tolist() == [1, 1, 2]


def test_decimals_beside_floats_are_floats():
    table = pl.DataFrame({"a": [decimal.Decimal("1.5")], "b": [0.25]})
    assert_array_equal(ascan.cumsum(table, 1), [[1.5, 1.75]], strict=True)


def test_categories_with_their_own_order_are_refused():
    with pytest.raises(TypeError, match="order"):
        ascan.cummax(pd.Categorical([1, 2], categories=[2, 1], ordered=True))
    assert ascan.cumsum(pd.Categorical([1, 3], ordered=True)).tolist() == [1, 4]
    with pytest.raises(ValueError, match="reset must not"):
        ascan.cumsum(ONES, reset=pd.Categorical([0, None]))


def test_gaps_are_found_before_a_cast():
    for gap in (None, pd.NA, NAN, decimal.Decimal("NaN")):
        x = np.array([1, gap, 2], object)
        assert_array_equal(ascan.cumsum(x, dtype=float, nan="skip"), [1.0, 1, 3], strict=True)
        assert_array_equal(ascan.cumsum(x, dtype=int, nan="skip"), [1, 1, 3], strict=True)
        assert_array_equal(ascan.cummean(x, dtype=float, nan="keep"), [1, NAN, 1.5])
        assert np.isnan(ascan.sum(x, dtype=float))
        with pytest.raises(ValueError, match="x has missing elements"):
            ascan.cumsum(x, dtype=int)
    assert ascan.cumsum([1, None, 2], dtype=float, nan="skip", initial=1).tolist() == [2, 2, 4]
    day = datetime.timedelta(1)
    assert ascan.cumsum([None, day, None, day], nan="skip").tolist() == [0, day, day, 2 * day]
    assert ascan.sum([[1, None], [2, 3]], 1).tolist() == [None, 5]
    assert ascan.cumsum([2**70, None, 2], nan="skip").tolist() == [2**70, 2**70, 2**70 + 2]


# Types


def unsupported_types():
    kinds = [one for one in vars(ml_dtypes).values() if isinstance(one, type)]
    return [one for one in kinds if issubclass(one, np.generic) and one is not ml_dtypes.bfloat16]


@pytest.mark.parametrize("kind", unsupported_types(), ids=lambda kind: kind.__name__)
def test_a_type_is_not_known_by_its_letter(kind):
    value = np.ones(2, kind)
    calls = [
        *each_call(value),
        lambda: ascan.sum(da.from_array(value)),
        lambda: ascan.cumsum(np.ma.array(value)),
        lambda: ascan.sum(ONES, dtype=kind),
        lambda: ascan.cumsum(ONES, dtype=kind),
        lambda: ascan.add(ONES, ONES, dtype=kind),
        lambda: ascan.cumsum(ONES, out=value),
    ]
    for call in calls:
        with pytest.raises((TypeError, ValueError), match=kind.__name__):
            call()


# Memory


@pytest.mark.parametrize("strides", [(0, 0), (8, 0), (8, 8), (-8, 16)], ids=str)
def test_an_out_that_overlaps_itself_is_assigned_the_result(strides, threads):
    def view():
        return as_strided(np.arange(1.0, 999)[300:], (70, 70), strides)

    for ours, theirs in [
        (lambda v: ascan.cumsum(v, 0, out=v), lambda v: v.cumsum(0)),
        (lambda v: ascan.linrec(1, v, 1, out=v), lambda v: v.cumsum(1)),
        (lambda v: ascan.add(v, v, out=v), lambda v: v + v),
        (lambda v: ascan.sum(v[None], 0, out=v), operator.pos),
    ]:
        actual, expected = view(), view()
        expected[...] = theirs(expected)
        assert ours(actual) is actual
        assert_array_equal(actual, expected)
    line = as_strided(np.ones(1), (5000,), (0,))
    assert ascan.cumsum(line, out=line)[0] == 5000


def test_subnormals_survive_another_librarys_flushing():
    tiny = np.array([3], np.int32).view(np.float32)
    wide, zeros = tiny.astype(float), np.zeros(1, np.float32)
    frame = pd.DataFrame({"a": tiny, "b": [0.0]})
    calls = [
        lambda: ascan.cumsum(zeros, initial=tiny[0]),
        lambda: ascan.cumsum([tiny[0], 0.0])[:1],
        lambda: ascan.linrec(tiny[0], zeros, initial=1),
        lambda: ascan.bounded_cumsum(zeros, lower=tiny[0]),
        lambda: ascan.cumsum(tiny, out=np.zeros(1, "g")),
        lambda: ascan.cumsum(tiny, dtype="g"),
        lambda: ascan.add([tiny[0], 0.0], 0)[:1],
        lambda: ascan.sum([tiny[0], 0.0], keepdims=True),
        lambda: ascan.cumsum(frame, 1)["b"].to_numpy(),
        lambda: ascan.cumsum(torch.zeros(1), initial=tiny[0]).numpy(),
        lambda: ascan.cumsum(da.zeros(2, chunks=1, dtype="f4"), initial=tiny[0])[1:].compute(
            scheduler="sync"
        ),
    ]
    assert torch.set_flush_denormal(True)
    try:
        results, is_flushing = [call() for call in calls], not (tiny * 2).view(np.int32).any()
    finally:
        torch.set_flush_denormal(False)
    assert is_flushing
    assert [float(result[0]) for result in results] == [wide[0]] * len(calls)
