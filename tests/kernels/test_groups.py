"""Scans with `by=`: the loop's bits for each group, whatever the keys and the layout."""

import copy
import datetime
import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from oracles.groups import EVERY_SCAN, assert_is_the_loop, draw, grouped, operands, takes
from oracles.loops import ORACLES, assert_same, draw_case, pick
from oracles.scans import peak_bytes
from support import ISAS, NATIVE, THROUGH_NUMPY, assert_same_bits, kernel_of, running_on

import ascan
from ascan import Groups, _core
from ascan._ops.kernel import Codes, Frame


def call(name, x, axis, **options):
    arguments, options = operands(name, x, options)
    with np.errstate(all="ignore"):
        return getattr(ascan, name)(*arguments, axis, **options)


@settings(max_examples=50)
@given(st.integers(0, 2**32), st.sampled_from(NATIVE))
@pytest.mark.parametrize("name", EVERY_SCAN)
def test_each_group_is_the_loop(name, seed, dtype):
    rng, dtype = np.random.default_rng(seed), dtype if takes(name, dtype) else np.dtype(float)
    shape, axis = pick(rng, ((37,), 0), ((29, 3), 0), ((5, 33), 1), ((2, 9, 11), 1), ((9, 2), 1))
    by = rng.integers(-2, pick(rng, -1, 2, 20), shape[axis])
    x, options = draw(name, rng, shape, axis, dtype)
    with running_on(pick(rng, *ISAS), pick(rng, None, 3)):
        actual = call(name, pick(rng, x, np.asfortranarray(x)), axis, by=by, **options)
    assert_is_the_loop(name, actual, grouped(name, x, axis, by, **options))


