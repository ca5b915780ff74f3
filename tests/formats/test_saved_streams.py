"""Streams that earlier releases pickled open and go on. Fixtures are never remade.

A fixture is a dict from the name of a case to the pickle of its stream after the first `cut` rows.
"""

import datetime
import enum
import itertools
import pickle
import zoneinfo
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from oracles.groups import assert_is_the_loop, grouped
from oracles.scans import ARG_SCANS
from oracles.windows import arity, assert_right

import ascan

FIXTURES = Path(__file__).parents[1] / "fixtures"
LENGTH = 8240
KEYS = {
    "plain": None,
    "integers": np.arange(LENGTH) % 3 - 1,
    "text": np.array(["a", None, "b"], object)[np.arange(LENGTH) % 3],
    "pairs": (np.arange(LENGTH).astype("M8[D]")[np.arange(LENGTH) % 3], np.zeros(LENGTH)),
}


class Case(NamedTuple):
    name: str
    dtype: str
    keys: str
    cut: int = 13
    options: tuple[tuple[str, Any], ...] = ()
    has_resets: bool = False

    def __str__(self):
        return " ".join(map(str, self))


def version_1():
    types = {
        "cumsum": "f8 i2 c16 m8[s]",
        "cumprod": "f4 u8 c8",
        "cummax": "f8 i1 u8 M8[s]",
        "cummin": "f2 i8 u8 m8[s]",
        "cumargmax": "f8 i4 u8 M8[s]",
        "cumargmin": "f8 i4 u8 M8[s]",
        "logcumsumexp": "f8",
        "linrec": "f8 c16",
        "ffill": "f8 c16 M8[s]",
        "cumcount": "f8",
        "cummean": "f8",
        "cumvar": "f8",
        "cumstd": "f4",
        "bounded_cumsum": "f8 i8 u8",
    }
    own = {"ffill": (("limit", 1),), "cumvar": (("ddof", 0),), "bounded_cumsum": (("upper", 9),)}
    for name, listed in types.items():
        for dtype in listed.split():
            for keys in ("plain", "integers"):
                yield Case(name, dtype, keys, options=own.get(name, ()))
    exclusive = (("exclusive", True), ("initial", 5), ("nan", "keep"))
    for keys in KEYS:
        yield Case("cumsum", "f8", keys, options=exclusive, has_resets=True)
    yield Case("cumsum", "f8", "plain", 8203)
    yield Case("cummax", "f8", "plain", 8203, (("nan", "skip"),), has_resets=True)
    yield Case("cumsum", "i8", "text", 0, (("initial", 7), ("dtype", "f4")))


def data(case):
    """Small integers, whose sums and products are exact in any order."""
    x = (np.arange(2 * LENGTH).reshape(-1, 2) ** 2 % 7).astype(np.int64)
    x = (1 + (x == 0) * (np.arange(LENGTH) < 40)[:, None] if case.name == "cumprod" else x).astype(
        case.dtype
    )
    if x.dtype.kind in "fcM" and (
        case.name in ("ffill", "cumcount") or "nan" in dict(case.options)
    ):
        x[12::11] = x[13::11] = "NaT" if x.dtype.kind == "M" else np.nan
    return x


def frame(case, rows):
    by = KEYS[case.keys]
    by = by if by is None else tuple(one[rows] for one in by) if type(by) is tuple else by[rows]
    return {"by": by, "reset": (np.arange(LENGTH) % 10 == 9)[rows] if case.has_resets else None}


def push(case, stream, rows):
    gate = [0.5] if case.name == "linrec" else []
    return stream.push(*gate, data(case)[rows], **frame(case, rows))


@pytest.mark.parametrize("case", list(version_1()), ids=str)
def test_version_1(case):
    stream = load("streams-1.pickle", case)
    assert type(stream) is ascan.Stream
    end = case.cut + 30
    actual, x = push(case, stream, slice(case.cut, end)), data(case)[:end]
    options = dict(case.options) | {"reset": frame(case, slice(end))["reset"]}
    options |= {"a": 0.5} if case.name == "linrec" else {}
    codes = np.arange(end) % (1 if case.keys == "plain" else 3)
    if x.dtype.kind in "mM":  # the oracles know times only as numbers
        assert case.name in ARG_SCANS or actual.dtype == x.dtype
        x, actual = (
            np.where(one != one, np.nan, one.view("i8")) if one.dtype.kind in "mM" else one
            for one in (x, actual)
        )
    assert_is_the_loop(case.name, actual, grouped(case.name, x, 0, codes, **options)[case.cut :])


