"""reset= and offsets= on every scan, against a plain loop over each segment."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracles.scans import (
    ARG_SCANS,
    BFLOAT16,
    SCANS,
    accepts,
    arrangements,
    assert_matches,
    exact_data,
    identity,
    linrec_loop,
    peak_bytes,
    reference,
    rough_data,
    round_once,
    sprinkle,
    widen,
)
from support import NATIVE, THROUGH_NUMPY, TILE, assert_same_bits, running_on

import ascan

VALUE_SCANS = [*SCANS, "linrec"]
ALL = VALUE_SCANS + ARG_SCANS
LONG = 2 * TILE + 37
# Empty, short and long segments, with bounds on and beside the edges of groups and tiles.
BOUNDS = [0, 0, 1, 7, 8, 9, 9, 16, 100, TILE - 1, TILE, TILE + 1, TILE + 30, LONG - 1, LONG, LONG]
inf, nan = np.inf, np.nan


def scan(name, x, axis=None, **options):
    """Any scan of one array. linrec takes its gates from the terms, so that they move together."""
    function = getattr(ascan, name)
    if name == "linrec":
        return function(gates_for(x), x, axis, **options)
    return function(x, axis, **options)


def gates_for(x):
    """±1 where `x` is a multiple of 1/4, which keeps exact data exact, and about 1 elsewhere."""
    with np.errstate(all="ignore"):
        x = widen(x).real * 4.0
        return np.where(x == 3, -1, np.where(x == np.rint(x), 1, 1 + x / 256))


def data(name, shape, dtype=float, axis=0):
    return exact_data("cumsum" if name == "linrec" else name, shape, dtype, axis)


def flags_for(offsets, reverse=False):
    """The resets that make the same segments: on each first index, or each last in reverse."""
    flags = np.zeros(offsets[-1] + 1, bool)
    flags[offsets] = True
    return flags[1:] if reverse else flags[:-1]


def by_segment(name, x, axis, reset, *, reverse=False, initial=None, **options):
    """Cuts each line at its resets, and runs a plain loop over each piece."""
    if options.get("nan") == "keep" and options.get("exclusive"):
        # A kept NaN stays at its own place: it does not shift with the scan.
        options |= dict(nan="skip", reverse=reverse, initial=initial)
        return np.where(x != x, nan, by_segment(name, x, axis, reset, **options))
    if reset.ndim > 1:
        reset = np.moveaxis(reset, axis, -1)
    x, lines = np.moveaxis(x, axis, -1), []
    n, reset = x.shape[-1], np.broadcast_to(reset, x.shape)
    for line in np.ndindex(x.shape[:-1]):
        pieces = []
        for low, high in pairwise(sorted({0, n, *(np.flatnonzero(reset[line]) + reverse)})):
            piece, more = x[line][low:high], dict(options, reverse=reverse)
            if initial is not None and not reset[line][high - 1 if reverse else low]:
                more["initial"] = np.broadcast_to(initial, x.shape[:-1])[line]
            if name == "linrec":
                pieces.append(linrec_loop(gates_for(piece), piece, **more))
            else:
                y = reference(name, piece, **more)
                pieces.append(y + low if name in ARG_SCANS else y)
        lines.append(np.concatenate(pieces))
    return np.moveaxis(np.reshape(lines, x.shape), -1, axis)


def option_sets(name, **more):
    choices = dict(reverse=[False, True], exclusive=[False, True], **more)
    if name in ARG_SCANS:
        choices = {key: choices[key] for key in choices if key in ("reverse", "nan")}
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def random_flags(shape, share, seed=0):
    return np.random.default_rng(seed).random(shape) < share


# Values


def test_small_examples():
    x, reset = np.array([1, 2, 3, 4]), [0, 0, 1, 0]
    assert ascan.cumsum(x, initial=10, reset=reset).tolist() == [11, 13, 3, 7]
    assert ascan.cumsum(x, reset=reset, exclusive=True).tolist() == [0, 1, 0, 3]
    assert ascan.cumsum(x, reset=reset, reverse=True).tolist() == [6, 5, 3, 4]
    assert ascan.cumsum(x, offsets=[0, 2, 2, 4], reverse=True).tolist() == [3, 2, 7, 4]
    assert ascan.cumsum(x, initial=10, reset=[1, 0, 0, 0], exclusive=True).tolist() == [0, 1, 3, 6]
    assert ascan.cumargmin(x, reset=reset).tolist() == [0, 0, 2, 2]
    assert ascan.cumargmax(x, offsets=[0, 2, 4], reverse=True).tolist() == [1, 1, 3, 3]
    assert ascan.linrec(2, x, reset=reset, reverse=True, initial=1).tolist() == [17, 8, 3, 6]


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("shape, axis", [((67,), 0), ((3, 29), 1), ((20, 11), 0), ((2, 9, 3), -2)])
def test_reset_with_every_option(name, shape, axis):
    x, reset = sprinkle(data(name, shape, float, axis), [nan], 0.15), random_flags(shape, 0.15, 1)
    across = np.delete(shape, axis)
    initials = [None, 2.0 + np.arange(across.prod()).reshape(across)]
    for options in option_sets(name, nan=["propagate", "skip", "keep"], initial=initials):
        expected = by_segment(name, x, axis, reset, **options)
        assert_matches(name, scan(name, x, axis, reset=reset, **options), expected)


@pytest.mark.parametrize("name", ALL)
def test_offsets_with_every_option(name, isa):
    offsets = [0, 0, 1, 8, 8, 8, 9, 30, 32, 45, 45]
    line = sprinkle(data(name, 45), [nan], 0.2)
    for options in option_sets(name, nan=["propagate", "skip", "keep"]):
        expected = by_segment(name, line, 0, flags_for(offsets, options["reverse"]), **options)
        for x, axis, index in arrangements(line):
            assert_matches(name, scan(name, x, axis, offsets=offsets, **options)[index], expected)


@pytest.mark.parametrize("name", [name for name in ALL if name != "linrec"])
def test_every_type(name, isa):
    offsets = [0, 3, 4, 16, 50, 70]
    for dtype, options in product([t for t in NATIVE if accepts(name, t)], option_sets(name)):
        line, reset = data(name, 70, dtype), flags_for(offsets, options["reverse"])
        expected = by_segment(name, line, 0, reset, **options)
        assert_matches(name, scan(name, line, offsets=offsets, **options), expected)
        for x, axis, index in arrangements(line):
            assert_matches(name, scan(name, x, axis, reset=reset, **options)[index], expected)


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16, "float32", "complex64", "complex128"])
def test_linrec_in_every_type(dtype, isa):
    line, reset = data("linrec", 70, dtype), random_flags(70, 0.15)
    for options in option_sets("linrec"):
        expected = round_once(by_segment("linrec", line, 0, reset, **options), dtype)
        for x, axis, index in arrangements(line):
            y = ascan.linrec(gates_for(x).astype(dtype), x, axis, reset=reset, **options)
            assert_matches("linrec", y[index], expected)


@pytest.mark.parametrize("name", ALL)
def test_long_lines(name, threads):
    line = data(name, LONG)
    for offsets, options in product([BOUNDS, [0, 5, LONG]], option_sets(name)):
        reset = flags_for(offsets, options["reverse"])
        expected = by_segment(name, line, 0, reset, **options)
        assert_matches(name, scan(name, line, offsets=offsets, **options), expected)
        columns = np.stack([line, line], 1)
        assert_matches(name, scan(name, columns, 0, reset=reset, **options)[:, 1], expected)


@pytest.mark.parametrize("name", ALL)
def test_no_resets_and_all_resets(name, isa):
    x = rough_data(name, LONG)
    assert_same_bits(scan(name, x, reset=np.zeros(LONG, bool)), scan(name, x))
    assert_same_bits(scan(name, x, offsets=[0, LONG]), scan(name, x))
    alone = np.arange(LONG, dtype=np.intp) if name in ARG_SCANS else x
    assert_matches(name, scan(name, x, reset=np.ones(LONG, bool)), alone)
    assert_matches(name, scan(name, x, offsets=np.arange(LONG + 1)), alone)


@pytest.mark.parametrize("name", ALL)
def test_empty_input(name):
    for offsets in ([0], [0, 0, 0]):
        assert scan(name, np.ones((0, 3)), 0, offsets=offsets).shape == (0, 3)
    assert scan(name, np.ones((0, 3)), 1, offsets=[0, 1, 3]).shape == (0, 3)
    assert scan(name, np.ones((0, 3)), 1, reset=[0, 1, 0]).shape == (0, 3)
    assert scan(name, np.ones(0), reset=[]).shape == (0,)


@pytest.mark.parametrize("name", VALUE_SCANS)
def test_dtype_and_out(name, threads):
    x, reset = rough_data(name, LONG, "f4"), flags_for(BOUNDS)
    for segments, options in product([{"reset": reset}, {"offsets": BOUNDS}], option_sets(name)):
        options = options | segments
        expected = scan(name, widen(x), **options)
        assert_same_bits(scan(name, x, dtype="f8", **options), expected)
        assert_same_bits(scan(name, x, out=np.empty(2 * LONG)[::-2], **options), expected)
        y = x.copy()
        assert scan(name, y, out=y, **options) is y
        assert_same_bits(y, expected.astype("f4"))


def test_narrow_integers_wrap_within_a_segment():
    y = ascan.cumsum(np.full(5, 100, "i1"), dtype="i1", offsets=[0, 3, 5])
    assert_same_bits(y, np.int8([100, -56, 44, 100, -56]))


def test_out_may_overlap_reset_or_offsets(threads):
    x, flags = np.full(LONG, 3), random_flags(LONG + 1, 0.1).astype(int)
    expected = ascan.cumsum(x, reset=flags[:-1])
    assert_same_bits(ascan.cumsum(x, reset=flags[:-1], out=flags[1:]), expected)
    marks = random_flags(LONG + 1, 0.5)
    expected = ascan.cummax(x > 0, reset=marks[:-1], exclusive=True)
    assert_same_bits(ascan.cummax(x > 0, reset=marks[:-1], exclusive=True, out=marks[1:]), expected)
    out = np.zeros(LONG, int)
    out[: len(BOUNDS)] = BOUNDS
    ascan.cumsum(x, offsets=out[: len(BOUNDS)], out=out)
    assert_same_bits(out, ascan.cumsum(x, offsets=BOUNDS))


# The forms of reset and offsets


@pytest.mark.parametrize(
    "dtype, zero, nonzero",
    [
        ("i1", 0, -128),
        ("u1", 0, 2),
        ("i2", 0, 256),
        (">i4", 0, 1),
        ("i8", 0, 2**32),
        ("u8", 0, 2**63),
        ("f2", -0.0, 0.5),
        (BFLOAT16, -0.0, -0.5),
        ("f4", -0.0, nan),
        ("f8", -0.0, 5e-324),
        ("c16", 0, 1j),
    ],
)
def test_any_nonzero_resets(dtype, zero, nonzero, isa):
    for shape, axis in [((99,), 0), ((21, 19), 0), ((21, 19), 1)]:
        x, flags = data("cumsum", shape), random_flags(shape, 0.2)
        reset = np.array([zero, nonzero], dtype)[flags.astype(int)]
        expected = ascan.cumsum(x, axis, reset=flags)
        assert_same_bits(ascan.cumsum(x, axis, reset=reset), expected)
        assert_same_bits(ascan.cumsum(x, axis, reset=reset.tolist()), expected)
        if reset.itemsize == 1:
            assert_same_bits(ascan.cumsum(x, axis, reset=reset.view(bool)), expected)


@pytest.mark.parametrize("name", ["cumsum", "cumargmax", "linrec"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_reset_in_any_layout(name, axis, threads):
    x, flags = data(name, (10, 10, 10), float, axis), random_flags((10, 10, 10), 0.2)
    resets = [flags, flags.T, flags[::-1, :, ::-1], np.repeat(flags, 2, 2)[..., ::2]]
    resets += [flags[part] for part in product([np.s_[:], np.s_[1:2]], repeat=3)]
    for reset in [*resets, flags[0, 0], flags[::-1, 0, 0]]:
        along = [-1 if i == axis else 1 for i in range(3)]
        full = np.broadcast_to(reset.reshape(along) if reset.ndim == 1 else reset, x.shape).copy()
        expected = scan(name, x, axis, reset=full)
        assert_same_bits(scan(name, x, axis, reset=reset), expected)
        assert_same_bits(scan(name, np.asfortranarray(x), axis, reset=reset), expected)


@pytest.mark.parametrize("name", SCANS + ARG_SCANS)
@pytest.mark.parametrize("order", "CF")
def test_axis_none_flattens_reset_with_x(name, order):
    x, flags = np.asarray(data(name, (5, 7), float, None), order=order), random_flags((5, 7), 0.3)
    for reset in (flags, np.asfortranarray(flags), flags[:1], flags[:, 1:2]):
        flat = np.broadcast_to(reset, x.shape).ravel()
        expected = by_segment(name, x.ravel(), 0, flat)
        assert_matches(name, scan(name, x, reset=reset), expected)
        assert_matches(name, scan(name, x, reset=flat), expected)
    expected = by_segment(name, x.ravel(), 0, flags_for([0, 9, 35]))
    assert_matches(name, scan(name, x, offsets=[0, 9, 35]), expected)


def test_shared_segments_are_not_expanded():
    x = np.ones((2048, 2048), "f4")
    for axis, segments in product([0, 1], [{"reset": x[0]}, {"offsets": np.arange(2049)}]):
        with running_on(threads=1):
            peak = peak_bytes(lambda a=axis, s=segments: ascan.cumsum(x, a, out=x, **s))
        assert peak < x.size / 2
        assert (x == 1).all()


def test_offsets_in_any_integer_form():
    offsets = np.array([0, 2, 2, 5])
    forms = [offsets.astype(t) for t in ("i1", "u1", "i2", "i4", "u4", "u8", ">i8")]
    for form in [*forms, tuple(offsets), offsets.repeat(2)[::2], offsets[::-1].copy()[::-1]]:
        assert ascan.cumsum(np.ones(5), offsets=form).tolist() == [1, 2, 1, 2, 3]


@pytest.mark.parametrize("name", ["cumsum", "cumargmax", "linrec"])
@pytest.mark.parametrize(
    "offsets, position",
    [
        ([100, 500], 0),
        ([-100, 500], 0),
        ([100, 50, 400], 0),
        ([0, -100, 500], 1),
        ([0, 100, 400], 2),
        ([0, 100, 600], 2),
        ([0, 100, 2**62], 2),
        ([0, 100, 300, 200, 100, 500], 3),
        ([0, 100, 300, 200, 400], 3),
        (np.uint8([0, 100, 200, 150, 250]), 3),
        (np.uint64([0, 100, 2**64 - 1]), 2),
        ([0, 100, 2**40, 200, 500], "[23]"),  # past the end at 2, a decrease at 3
        ([0] * 20_000 + [-1, 500], 20_000),
    ],
)
def test_bad_offsets_name_the_first_bad_position(name, offsets, position):
    for x in (np.ones(500), np.ones((0, 500))):
        with pytest.raises(ValueError, match=rf"(\[|position |index ){position}\b"):
            scan(name, x, -1, offsets=offsets)


@pytest.mark.parametrize(
    "options",
    [
        *({"offsets": bad} for bad in ([], [0], 4, [[0, 4]], [0.0, 4.0], ["0", "4"], [0, 2**70])),
        *({"reset": np.ones(bad)} for bad in (3, 5, (3, 3), (4, 3), (1, 3, 4), (2, 4))),
        dict(offsets=[0, 4], reset=[0] * 4),
        dict(offsets=[0, 4], initial=0),
        dict(offsets=[0, 4], include_initial=True),
        dict(reset=[0] * 4, include_initial=True),
    ],
)
def test_bad_segments_are_refused_before_anything_is_written(options):
    for name in VALUE_SCANS:
        out = np.zeros((3, 4 + ("include_initial" in options)))
        with pytest.raises(ValueError):
            scan(name, np.ones((3, 4)), 1, out=out, **options)
        assert not out.any()


@pytest.mark.parametrize("dtype", THROUGH_NUMPY, ids=str)
@pytest.mark.parametrize("segments", [{"reset": [0, 1]}, {"offsets": [0, 2]}], ids=str)
def test_types_that_go_through_numpy_have_no_segments(dtype, segments):
    with pytest.raises(TypeError):
        ascan.cumsum(np.array([1, 2], dtype), **segments)


# Numerical promises


@pytest.mark.parametrize("name", ALL)
def test_same_bits_however_it_runs(name, isa, threads):
    line, reset = rough_data(name, TILE + 137), random_flags(TILE + 137, 0.1)
    reset[200 : TILE + 50] = False
    with running_on(isa="baseline"):
        expected = scan(name, line, reset=reset)
    assert_same_bits(scan(name, line, offsets=[0, *np.flatnonzero(reset), len(line)]), expected)
    for x, axis, index in arrangements(line):
        each = random_flags(x.shape, 0.01, 1)
        each[index] = reset
        assert_same_bits(scan(name, x, axis, reset=each)[index], expected)


@pytest.mark.parametrize("name", VALUE_SCANS)
@pytest.mark.parametrize("share", [0.3, 0.001])
def test_only_the_past_counts(name, share, isa):
    x, reset = rough_data(name, LONG), random_flags(LONG, share)
    y = scan(name, x, reset=reset)
    for k in (1, 7, 8, 9, 100, TILE - 1, TILE, TILE + 1, 2 * TILE + 3):
        assert_same_bits(scan(name, x[:k], reset=reset[:k]), y[:k])
    assert_same_bits(scan(name, x[::-1], reset=reset[::-1], reverse=True)[::-1], y)
    start = identity("cumsum" if name == "linrec" else name, float)
    shifted = np.where(reset, start, np.r_[start, y[:-1]])
    assert_same_bits(scan(name, x, reset=reset, exclusive=True), shifted)


def test_segments_are_monotone(isa):
    rng, reset = np.random.default_rng(0), random_flags(LONG, 0.01, 1)
    terms, within = sprinkle(10 ** rng.uniform(-20, 0, LONG), [0], 0.1), ~reset[1:]
    for name, x, sign in [("cumsum", terms, 1), ("cumprod", 1 - terms, -1)]:
        steps = sign * np.diff(scan(name, x, reset=reset))
        assert (steps[within] >= 0).all()
        assert (steps[within & (terms[1:] == 0)] == 0).all()


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("poison", [[nan], [inf, -inf], [1e308, -1e308], [1e-300, 0]], ids=str)
def test_segments_are_sealed(name, poison, isa):
    reset = flags_for(BOUNDS) | (random_flags(LONG, 0.1) & (np.arange(LONG) < 1000))
    clean = rough_data(name, LONG)
    for parity, options in [(0, {}), (1, {} if name in ARG_SCANS else {"exclusive": True})]:
        spared = reset.cumsum() % 2 == parity
        dirty = np.where(spared, clean, sprinkle(clean, poison, 0.7))
        expected = scan(name, clean, reset=reset, **options)[spared]
        with np.errstate(all="ignore"):
            assert_same_bits(scan(name, dirty, reset=reset, **options)[spared], expected)
            y = scan(name, np.repeat(dirty[:, None], 9, 1), 0, reset=reset, **options)
            assert_same_bits(y[spared, 4], expected)
            with running_on(threads=3):
                assert_same_bits(scan(name, dirty, reset=reset, **options)[spared], expected)


@pytest.mark.parametrize("name", VALUE_SCANS)
@pytest.mark.parametrize("initial", [nan, inf, 1e308])
def test_a_dropped_initial_leaves_no_trace(name, initial, isa):
    x, reset = rough_data(name, 50), np.arange(50) == 0
    for exclusive in (False, True):
        y = scan(name, x, reset=reset, initial=initial, exclusive=exclusive)
        assert_same_bits(y, scan(name, x, exclusive=exclusive))


@pytest.mark.parametrize("gate", [0, inf, nan, 1e308])
def test_the_gate_at_a_reset_is_unused(gate, isa):
    (a, b), reset = rough_data("cumprod", (2, LONG)), flags_for(BOUNDS)
    expected = ascan.linrec(a, b, reset=reset)
    a[reset] = gate
    for (gates, axis, index), (terms, *_) in zip(arrangements(a), arrangements(b), strict=True):
        assert_same_bits(ascan.linrec(gates, terms, axis, reset=reset)[index], expected)


def test_a_segment_may_start_with_negative_zero(isa):
    x = np.tile([1.0, -0.0, -0.0], 9)
    for name in ("cumsum", "cumprod", "cummax", "cummin", "linrec"):
        y = scan(name, x, reset=np.tile([1, 1, 0], 9))
        assert_same_bits(y[1::3], x[1::3])


def test_an_infinity_neither_turns_to_nan_nor_leaks(isa):
    with np.errstate(invalid="raise"):
        y = ascan.cumsum([inf, 4, inf, 2, 3], offsets=[0, 3, 5])
    assert y.tolist() == [inf, inf, inf, 2, 5]


# Two neighbours that raise a flag if they are ever combined.
CLASHES = [
    ("cumsum", "f8", 1e308, 1e308, "over"),
    ("cumsum", "f4", 3e38, 3e38, "over"),
    ("cumsum", "f2", 6e4, 6e4, "over"),
    ("cumsum", "c16", 1e308j, 1e308j, "over"),
    ("cumsum", "f8", inf, -inf, "invalid"),
    ("cumsum", "f4", inf, -inf, "invalid"),
    ("cumprod", "f8", 1e200, 1e200, "over"),
    ("cumprod", "f4", 1e30, 1e30, "over"),
    ("cumprod", "f8", inf, 0, "invalid"),
    ("linrec", "f8", 1e308, 1e308, "over"),
    ("linrec", "f4", 3e38, 3e38, "over"),
    ("linrec", "f8", inf, -inf, "invalid"),
]


@pytest.mark.parametrize("name, dtype, first, second, flag", CLASHES)
@pytest.mark.parametrize("count", [None, 3], ids=["serial", "threaded"])
def test_only_what_is_shown_raises(name, dtype, first, second, flag, count, isa):
    def run(x, offsets, exclusive):
        operands = (1, x) if name == "linrec" else (x,)
        with running_on(threads=count), np.errstate(over="raise", invalid="raise"):
            return getattr(ascan, name)(*operands, 0, offsets=offsets, exclusive=exclusive)

    neutral = int(name == "cumprod")
    for at, across in product([1, 4, 7, 8, TILE - 1, TILE], [(), (9,)]):
        n = at + 20
        x = np.full((n, *across), neutral, dtype)
        x[at - 1], x[at] = first, second
        apart, hidden = x.copy(), np.full_like(x, neutral)
        apart[at:], hidden[at] = second, first
        assert_array_equal(run(x, [0, at, n], False), apart)
        assert_array_equal(run(x, [0, at + 1, n], True), hidden)
        assert_array_equal(run(x[: at + 1], [0, at + 1], True), hidden[: at + 1])
        for offsets, exclusive in [([0, at + 1, n], False), ([0, at + 2, n], True)]:
            with pytest.raises(FloatingPointError, match=flag):
                run(x, offsets, exclusive)
