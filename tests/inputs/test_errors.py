"""Bad arguments get the documented error, and `out` stays untouched."""

import numpy as np
import pytest
from numpy.exceptions import AxisError
from oracles.scans import ARG_SCANS, SCANS
from support import THROUGH_NUMPY

import ascan

ALL = SCANS + ARG_SCANS


def assert_refused(error, name, x, *args, out=None, **options):
    """The call fails with no `out`, unless one is given, and leaves an `out` as it was."""
    scan = getattr(ascan, name)
    if out is None:
        with pytest.raises(error):
            scan(x, *args, **options)
        if name in ARG_SCANS:
            return
        out = np.full(np.shape(x), 7, options.get("dtype", np.asarray(x).dtype))
    before = np.array(out)
    with pytest.raises(error):
        scan(x, *args, out=out, **options)
    np.testing.assert_array_equal(out, before)


@pytest.mark.parametrize("shape", [(2, 3), (0, 3), (3, 0)], ids=str)
@pytest.mark.parametrize("axis", [2, -3, 64, np.array([2]), 2**31 - 1], ids=repr)
@pytest.mark.parametrize("name", ALL)
def test_axis_out_of_range(name, axis, shape):
    assert_refused(AxisError, name, np.ones(shape), axis)


@pytest.mark.parametrize("name", ALL)
def test_a_huge_axis_does_not_wrap_into_range(name):
    for axis in (2**32, -(2**31), 2**64, np.uint64(2**64 - 1)):
        assert_refused(AxisError, name, np.ones((2, 3)), axis)


@pytest.mark.parametrize("name", ALL)
def test_axis_out_of_range_for_scalars_and_types_through_numpy(name):
    assert_refused(AxisError, name, 1.0, 1)
    if name in SCANS:
        assert_refused(AxisError, name, np.ones((0, 3), "g"), 2)


@pytest.mark.parametrize(
    "axis",
    [0.0, np.float32(1), True, np.False_, "0", (0, 1), *map(np.array, ([0, 1], [1.0], [True], []))],
    ids=repr,
)
@pytest.mark.parametrize("name", ALL)
def test_axis_of_the_wrong_type(name, axis):
    assert_refused(TypeError, name, np.ones((2, 3)), axis)
    assert_refused(TypeError, name, np.ones((0, 3)), axis)


