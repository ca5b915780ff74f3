"""Every operation's oracle in one form, for the conformance suite and the digest.

A new operation needs one entry, and nothing else in the tests:

- A plain loop goes in `ORACLES` of loops.py, and is then here too.
- An associative scan goes in `CATALOGUE`, with a ufunc, an identity and the scan whose types it
  has: `"cumhypot": associative("logcumsumexp", (np.hypot, 0))`.
- So does a statistic of windows, with a rule like those of statistics.py and the statistic whose
  types and options it has: `"rolling_range": statistic("rolling_mean", rule=exact_range)`.
- Anything else is an `Entry` of its own, as `linrec_adjoint` is.

A call is a dict of its arguments, in which what is scanned is always `x`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oracles import groups, lags, loops, scans, windows
from oracles.loops import pick
from oracles.scans import is_real, round_once, sprinkle, widen


class Entry(NamedTuple):
    takes: Callable  # (dtype) -> whether x may have that type
    values: Callable  # (rng, shape, axis, dtype) -> x, or another operand
    options: frozenset  # those that it takes of the options that `draw` knows
    expect: Callable  # (**arguments) -> what `compare` needs
    compare: Callable  # (actual, expected)
    # (rng, arguments so far) -> its other arguments. The digest draws these too, so no libm.
    own: Callable = lambda rng, args: {}
    operands: tuple = ("x",)
    needs: tuple = ()  # the options that a call cannot do without, or must have one of
    gives_indices: bool = False
    # Where Dask regroups the steps: (arguments) -> some whose result is the same in any order.
    orderless: Callable | None = None
    # For a private operation: (the package, **arguments) -> a public result that it computes.
    through: Callable | None = None
    casts: bool = True  # if not, the result is float64 or `dtype`, and the input is left as it is
    # (rng, arguments so far) -> those of another kind of window, which the digest hashes apart.
    variant: Callable = lambda rng, args: {}
    expects_times: bool = False  # as they are, and not as floats


FRAME = loops.SEGMENTS | {"by"}


def is_time(x):
    return np.asarray(x).dtype.kind in "mM"


def taking(takes_complex, time_kinds=""):
    return lambda dtype: dtype.kind not in "cmM" or dtype.kind in "c" * takes_complex + time_kinds


def assert_same_values(name, actual, expected):
    """A zero's sign depends on the order of the steps, so it is free."""
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    scans.assert_matches(name, np.ma.filled(actual, 0), np.ma.filled(expected, 0))


# Associative scans


def run_by_run(name, x, axis, reverse=False, reset=False, offsets=None, by=None, **options):
    """`scans.reference` on what is not masked of each segment or group of each line."""
    if np.ndim(reset) == 1:
        reset = np.moveaxis(np.array(reset, ndmin=x.ndim), -1, axis)
    values, mask, resets = (
        np.moveaxis(np.broadcast_to(v, x.shape), axis, -1) for v in (x, np.ma.getmask(x), reset)
    )
    *across, length = values.shape
    initial, grown = options.pop("initial", None), options.get("include_initial", False)
    dtype = options.get("dtype") or scans.result_type(name, x.dtype)
    y = np.ma.array(np.zeros((*across, length + grown), dtype), mask=True)
    for line in np.ndindex(*across):
        for run in windows.runs(length, reverse, resets[line], offsets, by) or [[]] * grown:
            is_first = initial is not None and not resets[line][run[:1]].any()
            start = {"initial": np.broadcast_to(initial, across)[line]} if is_first else {}
            rows = np.array(run, np.intp)[~mask[line][run]]
            piece = scans.reference(name, values[line][rows], 0, **start, **options)
            places = (np.r_[length, rows] if reverse else np.r_[0, rows + 1]) if grown else rows
            y[(*line, places)] = rows[piece] if name in scans.ARG_SCANS else piece
    y = np.moveaxis(y, -1, axis)
    return y if np.ma.isMaskedArray(x) else y.data


