"""linrec against a plain loop, exact arithmetic, SciPy and pandas."""

from decimal import Decimal, localcontext
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles.scans import (
    BFLOAT16,
    arrangements,
    assert_matches,
    exact_data,
    linrec_loop,
    peak_bytes,
    rough_data,
    round_once,
    sprinkle,
    widen,
)
from scipy import signal
from support import COMPLEXES, REALS, TILE, assert_same_bits, running_on

from ascan import Stream, linrec

LONG = 2 * TILE + 37
EPS = np.finfo(float).eps
inf, nan = np.inf, np.nan


def exact_operands(shape, dtype=float, axis=0):
    """Gates and terms whose recurrence is the same in any order of operations."""
    return exact_data("cumprod", shape, dtype, axis, 1), exact_data("cumsum", shape, dtype, axis, 2)


def rough_operands(shape, dtype=float):
    """Gates near 1, so that the distant past still counts, and terms that round."""
    return rough_data("cumprod", shape, dtype, 1), rough_data("cumsum", shape, dtype, 2)


def in_each_arrangement(a, b, **options):
    """Yields the result for one line, computed alone, as a row and as a column."""
    gates = arrangements(a) if np.ndim(a) else [(a,)] * 5
    for (gate, *_), (terms, axis, index) in zip(gates, arrangements(b), strict=True):
        if np.ndim(a) == 0 and b.ndim < terms.ndim:
            terms = np.broadcast_to(np.expand_dims(b, 1 - axis), terms.shape).copy()
        yield linrec(gate, terms, axis, **options)[index]


# Values


def test_small_examples():
    b = [1.0, 2, 3, 4]
    assert linrec(0.5, b).tolist() == [1, 2.5, 4.25, 6.125]
    assert linrec(0.5, b, initial=8).tolist() == [5, 4.5, 5.25, 6.625]
    assert linrec(0.5, b, reverse=True).tolist() == [3.25, 4.5, 5, 4]
    assert linrec(0.5, b, exclusive=True).tolist() == [0, 1, 2.5, 4.25]
    assert linrec(0.5, b, include_initial=True, initial=8).tolist() == [8, 5, 4.5, 5.25, 6.625]
    assert linrec([9, 0, -1, 2], b).tolist() == [1, 2, 1, 6]
    assert linrec([9, 2, 3], 1).tolist() == [1, 3, 10]


def test_weights_when_the_decay_varies():
    a = [1, 1 / 2, 1 / 8, 1 / 4]
    mean = linrec(a, [8.0, 2, 5, 1]) / linrec(a, np.ones(4))
    assert mean.tolist() == [8, 4, 92 / 19, 156 / 83]


