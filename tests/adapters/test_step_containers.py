"""Fills, counts, moments and bounded sums in masked arrays, pandas, xarray, PyTorch and Dask."""

from itertools import product

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
import xarray as xr
from oracles.loops import ORACLES, assert_follows, assert_same, draw_case, loop, taking
from oracles.scans import rough_data, sprinkle
from support import assert_same_bits

import ascan
from ascan import Stream, bounded_cumsum, cumcount, cummean, cumstd, cumvar, ffill

# PyTorch's forward mode and compiler use parts of PyTorch that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script.*` is deprecated")

inf, nan = np.inf, np.nan
# linrec has gradients and parallel carries, which each container's own tests cover.
NAMES = [name for name in ORACLES if name != "linrec"]
each_function = pytest.mark.parametrize("name", NAMES)


def call(name, x, axis=None, **options):
    return getattr(ascan, name)(x, axis, **options)


def random_cases(name, count, dtypes=("f8", "f4", "i2", "u8"), masked=False, labelled=False):
    """Yields `(x, axis, options)` for 2-D input."""
    rng = np.random.default_rng(0)
    for trial in range(count):
        axis = int(rng.integers(2))
        shape, dtype = (13, 3)[:: 1 - 2 * axis], dtypes[trial % len(dtypes)]
        x, options = draw_case(name, rng, shape, axis, dtype, masked)
        if labelled:
            options.pop("include_initial", None)
        yield x, axis, options


def holey(values, **options):
    """None marks a masked place."""
    data = [9 if value is None else value for value in values]
    return np.ma.array(data, mask=[value is None for value in values], **options)


# Masked arrays

WITH_MASKS = [
    ("ffill", [None, 1, None, None, 2], dict(limit=1), [None, 1, 1, None, 2]),
    ("ffill", [None, 1.0, nan, None], {}, [None, 1.0, 1, 1]),
    ("ffill", [None, True, None], dict(reverse=True), [True, True, None]),
    ("ffill", [2**53 + 1, None], {}, [2**53 + 1] * 2),
    ("cumcount", [None, 1.0, nan, None, 2], {}, [0, 1, 1, 1, 2]),
    ("cummean", [2, None, 4], {}, [2.0, None, 3]),
    ("cummean", [None, 2, 4], dict(exclusive=True), [None, None, 2.0]),
    ("cummean", [nan, 2, None], dict(nan="skip"), [None, 2.0, None]),
    ("cummean", [2, nan, None, 4], {}, [2, nan, None, nan]),
    ("cummean", [2, nan, None, 4], dict(nan="keep"), [2, nan, None, 3]),
    ("cummean", [inf, None, -inf], {}, [inf, None, None]),
    ("cumvar", [1, 3], {}, [None, 2.0]),
    ("cumvar", [1, None, 3, inf], {}, [None, None, 2.0, None]),
    ("cumstd", [1, None, 7, nan], dict(ddof=0), [0, None, 3, nan]),
    ("bounded_cumsum", [3, None, -1], dict(upper=[5, 0, 5]), [3, None, 2]),
    ("bounded_cumsum", [None, 3, 1], dict(lower=1, exclusive=True), [None, 0, 3]),
]


def test_masked_examples():
    for name, values, options, expected in WITH_MASKS:
        assert_same(call(name, holey(values).shrink_mask(), **options), holey(expected))


@each_function
def test_masked_arrays_follow_the_loop(name, isa):
    for x, axis, options in random_cases(name, 30, ("f8", "f4", "i2", "u8", "?"), masked=True):
        before = x.copy()
        y = call(name, x, axis, **options)
        assert_follows(name, y, loop(name, x, axis, **options))
        assert not np.shares_memory(np.ma.getmaskarray(y), x.mask)
        assert_same(x, before)


@each_function
def test_hidden_values_raise_no_fault(name, isa):
    x = np.ma.array(np.tile([1, inf, -inf, nan, 1e308, 1e308, 2], 9))
    x[~(abs(x) < 3)] = np.ma.masked
    for options in [{}, {"dtype": "f4"}][: 1 + (name in taking("dtype"))]:
        with np.errstate(all="raise"):
            y = call(name, x, **options)
        assert_follows(name, y, loop(name, np.ma.array(x.filled(0), mask=x.mask), **options))


@pytest.mark.parametrize("name", [name for name in NAMES if name in taking("out")])
def test_a_masked_out(name):
    x = holey([None, 1.0, None, 3, 8])
    expected, out = call(name, x), np.ma.masked_all(5)
    with pytest.raises(TypeError, match="masked"):
        call(name, x, out=np.empty(5))
    for target in (out, x):
        assert call(name, x, out=target) is target
        assert_same(target, expected)


