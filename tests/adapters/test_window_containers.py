"""Windows and weights in streams, masked arrays, pandas, xarray, Polars, PyTorch and Dask."""

import copy
import pickle

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
import xarray as xr
from adapters.test_step_containers import as_column, as_masked, chunked, holey, run, unknown
from astropy import units
from dask.core import get_dependencies
from hypothesis import given, settings
from kernels.test_windows import call, each_function, generators, reaching
from numpy.testing import assert_allclose
from oracles.loops import assert_same, pick
from oracles.scans import rough_data, sprinkle
from oracles.windows import INTEGRAL, WINDOWS, arity, assert_right, cut, draw, in_integers
from pandas.testing import assert_frame_equal, assert_series_equal
from support import ISAS, assert_same_bits, running_on

import ascan
from ascan import Stream, ewm_mean, ewm_var, rolling_cov, rolling_max, rolling_mean, rolling_sum

inf, nan = np.inf, np.nan
PANDAS_METHODS = ["sum", "mean", "min", "max", "var", "std", "cov", "corr"]
PANDAS_METHODS += ["median", "rank", "skew", "kurt"]


@pytest.fixture(autouse=True)
def no_computing():
    """Only `run` may compute, so every call on Dask is shown to be lazy."""
    with dask.config.set(scheduler="computed too early"):
        yield


# Streams


def saved(stream):
    return pickle.loads(pickle.dumps(stream))


@each_function
@settings(max_examples=20)
@given(generators)
def test_a_stream_that_is_saved_and_moved_has_the_bits_of_one_call(name, rng):
    masked = rng.random() < 0.2
    operands, options = draw(name, rng, pick(rng, "f8", "f8", "f4", "i2"), masked)
    while "offsets" in options or "center" in options:
        operands, options = draw(name, rng, masked=masked)
    if name in INTEGRAL and operands[0].dtype.kind == "i":
        options = in_integers(name, options, "i8")
    expected, axis = call(name, *operands, **options), options["axis"]
    own = {k: v for k, v in options.items() if k not in ("reset", "by", "times")}
    stream, length = Stream(getattr(ascan, name), **own), expected.shape[axis]
    chunks = np.split(np.arange(length), np.sort(rng.integers(0, length + 1, pick(rng, 2, 9))))
    for rows in chunks[:: -1 if options["reverse"] else 1]:
        part, arrays = cut(operands, options, rows)
        fork = pick(rng, copy.copy, saved)(stream)
        with running_on(pick(rng, *ISAS)):
            for either in (stream, fork):
                assert_same(either.push(*part, **arrays), expected.take(rows, axis))
        stream = pick(rng, stream, fork)


