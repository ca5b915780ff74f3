"""Every path through the core gives the bits of the scalar model."""

import functools
import itertools

import numpy as np
import pytest
from oracles import model
from oracles.scans import round_once
from support import OCTET, TILE, assert_same_bits, running_on

import ascan

LENGTH = 2 * TILE + 3 * OCTET + 5


def make_line(function, dtype, flavour, seed, length=LENGTH):
    """Elements, and for linrec gates. A "wild" line leaves the safe range here and there."""
    rng = np.random.default_rng(seed)

    def draw(centre, spread):
        values = centre + spread * rng.standard_normal(length)
        if np.dtype(dtype).kind == "c":
            values = values + spread * 1j * rng.standard_normal(length)
        return values.astype(dtype)

    x = draw(1, 0.01) if function == "cumprod" else draw(0, 100)
    gates = draw(0.9, 0.1)
    if flavour == "wild":
        huge = float(np.finfo(dtype).max) ** (1 if function == "cumsum" else 0.6) / 2
        for at in rng.integers(0, length - 3, 5):
            x[at : at + 3] = (huge, 1, 1 / huge) if function == "cumprod" else (huge, 1, -huge)
        gates[rng.integers(0, length, 3)] = 1e8
        x[rng.integers(length * 3 // 4, length)] = rng.choice([0, np.inf, np.nan])
    return x, gates


@functools.cache
def expected_lines(function, dtype, flavour, options):
    """Three lines, as rows: (x, gates, resets, initial, results)."""
    lines = [make_line(function, dtype, flavour, seed) for seed in range(3)]
    x, gates = (np.array(part) for part in zip(*lines, strict=True))
    resets = np.random.default_rng(9).random(x.shape) < [[0.3], [0.002], [0.0001]]
    resets = resets if options == "reset" else None
    initial = x.dtype.type(1.1).item() if options == "initial" else None
    results = [
        model.scan(
            function,
            list(zip(x[i].tolist(), gates[i].tolist(), strict=True))
            if function == "linrec"
            else x[i].tolist(),
            None if resets is None else resets[i].tolist(),
            initial,
        )
        for i in range(3)
    ]
    with np.errstate(all="ignore"):
        return x, gates, resets, initial, round_once(np.array(results), dtype)


ARRANGEMENTS = {
    "one line": (lambda a: a[0], 0),
    "rows": (lambda a: a, 1),
    "few columns": (lambda a: np.ascontiguousarray(a.T), 0),
    "many columns": (lambda a: np.tile(a.T, 7).copy(), 0),
    "stepped": (lambda a: a.repeat(2, 1)[:, ::2], 1),
    "backwards in memory": (lambda a: a[:, ::-1].copy()[:, ::-1], 1),
    "rows within a group": (lambda a: np.tile(a[:, :7], (50, 1)), 1),
    "short rows": (lambda a: np.tile(a[:, :13], (50, 1)), 1),
    "pairs": (lambda a: np.tile(a[:, :2], (50, 1)), 1),
    "wide columns": (lambda a: np.tile(a[:, :43].T, 400).copy(), 0),
}


@pytest.mark.parametrize("options", ["plain", "initial", "reset"])
@pytest.mark.parametrize("flavour", ["ordinary", "wild"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("function", [*model.OPERATIONS, "linrec"])
def test_core_has_the_bits_of_the_model(isa, function, dtype, flavour, options):
    x, gates, resets, initial, expected = expected_lines(function, dtype, flavour, options)
    for arrange, axis in ARRANGEMENTS.values():
        operands = [arrange(a) for a in ([gates, x] if function == "linrec" else [x])]
        reset = None if resets is None else arrange(resets)
        for threads in (None, 1, 2, 3, 7):
            with running_on(threads=threads), np.errstate(all="ignore"):
                result = getattr(ascan, function)(*operands, axis, reset=reset, initial=initial)
            assert_same_bits(result, arrange(expected))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("gate", [0.93, -1.0005, 1.002])
@pytest.mark.parametrize("has_resets", [False, True])
def test_a_scalar_gate_has_the_bits_of_the_model(isa, dtype, gate, has_resets):
    x, _, resets, _, _ = expected_lines("linrec", dtype, "ordinary", "reset")
    flags = resets if has_resets else np.zeros_like(resets)
    lines = [model.scan("linrec", [(b, gate) for b in x[i].tolist()], flags[i]) for i in range(3)]
    expected = round_once(np.array(lines), dtype)
    for (arrange, axis), threads in itertools.product(ARRANGEMENTS.values(), (None, 3)):
        reset = arrange(resets) if has_resets else None
        with running_on(threads=threads):
            assert_same_bits(ascan.linrec(gate, arrange(x), axis, reset=reset), arrange(expected))


@pytest.mark.parametrize("excess", [1 - 2**-30, 1 + 2**-30])
@pytest.mark.parametrize(
    ("function", "limit"),
    [("cumsum", 2.0**1022), ("cumprod", 2.0**500), ("cumprod", 2.0**-500)],
)
def test_one_value_a_hair_beyond_the_tame_range_starts_the_plain_loop(isa, function, limit, excess):
    rng = np.random.default_rng(0)
    for at in range(40, 48):
        x = 1 + rng.random(100) / 8
        if function == "cumsum":
            x *= 1e300
            x[at : at + 2] = limit * excess - x[:at].sum(), -limit
        else:
            x[at : at + 2] = limit * excess / x[:at].prod(), 1 / limit
        expected, scan = model.scan(function, x.tolist()), getattr(ascan, function)
        assert_same_bits(scan(x), expected)
        assert_same_bits(scan(x[:, None].repeat(9, 1), 0)[:, 8], expected)


def test_model_is_not_the_plain_loop():
    x = np.random.default_rng(0).random(100).tolist()
    assert model.scan("cumsum", x) != list(itertools.accumulate(x))
    assert model.scan("cumsum", x) == pytest.approx(list(itertools.accumulate(x)), rel=1e-14)