@each_function
def test_a_stream_of_masked_chunks(name):
    x, stream = holey([None, None, 1.0, None, 3, 8, None]), Stream(getattr(ascan, name))
    chunks = [stream.push(x[i : i + 1].copy().shrink_mask()) for i in range(len(x))]
    assert_same(np.ma.concatenate(chunks), call(name, x))


# pandas


def numpy_type(column):
    return getattr(column.dtype, "numpy_dtype", column.dtype)


def as_column(x, storage):
    """A masked array as a nullable or Arrow column, in which a NaN stays apart from a null."""
    if storage == "arrow":
        arrow = pa.array(x.data, mask=np.ma.getmaskarray(x))
        return pd.Series(pd.arrays.ArrowExtensionArray(arrow))
    kinds = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
    return pd.Series(kinds.get(x.dtype.kind, pd.arrays.IntegerArray)(x.data, np.ma.getmaskarray(x)))


def as_masked(column):
    values = [0 if null else v for v, null in zip(column.array, column.isna(), strict=True)]
    return np.ma.array(np.array(values, numpy_type(column)), mask=column.isna().to_numpy())


def test_matches_the_methods_of_pandas():
    data = sprinkle(rough_data("cumsum", (40, 3)), [nan], 0.4)
    frame = pd.DataFrame(data, pd.date_range("2020", periods=40, name="day"), list("abb"))
    frame.attrs["units"] = "mm"
    for x in (frame, frame["a"]):
        check = pd.testing.assert_frame_equal if x.ndim == 2 else pd.testing.assert_series_equal
        for actual, expected in [
            (ffill(x), x.ffill()),
            (ffill(x, limit=2, reverse=True), x.bfill(limit=2)),
            (cumcount(x), x.notna().cumsum()),
            (cummean(x, nan="skip"), x.expanding().mean()),
            (cumvar(x, nan="skip"), x.expanding().var()),
            (cumstd(x, nan="skip", ddof=0), x.expanding().std(ddof=0)),
            (bounded_cumsum(x, nan="keep"), x.cumsum()),
        ]:
            check(actual, expected, rtol=1e-11, atol=1e-14)
            assert actual.attrs == x.attrs


HARD = {
    "noise": lambda x: x,
    "an offset": lambda x: 1e9 + x,
    "a first value far away": lambda x: np.r_[1e9, x],
    "a first value far below": lambda x: np.r_[0, 1e9 + x],
    "flat after the first": lambda x: np.r_[0, np.full(len(x), 0.1)],
    "a spike": lambda x: np.r_[x[:100], 1e9, x[101:]],
    "a trend": lambda x: np.arange(len(x)) + x,
    "neighbouring floats": lambda x: 1 + (x > 0) * 2.0**-52,
}


@pytest.mark.parametrize("kind", HARD)
def test_moments_are_as_accurate_as_pandas(kind):
    x = HARD[kind](rough_data("cumsum", 10_000))
    expanding, variance = pd.Series(x).expanding(), loop("cumvar", x)
    for ours, theirs, exact, scale in [
        (cummean(x), expanding.mean(), loop("cummean", x), np.maximum.accumulate(abs(x))),
        (cumvar(x), expanding.var(), variance, variance),
        (cumstd(x), expanding.std(), np.sqrt(variance), np.sqrt(variance)),
    ]:
        counted = scale > 0
        assert_same(ours[~counted], exact[~counted])
        error, allowed = (
            (abs(y - exact)[counted] / scale[counted]).max() for y in (ours, theirs.to_numpy())
        )
        assert error <= max(4 * allowed, 1e-13)
        assert error <= 1e-11  # on neighbouring floats pandas has no right digit
    assert (cumvar(x, ddof=0) >= 0).all()


@each_function
def test_a_frame_has_the_bits_of_its_array(name):
    for x, axis, options in random_cases(name, 8, labelled=True):
        y = call(name, pd.DataFrame(x), ["index", "columns"][axis], **options)
        assert_same(y.to_numpy(), call(name, x, axis, **options))


@pytest.mark.parametrize("storage", ["nullable", "arrow"])
def test_nulls_act_as_masks(storage):
    for name, values, options, expected in WITH_MASKS:
        y = call(name, as_column(holey(values), storage), **options)
        assert y.dtype == as_column(holey(expected), storage).dtype
        assert_same(as_masked(y), holey(expected))