def associative(name, rule=None, time_kinds=""):
    gives_indices = name in scans.ARG_SCANS

    def values(rng, shape, axis, dtype):
        x = scans.exact_data(name, shape, dtype, axis, rng.integers(99))
        share = pick(rng, 0, 0.03, 0.3)
        return x if dtype.kind in "biu" else sprinkle(x, [np.nan], share, rng.integers(99))

    def own(rng, args):
        dtype = args["x"].dtype
        may_stay_narrow = not gives_indices and scans.result_type(name, dtype).kind in "iu"
        return pick(rng, {}, {}, {"dtype": dtype}) if may_stay_narrow and dtype.kind != "b" else {}

    return Entry(
        taking(scans.accepts(name, complex), time_kinds),
        values,
        FRAME | ({"nan"} if gives_indices else loops.EVERY),
        partial(run_by_run, name, **({"rule": rule} if rule else {})),
        partial(assert_same_values, name),
        own,
        gives_indices=gives_indices,
        orderless=lambda args: args,
    )


# Plain loops


def whole_numbers(args):
    floating = {k: v for k, v in args.items() if np.asarray(v).dtype.kind in "fcV"}
    return args | {k: np.rint(v) if np.ndim(v) else round(v) * 1.0 for k, v in floating.items()}


def stepwise(name):
    oracle = loops.ORACLES[name]
    others = tuple(key for key, default in oracle.operands if default is None)

    def expect(x, axis, by=None, **options):
        if "dtype" in options:
            options |= {
                k: options[k].astype(options["dtype"]) for k in others if np.ndim(options[k])
            }
        if by is None or not len(by):
            return loops.loop(name, x, axis, **options)
        return groups.grouped(name, x, axis, by, **options)

    return Entry(
        taking(oracle.takes_complex, oracle.time_kinds),
        lambda rng, shape, axis, dtype: loops.draw_case(name, rng, shape, axis, dtype)[0],
        oracle.options | {"by"},
        expect,
        partial(loops.assert_follows, name),
        lambda rng, args: oracle.draw(rng, args["x"]),
        ("x", *others),
        orderless=whole_numbers if oracle.regroups else None,
    )


# Windows and weights


def draw_window(name, rng, args):
    window = pick(rng, 2, 3, 4, 5, 9, 20)
    own = {"window": window, "min_periods": pick(rng, None, 0, 1, 1, 2)}
    if not args.get("exclusive"):
        own |= {} if "times" in args else {"center": pick(rng, False, True)}
        is_integer = args["x"].dtype.kind in "iu"
        if name in windows.INTEGRAL and is_integer and pick(rng, False, True):
            own |= {"dtype": args["x"].dtype, "min_periods": 1}
    own |= loops.draw_ddof(rng, None) if name.endswith(("var", "std", "cov")) else {}
    own |= windows.draw_choices(name, rng)
    if name in windows.PLACES and args["x"].dtype.kind in "iu" and pick(rng, False, True):
        own = windows.in_integers(name, own, np.dtype(pick(rng, "i2", "u4", "i8")))
    if name == windows.COUNT:
        del own["min_periods"]
    return own


def draw_variant(name, rng, args):
    """Other ends for a window by time, or weights for one by count."""
    is_integer = np.dtype(args.get("dtype", float)).kind in "iu"
    if "times" in args:
        return {} if args.get("exclusive") else windows.draw_ends(rng, is_integer)
    if name in windows.WEIGHABLE and not is_integer:
        return {"weights": windows.draw_weights(rng, args["window"]).tolist()}
    return {}


def draw_weights(name, rng, args):
    own = {"adjust": pick(rng, True, False), "min_periods": pick(rng, 0, 0, 2, 5)}
    if name.endswith(("var", "std", "cov")):
        own["bias"] = pick(rng, False, True)
    if name == "ewm_sum":
        del own["adjust"]
    if "times" in args:
        return own | {"halflife": pick(rng, 1, 3, 50)}
    rate = pick(rng, {"alpha": 0.01}, {"alpha": 0.6}, {"span": 9}, {"com": 5.5}, {"halflife": 3.3})
    return own | rate | {"ignore_na": pick(rng, False, True)}


