"""Polars and Arrow data come back as what they were, with nulls as masks and exact values."""

import datetime
import gc
import itertools
import threading
import tracemalloc
from decimal import Context, Decimal, localcontext

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import ascan
import ascan.polars
from ascan._adapters.arrow import columns


def chunked(values, type=None):
    """In slices that begin inside a byte of their validity."""
    whole = pa.array([None, None, None, *values], type or pa.array(values).type)
    return pa.chunked_array([whole[3:4], whole[4:4], whole[4:]])


COLUMNS = {
    "array": pa.array,
    "chunked": chunked,
    "polars": lambda values, type=None: pl.from_arrow(chunked(values, type), rechunk=False),
    "pandas": lambda values, type=None: pd.Series(
        pd.arrays.ArrowExtensionArray(chunked(values, type))
    ),
}
TABLES = {"polars": pl.DataFrame, "table": pa.table, "batch": pa.record_batch}
FRAMES = TABLES | {"pandas": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype)}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
each_frame = pytest.mark.parametrize("table", FRAMES.values(), ids=FRAMES)


def as_arrow(value):
    if isinstance(value, pd.DataFrame):
        return pa.Table.from_pandas(value)
    if isinstance(value, pd.Series):
        return pa.array(value)
    return value.to_arrow() if isinstance(value, pl.Series | pl.DataFrame) else value


def items(result, model):
    """Its values, once it is known to be of the model's kind."""
    kind = pa.Array if isinstance(model, pa.Array) else type(model)
    assert isinstance(result, kind)
    result = as_arrow(result)
    return result.to_pydict() if hasattr(result, "to_pydict") else result.to_pylist()


def called(function, x, *args, **options):
    return items(function(x, *args, **options), x)


def running(step, values, keys=None, initial=None):
    states, results = {}, []
    for value, key in zip(values, keys or itertools.repeat(0), strict=False):
        if value is not None:
            before = states.get(key, initial)
            states[key] = value if before is None else step(before, value)
        results.append(None if value is None else states[key])
    return results


@each_column
def test_a_null_is_a_mask_and_integers_stay_exact(column):
    big = 2**53 + 1
    x = column([big, None, 2])
    assert called(ascan.cumsum, x) == [big, None, big + 2]
    assert called(ascan.cumsum, x, dtype="int64", reverse=True) == [big + 2, None, 2]
    assert called(ascan.cummin, x) == [big, None, 2]
    assert called(ascan.ffill, x) == [big, big, 2]
    assert called(ascan.cumcount, x) == [1, 1, 2]
    assert called(ascan.cumsum, column([True, None, True])) == [1, None, 2]
    assert called(ascan.cummax, column([False, None, True])) == [False, None, True]
    assert ascan.sum(x) == big + 2


@each_column
def test_a_nan_is_no_null(column):
    x = column([1.0, None, np.nan, 2])
    np.testing.assert_equal(called(ascan.cumsum, x), [1, None, np.nan, np.nan])
    assert called(ascan.cumsum, x, nan="skip") == [1, None, 1, 3]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.integers(0, 100), max_size=40), st.data())
def test_any_type_slice_and_chunking(values, data):
    type = data.draw(st.sampled_from(["i1", "u2", "i4", "u8", "f4", "f8"]))
    whole = pa.array(values, pa.from_numpy_dtype(np.dtype(type)))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(values)), min_size=2, max_size=5)))
    x = pa.chunked_array([whole[a:b] for a, b in itertools.pairwise(cuts)])
    for column in (x, pl.from_arrow(x, rechunk=False)):
        assert called(ascan.cumsum, column) == running(int.__add__, values[cuts[0] : cuts[-1]])
        assert called(ascan.cummax, column) == running(max, values[cuts[0] : cuts[-1]])