@each_function
def test_each_column_is_taken_in_its_own_type(name):
    types = ["float32", "int8", "Int64", "uint8", "double[pyarrow]", "Float32", "int8", "boolean"]
    values = np.random.default_rng(0).integers(0, 2, (9, len(types)))
    frame = pd.DataFrame(values).astype(dict(enumerate(types)))
    for i in (0, 2, 4, 5, 7):
        frame.iloc[[i, 8], i] = None
    y = call(name, frame, reset=np.arange(9) == 4)
    for i, column in frame.items():
        plain = isinstance(column.dtype, np.dtype)
        convert = pd.Series.to_numpy if plain else as_masked
        assert isinstance(y[i].dtype, np.dtype) == plain
        assert_follows(name, convert(y[i]), loop(name, convert(column), reset=np.arange(9) == 4))


def test_cumcount_takes_any_column():
    words, days = ["a", None, "", None], pd.to_datetime(["2020", None, "2021", None])
    columns = [pd.Series(words, dtype=t) for t in (object, "string", "string[pyarrow]", "category")]
    columns += [pd.Series(words), pd.Series(["a", pd.NA, 0, pd.NaT], dtype=object)]
    columns += map(pd.Series, [days, days.tz_localize("UTC"), days - days[0], days.to_period("D")])
    columns += [pd.Series(days).astype("timestamp[s][pyarrow]"), pd.Series([1, nan, inf, nan])]
    frame = pd.concat(columns, axis=1)
    together = cumcount(frame)
    for i, column in enumerate(columns):
        for y in (cumcount(column), together[i]):
            assert (y.tolist(), numpy_type(y)) == ([1, 1, 2, 2], np.int64)
    assert cumcount(frame, 1).iloc[:, -1].tolist() == [len(columns), 0, len(columns), 0]


def test_labelled_bounds_in_pandas():
    frame = pd.DataFrame({"a": [3, 3, 3], "b": [2.5, 2.5, -9]}, list("xyz"))
    by_row, by_column = pd.Series([1, 9, 5], frame.index), pd.Series([4, 3], frame.columns)
    for upper, a, b in [
        (by_row, [1, 4, 5], [1, 3.5, -5.5]),
        (by_column, [3, 4, 4], [2.5, 3, -6]),
        (frame, [3, 3, 3], [2.5, 2.5, -9]),
    ]:
        expected = pd.DataFrame({"a": a, "b": b}, frame.index)
        pd.testing.assert_frame_equal(bounded_cumsum(frame, upper=upper), expected)
    assert bounded_cumsum(frame.a, upper=by_row.astype("Int64")).tolist() == [1, 4, 5]
    assert_same(bounded_cumsum(np.array([3, 3, 3]), upper=by_row), np.array([1, 4, 5]))
    gappy = pd.Series([1, None, 5], frame.index, "Int64")
    assert bounded_cumsum(frame, upper=gappy).a.tolist() == [1, pd.NA, 4]
    for bad in (by_row[::-1], by_row[:2]):
        for x in (frame, frame.a):
            with pytest.raises(ValueError):
                bounded_cumsum(x, lower=bad)


def test_what_pandas_cannot_take():
    for scan in (cummean, cumvar, cumstd, bounded_cumsum):
        for x in (pd.Series(["a"]), pd.Series(pd.to_timedelta([1], "s"))):
            with pytest.raises(TypeError):
                scan(x)
    with pytest.raises(TypeError, match="out"):
        ffill(pd.Series([1.0]), out=np.empty(1))
    with pytest.raises(ValueError, match="include_initial"):
        bounded_cumsum(pd.Series([1.0]), include_initial=True)


# xarray


@pytest.fixture
def rain():
    """Square, so that a bound matched by position would pass any check of shapes."""
    coords = {"site": list("abcd"), "day": [3, 5, 6, 9], "run": 7}
    data = np.random.default_rng(0).normal(1, 2, (4, 4))
    return xr.DataArray(data, coords, ("site", "day"), "rain", {"u": 1})


@each_function
def test_a_data_array_keeps_its_labels(name, rain):
    x = rain.where(rain > 0.5)
    for axis, dim in enumerate(x.dims):
        expected = x.copy(data=call(name, x.values, axis, reverse=True, reset=[0, 1, 0, 0]))
        y = call(name, x, dim, reverse=True, reset=x[dim] == x[dim].values[1])
        assert y.identical(expected)
        assert y.dtype == expected.dtype
    with pytest.raises(ValueError, match="axis"):
        call(name, x)