@each_function
def test_long_chunks_and_long_windows(name):
    x = sprinkle(rough_data("cumsum", (arity(name), 9000)), [nan], 0.001)
    for window in (5, 1500):
        for arrays in ({}, {"times": np.arange(9000) // 2}, {"by": np.arange(9000) % 3}):
            options = reaching(name, window) | {"min_periods": 2}
            stream = Stream(getattr(ascan, name), **options)
            expected = call(name, *x, **options, **arrays)
            for rows in np.split(np.arange(9000), [1, 700, 1500, 1501, 6100]):
                part = x[:, rows]
                stream.push(*part, out=part[0], **{k: v[rows] for k, v in arrays.items()})
                assert_same_bits(part[0], expected[rows])


@each_function
def test_the_carry_is_inclusive_and_unrounded(name):
    x, keys = rough_data("cumsum", (arity(name), 12), "f4"), np.array(list("ab") * 6)
    for times in (None, np.arange(12) // 3):
        for by in (None, keys):
            stream = Stream(getattr(ascan, name), exclusive=True, **reaching(name, 4))
            assert not stream.carry
            stream.push(*x, times=times, by=by)
            y = call(name, *x.astype(float), times=times, by=by, **reaching(name, 4))
            expected = y[-1] if by is None else {"a": y[-2], "b": y[-1]}
            assert stream.carry == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", ["rolling_mean", "ewm_mean"])
def test_a_dropped_key_starts_again(name):
    stream = Stream(getattr(ascan, name), **reaching(name, 9))
    stream.push([1.0, 2, 3], by=["a", "b", "c"], times=[5, 5, 5])
    stream.drop(["a", "unknown"])
    assert stream.carry == {"b": 2, "c": 3}
    assert_same_bits(stream.push([8.0, 4, 6], by=["a", "b", "d"], times=[0, 5, 0]), [8.0, 3, 6])


@pytest.mark.parametrize("timed", [False, True])
def test_a_stream_holds_no_more_than_its_window(timed):
    stream = Stream(rolling_mean, window=10)
    stream.push(np.ones(50_000), times=np.arange(50_000) if timed else None)
    assert len(pickle.dumps(stream)) < 5000
    assert b"ascan._" not in pickle.dumps(stream, 0)


@pytest.mark.parametrize("by", [None, [0, 0]])
@pytest.mark.parametrize("name", ["rolling_var", "ewm_var"])
def test_a_push_that_raises_leaves_the_stream_as_it_was(name, by):
    stream = Stream(getattr(ascan, name), **reaching(name, 9))
    stream.push([1.0, 2], times=[3, 4], by=by)
    before, out = copy.copy(stream), np.full(2, 7.0)
    for error, x, options in [
        (ValueError, [5.0, 6], dict(times=[3, 5])),
        (ValueError, [5.0, 6], dict(times=[6, 5])),
        (ValueError, [5.0, 6], dict(times=[5, 5.5])),
        (ValueError, [5.0, 6], dict(times=np.uint64([5, 2**63]))),
        (ValueError, [5.0, 6], dict(times=None)),
        (ValueError, [5.0, 6], dict(by=None if by else [0, 0])),
        (ValueError, [[5.0], [6]], dict(out=None)),
        ((TypeError, ValueError), [5.0, 6], dict(times=np.array([5, 6], "M8[s]"))),
        (FloatingPointError, [1e200, -1e200], dict(out=None, by=by and [0, 1])),
    ]:
        with np.errstate(over="raise"), pytest.raises(error):
            stream.push(x, **dict(times=[5, 6], by=by, out=out) | options)
            pytest.fail(f"accepted {options}")
    assert (out == 7).all()
    assert stream.carry == before.carry
    assert_same_bits(*(s.push([4.0, 8], times=[4.0, 5.0], by=by) for s in (stream, before)))


def test_later_times_take_the_first_type():
    stream = Stream(rolling_sum, window=np.timedelta64(90, "s"))
    stream.push([1], times=np.array([60], "M8[s]"))
    assert stream.push([2], times=np.array([2], "M8[m]")) == 3
    with pytest.raises(ValueError):
        stream.push([4], times=np.array([150_001], "M8[ms]"))
    assert saved(stream).push([4], times=np.array([150_000], "M8[ms]")) == 6


def test_what_a_stream_refuses():
    for error, scan, options in [
        (ValueError, rolling_sum, dict(window=3, center=True)),
        (ValueError, rolling_sum, dict(window=np.timedelta64(3, "s"), center=True)),
        (ValueError, rolling_sum, dict(window=0)),
        (TypeError, rolling_sum, {}),
        (TypeError, rolling_sum, dict(window=3, ddof=1)),
        (TypeError, rolling_sum, dict(window=3, initial=1)),
        (TypeError, rolling_sum, dict(window=3, nan="skip")),
        (TypeError, ewm_mean, dict(alpha=0.5, bias=True)),
        (ValueError, ewm_mean, {}),
    ]:
        with pytest.raises(error):
            Stream(scan, **options)
    counted = Stream(rolling_sum, window=2)
    counted.push([1.0])
    for error, stream, times in [
        (ValueError, counted, [1]),
        (ValueError, Stream(rolling_sum, window=2, min_periods=3), None),
        (ValueError, Stream(ewm_mean, alpha=0.5), [1]),
        (TypeError, Stream(rolling_cov, window=2), None),
        (TypeError, Stream(ascan.cumsum), [1]),
    ]:
        with pytest.raises(error):
            stream.push([1.0], times=times)


# Masked arrays


@each_function
@settings(max_examples=12)
@given(generators)
def test_masked_arrays_follow_exact_arithmetic(name, rng):
    operands, options = draw(name, rng, pick(rng, "f8", "i8"), masked=True)
    if name in INTEGRAL and operands[0].dtype.kind == "i" and "weights" not in options:
        options["dtype"] = pick(rng, None, "i8")
    if arity(name) == 2 and rng.random() < 0.5:
        operands[0] = operands[0].data
    assert_right(name, call(name, *operands, **options), *operands, **options)


WITH_MASKS = [
    ("rolling_sum", [1, None, 2, 4], dict(window=2), [None, None, None, 6]),
    ("rolling_sum", [None, 1, None, None], dict(window=2, min_periods=0), [0, 1, 1, 0]),
    ("rolling_sum", [2**53, 1, None], dict(window=2, dtype="i8"), [None, 2**53 + 1, None]),
    ("rolling_max", [3, None, nan], dict(window=2, min_periods=1), [3.0, 3, None]),
    ("rolling_mean", [inf, -inf, None], dict(window=2, min_periods=1), [inf, None, -inf]),
    ("rolling_var", [1, 3, inf], dict(window=2, min_periods=1), [None, 2.0, None]),
    ("ewm_mean", [None, 3, None, 8], dict(alpha=1), [None, 3.0, 3, 8]),
    ("ewm_var", [1, 1, None, inf], dict(alpha=0.5), [None, 0.0, 0, None]),
]


def test_masks_and_nulls():
    for name, values, options, expected in WITH_MASKS:
        assert_same(call(name, holey(values).shrink_mask(), **options), holey(expected))
        for storage in ("nullable", "arrow"):
            y = call(name, as_column(holey(values), storage), **options)
            assert y.dtype == as_column(holey(expected), storage).dtype
            assert_same(as_masked(y), holey(expected))


@each_function
def test_a_masked_out_and_hidden_values(name):
    x = np.ma.masked_outside(np.tile([1, inf, 3, 1e308, 1e308, 2], 9), 0, 5)
    operands, options = [x] * arity(name), reaching(name, 3) | {"min_periods": 2}
    with np.errstate(all="raise"):
        expected = call(name, *operands, **options)
    assert_right(name, expected, *operands, **options)
    with pytest.raises(TypeError, match="masked"):
        call(name, *operands, out=np.empty(54), **options)
    assert call(name, *operands, out=x, **options) is x
    assert_same(x, expected)


# pandas, xarray and Polars


@pytest.fixture
def prices():
    """Across the night on which the clocks go back."""
    minutes = np.random.default_rng(0).integers(1, 20, 30).cumsum().astype("m8[m]")
    index = pd.DatetimeIndex(np.datetime64("2026-10-24T23:00") + minutes, tz="UTC", name="time")
    data = sprinkle(rough_data("cumsum", (30, 2)), [nan], 0.1)
    frame = pd.DataFrame(data, index.tz_convert("Europe/Berlin"), list("ab"))
    frame.attrs["currency"] = "EUR"
    return frame


@pytest.mark.parametrize("name", [name for name in WINDOWS if name[8:] in PANDAS_METHODS])
def test_matches_the_methods_of_pandas(name, prices):
    other = [prices.iloc[::-1].set_axis(prices.index)] * (arity(name) - 1)
    for window in (4, "45min", pd.Timedelta("1h"), np.timedelta64(2000, "s")):
        rolling = prices.rolling(window if window == 4 else pd.Timedelta(window), min_periods=3)
        expected = getattr(rolling, name[8:])(*other)
        y = call(name, prices, *other, window, min_periods=3)
        assert_frame_equal(y, expected, rtol=1e-9)
        assert y.attrs == prices.attrs
    y = call(name, prices.a, *(v.a for v in other), window, min_periods=3)
    assert_series_equal(y, expected.a, rtol=1e-9)


def test_times_in_pandas(prices):
    expected = prices.ewm(halflife="20min", times=prices.index).mean()
    assert_frame_equal(ewm_mean(prices, halflife="20min"), expected, rtol=1e-12)
    assert_frame_equal(ewm_var(prices, halflife=2), prices.ewm(halflife=2).var(), rtol=1e-12)
    table, expected = prices.reset_index(), rolling_sum(prices.a, "1h").to_numpy()
    for times in (table.time, prices.index.to_numpy("M8[s]")):
        assert_same_bits(rolling_sum(table.a, "1h", times=times), expected)
    assert_allclose(rolling_sum(table.a, "1h", times=table.time - table.time[0]), expected)
    assert_same_bits(rolling_sum(prices.T, "1h", "columns").loc["a"], expected)
    stream = Stream(rolling_sum, window="1h")
    assert_same_bits(pd.concat([stream.push(prices.a[:9]), stream.push(prices.a[9:])]), expected)
    # Nanoseconds in a duration count, though the index has none.
    x = pd.Series([1, 2], np.array([0, 1], "M8[s]"))
    for window in ("1000000001ns", pd.Timedelta(10**9 + 1)):
        assert rolling_sum(x, window).tolist() == [1, 3]
    for error, x, window, times in [
        (ValueError, table.a, "1h", table.time[::-1].set_axis(table.index)),
        (ValueError, table.a, "1h", table.time.set_axis(table.index + 1)),
        (ValueError, table.a, "1h", table.time.where(table.index > 0)),
        (ValueError, table.a, 2, pd.Series([None, *range(29)], dtype="Int64")),
        (ValueError, prices, "soon", None),
        (TypeError, table.a, "1h", None),
        (TypeError, table.time, 2, None),
    ]:
        with pytest.raises(error):
            rolling_sum(x, window, times=times)


@each_function
def test_each_column_is_taken_in_its_own_type(name):
    types = ["float32", "int8", "Int64", "double[pyarrow]", "Float32", "boolean"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (9, 6)))
    frame = frame.astype(dict(enumerate(types)))
    frame.iloc[3, [0, 2, 3, 4]] = None
    options = reaching(name, 2) | {"by": np.arange(9) % 2}
    y = call(name, *[frame] * arity(name), **options)
    for i, column in frame.items():
        convert = pd.Series.to_numpy if isinstance(column.dtype, np.dtype) else as_masked
        assert_same(convert(y[i]), call(name, *[convert(column)] * arity(name), **options))


def test_a_second_operand_is_matched_by_its_labels(prices):
    expected = rolling_cov(prices.to_numpy(), prices[["b"]].to_numpy(), 3, 0)
    assert_same_bits(rolling_cov(prices, prices.b, 3), expected)
    x = xr.DataArray(rough_data("cumsum", (4, 4)), {"site": list("abcd"), "day": [3, 5, 6, 9]})
    assert rolling_cov(x, x.T, 3, "day").identical(rolling_cov(x, x, 3, "day"))
    for first, second in [(prices.a, prices.b[::-1]), (x, x.assign_coords(day=[3, 5, 6, 10]))]:
        with pytest.raises(ValueError):
            rolling_cov(first, second, 3, -1)


@each_function
def test_a_data_array_keeps_its_labels(name, prices):
    times = prices.index.to_numpy("M8[s]")
    coords = {"site": list("ab"), "time": times}
    x = xr.DataArray(prices.to_numpy().T, coords, name="price", attrs={"u": 1})
    plain, hour = [x.values] * arity(name), np.timedelta64(1, "h")
    for options, spelt_out in [
        (reaching(name, 3), {}),
        (reaching(name, 3) | {"by": "time.day"}, {"by": x["time.day"].values}),
        (reaching(name, "1h"), reaching(name, hour) | {"times": times}),
        (reaching(name, hour), {"times": times}),
    ]:
        expected = x.copy(data=call(name, *plain, axis=1, **options | spelt_out))
        assert call(name, *[x] * arity(name), axis="time", **options).identical(expected)
    y = call(name, *[x.chunk(time=16)] * arity(name), axis="time", **options)
    assert_same_bits(run(y.data), expected.values)
    with pytest.raises(ValueError):
        call(name, *[x] * arity(name), axis="time", times=x.time[::-1].copy(data=times), **options)


def test_polars_columns_as_every_argument():
    times = np.array([0, 1, 1, 5], "M8[ms]")
    table = pl.DataFrame({"x": [1, None, 2, 4], "time": times, "key": list("abab")})
    y = rolling_sum(table["x"], np.timedelta64(2, "ms"), times=table["time"], by=table["key"])
    assert y.to_list() == [1, None, 3, 4]
    assert ewm_mean(table["x"], alpha=1).to_list() == [1, 1, 2, 4]


# PyTorch


@each_function
def test_a_tensor_has_the_bits_of_its_array(name):
    rng = np.random.default_rng(0)
    for dtype in ("f8", "f4", "i2", "f2") * 2:
        operands, options = draw(name, rng, dtype)
        tensors = {
            key: torch.tensor(value)
            for key, value in options.items()
            if isinstance(value, np.ndarray) and value.dtype in ("?", "i8", "f8")
        }
        y = call(name, *map(torch.tensor, operands), **options | tensors)
        assert_same(y.numpy(), call(name, *operands, **options))


@each_function
def test_a_gradient_is_refused(name):
    x, options = [torch.tensor([1.0, 3, 8]) for _ in range(arity(name))], reaching(name, 2)
    expected = call(name, *x, dtype=torch.float32, **options)
    x[-1].requires_grad_()
    with pytest.raises(TypeError, match="gradient"):
        call(name, *x, **options)
    with pytest.raises(TypeError, match="gradient"):
        Stream(getattr(ascan, name), **options).push(*x)
    with torch.no_grad():
        assert call(name, *x, out=x[0], **options) is x[0]
    assert_same_bits(x[0].detach().numpy(), expected.numpy())


# Dask


@each_function
@settings(max_examples=12)
@given(generators)
def test_any_chunking_has_the_bits_of_one_call(name, rng):
    dtype, masked = pick(rng, "f8", "f8", "f4", "i2"), rng.random() < 0.3
    operands, options = draw(name, rng, dtype, masked, rank=pick(rng, 1, 1, 2))
    keys = [key for key in ("reset", "by", "times") if key in options and rng.random() < 0.5]
    lazy = [chunked(rng, v) for v in operands]
    if len(lazy) == 2:
        lazy[1] = da.from_array(operands[1], lazy[0].chunks, asarray=False)
    y = call(name, *lazy, **options | {key: chunked(rng, options[key]) for key in keys})
    assert y.chunks == lazy[0].chunks
    assert_same(run(y), call(name, *operands, **options))


@pytest.mark.parametrize("window", [2, 9, 14, 10**18])
def test_windows_longer_than_a_chunk(window):
    x, rows = sprinkle(1e9 + rough_data("cumsum", 24), [nan], 0.1), np.arange(24)
    lazy = da.from_array(x, ((3, 0, 1, 4, 4, 2, 10),))
    for options in [
        dict(center=True),
        dict(center=True, reverse=True, reset=rows == 9),
        dict(center=True, by=rows % 7 // 3),
        dict(exclusive=True, times=rows // 5),
    ]:
        y = ascan.rolling_var(lazy, window, min_periods=1, **options)
        assert y.chunks == lazy.chunks
        assert_same(run(y), ascan.rolling_var(x, window, min_periods=1, **options))
    for options in ({}, {"center": True}, {"reverse": True}):
        y = rolling_mean(unknown(lazy), window, min_periods=1, **options)
        assert_same(run(y), rolling_mean(x, window, min_periods=1, **options))


def test_calls_that_differ_in_one_option_share_no_tasks():
    x = rough_data("cumsum", 6)
    for scan, common, changes in [
        (rolling_max, {"window": 2}, [{"window": 3}, {"min_periods": 1}]),
        (rolling_max, {"window": 3}, [{"center": True}, {"times": np.arange(6) * 2}]),
        (ewm_var, {"span": 2}, [{"span": 3}, {"bias": True}, {"adjust": False}]),
    ]:
        calls = [common | change for change in [{}, *changes]]
        together = da.stack([scan(da.from_array(x, 4), **options) for options in calls])
        assert_same(run(together), np.stack([scan(x, **options) for options in calls]))


def test_bad_arguments_on_dask():
    x = da.ones(4, chunks=2)
    for error, options in [
        (ValueError, dict(window=0)),
        (ValueError, dict(window=2, min_periods=3)),
        (ValueError, dict(window=2, center=True, exclusive=True)),
        (ValueError, dict(window=2, dtype=int)),
        (ValueError, dict(window=2, times=da.arange(3))),
        (TypeError, dict(window=np.timedelta64(1, "s"), times=da.arange(4))),
        (TypeError, dict(window=2, out=np.empty(4))),
    ]:
        with pytest.raises(error):
            rolling_sum(x, **options)
    backward = da.from_array(np.array([0, 2, 1, 3]), 2)
    for y in (rolling_sum(x, 2, times=backward), ewm_mean(x, halflife=2, times=backward)):
        with pytest.raises(ValueError):
            run(y)
    assert_allclose(run(rolling_sum(x, 2, times=backward, reset=[0, 0, 1, 0])), 1)


def test_a_halo_neither_raises_nor_changes_the_type():
    lazy = da.from_array(np.array([1, 2, np.nan, 4, np.nan, 5], "f"), 1)
    assert ascan.rolling_sum(lazy, 2, dtype=int, min_periods=1).compute(
        scheduler="sync"
    ).tolist() == [
        1,
        3,
        2,
        4,
        4,
        5,
    ]
    with pytest.raises(ValueError, match="no values"):
        ascan.rolling_sum(lazy, 1, dtype=int).compute(scheduler="sync")
    assert ascan.rolling_cov(lazy, 0.1, 2).compute(scheduler="sync").dtype == "f"


def test_a_window_of_many_chunks_keeps_the_graph_small():
    lazy = ascan.rolling_sum(da.ones(200, chunks=1), 151, min_periods=1, center=True)
    assert (
        sum(map(len, map(get_dependencies, [dict(lazy.dask)] * len(lazy.dask), lazy.dask))) < 3000
    )
    assert_same_bits(
        lazy.compute(scheduler="sync"), np.convolve(np.ones(200), np.ones(151), "same")
    )


def test_what_a_stream_cannot_check_is_refused():
    stream = ascan.Stream(ascan.rolling_cov, window=2)
    with pytest.raises(TypeError, match="y has the unit"):
        stream.push([1, 2], [1, 2] * units.s)
    with pytest.raises(TypeError, match="times has the unit"):
        stream.push([1, 2], [1, 2], times=[1, 2] * units.s)
    stream.push(np.zeros((3, 0)), 1)
    assert stream.carry.shape == (0,)


def test_an_index_as_times():
    series = pd.Series([1.0, 2, 4], pd.period_range("2026-01-01", periods=3, freq="D"))
    assert ascan.rolling_sum(series, "2D").tolist() == [1, 3, 6]
    for error, match, mistake in [
        (ValueError, "no fixed duration", lambda: ascan.rolling_sum(series, "1MS")),
        (TypeError, "the index has int64", lambda: ascan.rolling_sum(pd.Series([1]), "2D")),
        (ValueError, "times names no", lambda: ascan.rolling_sum(series, "2D", times="t")),
        (ValueError, "missing", lambda: ascan.rolling_sum(series, 2, times=[1, pd.NA, 3])),
    ]:
        with pytest.raises(error, match=match):
            mistake()


def test_a_duration_in_an_array_takes_the_index_as_times():
    series = pd.Series([1.0, 2, 4], pd.date_range("2020", periods=3, freq="s"))
    assert ascan.rolling_sum(series, np.array(np.timedelta64(2, "s"))).tolist() == [1, 3, 6]
