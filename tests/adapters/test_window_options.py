"""The options of single windows, and every kind of end, in streams, Dask, Polars and graphs."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
import xarray as xr
from adapters.test_step_containers import chunked, run, unknown
from adapters.test_torch_tools import export, reloaded
from adapters.test_window_containers import no_computing, saved  # noqa: F401
from hypothesis import given, settings
from kernels.test_windows import ENDS, call, generators
from numpy.testing import assert_array_equal
from oracles.loops import assert_same, pick
from oracles.scans import rough_data, sprinkle
from oracles.windows import COUNT, WINDOWS, arity, draw_choices, draw_frame, draw_weights
from support import ISAS, assert_same_bits, running_on
from torch.fx.experimental.proxy_tensor import make_fx

import ascan
import ascan.polars
import ascan.torch
from ascan import Stream, rolling_count, rolling_quantile, rolling_sum

nan = np.nan


def tied(rng, *shape):
    x = (3 * rng.standard_normal(shape)).round()
    return sprinkle(x, [nan, nan, nan, np.inf], 0.1, rng.integers(99))


# Streams


@pytest.mark.parametrize("window", [6, 90, 400])
@pytest.mark.parametrize("kind", ["median", "quantile", "rank", "argmax", "count", "mean"])
def test_a_saved_stream_goes_on_and_peeks_at_the_latest_result(kind, window):
    name, rng = f"rolling_{kind}", np.random.default_rng([window, *kind.encode()])
    x, keys = tied(rng, 6000), rng.integers(0, 2, 6000)
    for along in ({"by": keys}, {"by": keys, "times": rng.integers(0, 2, 6000).cumsum()}):
        options = {"window": window} | draw_choices(name, rng)
        options |= {} if name == COUNT else {"min_periods": 2}
        if "times" in along:
            options["closed"] = pick(rng, "right", "both")
        elif kind == "mean":
            options["weights"] = draw_weights(rng, window)
        expected, stream = (
            call(name, x, **options, **along),
            Stream(getattr(ascan, name), **options),
        )
        for rows in np.split(np.arange(6000), [9, 10, 11, 700, 701, 720, 5900, 5901, 5903]):
            with running_on(pick(rng, *ISAS)):
                y = stream.push(x[rows], **{key: one[rows] for key, one in along.items()})
            assert_same_bits(y, expected[rows])
            stream = pick(rng, stream, saved(stream))
            assert_same_bits(stream.peek(keys[rows[-1]]), y[-1:])


def test_peek_at_a_later_time():
    for scan, options, expected in [
        (ascan.rolling_median, {}, [2, 1.5, 2, nan]),
        (ascan.rolling_median, {"closed": "both"}, [2, 2, 2, nan]),
        (ascan.rolling_argmax, {}, [3, 1, 1, nan]),
        (ascan.rolling_rank, {}, [nan] * 4),
        (ascan.rolling_rank, {"closed": "left"}, [1, 2, 1, nan]),
        (rolling_count, {"closed": "neither"}, [2, 2, 1, 0]),
    ]:
        stream = Stream(scan, window=10, **options)
        stream.push([9.0, 1, 2], by=[*"aaa"], times=[0, 3, 6])
        assert_array_equal(stream.peek([*"aaab"], times=[6, 10, 14, 14]), expected)


def test_a_stream_keeps_its_own_weights():
    weights = np.array([1.0, 10])
    stream = Stream(rolling_sum, window=2, weights=weights)
    weights[:] = nan
    stream.push([1.0])
    assert saved(stream).push([2.0]).tolist() == stream.push([2.0]).tolist() == [21]


def test_what_a_stream_refuses():
    for error, scan, options in [
        (TypeError, rolling_quantile, {}),
        (ValueError, rolling_quantile, {"q": 2}),
        (ValueError, ascan.rolling_rank, {"method": "dense"}),
        (ValueError, rolling_sum, {"weights": [1, nan]}),
        (ValueError, rolling_sum, {"closed": "open"}),
        (ValueError, rolling_sum, {"closed": "both", "exclusive": True}),
        (TypeError, rolling_count, {"min_periods": 1}),
    ]:
        with pytest.raises(error):
            Stream(scan, window=2, **options)
    for options, times in [({"closed": "both"}, None), ({"weights": [1, 2]}, [0])]:
        with pytest.raises(ValueError, match=next(iter(options))):
            Stream(rolling_sum, window=2, **options).push([1.0], times=times)


@pytest.mark.parametrize("options", [{"window": 3}, {}])
@pytest.mark.parametrize("keys", [{}, {"by": 7}])
def test_the_chunks_of_a_count_may_differ_in_type(options, keys):
    stream = Stream(rolling_count if options else ascan.cumcount, **options)
    chunks = [np.float32(1), 1e300, 2, nan, "a", [None], [3j], np.datetime64("NaT", "s"), [True]]
    chunks += [pd.Series(["b"]), pl.Series([None], dtype=pl.Int8), 4]
    counts = []
    for chunk in chunks:
        by = {name: [key] if np.ndim(chunk) else key for name, key in keys.items()}
        counts += list(stream.push(chunk, **by))
        stream = pickle.loads(pickle.dumps(stream))
    there = [1, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 1]
    assert counts == np.convolve(there, np.ones(options.get("window", 12)))[:12].tolist()


# Dask


@pytest.mark.parametrize("lines", ["one", "shared", "own"])
@pytest.mark.parametrize("times", [None, np.arange(6, dtype="u1")])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_centred_place_counts_from_the_end_of_its_own_segment(lines, times, size):
    """Each extreme is the segment's first row, and each window holds the whole segment."""
    x, reset = np.array([9.0, 1, 9, 2, 1, 9]), np.array([0, 0, 1, 0, 0, 1], bool)
    expected = np.array([1.0, 1, 2, 2, 2, 0])
    if lines != "one":
        x, expected = np.stack([x, x], 1), np.stack([expected, expected], 1)
    if lines == "own":
        reset = np.stack([reset, [False] * 6], 1)
        expected[:, 1] = 5
    options = {"axis": 0, "center": True, "min_periods": 1, "times": times, "by": np.zeros(6, int)}
    y = ascan.rolling_argmax(da.from_array(x, (size, 2)[: x.ndim]), 13, reset=reset, **options)
    assert_array_equal(run(y), expected)