@each_column
@pytest.mark.parametrize(
    "type",
    [pa.timestamp("ns", "Asia/Tokyo"), pa.timestamp("ms"), pa.duration("us"), pa.date32()],
    ids=str,
)
def test_times_keep_their_type(column, type):
    def times(*ticks):
        return pa.array(ticks, pa.int32() if type == pa.date32() else pa.int64()).cast(type)

    x = column(times(None, 5000, None, 3000).to_pylist(), type)
    assert as_arrow(ascan.cummax(x)).type == type
    assert called(ascan.cummax, x) == times(None, 5000, None, 5000).to_pylist()
    assert called(ascan.ffill, x) == times(None, 5000, 5000, 3000).to_pylist()


@pytest.mark.parametrize("make", [pl.Series, pa.array], ids=["polars", "arrow"])
def test_one_chunk_is_not_copied_and_neither_is_the_result(make):
    values = np.ones(2**18)
    x = make(pa.array(values, mask=np.arange(2**18) % 7 == 0))
    ascan.cumsum(x[:9])
    tracemalloc.start()
    result = ascan.cumsum(x)
    held, peak = tracemalloc.get_traced_memory()
    assert values.nbytes < held < peak < 1.5 * values.nbytes
    holder = [result]
    del result
    dropping = threading.Thread(target=holder.clear)
    dropping.start()
    dropping.join()
    gc.collect()
    assert tracemalloc.get_traced_memory()[0] < values.nbytes / 8
    tracemalloc.stop()


def test_any_other_producer_gives_an_array():
    class Foreign:
        def __arrow_c_stream__(self, requested_schema=None):
            return chunked([1, None, 2]).__arrow_c_stream__()

    np.testing.assert_equal(ascan.cumsum(Foreign(), nan="keep"), [1, np.nan, 3])


@each_table
def test_a_table_goes_down_each_column_in_its_own_type(table):
    x = table({"a": [2**53 + 1, None, 2], "b": [0.5, 1, None]})
    assert called(ascan.cumsum, x) == {"a": [2**53 + 1, None, 2**53 + 3], "b": [0.5, 1.5, None]}
    assert called(ascan.sum, x) == {"a": [2**53 + 3], "b": [1.5]}
    started = {"a": [2**54 + 2, None, 2**54 + 4], "b": [1, 2, None]}
    assert called(ascan.cumsum, x, initial=[2**53 + 1, 0.5]) == started
    assert called(ascan.cumsum, x, initial=x[:1]) == started
    assert called(ascan.cumsum, x, reset=[0, 0, 1])["a"] == [2**53 + 1, None, 2]
    assert called(ascan.cummax, x, reset=[[0, 0], [0, 0], [1, 0]])["a"] == [2**53 + 1, None, 2]
    assert called(ascan.bounded_cumsum, x, upper=[7, 1]) == {"a": [7, None, 7], "b": [0.5, 1, None]}
    with pytest.raises(TypeError, match="would round"):
        ascan.cumsum(x, 1)


@each_table
@pytest.mark.parametrize(("rows", "calls"), [(5000, 4), (20_000, 30)])
def test_short_columns_of_one_type_go_in_batches(table, rows, calls, monkeypatch):
    values = np.random.default_rng(0).integers(99, size=(30, rows))
    data = {f"c{k}": pa.array(one, mask=one < k % 3) for k, one in enumerate(values)}
    data["c7"] = data["c7"].cast(pa.float32())
    seen, run = [], columns.run
    monkeypatch.setattr(columns, "run", lambda *args: seen.append(1) or run(*args))
    expected = {name: running(max, one.to_pylist()) for name, one in data.items()}
    assert called(ascan.cummax, table(data)) == expected
    assert len(seen) == calls


@each_table
def test_across_a_table(table):
    x = table({"a": [1, None, None], "b": [0.5, 2, None]})
    assert called(ascan.cumsum, x, 1) == {"a": [1, None, None], "b": [1.5, 2, None]}
    assert as_arrow(ascan.sum(x, 1)).to_pylist() == [1.5, 2, None]
    assert ascan.sum(x, (0, 1)) == 3.5
    zones = {zone or "none": pa.array([1], pa.timestamp("ms", zone)) for zone in (None, "UTC")}
    with pytest.raises(TypeError, match="different time zones"):
        ascan.cummax(table(zones), 1)


