"""Lags of columns of any type, on Dask, and of tensors."""

import datetime
import pickle
from decimal import Decimal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.lags import LAGS, draw_values
from oracles.loops import assert_same, pick
from oracles.windows import draw_frame
from pandas.testing import assert_frame_equal, assert_series_equal

import ascan
import ascan.polars
from ascan import diff, shift

each_lag = pytest.mark.parametrize("name", LAGS)
KEYS, WORDS = [0, 1, 0, 1, 0], ["elm", "oak", None, "ash", "elm"]
CENTS = [Decimal("0.10"), Decimal("19.99"), None, Decimal("-3.00"), Decimal("0.30")]
DAYS = [datetime.date(2026, 1, day) for day in (1, 2, 4, 8, 16)]
ZONED = pd.Series(pd.to_datetime(DAYS)).dt.tz_localize("Asia/Tokyo")


def moved(values, periods, fill=None):
    """By KEYS, whose groups take turns."""
    return [fill, fill, *values[:3]] if periods > 0 else [*values[2:], fill, fill]


@pytest.mark.parametrize("periods", [1, -1])
@pytest.mark.parametrize(
    ("column", "fill", "unfit"),
    [
        (pl.Series(WORDS), "fir", 5),
        (pl.Series(WORDS, dtype=pl.Categorical), "fir", 5),
        (pl.Series(WORDS, dtype=pl.Enum(["ash", "elm", "oak"])), "oak", "fir"),
        (pl.Series(CENTS), 0, Decimal("0.001")),
        (pl.Series([[1], [], None, [2, 3], [4]]), [9], "fir"),
        (pl.Series([2**60 + 1, 2, None, 4, 5]), -1, 0.5),
        (pl.Series(DAYS), DAYS[0], 1),
        (pa.array(WORDS), "fir", 5),
        (pa.array(WORDS, pa.string_view()), "fir", 5),
        (pa.chunked_array([WORDS[:2], WORDS[2:]]).dictionary_encode(), "fir", 5),
        (pa.array(CENTS, pa.decimal256(50, 2)), 0.5, 0.1),
    ],
)
def test_any_column_keeps_its_type(column, fill, unfit, periods):
    listed = pl.Series.to_list if isinstance(column, pl.Series) else type(column).to_pylist
    for value in (None, fill):
        y = shift(column, periods, by=KEYS, fill_value=value)
        assert listed(y) == moved(listed(column), periods, value)
        assert y[:0].equals(column[:0]) and len(shift(column[:0], fill_value=value)) == 0
    with pytest.raises(ValueError, match="fill_value"):
        shift(column, fill_value=unfit)


def table():
    return pd.DataFrame(
        {
            "key": KEYS,
            "text": pd.array(WORDS, "string"),
            "kind": pd.Categorical(WORDS),
            "objects": pd.Series(WORDS, dtype=object),
            "cents": pd.array(CENTS, pd.ArrowDtype(pa.decimal128(9, 2))),
            "month": pd.period_range("2026-01", periods=5, freq="M"),
            "when": ZONED,
            "flag": pd.array([True, None, False, True, True]),
            "size": [1, 2, 3, 4, 5],
        }
    )


@pytest.mark.parametrize("periods", [1, -1, 2])
@pytest.mark.parametrize("keyed", [False, True])
def test_a_frame_is_shifted_whole(periods, keyed):
    frame, options = table(), {"by": "key"} if keyed else {}
    y = shift(frame, periods, **options)
    expected = (frame.groupby("key") if keyed else frame).shift(periods)
    assert_frame_equal(
        y[expected.columns].fillna({"objects": ""}), expected.fillna({"objects": ""})
    )
    lazy = dd.from_map(
        lambda rows: frame.iloc[rows], [slice(1), slice(1, 1), slice(1, 5)], meta=frame[:0]
    )
    lazy = lazy.drop(columns="objects")
    assert_frame_equal(
        shift(lazy, periods, **options).compute(scheduler="sync"),
        shift(lazy.compute(scheduler="sync"), periods, **options),
    )


@pytest.mark.parametrize(
    ("label", "fill", "unfit"),
    [("text", "fir", 5), ("kind", "oak", "fir"), ("cents", 1, "fir"), ("flag", False, 2)],
)
def test_a_fill_value_in_pandas(label, fill, unfit):
    column = table()[label]
    lazy = dd.from_pandas(column, 3)
    assert_series_equal(shift(column, fill_value=fill), column.shift(fill_value=fill))
    assert (
        shift(lazy, fill_value=fill).compute().tolist() == shift(column, fill_value=fill).tolist()
    )
    for x in (column, lazy):
        with pytest.raises(ValueError, match="fill_value"):
            shift(x, fill_value=unfit)


def test_instants_keep_their_zone_and_give_durations():
    assert_series_equal(diff(ZONED), ZONED.diff())
    assert_series_equal(shift(ZONED, fill_value=ZONED[4]), ZONED.shift(fill_value=ZONED[4]))
    for column in (pl.Series(DAYS), pl.from_pandas(ZONED)):
        assert diff(column).to_list() == column.diff().to_list()
    for column in (ZONED, pl.from_pandas(ZONED), dd.from_pandas(ZONED, 2)):
        with pytest.raises(TypeError, match=r"fill_value.*time zone"):
            shift(column, fill_value=datetime.datetime(2026, 1, 1))