@pytest.mark.parametrize("name", EVERY_SCAN)
def test_long_lines_have_the_same_bits_in_any_layout(name, isa):
    rng = np.random.default_rng(0)
    for by in (rng.integers(0, 7, 4500), rng.integers(0, 9999, 4500), np.arange(4500) // 100):
        x, options = draw(name, rng, (4500, 9), 0)
        options = {k: v for k, v in options.items() if np.ndim(v) == 0} | {"by": by}
        options |= {"a": 0.75} if name == "linrec" else {}
        expected = np.stack([call(name, line, 0, **options) for line in x.T], 1)
        with running_on(threads=3):
            assert_same_bits(call(name, x, 0, **options), expected)
            assert_same_bits(call(name, x.T.copy(), 1, **options).T, expected)
    assert_is_the_loop(name, expected[:, 0], grouped(name, x[:, 0], 0, **options))


@pytest.mark.parametrize("name", ORACLES)
def test_masked_arrays(name):
    rng = np.random.default_rng(0)
    for _ in range(5):
        x, options = draw_case(name, rng, (30, 2), 0, masked=True)
        options = {k: v for k, v in options.items() if k not in ("offsets", "include_initial")}
        by = rng.integers(0, 3, 30)
        actual = call(name, x, 0, by=by, **options)
        for rows in (np.flatnonzero(by == key) for key in range(3)):
            own = {
                k: v[rows] if k != "initial" and np.shape(v)[:1] == (30,) else v
                for k, v in options.items()
            }
            assert_same(actual[rows], call(name, x[rows], 0, **own))


def test_a_complex_product_is_the_unfused_loop(isa):
    x = np.random.default_rng(0).standard_normal((50, 2)) @ [1, 1j]
    expected = itertools.accumulate(
        x.tolist(),
        lambda h, z: complex(h.real * z.real - h.imag * z.imag, h.real * z.imag + h.imag * z.real),
    )
    assert_same_bits(ascan.cumprod(x, by=[0] * 50), [*expected])


def test_zeros_keep_their_signs():
    x, by = np.array([-0.0, -0.0, -0.0]), [0, 1, 0]
    assert_same_bits(ascan.cumsum(x, by=by), x)
    assert_same_bits(ascan.cumsum(x, by=by, exclusive=True), [0.0, 0.0, -0.0])


@pytest.mark.parametrize("spoiler", [1e17, np.inf])
def test_no_group_touches_another(spoiler):
    result = ascan.cumsum([spoiler, 1, 2, 1, 3, 1], by=[0, 1, 0, 1, 0, 1])
    assert result.tolist() == [spoiler, 1, spoiler, 2, spoiler, 3]


def test_times():
    x, by = np.array([3, "NaT", 1, 5, 2, "NaT"], "m8[s]"), [0, 1, 0, 1, 0, 0]
    for name, options, expected in [
        ("cumsum", {"nan": "keep"}, [3, "NaT", 4, 5, 6, "NaT"]),
        ("cummin", {}, [3, "NaT", 1, "NaT", 1, "NaT"]),
        ("cummax", {"nan": "skip", "exclusive": True}, ["NaT", "NaT", 3, "NaT", 3, 3]),
        ("ffill", {}, [3, "NaT", 1, 5, 2, 2]),
    ]:
        assert_array_equal(
            call(name, x, 0, by=by, **options), np.array(expected, x.dtype), strict=True
        )
    assert ascan.cumargmax(x, by=by).tolist() == [0, 1, 0, 1, 0, 5]
    assert ascan.cumargmin(x, by=by, nan="skip").tolist() == [0, 1, 2, 3, 2, 2]
    large = np.full(2, 2**62, "m8[s]")
    assert_array_equal(ascan.cumsum(large, by=[0, 1]), large)
    with pytest.raises(OverflowError):
        ascan.cumsum(large, by=[0, 0])


@pytest.mark.parametrize("groups", [2, 5000])
@pytest.mark.parametrize("lines", [1, 6])
def test_faults_are_those_of_results(groups, lines, isa):
    by = np.arange(9000) % groups
    x = np.ones((9000, lines))
    x[[0, 1], -1] = 1e308
    with np.errstate(all="raise"):
        expected = ascan.cumsum(x, 0, by=by)
        x[groups * (8999 // groups), -1] = 1e308  # the last of its group
        assert_same_bits(ascan.cumsum(x, 0, by=by, exclusive=True)[-1, 0], expected[-1, 0] - 1)
        with pytest.raises(FloatingPointError, match="overflow"):
            ascan.cumsum(x, 0, by=by)
    with pytest.warns(RuntimeWarning, match="overflow"):
        result = ascan.cumsum(x, 0, by=by)
    assert_same_bits(result[1::groups], expected[1::groups])
    stream = ascan.Stream(ascan.cumsum, exclusive=True)
    stream.push([1e308, 1e308], by=[0, 0])
    stream.push([1.0], by=[1])
    with pytest.warns(RuntimeWarning, match="overflow"):
        stream.push([1.0], by=[0])


def test_in_place():
    x = np.arange(9000.0)
    expected = ascan.cumsum(x, by=x % 3)
    assert_same_bits(ascan.cumsum(x, by=x % 3, out=x), expected)
    keys = np.array([1, 1, 2])
    assert ascan.cumsum(keys, by=keys, out=keys).tolist() == [1, 2, 2]


def test_many_lines_use_the_lanes_and_the_threads():
    codes, x = Groups(np.arange(4096) % 50).codes, np.ones((4096, 256))
    _core.set_threads(2)
    try:
        for lines, axis in [(x, 0), (x.T.copy(), 1)]:
            engine, facts = kernel_of("cumsum").explain([lines], Frame(axis, by=Codes(codes, 50)))
            assert (engine, facts["team"]) == ("step", 2)
            assert dict(facts)["lines"] >= 4
    finally:
        _core.set_threads(0)


# Keys

NAN, DAY = float("nan"), datetime.date(2026, 1, 1)
KEYS = [
    np.array([7, -1, 7, 3], "i1"),
    np.array([2**64 - 1, 2**64 - 2, 2**64 - 1, 0], ">u8"),
    (2**60 + np.array([0, 9, 1, 9, 0, 9, 2]))[::2],
    [2**63, -1, 2**63, 2**63 + 1],
    [10**30, 10**30 + 1, 10**30, 0],
    [1, "1", 1.0, None],
    np.array([0.0, 1.5, -0.0, np.inf], "f2"),
    np.array([NAN, 5e-324, -NAN, 0]),
    np.array([1, 2, 1, 1 + np.finfo("g").eps], "g"),
    np.array(["NaT", 2**60, "NaT", 2**60 + 1], "m8[ns]"),
    np.array(["a", "ab", "a", ""]),
    np.array([b"a", b"b", b"a", b"c"]),
    np.array([None, "a", None, "b"], np.dtypes.StringDType(na_object=None)),
    np.array([None, DAY, NAN, (1, 2)], object),
    np.ma.array([1, 1, 2, 2], mask=[1, 0, 1, 0]),
    np.ma.array([NAN, 1, 2, 2], mask=[0, 0, 1, 0]),
    (np.array([True, True, True, False]), ["a", "b", "a", "a"]),
    (Groups([0, 0, 0, 1]), [5, 6, 5, 6], [None] * 4),
]


@pytest.mark.parametrize("keys", KEYS, ids=lambda keys: " ".join(repr(keys).split())[:40])
def test_kinds_of_keys(keys):
    groups = Groups(keys)
    assert (len(groups), groups.codes.tolist()) == (3, [0, 1, 0, 2])
    assert ascan.cumsum([1, 2, 3, 4], by=keys).tolist() == [1, 2, 4, 4]
    stream = ascan.Stream(ascan.cumsum)
    stream.push([1, 2, 3, 4], by=groups)
    stream = pickle.loads(pickle.dumps(stream))
    assert stream.push([1, 1, 1, 1], by=keys).tolist() == [5, 3, 6, 5]
    stream.drop(keys)
    assert stream.carry == {}


@pytest.mark.parametrize("spacing", [1, 2**32, 10**9, 2**44, 832040, 2971215073])
def test_evenly_spaced_keys(spacing):
    """A table that crowded them would take minutes."""
    keys = np.arange(300_000) * spacing
    assert_array_equal(Groups(np.tile(keys, 2)).codes, np.tile(np.arange(300_000), 2))


def test_keys_that_all_hash_alike():
    inverse = pow(0x9E3779B97F4A7C15, -1, 2**64)
    keys = np.arange(10**6, dtype=np.uint64) * np.uint64(inverse)
    assert_array_equal(Groups(keys).codes, np.arange(10**6))


def test_groups_are_fixed():
    keys = np.array([5, 6, 5])
    groups = Groups(keys)
    keys[:] = 0
    for one in (groups, copy.deepcopy(groups), pickle.loads(pickle.dumps(groups))):
        with pytest.raises(ValueError, match="read-only"):
            one.codes[0] = 1
        stream = ascan.Stream(ascan.cumcount)
        stream.push(keys, by=one)
        assert stream.carry == {5: 2, 6: 1}
    assert ascan.cumcount(groups.codes, by=groups, exclusive=True).tolist() == [0, 0, 1]


def test_nothing_to_group():
    assert len(Groups([])) == len(Groups([], np.zeros(0))) == 0
    assert ascan.cumsum(np.ones((0, 2)), 0, by=[]).shape == (0, 2)
    assert ascan.cumsum(np.ones((0, 2)), 1, by=[1, 2]).shape == (0, 2)


@pytest.mark.unsanitized
def test_extra_memory():
    length = 2**18
    x, out, keys = np.ones(length), np.ones(length), np.arange(length) % 9
    for by in (keys, keys.astype("U1"), (keys, keys, keys)):
        assert peak_bytes(lambda by=by: ascan.cumsum(x, out=out, by=by)) <= 16 * length + 2**17


@pytest.mark.parametrize(
    ("error", "message", "options"),
    [
        (ValueError, "by has length 1, but the axis has length 3", {"by": [0]}),
        (ValueError, "by must be 1-D", {"by": np.zeros((3, 1))}),
        (ValueError, "by must be 1-D", {"by": 0}),
        (ValueError, "by must be 1-D", {"by": (0, 1, 0)}),
        (ValueError, "as a tuple", {"by": [np.zeros(3)] * 3}),
        (ValueError, "at least one", {"by": ()}),
        (ValueError, "different lengths", {"by": ([0, 1, 2], [0])}),
        (TypeError, "can be hashed", {"by": [[0], [1], [2]]}),
        (TypeError, "only beside an xarray", {"by": "abc"}),
        (TypeError, "by is a set", {"by": {1, 2, 3}}),
        (ValueError, "by cannot be used with offsets", {"by": [0] * 3, "offsets": [0, 3]}),
        (ValueError, "with include_initial", {"by": [0] * 3, "include_initial": True}),
        (ValueError, "by needs an axis", {"by": [0] * 6, "axis": None}),
        *((TypeError, "cannot take by", {"by": [0] * 3, "dtype": t}) for t in THROUGH_NUMPY),
    ],
)
def test_errors(error, message, options):
    out = np.full((3, 2), math.pi)
    with pytest.raises(error, match=message):
        ascan.cumsum(np.ones((3, 2)), **{"axis": 0, "out": out, **options})
    assert (out == math.pi).all()
