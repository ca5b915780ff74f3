"""Which of a Dataset's variables are scanned, names as keys and times, and xarray's indexes."""

import cftime
import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from xarray.testing import assert_identical

import ascan

DAYS = np.array(["2025-12-31", "2026-01-01", "2026-01-03"], "M8[ns]")
HOURS = np.array([1, 2, 4], "m8[h]").astype("m8[ns]")


@pytest.fixture(params=["eager", "lazy"])
def data(request):
    variables = {
        "rain": ("time", [1.0, 2.0, 4.0]),
        "sun": ("time", HOURS),
        "seen": ("time", DAYS[[1, 0, 2]]),
        "tree": ("time", np.array(["oak", None, "elm"])),
        "station": ("time", [7, 7, 8]),
        "second": ("time", [0, 10, 15]),
        "edges": (("time", "side"), [[0, 1], [1, 2], [2, 3]]),
    }
    data = xr.Dataset(variables, {"time": ("time", DAYS, {"bounds": "edges"})})
    return data.chunk(time=2) if request.param == "lazy" else data


def changed(result, data):
    return {
        name: one.values.tolist() for name, one in result.items() if not one.identical(data[name])
    }


def test_what_a_function_can_scan_is_scanned(data):
    assert changed(ascan.cumsum(data, "time"), data) == {
        "rain": [1, 3, 7],
        "sun": HOURS.cumsum().tolist(),
        "station": [7, 14, 22],
        "second": [0, 10, 25],
    }
    assert changed(ascan.cummax(data, "time"), data) == {"seen": DAYS[[1, 1, 2]].tolist()}
    assert changed(ascan.ffill(data, "time"), data) == {"tree": ["oak", "oak", "elm"]}
    assert changed(ascan.cumcount(data, "time"), data)["tree"] == [1, 1, 2]
    assert set(changed(ascan.cumprod(data, "time"), data)) == {"rain", "station", "second"}


def test_durations_are_summed_and_bounds_are_not(data):
    total = ascan.sum(data, "time")
    assert list(total) == ["rain", "sun", "station", "second"]
    assert total.sun.values == HOURS.sum()
    assert "sun" not in ascan.prod(data, "time")


def test_bounds_may_be_named_in_the_encoding(data):
    data.time.encoding["bounds"] = data.time.attrs.pop("bounds")
    assert_identical(ascan.cumsum(data, "time").edges, data.edges)


def test_keys_pass_through(data):
    for by in ["station", ("station",), ["station"], data.station, (data.station, "station")]:
        result = changed(ascan.cumsum(data, "time", by=by), data)
        assert "station" not in result
        assert result["rain"] == [1, 3, 4]
    assert "station" in changed(ascan.cumsum(data, "time", by=data.station + 0), data)
    assert "seen" not in changed(ascan.cumcount(data, "time", by="seen.year"), data)


def test_times_pass_through(data):
    for times in ["second", data.second]:
        result = changed(ascan.rolling_sum(data, 6, "time", times=times), data)
        assert result == {"rain": [1, 2, 6], "station": [7, 7, 15]}


@pytest.mark.parametrize("options", [{}, {"reverse": True}, {"limit": 1}, {"by": [0, 1, 0, 1, 0]}])
def test_lazy_text_is_filled_lazily(options):
    text = np.array([["a", None, None, "b", None], [None, "c", None, None, "d"]]).T
    data = xr.Dataset({"tree": (("time", "site"), text, {"of": "street"})})
    lazy = data.chunk(time=2, site=1)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        result = ascan.ffill(lazy, "time", **options)
    assert result.chunks == lazy.chunks
    assert_identical(result.compute(), ascan.ffill(data, "time", **options))


def test_a_refusal_names_the_variable(data):
    with pytest.raises(TypeError, match=r"complex.*'wave'"):
        ascan.cummax(data.assign(wave=data.rain * 1j), "time")


def test_several_names(data):
    for x in (data, data.rain):
        for by in (["time.year", "time.month"], ("time.year", "time.month")):
            result = ascan.cumsum(x, "time", by=by)
            assert_array_equal(result.rain if x is data else result, [1, 2, 6])
        with pytest.raises(ValueError, match=r"'time\.moth'.*a tuple"):
            ascan.cumsum(x, "time", by=["time.year", "time.moth"])
        with pytest.raises(ValueError, match=r"times names no .*'when'"):
            ascan.rolling_sum(x, "2D", "time", times="when")
    assert_array_equal(ascan.cumsum(data.rain, by=["time", "time", "x"]), [1, 3, 4])


def test_times_may_name_a_coordinate():
    x = xr.DataArray([1.0, 2, 4], {"seen": ("row", DAYS)}, "row")
    assert_array_equal(ascan.rolling_sum(x, "2D", times="seen"), [1, 3, 4])
    stream = ascan.Stream(ascan.rolling_sum, "row", window="2D")
    assert [stream.push(x[[i]], times="seen").item() for i in range(3)] == [1, 3, 4]