@pytest.mark.parametrize("dtype", REALS + COMPLEXES, ids=str)
def test_options_match_the_loop(dtype, isa):
    shifts = [{}, {"exclusive": True}, {"include_initial": True}]
    cases = [((n,), 0) for n in (0, 1, 7, 8, 9, 67)]
    cases += [((3, 21), 1), ((21, 3), 0), ((19, 35), -2), ((2, 11, 5), 1), ((0, 3), 0), ((0, 3), 1)]
    for (shape, axis), shift, reverse in product(cases, shifts, [False, True]):
        a, b = exact_operands(shape, dtype, axis)
        across = np.delete(shape, axis)
        for initial in (None, -3, np.arange(across.prod()).reshape(across) / 2):
            options = dict(shift, reverse=reverse, initial=initial)
            expected = round_once(linrec_loop(a, b, axis, **options), dtype)
            assert_matches("linrec", linrec(a, b, axis, **options), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_long_lines_match_the_loop(dtype, threads):
    a, b = exact_operands(LONG, dtype)
    for gate, options in product([a, -1], [{}, dict(reverse=True, exclusive=True, initial=5)]):
        expected = round_once(linrec_loop(gate, b, **options), dtype)
        for y in in_each_arrangement(gate, b, **options):
            assert_matches("linrec", y, expected)


GATES = {
    "zero": lambda rng: 0.0,
    "decay": lambda rng: 0.9,
    "slow decay": lambda rng: 1 - 1e-5,
    "negative": lambda rng: -0.999,
    "above one": lambda rng: 1.01,
    "below minus one": lambda rng: -1.01,
    "uniform": lambda rng: rng.random(LONG),
    "either sign and size": lambda rng: rng.normal(0, 1.7, LONG),
    "near one, some zeros": lambda rng: sprinkle(rng.normal(1, 0.01, LONG), [0, -1], 0.001),
}


@pytest.mark.parametrize("kind", GATES)
def test_error_is_within_the_bound_of_a_loop(kind):
    a, b = GATES[kind](np.random.default_rng(0)), rough_data("cumsum", LONG)
    h, errors = Decimal(3), []
    with localcontext() as context:
        context.prec = 80
        for step in zip(np.broadcast_to(a, LONG), b, linrec(a, b, initial=3), strict=True):
            gate, term, actual = map(Decimal, step)
            h = gate * h + term
            errors.append(float(abs(actual - h)))
    scale = linrec_loop(abs(a), abs(b), initial=3)
    assert (errors <= np.arange(2, LONG + 2) * EPS * scale).all()


@pytest.mark.parametrize("a", [0.0, 0.5, 0.999, -0.97, 1.0, 1.002, 0.6 + 0.79j, 1j])
def test_matches_lfilter(a, isa):
    b, start = rough_data("cumsum", (LONG, 3)), np.array([2.0, 0, -7])
    expected, _ = signal.lfilter([1], [1, -a], b, axis=0, zi=a * start[None])
    scale, _ = signal.lfilter([1], [1, -abs(a)], abs(b), axis=0, zi=abs(a * start[None]))
    assert (abs(linrec(a, b, 0, initial=start) - expected) <= 1e-12 * scale).all()


@pytest.mark.parametrize("alpha", [1.0, 0.3, 0.001])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_matches_pandas_ewm(alpha, gaps):
    prices = sprinkle(100 + rough_data("cumsum", (LONG, 3)), [nan], gaps)
    prices[0] = 99, 100, 101
    expected = pd.DataFrame(prices).ewm(alpha=alpha, adjust=False, ignore_na=True).mean()
    actual = linrec(1 - alpha, alpha * prices, 0, initial=prices[0], nan="skip")
    assert_allclose(actual, expected, rtol=1e-12)


@pytest.mark.parametrize("gate", [inf, -inf, nan, 1e308])
def test_the_first_gate_is_unused_without_initial(gate, isa):
    a, b = np.r_[gate, np.ones(20)], np.arange(1.0, 22)
    with np.errstate(all="raise"):
        for y in in_each_arrangement(a, b):
            assert_same_bits(y, b.cumsum())
        assert_same_bits(linrec(a[::-1], b[::-1], reverse=True), b.cumsum()[::-1])
        assert_same_bits(linrec(gate, [-0.0]), [-0.0])


# NaN


def test_nan_looks_at_b_and_holds_the_state():
    b = [nan, 4, nan, nan, 1]
    assert_array_equal(linrec(0.5, b), [nan] * 5)
    assert_array_equal(linrec(0.5, b, nan="skip"), [0, 4, 4, 4, 3])
    assert_array_equal(linrec(0.5, b, nan="keep"), [nan, 4, nan, nan, 3])
    assert_array_equal(linrec(0.5, b, nan="skip", initial=8), [8, 8, 8, 8, 5])
    assert_array_equal(linrec([1, 1, nan, inf, 2], b, nan="skip"), [0, 4, 4, 4, 9])
    assert_array_equal(linrec([1, nan, 1], [1, 2, 3], nan="skip"), [1, nan, nan])
    assert_array_equal(linrec([1, nan, 1], [nan, 2, 3], nan="skip"), [0, nan, nan])
    assert_array_equal(linrec(2, [1, complex(0, nan), 1j], nan="skip"), [1, 1, 2 + 1j])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("policy", ["skip", "keep"])
def test_nan_policies_match_the_loop(policy, dtype, isa):
    a, b = exact_operands(TILE + 37, dtype)
    a, b = a / abs(a), sprinkle(b, [nan], 0.2)
    for gate, options in product([a, -1], [{}, dict(reverse=True, exclusive=True, initial=5)]):
        expected = round_once(linrec_loop(gate, b, nan=policy, **options), dtype)
        for y in in_each_arrangement(gate, b, nan=policy, **options):
            assert_matches("linrec", y, expected)


# Types


@pytest.mark.parametrize(
    "a, b, result",
    [
        *((t, t, t) for t in REALS + COMPLEXES),
        ("float16", "float32", "float32"),
        ("float32", "float64", "float64"),
        (BFLOAT16, "float16", "float32"),
        (BFLOAT16, "float32", "float32"),
        ("int8", "float16", "float16"),
        ("bool", "float32", "float32"),
        ("int32", "float32", "float64"),
        ("float32", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
        ("int8", "uint8", "float64"),
        ("int64", "uint64", "float64"),
        ("bool", "bool", "float64"),
        (">f4", ">f4", "float32"),
    ],
    ids=str,
)
def test_arrays_promote(a, b, result):
    a, b = np.array([1, 1, 0, 2, 3], a), np.array([3, 1, 1, 0, 2], b)
    assert_same_bits(linrec(a, b), linrec_loop(a, b).astype(result))
    assert_same_bits(linrec(b, a), linrec_loop(b, a).astype(result))


@pytest.mark.parametrize("dtype", [*REALS, *COMPLEXES, np.dtype("int8"), np.dtype(bool)], ids=str)
def test_a_scalar_changes_the_type_only_by_being_complex(dtype):
    x, real = np.ones(3, dtype), np.dtype(float) if dtype.kind in "ib" else dtype
    complex_type = np.complex128 if real in ("float64", "complex128") else np.complex64
    for scalar in (2, 2.0, True, np.float64(2), np.float16(2), np.int64(2), 2j, np.complex128(2j)):
        result = complex_type if np.iscomplexobj(scalar) else real
        assert_same_bits(linrec(scalar, x), linrec_loop(scalar, x).astype(result))
        assert_same_bits(linrec(x, scalar), linrec_loop(x, scalar).astype(result))


@pytest.mark.parametrize("dtype", [*REALS[:3], COMPLEXES[0]], ids=str)
def test_narrow_types_round_once_and_scalars_not_at_all(dtype, isa):
    a, b = rough_operands(TILE + 37, dtype)
    for operands in [(a, b), (0.999, b), (np.float64(0.999), b), (a, 0.001)]:
        wide = [widen(v) if np.ndim(v) else v for v in operands]
        expected = round_once(linrec(*wide, initial=0.1), dtype)
        assert_same_bits(linrec(*operands, initial=0.1), expected)
        assert_same_bits(linrec(*wide, dtype=dtype, initial=0.1), expected)


def test_dtype_casts_the_arrays_first_and_out_does_not():
    a, b = rough_operands(500)
    narrow = a.astype("f4"), b.astype("f4")
    assert_same_bits(linrec(a, b, dtype="f4"), linrec(*narrow))
    assert_same_bits(linrec(a, b, out=np.empty(500, "f4")), linrec(a, b).astype("f4"))
    unrounded = linrec(*map(widen, narrow))
    assert_same_bits(linrec(*narrow, dtype="f8"), unrounded)
    assert_same_bits(linrec(*narrow, out=np.empty(500)), unrounded)


def test_a_python_integer_need_not_fit_64_bits():
    assert linrec(2**70, [1, 0]).tolist() == [1, 2**70]
    assert Stream(linrec).push([1, 1], 2**70).tolist() == [2**70, 2**71]
    with pytest.raises(ValueError, match="a is an integer too large"):
        linrec(10**400, [1, 0])


def test_integers_do_not_wrap():
    assert linrec(np.full(70, 2, "i1"), np.eye(1, 70, dtype="i1")[0])[-1] == 2.0**69


def test_a_narrow_result_comes_back_into_range():
    with np.errstate(over="ignore"):
        y = linrec(np.float16([1, 1024, 1 / 1024]), np.float16([1024, 0, 0]))
    assert_same_bits(y, np.float16([1024, inf, 1024]))


# Shapes and memory


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_either_operand_broadcasts_on_any_axes(axis, threads):
    shapes = [(), *product([1, 3], [1, 10], [1, 9])]
    rng = np.random.default_rng(0)
    for a_shape, b_shape in list(product(shapes, shapes))[1:]:
        a, b = rng.choice([-2, -1, 0.5, 2], a_shape), rng.integers(-9, 9, b_shape) / 4
        a, b = (v if np.ndim(v) else float(v) for v in (a, b))
        assert_matches("linrec", linrec(a, b, axis), linrec_loop(a, b, axis))


def test_the_result_keeps_the_memory_order():
    a, b = map(np.asfortranarray, rough_operands((5, 6, 7)))
    assert linrec(a, b, 1).flags.f_contiguous
    assert linrec(0.5, b, 1).flags.f_contiguous


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    "a_shape, b_shape, dtype",
    [
        ((), (2048, 1024), "f4"),
        ((2048, 1024), (), "f4"),
        ((1, 1024), (2048, 1024), "f4"),
        ((2048, 1), (2048, 1024), "f4"),
        ((2048, 1), (1, 1024), "f4"),
        ((2048, 1024), (2048, 1024), "i1"),
    ],
)
def test_no_operand_is_expanded_or_cast_whole(a_shape, b_shape, dtype, axis):
    a, b = np.ones(a_shape, dtype)[()], np.ones(b_shape, dtype)[()]
    out = np.empty((2048, 1024))
    with running_on(threads=1):
        assert peak_bytes(lambda: linrec(a, b, axis, out=out)) < out.nbytes / 10
    assert (out.take(-1, axis) == out.shape[axis]).all()


@pytest.mark.parametrize("target", [0, 1], ids=["out=a", "out=b"])
@pytest.mark.parametrize("shape", [(2**20,), (2**18, 4), (2**10, 2**10)], ids=str)
def test_in_place_makes_no_copy(shape, target):
    operands = np.full(shape, 0.5), np.ones(shape)
    expected, out = linrec(*operands, 0), operands[target]
    with running_on(threads=1):
        assert peak_bytes(lambda: linrec(*operands, 0, out=out)) < out.nbytes / 4
    assert_same_bits(out, expected)


@pytest.mark.parametrize("options", [{}, {"exclusive": True}, {"reverse": True}], ids=str)
def test_out_may_overlap_either_operand(options, threads):
    views = [np.s_[1:-1], np.s_[2:], np.s_[:-2], np.s_[-2:0:-1]]
    for shape, target, view in product([(LONG,), (70, 19)], [0, 1], views):
        buffers = rough_operands(shape)
        a, b = (v[1:-1] for v in buffers)
        expected, out = linrec(a, b, 0, **options), buffers[target][view]
        assert linrec(a, b, 0, out=out, **options) is out
        assert_same_bits(out, expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_out_may_hold_a_broadcast_gate_or_the_initial(axis):
    for part in (np.s_[:1], np.s_[:, :1]):
        out, b = rough_operands((40, 40))
        expected = linrec(out[part], b, axis, initial=out[3])
        assert_same_bits(linrec(out[part], b, axis, out=out, initial=out[3]), expected)


ONES = np.ones((3, 3))


@pytest.mark.parametrize("a, b", [(ONES[0], ONES), (ONES, ONES[0])])
def test_unequal_ranks_get_a_suggestion(a, b):
    with pytest.raises(ValueError, match=r"\[:, None\].*\[None, :\]"):
        linrec(a, b, 0)


@pytest.mark.parametrize(
    "error, a, b, options",
    [
        (ValueError, 0.5, ONES, {}),
        (ValueError, ONES[:2], ONES, dict(axis=0)),
        (ValueError, ONES[0, :2], ONES[0], {}),
        (ValueError, 0.5, ONES, dict(axis=0, initial=[1, 2])),
        (ValueError, 0.5, ONES, dict(axis=0, out=np.empty((3, 4)))),
        (ValueError, 0.5, ONES[0], dict(nan="omit")),
        (ValueError, 0.5, ONES[0], dict(include_initial=True, exclusive=True)),
        (np.exceptions.AxisError, 0.5, ONES[:0], dict(axis=2)),
        (np.exceptions.AxisError, 0.5, ONES[:0], dict(axis=-3)),
        (TypeError, 0.5, ONES, dict(axis=1.0)),
        (TypeError, 0.5, ONES, dict(axis=True)),
        (TypeError, 0.5, ONES[0], dict(out=np.empty(3, int))),
        (TypeError, 0.5j, ONES[0], dict(out=np.empty(3))),
        (TypeError, "0.5", ONES[0], {}),
        (TypeError, None, ONES[0], {}),
        (TypeError, 0.5, ["1", "2"], {}),
        (TypeError, 0.5, None, {}),
    ],
)
def test_bad_arguments(error, a, b, options):
    with pytest.raises(error):
        linrec(a, b, **options)


# Numerical promises


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_same_bits_however_it_runs(dtype, isa, threads):
    a, b = rough_operands(LONG, dtype)
    for gate in (a, 0.999, 0.3):
        with running_on(isa="baseline"):
            expected = linrec(gate, b)
        for y in in_each_arrangement(gate, b):
            assert_same_bits(y, expected)


@pytest.mark.parametrize("gate", [0.3, 0.9999, -1.001, 0.6 + 0.79j])
def test_same_bits_however_a_constant_gate_is_stored(gate, isa):
    b = rough_data("cumsum", (LONG, 9))
    expected = linrec(gate, b, 0)
    for shape in [(1, 1), (1, 9), (LONG, 1), (LONG, 9)]:
        a = np.full(shape, gate)
        assert_same_bits(linrec(a, b, 0), expected)
        assert_same_bits(linrec(a.T.copy(), b.T.copy(), 1).T, expected)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_only_the_past_counts(dtype, isa):
    a, b = rough_operands(LONG, dtype)
    y = linrec(a, b)
    for k in (1, 7, 8, 9, TILE - 1, TILE, TILE + 1, 2 * TILE + 3):
        assert_same_bits(linrec(a[:k], b[:k]), y[:k])
    assert_same_bits(linrec(a, b, exclusive=True)[1:], y[:-1])
    assert_same_bits(linrec(a, b, include_initial=True)[1:], y)
    assert_same_bits(linrec(a[::-1], b[::-1], reverse=True)[::-1], y)


BIG, SMALL = 2.0**600, 2.0**-600
# The state that comes in, then some gates and terms. Every step of the plain loop is exact.
EXTREMES = {
    "gates overflow on zero": (0.0, [BIG] * 20, 0),
    "gates overflow on a tiny state": (2.0**-1000, [BIG] * 3, 0),
    "gates overflow and return": (2.0**-1000, [BIG] * 3 + [SMALL] * 3, 0),
    "gates overflow slowly": (2.0**-1000, [2] * 2000 + [0.5] * 2000, 0),
    "gates overflow, then a zero": (2.0**-1000, [BIG, BIG, 0, 1], [0, 0, 3, 4]),
    "gates nearly underflow": (2.0**1000, [0.5] * 1000 + [-2] * 1000, 0),
    "gates underflow on an infinity": (inf, [SMALL] * 20, 1),
    "gates underflow slowly on an infinity": (-inf, [0.5] * 2000, 1),
    "gates underflow on a NaN": (nan, [SMALL] * 20, 1),
    "a zero gate on a NaN": (nan, [1, 0, 1], 1),
    "an infinite gate": (1.0, [1, inf, 0.5, -1], 1),
    "terms overflow": (-(2.0**1023), [1, 1], 2.0**1023),
    "a term cancels before a huge gate": (BIG, [1, BIG, 1], [-BIG, 1, 1]),
    "a term underflows beside the state": (1.0, [1, SMALL, BIG], [SMALL, 0, 0]),
    "subnormals": (5e-324, [1, 2, 1, 2], 5e-324),
}


@pytest.mark.parametrize("case", EXTREMES)
def test_regrouping_invents_nothing(case, isa):
    state, gates, terms = EXTREMES[case]
    for at in (1, 4, 7, TILE - 1, TILE + 2):
        a, b = np.ones(at + len(gates) + TILE // 8), np.zeros(at + len(gates) + TILE // 8)
        a[at : at + len(gates)], b[at : at + len(gates)], b[0] = gates, terms, state
        expected = linrec_loop(a, b)
        with np.errstate(over="raise", invalid="raise"):
            assert_same_bits(linrec(a, b), expected)
            columns = [np.repeat(v[:, None], 9, 1) for v in (a, b)]
            assert_same_bits(linrec(*columns, 0)[:, 4], expected)
            assert_same_bits(linrec(a, b, out=b), expected)


@pytest.mark.parametrize("gate", [2.0, -4.0, BIG, 2j])
def test_a_constant_gate_whose_power_overflows(gate, threads):
    b = np.zeros(LONG)
    b[-2 if gate == BIG else -400] = 1
    for y in in_each_arrangement(gate, b):
        assert_array_equal(y, linrec_loop(gate, b))


@pytest.mark.parametrize("state", [inf, -inf, nan])
@pytest.mark.parametrize("gate", [0.5, -0.5, SMALL])
def test_a_constant_gate_never_wears_down_an_infinity(gate, state, threads):
    b = np.ones(LONG)
    for y in in_each_arrangement(gate, b, initial=state):
        assert_same_bits(y, np.full(LONG, state) * np.sign(gate) ** np.arange(1, LONG + 1))


def test_negative_zero_is_kept(isa):
    b = np.full(LONG, -0.0)
    for gate in (1, 0.5, np.full(LONG, 0.5)):
        for y in in_each_arrangement(gate, b):
            assert_same_bits(y, b)


@pytest.mark.parametrize(
    "flag, dtype, gate, state",
    [("over", "f8", 1e300, 1e300), ("over", "f4", 1e30, 1e30), ("invalid", "f8", 0, inf)],
)
def test_errstate_is_honoured(flag, dtype, gate, state, threads):
    a, b = np.ones(LONG, dtype), np.zeros(LONG, dtype)
    a[TILE + 5], b[0] = gate, state
    with np.errstate(**{flag: "raise"}), pytest.raises(FloatingPointError, match=flag):
        linrec(a, b)
    with np.errstate(**{flag: "ignore"}):
        assert_same_bits(linrec(a, b), round_once(linrec_loop(a, b), dtype))
