"""Fills, counts, moments, bounded sums and linrec on arrays and streams, against plain loops."""

import copy
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.loops import ORACLES, assert_follows, assert_same, draw_case, loop, taking
from oracles.scans import arrangements, rough_data, round_once, sprinkle, widen
from support import ISAS, NATIVE, REALS, assert_same_bits, running_on

import ascan
from ascan import Stream, bounded_cumsum, cumcount, cummean, cumstd, cumvar, ffill

inf, nan = np.inf, np.nan
MOMENTS = [name for name, oracle in ORACLES.items() if not oracle.exact]
TOP, UTOP = 2**63 - 1, 2**64 - 1


def call(name, x, axis=0, **options):
    return getattr(ascan, name)(axis=axis, **{"b" if name == "linrec" else "x": x}, **options)


def types_of(name):
    return [dtype for dtype in NATIVE if dtype.kind != "c" or ORACLES[name].takes_complex]


def usual(name, **options):
    """Scalar options that suit `noise`, and those of `options` that the function takes."""
    own = dict(ffill={"limit": 2}, bounded_cumsum={"lower": -1, "upper": 2}, linrec={"a": 0.9})
    return own.get(name, {}) | {k: v for k, v in options.items() if k in ORACLES[name].options}


def noise(shape, dtype=float, gaps=0.0):
    return sprinkle(rough_data("cumsum", shape), [nan], gaps, 1).astype(dtype)


def streamed(name, x, axis, cuts, reset=None, a=None, **options):
    """The result of a Stream that takes `x` in the pieces between `cuts`."""
    stream, order = Stream(getattr(ascan, name), axis, **options), 1 - 2 * options.get("reverse", 0)
    pieces = []
    for low, high in list(pairwise([0, *cuts, x.shape[axis]]))[::order]:
        part = (slice(None),) * (axis % x.ndim) + (slice(low, high),)
        gate = [] if a is None else [np.broadcast_to(a, x.shape)[part] if np.ndim(a) else a]
        flags = reset
        if reset is not None:
            flags = reset[low:high] if reset.ndim == 1 else np.broadcast_to(reset, x.shape)[part]
        pieces.append(stream.push(*gate, x[part], reset=flags))
    return (np.ma if np.ma.isMaskedArray(x) else np).concatenate(pieces[::order], axis)


# Values

GAPS = [nan, 1, nan, nan, 3, nan]
EXAMPLES = [
    ("ffill", GAPS, {}, [nan, 1, 1, 1, 3, 3]),
    ("ffill", GAPS, dict(reverse=True, limit=1), [1, 1, nan, 3, 3, nan]),
    ("ffill", GAPS, dict(limit=0), GAPS),
    ("ffill", GAPS, dict(limit=2**70), [nan, 1, 1, 1, 3, 3]),
    ("ffill", GAPS, dict(limit=np.uint8(1), offsets=[0, 5, 6]), [nan, 1, 1, nan, 3, nan]),
    ("ffill", [1, nan, nan, nan, nan, 2], dict(limit=3), [1, 1, 1, 1, nan, 2]),
    ("ffill", [inf, nan, -0.0, nan, 5e-324, nan], {}, [inf, inf, -0.0, -0.0, 5e-324, 5e-324]),
    ("ffill", [complex(2, nan), 1j, complex(0, nan)], {}, [complex(2, nan), 1j, 1j]),
    ("cumcount", [nan, inf, 0, nan], {}, [0, 1, 2, 2]),
    ("cumcount", GAPS, dict(exclusive=True, reset=[0, 0, 0, 1, 0, 0]), [0, 0, 1, 0, 0, 1]),
    ("cummean", [2, 4, nan, 6], {}, [2, 3, nan, nan]),
    ("cummean", GAPS, dict(nan="skip"), [nan, 1, 1, 1, 2, 2]),
    ("cummean", [2, 4, nan, 6], dict(nan="keep", exclusive=True), [nan, 2, nan, 3]),
    ("cummean", [1, inf, 2, inf, -inf, 3], {}, [1, inf, inf, inf, nan, nan]),
    ("cummean", [-inf, 1, -inf, 4, 2], dict(offsets=[0, 3, 5]), [-inf, -inf, -inf, 4, 3.0]),
    ("cumvar", [1, 3, inf, 2], {}, [nan, 2, nan, nan]),
    ("cumvar", [inf, inf, 1, 3], dict(ddof=0, reset=[0, 0, 1, 0]), [nan, nan, 0, 1]),
    ("cumvar", [1, 3, 2], dict(ddof=np.int8(2)), [nan, nan, 2]),
    ("cumvar", [1, 3, 2], dict(ddof=2**40), [nan, nan, nan]),
    ("cumstd", [1, 7, -inf], dict(ddof=0), [0, 3, nan]),
    ("bounded_cumsum", [-1e17, 1, 1], dict(lower=0), [0.0, 1, 2]),
    ("bounded_cumsum", [3, 3, -9, 1], dict(lower=0, upper=5), [3, 5, 0, 1]),
    ("bounded_cumsum", [1, 1], dict(lower=4, upper=4, exclusive=True), [0, 4]),
    ("bounded_cumsum", [-7, 1], dict(upper=5, initial=9, include_initial=True), [9, 2, 3]),
    ("bounded_cumsum", [1, 1], dict(lower=-5, initial=9, reset=[0, 1]), [10, 1]),
    ("bounded_cumsum", [nan, 1, nan], dict(upper=[5, 5, 2], initial=9, nan="skip"), [9, 5, 5.0]),
    ("bounded_cumsum", [1, nan, 1], dict(lower=0, upper=5), [1, nan, nan]),
    ("bounded_cumsum", [inf, -1, -inf, 1], dict(lower=0, upper=5), [5.0, 4, 0, 1]),
    ("bounded_cumsum", [inf, -1], dict(lower=-inf, upper=inf), [inf, inf]),
    ("bounded_cumsum", [-0.0], {}, [0.0]),
    ("bounded_cumsum", [-0.0, 5e-324], dict(initial=-0.0, upper=1), [-0.0, 5e-324]),
    ("linrec", [0.0, 0, -0.0, -0.0], dict(a=[1.0, 1, 1, -1]), [0.0, 0, 0, -0.0]),
]


