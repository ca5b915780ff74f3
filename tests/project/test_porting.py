"""Runs the rows of docs/porting.md against their libraries, and checks the stated differences."""

import ast
import re
from datetime import datetime, timedelta
from pathlib import Path

import bottleneck as bn
import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.signal
import torch
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import ascan

PAGE = (Path(__file__).parents[2] / "docs/porting.md").read_text()
NAN, INF = float("nan"), float("inf")


def calls_in(cell):
    """A bare name stands for the call before it, with that function."""
    calls = []
    for code in re.findall("`(.*?)`", cell):
        calls.append(renamed(calls[-1], code) if code.isidentifier() else code)
    return calls


def renamed(code, name):
    call = ast.parse(code, mode="eval").body
    setattr(call.func, "attr" if isinstance(call.func, ast.Attribute) else "id", name)
    return ast.unparse(call)


def rows():
    for library, table in re.findall(r"^\| (.*?) \| ascan .*\n\|-.*\n((?:\|.*\n)+)", PAGE, re.M):
        for row in table.splitlines() if library != "TensorFlow" else ():
            left, right = row.split("|")[1:3]
            theirs, ours = calls_in(left), calls_in(right)
            if "the same names" in right:
                ours += [renamed(ours[0], name) for name in re.findall(r"`(\w+)`", left)]
            for pair in zip(theirs, ours, strict=True):
                yield pytest.param(library, *pair, id=f"{library}: {pair[0]}")


def variables(library, seed):
    """What a library's rows speak of. Only the last of three seeds has no missing values."""
    rng, n = np.random.default_rng(seed), 40
    full = rng.uniform(0.5, 1.5, (3, n))
    gappy = np.where(rng.random((3, n)) < (0.2 if seed < 2 else 0), np.nan, full)
    keys = rng.choice([1.0, 2.0, np.nan], (2, n))
    times = np.datetime64("2026", "us") + rng.integers(1, 300, n).cumsum().astype("m8[s]")
    flag = bool(seed % 2)
    names = {"w": 4, "m": 2, "n": 2, "q": 0.3, "h": 3.0, "h0": 0.25, "axis": 1, "dim": 1}
    names |= dict.fromkeys("abcir", flag)
    if library == "NumPy":
        return names | {"x": gappy[0], "axis": 0, "a": 0.5, "b": full[0], "np": np, "scipy": scipy}
    if library == "PyTorch":
        return names | {"x": torch.tensor(full), "torch": torch}
    if library == "JAX":
        x = jax.numpy.array(full)
        return names | {"x": x, "a": x[0], "b": x[1], "jnp": jax.numpy, "lax": jax.lax}
    if library == "bottleneck":
        return names | vars(bn) | {"x": gappy, "a": seed % 2, "w": 3}
    if library == "Polars":
        x, key = (pl.Series(one, nan_to_null=True) for one in (gappy[0], keys[0]))
        return names | {"x": x, "key": key, "t": pl.Series(times)}
    s, other, key = (pd.Series(one, times) for one in (gappy[0], gappy[1], keys[0]))
    frame = pd.DataFrame({"x": s, "a": key, "b": keys[1]})
    names |= {"s": s, "key": key, "df": frame, "u": other, "t": s.index.to_series()}
    if library == "pandas":
        return names | {
            "df": frame.assign(t=times).reset_index(drop=True),
            "np": np,
            "scipy": scipy,
        }
    return names | {"da": xr.DataArray(gappy.reshape(3, 4, 10), dims=["x", "y", "day"])}


def as_floats(result):
    if isinstance(result, pd.DataFrame) and "t" in result:
        result = result.assign(t=result.t.astype("int64"))
    if isinstance(result, pl.Series):
        result = result.cast(float).fill_null(-1)  # a null must not pass for a NaN
    return np.asarray(result, float)


