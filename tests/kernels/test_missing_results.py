"""Results that are missing, or cannot be; integers that floats would round; missing bounds."""

import pickle
from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from oracles import loops, windows
from oracles.windows import INTEGRAL

import ascan

inf, nan = np.inf, np.nan
BIG = 1700000000000000001


def pushed(function, *operands, step=2, along=(), **options):
    """Through a stream that is saved between the chunks."""
    stream, parts = ascan.Stream(function, **options), []
    for start in range(0, len(operands[0]), step):
        rows = slice(start, start + step)
        own = {name: one[rows] for name, one in dict(along).items()}
        parts.append(stream.push(*(one[rows] for one in operands), **own))
        stream = pickle.loads(pickle.dumps(stream))
    return (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)


def lazily(function, *operands, along=(), **options):
    lazy = function(*(da.from_array(one, 2) for one in operands), **dict(along), **options)
    result = lazy.compute(scheduler="sync")
    assert result.dtype == lazy.dtype
    return result


def at_once(function, *operands, along=(), **options):
    return function(*operands, **dict(along), **options)


WAYS = pytest.mark.parametrize("way", [at_once, pushed, lazily])


@WAYS
@pytest.mark.parametrize("dtype", ["i8", "u8", "i1", "u2", "?"])
@pytest.mark.parametrize("name", INTEGRAL)
def test_windows_of_nullable_integers_are_exact(name, dtype, way):
    x = np.ma.array((BIG + np.arange(7) ** 2).astype(dtype), mask=np.arange(7) == 3)
    actual = way(getattr(ascan, name), x, window=2)
    rule = {"rolling_sum": sum, "rolling_min": min, "rolling_max": max}[name]
    pairs = zip([None, *x.tolist()], x.tolist(), strict=False)
    assert actual.tolist() == [None if None in pair else rule(pair) for pair in pairs]
    assert actual.dtype == (ascan.cumsum if name == "rolling_sum" else ascan.cummax)(x).dtype


def test_a_nullable_column_needs_no_null_to_be_exact():
    assert ascan.rolling_max(pd.Series([BIG], dtype="Int64"), 1).tolist() == [BIG]


def test_the_first_chunk_decides_whether_a_stream_is_exact():
    exact, floated = (ascan.Stream(ascan.rolling_max, window=2) for _ in range(2))
    exact.push(np.ma.array([1, 0], mask=[0, 1]))
    assert_array_equal(exact.push(np.array([3, BIG])), [nan, float(BIG)], strict=True)
    assert exact.push(np.ma.array([4])).tolist() == [BIG]
    floated.push(np.array([1, 2]))
    floated = pickle.loads(pickle.dumps(floated))
    loops.assert_same(
        floated.push(np.ma.array([3, 0], mask=[0, 1])), np.ma.masked_invalid([3, nan])
    )


@WAYS
@pytest.mark.parametrize(
    ("name", "operands", "options", "expected"),
    [
        ("rolling_corr", [[1, 1, 1, 2, 4], [1, 2, 3, 5, 4]], {"window": 2}, [None] * 3 + [1, -1]),
        ("rolling_var", [[1, inf, 2, 4]], {"window": 2}, [None, None, None, 2]),
        ("rolling_mean", [[inf, -inf, 2, 4]], {"window": 2}, [None, None, -inf, 3]),
        ("ewm_corr", [[1, 1, 1], [1, 2, 3]], {"alpha": 0.5}, [None] * 3),
        ("ewm_std", [[1, 1, inf, 1]], {"alpha": 0.5}, [None, 0, None, None]),
        ("cumvar", [[1, 3, inf, 1, nan, 1]], {}, [None, 2, None, None, nan, nan]),
        ("cumvar", [[1, 3, nan, inf, 1]], {}, [None, 2, nan, nan, nan]),
        ("cumstd", [[1, 1, nan, inf, nan, 1]], {"nan": "keep"}, [None, 0, nan, None, nan, None]),
        ("cummean", [[inf, 1, -inf, 1, nan, inf]], {}, [inf, inf, None, None, nan, nan]),
        ("cummean", [[inf, nan, -inf, nan]], {"nan": "skip"}, [inf, inf, None, None]),
        ("cummean", [[inf, -inf, nan, 1]], {"exclusive": True}, [None, inf, None, nan]),
    ],
)
def test_an_undefined_statistic_is_missing(name, operands, options, expected, way, isa):
    actual = way(getattr(ascan, name), *(np.ma.array(one, float) for one in operands), **options)
    assert actual.mask.tolist() == [one is None for one in expected]
    assert_array_equal(actual.compressed(), [one for one in expected if one is not None])


def test_an_undefined_statistic_is_na_in_pandas():
    x, y = (pd.Series(one, dtype="Int64") for one in ([1, 1, 1, 2, 4], [1, 2, 3, 5, 4]))
    assert ascan.rolling_corr(x, y, 2).isna().tolist() == [True, True, True, False, False]


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_long_masked_windows_flag_just_what_is_nan(dtype, isa, threads):
    rng = np.random.default_rng(0)
    x = np.ma.array(rng.normal(size=20_000).astype(dtype), mask=rng.random(20_000) < 0.05)
    x.data[::501] = inf
    for options in ({}, {"center": True}, {"exclusive": True}, {"by": np.arange(20_000) % 3}):
        plain = ascan.rolling_std(x.filled(nan), 7, **options)
        loops.assert_same(ascan.rolling_std(x, 7, **options), np.ma.masked_invalid(plain))