@pytest.mark.parametrize(
    "x",
    [
        None,
        "abc",
        ["1", "2"],
        [b"1"],
        np.array([], "U1"),
        np.array(["1"], np.dtypes.StringDType()),
        np.zeros(2, "f4,i4"),
        np.zeros(2, "V2"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("name", ALL)
def test_strings_records_and_none(name, x):
    with pytest.raises(TypeError):
        getattr(ascan, name)(x)
    if name in SCANS:
        assert_refused(TypeError, name, x, out=np.full(np.size(x), 7.0))
        assert_refused(TypeError, name, x, dtype="f8", out=np.full(np.size(x), 7.0))


@pytest.mark.parametrize("dtype", ["U3", "S3", "f4,i4", "no such type"])
@pytest.mark.parametrize("name", SCANS)
def test_a_dtype_that_is_no_number(name, dtype):
    with pytest.raises(TypeError):
        getattr(ascan, name)(np.ones(3), dtype=dtype)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", ["cummax", "cummin", "logcumsumexp", *ARG_SCANS])
def test_complex_numbers_have_no_order(name, dtype):
    assert_refused(TypeError, name, np.ones(3, dtype))
    assert_refused(TypeError, name, np.ones(0, dtype))
    assert_refused(TypeError, name, np.ones(3), dtype=dtype)


@pytest.mark.parametrize("dtype", ["f8", "g"])
@pytest.mark.parametrize("name", SCANS)
def test_out_of_the_wrong_shape(name, dtype):
    x = np.ones((2, 3), dtype)
    for axis, shape in [(0, (3, 2)), (0, (6,)), (0, (1, 2, 3)), (1, (2, 4)), (None, (2, 3))]:
        assert_refused(ValueError, name, x, axis, out=np.full(shape, 7, dtype))
    assert_refused(ValueError, name, x[:1], 1, out=np.full((2, 3), 7, dtype))
    assert_refused(ValueError, name, x[:0], 0, out=np.full((0, 2), 7, dtype))
    assert_refused(ValueError, "cumsum", x, 1, include_initial=True, out=np.full((2, 3), 7, dtype))


@pytest.mark.parametrize("dtype", ["f8", "g"])
@pytest.mark.parametrize("name", SCANS)
def test_out_that_cannot_be_written(name, dtype):
    x, out = np.ones(3, dtype), np.full(3, 7, dtype)
    out.flags.writeable = False
    assert_refused(ValueError, name, x, out=out)
    assert_refused(ValueError, name, out, out=out)
    assert_refused(ValueError, name, x[:0], out=out[:0])
    assert_refused(TypeError, name, x, out=[7.0] * 3)


@pytest.mark.parametrize(
    ("source", "target"),
    [("f8", "i8"), ("f2", "?"), ("c8", "f8"), ("i4", "u8"), ("i8", "?"), ("g", "i8")],
)
@pytest.mark.parametrize("name", SCANS)
def test_out_of_another_kind(name, source, target):
    assert_refused(TypeError, name, np.ones(3, source), out=np.zeros(3, target))
    assert_refused(TypeError, name, np.ones(0, source), out=np.zeros(0, target))


@pytest.mark.parametrize(
    "options", [{"exclusive": True}, {"reset": [0, 1, 0]}, {"offsets": [0, 3]}], ids=str
)
@pytest.mark.parametrize("name", SCANS)
def test_what_include_initial_does_not_go_with(name, options):
    assert_refused(ValueError, name, np.ones(3), include_initial=True, **options)
    assert_refused(ValueError, name, np.ones(3), include_initial=True, out=np.zeros(4), **options)


@pytest.mark.parametrize(
    ("dtype", "initial"),
    [
        *(("i8", v) for v in (0.5, np.nan, np.inf, 2**63, 2.0**63, -(2**63) - 1, 10**400, 1j)),
        *(("u8", v) for v in (-1, np.int64(-1), 2**64, 2.0**64)),
        *(("i1", v) for v in (128, -129, [1, 300], np.uint8(200))),
        ("i8", np.uint64(2**63)),
        ("i8", [1, 1.5]),
        ("?", 2),
    ],
    ids=lambda value: repr(value)[:24],
)
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin"])
def test_initial_that_an_integer_result_cannot_hold(name, dtype, initial):
    assert_refused(ValueError, name, np.ones((2, 3), dtype), 1, dtype=dtype, initial=initial)


@pytest.mark.parametrize("name", SCANS)
def test_initial_of_the_wrong_shape(name):
    for axis, shape in [(0, (2,)), (1, (3,)), (1, (2, 3)), (1, (2, 1)), (None, (6,))]:
        assert_refused(ValueError, name, np.ones((2, 3)), axis, initial=np.ones(shape))
    assert_refused(ValueError, name, np.ones((0, 3)), 0, initial=np.ones(2))


@pytest.mark.parametrize("initial", [1j, "1"])
@pytest.mark.parametrize("name", SCANS)
def test_initial_that_is_no_real_number(name, initial):
    assert_refused((TypeError, ValueError), name, np.ones(3), initial=initial)


@pytest.mark.parametrize("mode", ["omit", "SKIP", ""])
@pytest.mark.parametrize("name", ALL)
def test_unknown_nan_mode(name, mode):
    for x in (np.ones(3), np.ones(0), np.ones(3, int)):
        assert_refused(ValueError, name, x, nan=mode)


@pytest.mark.parametrize("dtype", THROUGH_NUMPY, ids=str)
@pytest.mark.parametrize("name", SCANS)
def test_options_that_types_through_numpy_lack(name, dtype):
    x = np.array([1, 2, 3], dtype)
    lacking = [{"initial": x[0]}, {"reset": [0, 1, 0]}, {"offsets": [0, 3]}]
    if name not in ("cumsum", "cumprod"):
        lacking += [{"exclusive": True}, {"include_initial": True}]
    for options in lacking:
        assert_refused(TypeError, name, x, **options)


@pytest.mark.parametrize(
    ("name", "dtype"), [("cumsum", "M8[D]"), ("cumprod", "m8[s]"), ("logcumsumexp", "m8[s]")]
)
def test_what_numpy_cannot_do_either(name, dtype):
    assert_refused(TypeError, name, np.array([1, 2, 3], dtype))
    assert_refused(TypeError, name, np.array([1, 2, 3], dtype), exclusive=True)


@pytest.mark.parametrize("name", ALL)
def test_options_are_keyword_only(name):
    positional = (0, True) if name in ARG_SCANS else (0, None, None, True)
    with pytest.raises(TypeError):
        getattr(ascan, name)(np.ones(3), *positional)


@pytest.mark.parametrize("name", ALL)
def test_ragged_lists(name):
    with pytest.raises(ValueError, match="inhomogeneous"):
        getattr(ascan, name)([[1, 2], [3]])
