"""Times take every option, against a loop on Python's integers, and never wrap."""

import datetime
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import kernel_of

import ascan
from ascan._arrays import times
from ascan._ops.kernel import Frame

NAT, TOP = -(2**63), 2**63 - 1
HALF = np.timedelta64(60_000, "D").astype("m8[ns]")  # two do not fit
SCANS = ["cumsum", "cummax", "cummin"]


def loop(name, values, reset, nan="propagate", exclusive=False, initial=None):
    """The results, and the indices of the extremes."""
    join = {"cumsum": lambda a, b: a + b, "cummax": max, "cummin": min}[name]
    state, best, results, indices = initial, None, [], []
    for at, (value, restarts) in enumerate(zip(values, reset, strict=True)):
        state, best = (None, None) if restarts else (state, best)
        before, skips = state, nan != "propagate"
        if value == NAT and skips:
            pass
        elif state is None or (state == NAT and skips and name != "cumsum"):
            state, best = value, at
        elif state != NAT:
            joined = NAT if value == NAT else join(state, value)
            state = joined if value == NAT or abs(joined) <= TOP else TOP * 4
            best = best if state == before else at
        shown = before if exclusive else state
        shown = (0 if name == "cumsum" else NAT) if shown is None else shown
        is_kept = value == NAT and nan == "keep"
        results.append(NAT if is_kept else shown)
        indices.append(at if is_kept or best is None else best)
    return results, indices


ticks = st.one_of(st.integers(-9, 9), st.sampled_from([NAT, NAT, NAT + 1, TOP, 2**62, -(2**62)]))


@settings(max_examples=600)
@given(
    st.sampled_from(SCANS),
    st.lists(st.tuples(ticks, st.sampled_from([0, 0, 0, 1])), min_size=1, max_size=12),
    st.fixed_dictionaries(
        {
            "nan": st.sampled_from(["propagate", "skip", "keep"]),
            "exclusive": st.booleans(),
            "initial": st.none() | ticks,
        }
    ),
    st.booleans(),
)
def test_options(name, pairs, options, reverse):
    values, reset = map(list, zip(*pairs, strict=True))
    expected, _ = loop(name, values, reset, **options)
    way = -1 if reverse else 1
    x = np.array(values).view("m8[s]")[::way]
    if options["initial"] is not None:
        options["initial"] = np.array(options["initial"]).view("m8[s]")[()]

    def whole():
        return getattr(ascan, name)(x, reset=reset[::way], reverse=reverse, **options)[::way]

    def streamed():
        stream = ascan.Stream(getattr(ascan, name), **options)
        return np.concatenate([stream.push(x[::way][[i]], reset=[reset[i]]) for i in range(len(x))])

    for call in (whole, streamed):
        if max(expected) > TOP:
            with pytest.raises(OverflowError, match="does not fit"):
                call()
        else:
            assert call().view("i8").tolist() == expected


@pytest.mark.parametrize("nan", ["propagate", "skip", "keep"])
@pytest.mark.parametrize("name", SCANS)
def test_layouts_and_threads(name, nan, isa, threads):
    rng = np.random.default_rng(0)
    for shape in [(9001, 1), (70, 37)]:
        values = rng.integers(-(2**40), 2**40, shape) + np.arange(shape[0])[:, None] * 2**36
        values[rng.random(shape) < (0.002 if nan == "propagate" else 0.1)] = NAT
        reset = rng.random(shape[0]) < 0.01
        lines = [loop(name, line.tolist(), reset, nan) for line in values.T]
        results, indices = np.moveaxis(lines, 0, -1)
        dtype = np.dtype("m8[ns]" if name == "cumsum" else "M8[ms]")
        x = values.view(dtype)
        for laid_out in (x, np.asfortranarray(x), x.astype(dtype.newbyteorder())):
            actual = getattr(ascan, name)(laid_out, 0, reset=reset, nan=nan)
            assert_array_equal(actual, results.view(dtype), strict=True)
            if name != "cumsum":
                places = getattr(ascan, f"cumarg{name[3:]}")(laid_out, 0, reset=reset, nan=nan)
                assert_array_equal(places, indices)


@pytest.mark.parametrize("shape", [(50_000,), (300, 67), (67, 300)], ids=str)
def test_an_overflow_anywhere_is_found(shape, isa, threads):
    x = np.zeros(shape, "m8[ns]")
    for axis, reset in itertools.product([0, -1], [None, [0]]):
        x[...] = 0
        np.moveaxis(x, axis, 0)[-2:].T[(-1,) * (x.ndim - 1)] = HALF
        with pytest.raises(OverflowError):
            ascan.cumsum(x, axis, reset=reset)
        assert ascan.cumsum(x, axis, reset=reset, exclusive=True).max() == HALF


@pytest.mark.parametrize("name", [*SCANS, "ffill", "cumargmax"])
def test_the_kernels_are_native(name):
    engine, _ = kernel_of(name).explain([np.arange(9).view("m8[s]")], Frame())
    assert engine == ("tree" if name == "cumargmax" else "step")


