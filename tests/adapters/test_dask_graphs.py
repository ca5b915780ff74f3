"""What a Dask graph is named, what its chunks depend on, and which class holds it."""

import itertools
import time
import uuid
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from support import run_python

import ascan
from ascan._adapters.dask import grid, pacing

G = np.array([[0.0, 10], [1, 0]])


@pytest.mark.parametrize(
    "call",
    [
        lambda x, g: ascan.linrec(g, x, 0),
        lambda x, g: ascan.cumsum(x, 0, reset=g > 5),
        lambda x, g: ascan.cumsum(x[None], 0, initial=g),
        lambda x, g: ascan.bounded_cumsum(x, 0, lower=g),
        lambda x, g: ascan.linrec(np.ma.array(np.ones((2, 2)), mask=g > 5), x, 0).sum(0),
        lambda x, g: ascan.add(x, g),
    ],
)
def test_names_depend_on_the_layout(call):
    x = np.ones((2, 2))
    both = dask.compute(*(call(da.from_array(x, 1), g) for g in (G, G.T)))
    assert_array_equal(both, [call(x, g) for g in (G, G.T)])
    assert (both[0] != both[1]).any()


def test_a_graph_keeps_the_values_that_it_was_given():
    gate, start, flags = np.array(2.0), np.array(1.0), np.array([False, False])
    lazy = ascan.linrec(gate, da.ones(2, chunks=1), initial=start, reset=flags)
    gate[...] = start[...] = flags[...] = 9
    assert lazy.compute().tolist() == [3, 7]


class Store:
    """As an array of zarr or h5py. It notes each read."""

    def __init__(self, array):
        self.array, self.reads, self.token = array, [], uuid.uuid4().hex
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim

    def __dask_tokenize__(self):
        return self.token

    def __getitem__(self, index):
        if (part := self.array[index]).size:
            self.reads.append(index)
        return part


