"""Every scan has a total, which has the bits of its last row (N16), on arrays and on Dask."""

import dask.array as da
import numpy as np
import pytest
from conformance.cases import EMPTY, SHAPES, call, cases, generator, ignoring_faults, rough
from support import OPERATIONS, PUBLIC, assert_same_bits, running_on, spelt

import ascan

each_scan = pytest.mark.parametrize(
    "name", [name for name in PUBLIC if not OPERATIONS[name].keeps_tracks]
)
pytestmark = ignoring_faults


def total(name, args):
    return ascan.total(getattr(ascan, name), **spelt(name, args))


def inclusive(args):
    return {key: one for key, one in args.items() if key not in ("exclusive", "include_initial")}


def runs_of(args):
    """The rows of each, in the scan's order."""
    rows = np.arange(args["x"].shape[args["axis"]])
    if args.get("by") is not None:
        groups = ascan.Groups(args["by"])
        runs = [rows[groups.codes == code] for code in range(len(groups))]
    else:
        runs = [rows] if args.get("offsets") is None else np.split(rows, args["offsets"][1:-1])
    return [run[:: -1 if args.get("reverse") else 1] for run in runs]


def with_axis(totals, args):
    has_axis = args.get("by") is not None or args.get("offsets") is not None
    return totals if has_axis else np.expand_dims(totals, args["axis"])


def assert_alike(name, args, actual, expected):
    algebra = OPERATIONS[name].algebra
    may_round = algebra in ("sum", "product", "log_sum") and args.get("by") is None
    assert actual.dtype == expected.dtype
    if may_round and actual.dtype.kind not in "biumM":
        rtol = 1e-12 if actual.real.itemsize == 8 else 1e-2
        np.testing.assert_allclose(actual.astype(complex), expected.astype(complex), rtol, rtol)
    else:
        assert_same_bits(actual, expected)


@each_scan
def test_it_is_the_scans_last_row(name, isa):
    rng = generator(name, isa)
    for args in map(inclusive, cases(name, rng, 25)):
        if args.get("by") is not None and "initial" not in args:
            args = rough(args, rng)
        with running_on(threads=int(rng.integers(1, 4))):
            totals = with_axis(total(name, args), args)
        running = call(name, args | ({"nan": "skip"} if args.get("nan") == "keep" else {}))
        axis, runs = args["axis"], runs_of(args)
        assert totals.shape[axis] == len(runs)
        for place, run in enumerate(runs):
            if len(run):
                found, last = totals.take([place], axis), running.take(run[-1:], axis)
                has_values = found != -1 if OPERATIONS[name].gives_indices else found == found
                assert_same_bits(found != found, last != last)
                assert_alike(name, args, found[has_values], last[has_values])


@each_scan
def test_masked_rows_are_as_if_they_were_not_there(name):
    rng = generator(name)
    for args in map(inclusive, cases(name, rng, 15, ["f8", "i8"], masked=True)):
        totals, axis = np.ma.array(with_axis(total(name, args), args)), args["axis"]
        running = call(name, args | ({"nan": "skip"} if args.get("nan") == "keep" else {}))
        hidden = np.ma.getmaskarray(running)
        for place, run in enumerate(runs_of(args)):
            found = totals.take([place], axis)
            if name == "cumcount":
                assert not found.mask.any()
            elif np.ma.getmaskarray(args["x"]).take(run, axis).all():
                assert np.ma.getmaskarray(found).all()
            if len(run) and found.count():
                shown = ~hidden.take(run[-1:], axis) & ~np.ma.getmaskarray(found)
                shown &= found.data != -1 if OPERATIONS[name].gives_indices else True
                last = running.data.take(run[-1:], axis)
                assert_alike(name, args, found.data[shown], last[shown])


@each_scan
@pytest.mark.parametrize("masked", [False, True])
def test_dask_has_the_same_bits(name, masked):
    rng = generator(name, masked)
    for args in map(inclusive, cases(name, rng, 4, ["f8", "f4"], SHAPES + EMPTY, masked)):
        expected = np.ma.array(with_axis(total(name, args), args))
        lazy = total(name, args | {"x": da.from_array(args["x"], int(rng.integers(2, 9)))})
        found = np.ma.array(with_axis(lazy, args).compute(scheduler="synchronous"))
        assert with_axis(lazy, args).shape == expected.shape
        assert np.ma.getmaskarray(found).tolist() == np.ma.getmaskarray(expected).tolist()
        if found.count():
            assert_same_bits(found.compressed(), expected.compressed())
