"""`by` and `times` that are given by name."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ascan._inputs.names import named_columns, with_names_resolved

COLUMNS = {"a": [7, 7, 8], "b": [1, 2, 2], "v": [1.0, 2.0, 4.0]}
tables = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])


def as_lists(keys):
    return [np.asarray(one).tolist() for one in keys]


@tables
def test_names_give_columns(table):
    x = table(COLUMNS)
    assert as_lists([with_names_resolved("b", x, "times")]) == [COLUMNS["b"]]
    for by in [("a", "b"), ["a", "b"]]:
        assert as_lists(with_names_resolved(by, x)) == [COLUMNS["a"], COLUMNS["b"]]
        assert named_columns(by, x) == ["a", "b"]
    assert named_columns((np.arange(3), "b"), x) == ["b"]


@tables
@pytest.mark.parametrize("keys", [["a", "b", "a"], ["a", "b", "c"], ["a", None, "b"], [], None])
def test_other_lists_are_keys(table, keys):
    assert with_names_resolved(keys, table(COLUMNS)) is keys
    assert named_columns(keys, table(COLUMNS)) == []


@tables
@pytest.mark.parametrize("by", ["c", ("a", "c"), ["a", "c"]])
def test_an_unknown_name_is_named(table, by):
    with pytest.raises(ValueError, match=r"by names no column.*'c'.*a tuple"):
        with_names_resolved(by, table(COLUMNS))


def test_a_column_wins_over_a_level():
    x = pd.DataFrame(COLUMNS, pd.MultiIndex.from_arrays([[0, 1, 2], [5, 5, 6]], names=["a", "k"]))
    assert as_lists(with_names_resolved(["a", "k"], x)) == [[7, 7, 8], [5, 5, 6]]
    assert named_columns(["a", "k"], x) == ["a"]
    assert as_lists(with_names_resolved(["a", "k"], x["v"])) == [[0, 1, 2], [5, 5, 6]]
    assert as_lists(with_names_resolved(["k"], x.T, axis=1)) == [[5, 5, 6]]


def test_lists_of_numbers_and_keys_across_a_frame_are_no_names():
    x = pd.DataFrame([[1, 2], [3, 4]])
    assert with_names_resolved([0, 1], x) == [0, 1]
    assert with_names_resolved((0, 1), x, "times") == (0, 1)
    assert as_lists(with_names_resolved((0, 1), x)) == [[1, 3], [2, 4]]
    assert with_names_resolved([*COLUMNS], pd.DataFrame(COLUMNS), axis=1) == [*COLUMNS]


def test_a_name_of_two_columns_is_refused():
    with pytest.raises(ValueError, match="by names 2 columns"):
        with_names_resolved("a", pd.DataFrame([[1, 2]], columns=["a", "a"]))