@WAYS
def test_an_integer_result_that_cannot_be_missing(way):
    x, options = np.array([1, 1, 5]), {"min_periods": 0, "dtype": int, "window": 2}
    times = {"times": np.array([0, 1, 9])}
    assert way(ascan.rolling_sum, x, along=times, exclusive=True, **options).tolist() == [0, 1, 0]
    assert way(ascan.rolling_sum, x, exclusive=True, **options).tolist() == [0, 1, 2]
    assert way(ascan.rolling_max, x, **options).tolist() == [1, 1, 5]
    with pytest.raises(ValueError, match="cannot hold a missing"):
        way(ascan.rolling_max, x, exclusive=True, **options)


@pytest.mark.parametrize("way", [at_once, lazily])
def test_a_centred_integer_window_is_refused_only_if_one_is_missing(way):
    x, options = np.array([1, 2, 4]), {"window": 3, "min_periods": 2, "center": True, "dtype": int}
    assert way(ascan.rolling_sum, x, **options).tolist() == [3, 7, 6]
    with pytest.raises(ValueError, match="too few"):
        way(ascan.rolling_sum, x, by=[0, 0, 1], **options)


SPREADS = {"cumvar": {}, "cumstd": {}}
SPREADS |= {f"rolling_{one}": {"window": 3} for one in ("var", "std", "cov", "corr")}
SPREADS |= {f"ewm_{one}": {"alpha": 0.5} for one in ("var", "std", "cov", "corr")}


@WAYS
@pytest.mark.parametrize("dtype", ["i8", "u8", ">i8"])
@pytest.mark.parametrize("name", SPREADS)
def test_a_spread_never_rounds_its_integers(name, dtype, way):
    function, options, small = getattr(ascan, name), SPREADS[name], np.array([0, 1, 2, 5])
    others = [small**2] * name.endswith(("cov", "corr"))
    rounded = (BIG - 1 + 10 * small).astype(dtype)
    with pytest.raises(ValueError, match=f"{'y' if others else 'x'} has integers.*dtype=float"):
        way(function, *others, rounded, **options)
    way(function, *others, rounded, dtype=float, **options)
    hidden = np.ma.array(rounded, mask=small > 0)
    assert way(function, *others, hidden, **options).mask.all()
    held = way(function, *others, (2**62 + 1024 * small).astype(dtype), **options)
    assert_array_equal(held, function(*others, 1024 * small, **options))