def loaded_for(scan, part, **options):
    """The chunks of a record of 160 that are loaded for a part of the result."""
    store = Store(np.random.default_rng(0).integers(99, size=(480, 2)).astype(float))
    result = scan(da.from_array(store, (3, 2)), axis=0, **options)[part].compute(scheduler="sync")
    options = dask.compute(options)[0]
    assert_array_equal(result, scan(store.array, axis=0, **options)[part])
    return sorted(rows.start // 3 for rows, _ in store.reads)


@pytest.fixture(params=[False, True], ids=["small", "paced"])
def either_size(request, monkeypatch):
    monkeypatch.setattr(pacing, "LARGE_BYTES", 0 if request.param else pacing.LARGE_BYTES)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("scan", [ascan.cumsum, ascan.cummax, ascan.cumargmax, ascan.cummean])
def test_a_chunk_needs_none_before_its_segment(scan):
    month, last_year = np.arange(480) % 12, slice(-12, None)
    for segments in ({"reset": month == 0}, {"offsets": np.arange(0, 481, 12)}):
        assert loaded_for(scan, last_year, **segments) == [156, 157, 158, 159]
    assert loaded_for(scan, slice(12), offsets=np.arange(0, 481, 12), reverse=True) == [0, 1, 2, 3]
    assert loaded_for(scan, slice(-3, None), reset=month == 4) == [157, 158, 159]


GROUPED = {
    "cumsum": ascan.cumsum,
    "cumargmax": ascan.cumargmax,
    "ewm_mean": partial(ascan.ewm_mean, alpha=0.3),
    "rolling_sum": partial(ascan.rolling_sum, window=3),
    "centred": partial(ascan.rolling_mean, window=5, center=True, min_periods=1),
    "by time": partial(ascan.rolling_max, window=4, times=np.arange(480)),
}


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("scan", GROUPED.values(), ids=GROUPED)
def test_a_chunk_needs_none_of_finished_groups(scan):
    day, last = np.arange(480), slice(-1, None)
    assert loaded_for(scan, last, by=day // 3) == [159]
    assert loaded_for(scan, slice(1), by=day // 3) == [0]
    assert loaded_for(scan, last, by=day // 12) == [156, 157, 158, 159]
    assert loaded_for(scan, last, by=day // 17) == [158, 159]
    assert loaded_for(scan, last, by=day // 20) == [*range(153, 160)]
    assert loaded_for(scan, last, by=(day // 12, da.arange(480) % 2)) == [156, 157, 158, 159]
    if "times" not in getattr(scan, "keywords", {}):
        assert loaded_for(scan, slice(1), by=day // 8, reverse=True) == [0, 1, 2]


def test_the_last_year_of_a_stored_record_loads_only_itself():
    days = np.arange("1990", "2020", dtype="M8[D]")
    store = Store(np.ones(len(days)))
    years = np.unique(days.astype("M8[Y]"), return_counts=True)[1]
    x = xr.DataArray(da.from_array(store, (tuple(years),)), {"time": days.astype("M8[ns]")})
    assert ascan.cumsum(x, "time", by="time.year")[-1].compute() == 365
    assert len(store.reads) == 1


@pytest.mark.parametrize("name", [one for one in GROUPED if one != "by time"])
def test_graphs_that_are_cut_between_groups_give_the_bits_of_one_call(name):
    rng = np.random.default_rng(1)
    for trial in range(24):
        x, reverse = rng.random((40, 2)), trial % 2 == 0
        x = np.ma.array(x, mask=x < 0.2) if trial % 3 == 0 else x
        by = (np.arange(40) + rng.integers(1 + trial % 4, size=40)) // rng.integers(1, 12)
        sizes = np.diff([0, *np.sort(rng.integers(41, size=11)), 40])
        options = {"axis": 0, "by": by, "reverse": reverse}
        options |= {"initial": 2.0} if name == "cumsum" else {}
        lazy = GROUPED[name](da.from_array(x, (tuple(sizes), 2), asarray=False), **options)
        assert repr(lazy.compute(scheduler="sync").tolist()) == repr(
            GROUPED[name](x, **options).tolist()
        )


def test_the_rest_of_a_finished_group_is_not_summed_alone():
    x = np.array([-(2**62), 0, 0, 2**62, 2**62, 1, 1], "m8[s]")
    lazy = ascan.cumsum(da.from_array(x, 3), by=[0, 0, 0, 0, 0, 1, 1])
    assert lazy.compute().view("i8").tolist() == [-(2**62)] * 3 + [0, 2**62, 1, 2]


STORED = {
    "plain": lambda store: da.from_array(store, (4, 2)),
    "inlined": lambda store: da.from_array(store, (4, 2), inline_array=True, lock=True),
    "own getter": lambda store: da.from_array(store, (4, 2), getitem=lambda one, at: one[at]),
    "sliced": lambda store: da.from_array(store, (4, 2))[1:, 0],
    "stacked": lambda store: da.stack([da.from_array(store, (4, 2))]).T[0],
    "joined": lambda store: da.concatenate([(x := da.from_array(store, (4, 2)))[:80], x[80:]]),
}


@pytest.mark.parametrize("opened", STORED.values(), ids=STORED)
@pytest.mark.parametrize(
    "scan",
    [
        partial(ascan.ffill, reverse=True),
        lambda x, axis: ascan.ewm_mean(x, axis, alpha=0.5, by=np.arange(len(x)) % 3),
        lambda x, axis: ascan.rolling_sum(x, 2, axis, by=np.arange(len(x)) % 3),
    ],
)
def test_a_large_store_is_read_only_as_the_state_comes_near(scan, opened, monkeypatch):
    store, steps, leads, run = Store(np.arange(320.0).reshape(160, 2)), [], [], grid._run

    def slowly(is_lone, function, *args):
        if function.__name__ in ("_push", "_push_groups", "_tail"):
            time.sleep(0.002)
            leads.append(len(store.reads) - len(steps))
            steps.append(function)
        return run(is_lone, function, *args)

    monkeypatch.setattr(pacing, "LARGE_BYTES", 0)
    monkeypatch.setattr(grid, "_run", slowly)
    result = scan(opened(store), axis=0).compute(scheduler="threads", num_workers=8)
    assert len(store.reads) == 40
    assert max(leads) <= pacing.LEAD + 1
    assert_array_equal(result, scan(opened(store).compute(), axis=0))


def test_files_are_read_as_the_state_comes_near(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "LARGE_BYTES", 0)
    x = np.arange(40.0)
    da.to_npy_stack(tmp_path, da.from_array(x, 4))
    xr.Dataset({"x": ("t", x)}).to_netcdf(tmp_path / "x.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "x.nc", engine="scipy", chunks={"t": 4}) as opened:
        for stored in (opened.x.data, da.from_npy_stack(tmp_path)):
            lazy = ascan.cummean(stored)
            # A HighLevelGraph's own cull sometimes keeps a layer that nothing needs.
            needs, _ = dask.optimization.cull(dict(lazy.dask), lazy.__dask_keys__())
            assert not any(key[0] == stored.name for key in needs)
            assert_array_equal(lazy.compute(), x / 2)


def test_a_paced_slice_reads_only_its_part(monkeypatch):
    monkeypatch.setattr(pacing, "LARGE_BYTES", 0)
    store = Store(np.ones((40, 5)))
    assert ascan.cumcount(da.from_array(store, (4, 5))[:, 3])[-1].compute() == 40
    assert {store.array[index].size for index in store.reads} == {4}


def test_a_small_store_is_read_once():
    x = da.from_array(store := Store(np.ones(40)), 4)
    dask.compute(x, ascan.ffill(x), ascan.cummean(x))
    assert len(store.reads) == 10


@pytest.mark.parametrize("size", [np.nan, 3])
@pytest.mark.parametrize("scan", [ascan.ffill, partial(ascan.rolling_max, window=1, reset=None)])
def test_no_input_is_computed_twice(scan, size, monkeypatch):
    monkeypatch.setattr(pacing, "LARGE_BYTES", 0)
    calls = []

    def draw(*_):
        calls.append(None)
        return np.random.default_rng().random(3)

    delayed = [da.from_delayed(dask.delayed(draw)(), (size,), float) for _ in range(12)]
    mapped = da.from_array(Store(np.ones(36)), 3).map_blocks(draw, meta=np.ones(0))
    for x in (da.concatenate(delayed), mapped, mapped[::-1]):
        calls.clear()
        assert_array_equal(*dask.compute(x, scan(x)))
        assert len(calls) == 12


def test_repeated_scans_make_a_linear_graph():
    y, sizes = da.from_array(Store(np.broadcast_to(1.0, 40_000_000)), 1_000_000), []
    for _ in range(9):
        y = y - ascan.ewm_mean(y, alpha=0.1)
        sizes.append(len(y.dask))
    assert set(np.diff(sizes)) == {4 * 40}


def test_lines_that_are_reset_at_different_times():
    reset = (np.arange(480) % 12)[:, None] == [0, 6]
    assert loaded_for(ascan.cumsum, slice(-3, None), reset=reset) == [156, 157, 158, 159]


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummin", "cumargmax", "bounded_cumsum"])
def test_cut_graphs_give_the_results_of_one_call(name):
    rng, scan = np.random.default_rng(0), getattr(ascan, name)
    x = rng.uniform(0.5, 2, (20, 3))
    for shape, reverse, chance in itertools.product([20, (20, 3)], [False, True], [0.1, 0.4]):
        options = {"reset": rng.random(shape) < chance, "reverse": reverse}
        options |= {} if name == "cumargmax" else {"initial": 3, "exclusive": reverse}
        lazy = scan(da.from_array(x, ((3, 0, 1, 4, 4, 2, 6), 2)), 0, **options)
        assert_allclose(lazy.compute(scheduler="sync"), scan(x, 0, **options))


def test_arrays_that_hold_expressions():
    code = """
import ascan, dask.array as da, dask.array.core as core, numpy as np
assert da.Array is not core.Array
x = np.arange(1.0, 13).reshape(4, 3)
for call in [
    lambda x: ascan.cumsum(x),
    lambda x: ascan.cumsum(x + 1, 0, reset=x > 9, initial=x[0])[1:] * 2,
    lambda x: ascan.cumargmax(ascan.cummean(x, 1), 0, offsets=[0, 1, 4]),
    lambda x: ascan.linrec(x / 8, x, 0, include_initial=True),
    lambda x: ascan.bounded_cumsum(x, 0, upper=x + 3),
    lambda x: ascan.sum(x, 1),
    lambda x: ascan.prod(x),
    lambda x: ascan.add(x, np.arange(3), dtype="f4"),
]:
    for make in (da.from_array, core.from_array):
        lazy = make(x, 2)
        result = call(lazy)
        assert type(result) is type(lazy)
        np.testing.assert_allclose(result.compute(), call(x), strict=True)
assert ascan.cumsum(x, 0, initial=da.from_array(x, 2)[0])[0].tolist() == [2, 4, 6]
import xarray as xr
labelled = ascan.cumsum(xr.DataArray(da.from_array(x, 2)), 0)
assert labelled.data.compute().tolist() == x.cumsum(0).tolist()
"""
    run_python(code, DASK_ARRAY__QUERY_PLANNING="True")
