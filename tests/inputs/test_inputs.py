"""Inputs that mean more than their numbers give the right numbers, or are refused."""

import collections
import datetime
import decimal
import operator
from fractions import Fraction
from functools import partial

import astropy.units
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


def each_call(value):
    """`value`, of length 2, in each argument that takes an array."""
    yield from (lambda name=name: getattr(ascan, name)(value) for name in [*UNARY, "sum", "prod"])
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


def test_units_that_disagree_are_refused(u):
    km, m, percent = (np.array([1.0, 2]) * unit for unit in (u.km, u.m, u.percent))
    stream = ascan.Stream(ascan.cumsum)
    with pytest.warns(UserWarning, match="lost"):
        stream.push(km)
    for call in [
        lambda: ascan.add(km, m),
        lambda: ascan.subtract(km, m[0]),
        lambda: ascan.add(percent, 1),
        lambda: ascan.cumsum(km, initial=m[0]),
        lambda: ascan.cummax(xr.DataArray(km), initial=m[0]),
        lambda: ascan.cumsum(xr.Variable("t", km), initial=m[0]),
        lambda: ascan.cumsum(pd.Series(ONES), initial=percent[0]),
        lambda: ascan.cumsum([km, m], 0),
        lambda: ascan.sum((km, m)),
        lambda: ascan.bounded_cumsum(km, upper=m),
        lambda: ascan.linrec(percent, ONES),
        lambda: ascan.linrec(0.5, km, initial=m[0]),
        lambda: ascan.cumprod(percent),
        lambda: ascan.prod(percent),
        lambda: ascan.logcumsumexp(percent),
        lambda: ascan.cumsum(km, out=m),
        lambda: ascan.divide(km, km, out=km),
        lambda: ascan.cumsum(percent, out=km / km),
        lambda: ascan.add(pd.Series(ONES), percent),
        lambda: ascan.multiply(km, m, out=km),
        lambda: ascan.Stream(ascan.cumsum, initial=m[0]).push(km),
        lambda: stream.push(m),
    ]:
        with pytest.raises(TypeError, match=r"unit.*convert with to\(\)"):
            call()
    assert stream.carry == 3


@pytest.mark.filterwarnings("ignore::pint.UnitStrippedWarning")
def test_a_lost_unit_is_a_warning_at_the_callers_line(u):
    km = np.array([1.0, 2]) * u.km
    for call, expected in [
        (lambda: ascan.cumsum(km), [1, 3]),
        (lambda: ascan.cumsum(km, initial=km[1]), [3, 5]),
        (lambda: ascan.cumsum(km, initial=2), [3, 5]),
        (lambda: ascan.cumsum(np.array([1.0, 2]) * u.percent, initial=0), [1, 3]),
        (lambda: ascan.cumsum([km, km], 0), [[1, 2], [2, 4]]),
        (lambda: ascan.prod(km), 2),
        (lambda: ascan.add(km, km), [2, 4]),
        (lambda: ascan.multiply(km, 500 * u.m), [500, 1000]),
        (lambda: ascan.divide(2, km), [2, 1]),
    ]:
        with pytest.warns(UserWarning, match="is lost") as caught:
            assert_array_equal(call(), expected)
        assert [one.filename for one in caught if one.category is UserWarning] == [__file__]


def test_where_no_unit_is_lost_nothing_is_said(u):
    km = np.array([1.0, 2]) * u.km
    assert ascan.cumargmax(km).tolist() == [0, 1]
    assert ascan.divide(km, km).tolist() == [1, 1]
    assert ascan.cumprod(km / km).tolist() == [1, 1]
    named = pd.DataFrame({"unit": [1, 2], "units": [3, 4], "dims": [5, 6]})
    assert ascan.cumsum(named)["unit"].tolist() == [1, 3]
    assert ascan.cumsum(xr.DataArray(ONES, attrs={"units": "km"})).values.tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore:.*is lost")
def test_units_that_only_look_different():
    q, units = pint.Quantity, astropy.units
    assert ascan.add(q(ONES, "N"), q(ONES, "kg m / s**2")).tolist() == [2, 2]
    assert ascan.add(q(ONES, "degC"), q(ONES, "delta_degC")).tolist() == [2, 2]
    assert ascan.cummax(q(ONES, "degree"), initial=-np.inf).tolist() == [1, 1]
    assert ascan.cummax([20, 21] * units.ABmag).tolist() == [20, 21]
    assert ascan.cumsum([50 * units.percent] * 2).tolist() == [0.5, 1]
    for a, b in [(q(ONES, "degC"), q(ONES, "K")), ([50 * units.percent], [50] * units.percent)]:
        with pytest.raises(TypeError, match="unit"):
            ascan.subtract(a, b)


def test_a_quantity_as_out_keeps_its_unit():
    km = [1.0, 2] * astropy.units.km
    assert ascan.cumsum(km, out=km) is km
    assert km.value.tolist() == [1, 3]


def test_the_unit_of_lazy_chunks_counts():
    lazy = da.from_array([1.0, 2] * astropy.units.km, 1, asarray=False)
    with pytest.raises(TypeError, match="unit"):
        ascan.cumsum(lazy, initial=500 * astropy.units.m)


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


