"""A stream refuses a chunk that has other labels across it."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import ascan
from ascan import Stream


def labelled(columns):
    values = np.array([*columns.values()]).T
    return xr.DataArray(values, {"column": [*columns]}, ("row", "column"))


MAKERS = [pd.DataFrame, pl.DataFrame, pa.table, labelled]


def table(make, names):
    return make({name: [1.0, 2.0] for name in names})


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("other", ["ba", "bc"])
def test_other_columns_are_refused(make, other):
    stream = Stream(ascan.cumsum)
    stream.push(table(make, "ab"))
    for each in (stream, pickle.loads(pickle.dumps(stream))):
        with pytest.raises(ValueError, match="labels"):
            each.push(table(make, other))
        each.push(table(make, "ab"))
        assert each.carry.tolist() == [6, 6]


@pytest.mark.parametrize("make", MAKERS)
def test_the_second_operand_has_labels_too(make):
    stream = Stream(ascan.rolling_cov, window=2)
    stream.push(np.ones((2, 2)), table(make, "ab"))
    with pytest.raises(ValueError, match="labels"):
        stream.push(np.ones((2, 2)), table(make, "ba"))


@pytest.mark.parametrize(("first", "later"), [*itertools.permutations(MAKERS, 2)])
def test_labels_hold_across_libraries_and_a_plain_chunk_has_none(first, later):
    stream = Stream(ascan.cumsum)
    stream.push(table(first, "ab"))
    stream.push(np.ones((1, 2)))
    with pytest.raises(ValueError, match="labels"):
        stream.push(table(later, "ba"))
    stream.push(table(later, "ab"))
    assert stream.carry.tolist() == [7, 7]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_initial_may_be_a_table_of_one_row(make):
    stream = Stream(ascan.cumsum, initial=make({"a": [10.0], "b": [20.0]}))
    for key in "xy":
        with pytest.raises(ValueError, match="labels"):
            stream.push(table(make, "ba"), by=[key] * 2)
        stream.push(table(make, "ab"), by=[key] * 2)
        stream = pickle.loads(pickle.dumps(stream))
        assert stream.peek([key, "unknown"]).tolist() == [[13, 23], [10, 20]]


@pytest.mark.parametrize(
    ("make", "axis"), [(pd.DataFrame, "rows"), *((make, None) for make in MAKERS[:3])]
)
def test_a_stream_of_frames_is_saved_with_any_axis(make, axis):
    stream = Stream(ascan.cumsum, axis)
    stream.push(table(make, "ab"))
    stream = pickle.loads(pickle.dumps(stream))
    assert np.asarray(stream.push(table(make, "ab"))).tolist() == [[4, 4], [6, 6]]


def test_a_push_that_fails_fixes_no_labels():
    stream = Stream(ascan.cumsum)
    with pytest.raises(ValueError, match="by"):
        stream.push(table(pd.DataFrame, "ab"), by=[1])
    assert stream.push(table(pd.DataFrame, "cd")).iloc[-1].to_dict() == {"c": 3, "d": 3}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_keys_may_move(make):
    stream = Stream(ascan.cumsum)
    stream.push(table(make, "kab"), by="k")
    stream.push(table(make, "akb"), by="k")
    assert stream.peek(2).tolist() == [[4, 4]]