@each_table
def test_a_second_operand(table):
    x, y = table({"a": [1.0, 2, 4], "b": [1.0, 0, None]}), [0.0, 2, 4]
    expected = {"a": [None, 1, 2], "b": [None, -1, None]}
    for other in (y, pa.array(y), pl.Series(y), np.array([y, y]).T, table({"a": y, "b": y})):
        result = ascan.rolling_cov(x, other, 2)
        assert as_arrow(result).to_pydict() == expected
    assert items(ascan.linrec(0.5, x), x) == {"a": [1, 2.5, 5.25], "b": [1, 0.5, None]}
    with pytest.raises(ValueError, match="y must have the input's columns"):
        ascan.rolling_cov(x, table({"b": y, "a": y}), 2)
    with pytest.raises(ValueError, match="does not fit 2 columns"):
        ascan.rolling_cov(x, np.ones((3, 3)), 2)


@each_frame
def test_named_keys_and_times_pass_through(table):
    data = {
        "k": ["u", "v", "u", "u"],
        "x": [1.0, 2, 4, 8],
        "t": [0.0, 1, 2, 9],
        "j": [0.0, 0, 0, 1],
    }
    x = table(data)
    for by in (("k", "j"), ["k", "j"]):
        assert called(ascan.rolling_sum, x, 5, by=by, times="t") == data | {"x": [1, 2, 5, 8]}
    summed = data | {"x": [1, 2, 5, 13], "t": [0, 1, 2, 11]}
    assert called(ascan.cumsum, x, by="k") == summed
    stream = ascan.Stream(ascan.cumsum)
    stream.push(x[:2], by="k")
    assert items(stream.push(x[2:], by="k"), x) == {k: v[2:] for k, v in summed.items()}
    stream = ascan.Stream(ascan.rolling_sum, window=5)
    stream.push(x[:2], by=["k", "j"], times="t")
    assert items(stream.push(x[2:], by=["k", "j"], times="t"), x)["x"] == [5, 8]
    with pytest.raises(ValueError, match="by names no column"):
        ascan.cumsum(x, by="absent")


def test_pandas_levels_are_names_too_but_a_column_wins():
    index = pd.MultiIndex.from_arrays([list("uvu"), [0, 0, 0]], names=["k", "j"])
    frame = pd.DataFrame({"x": [1, 2, 4], "j": [0, 1, 1]}, index)
    assert ascan.cumsum(frame["x"], by="k").tolist() == [1, 2, 5]
    assert ascan.cumsum(frame, by="j").to_dict("list") == {"x": [1, 2, 6], "j": [0, 1, 1]}


@each_table
def test_a_stream_takes_a_table_of_mixed_types(table):
    x, stream = table({"a": [1, None], "b": [0.5, 1]}), ascan.Stream(ascan.cumsum)
    stream.push(x)
    assert items(stream.push(x), x) == {"a": [2, None], "b": [2, 3]}
    with pytest.raises(TypeError, match="only numbers and times"):
        ascan.Stream(ascan.cumsum).push(table({"a": [Decimal("0.1")]}))


OTHERS = {
    "text": ["elm", "oak"],
    "bytes": [b"a", b""],
    "decimal": [Decimal("0.10"), Decimal("19.99")],
    "list": [[1, None], []],
    "struct": [{"a": 1}, {"a": None}],
    "time": [datetime.time(1), datetime.time(2)],
}


@each_column
@pytest.mark.parametrize("values", OTHERS.values(), ids=OTHERS)
def test_any_column_is_filled_and_counted(column, values):
    a, b = values
    x = column([None, a, None, None, b, None])
    assert as_arrow(ascan.ffill(x)).type == as_arrow(x).type
    assert called(ascan.ffill, x) == [None, a, a, a, b, b]
    assert called(ascan.ffill, x, limit=1, reverse=True) == [a, a, None, b, b, None]
    assert called(ascan.ffill, x, by=[0, 0, 1, 0, 1, 0]) == [None, a, None, a, b, a]
    assert called(ascan.cumcount, x) == [0, 1, 1, 1, 2, 2]
    with pytest.raises(TypeError, match="Stream"):
        ascan.Stream(ascan.ffill).push(x)


