"""Keys are equal when their values are: in one call, from push to push, and whatever holds them."""

import copy
import datetime
import enum
import os
import pickle
import tracemalloc
import uuid
from collections import deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import assert_same_bits, kernel_of, run_python, running_on
from torch.fx.experimental.proxy_tensor import make_fx

import ascan
from ascan import Groups, Stream
from ascan._inputs.groups import as_codes
from ascan._ops.kernel import Frame

NAN, UTC = float("nan"), datetime.timezone.utc
# The two passes of one hour, which Python's `==` calls equal.
T0 = datetime.datetime(2025, 11, 2, 1, tzinfo=ZoneInfo("America/New_York"))
T1 = T0.replace(fold=1)
Pair = namedtuple("Pair", "left right")
Side = enum.Enum("Side", "BUY SELL")


def objects(items):
    return np.fromiter(items, object, len(items))


def counts(labels):
    return [labels[: at + 1].count(label) for at, label in enumerate(labels)]


def saved(value):
    return pickle.loads(pickle.dumps(value))


# Each row spells one value.
SPELLINGS = [
    [None, NAN, np.float32(NAN), pd.NA, pd.NaT, np.datetime64("NaT"), np.timedelta64("NaT")],
    [0, -0.0, False, Decimal("-0.00"), 0j],
    [5, 5.0, np.uint8(5), Decimal("5.0"), Fraction(5), 5 + 0j, np.longdouble(5), pa.scalar(5)],
    [0.5, np.float16(0.5), Decimal("0.50"), Fraction(1, 2), np.longdouble(0.5)],
    [0.1],
    [Decimal("0.1"), Fraction(1, 10)],
    [2**53, 2.0**53],
    [2**53 + 1, np.int64(2**53 + 1), Decimal(2**53 + 1)],
    [2**70, 2.0**70, Decimal(2**70), np.longdouble(2**70)],
    [np.inf, Decimal("inf"), np.longdouble("inf")],
    [1 + 2j, np.complex64(1 + 2j), np.clongdouble(1 + 2j)],
    ["5", np.str_("5"), pa.scalar("5")],
    [""],
    [b"5", np.bytes_(b"5")],
    [T0, T0.astimezone(UTC), pd.Timestamp(T0), np.datetime64("2025-11-02T05")],
    [T1, T1.astimezone(ZoneInfo("Asia/Tokyo")), pd.Timestamp(T1), pa.scalar(T1)],
    [pd.Timestamp(T1) + pd.Timedelta(1), np.datetime64("2025-11-02T06:00:00.000000001")],
    [datetime.date(2026, 2, 1), datetime.datetime(2026, 2, 1), np.datetime64("2026-02")],
    [np.timedelta64(5, "ns"), pd.Timedelta(5)],
    [np.timedelta64(12, "M"), np.timedelta64(1, "Y")],
    [datetime.timedelta(minutes=1), np.timedelta64(60, "s"), pd.Timedelta("1min")],
    [("a", None), ("a", NAN), ("a", pd.NA), Pair("a", pd.NaT)],
    [("a", (T0, 1)), ("a", (pd.Timestamp(T0), 1.0))],
    [("a", (T1, 1)), Pair("a", Pair(T1.astimezone(UTC), True))],
    [frozenset([1, None]), frozenset([1.0, NAN])],
    [Side.BUY],
    [uuid.UUID(int=5), pa.scalar(uuid.UUID(int=5).bytes, pa.uuid())],
]
SPELT = [(label, key) for label, row in enumerate(SPELLINGS) for key in row]
SPELT += [(0, key) for key in (Decimal("sNaN"), complex(NAN, 1), np.ma.masked, pa.scalar(None))]


@pytest.mark.parametrize("holder", [list, objects, deque])
def test_every_spelling_in_one_call(holder):
    labels, keys = zip(*SPELT, strict=True)
    assert Groups(holder(keys)).codes.tolist() == [*labels]


def test_a_duration_is_not_its_count():
    keys = [5, np.timedelta64(5, "M"), np.timedelta64(5, "ns")]
    stream = Stream(ascan.cumsum)
    assert [stream.push([1], by=[key])[0] for key in keys] == [1, 1, 1]
    assert len(Groups(keys)) == 3