@pytest.mark.parametrize(("library", "theirs", "ours"), list(rows()))
def test_row(library, theirs, ours):
    for seed in [2] if theirs == "np.cumsum(x) - x" else range(3):
        # Each side gets its own, since some work in place.
        names = variables(library, seed)
        if library == "Polars":
            frame = pl.DataFrame({name: names[name] for name in ("x", "key", "t")})
            names |= {name: pl.col(name) for name in frame.columns}
        with np.errstate(invalid="ignore"):  # logaddexp reports any NaN
            expected = eval(theirs, names)
        expected = frame.select(expected).to_series() if library == "Polars" else expected
        result = eval(ours, vars(ascan) | variables(library, seed))
        tolerance = 1e-5 if library == "JAX" else 1e-9
        assert_allclose(as_floats(result), as_floats(expected), tolerance, tolerance, strict=True)
        if isinstance(expected, pd.Series | pd.DataFrame | pl.Series | xr.DataArray | torch.Tensor):
            assert type(result) is type(expected)


def test_every_table_is_read():
    lines = re.findall(r"^\| (`(?!tf\.).*?`)", PAGE, re.M)
    assert {line.strip("`") for line in lines} <= {row.values[1] for row in rows()}


def test_differences_from_numpy_pytorch_and_jax():
    assert_array_equal(ascan.cumsum([1, INF], exclusive=True), [0, 1])
    assert np.ma.divide(np.ma.array([1.0]), 0).mask.all()
    with pytest.warns(RuntimeWarning, match="divide"):
        assert ascan.divide(np.ma.array([1.0]), 0).tolist() == [INF]
    ties = torch.ones(2)
    assert (ascan.cumargmax(ties).tolist(), ties.cummax(0).indices.tolist()) == ([0, 0], [0, 1])
    small = jax.numpy.arange(3)
    assert (ascan.cumsum(small).dtype, small.cumsum().dtype) == ("int64", "int32")


def test_differences_from_pandas():
    nothing = pd.Series([None], dtype="Int64")
    assert (ascan.sum(nothing) is pd.NA, nothing.sum()) == (True, 0)
    s = pd.Series([1, INF, 3, 5])
    assert (ascan.cummean(s)[2], s.expanding().mean()[2]) == (INF, 2)
    assert (ascan.rolling_max(s, 3, min_periods=1)[2], s.rolling(3, 1).max()[2]) == (INF, 3)
    assert (ascan.ewm_mean(s, span=2)[3], np.isfinite(s.ewm(span=2).mean()[3])) == (INF, True)
    narrow = pd.Series([1, 2], dtype="f4")
    assert (ascan.rolling_std(narrow, 2).dtype, narrow.rolling(2).std().dtype) == ("f4", "f8")
    gap = pd.Series([1, NAN, 2, NAN, NAN, 5])
    assert_allclose(
        ascan.ewm_mean(gap, alpha=0.5, adjust=False), gap.ewm(alpha=0.5, adjust=False).mean()
    )


def test_differences_in_the_order_statistics_of_pandas_and_bottleneck():
    huge, close, s = pd.Series([1.5e308] * 2), pd.Series([2**53 + 1, 2**53]), pd.Series([1, 4, 2])
    assert huge.rolling(2).median()[1] == bn.move_median(huge, 2)[1] == INF
    assert ascan.rolling_median(huge, 2)[1] == 1.5e308
    assert (ascan.rolling_rank(close, 2)[1], close.rolling(2).rank()[1]) == (1, 1.5)
    assert (ascan.rolling_argmax(close, 2, ties="last")[1], bn.move_argmax(close, 2)[1]) == (1, 0)
    assert (ascan.rolling_argmax([1, 1], 2)[1], bn.move_argmax([1, 1], 2)[1]) == (1, 0)
    assert (ascan.rolling_rank(s, 3, center=True)[1], s.rolling(3, center=True).rank()[1]) == (3, 2)
    assert (ascan.rolling_count(s, 2).dtype, s.rolling(2).count().dtype) == ("i8", "f8")
    assert_array_equal(s.rolling(1, closed="both").sum(), ascan.rolling_sum(s, 2, min_periods=1))