def statistic(name, **rule):
    is_window, casts = name in windows.WINDOWS, name not in windows.PLACES
    needs = ("window", "q") if name == "rolling_quantile" else ("window",)

    def expect(x, y=None, dtype=None, **options):
        result = np.dtype(dtype or windows.result_type(name, x, options.get("weights")))
        operands = [v for v in (x, y) if v is not None]
        if is_real(result) and casts:
            operands = [v.astype(result).astype(float) for v in operands]
        wide = float if is_real(result) else result
        expected = windows.exact(name, *operands, dtype=wide, **rule, **options)
        return result, *expected, np.ma.isMaskedArray(x)

    def compare(actual, expected):
        result, values, errors, masked = expected
        assert actual.dtype == result
        if is_real(result) and result != np.float64:
            # Right only if some float64 within the error rounds to it.
            low, high = (widen(round_once(values.data + e, result)) for e in (-errors, errors))
            actual, wide = actual.astype(float), widen(np.ma.getdata(actual))
            is_right = (low <= wide) & (wide <= high)
            values = np.ma.array(np.where(is_right, wide, values.data), mask=values.mask)
            errors = np.where(errors == np.inf, errors, 0)
        windows.assert_within(name, actual, values, errors, masked)

    return Entry(
        taking(False),
        lambda rng, shape, axis, dtype: loops.as_accepted(
            name, windows.draw_values(rng, shape, dtype)
        ),
        FRAME | {"exclusive", "dtype", "out", "times"},
        expect,
        compare,
        partial(draw_window if is_window else draw_weights, name),
        ("x", "y")[: windows.arity(name)],
        needs if is_window else ("alpha", "span", "com", "halflife"),
        casts=casts,
        **{"variant": partial(draw_variant, name)} if is_window else {},
    )


def counts(x, **options):
    y = windows.exact(windows.COUNT, x, dtype="i8", **options)[0]
    return y if np.ma.isMaskedArray(x) else y.data


COUNT = Entry(
    taking(True, "mM"),
    lambda rng, shape, axis, dtype: windows.draw_values(rng, shape, dtype),
    FRAME | {"exclusive", "times"},
    counts,
    loops.assert_same,
    partial(draw_window, windows.COUNT),
    needs=("window",),
    variant=partial(draw_variant, windows.COUNT),
)


# Lags


def lag(name):
    return Entry(
        taking(True, "mM"),
        lambda rng, shape, axis, dtype: lags.draw_values(rng, shape, dtype),
        FRAME - {"reverse"} | {"out"},
        partial(lags.lagged, name),
        loops.assert_same,
        lambda rng, args: lags.draw_own(name, rng, args["x"]),
        expects_times=True,
    )


# The gradients of linrec, for a gradient `x` of its result. Small whole numbers keep them exact.


def gradients_by_torch(ascan, x, a, b, initial=None, **options):
    import torch  # the digest runs without it

    leaves = [torch.tensor(v, requires_grad=True) for v in (a, b, initial) if v is not None]
    h = ascan.linrec(*leaves[:2], initial=None if initial is None else leaves[2], **options)
    return torch.cat([v.ravel() for v in torch.autograd.grad(h, leaves, torch.tensor(x))]).numpy()


def gradients_by_loop(x, a, b, axis, initial=None, reverse=False, reset=False, offsets=None):
    frame = {"reverse": reverse, "reset": reset, "offsets": offsets}
    before = loops.loop("linrec", b, axis, a=a, exclusive=True, initial=initial, **frame)
    # Only the first element of a line can have a start value before it.
    goes_on = loops.loop("linrec", np.ones_like(b), axis, a=0, exclusive=True, initial=1, **frame)
    of_b, passed = np.empty_like(x), np.zeros(np.delete(x.shape, axis), x.dtype)
    for i in range(x.shape[axis])[:: 1 if reverse else -1]:
        at = (slice(None),) * axis + (i,)
        of_b[at] = x[at] + passed
        passed = a[at] * goes_on[at] * of_b[at]
    of_start = [] if initial is None else [passed if np.ndim(initial) else passed.sum()]
    return np.concatenate([np.ravel(v) for v in (of_b * before, of_b, *of_start)])


