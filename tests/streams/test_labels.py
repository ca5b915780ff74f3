"""A stream refuses a chunk that has other labels across it."""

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


def test_labels_hold_across_libraries_and_a_plain_chunk_has_none():
    stream = Stream(ascan.cumsum)
    stream.push(table(pd.DataFrame, "ab"))
    stream.push(np.ones((1, 2)))
    stream.push(table(pl.DataFrame, "ab"))
    with pytest.raises(ValueError, match="labels"):
        stream.push(table(pa.table, "ba"))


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