def test_a_frame_of_any_columns_is_filled_whole():
    words = [None, "elm", None]
    frame = pd.DataFrame({"str": words, "x": [1, np.nan, 2], "kind": pd.Categorical(words)})
    frame["month"] = pd.PeriodIndex([None, "2026-01", None], freq="M")
    frame["string"], frame["object"] = pd.array(words, "string[python]"), pd.array(words, object)
    frame.index = [5, 5, 1]
    pd.testing.assert_frame_equal(ascan.ffill(frame), frame.ffill())
    pd.testing.assert_series_equal(ascan.ffill(frame["kind"]), frame["kind"].ffill())
    kinds = {"text": pl.String, "kind": pl.Categorical, "enum": pl.Enum(["elm"])}
    polars = pl.DataFrame(dict.fromkeys(kinds, words), kinds)
    polars = polars.with_columns(wide=pl.Series([2**100, None, 1], dtype=pl.Int128), none=None)
    expected = polars.select(pl.all().forward_fill())
    assert_frame_equal(ascan.ffill(polars), expected)
    assert_frame_equal(polars.select(pl.all().ascan.ffill()), expected)
    coded = pa.array(words).dictionary_encode(null_encoding="encode")
    for column in (coded, pa.array(words, pa.string_view())):
        assert ascan.ffill(column).to_pylist() == [None, "elm", "elm"]
        assert ascan.ffill(column).type == column.type


@each_column
def test_decimals_are_exact(column):
    values = [Decimal("0.10"), None, Decimal("0.20"), Decimal("19.99")]
    x = column(values, pa.decimal128(4, 2))
    assert as_arrow(ascan.cumsum(x)).type == pa.decimal128(38, 2)
    assert called(ascan.cumsum, x) == [Decimal("0.10"), None, Decimal("0.30"), Decimal("20.29")]
    assert as_arrow(ascan.cummax(x)).type == pa.decimal128(4, 2)
    assert called(ascan.cummin, x, exclusive=True) == [None, None, *[Decimal("0.10")] * 2]
    assert called(ascan.cumargmax, x) == [0, None, 2, 3]
    assert called(ascan.cummean, x) == [0.1, None, (0.1 + 0.2) / 2, pytest.approx(20.29 / 3)]
    assert ascan.sum(x) == Decimal("20.29")
    with pytest.raises(np.exceptions.AxisError):
        ascan.cumsum(x, 1)
    with pytest.raises(ValueError, match=r"initial is 0\.001"):
        ascan.cumsum(x, initial=Decimal("0.001"))


@pytest.mark.parametrize("type", [pa.decimal32(5, 1), pa.decimal64(12, 1)], ids=str)
def test_narrow_decimals(type):
    x = pa.array([Decimal("-1.5"), None, Decimal("-2.5")], type)
    assert ascan.cummin(x) == x
    assert ascan.cumsum(x).to_pylist() == [Decimal("-1.5"), None, -4]


SIZES = st.sampled_from([10, 2**31, 2**63, 2**64, 2**96, 10**38 - 1])
DIGITS = SIZES.flatmap(lambda n: st.integers(-n, n) | st.sampled_from([-n, n, n - 1]))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.none() | DIGITS, st.booleans()), max_size=8), st.none() | DIGITS)
def test_decimals_of_any_size_follow_python(rows, start):
    with localcontext(Context(60)):
        values = [n if n is None else Decimal(n).scaleb(-3) for n, _ in rows]
        initial = None if start is None else Decimal(start).scaleb(-3)
        x, keys = pa.array(values, pa.decimal128(38, 3)), [key for _, key in rows]
        for function, step in [(ascan.cumsum, Decimal.__add__), (ascan.cummax, max)]:
            expected = running(step, values, keys, initial)
            if any(one and abs(one) >= 10**35 for one in expected):
                with pytest.raises(OverflowError, match="38 digits"):
                    function(x, by=keys, initial=initial)
            else:
                assert function(x, by=keys, initial=initial).to_pylist() == expected