def test_bounds_are_matched_by_dimension(rain):
    for upper in (rain.T / 2, rain.isel(day=0, drop=True), rain.isel(site=0, drop=True)):
        plain = upper.broadcast_like(rain).transpose(*rain.dims).values
        expected = loop("bounded_cumsum", rain.values, 1, upper=plain)
        assert_same(bounded_cumsum(rain, "day", upper=upper).values, expected)
    for bad in (rain.assign_coords(day=[3, 5, 6, 10]), rain.rename(site="place")):
        with pytest.raises(ValueError):
            bounded_cumsum(rain, "day", lower=bad)


# PyTorch


@each_function
def test_a_tensor_has_the_bits_of_its_array(name):
    for x, axis, options in random_cases(name, 12):
        tensors = {k: torch.tensor(v) for k, v in options.items() if isinstance(v, np.ndarray)}
        y = call(name, torch.tensor(x), axis, **options | tensors)
        assert_same(y.numpy(), call(name, x, axis, **options))
    x = torch.tensor([1.5, 0.1, nan, 3], dtype=torch.bfloat16)
    y, expected = call(name, x), call(name, x.float().numpy().astype(ascan.bfloat16))
    assert y.dtype == (torch.int64 if name == "cumcount" else torch.bfloat16)
    assert_same(y.double().numpy(), expected.astype(float))
    if name in taking("out"):
        assert call(name, x, out=x) is x
        assert_same(x.double().numpy(), expected.astype(float))


@each_function
def test_a_gradient_is_refused(name):
    scan, x = getattr(ascan, name), torch.tensor([1.0, 3, 8])
    leaf, forward = x.clone().requires_grad_(), torch.autograd.forward_ad
    for attempt in (
        lambda: scan(leaf),
        lambda: Stream(scan).push(leaf),
        lambda: torch.func.jvp(scan, (x,), (x,)),
        lambda: torch.func.grad(lambda v: scan(v).sum())(x),
    ):
        with pytest.raises(TypeError, match="gradient"):
            attempt()
    with forward.dual_level(), pytest.raises(TypeError, match="gradient"):
        scan(forward.make_dual(x, x))
    with torch.no_grad():
        assert_same(scan(leaf).numpy(), scan(x.numpy()))


@pytest.mark.parametrize("option", ["lower", "upper", "initial"])
def test_a_gradient_is_refused_for_an_option(option):
    with pytest.raises(TypeError, match="gradient"):
        bounded_cumsum(torch.ones(3), **{option: torch.tensor(1.0, requires_grad=True)})


def test_vmap_and_compile():
    def features(x, cap, reset):
        return (
            ffill(x, limit=1),
            cumcount(x, exclusive=True),
            cummean(x, nan="skip", reset=reset),
            cumvar(x, nan="keep", ddof=0),
            cumstd(x, nan="skip", reverse=True),
            bounded_cumsum(x, lower=-0.5, upper=cap, nan="skip", include_initial=True),
            bounded_cumsum(reset, upper=1.5),
        )

    x = sprinkle(rough_data("cumsum", (3, 9), "f4"), [nan], 0.4)
    arrays = x, abs(rough_data("cumsum", (3, 9), seed=1)), np.arange(27).reshape(3, 9) % 4 == 0
    tensors = [torch.tensor(array) for array in arrays]
    torch.compiler.reset()
    compiled = torch.compile(features, fullgraph=True, backend="aot_eager")
    batched = torch.vmap(features)(*tensors)
    for row in range(3):
        expected = features(*(array[row] for array in arrays))
        traced = compiled(*(tensor[row] for tensor in tensors))
        for wanted, one, many in zip(expected, traced, batched, strict=True):
            assert_same(one.numpy(), wanted)
            assert_same(many[row].numpy(), wanted)


# Dask


@pytest.fixture
def no_computing():
    """Only `run` may compute, so every call in a test that takes this is shown to be lazy."""
    with dask.config.set(scheduler="computed too early"):
        yield


def run(y):
    """The result, after a check that each block is what the array says."""
    whole, *blocks = dask.compute(y, *y.to_delayed().ravel(), scheduler="sync")
    for block, shape in zip(blocks, product(*y.chunks), strict=True):
        assert block.dtype == y.dtype
        assert np.isnan(shape).any() or block.shape == shape
    return whole


def chunked(rng, x):
    """Cut at random, often with empty chunks."""
    cuts = (np.sort(rng.integers(0, n + 1, rng.integers(6 if n > 4 else 2))) for n in x.shape)
    chunks = [tuple(np.diff([0, *at, n]).tolist()) for at, n in zip(cuts, x.shape, strict=True)]
    return da.from_array(x, tuple(chunks), asarray=False)