def test_differences_in_the_types_and_weights_of_polars():
    x = pl.Series([1.0, None, 3])
    assert x.rolling_rank(2, "min").dtype == pl.UInt32
    assert ascan.rolling_rank(x, 2, method="min").dtype == pl.Float64
    assert ascan.rolling_sum(x, 2, weights=[1, 2], min_periods=1).to_list() == [2, 1, 6]
    with pytest.raises(pl.exceptions.PanicException, match="null"):
        x.rolling_sum(2, [1, 2], min_samples=1)


@pytest.mark.parametrize(
    ("theirs", "ours", "their_result", "our_result"),
    [
        ("x.cum_sum()", "cumsum(x)", [1, NAN, None, NAN], [1, NAN, None, NAN]),
        ("x.cum_max()", "cummax(x, nan='skip')", [1, 1, None, 3], [1, 1, None, 3]),
        ("x.cum_max()", "cummax(x)", [1, 1, None, 3], [1, NAN, None, NAN]),
        ("x.cum_count()", "cumcount(x)", [1, 2, 2, 3], [1, 1, 1, 2]),
        ("x.forward_fill()", "ffill(x)", [1, NAN, NAN, 3], [1, 1, 1, 3]),
        ("x.ewm_mean(alpha=0.5, adjust=False)",
         "ewm_mean(x, alpha=0.5, adjust=False, ignore_na=True)",
         [1, NAN, None, NAN], [1, 1, 1, 2]),
        ("x.rolling_max(2, min_samples=1)", "rolling_max(x, 2, min_periods=1)",
         [1, NAN, NAN, 3], [1, 1, None, 3]),
        ("x.rolling_median(4, min_samples=1)[3:]", "rolling_median(x, 4, min_periods=1)[3:]",
         [3], [2]),
        ("low.rolling_median(2)", "rolling_median(low, 2)", [None, NAN], [None, -INF]),
        ("t.rolling_quantile(0.5, window_size=2)",
         "rolling_quantile(t, 2, q=0.5, interpolation='nearest')",
         [None, 1, 2, 3], [None, 0, 1, 2]),
        ("x.rolling_rank(2, min_samples=1)", "rolling_rank(x, 2, min_periods=1)",
         [1, 2, None, 1], [1, None, None, 1]),
        ("(t * 0.0).rolling_skew(4)[3:]", "rolling_skew(t * 0.0, 4, bias=True)[3:]", [NAN], [None]),
        ("low.rolling_sum(2, [0, 1])", "rolling_sum(low, 2, weights=[0, 1])",
         [None, NAN], [None, 1]),
        ("x[2:].rolling_sum_by(t[:2], '1i')", "rolling_sum(x[2:], '1i', times=t[:2])",
         [0, 3], [None, 3]),
        ("t.rolling_sum_by(t // 2, '1i')", "rolling_sum(t, '1i', times=t // 2)",
         [1, 1, 5, 5], [0, 1, 2, 5]),
    ],
)  # fmt: skip
def test_differences_from_polars(theirs, ours, their_result, our_result):
    names = vars(ascan) | {"x": pl.Series([1.0, NAN, None, 3.0]), "t": pl.Series([0, 1, 2, 3])}
    names["low"] = pl.Series([-INF, 1])
    np.testing.assert_equal(eval(theirs, names).to_list(), their_result)
    np.testing.assert_equal(eval(ours, names).to_list(), our_result)


def test_polars_takes_a_timedelta_for_a_calendar_day():
    # The clocks go back in between, so these are 24 and a half hours apart.
    times = pl.Series([datetime(2025, 11, 1, 12, 30), datetime(2025, 11, 2, 12)])
    times, x, day = times.dt.replace_time_zone("America/New_York"), pl.Series([1, 2]), timedelta(1)
    assert x.rolling_sum_by(times, day).to_list() == [1, 3]
    assert ascan.rolling_sum(x, day, times=times).to_list() == [1, 2]
    with pytest.raises(ValueError, match="24h"):
        ascan.rolling_sum(x, "1d", times=times)