def test_a_known_object_is_not_examined_again():
    class Ticker(str):
        __hash__, checks = str.__hash__, 0

        def __eq__(self, other):
            Ticker.checks += self is other
            return str.__eq__(self, other)

    assert len(Groups([Ticker(letter) for letter in "ab" * 50])) == 2
    assert Ticker.checks == 2


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(SPELT), max_size=9), min_size=1, max_size=5))
def test_pushes_and_chunks_group_as_one_call_does(pushes):
    rows = [row for push in pushes for row in push]
    expected, keys = counts([label for label, _ in rows]), [key for _, key in rows]
    ones = np.ones(len(rows), int)
    assert ascan.cumsum(ones, by=keys).tolist() == expected
    stream, pushed = Stream(ascan.cumsum), []
    for push in pushes:
        pushed += stream.push(ones[: len(push)], by=[key for _, key in push]).tolist()
        stream = saved(stream)
    assert pushed == expected
    assert len(stream.carry or ()) == len({label for label, _ in rows})
    sizes = (tuple(map(len, pushes)),)
    x, by = da.from_array(ones, sizes), da.from_array(objects(keys), sizes, name=False)
    for lazy in ascan.cumsum(x, by=by), ascan.rolling_sum(x, 50, min_periods=1, by=by):
        assert lazy.compute(scheduler="sync").tolist() == expected


def chunked(values, dtype=None):
    return pa.chunked_array([values[:2], [], values[2:]], dtype or pa.array(values).type)


def dictionaries(values, dtype=None):
    """Each chunk has its own, with a null in it."""
    chunks = chunked(values, dtype).chunks
    return pa.chunked_array([one.dictionary_encode(null_encoding="encode") for one in chunks])


def arrow_types(*types):
    return [lambda values, dtype=dtype: chunked(values, dtype) for dtype in types]


def masked(values):
    filler = next(value for value in values if value is not None)
    data = [filler if value is None else value for value in values]
    return np.ma.array(data, mask=[value is None for value in values])


ANYWHERE = [
    list,
    objects,
    masked,
    chunked,
    dictionaries,
    pl.Series,
    lambda values: pd.Series(values, dtype=object),
    lambda values: pd.arrays.ArrowExtensionArray(chunked(values)),
    lambda values: pd.arrays.ArrowExtensionArray(dictionaries(values)),
    lambda values: xr.DataArray(objects(values)),
]
ZONED = pa.timestamp("ns", "Asia/Tokyo")
HOLDERS = {
    "integers": (
        [2**53, 2**53 + 1],
        [
            lambda values: pd.array(values, "Int64"),
            lambda values: pd.Categorical(objects(values), [7, 2**53 + 1, 2**53]),
            lambda values: pl.Series(values, dtype=pl.Int128),
            lambda values: pl.Series(values, dtype=pl.UInt64),
            lambda values: pc.run_end_encode(pa.array(values)),
            lambda values: pa.array(values).dictionary_encode(),
        ],
    ),
    "bools": (
        [False, True],
        [
            lambda values: pd.array(values, "boolean"),
            lambda _: pa.array([0, 1, None, 0, None, 2], pa.bool8()),
        ],
    ),
    "floats": (
        [0.0, 1.5],
        [
            lambda values: pd.array(values, "Float32"),
            lambda values: pd.arrays.SparseArray(np.array(values, float)),
            lambda values: pa.array([-0.0, 1.5, NAN, 0.0, None, 1.5]),
            lambda values: pa.array([-0.0, 1.5, NAN, 0.0, None, 1.5]).dictionary_encode(),
            lambda values: pl.Series([-0.0, 1.5, NAN, 0.0, None, 1.5]),
            lambda values: pd.arrays.FloatingArray(np.array(values, float), np.arange(6) == 2),
            lambda values: np.ma.array(np.array(values, complex), mask=np.arange(6) == 2),
        ],
    ),
    "text": (
        ["", "longer than a view's twelve bytes"],
        [
            *arrow_types(pa.string_view(), pa.large_string()),
            pd.Series,
            pd.Categorical,
            lambda values: pd.array(values, "string[python]"),
            lambda values: pl.Series(values, dtype=pl.Categorical),
            lambda values: pl.Series(values, dtype=pl.Enum(["x", values[1], values[0]])),
            lambda values: pl.Series(values, dtype=pl.Object),
            lambda values: pa.chunked_array(pl.Series(values, dtype=pl.Categorical)),
            lambda values: pa.json_(pa.string_view()).wrap_array(chunked(values, pa.string_view())),
            lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
        ],
    ),
    "bytes": ([b"", b"a"], arrow_types(pa.binary_view())),
    "decimals": (
        [Decimal("1.10"), Decimal("2.00")],
        arrow_types(pa.decimal32(5, 2), pa.decimal64(12, 3), pa.decimal256(50, 2)),
    ),
    "instants": (
        [T0, T1],
        [
            *arrow_types(ZONED),
            lambda values: pd.Series(chunked(values, ZONED).to_pandas()),
            lambda values: chunked(values, ZONED).to_pandas().astype("category"),
        ],
    ),
    "dates": ([datetime.date(1, 1, 1), datetime.date(2026, 1, 1)], arrow_types(pa.date64())),
    "durations": ([datetime.timedelta(0), datetime.timedelta(1)], [pd.TimedeltaIndex]),
    "times of day": ([datetime.time(0), datetime.time(1)], arrow_types(pa.time32("s"))),
}


