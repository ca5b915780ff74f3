"""Times in frames, DataArrays and Dask arrays."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

import ascan

HALF = np.timedelta64(60_000, "D").astype("m8[ns]")  # two do not fit
CONTAINERS = {
    "series": pd.Series,
    "frame": pd.DataFrame,
    "arrow": lambda x: pd.Series(x, dtype="duration[ns][pyarrow]"),
    "xarray": xr.DataArray,
    "dask": lambda x: da.from_array(x, 1),
    "lazy xarray": lambda x: xr.DataArray(x).chunk(2),
    "masked": np.ma.array,
    "polars": pl.Series,
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_durations_do_not_wrap(kind):
    wrap = CONTAINERS[kind]
    x = wrap(np.full(3, HALF))
    calls = [lambda: ascan.cumsum(x), lambda: ascan.sum(x)]
    if not isinstance(x, pd.Series | pd.DataFrame):  # pandas' operators have their own errors
        calls += [lambda: ascan.add(x, x), lambda: ascan.multiply(x, 3)]
    for call in calls:
        with pytest.raises(OverflowError):
            np.asarray(call())
    total = ascan.sum(wrap(np.array([HALF, HALF, HALF, -HALF, -HALF])))
    assert np.asarray(total).ravel()[0] == HALF
    assert (np.asarray(ascan.subtract(x, x)) == np.timedelta64(0, "ns")).all()


@pytest.mark.parametrize("name", ["cummax", "cummin", "ffill"])
@pytest.mark.parametrize(
    "dtype",
    ["M8[s]", "datetime64[ns, Asia/Tokyo]", "timestamp[us, tz=UTC][pyarrow]", "date32[pyarrow]"],
)
def test_instants_match_pandas(name, dtype):
    days = pd.Series(pd.to_datetime([None, "2026-03-05", None, "2026-03-01", "2026-03-09"]))
    x = (days.dt.tz_localize("UTC") if "," in dtype else days).astype(dtype)
    options = {} if name == "ffill" else {"nan": "keep"}
    assert_series_equal(getattr(ascan, name)(x, **options), getattr(x, name)())


def test_a_frame_of_times_and_numbers():
    frame = pd.DataFrame({"t": pd.to_timedelta([1, None, 2], "s"), "n": [1, np.nan, 2]})
    assert_frame_equal(ascan.cumsum(frame, nan="keep"), frame.cumsum())


def test_pandas_scalars_as_initial():
    gaps = pd.Series(np.array([1, 2], "m8[ns]"))
    assert ascan.cumsum(gaps, initial=pd.Timedelta(5)).iloc[-1] == pd.Timedelta(8)
    zoned = pd.Series(pd.date_range("2026", periods=2, tz="Asia/Tokyo"))
    later = pd.Timestamp("2027", tz="UTC")
    assert (ascan.cummax(zoned, initial=later) == later).all()
    with pytest.raises(TypeError, match="time zone"):
        ascan.cummax(zoned, initial=pd.Timestamp("2027"))


@pytest.mark.parametrize("name", ["cumsum", "cummax", "cummin", "cumargmax", "cumargmin", "ffill"])
def test_dask_has_the_results_of_one_call(name):
    rng = np.random.default_rng(0)
    x = rng.integers(-99, 99, (23, 3)).astype("m8[s]")
    x[rng.random(x.shape) < 0.2] = np.timedelta64("NaT")
    choices = [{}, {"reverse": True}, {"reset": rng.random(23) < 0.2}]
    if name != "ffill":
        choices += [{"nan": "skip"}, {"nan": "keep", "offsets": [0, 7, 23]}]
    if name in ("cumsum", "cummax"):
        choices += [{"initial": np.timedelta64(1, "m"), "nan": "skip", "include_initial": True}]
    scan = getattr(ascan, name)
    for options in choices:
        lazy = scan(xr.DataArray(x).chunk(4).data, 0, **options)
        assert_array_equal(lazy.compute(), scan(x, 0, **options), strict=True)


def test_no_value_yet_is_a_null_in_arrow():
    x = pd.Series([1, 2], dtype="timestamp[us][pyarrow]")
    assert ascan.cummax(x, exclusive=True).isna().tolist() == [True, False]


def test_a_chunk_need_not_fit_on_its_own():
    x = np.array([-HALF, HALF, HALF, HALF, -HALF])
    lazy = ascan.cumsum(da.from_array(x, ((1, 3, 1),)), reset=[0, 0, 0, 1, 0])
    assert (lazy.compute() // HALF).tolist() == [-1, 0, 1, 1, 0]