@pytest.mark.parametrize("column", [pl.Series, pa.array, chunked])
def test_arithmetic_keeps_nulls(column):
    x = column([2**53 + 1, None, 4])
    assert called(ascan.add, x, 2) == [2**53 + 3, None, 6]
    assert called(ascan.subtract, x, column([1, 1, None])) == [2**53, None, None]
    assert items(ascan.divide(np.array([0, 1, 2]), x), x) == [0, None, 0.5]
    assert called(ascan.add, column([Decimal("0.1"), None]), Decimal("0.2")) == [
        Decimal("0.3"),
        None,
    ]
    assert ascan.sum(column([1, None])[1:]) is None


@each_table
def test_arithmetic_on_a_table(table):
    x = table({"a": [1, None], "b": [0.5, 2]})
    assert called(ascan.multiply, x, x) == {"a": [1, None], "b": [0.25, 4]}
    assert called(ascan.add, x, [10, 20]) == {"a": [11, None], "b": [20.5, 22]}
    assert called(ascan.add, x, x["b"]) == {"a": [1.5, None], "b": [1, 4]}


def test_the_libraries_own_types_serve_as_dtype():
    assert ascan.cumsum(pl.Series([1]), dtype=pl.Float32).dtype == pl.Float32
    assert ascan.cumsum(pa.array([1]), dtype=pa.int8()).type == pa.int8()
    assert ascan.sum(pl.DataFrame({"a": [1]}), dtype=pl.Float32).dtypes == [pl.Float32]
    with pytest.raises(TypeError, match="dtype cannot be String"):
        ascan.cumsum(pl.Series([1]), dtype=pl.String)


@pytest.mark.parametrize("column", [pl.Series, pa.array])
def test_errors(column):
    x = column([1.0, None])
    for call in (ascan.cumsum, ascan.sum, lambda x, out: ascan.add(x, 1, out)):
        with pytest.raises(TypeError, match="out cannot"):
            call(x, out=np.zeros(2))
    with pytest.raises(TypeError, match="out cannot"):
        ascan.cumsum(np.ones(2), out=x)
    with pytest.raises(TypeError, match=r"(?i)x has type string"):
        ascan.cumsum(column(["1"]))
    with pytest.raises(TypeError, match="complex128, which Arrow cannot hold"):
        ascan.cumsum(x, dtype=complex)
    with pytest.raises(ValueError, match="broadcast"):
        ascan.rolling_cov(x, column([1.0, None, 2]), 2)
    with pytest.raises(np.exceptions.AxisError):
        ascan.cumsum(x, 1)


def test_a_groupby_object_is_told_from_data():
    data = {"k": [0, 0, 1], "x": [1, 2, 3]}
    pandas, polars = pd.DataFrame(data).groupby("k"), pl.DataFrame(data).group_by("k")
    for grouped in (pandas, pandas["x"], polars, pa.table(data).group_by("k")):
        with pytest.raises(TypeError, match="pass `by=`"):
            ascan.cumsum(grouped)


def test_polars_durations():
    times = pl.Series("t", [datetime.datetime(2026, 3, 1, 0, m) for m in (0, 4, 8)])
    frame = pl.DataFrame({"x": [1.0, 2, 4], "t": times})
    assert ascan.rolling_sum(frame, "5m", times="t")["x"].to_list() == [1, 3, 6]
    assert ascan.rolling_sum(frame["x"], "1d", times=times).to_list() == [1, 3, 7]
    assert frame.select(pl.col("x").ascan.rolling_sum("5m", times="t"))["x"].to_list() == [1, 3, 6]
    with pytest.raises(ValueError, match="months"):
        ascan.rolling_sum(frame, "1mo", times="t")
    with pytest.raises(ValueError, match="24h"):
        ascan.rolling_sum(frame["x"], "1d", times=times.dt.replace_time_zone("Europe/Berlin"))