ADJOINT = Entry(
    lambda dtype: dtype in (np.float32, np.float64),
    lambda rng, shape, axis, dtype: rng.choice([-2, -1, -1, 0, 1, 1, 1], shape).astype(dtype),
    loops.SEGMENTS | {"initial"},
    gradients_by_loop,
    partial(assert_same_values, "linrec"),
    lambda rng, args: {
        k: np.asarray(v, args["x"].dtype) for k, v in args.items() if k == "initial"
    },
    ("x", "a", "b"),
    through=gradients_by_torch,
)

CATALOGUE = {
    "cumsum": associative("cumsum", time_kinds="m"),
    "cumprod": associative("cumprod"),
    "cummax": associative("cummax", time_kinds="mM"),
    "cummin": associative("cummin", time_kinds="mM"),
    "cumargmax": associative("cumargmax", time_kinds="mM"),
    "cumargmin": associative("cumargmin", time_kinds="mM"),
    "logcumsumexp": associative("logcumsumexp"),
    **{name: stepwise(name) for name in loops.ORACLES},
    **{name: statistic(name) for name in windows.WINDOWS + windows.WEIGHTS},
    windows.COUNT: COUNT,
    **{name: lag(name) for name in lags.LAGS},
    "linrec_adjoint": ADJOINT,
}


def entry(name):
    assert name in CATALOGUE, f"{name} has no oracle: see tests/oracles/catalogue.py"
    return CATALOGUE[name]


# Times are checked as the floats that count their unit, with NaN for NaT.


def as_times(x, dtype):
    finite = np.isfinite(x)
    return np.where(finite, np.where(finite, x, 0).astype("i8").view(dtype), np.array("NaT", dtype))


def as_floats(x):
    return np.where(np.isnat(x), np.nan, np.asarray(x).view("i8"))


def draw(name, rng, shape, axis, dtype=float, masked=False):
    """A call with a random mix of the options that may go together."""
    one, dtype = entry(name), np.dtype(dtype)
    if dtype.kind in "mM":
        args = draw(name, rng, shape, axis)
        args.pop("dtype", None)
        timed = args.keys() & {*one.operands, "initial", "fill_value"}
        return args | {k: as_times(np.multiply(args[k], 4), dtype)[()] for k in timed}

    options = windows.draw_frame(rng, shape, axis)
    options |= {"exclusive": pick(rng, False, True), "nan": pick(rng, "propagate", "skip", "keep")}
    if "offsets" not in options and rng.random() < 0.5:
        starts = rng.integers(0, 2 if dtype.kind == "b" else 9, np.delete(shape, axis))
        starts = np.asarray(starts + (0.25 if is_real(dtype) else 0))
        options["initial"] = pick(rng, 1, starts) if starts.ndim else starts.item()
    if not options.keys() & {"reset", "offsets", "by"} and not options["exclusive"]:
        options["include_initial"] = pick(rng, False, True, True)
    if rng.random() < 0.35:
        options["times"] = rng.choice([0, 1, 1, 2, 9], shape[axis]).cumsum() * pick(rng, 1, 0.5)
    if dtype.kind not in "biu" and rng.random() < 0.25:
        options["dtype"] = np.dtype(
            pick(rng, "c8", "c16") if dtype.kind == "c" else pick(rng, "f4", "f8")
        )

    args = {key: one.values(rng, shape, axis, dtype) for key in one.operands}
    if masked:  # without NaN, since beside too few values its mask is not specified
        args = {k: np.where(v != v, np.ones_like(v), v) for k, v in args.items()}
        args["x"] = np.ma.array(args["x"], mask=rng.random(shape) < pick(rng, 0, 0.2, 0.2, 0.7))
    args |= {"axis": axis} | {k: v for k, v in options.items() if k in one.options}
    args |= one.own(rng, args)
    variant = one.variant(rng, args)
    return args | variant if variant and rng.random() < 0.6 else args


def assert_right(name, actual, args):
    one = entry(name)
    with np.errstate(all="ignore"):
        if is_time(args["x"]) and not one.expects_times:
            y = one.expect(**{k: as_floats(v) if is_time(v) else v for k, v in args.items()})
            loops.assert_same(actual, as_times(y, args["x"].dtype) if is_real(y.dtype) else y)
        else:
            one.compare(actual, one.expect(**args))