def test_a_mask_inside_a_quantity_or_on_out_is_refused():
    hidden = pint.Quantity(np.ma.array([1.0, 2], mask=[0, 1]), "")
    out = Masked(np.zeros(2), [0, 1])
    for call in (lambda: ascan.cumsum(hidden), lambda: ascan.cumsum(ONES, out=out)):
        with pytest.raises(TypeError, match="masked elements"):
            call()
    assert not out.unmasked.any()


def test_a_mask_that_hides_nothing_does_no_harm():
    assert ascan.cumsum(Masked([1, 2], [0, 0])).tolist() == [1, 3]
    assert ascan.cumsum([np.ma.array([1, 2])] * 2, 0).tolist() == [[1, 2], [2, 4]]


# Names of dimensions


def test_names_that_disagree_with_positions_are_refused():
    xy = xr.Variable(("x", "y"), [[0.0, 1], [0, 0]])
    # A function that gives a Variable back matches them by name.
    assert ascan.bounded_cumsum(xy, 0, upper=xy.T).values.tolist() == [[0, 1], [0, 0]]
    x, y = xy[:, 0], xy[0]
    for call in [
        lambda: ascan.add(xy, xy.T),
        lambda: ascan.add(x, y),
        lambda: ascan.multiply(xy, x),
        lambda: ascan.linrec(xy.T, xy, 0),
        lambda: ascan.cumsum(xy, 0, reset=xy.T),
        lambda: ascan.cumsum(xy, 0, reset=y),
        lambda: ascan.cumsum(xy, 0, initial=xr.DataArray(x)),
        lambda: ascan.linrec(y, xr.DataArray(x)),
    ]:
        with pytest.raises(TypeError, match="dimensions"):
            call()
    assert ascan.add(xy, y).tolist() == [[0, 2], [0, 1]]
    assert ascan.cumsum(xy, 0, reset=x, initial=y).tolist() == [[0, 2], [0, 2]]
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

TABLES = [pl.DataFrame, pa.table, lambda columns: dd.from_pandas(pd.DataFrame(columns), 2)]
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


@pytest.mark.parametrize("make", TABLES, ids=["polars", "arrow", "dask"])
def test_tables(make):
    table = make({"a": [1, 2, 3], "b": [10, 20, 30]})
    with pytest.warns(UserWarning, match="axis=0"):
        assert ascan.cumsum(table).tolist() == [1, 11, 13, 33, 36, 66]
    with pytest.warns(UserWarning, match="axis=0"):
        assert ascan.sum(table) == 66
    assert ascan.cumsum(table, 0).tolist() == [[1, 10], [3, 30], [6, 60]]
    assert ascan.cumsum(make({"a": [1, 2]})).tolist() == [1, 3]
    with pytest.raises(TypeError, match="would round"):
        ascan.cumsum(make({"a": [2**53 + 1], "b": [0.5]}), 0)
    mixed = make({"a": [1], "b": np.array([1], "m8[us]")})
    with pytest.raises(TypeError, match="cannot be combined"):
        ascan.cumsum(mixed, 0)
    assert ascan.cumcount(mixed, 0).tolist() == [[1, 1]]


@pytest.mark.parametrize("column", [*COLUMNS.values(), lambda v: xr.Variable("t", pd.array(v))])
def test_a_null_must_not_round_an_integer(column):
    value = column([2**53 + 1, None])
    for call in [
        *(partial(getattr(ascan, name), value) for name in ("cumsum", "cummax", "ffill", "sum")),
        lambda: ascan.cumsum(np.ones((2, 2), int), 0, initial=value),
        lambda: ascan.add(ONES, value),
        lambda: ascan.add(xr.DataArray([1, 2]), value),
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
    narrow = pl.Series([30001] * 2001 + [None], dtype=pl.Int16)
    for x in (narrow, narrow.to_frame(), [narrow], narrow.reshape((-1, 2))):
        assert ascan.cumsum(x, nan="skip")[-1] == 60032001


@each_column
def test_nulls_among_bools(column):
    assert ascan.cumsum(column([True, None, True]), nan="skip").tolist() == [1, 1, 2]
    for x in (np.ones(3), pd.Series(np.ones(3)), torch.ones(3)):
        for flags in ([True, None, False], [1, None, 0], [0.5, None, 0]):
            with pytest.raises(ValueError, match="reset must not have"):
                ascan.cumsum(x, reset=column(flags))


def test_a_nan_in_reset_is_nonzero():
    changes = pd.Series([1, 1, 2]).diff()
    for flags in (changes, changes.to_numpy(), pl.Series(changes.to_numpy())):
        assert ascan.cumsum(np.ones(3), reset=flags).tolist() == [1, 2, 1]


@each_column
def test_a_column_of_text_is_no_numbers(column):
    for values in (["1", "2"], [None, "2"]):
        for call in each_call(column(values)):
            with pytest.raises((TypeError, ValueError), match=r"type|reset must not"):
                call()
    assert ascan.cumcount(column(["a", None, "b"])).tolist() == [1, 1, 2]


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