def unknown(x):
    chunks = tuple((nan,) * count for count in x.numblocks)
    return x.map_blocks(lambda block: block, chunks=chunks, meta=x._meta)


@pytest.mark.parametrize("masked", [False, True], ids=["plain", "masked"])
@each_function
def test_any_chunking_has_the_bits_of_one_call(name, masked, no_computing):
    rng = np.random.default_rng(1)
    for x, axis, options in random_cases(name, 6 if masked else 12, masked=masked):
        arrays = [key for key, value in options.items() if np.ndim(value) and rng.random() < 0.6]
        lazy = chunked(rng, x)
        y = call(name, lazy, axis, **options | {k: chunked(rng, options[k]) for k in arrays})
        assert y.chunks == lazy.chunks or options.get("include_initial")
        assert_same(run(y), call(name, x, axis, **options))


@each_function
def test_chunks_of_unknown_size(name, no_computing):
    x = sprinkle(1e9 + rough_data("cumsum", 30), [nan], 0.5)
    lazy = unknown(da.from_array(x, ((0, 7, 1, 0, 20, 2),)))
    for reverse in (False, True):
        options = {"reverse": reverse} | ({"nan": "skip"} if name in taking("nan") else {})
        assert_same(run(call(name, lazy, **options)), call(name, x, **options))
        y = call(name, lazy, reset=lazy > 1e9 + 1, **options)
        assert_same(run(y), call(name, x, reset=x > 1e9 + 1, **options))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_limit_is_counted_across_chunks(size, no_computing):
    x = da.from_array(np.array([1, nan, nan, nan, nan, 2]), size)
    assert_same_bits(run(ffill(x, limit=3)), [1, 1, 1, 1, nan, 2])


def test_lazy_strings_are_counted(no_computing):
    x = da.from_array(np.array(["a", None, "", nan], object), 3)
    assert_same(run(cumcount(x)), np.array([1, 1, 2, 2]))


def test_calls_that_differ_in_one_option_share_no_tasks(no_computing):
    x, square = np.array([[1, 2], [nan, 5], [nan, 3]]), np.array([[0.0, 1], [2, 3]])
    for scan, data, first, second in [
        (ffill, x, dict(limit=1), dict(limit=2)),
        (cumvar, x, dict(ddof=0), dict(ddof=1)),
        (bounded_cumsum, x, dict(lower=4), dict(upper=4)),
        (bounded_cumsum, square, dict(upper=square), dict(upper=square.T)),
    ]:
        both = da.stack([scan(da.from_array(data, 1), 0, **one) for one in (first, second)])
        assert_same(run(both), np.stack([scan(data, 0, **one) for one in (first, second)]))


@each_function
def test_a_data_array_stays_lazy(name, rain, no_computing):
    y = call(name, rain.chunk(day=3), "day")
    assert y.chunks == ((4,), (3, 1))
    assert_same(run(y.data), call(name, rain.values, 1))


def test_bad_arguments_raise_when_the_graph_is_built(no_computing):
    x = da.ones((4, 3), chunks=2)
    for error, scan, options in [
        *((ValueError, getattr(ascan, name), dict(axis=None)) for name in NAMES),
        (ValueError, ffill, dict(limit=-1)),
        (TypeError, ffill, dict(limit=1.0)),
        (TypeError, ffill, dict(out=np.empty((4, 3)))),
        (ValueError, cumcount, dict(offsets=[0, 3])),
        (ValueError, cumvar, dict(ddof=-1)),
        (TypeError, cumstd, dict(dtype=int)),
        (ValueError, cummean, dict(nan="omit")),
        (ValueError, bounded_cumsum, dict(lower=2, upper=1)),
        (ValueError, bounded_cumsum, dict(lower=np.full((4, 1), 2), upper=1)),
        (ValueError, bounded_cumsum, dict(lower=x[0])),
        (ValueError, bounded_cumsum, dict(lower=x[:3])),
        (ValueError, bounded_cumsum, dict(lower=0.5, dtype=int)),
    ]:
        with pytest.raises(error):
            scan(x, **{"axis": 0} | options)
    with pytest.raises(TypeError):
        cummean(x.astype(complex), 0)


def test_the_values_of_a_lazy_bound_are_checked_when_it_is_computed(no_computing):
    y = bounded_cumsum(da.ones(3, chunks=2), lower=da.from_array([0, 0, 9], 1), upper=5)
    with pytest.raises(ValueError):
        run(y)