def test_a_difference_of_decimals_is_exact():
    assert diff(pl.Series(CENTS)).to_list() == [None, Decimal("19.89"), None, None, Decimal("3.30")]
    most = Decimal(10**38 - 1)
    wide = pa.array([most, Decimal(1), Decimal(1 - 10**38)], pa.decimal128(38, 0))
    assert diff(wide[:2]).to_pylist() == [None, Decimal(2 - 10**38)]
    with pytest.raises(OverflowError, match="38 digits"):
        diff(wide)


def test_polars_expressions():
    frame = pl.LazyFrame({"key": KEYS, "text": WORDS, "size": np.uint8([9, 8, 7, 6, 5])})
    text, size = pl.col("text").ascan, pl.col("size").ascan
    query = frame.select(text.shift(-1, fill_value="key", by="key"), size.diff(2))
    assert query.collect_schema() == {"text": pl.String, "size": pl.Int64}
    assert query.collect().to_dict(as_series=False) == {
        "text": moved(WORDS, -1, "key"),
        "size": [None, None, -2, -2, -2],
    }


def test_a_dataset_shifts_text_and_times():
    data = xr.Dataset(
        {"text": ("t", np.array(WORDS, object)), "day": ("t", np.array(DAYS, "M8[s]"))}
    )
    for x in (data, data.chunk(2)):
        y = shift(x, by=KEYS).compute()
        assert y.text.fillna("").values.tolist() == ["", "", "elm", "oak", ""]
        assert shift(x, fill_value=np.nan).compute().text.fillna("").values.tolist() == [
            "",
            "elm",
            "oak",
            "",
            "ash",
        ]
        assert diff(x).day.values[4] == np.timedelta64(8, "D")


# Dask


@each_lag
@settings(max_examples=40)
@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_any_chunks_have_the_bits_of_one_call(name, rng):
    shape, dtype = pick(rng, (40,), (40, 3)), np.dtype(pick(rng, "f4", "c16", "u1", "i8"))
    x = draw_values(rng, shape, dtype)
    x = pick(rng, x, x.astype("i1").astype("M8[s]") if dtype.kind == "u" else x)
    x = pick(rng, x, np.ma.array(x, mask=rng.random(shape) < 0.2))
    options = draw_frame(rng, shape, 0) | {"periods": pick(rng, 1, -1, 3, -3, 17, -17, 50, 0)}
    del options["reverse"]
    sizes = np.diff([0, *np.sort(rng.integers(0, 41, 6)), 40])
    lazy = da.from_array(x, (tuple(sizes), *[2] * (x.ndim - 1)), asarray=False)
    if "by" in options and rng.random() < 0.5:
        options["by"] = da.from_array(options["by"], lazy.chunks[:1])
    with np.errstate(all="ignore"):
        y = getattr(ascan, name)(lazy, axis=0, **options)
        options["by"] = None if "by" not in options else np.asarray(options["by"])
        assert_same(y.compute(scheduler="sync"), getattr(ascan, name)(x, axis=0, **options))


@pytest.mark.parametrize("periods", [95, -95])
def test_a_chunk_loads_only_its_partners(periods):
    loaded = []

    def load(block):
        loaded.extend(block[:1] // 10)
        return block

    x = da.arange(1000, chunks=10).map_blocks(load, meta=np.zeros(0, int))
    assert (diff(x, periods)[500:510].compute(scheduler="sync") == periods).all()
    assert len(loaded) == 3


# PyTorch


@each_lag
@pytest.mark.filterwarnings("ignore:`torch.jit.*` is deprecated")
@pytest.mark.parametrize("periods", [1, -2])
def test_derivatives(name, periods):
    x = torch.rand(2, 7, dtype=torch.float64, requires_grad=True)
    frame = {"by": torch.arange(7) % 2, "reset": torch.arange(7) == 5}

    def lag(x):
        return getattr(ascan, name)(x, periods, 1, **frame).nan_to_num() ** 2

    assert torch.autograd.gradcheck(lag, x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lag, x)


@pytest.mark.filterwarnings("ignore:.*LeafSpec.* is deprecated")
def test_lags_are_exported_compiled_and_batched():
    class Lags(torch.nn.Module):
        def forward(self, x):
            return shift(x, -1, fill_value=np.int8(-7)), shift(x, 2), diff(x)

    x = torch.arange(5) ** 2
    exported = torch.export.export(Lags(), (torch.ones_like(x),)).module()
    compiled = torch.compile(
        lambda x: shift(x, -1, fill_value=-7), fullgraph=True, backend="aot_eager"
    )
    torch.testing.assert_close(exported(x), Lags()(x), equal_nan=True)
    assert compiled(x).tolist() == torch.vmap(Lags())(x[None])[0][0].tolist() == [1, 4, 9, 16, -7]


def test_a_stream_takes_frames():
    stream, frame = ascan.Stream(diff), pl.DataFrame({"key": KEYS, "size": [1, 2, None, 8, 16]})
    first = stream.push(frame[:2], by="key")
    rest = pickle.loads(pickle.dumps(stream)).push(frame[2:], by="key")
    assert pl.concat([first, rest]).equals(diff(frame, by="key"))


@pytest.mark.parametrize(
    "make", [pd.arrays.SparseArray, lambda ends: pd.arrays.IntervalArray.from_arrays([0, 0], ends)]
)
def test_pandas_may_not_round_integers_to_make_room_for_a_gap(make):
    assert ascan.shift(pd.Series(make([3, 4]))).isna().tolist() == [True, False]
    with pytest.raises(ValueError, match="fill_value"):
        ascan.shift(pd.Series(make([2**53 + 1, 4])))