@pytest.mark.parametrize("value", [2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, 2**63 - 1024, 2**52 + 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_just_the_integers_that_floats_round_are_refused(value, sign):
    x, out = np.roll([sign * value] + [-1] * 99, 70 * (sign > 0)), np.zeros(100)
    if Fraction(float(value)) == value:
        ascan.cumvar(x, out=out)
        return
    with pytest.raises(ValueError, match="would round"):
        ascan.cumvar(x, out=out)
    assert not out.any()
    ascan.cummean(x)


def test_a_land_mask():
    actual = ascan.bounded_cumsum(np.ones((3, 2)), 0, lower=0, upper=[[2, nan]])
    assert_array_equal(actual, [[1, nan], [2, nan], [2, nan]])


@pytest.mark.parametrize("way", [at_once, lazily])
@pytest.mark.parametrize("policy", ["propagate", "skip", "keep"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
@pytest.mark.parametrize("side", ["lower", "upper"])
def test_a_missing_bound_acts_as_a_missing_element(side, dtype, policy, way):
    x = np.arange(-7, 8).reshape(5, 3).astype(dtype)
    gaps, options = np.arange(5)[:, None] == 2, {"axis": 0, "nan": policy}
    bounds, everywhere = {"lower": 1.0, "upper": 6.0}, np.broadcast_to(gaps, x.shape)
    actual = way(
        ascan.bounded_cumsum, x, **bounds | {side: np.where(gaps, nan, bounds[side])}, **options
    )
    expected = loops.loop("bounded_cumsum", np.where(gaps, nan, x), **bounds, **options)
    assert_array_equal(actual, expected, strict=True)

    bounds = {"lower": 1, "upper": 6}
    masked = np.ma.array(np.where(gaps, 7 - bounds[side] * 9, bounds[side]), mask=gaps)
    expected = loops.loop("bounded_cumsum", np.ma.array(x, mask=everywhere), **bounds, **options)
    lazy = [da.from_array(masked, 3)] * (way is lazily)
    for bound in (masked, *lazy):
        for given in (x, np.ma.array(x)):
            actual = way(ascan.bounded_cumsum, given, **bounds | {side: bound}, **options)
            loops.assert_same(actual, expected)


def test_bounds_must_still_be_in_order_where_they_are_there():
    for upper in ([nan, 0.0], np.ma.array([0, 0], mask=[1, 0])):
        with pytest.raises(ValueError, match="lower must not exceed upper"):
            ascan.bounded_cumsum([1, 1], lower=1, upper=upper)
    with pytest.raises(TypeError, match="out must be a masked array"):
        ascan.bounded_cumsum([1, 1], upper=np.ma.array([0, 0], mask=[1, 0]), out=np.zeros(2))


def test_a_null_bound_in_pandas():
    actual = ascan.bounded_cumsum(
        pd.Series([1, 1, 1]), upper=pd.Series([5, None, 5], dtype="Int64")
    )
    assert actual.tolist() == [1, pd.NA, 2]


PAIRS = {"rolling_cov": {"window": 3}, "ewm_corr": {"alpha": 0.5}}


@WAYS
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("shape", [(6, 6), (6, 2), (6, 3, 6)])
@pytest.mark.parametrize("name", PAIRS)
def test_a_line_beside_a_panel_lies_along_the_axis(name, shape, masked, way):
    rng = np.random.default_rng(0)
    panel, line = rng.normal(size=shape), windows.draw_values(rng, 6, wild=False)
    line = np.ma.array(line, mask=np.arange(6) == 1) if masked else line
    column = line.reshape(6, *[1] * (len(shape) - 1))
    for order in (1, -1):
        actual = way(getattr(ascan, name), *[panel, line][::order], axis=0, **PAIRS[name])
        windows.assert_right(name, actual, *[panel, column][::order], axis=0, **PAIRS[name])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(5, 5), (5, 4)])
def test_a_line_lies_along_the_axis_of_any_container(shape, axis):
    panel, options = np.random.default_rng(0).normal(size=shape), {"window": 3, "min_periods": 2}
    line = np.ma.masked_equal(np.arange(shape[axis]) ** 2.0, 1)
    expected = ascan.rolling_cov(
        panel, np.expand_dims(line.filled(nan), 1 - axis), axis=axis, **options
    )
    table = pl.DataFrame(panel, orient="row")
    for x, y in [
        (pd.DataFrame(panel), line.filled(nan)),
        (xr.DataArray(panel), line.filled(nan)),
        (table, line),
        (table, pl.Series(line.tolist())),
    ]:
        assert_array_equal(ascan.rolling_cov(x, y, axis=axis, **options).to_numpy(), expected)
    stream = ascan.Stream(ascan.rolling_cov, axis, **options)
    assert_array_equal(stream.push(table, line).to_numpy(), expected)


@pytest.mark.parametrize("way", [at_once, lazily])
def test_an_operand_must_reach_the_axis(way):
    cube = np.random.default_rng(0).normal(size=(4, 4, 4))
    actual = way(ascan.rolling_cov, cube, cube[0], window=2, axis=1)
    assert_array_equal(actual, ascan.rolling_cov(cube, cube[:1], 2, 1))
    with pytest.raises(ValueError, match=r"y has shape .* does not reach axis 0"):
        way(ascan.rolling_cov, cube, cube[0], window=2, axis=0)
    with pytest.raises(ValueError, match="its length along axis 0 is 4, not 3"):
        way(ascan.rolling_cov, cube[0, :3], cube[0, 0], window=2, axis=0)


@WAYS
@pytest.mark.parametrize(
    ("name", "duration"), [("rolling_sum", "window"), ("ewm_mean", "halflife")]
)
def test_the_error_for_falling_times_names_the_row(name, duration, way):
    along = {"times": np.array([0, 9, 1, 9, 2, 8]), "by": np.array(["a", "b"] * 3)}
    key = ", of key 'b'" if way is not lazily else ""
    row = 1 if way is pushed else 5
    with pytest.raises(ValueError, match=f"row {row}{key}.* at time 8.*flip them .*reverse=True"):
        way(getattr(ascan, name), np.ones(6), along=along, **{duration: 2})
    if way is not pushed:
        with pytest.raises(ValueError, match="row 3, at time 7"):
            way(
                getattr(ascan, name),
                np.ones(6),
                times=[0, 1, 2, 7, 4, 9],
                reverse=True,
                **{duration: 2},
            )


@pytest.mark.parametrize("dtype", ["f8", ">f8", "i8", "u8"])
@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
def test_a_masked_element_of_a_group_acts_as_the_identity(name, dtype, isa):
    rng, function = np.random.default_rng(0), getattr(ascan, name)
    for shape, axis in [((5000,), 0), ((700, 3), 0), ((9, 700), 1)]:
        x = np.ma.array(rng.uniform(0.9, 1.1, shape), dtype, mask=rng.random(shape) < 0.2)
        x.data[x.mask] = 7 if x.dtype.kind in "iu" else inf
        keys = rng.integers(4, size=shape[axis])
        for options in ({}, {"reverse": True, "exclusive": True}, {"nan": "skip", "initial": 2}):
            expected = function(x.filled(name == "cumprod"), axis, by=keys, **options)
            actual = function(x, axis, by=keys, **options)
            loops.assert_same(actual, np.ma.array(expected, mask=x.mask))
