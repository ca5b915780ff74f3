"""DataArrays, against xarray's own methods and plain loops."""

import operator

import dask
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from oracles.scans import UFUNCS

import ascan

assert_identical = xr.testing.assert_identical


@pytest.fixture
def x():
    """Square, so that an operand matched by position would pass unnoticed by any shape check."""
    coords = {"site": list("abcd"), "day": [3, 5, 6, 9], "height": ("site", [1, 2, 3, 4]), "run": 7}
    data = np.random.default_rng(0).integers(1, 9, (4, 4)).astype(float)
    return xr.DataArray(data, coords, ("site", "day"), "rain", {"units": "mm"})


def recur(a, b, dim, initial=0.0, reset=False):
    b, a, reset = xr.broadcast(b, a, xr.DataArray(reset))
    result = b.copy()
    for i in range(b.sizes[dim]):
        at = {dim: i}
        result[at] = initial = b[at] + (a[at] * initial).where(~reset[at], 0)
    return result


def test_labels_stay():
    x = xr.DataArray([4, 1, 2], {"day": [1, 2, 3]}, name="rain", attrs={"units": "mm"})
    x.encoding["dtype"] = "int8"
    result = ascan.cumsum(x, axis="day")
    assert_identical(result, x.copy(data=[4, 5, 7]))
    assert_identical(ascan.cumsum(x), result)
    assert_identical(ascan.cumsum(x[1]), x[1])
    assert not result.encoding  # a running sum would not fit the input's packing
    result.attrs.clear()
    assert x.attrs


@pytest.mark.parametrize(("axis", "position"), [("site", 0), ("day", 1), (-1, 1)])
def test_scans(x, axis, position):
    for name, ufunc in UFUNCS.items():
        expected = x.copy(data=ufunc.accumulate(x.data, position))
        xr.testing.assert_allclose(getattr(ascan, name)(x, axis), expected, rtol=1e-12)
    for name, find in (("cumargmax", np.argmax), ("cumargmin", np.argmin)):
        places = [find(x.data.take(range(n + 1), position), position) for n in range(4)]
        assert_identical(getattr(ascan, name)(x, axis), x.copy(data=np.stack(places, position)))


def test_skip_matches_xarray_and_a_multiindex_stays(x):
    x = x.where(x > 2).stack(cell=["site", "day"])
    assert_identical(ascan.cumsum(x, nan="skip"), x.copy(data=x.cumsum("cell").data))
    assert_identical(ascan.sum(x.fillna(0)), x.sum(keep_attrs=True))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, "day", ("day", "site"), ("site",)])
@pytest.mark.parametrize("name", ["sum", "prod"])
def test_reductions(x, name, axis, keepdims):
    expected = x.reduce(getattr(np, name), axis, keep_attrs=True, keepdims=keepdims)
    assert_identical(getattr(ascan, name)(x, axis, keepdims=keepdims), expected)
    out = xr.zeros_like(expected).T
    assert getattr(ascan, name)(x, axis, out=out, keepdims=keepdims) is out
    assert_identical(out.T, expected)


@pytest.mark.parametrize("dim", ["site", "day"])
def test_operands_are_matched_by_name(x, dim):
    initial = x.isel({dim: -1}, drop=True)
    for a in (x.T / 8, x.day / 8, x.height / 8, xr.DataArray(0.5)):
        for reset in (x.T > 6, x.day == 6, x.site == "b"):
            result = ascan.linrec(a, x, dim, initial=initial, reset=reset)
            assert_identical(result, recur(a, x, dim, initial, reset))


def test_linrec_broadcasts_by_name(x):
    a, b = x.height / 8, x.isel(site=0, drop=True)
    assert_identical(ascan.linrec(a, b, "day"), recur(a, b, "day").assign_coords(a.coords))
    assert_identical(ascan.linrec(a.data[:, None], x, "day"), recur(a, x, "day"))
    assert_array_equal(ascan.linrec(x, 1, "day"), recur(x, xr.ones_like(x), "day"))
    assert ascan.linrec(xr.DataArray(0.5), b.astype("f4")).dtype == "f4"


