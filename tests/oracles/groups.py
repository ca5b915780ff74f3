"""Grouped scans as plain loops, one group at a time, and data for them."""

import numpy as np

from oracles.loops import ORACLES, assert_follows, assert_same, draw_case, loop, pick
from oracles.scans import ARG_SCANS, SCANS, accepts, assert_matches, reference, rough_data, sprinkle

EVERY_SCAN = [*SCANS, *ARG_SCANS, *ORACLES]


def takes(name, dtype):
    if name in ORACLES:
        return np.dtype(dtype).kind != "c" or ORACLES[name].takes_complex
    return accepts(name, dtype)


def draw(name, rng, shape, axis, dtype=float):
    """Random input, and random options that may go with `by`."""
    if name in ORACLES:
        x, options = draw_case(name, rng, shape, axis, dtype)
        return x, {k: v for k, v in options.items() if k not in ("offsets", "include_initial")}
    x = rough_data(
        name, shape, seed=rng.integers(99), dtype=complex if np.dtype(dtype).kind == "c" else float
    )
    x = (
        (x * 3 if np.dtype(dtype).kind in "iu" else x)
        .astype(np.int64 if np.dtype(dtype).kind == "u" else dtype)
        .astype(dtype)
    )
    options = {"reverse": pick(rng, False, True), "nan": pick(rng, "propagate", "skip", "keep")}
    if x.dtype.kind not in "biu":
        x = sprinkle(x, [np.nan], pick(rng, 0, 0.01, 0.3), rng.integers(99))
    if rng.random() < 0.4:
        options["reset"] = rng.random(shape[axis]) < 0.15
    if name in SCANS:
        options |= {"exclusive": pick(rng, False, True), "initial": pick(rng, None, 1)}
    return x, options


def operands(name, x, options):
    """The positional arguments, and the options without them."""
    options = dict(options)
    return ([options.pop("a"), x] if name == "linrec" else [x]), options


def rows_of(value, rows, axis, length):
    """An argument's part for some rows along the axis."""
    along = 0 if np.ndim(value) == 1 else axis
    return (
        np.take(value, rows, along)
        if np.ndim(value) and np.shape(value)[along] == length
        else value
    )


def _by_segments(name, x, axis, reset=None, initial=None, reverse=False, **options):
    order = np.arange(x.shape[axis])[:: -1 if reverse else 1]
    flags = np.zeros(len(order), bool) if reset is None else reset[order]
    pieces = []
    for k, rows in enumerate(np.split(order, np.flatnonzero(flags))):
        if len(rows):
            start = {} if k or initial is None else {"initial": initial}
            piece = reference(name, x.take(rows, axis), axis, **start, **options)
            pieces.append(rows[piece] if name in ARG_SCANS else piece)
    return np.concatenate(pieces, axis).take(np.argsort(order), axis)


def grouped(name, x, axis, by, **options):
    """`by` is an array of integers."""
    pieces, places = [], []
    for key in np.unique(by):
        rows = np.flatnonzero(by == key)
        own = {
            k: v if k == "initial" else rows_of(v, rows, axis, len(by)) for k, v in options.items()
        }
        piece = (loop if name in ORACLES else _by_segments)(name, x.take(rows, axis), axis, **own)
        pieces.append(rows[piece] if name in ARG_SCANS else piece)
        places.append(rows)
    join = np.ma.concatenate if np.ma.isMaskedArray(x) else np.concatenate
    return join(pieces, axis).take(np.argsort(np.concatenate(places)), axis)


def assert_is_the_loop(name, actual, expected):
    if name in ORACLES:
        assert_follows(name, actual, expected)
    elif name == "logcumsumexp":
        assert_matches(name, actual, expected)
    elif name == "cumprod" and actual.dtype.kind == "c":  # NumPy may fuse its products
        np.testing.assert_allclose(actual, expected, rtol=1e-6 if actual.itemsize == 8 else 1e-13)
    else:
        assert_same(actual, expected)