def test_an_expression_for_several_columns_is_several_keys():
    frame = pl.DataFrame({"x": [1, 2, 4, 8], "a": [0, 0, 0, 1], "b": list("uvuu")})
    x, a = pl.col("x"), pl.col("a")
    for by in (
        pl.col("a", "b"),
        pl.exclude("x"),
        [pl.col("^[ab]$")],
        (a, a % 2, "b"),
        pl.struct("a", "b"),
    ):
        assert frame.select(x.ascan.cumsum(by=by))["x"].to_list() == [1, 2, 5, 8]
    with pytest.raises(pl.exceptions.PolarsError):
        frame.select(x.ascan.cumsum(by=pl.selectors.date()))
    assert x.ascan.rolling_sum(2, by="b", times="a").meta.root_names() == ["x", "a", "b"]


@each_column
def test_windows_keep_integers_and_have_nulls_where_they_are_undefined(column):
    big = 1700000000000000001
    assert called(ascan.rolling_max, column([big]), 1) == [big]
    assert called(ascan.rolling_sum, column([big, None, 2]), 3, min_periods=1) == [
        big,
        big,
        big + 2,
    ]
    x, y = column([1, 1, 1, 2, 4]), column([1, 2, 3, 5, 4])
    assert called(ascan.rolling_corr, x, y, 2) == [None, None, None, 1, -1]


@each_column
def test_a_null_bound_is_a_null_element(column):
    result = called(ascan.bounded_cumsum, column([1, 1, 1]), upper=column([5, None, 1]), lower=1)
    assert result == [1, None, 1]


def test_a_null_beside_other_containers_is_a_mask():
    for upper in (pl.Series([5, None, 5]), pa.array([5, None, 5]), pd.array([5, None, 5])):
        assert ascan.bounded_cumsum(pd.Series([1, 1, 1]), upper=upper).tolist() == [1, pd.NA, 2]
        x = np.array([2**53 + 1, 1, 1])
        assert ascan.bounded_cumsum(x, lower=upper).tolist() == [2**53 + 1, None, 2**53 + 2]
    gates = pl.Series([0.5, None, 0.5])
    assert ascan.linrec(gates, pd.Series([1.0, 1, 1])).tolist() == [1, pd.NA, 1.5]


@each_column
def test_whole_decimals_do_not_pass_through_floats(column):
    big = 2**53 + 9
    x = column([Decimal(big + k) for k in range(3)], pa.decimal128(38, 0))
    assert called(ascan.cummax, x, dtype="int64") == [big, big + 1, big + 2]
    assert ascan.rolling_sum([1, 2, 3], 2, times=x).tolist() == [1, 3, 5]
    with pytest.raises(ValueError, match="round"):
        ascan.cumvar(x)


@pytest.mark.parametrize("column", [pl.Series, pa.array])
def test_arithmetic_loses_no_digits_or_zones(column):
    x = column([Decimal("0.15"), None])
    assert called(ascan.multiply, x, x) == [0.15 * 0.15, None]
    assert items(ascan.subtract(np.array([1, 2]), x), x) == [Decimal("0.85"), None]
    naive = datetime.datetime(2026, 1, 1)
    with pytest.raises(TypeError, match="time zone"):
        ascan.subtract(column([naive]), column([naive.replace(tzinfo=datetime.timezone.utc)]))


def test_arrows_encodings():
    def in_pandas(array):
        return pd.Series(pd.arrays.ArrowExtensionArray(array))

    assert ascan.ffill(pa.array([1, np.nan, None]).dictionary_encode()).to_pylist() == [1, 1, 1]
    coded = in_pandas(pa.array(["a", None]).dictionary_encode(null_encoding="encode"))
    assert ascan.cumcount(coded).tolist() == [1, 1]
    assert ascan.cumcount(coded.to_frame("k"))["k"].tolist() == [1, 1]
    assert ascan.ffill(in_pandas(pa.array(["a", None], pa.string_view()))).tolist() == ["a", "a"]
    with pytest.raises(TypeError, match="cannot reorder"):
        ascan.ffill(pa.RunEndEncodedArray.from_arrays([1, 3], ["a", None]))


def test_a_name_among_columns_of_several_levels():
    names = pd.MultiIndex.from_tuples([("k", ""), ("a", "x")])
    frame = pd.DataFrame([[1, 1], [1, 2]], columns=names)
    assert ascan.cumsum(frame, by="k").to_numpy().tolist() == [[1, 1], [1, 3]]
