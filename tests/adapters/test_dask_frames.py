"""Dask's Series and DataFrames, against the same call on pandas."""

import decimal
import itertools
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support import OPERATIONS

import ascan

N, RNG = 24, np.random.default_rng(0)
CUTS = [0, 0, 5, 6, 6, 15, 24, 24]


def with_gaps(values, dtype):
    return pd.Series(values).astype(dtype).mask(RNG.random(N) < 0.35).array


WHEN = pd.Timestamp("2020-03-28", tz="Europe/Rome") + pd.to_timedelta(
    RNG.integers(1, 9, N).cumsum(), "h"
)
NUMBERS = pd.DataFrame(
    {
        "float": with_gaps(RNG.integers(1, 5, N), float),
        "int": RNG.integers(-3, 4, N),
        "nullable": with_gaps(RNG.integers(1, 4, N), "Int64"),
        "single": RNG.random(N, "f"),
        "arrow": with_gaps(RNG.integers(1, 4, N), "double[pyarrow]"),
        "other": RNG.random(N),
    },
    WHEN.rename("when"),
)
TABLE = NUMBERS.assign(
    text=with_gaps(RNG.choice(["elm", "oak", "ash"], N), "string[pyarrow]"),
    kind=with_gaps(RNG.choice(["u", "v"], N), "category"),
    tick=np.arange(N) * 2,
    flag=RNG.random(N) < 0.2,
    seen=with_gaps(WHEN, WHEN.dtype),
)
OPTIONS = {"window": 4, "alpha": 0.3, "lower": -1, "q": 0.3}


@pytest.fixture(autouse=True)
def no_computing():
    """Only `run` may compute, so every call here is shown to be lazy."""
    with dask.config.set({"scheduler": "computed too early", "dataframe.convert-string": False}):
        yield


def run(lazy):
    return lazy.compute(scheduler="sync")


def ragged(table, cuts=CUTS):
    """With empty partitions and unknown divisions."""
    parts = [table.iloc[start:stop] for start, stop in itertools.pairwise(cuts)]
    return dd.from_map(lambda i: parts[i], range(len(parts)), meta=table.iloc[:0])


def divided(table):
    return dd.from_pandas(table, 4)


def assert_equal(result, expected):
    if isinstance(expected, pd.Series | pd.DataFrame):
        same = (
            pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal
        )
        same(result, expected, rtol=1e-12, check_freq=False)
    else:
        assert type(result) is type(expected)
        assert result is expected or result == expected or np.isclose(result, expected)


def check(call, table=TABLE):
    expected = call(table)
    for source in (ragged(table), divided(table)):
        lazy = call(source)
        assert dask.is_dask_collection(lazy)
        assert_equal(run(lazy), expected)
        if np.ndim(expected) and expected.index.equals(table.index):
            assert lazy.divisions == source.divisions
            for part in dask.compute(*lazy.to_delayed(), scheduler="sync"):
                assert_equal(part.iloc[:0], lazy._meta)


def any_call(name, x, y, **options):
    operation = OPERATIONS[name]
    own = {
        key: OPTIONS[key] for key in (*operation.parameters, *operation.inputs) if key in OPTIONS
    }
    operands = (y, x)[-len(operation.operands) :]
    return getattr(ascan, name)(*operands, **own, **options)


@pytest.mark.parametrize("name", [name for name in OPERATIONS if hasattr(ascan, name)])
def test_every_scan(name):
    backward = {"periods": -2} if OPERATIONS[name].is_lag else {"reverse": True}
    check(lambda t: any_call(name, t["nullable"], t["other"], **backward))
    check(lambda t: any_call(name, t[[*NUMBERS]], t["other"]))
    check(lambda t: any_call(name, t[["int", "float"]], t[["int", "float"]] / 4, by=t["text"]))
    check(lambda t: any_call(name, t[["int", "other"]], t[["int", "other"]], axis="columns"))