def assert_holders_agree(columns):
    """Each has the keys a, b, missing, a, missing, b."""
    stream = Stream(ascan.cumsum)
    for turn, column in enumerate(columns):
        for groups in Groups(column), saved(Groups(column, column)):
            assert groups.codes.tolist() == [0, 1, 2, 0, 2, 1], turn
        assert not len(Groups(column[:0]))
        assert len(Groups(column[2:3])) == 1
        pushed = stream.push(np.ones(6, int), by=column) - 2 * turn
        assert pushed.tolist() == [1, 1, 1, 2, 2, 2], turn
        stream = saved(stream)
    assert None in stream.carry


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_key_means_the_same_in_every_column(kind):
    (a, b), holders = HOLDERS[kind]
    assert_holders_agree([holder([a, b, None, a, None, b]) for holder in ANYWHERE + holders])


def test_times_of_day_keep_their_nanoseconds():
    ticks = [1, 2, None, 1, None, 2]
    arrow = chunked(ticks, pa.time64("ns"))
    columns = [
        arrow,
        dictionaries(ticks, arrow.type),
        pd.Series(arrow, dtype="time64[ns][pyarrow]"),
    ]
    assert_holders_agree([*columns, pl.Series(ticks).cast(pl.Time), list(arrow)])


def test_uuids():
    keys = [None if n is None else uuid.UUID(int=n) for n in (1, 2, None, 1, None, 2)]
    arrow = pa.uuid().wrap_array(chunked([key and key.bytes for key in keys], pa.binary(16)))
    assert_holders_agree([keys, arrow, pd.arrays.ArrowExtensionArray(arrow)])


@pytest.mark.parametrize("known", [1, 2**53, "a", T0], ids=str)
def test_missing_parts_are_alike(known):
    other = known + 1 if type(known) is int else T1 if known is T0 else "b"
    parts = [None, known, None, None, other]
    level = pd.Index([pd.Timestamp(known), other] if known is T0 else [known, other])
    index = pd.MultiIndex([["a"], level], [[0] * 5, [-1, 0, -1, -1, 1]])
    tuples = [("a", NAN * 1 if part is None else part) for part in parts]
    stream = Stream(ascan.cumsum)
    for keys in index, tuples, pd.Series(tuples), (["a"] * 5, parts):
        assert ascan.cumsum([1] * 5, by=keys).tolist() == [1, 1, 2, 3, 1]
    for keys in index, tuples:
        stream.push([1] * 5, by=keys)
    assert [*stream.carry.values()] == [6, 2, 2]


def test_a_stream_gives_zoned_keys_in_utc():
    stream = Stream(ascan.cumsum)
    stream.push([1, 2], by=[T0, T1])
    assert saved(stream).carry == {T0.astimezone(UTC): 1, T1.astimezone(UTC): 2}
    stream.drop([T1])
    assert stream.carry == {T0.astimezone(UTC): 1}


@pytest.mark.parametrize(
    "key", [torch.tensor(0), np.array(0), object(), (1, torch.tensor(0)), {}, (1, [2])], ids=type
)
def test_what_has_no_value_is_refused(key):
    for keys in [key, key], objects([1, key]), pd.Series(objects([key, 1])):
        for scan in ascan.cumsum, Stream(ascan.cumsum).push:
            with pytest.raises(TypeError, match=r"^by "):
                scan([1, 1], by=keys)