@pytest.mark.parametrize("name", [*WINDOWS, COUNT])
@settings(max_examples=8)
@given(generators)
def test_a_window_centred_in_time_has_the_bits_of_one_call_in_any_chunks(name, rng):
    shape = pick(rng, (40,), (40,), (40, 2))
    operands = [tied(rng, *shape) / 7 for _ in range(arity(name))]
    options = draw_frame(rng, shape, 0) | draw_choices(name, rng) | {"axis": 0, "center": True}
    options |= {"window": pick(rng, 1, 2, 5, 16, 999), "closed": pick(rng, *ENDS)}
    options["times"] = rng.choice([0, 0, 1, 1, 2, 9], 40).cumsum()
    keys = [key for key in ("reset", "by", "times") if key in options and rng.random() < 0.4]
    first = chunked(rng, operands[0])
    lazy = [first, *(da.from_array(one, first.chunks) for one in operands[1:])]
    y = call(name, *lazy, **options | {key: chunked(rng, options[key]) for key in keys})
    assert y.chunks == first.chunks
    assert_same(run(y), call(name, *operands, **options))


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("closed", ENDS)
def test_rows_at_the_ends_of_a_window_may_fill_chunks(closed, center):
    x, times = 2.0 ** np.arange(24), np.arange(24) // 5
    for reverse in (False, True):
        options = {"times": times, "closed": closed, "center": center, "reverse": reverse}
        for lazy in (da.from_array(x, 2), unknown(da.from_array(x, 7))):
            assert_same(run(rolling_sum(lazy, 2, **options)), rolling_sum(x, 2, **options))