def test_periods_serve_as_times():
    days = pd.PeriodIndex(DAYS, freq="D")
    x = pd.Series([1.0, 2, 4], days)
    assert_array_equal(ascan.rolling_sum(x, "2D"), [1, 3, 4])
    assert_array_equal(ascan.rolling_sum(x.rename_axis("day").to_xarray(), "2D"), [1, 3, 4])
    for times in (days, pd.Series(days, days)):
        assert_array_equal(ascan.rolling_sum(x, "2D", times=times), [1, 3, 4])


# The days from 28 February to 1 March 2024.
CALENDARS = {"noleap": 1, "standard": 2, "julian": 2, "all_leap": 2, "360_day": 3}


@pytest.mark.parametrize(("calendar", "gap"), CALENDARS.items())
def test_each_calendar_has_its_own_days(calendar, gap):
    dates = [cftime.datetime(2024, *day, calendar=calendar) for day in [(2, 27), (2, 28), (3, 1)]]
    x = xr.DataArray([1.0, 2, 4], {"time": dates}, name="rain")
    expected = [1, 3, {1: 7, 2: 6, 3: 4}[gap]]
    assert_array_equal(ascan.rolling_sum(x, "3D"), expected)
    assert_array_equal(ascan.rolling_sum(x.chunk(2), "3D"), expected)
    assert_array_equal(ascan.rolling_sum(x.to_dataset(), "3D", times="time").rain, expected)
    lazy = x.rename(time="row").assign_coords(seen=("row", dates)).chunk(2)
    assert_array_equal(ascan.rolling_sum(lazy, "3D", times="seen"), expected)
    assert_array_equal(ascan.rolling_sum(x.data, np.timedelta64(3, "D"), times=dates), expected)
    stream = ascan.Stream(ascan.rolling_sum, "time", window="3D")
    assert [stream.push(x[[i]]).item() for i in range(3)] == expected
    mean = np.average(x, weights=0.5 ** np.array([gap + 1, gap, 0]))
    assert_allclose(ascan.ewm_mean(x, halflife="1D")[-1], mean)


def test_calendars_keep_microseconds_far_from_1970_and_do_not_mix():
    dates = [cftime.DatetimeNoLeap(-20_000, 1, 1, 0, 0, 0, tick) for tick in (0, 1, 3)]
    x = xr.DataArray([1.0, 2, 4], {"time": dates})
    assert_array_equal(ascan.rolling_sum(x, "2us"), [1, 3, 4])
    with pytest.raises(TypeError, match="times must have one calendar"):
        ascan.rolling_sum(x, "2us", times=[*dates[:2], cftime.Datetime360Day(1, 1, 1)])


@pytest.fixture
def points():
    coords = {"time": DAYS, "lat": ("cell", [0.0, 1]), "lon": ("cell", [2.0, 3])}
    x = xr.DataArray([[1.0, 10], [2, 20], [4, 40]], coords, ("time", "cell"), "rain")
    return x.set_xindex(("lat", "lon"), xr.indexes.NDPointIndex)


def test_an_index_need_not_be_of_pandas(points):
    for result, first in [
        (ascan.cumsum(points, "time"), [1, 3, 7]),
        (ascan.cumsum(points, "time", by="time.year", initial=points[0] * 0), [1, 2, 6]),
        (ascan.cumsum(points.to_dataset(), "time").rain, [1, 3, 7]),
        (ascan.rolling_sum(points, "2D", "time"), [1, 3, 4]),
        (ascan.Stream(ascan.cumsum, "time").push(points), [1, 3, 7]),
        (ascan.linrec(xr.ones_like(points), points, "time"), [1, 3, 7]),
    ]:
        assert_identical(result, points.copy(data=np.outer(first, [1, 10])))
        assert isinstance(result.xindexes["lat"], xr.indexes.NDPointIndex)
    for x in (points, points.to_dataset()):
        for dim in ("time", "cell"):
            assert_identical(ascan.sum(x, dim), x.sum(dim))


def test_the_axis_may_have_a_range_index_or_none():
    index = xr.indexes.RangeIndex.arange(0.0, 1.5, 0.5, dim="depth")
    x = xr.DataArray([1.0, 2, 4], xr.Coordinates.from_xindex(index))
    assert_identical(ascan.cumsum(x), x.copy(data=[1.0, 3, 7]))
    assert_array_equal(ascan.rolling_sum(x, 0.75, times="depth"), [1, 3, 6])
    bare = xr.DataArray([1.0, 2, 4], {"time": DAYS}).drop_indexes("time")
    assert_array_equal(ascan.rolling_sum(bare, "2D"), [1, 3, 4])


class Joint(xr.Index):
    """One index for the coordinates of two dimensions, as a raster has."""

    @classmethod
    def from_variables(cls, variables, *, options):
        return cls()

    def equals(self, other, *, exclude=None):
        return isinstance(other, Joint)


def test_a_sum_may_take_a_part_of_an_index():
    x = xr.DataArray([[1, 2], [3, 4]], {"y": [0, 1], "x": [5, 6]}, name="rain")
    x = x.drop_indexes(["x", "y"]).set_xindex(["x", "y"], Joint)
    assert_array_equal(ascan.cumsum(x, "y"), [[1, 2], [4, 6]])
    for total in (ascan.sum(x, "y"), ascan.sum(x.to_dataset(), "y").rain):
        assert (total.values.tolist(), total.x.values.tolist()) == ([4, 6], [5, 6])