@pytest.mark.filterwarnings("ignore")
def test_a_tracer_never_keeps_old_keys():
    x, keys, others = torch.ones(4), torch.tensor([0, 1, 0, 1]), torch.tensor([0, 0, 0, 1])

    def scan(x, keys):
        return ascan.cumsum(x, by=Groups(keys))

    for trace in (
        make_fx(scan),
        make_fx(scan, tracing_mode="fake"),
        make_fx(scan, pre_dispatch=True),
        lambda *inputs: torch.jit.trace(scan, inputs),
    ):
        with pytest.raises(TypeError, match="constant of the traced graph"):
            trace(x, keys)
    compiled = torch.compile(scan, backend="eager")
    assert [compiled(x, one).tolist() for one in (keys, others)] == [[1, 1, 2, 2], [1, 2, 3, 1]]
    fixed = Groups(keys)
    assert make_fx(lambda x: ascan.cumsum(x, by=fixed))(x)(2 * x).tolist() == [2, 2, 4, 4]


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_list_of_series_is_a_tuple_of_them(series):
    by, ones = [series([*"aaba"]), series([1, 2, 1, 1])], np.ones(4)
    for x in ones, pd.Series(ones), torch.ones(4), da.ones(4, chunks=3):
        assert np.asarray(ascan.cumsum(x, by=by)).tolist() == [1, 1, 1, 2]
    stream = Stream(ascan.cumsum)
    stream.push(ones, by=by)
    assert stream.push(ones, by=tuple(by)).tolist() == [3, 2, 2, 4]
    stream.drop(by)
    assert stream.carry == {}


def test_a_list_of_series_has_its_labels_checked():
    x = pd.Series([1, 2])
    with pytest.raises(ValueError, match="labels of by"):
        ascan.cumsum(x, by=[x, x[::-1]])


def test_a_push_does_not_read_unused_categories(monkeypatch):
    names = [f"name {k}" for k in range(20_000)]
    polars = pl.Series([names[5], None, names[-1]], dtype=pl.Enum(names))
    columns = polars, pa.chunked_array(polars), pd.Categorical(polars.to_list(), names)
    monkeypatch.setattr(pl.Enum, "__init__", lambda *_: pytest.fail("made the Enum's dtype"))
    stream = Stream(ascan.cumsum)
    stream.push([0, 0, 0], by=columns[1])
    for column in columns:
        tracemalloc.start()
        stream.push([1, 2, 3], by=column)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < len(names)
    assert stream.carry == {names[5]: 3, None: 6, names[-1]: 9}


# What a Groups keeps, and threads


def test_windows_sort_the_rows_once_for_each_direction():
    groups, x = Groups(np.arange(99) % 7), np.ones(99)
    for one in groups, copy.copy(groups), saved(groups):
        for reverse in False, True:
            kernel, frame = (
                kernel_of("rolling_sum", window=3, reverse=reverse),
                Frame(by=as_codes(one)),
            )
            reuses = [kernel.explain([x], frame)[1]["reuses_order"] for _ in range(2)]
            assert reuses == [False, True]


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs /proc")
@pytest.mark.skipif(not ascan.info()["openmp"], reason="built without OpenMP")
def test_only_unsorted_keys_that_repeat_are_worth_threads():
    script = """
import os, ascan, numpy as np
ascan.set_num_threads(2)
rows, before = np.arange(2**20), len(os.listdir("/proc/self/task"))
for keys in (rows // 999, -rows // 999, rows ^ 1, rows % 500):
    ascan.Groups(keys)
    print(len(os.listdir("/proc/self/task")) - before)
"""
    assert run_python(script).split() == ["0", "0", "0", "1"]


def test_threads_share_a_groups():
    rng = np.random.default_rng(0)
    x, keys = rng.random(50_000), rng.integers(0, 99, 50_000)
    expected = [ascan.rolling_mean(x, 5, by=keys, reverse=way) for way in (False, True)]
    with ThreadPoolExecutor(4) as pool:
        for groups in (Groups(keys) for _ in range(5)):
            calls = [
                pool.submit(ascan.rolling_mean, x, 5, by=groups, reverse=bool(turn % 2))
                for turn in range(8)
            ]
            for turn, call in enumerate(calls):
                assert_same_bits(call.result(), expected[turn % 2])


@settings(max_examples=40)
@given(
    st.integers(0, 2**32),
    st.sampled_from([1, 4, 500, 30_000]),
    st.sampled_from([1, 3, 40, 700]),
    st.sampled_from(["i2", "i8", ">u8", "f8"]),
)
def test_threads_and_sorted_keys_do_not_change_the_codes(seed, count, streak, dtype):
    rng = np.random.default_rng(seed)
    keys = rng.integers(0, count, rng.integers(1, 200_000) // streak + 1)
    keys = [keys, np.sort(keys), np.sort(keys)[::-1], np.r_[np.sort(keys), 0]][seed % 4]
    keys = keys.repeat(rng.integers(1, 2 * streak, len(keys))).astype(dtype)
    expected = pd.factorize(keys.astype(int))[0]
    with running_on(threads=1 + seed % 5):
        groups = Groups(keys)
    assert_array_equal(groups.codes, expected)
    stream = Stream(ascan.cumcount)
    stream.push(keys, by=groups)
    assert stream.carry == pd.Series(keys.astype(int)).value_counts().to_dict()
