"""The namespace `.ascan` of Polars, against the plain functions on masked arrays."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import ascan
import ascan.polars

SCANS = [name for name in ascan.__all__ if "cum" in name] + ["linrec", "ffill"]
METHODS = SCANS + [name for name in ascan.__all__ if name.startswith(("rolling_", "ewm_"))]
TYPES = [getattr(pl, f"{sign}Int{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)]
TYPES += [pl.Boolean, pl.Float16, pl.Float32, pl.Float64]
X = pl.col("x")


@pytest.fixture(scope="module")
def frame():
    """In three chunks, with nulls at their edges."""
    rng, rows = np.random.default_rng(0), 40
    columns = {
        "x": pl.Series(rng.uniform(1, 3, rows)).scatter([0, 6, 7, 8, 24, 39], None),
        "y": pl.Series(rng.uniform(0, 1, rows)).scatter([3, 25], None),
        "key": pl.Series(rng.choice(list("abc"), rows)).scatter([5, 30], None),
        "done": rng.random(rows) < 0.2,
        "t": rng.integers(0, 3, rows).cumsum(),
        "cap": rng.uniform(4, 9, rows),
    }
    whole = pl.DataFrame(columns)
    return pl.concat([whole[:7], whole[7:25], whole[25:]], rechunk=False)


def required(name):
    """The positional arguments and options that a method cannot do without."""
    args = ["y"] * name.endswith(("linrec", "cov", "corr", "slope")) + [3] * name.startswith(
        "rolling_"
    )
    options = {"halflife": 2} if name.startswith("ewm_") else {}
    return args, options | ({"q": 0.3} if name == "rolling_quantile" else {})


def method(column, name, spell=str, **options):
    args, needed = required(name)
    args = [spell(one) if isinstance(one, str) else one for one in args]
    options = {k: spell(v) if isinstance(v, str) and k != "nan" else v for k, v in options.items()}
    return getattr(column.ascan, name)(*args, **needed | options)


def masked(column):
    if column.dtype == pl.String:
        return column.to_numpy()
    return np.ma.array(column.fill_null(strategy="zero").to_numpy(), mask=column.is_null())


def plain(frame, name, **options):
    args, needed = required(name)
    args = [masked(frame[one]) if isinstance(one, str) else one for one in ["x", *args]]
    options = {
        k: masked(frame[v]) if isinstance(v, str) and k != "nan" else v for k, v in options.items()
    }
    y = getattr(ascan, name)(*(args[::-1] if name == "linrec" else args), **needed | options)
    return pl.Series("x", y.data).scatter(np.flatnonzero(np.ma.getmaskarray(y)), None)


def check(frame, names, **options):
    """On a Series, and on an expression with each engine and each spelling of a column."""
    expected = pl.DataFrame({name: plain(frame, name, **options) for name in names})
    for name in names:
        result = method(frame["x"], name, frame.get_column, **options)
        assert_series_equal(result, expected[name].alias("x"), check_exact=True)
    named = {name: method(X, name, **options) for name in names}
    assert_frame_equal(frame.select(**named), expected, check_exact=True)
    query = frame.lazy().select(**{name: method(X, name, pl.col, **options) for name in names})
    assert query.collect_schema() == expected.schema
    for engine in ("in-memory", "streaming"):
        assert_frame_equal(query.collect(engine=engine), expected, check_exact=True)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_method_has_the_declared_type(frame, dtype):
    check(frame[:12].with_columns(X.cast(dtype)), METHODS)


def test_segments_and_groups(frame):
    check(frame, METHODS, by="key")
    check(frame, METHODS, reset="done", reverse=True)
    check(frame, METHODS, offsets=[0, 9, 9, 40])


@pytest.mark.parametrize("rows", [slice(0), slice(1), slice(9, 23)], ids=["empty", "null", "full"])
def test_columns_that_are_empty_all_null_or_without_nulls(frame, rows):
    check(frame[rows], METHODS)
    check(frame[rows].with_columns(X.cast(pl.Int16)), METHODS, by="key")


def test_options(frame):
    narrow = frame.with_columns(X.cast(pl.Float32), pl.col("y").cast(pl.Float32))
    whole = frame.with_columns(X.cast(pl.UInt8))
    check(frame, ["rolling_mean", "rolling_cov", "ewm_mean", "ewm_corr"], times="t", by="key")
    check(frame, ["rolling_std"], center=True, min_periods=2, ddof=0)
    check(frame, ["ewm_var"], adjust=False, bias=True, ignore_na=True)
    check(frame, ["ffill"], limit=1)
    check(frame, ["cumsum", "linrec", "bounded_cumsum"], initial=5, exclusive=True)
    check(narrow, ["linrec", "rolling_cov", "ewm_cov"])
    check(narrow, ["cumsum", "cummean", "rolling_sum"], dtype=np.float64)
    for bounds in [{"upper": "cap"}, {"upper": "t"}, {"lower": -1}, {"lower": 0.5, "upper": 7}]:
        check(whole, ["bounded_cumsum"], **bounds)
    for nan in ("propagate", "skip", "keep"):
        check(frame.with_columns(X.replace(frame["x"][4], np.nan)), ["cumsum", "cummax"], nan=nan)


def test_arguments_may_be_computed_or_scalar():
    frame = pl.DataFrame({"x": [1.0, 2, None, 4, 8], "a": [0, 0, 1, 0, 0], "b": list("uvuuv")})
    for expression, expected in [
        (X.ascan.cumsum(by=("a", pl.col("b"))), [1, 2, None, 5, 10]),
        (X.ascan.cumsum(by=pl.col("b").cast(pl.Categorical)), [1, 2, None, 5, 10]),
        (X.ascan.cumsum(reset=pl.col("b") == "v"), [1, 2, None, 6, 8]),
        (X.ascan.linrec(0.5), [1, 2.5, None, 5.25, 10.625]),
        (X.ascan.linrec(a=pl.lit(0.5)), [1, 2.5, None, 5.25, 10.625]),
        (X.ascan.bounded_cumsum(upper=X.max()), [1, 3, None, 7, 8]),
        (X.ascan.rolling_cov(y=X, window=2), [None, 0.5, None, None, 8]),
        (X.ascan.ffill().ascan.cumsum(), [1, 3, 5, 9, 17]),
    ]:
        assert frame.select(expression).to_dict(as_series=False) == {"x": expected}
    assert frame["x"].ascan.cumsum(by=(frame["a"], frame["b"])).to_list() == [1, 2, None, 5, 10]
    both = frame.select(pl.col("x", "a").ascan.cumsum(by="b"))
    assert_frame_equal(both, frame.select(pl.col("x", "a").cum_sum().over("b")))


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_over_and_agg(frame, engine):
    # An index counts from the start of its group there, and of the column with `by`.
    names = [name for name in METHODS if not name.startswith("cumarg")]
    expected = pl.DataFrame({name: plain(frame, name, by="key", reset="done") for name in names})
    calls = {name: method(X, name, reset="done") for name in names}
    over = frame.lazy().select(**{name: call.over("key") for name, call in calls.items()})
    lists = frame.lazy().with_row_index().group_by("key").agg("index", **calls)
    for query in (over, lists):
        assert query.collect_schema() == query.collect(engine=engine).schema
    assert_frame_equal(over.collect(engine=engine), expected)
    flat = lists.collect(engine=engine).explode("index", *names, empty_as_null=False)
    assert_frame_equal(flat.sort("index").select(names), expected)
    singles = frame.lazy().group_by("cap", maintain_order=True).agg(X.ascan.cumsum())
    assert singles.collect(engine=engine)["x"].to_list() == [[x] for x in frame["x"]]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_query_is_not_cut_or_filtered_before_the_scan(engine):
    parts = [pl.LazyFrame({"x": np.arange(n, n + 110_000)}) for n in (0, 110_000)]
    totals = X.ascan.cumsum(reverse=True), X.cum_sum(reverse=True)
    for cut in (lambda q: q, lambda q: q.filter(X % 7 == 1), lambda q: q.head(3)):
        queries = [cut(pl.concat(parts).with_columns(total=total)) for total in totals]
        assert_frame_equal(*(query.collect(engine=engine) for query in queries))


@pytest.mark.parametrize(("dtype", "big"), [(pl.Int64, 2**53 + 1), (pl.UInt64, 2**63 + 1)])
def test_integers_never_pass_through_floats(dtype, big):
    frame = pl.DataFrame({"x": [big, None, 2]}, {"x": dtype})
    exact = frame["x"].drop_nulls().to_numpy().dtype
    for name, options, expected in [
        ("cumsum", {}, [big, None, big + 2]),
        ("cummax", {}, [big, None, big]),
        ("ffill", {}, [big, big, 2]),
        ("bounded_cumsum", {"upper": big + 1}, [big, None, big + 1]),
        ("rolling_sum", {"dtype": exact, "min_periods": 2}, [None, None, big + 2]),
    ]:
        for column in (X, frame["x"]):
            result = frame.select(method(column, name, **options))["x"]
            assert (result.dtype, result.to_list()) == (dtype, expected)
    keys = pl.Series([big, big - 1, None, big], dtype=dtype)
    assert pl.Series([1] * 4).ascan.cumsum(by=keys).to_list() == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "dtype",
    [pl.Datetime("ns", "Asia/Tokyo"), pl.Datetime("ms"), pl.Date, pl.Duration("us")],
    ids=str,
)
def test_times_keep_their_unit_and_zone(dtype):
    x = pl.Series("x", [None, 5, None, 3, 9]).cast(dtype)
    own = {"cummax": x.cum_max(), "cummin": x.cum_min(), "ffill": x.forward_fill()}
    own["cumcount"] = x.cum_count().cast(pl.Int64)
    own["cumargmax"] = pl.Series("x", [None, 1, None, 1, 4])
    if dtype == pl.Duration:
        own["cumsum"] = x.cum_sum()
    for name, expected in own.items():
        query = x.to_frame().lazy().select(method(X, name))
        assert query.collect_schema()["x"] == expected.dtype
        assert_series_equal(query.collect()["x"], expected)
        assert_series_equal(method(x, name), expected)


def test_a_window_counts_real_time_when_the_clocks_go_back():
    hours = pl.Series(np.datetime64("2026-10-24T23", "us") + np.arange(4) * np.timedelta64(1, "h"))
    zoned = hours.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    days = [date(2026, 1, day) for day in (1, 2, 4, 5)]
    frame = pl.DataFrame({"x": [1, 2, 4, 8], "t": zoned, "day": days})
    by_hour = frame.select(X.ascan.rolling_sum(timedelta(hours=2), times="t"))["x"]
    by_day = frame["x"].ascan.rolling_sum(np.timedelta64(2, "D"), times=frame["day"])
    assert (by_hour.to_list(), by_day.to_list()) == ([1, 3, 6, 12], [1, 3, 4, 12])


def test_anything_can_be_counted():
    frame = pl.DataFrame({"text": ["a", None, ""], "list": [[1], None, []], "null": [None] * 3})
    counts = frame.select(pl.all().ascan.cumcount())
    assert counts.rows() == [(1, 1, 0), (1, 1, 0), (2, 2, 0)]


def test_errors(frame):
    frame = frame.with_columns(gappy=pl.col("y") > 0.5, late=-pl.col("t"))
    for error, message, column, name, options in [
        (TypeError, "(?i)string|text", "key", "cumsum", {}),
        (TypeError, "axis", "x", "cumsum", {"axis": 0}),
        (TypeError, "out", "x", "cumsum", {"out": np.empty(40)}),
        (TypeError, "revers", "x", "cumsum", {"revers": True}),
        (ValueError, "nan", "x", "cumsum", {"nan": "skp"}),
        (ValueError, "reset", "x", "cumsum", {"reset": "gappy"}),
        (ValueError, "times", "x", "rolling_sum", {"times": "late"}),
        (ValueError, "min_periods", "x", "rolling_sum", {"min_periods": 4}),
    ]:
        with pytest.raises(error, match=message):
            method(frame[column], name, frame.get_column, **options)
        with pytest.raises(error, match=message):
            frame.select(method(pl.col(column), name, **options))
    with pytest.raises(pl.exceptions.ColumnNotFoundError, match="absent"):
        frame.select(X.ascan.cumsum(by="absent"))
    with pytest.raises(TypeError, match="by"):
        frame["x"].ascan.cumsum(by="key")
    with pytest.raises(ValueError, match=r"by|keys"):
        frame["x"].ascan.cumsum(by=frame["key"][:5])


def test_initial_and_the_column_agree_on_having_a_zone():
    start = datetime(2020, 1, 3)
    column = pl.Series([start]).dt.replace_time_zone("Asia/Tokyo")
    with pytest.raises(TypeError, match="time zone"):
        column.ascan.cummax(initial=start)
    first = pl.col("t").ascan.cummax(initial=pl.col("t").first())
    assert column.to_frame("t").select(first)["t"].equals(column)
    assert column.to_frame("t").clear().select(first).is_empty()