def test_out(x):
    expected = x.copy(data=x.data.cumsum(1))
    out, plain = xr.zeros_like(x).T, np.empty(x.shape)
    assert ascan.cumsum(x, "day", out=out) is out
    assert_identical(out.T, expected)
    assert ascan.cumsum(x, "day", out=plain) is plain
    assert ascan.cumsum(x.data, 1, out=x) is x
    assert_identical(x, expected)
    assert_array_equal(plain, expected)


def test_out_that_is_still_in_its_file(x, tmp_path):
    x.to_netcdf(tmp_path / "x.nc", engine="scipy")
    with xr.open_dataarray(tmp_path / "x.nc", engine="scipy", cache=False) as out:
        assert_array_equal(ascan.cumsum(x.T, "day", out=out), x.data.cumsum(1))


def test_errors(x):
    shuffled = x.isel(site=[1, 0, 2, 3])
    for error, message, call in [
        (ValueError, "needs an axis", lambda: ascan.cumsum(x)),
        (ValueError, "not one of the dimensions", lambda: ascan.sum(x, "year")),
        (ValueError, "twice", lambda: ascan.sum(x, ("day", 1))),
        (np.exceptions.AxisError, "out of bounds", lambda: ascan.cumsum(x, 2)),
        (ValueError, "include_initial", lambda: ascan.cumsum(x, 0, include_initial=True)),
        (ValueError, "b and a disagree", lambda: ascan.linrec(shuffled, x, 1)),
        (ValueError, "reset disagree", lambda: ascan.cumsum(x, 1, reset=shuffled)),
        (ValueError, "initial disagree", lambda: ascan.cumsum(x, 1, initial=shuffled[:, 0])),
        (ValueError, "out disagree", lambda: ascan.cumsum(x, 1, out=shuffled)),
        (ValueError, "out disagree", lambda: ascan.sum(x, 1, out=shuffled[:, 0])),
        (ValueError, "initial has dimensions", lambda: ascan.cumsum(x, "day", initial=x.day)),
        (ValueError, "a has no labels", lambda: ascan.linrec(x.data, x[:1], 1)),
        (TypeError, "pandas object", lambda: ascan.cumsum(x, 1, reset=x.to_pandas())),
        (TypeError, "xarray object", lambda: ascan.cumsum(x.to_pandas(), reset=x)),
        (TypeError, "cannot take out", lambda: ascan.add(x, x, x)),
        (TypeError, "cannot take dtype", lambda: ascan.add(x, x, dtype="f4")),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_arithmetic_aligns(x):
    operators = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv"}
    for name, method in operators.items():
        for a, b in [(x, x.T[::-1, 1:]), (2, x), (x.data, x)]:
            assert_identical(getattr(ascan, name)(a, b), getattr(operator, method)(a, b))


def test_stream(x):
    stream = ascan.Stream(ascan.cumsum, "day")
    chunks = [stream.push(x[:, :1]), stream.push(x[:, 1:])]
    assert_identical(xr.concat(chunks, "day"), x.copy(data=x.data.cumsum(1)))


def test_dask_stays_lazy(x):
    def calls(x):
        yield ascan.cumsum(x, "day", reset=x.T > 6, initial=x[:, 0])
        yield ascan.cumargmax(x, "site")
        yield ascan.linrec(x[0] / 8, x, "day")
        yield ascan.sum(x, "day")
        yield ascan.prod(x[0])
        yield ascan.add(x, 1)

    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        results = list(calls(x.copy(data=x.chunk(site=3, day=2).data)))
    for result, expected in zip(results, calls(x), strict=True):
        assert result.chunks is not None
        assert_identical(result.compute(scheduler="sync"), expected)