def test_a_window_centred_in_time_reads_only_the_chunks_near_it():
    read = set()

    def note(block):
        read.update(block // 10)
        return block

    x = da.arange(200.0, chunks=10).map_blocks(note, meta=np.empty(0))
    y = ascan.rolling_median(x, 9, times=np.arange(200), center=True)
    assert run(y[105:106]).tolist() == [105]
    assert read <= {8, 9, 10, 11, 12}


def test_calls_that_differ_in_one_option_share_no_tasks():
    x, times = np.array([3.0, 1, 3, 2, 9, 9]), {"times": np.arange(6)}
    for name, common, changes in [
        ("quantile", {"q": 0.3}, [{"q": 0.4}, {"interpolation": "lower"}]),
        ("rank", {}, [{"method": "min"}, {"ascending": False}, {"pct": True}]),
        ("argmax", {}, [{"ties": "last"}]),
        ("skew", {}, [{"bias": True}]),
        ("sum", {}, [{"weights": [1, 2, 3]}, {"weights": [1, 2, 4]}]),
        ("sum", times, [{"closed": "both"}, {"closed": "neither"}, {"center": True}]),
    ]:
        scan, calls = getattr(ascan, f"rolling_{name}"), [common | one for one in [{}, *changes]]
        together = da.stack([scan(da.from_array(x, 4), 3, **options) for options in calls])
        assert_same(run(together), np.stack([scan(x, 3, **options) for options in calls]))


def test_a_mistake_is_raised_before_anything_is_computed():
    x = da.ones(4, chunks=2)
    for error, name, options in [
        (ValueError, "quantile", {"q": 2}),
        (ValueError, "sum", {"weights": [1]}),
        (ValueError, "sum", {"closed": "both"}),
        (TypeError, "rank", {"dtype": int, "min_periods": 1}),
    ]:
        with pytest.raises(error):
            call(f"rolling_{name}", x, 2, **options)


# pandas, xarray and Polars


@pytest.mark.parametrize("closed", ENDS)
@pytest.mark.parametrize("center", [False, True])
def test_an_index_serves_as_times(closed, center):
    rng, options = np.random.default_rng(0), {"closed": closed, "center": center}
    index = pd.Index(rng.integers(0, 3, 30).cumsum().astype("M8[m]"), name="time")
    series = pd.Series(rough_data("cumsum", 30), index)
    expected = series.rolling("4min", **options).median()
    pd.testing.assert_series_equal(ascan.rolling_median(series, "4min", **options), expected)
    y = ascan.rolling_median(xr.DataArray(series), "4min", "time", **options)
    np.testing.assert_allclose(y, expected)
    lazy = ascan.rolling_median(dd.from_pandas(series, 4), "4min", **options)
    pd.testing.assert_series_equal(lazy.compute(scheduler="sync"), expected)


def test_nullable_integers_are_compared_exactly():
    values = [2**63 - 1, None, 2**63 - 3, 2**63 - 2]
    for x in (pd.Series(values, dtype="Int64"), pl.Series(values)):
        for y, expected in [
            (ascan.rolling_rank(x, 4, min_periods=1, method="min", dtype=int), [1, None, 1, 2]),
            (ascan.rolling_argmin(x, 3, min_periods=2), [None, None, 0, 1]),
            (rolling_count(x, 2), [1, 1, 1, 2]),
        ]:
            assert [None if one is pd.NA else one for one in y] == expected


def test_the_polars_namespace():
    minutes = np.array([0, 1, 1, 3], "M8[m]").astype("M8[ms]")
    columns = {"x": [4, None, 1, 4], "t": minutes, "word": ["a", None, "b", "b"], "y": [9, 0, 3, 9]}
    frame, x = pl.LazyFrame(columns), pl.col("x").ascan
    for expression, dtype, expected in [
        (x.rolling_quantile(2, q=0.9, interpolation="lower"), pl.Float64, [None, None, None, 1]),
        (x.rolling_rank(4, method="max", min_periods=1, dtype="i4"), pl.Int32, [1, None, 1, 3]),
        (x.rolling_argmax(4, ties="last", min_periods=1), pl.Float64, [0, 1, 2, 0]),
        (x.rolling_skew(2, bias=True, min_periods=1), pl.Float64, [None, None, None, 0]),
        (x.rolling_slope("y", 2), pl.Float64, [None, None, None, 2]),
        (x.rolling_sum(2, weights=[0.5, 1]), pl.Float64, [None, None, None, 4.5]),
        (x.rolling_sum("2m", times="t", closed="both"), pl.Int64, [4, 4, 5, 5]),
        (x.rolling_median("2m", times="t", center=True), pl.Float64, [2.5, 1, 1, 4]),
        (pl.col("word").ascan.rolling_count(2), pl.Int64, [1, 1, 1, 2]),
        (pl.col("word").ascan.rolling_count("9m", times="t", by="word"), pl.Int64, [1, 0, 1, 2]),
    ]:
        query = frame.select(result=expression)
        assert query.collect_schema()["result"] == dtype
        assert query.collect().to_series().to_list() == expected


# PyTorch


def with_every_option(x):
    times = torch.arange(x.shape[0]) // 2
    return [
        ascan.rolling_median(x, 3, min_periods=1, center=True),
        rolling_quantile(x, 4, q=0.3, interpolation="nearest"),
        ascan.rolling_rank(x, 3, method="max", ascending=False, pct=True),
        ascan.rolling_rank(x, 3, dtype=np.int32, method="min", min_periods=1),
        ascan.rolling_argmax(x, 3, ties="last"),
        ascan.rolling_argmin(x, 3, times=times, closed="neither"),
        ascan.rolling_skew(x, 4, bias=True),
        ascan.rolling_kurt(x, 5),
        ascan.rolling_slope(x, x * x, 3),
        rolling_count(x, 3, times=times, center=True, closed="left"),
        rolling_sum(x, 3, weights=[0.1, 2, -5]),
        ascan.rolling_mean(x, 2, weights=(0.1, 0.7), min_periods=1),
        ascan.rolling_std(x, 2, times=times, closed="both"),
        ascan.rolling_max(x, 3, times=times, center=True),
    ]


@pytest.mark.filterwarnings("ignore:.*LeafSpec.* is deprecated")
@pytest.mark.filterwarnings("ignore:The given buffer is not writable")
@pytest.mark.parametrize("saves", [False, True], ids=["strict", "saved with a dynamic length"])
def test_an_exported_graph_keeps_every_option(saves):
    example = torch.ones(12)
    if saves:
        graph = reloaded(with_every_option, example)
    else:
        graph = export(with_every_option, example, strict=True).module()
    x = np.random.default_rng(0).integers(0, 4, 20 if saves else 12).astype("f4")
    for actual, expected in zip(graph(torch.tensor(x)), with_every_option(x), strict=True):
        assert_same_bits(actual.numpy(), expected)


def test_weights_may_be_a_tensor_of_any_type_but_never_become_a_hidden_constant():
    x, weights = torch.tensor([1, 5, 2], dtype=torch.bfloat16), torch.tensor([0.5, 2])
    assert rolling_sum(x, 2, weights=weights.bfloat16())[1:].tolist() == [10.5, 6.5]

    def scan(x, weights):
        return rolling_sum(x, 2, weights=weights)

    assert torch.vmap(scan, (0, None))(x[None], weights)[0, 1:].tolist() == [10.5, 6.5]
    for refused in (
        lambda: make_fx(scan)(x, weights),
        lambda: torch.vmap(scan)(x[None], weights[None]),
        lambda: scan(x, weights.clone().requires_grad_()),
    ):
        with pytest.raises(TypeError, match="weights would become a constant"):
            refused()
