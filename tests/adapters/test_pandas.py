"""Series and frames, against pandas' own methods and plain loops."""

import operator

import numpy as np
import pandas as pd
import pytest

import ascan
from ascan._arrays import scans

NA = pd.NA
SCANS = ["cumsum", "cumprod", "cummax", "cummin"]
NULLABLE = ["Int64", "UInt64", "Float32", "int64[pyarrow]", "double[pyarrow]"]


def assert_same(actual, expected):
    check = pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal
    check(actual, expected, check_exact=True)
    assert actual.attrs == expected.attrs


def sample(types, rows=6, holes=True):
    """A frame with named axes, attributes and repeated labels."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 5, (rows, len(types)))).astype(dict(enumerate(types)))
    for i, dtype in enumerate(types):
        if holes and (dtype in NULLABLE or dtype.startswith("float")):
            frame.iloc[i % rows, i] = None
    frame.index = pd.date_range("2020", periods=rows, name="day")
    frame.columns = pd.Index([f"c{i // 2}" for i in range(len(types))], name="field")
    frame.attrs["units"] = "mm"
    return frame


def recur(a, b, state=0.0, reset=(False,) * 6):
    return [state := (0 if r else p * state) + q for p, q, r in zip(a, b, reset, strict=True)]


@pytest.mark.parametrize("name", SCANS)
def test_each_column_keeps_its_type_and_labels(name):
    frame = sample(["float32", "int64", *NULLABLE, "float32", "uint64", "Int64"])
    scan = getattr(ascan, name)
    expected = getattr(frame, name)()
    for axis in (None, 0, "index", -2):
        assert_same(scan(frame, axis, nan="keep"), expected)
    for i in range(frame.shape[1]):
        assert_same(scan(frame.iloc[:, i], nan="keep"), expected.iloc[:, i])


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", object])
def test_missing_values_neither_spread_nor_round(dtype):
    x = pd.Series([2**53, NA, 1, 2], dtype=dtype)
    assert_same(ascan.cumsum(x), pd.Series([2**53, NA, 2**53 + 1, 2**53 + 3], dtype=dtype))
    assert ascan.cumsum(pd.DataFrame({"x": x, "y": 0.5})).x[2] == 2**53 + 1
    assert ascan.sum(x) == 2**53 + 3
    assert ascan.sum(x[1:2]) is NA


@pytest.mark.parametrize(
    ("given", "integer", "real"),
    [("boolean", "Int64", "Float64"), ("bool[pyarrow]", "int64[pyarrow]", "double[pyarrow]")],
)
def test_a_result_of_another_type_is_stored_alike(given, integer, real):
    x = pd.Series([False, NA, True], dtype=given)
    assert_same(ascan.cummax(x), x)
    assert_same(ascan.cumsum(x, reverse=True), pd.Series([1, NA, 1], dtype=integer))
    assert_same(ascan.cumargmax(x), pd.Series([0, NA, 2], dtype=integer))
    assert_same(ascan.cumargmin(x), pd.Series([0, NA, 0], dtype=integer))
    assert_same(ascan.linrec(x, [2.0, 3, 4]), pd.Series([2, NA, 6], dtype=real))
    assert_same(ascan.logcumsumexp(x[:2]), pd.Series([0, NA], dtype=real))
    with pytest.raises(TypeError, match="cannot hold"):
        ascan.cumsum(x, dtype=complex)


@pytest.mark.parametrize(
    ("types", "common"),
    [
        (["float32"] * 3, "float32"),
        (["int8", "float32", "int64"], "float64"),
        (["Int64", "int8", "Int64"], "Int64"),
        (["int64[pyarrow]", "double[pyarrow]"], "double[pyarrow]"),
    ],
)
def test_rows_are_taken_in_the_common_type(types, common):
    frame = sample(types)
    expected = frame.astype(common).T.cumsum().T
    expected.index = frame.index
    assert_same(ascan.cumsum(frame, "columns", nan="keep"), expected)


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize(
    "types", [["float64"] * 3, ["int8", "float64", "int8"], ["Int64", "int64"], NULLABLE[-1:] * 2]
)
def test_reductions(name, types):
    frame = sample(types, holes="float64" not in types)
    reduce, own = getattr(ascan, name), getattr(pd.DataFrame, name)
    assert_same(reduce(frame), own(frame))
    assert_same(reduce(frame, "columns"), own(frame, axis=1))
    assert reduce(frame, ("index", 1)) == getattr(own(frame), name)()
    assert reduce(frame.iloc[:, 0]) == own(frame).iloc[0]
    assert_same(reduce(frame, ()).astype("Float64"), frame.astype("Float64"))


def test_labelled_options_reach_each_column():
    frame = sample(["float64", "int64", "float32", "float64"], holes=False)
    initial = pd.Series([1, 2, 3, 4], frame.columns)
    along = pd.Series([0, 0, 1, 0, 0, 1], frame.index, dtype="boolean")
    for reset in (frame > 3, along, along.tolist()):
        flags = np.broadcast_to(np.array(reset, bool).T, (4, 6))
        for a in (frame / 4, frame.iloc[:, 0] / 4, initial / 4, 0.5):
            gates = np.broadcast_to(np.reshape(a, (6, 1)) if np.shape(a) == (6,) else a, (6, 4)).T
            result = ascan.linrec(a, frame, initial=initial, reset=reset)
            for i, b in enumerate(frame.to_numpy().T):
                assert result.iloc[:, i].tolist() == recur(gates[i], b, i + 1, flags[i])
    starts = frame.iloc[:, 1]
    assert_same(ascan.cumsum(frame, 1, initial=starts), frame.cumsum(axis=1).add(starts, axis=0))
    assert_same(ascan.cumsum(frame, offsets=range(7)), frame)


@pytest.mark.parametrize(
    "dtype", ["M8[ms]", "datetime64[us, Asia/Tokyo]", "timestamp[s, tz=Asia/Tokyo][pyarrow]"]
)
def test_instants(dtype):
    x = pd.Series(pd.to_datetime(["2020-03-01", "2020-01-01", "2020-07-01"], utc=True))
    x = (x.dt.tz_convert(None) if dtype == "M8[ms]" else x).astype(dtype)
    expected = x[[0, 0, 2]].reset_index(drop=True)
    assert_same(ascan.cummax(x), expected)
    assert_same(ascan.cummax(x.to_frame()), expected.to_frame())
    assert ascan.cumargmin(x).tolist() == [0, 1, 1]
    for call in (ascan.cumsum, ascan.sum):
        with pytest.raises(TypeError):
            call(x)


def test_durations_and_nat():
    x = pd.Series(pd.to_timedelta([1, 2, None, 4], "s"))
    for name in ("cumsum", "cummax", "cummin"):
        assert_same(getattr(ascan, name)(x), getattr(x, name)(skipna=False))
    assert ascan.sum(x) is pd.NaT
    assert ascan.sum(x[:2]) == pd.Timedelta(3, "s")
    arrow = "duration[s][pyarrow]"
    assert_same(ascan.cumsum(x.astype(arrow)), x.cumsum().astype(arrow))
    assert_same(ascan.cumsum(x, nan="keep"), x.cumsum())


def test_empty():
    frame = sample(["float64", "Int64"])
    for empty in (frame.iloc[:0], frame.iloc[:, :0], frame.iloc[:0, 1]):
        assert_same(ascan.cumsum(empty), empty)
    assert ascan.prod(frame.iloc[:0]).tolist() == [1, 1]


@pytest.mark.parametrize("types", [["float64"], ["Int64"], ["float64", "int64"]])
def test_one_call_for_each_type(types, monkeypatch):
    calls, scan = [], scans._scan
    monkeypatch.setattr(scans, "_scan", lambda *args: calls.append(args) or scan(*args))
    ascan.cumsum(sample(types * 20))
    assert [inputs[0].shape for _, inputs, *_ in calls] == [(6, 20)] * len(types)


@pytest.mark.parametrize("dtype", ["int64", "Int64"])
def test_the_result_is_its_own(dtype):
    frame = sample([dtype] * 2)
    result = ascan.cumsum(frame)
    result.iloc[:2] = 0
    result.index.name = result.attrs["units"] = None
    assert_same(frame, sample([dtype] * 2))


def test_stream():
    frame = sample(["Int64"] * 3)
    for x in (frame, frame.iloc[:, 0]):
        stream = ascan.Stream(ascan.cumsum)
        assert_same(pd.concat([stream.push(x[:2]), stream.push(x[2:])]), x.cumsum())
    stream = ascan.Stream(ascan.cumsum)
    with pytest.raises(TypeError, match="differ in type"):
        stream.push(sample(["int64", "float64"]))
    assert stream.carry is None


def test_arithmetic_aligns():
    x = sample(["Int64"]).iloc[:, 0]
    operators = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv"}
    for name, method in operators.items():
        for a, b in [(x, x[:1:-1]), (2, x.to_frame()), (np.arange(6), x)]:
            assert_same(getattr(ascan, name)(a, b), getattr(operator, method)(a, b))


def test_errors():
    frame = sample(["float64", "Int64", "float64"])
    x = frame.iloc[:, 1]
    for error, message, call in [
        (ValueError, "include_initial", lambda: ascan.cumsum(x, include_initial=True)),
        (ValueError, "'index' or 'columns'", lambda: ascan.cumsum(frame, "day")),
        (np.exceptions.AxisError, "out of bounds", lambda: ascan.cumsum(x, "columns")),
        (ValueError, "labels of reset", lambda: ascan.cumsum(x, reset=x[::-1])),
        (ValueError, "labels of reset", lambda: ascan.cumsum(frame, reset=frame.iloc[:, ::-1])),
        (ValueError, "labels of initial", lambda: ascan.cumsum(frame, initial=x[:3])),
        (ValueError, "labels of a", lambda: ascan.linrec(x[::-1], frame)),
        (ValueError, "reset must not have masked", lambda: ascan.cumsum(x, reset=x > 1)),
        (ValueError, "initial has shape", lambda: ascan.cumsum(frame, initial=[1, 2, 3, 4])),
        (ValueError, r"a\[:, None\]", lambda: ascan.linrec(np.ones(3), frame)),
        (ValueError, "a has no labels", lambda: ascan.linrec(np.ones(3), x[:1])),
        (TypeError, "out cannot", lambda: ascan.cumsum(x, out=np.empty(6))),
        (TypeError, "out cannot", lambda: ascan.sum(np.ones((6, 2)), 1, out=x)),
        (TypeError, "bfloat16", lambda: ascan.cumsum(frame, dtype=ascan.bfloat16)),
        (TypeError, "keepdims", lambda: ascan.sum(frame, keepdims=True)),
        (TypeError, "cannot take dtype", lambda: ascan.add(x, x, dtype=float)),
        (TypeError, "type category", lambda: ascan.cummax(x.astype("category"))),
        (TypeError, "type string", lambda: ascan.cumsum(x.astype("string"))),
        (TypeError, "combined", lambda: ascan.cumsum(frame.assign(t=pd.Timedelta(1)), 1)),
    ]:
        with pytest.raises(error, match=message):
            call()
