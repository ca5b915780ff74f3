"""What a Dask graph is named, what its chunks depend on, and which class holds it."""

import itertools

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import run_python

import ascan
from ascan._adapters.dask import pacing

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


def loaded_for(scan, part, **options):
    """The chunks of a record of 160 that are loaded for a part of the result."""
    loaded = set()

    def load(block, block_id):
        loaded.add(block_id[0])
        return block

    x = da.ones((480, 2), chunks=(3, 2)).map_blocks(load, meta=np.ones((0, 0)))
    result = scan(x, 0, **options)[part].compute(scheduler="sync")
    assert_array_equal(result, scan(np.ones((480, 2)), 0, **options)[part])
    return sorted(loaded)


@pytest.mark.parametrize("is_paced", [False, True])
@pytest.mark.parametrize("scan", [ascan.cumsum, ascan.cummax, ascan.cumargmax, ascan.cummean])
def test_a_chunk_needs_none_before_its_segment(scan, is_paced, monkeypatch):
    monkeypatch.setattr(pacing, "LARGE_BYTES", 0 if is_paced else pacing.LARGE_BYTES)
    month, last_year = np.arange(480) % 12, slice(-12, None)
    for segments in ({"reset": month == 0}, {"offsets": np.arange(0, 481, 12)}):
        assert loaded_for(scan, last_year, **segments) == [156, 157, 158, 159]
    assert loaded_for(scan, slice(12), offsets=np.arange(0, 481, 12), reverse=True) == [0, 1, 2, 3]
    assert loaded_for(scan, slice(-3, None), reset=month == 4) == [157, 158, 159]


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