def test_small_examples(isa):
    for name, x, options, expected in EXAMPLES:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            assert_same_bits(call(name, x, None, **options), expected)
        assert_same_bits(loop(name, x, **options), expected)


@st.composite
def cases(draw, name):
    shape = draw(st.lists(st.sampled_from([2, 1, 0, 3, 9]), max_size=2))
    axis = draw(st.integers(0, len(shape)))
    shape.insert(axis, draw(st.sampled_from([13, 0, 1, 2, 8, 35, 70])))
    axis -= len(shape) * draw(st.booleans())
    dtype = draw(st.sampled_from(REALS[2:]) | st.sampled_from(types_of(name)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    x, options = draw_case(name, rng, tuple(shape), axis, dtype)
    return x, axis, options


@pytest.mark.parametrize("name", ORACLES)
@settings(max_examples=80)
@given(data=st.data())
def test_any_options_follow_the_loop(name, data):
    x, axis, options = data.draw(cases(name))
    y = call(name, x, axis, **options)
    assert_follows(name, y, loop(name, x, axis, **options))
    for isa in ISAS:
        with running_on(isa, threads=2):
            assert_same(call(name, x, axis, **options), y)


@pytest.mark.parametrize("name", MOMENTS)
def test_moments_over_infinities(name, isa):
    x = sprinkle(noise((12, 40)), [inf, -inf, nan], 0.15)
    for policy, axis in product(["propagate", "skip", "keep"], [0, 1]):
        with np.errstate(all="raise"):
            y = call(name, x, axis, nan=policy)
        assert_follows(name, y, loop(name, x, axis, nan=policy))


@pytest.mark.parametrize("name", ORACLES)
def test_only_the_past_of_a_segment_counts(name, isa):
    x, options = noise(300, gaps=0.2), usual(name, nan="skip")
    y = call(name, x, **options)
    for k in (1, 7, 8, 9, 257):
        assert_same(call(name, x[:k], **options), y[:k])
    assert_same(call(name, x[::-1], reverse=True, **options)[::-1], y)
    if name in taking("exclusive"):
        assert_same(call(name, x, exclusive=True, **options)[1:], y[:-1])
    options = usual(name, offsets=[0, 101, 300], nan="skip")
    for spike in (1e100, inf, nan):
        spoilt = call(name, np.r_[np.full(101, spike), x[101:]], **options)
        assert_same(spoilt[101:], call(name, x, **options)[101:])


# Types


@pytest.mark.parametrize("name", ORACLES)
def test_every_type(name, isa):
    rng = np.random.default_rng(0)
    for dtype, axis in product(types_of(name), [0, 1]):
        x, options = draw_case(name, rng, (11, 19), axis, dtype)
        assert_follows(name, call(name, x, axis, **options), loop(name, x, axis, **options))


@pytest.mark.parametrize("name", taking("dtype"))
def test_narrow_types_round_once(name, isa):
    options = usual(name, initial=0.1) | ({"lower": -1.1} if name == "bounded_cumsum" else {})
    for dtype in REALS[:3]:
        x = noise(3000)
        narrow = x.astype(dtype)
        unrounded = call(name, widen(narrow), **options)
        assert_same(call(name, narrow, **options), round_once(unrounded, dtype))
        assert_same(call(name, narrow, dtype=float, **options), unrounded)
        assert_same(call(name, narrow, out=np.empty(3000), **options), unrounded)
        # dtype casts the input first, and out does not.
        assert_same(call(name, x, dtype=dtype, **options), round_once(unrounded, dtype))
        rounded = round_once(call(name, x, **options), dtype)
        assert_same(call(name, x, out=np.empty(3000, dtype), **options), rounded)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_ffill_moves_bits_without_changing_them(dtype, isa):
    quiet, smallest = np.array(nan, dtype).view(f"u{dtype.itemsize}"), 1
    raw = np.tile(np.array([quiet + 1, smallest, quiet + 2, quiet + 3], quiet.dtype), 9)
    expected = np.where(raw == quiet + 2, smallest, raw)
    for x, axis, line in arrangements(raw.view(dtype)):
        assert_same_bits(ffill(x, axis, limit=1)[line].view(raw.dtype), expected)


def test_cumcount_takes_any_type():
    for x, expected in [
        (np.array(["a", "", "nan"]), [1, 2, 3]),
        (np.array([b"a", b""]), [1, 2]),
        (np.array(["a", None, ""], np.dtypes.StringDType(na_object=None)), [1, 1, 2]),
        (np.array(["a", None, nan, 0, np.datetime64("NaT", "s")], object), [1, 1, 1, 2, 2]),
        (["a", None, "b"], [1, 1, 2]),
        (np.array(["2020", "NaT", "2021"], "M8[D]"), [1, 1, 2]),
        (np.array(["NaT", 0], "m8[s]"), [0, 1]),
        (np.array([1, nan], np.longdouble), [1, 1]),
        ([complex(0, nan), 0j], [0, 1]),
    ]:
        assert_same(cumcount(x), np.array(expected, np.int64))


def test_bounds_choose_the_type():
    for dtype, options, result in [
        ("?", {}, "i8"),
        ("i1", dict(upper=np.uint64([300, 1, 2])), "i8"),
        ("i4", dict(lower=0.0), "f8"),
        ("i4", dict(upper=inf), "f8"),
        ("u1", dict(upper=np.float32([2.5])), "f8"),
        ("u1", dict(lower=0, upper=np.int8(4)), "u8"),
        ("u1", dict(upper=np.uint8([4])), "u8"),
        ("u1", dict(lower=-1), "i8"),
        ("u8", dict(upper=np.int8(-1)), "i8"),
        ("u8", dict(upper=np.int8([4])), "i8"),
        ("f2", dict(lower=np.float64([1.1])), "f2"),
        ("f4", dict(lower=np.int64([2]), upper=1e300), "f4"),
        ("i8", dict(upper=2.5, dtype="f4"), "f4"),
        ("f8", dict(upper=4.0, dtype="i2"), "i2"),
    ]:
        x = np.array([1, 2, 3], dtype)
        y = bounded_cumsum(x, **options)
        assert y.dtype == result
        assert_same(y, loop("bounded_cumsum", x, **options))


def test_integers_are_clipped_before_they_wrap(isa):
    for dtype, values, options, expected in [
        ("i8", [TOP, TOP, -1], dict(upper=TOP), [TOP, TOP, TOP - 1]),
        ("i8", [-TOP, -TOP, 1], dict(lower=-TOP - 1), [-TOP, -TOP - 1, -TOP]),
        ("i8", [TOP, 2, -1], dict(lower=0), [TOP, -TOP, 0]),
        ("i8", [-TOP, -2, 1], dict(upper=0), [-TOP, TOP, 0]),
        ("i8", [2**53, 1, 5], dict(upper=2**53 + 3), [2**53, 2**53 + 1, 2**53 + 3]),
        ("u8", [UTOP, UTOP, 0], dict(upper=UTOP - 1), [UTOP - 1] * 3),
        ("u8", [UTOP, 2, 0], dict(lower=5), [UTOP, 1, 5]),
        ("u8", [UTOP, UTOP], dict(lower=-1, upper=9), [9, 9]),
        ("u8", [2**63 + 5, 1], dict(lower=-1, upper=9, initial=-TOP), [6, 7]),
        ("i1", [100, 100, -128], dict(upper=120, dtype="i1"), [100, 120, -8]),
        ("i1", [100, 100, 100], dict(upper=250), [100, 200, 250]),
    ]:
        for x, axis, line in arrangements(np.array(values, dtype)):
            assert bounded_cumsum(x, axis, **options)[line].tolist() == expected


# Layouts


def layouts(x):
    """Yields the values of `x`, stored in other ways."""
    yield np.asfortranarray(x)
    yield np.repeat(x, 3, -1)[..., ::3]
    yield np.flip(np.flip(x).copy())
    yield x.astype(x.dtype.newbyteorder())
    unaligned = np.empty(x.nbytes + 1, "u1")[1:].view(x.dtype).reshape(x.shape)
    unaligned[...] = x
    yield unaligned


@pytest.mark.parametrize("name", ORACLES)
def test_any_layout_of_any_argument(name):
    rng = np.random.default_rng(1)
    shapes = [((700,), 0), ((37, 21), 0), ((21, 37), 1), ((3, 17, 5), 1)]
    for (shape, axis), dtype in product(shapes, ["f8", "f4", "i2"]):
        x, options = draw_case(name, rng, shape, axis, dtype)
        expected = call(name, x, axis, **options)
        frozen = np.frombuffer(x.tobytes(), dtype).reshape(shape)
        for stored in [*layouts(x), frozen, *[x.tolist()] * (dtype == "f8")]:
            assert_same(call(name, stored, axis, **options), expected)
        for key in [key for key, value in options.items() if np.ndim(value)]:
            for stored in layouts(options[key]):
                assert_same(call(name, x, axis, **options | {key: stored}), expected)
        for out in layouts(np.zeros_like(expected)) if name in taking("out") else ():
            assert call(name, x, axis, out=out, **options) is out
            assert_same(out.astype(expected.dtype), expected)
    assert call(name, np.ones((4, 5, 6), order="F"), 1, **usual(name)).flags.f_contiguous


@pytest.mark.parametrize("name", taking("out"))
def test_out_may_overlap_the_input(name, threads):
    views = [np.s_[1:-1], np.s_[2:], np.s_[:-2], np.s_[-2:0:-1]]
    for shape, view, flag in product([(3000,), (70, 19)], views, [False, True]):
        buffer = noise(shape, gaps=0.3)
        options = usual(name, nan="keep", exclusive=flag, reverse=flag)
        expected, out = call(name, buffer[1:-1], **options), buffer[view]
        assert call(name, buffer[1:-1], out=out, **options) is out
        assert_same(out, expected)


def test_out_may_overlap_a_bound():
    for part, axis in product([np.s_[:], np.s_[::-1], np.s_[:1], np.s_[:, :1]], [0, 1]):
        x, out = noise((40, 40)), noise((40, 40)).T.copy()
        for key in ("lower", "upper"):
            expected = loop("bounded_cumsum", x, axis, **{key: out[part]})
            assert_same(bounded_cumsum(x, axis, out=out, **{key: out[part]}), expected)


@pytest.mark.parametrize("name", ORACLES)
def test_a_line_has_the_same_bits_alone_as_a_row_and_as_a_column(name, isa):
    rows = noise((1103, 45), gaps=0.2)
    flags = np.random.default_rng(2).random(rows.shape) < 0.1
    for dtype, busy, threads in [("f8", False, None), ("f4", True, 3)]:
        x, options = rows.astype(dtype), usual(name, nan="skip", exclusive=busy, reverse=busy)
        resets = flags if busy else [None] * len(x)
        with running_on("baseline"):
            alone = np.array(
                [call(name, v, reset=r, **options) for v, r in zip(x, resets, strict=True)]
            )
        with running_on(threads=threads):
            for count in [*range(1, 41), len(x)]:
                reset = flags[:count] if busy else None
                assert_same(call(name, x[:count], 1, reset=reset, **options), alone[:count])
                reset = reset.T.copy() if busy else None
                y = call(name, x[:count].T.copy(), 0, reset=reset, **options)
                assert_same(y.T, alone[:count])


# Long lines. Their strips start from a blank state and are redone until the states meet, so what
# matters is how soon a line forgets its past.

WAYS = [*product(ISAS, [None, 1, 3]), (None, 2), (None, 7)]
N = 120_011


def spliced(*parts, each=20_003):
    return np.concatenate([np.resize(np.asarray(part, float), each) for part in parts])


def with_values(x, changes):
    x = x.copy()
    for at, value in changes.items():
        x[at] = value
    return x


def rare_values(length, *places):
    return with_values(np.full(length, nan), {at: at + 0.5 for at in places})


def changing(name):
    """A line that forgets quickly, never, quickly, slowly, never and quickly."""
    x = noise(20_003)
    if name == "linrec":
        return spliced(x, x, x, x, 0, x), dict(a=spliced(0.5, 0.9999, -0.7, 0.99, 1, 0.5))
    if name == "bounded_cumsum":
        return spliced(x, x / 1e4, x, x / 20, 0, x), dict(lower=-1.1, upper=2.3)
    dense, sparse = noise(20_003, gaps=0.5), noise(20_003, gaps=0.999)
    return spliced(dense, nan, nan, nan, sparse, dense), dict(limit=55_000)


def integer_steps(size):
    return np.random.default_rng(3).integers(-size, size, N, endpoint=True)


LONG_LINES = {
    "linrec quick": lambda: (noise(600_001), dict(a=0.75)),
    "linrec short": lambda: (noise(20_001), dict(a=0.75, initial=1e9)),
    "linrec slow": lambda: (noise(300_007), dict(a=0.99)),
    "linrec never": lambda: (noise(N), dict(a=0.9999)),
    "linrec flat": lambda: (np.full(N, 0.05 * 100.1), dict(a=0.95, initial=100.1)),
    "linrec impulse": lambda: (with_values(np.zeros(N), {5: 1, 70_000: -1}), dict(a=0.9)),
    "linrec signed zeros": lambda: (np.full(N, -0.0), dict(a=0.5, initial=0.0)),
    "linrec NaN midway": lambda: (with_values(noise(N), {50_000: nan}), dict(a=0.5)),
    "linrec infinity midway": lambda: (with_values(noise(N), {50_000: inf}), dict(a=-0.5)),
    "linrec long gap": lambda: (rare_values(N, 0, 9, 70_000), dict(a=0.5, nan="keep")),
    "linrec complex": lambda: (rough_data("cumsum", 60_001, complex), dict(a=0.6 + 0.7j)),
    "bounded_cumsum quick": lambda: (noise(300_007), dict(lower=0, upper=3)),
    "bounded_cumsum queue": lambda: (noise(N) - 0.01, dict(lower=0)),
    "bounded_cumsum never": lambda: (noise(N), dict(lower=-1e6, upper=1e6)),
    "bounded_cumsum impulse": lambda: (with_values(np.zeros(N), {5: 1}), dict(lower=0, upper=3)),
    "bounded_cumsum NaN midway": lambda: (
        with_values(noise(N), {50_000: nan}),
        dict(lower=0, upper=1),
    ),
    "bounded_cumsum arrays": lambda: (noise(N), dict(lower=noise(N)[::-1] - 9, upper=noise(N) + 3)),
    "bounded_cumsum integers": lambda: (integer_steps(3), dict(lower=0, upper=50)),
    "bounded_cumsum huge integers": lambda: (integer_steps(TOP), dict(lower=-5)),
    "ffill dense": lambda: (noise(N, gaps=0.6), dict(limit=2)),
    "ffill long gaps": lambda: (rare_values(300_007, 60_000, 60_001, 230_000), {}),
    "ffill long limit": lambda: (rare_values(N, 0, 65_535), dict(limit=50_001)),
    "ffill short limit": lambda: (rare_values(N, *range(8190, N, 8192)), dict(limit=3)),
    "cumcount": lambda: (noise(N, gaps=0.5), {}),
}


def assert_however_it_runs(name, x, options, expected):
    for isa, threads in WAYS:
        with running_on(isa, threads):
            assert_same(call(name, x, **options), expected)
            if name in taking("out") and (x.dtype, x.shape) == (expected.dtype, expected.shape):
                out = x.copy()
                assert_same(call(name, out, out=out, **options), expected)
    arrays = {key for key, value in options.items() if np.ndim(value)}
    if arrays <= {"a", "reset"} and "include_initial" not in options:
        cuts = [len(x) // 7, len(x) // 7 + 1, len(x) // 2]
        assert_same(streamed(name, x, 0, cuts, **options), expected)
    pair = x.repeat(2).reshape(-1, 2)
    assert_same(call(name, pair[:, 0], **options), expected)
    if not arrays:
        assert_same(call(name, pair, 0, **options)[:, 1], expected)
        assert_same(call(name, pair.T.copy(), 1, **options)[1], expected)


@pytest.mark.parametrize("case", LONG_LINES)
def test_a_long_line_has_the_bits_of_the_loop(case):
    name, (x, options) = case.split()[0], LONG_LINES[case]()
    assert_however_it_runs(name, x, options, loop(name, x, **options))


@pytest.mark.parametrize("variant", ["initial", "backward", "reset", "offsets", "mask", "float32"])
@pytest.mark.parametrize("name", ["linrec", "bounded_cumsum", "ffill"])
def test_a_long_line_that_changes_midway(name, variant):
    (x, own), rng = changing(name), np.random.default_rng(4)
    options = {
        "backward": dict(reverse=True, exclusive=True, initial=5),
        "reset": dict(reset=rng.random(len(x)) < spliced(0.01, 0, 0, 0, 1e-4, 0), exclusive=True),
        "offsets": dict(offsets=np.array([0, 1, 8192, 8192, 65_536, len(x)]), reverse=True),
        "initial": dict(include_initial=True, initial=0.1),
    }.get(variant, {})
    options = own | {k: v for k, v in options.items() if k in ORACLES[name].options}
    if variant == "mask":
        hidden = np.isnan(x) | (rng.random(len(x)) < spliced(0.3, 0, 1, 1, 0.3, 0))
        x = np.ma.array(np.where(hidden, 1e300, x), mask=hidden)
    elif variant == "float32":
        x = x.astype("f4")
        options |= {"a": own["a"].astype("f4")} if name == "linrec" else {}
    assert_however_it_runs(name, x, options, loop(name, x, **options))


@pytest.mark.parametrize("name", MOMENTS)
def test_moments_of_a_long_line_have_the_same_bits_however_it_runs(name):
    x = 1e6 + noise(N, gaps=0.1)
    for options in [{}, dict(reverse=True, exclusive=True, reset=np.arange(N) % 50_000 == 77)]:
        with running_on("baseline", threads=1):
            expected = call(name, x, nan="skip", **options)
        assert_however_it_runs(name, x, dict(options, nan="skip"), expected)


# Floating-point faults

M, HUGE = 60_001, 1.5e308
MID = M // 2


def midway(*values, base=None):
    return with_values(noise(M) if base is None else base, dict(enumerate(values, MID)))


def swinging(size, dtype):
    """From -size the sums stay in range; from 0 they do not."""
    return np.resize(np.array([size, size, -size, -size], dtype), M), dict(initial=-size)


def balanced(dtype):
    """The state rests at 1 under a gate of 2, where any other state would run away."""
    a, b = np.full(M, 0.5, dtype), noise(M, dtype)
    a[9000:50_000], b[9000:50_000] = 2, -1
    a[9000], b[9000] = 0, 1
    return b, dict(a=a)


FAULTS = {
    "linrec over": lambda: (midway(HUGE, HUGE), dict(a=0.5)),
    "linrec over in rounding": lambda: (midway(3e38, 3e38).astype("f4"), dict(a=0.5)),
    "linrec over from the true state": lambda: (
        np.zeros(M),
        dict(a=midway(1e10, base=np.ones(M)), initial=1e300),
    ),
    "linrec invalid": lambda: (midway(inf, -inf), dict(a=0.5)),
    "linrec none but from a blank": lambda: balanced("f8"),
    "linrec none but in rounding from a blank": lambda: balanced("f4"),
    "linrec none under an infinite gate": lambda: (np.ones(M), dict(a=inf, initial=1)),
    "linrec none after a NaN": lambda: (with_values(midway(inf, -inf), {9: nan}), dict(a=0.5)),
    "bounded_cumsum over": lambda: (midway(HUGE, HUGE, base=noise(M) - 1), dict(lower=0)),
    "bounded_cumsum over in rounding": lambda: (
        midway(3e38, 3e38, -3e38, -3e38, base=noise(M) - 1).astype("f4"),
        dict(lower=0),
    ),
    "bounded_cumsum over from the true state": lambda: (midway(HUGE), dict(lower=0, initial=HUGE)),
    "bounded_cumsum invalid": lambda: (midway(inf, -inf, base=noise(M) - 1), dict(lower=0)),
    "bounded_cumsum none but from a blank": lambda: swinging(HUGE, "f8"),
    "bounded_cumsum none but in rounding from a blank": lambda: swinging(2.0**127, "f4"),
    "bounded_cumsum none after a NaN": lambda: (
        with_values(midway(inf, -inf), {9: nan}),
        dict(lower=0),
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_long_line_reports_the_faults_of_the_loop_and_no_others(case):
    (name, flag, *_), (x, options) = case.split(), FAULTS[case]()
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        with np.errstate(**{} if flag == "none" else {flag: "ignore"}):
            assert_however_it_runs(name, x, options, loop(name, x, **options))
        for (isa, threads), in_place in product(WAYS if flag != "none" else [], [False, True]):
            own = x.copy()
            with running_on(isa, threads), pytest.raises(FloatingPointError, match=flag):
                call(name, own, out=own if in_place else None, **options)


@pytest.mark.parametrize(
    "name, line",
    [
        ("cumvar", np.array([1, 2, 1e200])),
        ("cumvar", np.float32([1, 2, 1e30])),
        ("cumstd", np.float32([-3e38, 3e38])),
        ("bounded_cumsum", np.array([1, HUGE, HUGE])),
        ("bounded_cumsum", np.float16([1, 60000, 60000])),
    ],
)
def test_an_overflow_is_reported_if_a_result_shows_it(name, line, isa):
    twice = np.r_[line, line]
    for x, axis, _ in arrangements(line):
        with np.errstate(over="raise"), pytest.raises(FloatingPointError, match="overflow"):
            call(name, x, axis)
    with pytest.warns(RuntimeWarning, match="overflow"):
        call(name, line)
    for x, axis, index in arrangements(twice):
        with np.errstate(all="raise"):
            y = call(name, x, axis, exclusive=True, offsets=[0, len(line), len(twice)])
        assert_follows(name, y[index][-len(line) + 1 :], loop(name, line[:-1]))


def test_only_the_result_need_fit_a_narrow_type():
    x = np.float32([3e38, 3e38, 1e38])
    with np.errstate(all="raise"):
        for name in ("cummean", "cumstd"):
            assert_follows(name, call(name, x), loop(name, x))
        assert_same(bounded_cumsum(x, upper=float(x[0])), x[[0, 0, 0]])


# Accuracy of the moments


@pytest.mark.parametrize("value", [0.1, 100.1, -1e9 / 3, 1.7e308, 5e-324, np.float32(0.1)])
def test_flat_is_flat(value, isa):
    line = sprinkle(np.full(3000, value), [nan], 0.1)
    line[:2] = 7, 1e9
    options = dict(nan="skip", offsets=[0, 2, 3000])
    line[2] = value
    for x, axis, index in arrangements(line):
        assert (cummean(x, axis, **options)[index][2:] == value).all()
        assert (cumvar(x, axis, ddof=0, **options)[index][2:] == 0).all()
        assert (cumstd(x, axis, ddof=0, **options)[index][2:] == 0).all()


# Streams


@pytest.mark.parametrize("name", ORACLES)
@settings(max_examples=40)
@given(data=st.data())
def test_a_stream_has_the_bits_of_one_call(name, data):
    x, axis, options = data.draw(cases(name))
    cuts = sorted(data.draw(st.lists(st.integers(0, x.shape[axis]), max_size=6)))
    for key in ("offsets", "include_initial", "lower", "upper"):
        if np.ndim(options.get(key)) or key == "include_initial":
            options.pop(key, None)
    assert_same(streamed(name, x, axis, cuts, **options), call(name, x, axis, **options))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_limit_is_counted_across_chunks(size):
    x = np.array([1, nan, nan, nan, nan, 2])
    assert_same_bits(streamed("ffill", x, 0, range(size, 6, size), limit=3), [1, 1, 1, 1, nan, 2])


@pytest.mark.parametrize("name", ORACLES)
def test_carry_is_the_inclusive_unrounded_value_and_a_copy_forks(name):
    x = with_values(noise((20, 3), "f4"), {(8, 1): nan})
    options = usual(name, exclusive=True, nan="keep")
    expected = call(name, x, **options)
    gate = [options.pop("a")] if name == "linrec" else []
    stream = Stream(getattr(ascan, name), **options)
    assert stream.carry is None
    stream.push(*gate, x[:9])
    assert_same_bits(widen(stream.carry), call(name, widen(x), **usual(name, nan="skip"))[8])
    fork = copy.copy(stream)
    with pytest.raises(ValueError):
        stream.push(*gate, x[9:, :2])
    for each in (stream, fork):
        assert_same(each.push(*gate, x[9:]), expected[9:])


def test_a_stream_is_as_it_was_after_a_fault():
    for scan, options, last in [(cumvar, {"ddof": 0}, 1), (bounded_cumsum, {"lower": 0}, 4)]:
        stream, out = Stream(scan, **options), np.empty(1)
        stream.push([1.0])
        with np.errstate(over="raise"), pytest.raises(FloatingPointError):
            stream.push([HUGE, HUGE])
        assert stream.push([3.0], out=out) is out
        assert out[0] == last


def test_a_stream_checks_its_options_when_it_is_made():
    for error, scan, options in [
        (TypeError, ffill, dict(exclusive=True)),
        (TypeError, ffill, dict(nan="skip")),
        (TypeError, ffill, dict(ddof=1)),
        (TypeError, ffill, dict(limit=1.0)),
        (ValueError, ffill, dict(limit=-1)),
        (TypeError, cumcount, dict(dtype=float)),
        (TypeError, cummean, dict(initial=1)),
        (TypeError, cummean, dict(ddof=1)),
        (ValueError, cumstd, dict(ddof=-1)),
        (ValueError, cumvar, dict(nan="omit")),
        (TypeError, ascan.cumsum, dict(limit=3)),
        (TypeError, ascan.cumsum, dict(lower=0)),
        (TypeError, bounded_cumsum, dict(lower=[0, 1])),
        (TypeError, bounded_cumsum, dict(offsets=[0, 1])),
        (ValueError, bounded_cumsum, dict(lower=2, upper=1)),
    ]:
        with pytest.raises(error):
            Stream(scan, **options)


# Bad arguments

X = np.ones((3, 4))
INTS, TIMES = X.astype("i8"), X.astype("i8").astype("m8[s]")
REFUSED = {
    "ffill": [
        (ValueError, X, dict(limit=-1)),
        *((TypeError, X, dict(limit=bad)) for bad in (1.0, True, "1")),
    ],
    "bounded_cumsum": [
        (ValueError, X, dict(lower=2, upper=1)),
        (ValueError, X, dict(lower=[[0], [0], [2]], upper=[[3, 3, 3, 1]])),
        (ValueError, INTS, dict(lower=2**60 + 1, upper=2**60)),
        (ValueError, INTS, dict(lower=np.uint64([[1]]), upper=-1)),
        (ValueError, X, dict(lower=X[0])),
        (ValueError, X, dict(lower=X[:2])),
        (ValueError, X[:1], dict(lower=X)),
        (ValueError, INTS, dict(upper=2**63)),
        (ValueError, INTS, dict(upper=np.uint64([[2**63]]))),
        (ValueError, INTS.astype("u8"), dict(upper=2**64)),
        (ValueError, INTS.astype("u8"), dict(lower=-1, upper=2**63)),
        (ValueError, X, dict(lower=0.5, dtype="i8")),
        (ValueError, X, dict(lower=-1, dtype="u8")),
        (ValueError, INTS, dict(initial=0.5)),
        (ValueError, X, dict(include_initial=True, exclusive=True)),
        (TypeError, X, dict(lower=1j)),
        (TypeError, X, dict(upper="1")),
        (TypeError, X, dict(dtype=bool)),
    ],
    "cummean": [(TypeError, X, dict(ddof=1)), (TypeError, X, dict(dtype=int))],
}
for _name in ("cumvar", "cumstd"):
    REFUSED[_name] = [(ValueError, X, dict(ddof=-1)), (TypeError, X, dict(dtype=int))]
    REFUSED[_name] += [(TypeError, X, dict(ddof=bad)) for bad in (1.0, True, "1", None)]


@pytest.mark.parametrize("name", ORACLES)
def test_a_bad_argument_raises_before_out_is_written(name):
    oracle, gate = ORACLES[name], {"a": 0.5} if name == "linrec" else {}
    refused = [
        *REFUSED.get(name, []),
        (ValueError, X, dict(axis=None)),
        (np.exceptions.AxisError, X, dict(axis=2)),
        (ValueError, X, dict(reset=[0, 1])),
        (ValueError, X, dict(offsets=[0, 2])),
        (ValueError, X, dict(offsets=[0, 3], reset=[0, 1, 0])),
        (ValueError if "nan" in oracle.options else TypeError, X, dict(nan="omit")),
    ]
    lacking = dict(exclusive=True, include_initial=True, initial=1, dtype=float, out=7 * X)
    refused += [(TypeError, X, {k: v}) for k, v in lacking.items() if k not in oracle.options]
    if not oracle.takes_complex:
        refused += [(TypeError, x, {}) for x in (X + 0j, TIMES, X.astype(str))]
    if "out" in oracle.options:
        refused += [(ValueError, X, dict(out=7 * X.T)), (TypeError, X, dict(out=7 * INTS))]
    for error, x, options in refused:
        # First as it is, since an `out` that does not suit the call is an error of its own.
        for more in [{}, {"out": np.full(x.shape, 7.0)}][: 1 + ("out" in oracle.options)]:
            given = gate | more | options
            before = np.copy(given.get("out"))
            with pytest.raises(error):
                call(name, x, **given)
            assert np.array_equal(given.get("out"), before)


def test_a_narrow_integer_result_must_hold_its_bounds():
    with pytest.raises(ValueError, match="upper holds a value that int8 cannot"):
        bounded_cumsum([100] * 3, upper=250, dtype="i1")


def test_a_carry_shows_no_hidden_value():
    stream = Stream(ffill)
    stream.push(np.ma.array([7.0, 8], mask=True))
    assert np.isnan(stream.carry)