CALLS = {
    "keys by name": lambda t: ascan.cumsum(
        t[["int", "text", "nullable", "kind"]], by=["text", "kind"]
    ),
    "only keys": lambda t: ascan.cumsum(t[["text"]], by="text"),
    "a list of Series": lambda t: ascan.cumargmax(t["int"], by=[t["kind"], t["nullable"]]),
    "keys at hand": lambda t: ascan.cummax(t["float"], by=(np.arange(N) % 2, t["flag"])),
    "a list of keys": lambda t: ascan.cumsum(t["int"], by=["a", "b"] * 12),
    "Groups": lambda t: ascan.cumsum(t["int"], by=ascan.Groups(np.arange(N) % 5)),
    "pandas keys": lambda t: ascan.rolling_sum(t["int"], 2, by=TABLE["kind"], center=True),
    "instants as keys": lambda t: ascan.cumcount(t["int"], by=t["seen"].dt.floor("D")),
    "the index as keys": lambda t: ascan.cumcount(t["int"], by=t.index),
    "the index as times": lambda t: ascan.rolling_mean(t[[*NUMBERS]], "12h"),
    "the index by name": lambda t: ascan.ewm_mean(t["other"], halflife="5h", times="when"),
    "times by name": lambda t: ascan.rolling_max(
        t[["tick", "int", "text"]], 9, times="tick", by="text"
    ),
    "lazy times": lambda t: ascan.ewm_var(t["other"], halflife=3, times=t["tick"], by=t["kind"]),
    "a centred window": lambda t: ascan.rolling_sum(t["nullable"], 7, center=True, min_periods=1),
    "resets": lambda t: ascan.cumsum(t[[*NUMBERS]], reset=t["flag"], nan="skip"),
    "resets for each column": lambda t: ascan.cumsum(
        t[["int", "other"]], reset=t[["int", "other"]] > 0.6
    ),
    "resets at hand": lambda t: ascan.cumsum(t[[*NUMBERS]], reset=np.arange(N) % 7 == 0),
    "offsets": lambda t: ascan.cumprod(t[[*NUMBERS]], offsets=[0, 3, 17, N], exclusive=True),
    "initial": lambda t: ascan.cumsum(t[[*NUMBERS]], initial=pd.Series(range(6), NUMBERS.columns)),
    "a lazy initial": lambda t: ascan.cumsum(t["int"], initial=ascan.sum(t["tick"])),
    "bounds": lambda t: ascan.bounded_cumsum(t[["int", "other"]], lower=t["int"], upper=[[9, 5]]),
    "a bound for each column": lambda t: ascan.bounded_cumsum(
        t[["int", "other"]], upper=pd.Series({"int": 1, "other": 2})
    ),
    "an array as y": lambda t: ascan.rolling_cov(t[[*NUMBERS]], np.arange(N) ** 2, 3),
    "a scalar gate": lambda t: ascan.linrec(0.5, t["arrow"], dtype="f4"),
    "instants": lambda t: ascan.cummax(t["seen"], nan="skip"),
    "durations": lambda t: ascan.cumsum(t["seen"] - WHEN[0], nan="keep"),
    "a whole fill": ascan.ffill,
    "a fill by groups": lambda t: ascan.ffill(t, by="kind", limit=1, reverse=True),
    "a fill of text": lambda t: ascan.ffill(t["text"], reset=t["flag"]),
    "a fill of objects": lambda t: ascan.ffill(t["text"].astype(object), by=np.arange(N) % 5),
    "a whole count": ascan.cumcount,
    "across": lambda t: ascan.cumsum(t[["int", "tick"]], 1, initial=t["int"], reset=[0, 0]),
    "sum": lambda t: ascan.sum(t[[*NUMBERS]]),
    "a sum of no rows": lambda t: ascan.sum(t["nullable"][t["int"] > 9]),
    "prod": lambda t: ascan.prod(t["nullable"]),
    "a sum of durations": lambda t: ascan.sum((t["seen"] - WHEN[0]).dropna()),
    "a sum across": lambda t: ascan.sum(t[["int", "nullable"]], "columns"),
    "a sum of all": lambda t: ascan.sum(t[["int", "other"]], (0, 1), dtype="f4"),
    "shares": lambda t: ascan.divide(ascan.cumsum(t["tick"]), ascan.sum(t["tick"])),
    "two columns": lambda t: ascan.add(ascan.cumsum(t["int"]), t["nullable"]),
    "a number first": lambda t: ascan.subtract(1, t[[*NUMBERS]]),
    "an array first": lambda t: ascan.subtract(np.arange(N), t["nullable"]),
    "a term for each column": lambda t: ascan.multiply(t[["int", "other"]], [2, 3]),
    "a labelled term": lambda t: ascan.multiply(
        pd.Series({"int": 2, "other": 3}), t[["int", "other"]]
    ),
    "a new column": lambda t: t.assign(total=ascan.cumsum(ascan.ffill(t["nullable"]))),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_calls(call):
    check(call)


def test_names_follow_the_arguments():
    source = divided(TABLE)
    names = [[call(source)._name for call in CALLS.values()] for _ in range(2)]
    assert len(set(names[0])) == len(CALLS)
    assert sum(map(str.__ne__, *names)) <= 1  # a Groups


def test_a_column_is_assigned_though_the_index_repeats():
    table = pd.DataFrame({"came": range(N)}, np.arange(N) % 3)
    frame = ragged(table)
    frame["all"] = ascan.cumsum(frame["came"])
    assert_equal(run(frame), table.assign(all=table["came"].cumsum()))


@pytest.mark.parametrize(
    "prepare",
    [
        lambda t: t[t["int"] > 0],
        lambda t: t.sort_values("other"),
        lambda t: t.set_index("other"),
        lambda t: t.merge(pd.DataFrame({"int": [0, 1, 1, 2], "more": range(4)})),
        lambda t: t.assign(tick=-t["tick"]),
    ],
)
def test_a_filter_on_a_scan_stays_behind_its_input(prepare):
    def call(rows):
        return rows[abs(ascan.cumsum(rows["tick"])) > 70]

    with dask.config.set(scheduler="sync"):
        rows = prepare(divided(TABLE[["int", "other", "tick"]]))
        assert_equal(call(rows).compute(), call(rows.compute()))


def test_the_input_is_computed_once():
    calls = []

    def draw(part):
        calls.append(None)
        return part.assign(other=np.random.default_rng().random(len(part)))

    frame = divided(NUMBERS).map_partitions(draw, meta=NUMBERS.iloc[:0])
    frame["filled"] = ascan.ffill(frame["other"], by=frame["int"])
    result = run(frame)
    assert_array_equal(result["filled"], result["other"])
    assert len(calls) == 4


def test_repeated_scans_make_a_linear_plan():
    lazy = divided(TABLE)["int"]
    for _ in range(40):
        lazy = ascan.cummax(lazy)
    assert len(repr(lazy)) < 20_000
    assert_equal(run(lazy[lazy > -9]), TABLE["int"].cummax())


def test_columns_of_a_file(tmp_path):
    table = TABLE.reset_index(drop=True)
    divided(table).to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    frame = dd.read_parquet(tmp_path)
    frame["total"] = ascan.cumsum(frame["int"], by=frame["flag"])
    expected = table.groupby("flag")["int"].cumsum()
    assert_array_equal(run(frame)["total"], expected)
    assert_array_equal(run(frame["total"]), expected)
    assert_array_equal(run(frame["total"] + frame["tick"]), expected + table["tick"])


def test_operands_in_other_partitions():
    expected = ascan.cumsum(TABLE["int"], by=TABLE["text"])
    for x in (divided(TABLE), ragged(TABLE)):
        for keys in (dd.from_pandas(TABLE, 3), ragged(TABLE, [0, 11, N])):
            assert_equal(run(ascan.cumsum(x["int"], by=keys["text"])), expected)
    uneven = divided(TABLE).repartition(divisions=[*WHEN[[0, 2, 3, 9, -1]]])
    assert_equal(run(ascan.cumsum(divided(TABLE)["int"], by=uneven["text"])), expected)


def test_columns_beside_arrays():
    x, frame = TABLE["other"].to_numpy(), ragged(TABLE)
    for call in [
        lambda x, t: ascan.cumsum(x, by=(t["text"], t["nullable"])),
        lambda x, t: ascan.cummean(x, reset=t["flag"]),
        lambda x, t: ascan.rolling_sum(x, np.timedelta64(9, "h"), times=t.index, by=t["kind"]),
    ]:
        for lazy in (
            da.from_array(x, 5),
            da.from_array(x, (tuple(np.diff(CUTS)[::-1]),)),
            frame["other"].values,
        ):
            assert_array_equal(run(call(lazy, frame)), call(x, TABLE))
    keys = da.from_array(np.arange(N) % 3, 7)
    assert_array_equal(run(ascan.cumsum(frame["other"], by=keys)), ascan.cumsum(x, by=run(keys)))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "out", lambda t: ascan.cumsum(t["int"], out=np.ones(N))),
        (TypeError, "Stream", lambda t: ascan.Stream(ascan.cumsum).push(t["int"])),
        (TypeError, "keepdims", lambda t: ascan.sum(t["int"], keepdims=True)),
        (TypeError, "does not support", lambda t: ascan.cumsum(t[["int", "text"]])),
        (
            TypeError,
            "pass times",
            lambda t: ascan.rolling_sum(t["int"].reset_index(drop=True), "1h"),
        ),
        (ValueError, "include_initial", lambda t: ascan.cumsum(t["int"], include_initial=True)),
        (ValueError, "names no column", lambda t: ascan.cumsum(t, by="absent")),
        (ValueError, "1-D", lambda t: ascan.cumsum(t["int"], by=t[["int", "tick"]])),
        (ValueError, "columns", lambda t: ascan.rolling_cov(t[["int"]], t[["tick"]], 2)),
        (np.exceptions.AxisError, "axis", lambda t: ascan.cumsum(t["int"], 1)),
    ],
)
def test_refusals(error, message, call):
    with pytest.raises(error, match=message):
        call(divided(TABLE))


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("labels of by", {"by": TABLE["text"][::-1]}),
        ("labels of reset", {"reset": ragged(TABLE["flag"], [0, 1, 2, 3, N])}),
        ("rows", {"by": TABLE["text"][:-1]}),
        ("length", {"by": np.arange(N + 1)}),
        ("masked", {"reset": TABLE["nullable"]}),
    ],
)
def test_rows_are_checked_when_they_are_computed(message, options):
    lazy = ascan.cumsum(divided(TABLE)["int"], **options)
    with pytest.raises(ValueError, match=message):
        run(lazy)


def test_a_partition_of_another_type_than_was_declared():
    halves = divided(TABLE)["int"].map_partitions(lambda part: part / 2, meta=("int", int))
    with pytest.raises(ValueError, match="declares int64"):
        run(ascan.cumsum(halves))


def test_decimals():
    values = [decimal.Decimal("1.10"), None, decimal.Decimal("2.25"), None]
    x = pd.Series(values, dtype=pd.ArrowDtype(pa.decimal128(9, 2)))
    for call in (ascan.ffill, ascan.cummean, partial(ascan.cumsum, dtype=float)):
        assert_equal(run(call(divided(x))), call(x))
    for call in (ascan.cumsum, ascan.sum):
        with pytest.raises(TypeError, match="decimals"):
            call(divided(x))