def test_a_stream_that_was_saved_with_a_unit_goes_on_with_plain_numbers():
    stream = ascan.Stream(ascan.cumsum)
    stream.push([1.0, 2.0])
    stream.__setstate__(stream.__getstate__() | {"unit": "m"})
    assert stream.push([4.0]).tolist() == [7]


def version_2():
    moments = ["mean", "var", "std", "cov", "corr"]
    span = np.timedelta64(4, "s")
    for family, kinds, counted, timed in [
        ("rolling", [*moments, "sum", "min", "max"], ("window", 5), ("window", span)),
        ("ewm", moments, ("alpha", 0.25), ("halflife", span)),
    ]:
        for kind, keys in itertools.product(kinds, ("plain", "integers")):
            for rate in (counted, timed):
                yield Case(f"{family}_{kind}", "f8", keys, options=(rate, ("min_periods", 2)))
        for keys in KEYS:
            options = (counted, ("exclusive", True), ("min_periods", 1))
            yield Case(f"{family}_mean", "i2", keys, options=options, has_resets=True)
    for dtype in ("i8", "u8"):
        yield Case(
            "rolling_max",
            dtype,
            "plain",
            options=(("window", 5), ("min_periods", 1), ("dtype", dtype)),
        )


def statistic_arguments(case, rows):
    x = data(case)
    if x.dtype.kind == "f":
        x[12::11, 0] = np.nan
    arguments = frame(case, rows)
    if case.has_resets:
        arguments["reset"] = np.stack(
            [arguments["reset"], ~arguments["reset"] & (x[rows, 1] == 4)], 1
        )
    if isinstance(case.options[0][1], np.timedelta64):
        arguments["times"] = (np.arange(LENGTH) * 2 // 3).astype("M8[s]")[rows]
    return [x[rows], x[rows, ::-1]][: arity(case.name)], arguments


def exclusive_weights():
    """Row 12, the last before the cut, has the time of row 13."""
    options = (("halflife", np.timedelta64(4, "s")), ("exclusive", True))
    for kind, keys in itertools.product(["mean", "std", "cov"], ("plain", "integers")):
        yield Case(f"ewm_{kind}", "f8", keys, options=options)


def load(fixture, case):
    return pickle.loads(pickle.loads((FIXTURES / fixture).read_bytes())[str(case)])


@pytest.mark.parametrize(
    ("version", "case"),
    [*((2, case) for case in version_2()), *((3, case) for case in exclusive_weights())],
    ids=str,
)
def test_statistics(version, case):
    stream = load(f"streams-{version}.pickle", case)
    operands, arguments = statistic_arguments(case, slice(case.cut, case.cut + 20))
    actual = stream.push(*operands, **arguments)
    operands, arguments = statistic_arguments(case, slice(case.cut + 20))
    options = dict(case.options) | arguments
    whole = getattr(ascan, case.name)(*operands, axis=0, **options)
    whole[case.cut :] = actual
    options["by"] = None if case.keys == "plain" else np.arange(len(whole)) % 3
    assert_right(case.name, whole, *operands, **options)


@pytest.mark.parametrize("case", list(exclusive_weights()), ids=str)
def test_exclusive_weights_of_version_2_count_all_their_rows_as_earlier(case):
    stream = load("streams-2-changed.pickle", case)
    operands, arguments = statistic_arguments(case, slice(case.cut + 20))
    # All three keys come again at the time of their latest rows.
    arguments["times"][10:16] = arguments["times"][12]
    later = {name: one if one is None else one[case.cut :] for name, one in arguments.items()}
    actual = stream.push(*(one[case.cut :] for one in operands), **later)

    function, options = getattr(ascan, case.name), dict(case.options) | {"axis": 0}
    expected = function(*operands, **arguments, **options)[case.cut :]
    before = {name: one if one is None else one[: case.cut] for name, one in arguments.items()}
    options["exclusive"] = False
    latest = function(*(one[: case.cut] for one in operands), **before, **options)
    expected[:3] = latest[-1] if case.keys == "plain" else latest[-3:]
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(("fixture", "dtype"), [("2-changed", "f8"), ("3", "i8")])
def test_a_stream_of_nullable_integers_keeps_its_type(fixture, dtype):
    """Each has had the masked array [5, 2**53 + 1], and has a window of 2."""
    actual = load(f"streams-{fixture}.pickle", "nullable rolling_max").push(np.ma.array([1, 2]))
    np.testing.assert_array_equal(actual, np.array([2**53 + 1, 2], dtype), strict=True)


@pytest.mark.parametrize("by", [None, [1, 2, 1]], ids=str)
def test_a_damaged_tail_is_a_value_error(by):
    stream = ascan.Stream(ascan.rolling_sum, window=2)
    stream.push(np.ones((3, 2)), by=by, times=[1, 2, 2])
    good = stream.__getstate__()
    changes = [{"times_type": "int8"}, {"times_type": "str"}, {"section": (3,)}]
    for field in ("state", "tail_flags", "tail_times", "tail_lengths"):
        changes += [{field: one} for one in (good[field][1:], good[field].astype("f8"), None)]
    changes += [{"tail_lengths": good["tail_lengths"] * one} for one in (0, -1, 2**61)]
    for change in changes:
        with pytest.raises(ValueError, match="damaged"):
            ascan.Stream.__new__(ascan.Stream).__setstate__(good | change)


def test_a_policy_that_is_a_member_of_an_enum_is_saved_as_its_text():
    class Policy(str, enum.Enum):
        SKIP = "skip"

    stream = pickle.loads(pickle.dumps(ascan.Stream(ascan.cumsum, nan=Policy.SKIP)))
    assert stream.push([1, np.nan, 2]).tolist() == [1, 1, 3]


def test_keys_of_version_2_that_python_compares_in_its_own_way():
    zone = zoneinfo.ZoneInfo("America/New_York")
    t0, t1 = (datetime.datetime(2025, 11, 2, 1, tzinfo=zone, fold=fold) for fold in (0, 1))
    stream = ascan.Stream(ascan.cumsum)
    stream.push([1, 2, 4], by=["a", "b", "c"])
    stream.__setstate__(stream.__getstate__() | {"version": 2, "keys": [t0, t1, object()]})
    assert stream.push([8, 8], by=[t1, t0]).tolist() == [10, 9]
    assert stream.carry["<object 2>"] == 4


def test_a_variance_of_version_2_goes_on_rounding_large_integers():
    stream = ascan.Stream(ascan.cumvar)
    stream.push([2**60])
    stream.__setstate__(stream.__getstate__() | {"version": 2})
    assert stream.push([2**60 + 257]).tolist() == [256**2 / 2]


def added_in_version_3():
    """Each scan with its options, and the type of its data."""
    counted, timed = {"window": 5, "min_periods": 2}, {"window": 4.5, "closed": "both"}
    for keys in ("plain", "text"):
        for name, dtype, options in [
            ("rolling_quantile", "f4", counted | {"q": 0.3, "interpolation": "nearest"}),
            ("rolling_median", "f8", timed),
            ("rolling_rank", "u8", counted | {"method": "min"}),
            ("rolling_argmax", "i2", timed | {"dtype": "i4"}),
            ("rolling_kurt", "f8", counted),
            ("rolling_count", "f4", timed),
            ("rolling_mean", "f8", counted | {"weights": (1, 2, 0, 4, 5)}),
            ("ewm_sum", "f8", {"halflife": 4.5}),
            ("shift", "M8[s]", {"periods": 3}),
            ("diff", "u1", {"periods": 2}),
        ]:
            yield Case(name, dtype, keys, options=tuple(options.items()))


def rows_of_version_3(case, rows):
    is_timed = 4.5 in dict(case.options).values()
    times = {"times": (np.arange(LENGTH) * 2 // 3)[rows]} if is_timed else {}
    return data(case)[rows], frame(case, rows) | times


@pytest.mark.parametrize("case", list(added_in_version_3()), ids=str)
def test_the_scans_that_version_3_added(case):
    """The single calls have their own oracles."""
    x, along = rows_of_version_3(case, slice(case.cut, 40))
    actual = load("streams-3-added.pickle", case).push(x, **along)
    x, along = rows_of_version_3(case, slice(40))
    whole = getattr(ascan, case.name)(x, axis=0, **dict(case.options), **along)
    np.testing.assert_array_equal(actual, whole[case.cut :], strict=True)