def test_a_long_sum_that_is_safe_goes_through_the_tree(monkeypatch):
    scan, engines = times.scan, []

    class Spy:
        def __init__(self, kernel):
            self.kernel, self.operation = kernel, kernel.operation

        def run(self, inputs, frame, *others):
            engines.append(self.kernel.explain(inputs, frame)[0])
            return self.kernel.run(inputs, frame, *others)

    monkeypatch.setattr(times, "scan", lambda kernel, *others: scan(Spy(kernel), *others))
    x = np.arange(50_000).view("m8[s]")
    for last in (x[0], np.timedelta64("NaT"), np.timedelta64(2**62, "s")):
        x[-1] = last
        assert_array_equal(ascan.cumsum(x), x.cumsum(), strict=True)
    assert engines == ["tree", "step", "step"]


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("shape", [(3, 4), (130, 150)])
def test_an_array_in_any_layout_is_flattened(name, shape, threads):
    x = np.random.default_rng(0).integers(-9, 9, shape).astype("m8[s]")
    x[1, 1] = "NaT"
    flags = np.arange(shape[0]) % 50 == 2
    for view, reset in [(x.T, None), (x[::-1, 1:], None), (x, flags[:, None])]:
        starts = [] if reset is None else np.flatnonzero(np.broadcast_to(reset, shape))
        ufunc = {"cumsum": np.add, "cummax": np.maximum, "cummin": np.minimum}[name]
        expected = np.concatenate([*map(ufunc.accumulate, np.split(view.ravel(), starts))])
        assert_array_equal(getattr(ascan, name)(view, reset=reset), expected, strict=True)


def test_the_other_options():
    days = np.array(["2026-03-05", "NaT", "2026-03-01"], "M8[D]")
    assert_array_equal(ascan.cummax(days, nan="keep"), days[[0, 1, 0]], strict=True)
    assert_array_equal(ascan.cummin(days, include_initial=True, nan="skip"), days[[1, 0, 0, 2]])
    assert_array_equal(ascan.cummax(days, offsets=[0, 2, 3], reverse=True), days[[1, 1, 2]])
    assert_array_equal(ascan.ffill(days, limit=1), days[[0, 0, 2]], strict=True)
    hidden = ascan.cummin(np.ma.array(days, mask=[0, 1, 0]))
    assert hidden.tolist() == days.tolist()
    assert ascan.cumargmax(np.ma.array(days[[2, 1, 0]], mask=[0, 1, 0])).tolist() == [0, None, 2]
    for out in (np.zeros(3, ">M8[D]"), np.zeros(3, "M8[s]"), days.copy()):
        assert ascan.ffill(days, out=out) is out
        assert_array_equal(out, days[[0, 0, 2]])
    assert_array_equal(ascan.cumsum(days - days[2], dtype=float, nan="keep"), [4, np.nan, 4])


def test_initial_must_be_exact():
    seconds = np.array([1, 2], "m8[s]")
    for initial in (np.timedelta64(1, "m"), datetime.timedelta(minutes=1), 60):
        assert_array_equal(
            ascan.cumsum(seconds, initial=initial), seconds.cumsum() + 60, strict=True
        )
    noon = datetime.datetime(1970, 1, 1, 12, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    assert ascan.cummax(np.zeros(1, "M8[h]"), initial=noon).view("i8") == 11
    for error, initial in [
        (ValueError, np.timedelta64(1500, "ms")),
        (OverflowError, np.timedelta64(2**62, "D")),
        (TypeError, np.timedelta64(1, "M")),
        (TypeError, np.datetime64(1, "s")),
        (TypeError, 0.5),
    ]:
        with pytest.raises(error, match="initial"):
            ascan.cumsum(seconds, initial=initial)


def test_a_stream_keeps_its_unit():
    stream = ascan.Stream(ascan.cumsum)
    stream.push([HALF])
    for error, chunk, out in [
        (ValueError, np.ones(1, "m8[s]"), None),
        (ValueError, [1], None),
        (OverflowError, [HALF], None),
        (ValueError, [-HALF], np.zeros(2, "m8[s]")),
    ]:
        with pytest.raises(error):
            stream.push(chunk, out=out)
    assert_array_equal(stream.carry, HALF, strict=True)


def test_nothing_else_wraps():
    three, far = np.full(3, HALF), np.array([200_000], "m8[D]")
    for call in [
        lambda: ascan.sum(three),
        lambda: ascan.sum(np.array([-(2**62)] * 2, "m8[s]")),
        lambda: ascan.sum(np.full((4, 2), HALF), 0),
        lambda: ascan.add(three, three),
        lambda: ascan.add(three.view("M8[ns]"), three),
        lambda: ascan.subtract(three, -HALF),
        lambda: ascan.multiply(three, 4),
        lambda: ascan.multiply(2.0, three),
        lambda: ascan.divide(three, 0.5),
        lambda: ascan.divide(far, three),
        lambda: ascan.add(far, np.timedelta64(1, "ns")),
        lambda: ascan.cumsum(far, dtype="m8[ns]"),
        lambda: ascan.cummax(far, out=np.zeros(1, "m8[ns]")),
        lambda: ascan.cummax([far[0], np.timedelta64(1, "ns")]),
    ]:
        with pytest.raises(OverflowError, match="does not fit"):
            call()


def test_what_fits_in_the_end_is_no_error():
    assert ascan.sum([HALF, HALF, HALF, -HALF, -HALF]) == HALF
    assert np.isnat(ascan.sum([HALF, HALF, np.timedelta64("NaT")]))
    assert np.isnat(ascan.add([HALF], np.timedelta64("NaT")))
    gap = ascan.subtract(np.datetime64("2300"), np.datetime64("2200-01-01", "ns"))
    assert gap == np.timedelta64(36524, "D")


def test_masked_places_cannot_overflow():
    x = np.ma.array([HALF, HALF, HALF], mask=[0, 0, 1])
    assert ascan.cumsum(x, exclusive=True).compressed().tolist() == [0, HALF.item()]
    assert ascan.add(x[1:], np.array([-HALF, HALF])).tolist() == [0, None]


def test_casts_to_a_coarser_unit():
    earliest = np.array([NAT + 1], "M8[ns]")
    assert ascan.cummax(earliest, dtype="M8[s]") == np.datetime64("1677-09-21T00:12:43")
    month = np.array(["2020-03"], "M8[M]")
    assert ascan.cummax(month, dtype="M8[W]") == month.astype("M8[W]")
