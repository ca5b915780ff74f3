"""Streams with keys, on several threads, and through pickles."""

import copy
import datetime
import gc
import pickle
import pickletools
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.groups import EVERY_SCAN, draw, operands, rows_of, takes
from oracles.loops import pick
from oracles.scans import ARG_SCANS
from support import ISAS, NATIVE, assert_same_bits, running_on

import ascan
from ascan import Stream


def saved(stream):
    return pickle.loads(pickle.dumps(stream))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(NATIVE), st.booleans())
@pytest.mark.parametrize("name", EVERY_SCAN)
def test_a_stream_that_is_saved_and_moved_has_the_bits_of_one_call(name, seed, dtype, is_keyed):
    rng, scan = np.random.default_rng(seed), getattr(ascan, name)
    shape, axis = pick(rng, ((61,), 0), ((61, 5), 0), ((5, 61), 1))
    x, options = draw(name, rng, shape, axis, dtype if takes(name, dtype) else float)
    arrays, options = operands(name, x, options)
    options = {k: v for k, v in options.items() if k not in ("lower", "upper") or not np.ndim(v)}
    options["reverse"] &= name not in ARG_SCANS
    along = {
        "reset": options.pop("reset", None),
        "by": rng.integers(0, 9, 61) if is_keyed else None,
    }
    with np.errstate(all="ignore"):
        expected, stream = scan(*arrays, axis, **along, **options), Stream(scan, axis, **options)
        pieces = np.split(np.arange(61), np.sort(rng.integers(0, 62, 5)))
        for rows in pieces[:: -1 if options["reverse"] else 1]:
            with running_on(pick(rng, *ISAS), pick(rng, None, 2)):
                stream = pick(rng, saved, copy.copy)(stream)
                result = stream.push(
                    *(rows_of(one, rows, axis, 61) for one in arrays),
                    **{k: rows_of(v, rows, axis, 61) for k, v in along.items()},
                )
            assert_same_bits(result, expected.take(rows, axis))


def test_indices_count_from_the_start():
    x = np.random.default_rng(0).standard_normal(20_000).cumsum()
    stream = Stream(ascan.cumargmax)
    pushed = np.concatenate([stream.push(piece) for piece in np.split(x, [5, 9000])])
    assert_same_bits(pushed, ascan.cumargmax(x))
    assert stream.carry == x.argmax()
    with pytest.raises(ValueError, match="reverse"):
        Stream(ascan.cumargmin, reverse=True)


def test_the_carry_is_inclusive_and_unrounded():
    stream = Stream(ascan.cumsum, exclusive=True, nan="keep")
    stream.push(
        np.float32([[2**24, 0], [1, 1], [np.nan, 2]]), by=(["a", "a", None], [1, 1, np.nan])
    )
    carry = {key: value.tolist() for key, value in stream.carry.items()}
    assert carry == {("a", 1): [2**24 + 1, 1], (None, None): [0, 2]}


@pytest.mark.parametrize(
    "spellings",
    [
        [
            np.int8([5]),
            [5],
            [5 + 0j],
            np.array([5.0]),
            np.uint64([5]),
            np.array([np.int16(5)], object),
        ],
        [np.array([2**63 + 2048], "u8"), [2**63 + 2048], [float(2**63 + 2048)]],
        [np.array([-(2**63)]), [-(2**63)]],
        [["a"], np.array(["a"]), np.array(["a"], "T"), [np.str_("a")]],
        [[None], [np.nan], np.array(["NaT"], "M8[s]"), np.ma.masked_all(1, int)],
        [
            np.array(["2026-02"], "M8[M]"),
            np.array(["2026-02"], "M8[ns]"),
            [datetime.date(2026, 2, 1)],
        ],
        [np.array([60], "m8[s]"), [datetime.timedelta(minutes=1)]],
    ],
    ids=lambda spellings: str(spellings[0]),
)
def test_a_key_keeps_its_meaning(spellings):
    stream = Stream(ascan.cumsum)
    stream.push([7, 7, 7], by=["other", 60, np.datetime64(60, "s")])
    assert [stream.push([1], by=keys)[0] for keys in spellings] == [*range(1, len(spellings) + 1)]
    assert len(stream.carry) == 4


def test_many_keys_come_and_go():
    rng, stream, totals = np.random.default_rng(0), Stream(ascan.cumsum), {}
    pool = np.r_[rng.integers(-(2**63), 2**63, 3000), np.arange(3000) << 32]
    for size in rng.choice([3, 40, 5000], 30):
        keys, gone = rng.choice(pool, size), rng.choice(pool, rng.choice([1, 9000]))
        expected = []
        for key in keys.tolist():
            totals[key] = totals.get(key, 0) + 1
            expected.append(totals[key])
        assert stream.push(np.ones(size, int), by=keys).tolist() == expected
        stream.drop(gone)
        totals = {key: totals[key] for key in totals.keys() - set(gone.tolist())}
    assert stream.carry == totals


def test_a_dropped_key_starts_again_from_initial():
    stream = Stream(ascan.cumsum, initial=10)
    stream.drop(["unknown"])
    stream.push([1, 2], by=["a", "b"])
    fork = copy.copy(stream)
    stream.drop(["a", "unknown"])
    assert stream.push([1, 1], by=["a", "b"]).tolist() == [11, 13]
    assert fork.carry == {"a": 11, "b": 12}
    stream.drop(["a", "b"])
    assert saved(saved(copy.copy(stream))).push([1], by=["b"]).tolist() == [11]


def test_dropped_keys_leave_nothing_behind():
    stream, sizes = Stream(ascan.cumsum), []
    stream.push([1.0], by=["stays"])
    for turn in range(30):
        keys = [f"{turn} {k}" for k in range(200)]
        stream.push(np.ones(200), by=keys)
        stream.drop(keys)
        gc.collect(0)
        sizes.append(sys.getallocatedblocks())
    assert sizes[-1] - sizes[5] < 200


def test_a_push_that_raises_leaves_the_keys_as_they_were():
    stream = Stream(ascan.cumsum)
    stream.push([1e308], by=["a"])
    before = pickle.dumps(stream)
    for error, x, options in [
        (FloatingPointError, [1.0, 1e308], {"by": ["new", "a"]}),
        (ValueError, [1.0], {"by": ["new", "a"]}),
        (ValueError, [1], {"by": ["new"]}),
        (ValueError, [1.0], {}),
        (ValueError, [1.0], {"by": (["a"], ["b"])}),
        (TypeError, [1.0], {"by": ["new"], "out": [0]}),
    ]:
        with pytest.raises(error), np.errstate(over="raise"):
            stream.push(x, **options)
        assert pickle.dumps(stream) == before
    plain = Stream(ascan.cumsum)
    plain.push([1])
    for call in (lambda: plain.push([1], by=[0]), lambda: plain.drop([0])):
        with pytest.raises(ValueError, match="keys"):
            call()


def test_types_of_chunks():
    stream = Stream(ascan.cumsum)
    stream.push([])
    assert stream.push(np.ones((1, 2), int)).dtype == int
    mixed = Stream(ascan.cummax, dtype=float, nan="skip")
    keyed = copy.copy(mixed)
    for one, options in [(mixed, {}), (keyed, {"by": [0]})]:
        one.push(np.float32([np.nan]), **options)
        assert one.push(np.int8([3]), **options).tolist() == [3]


@pytest.mark.parametrize("by", [None, np.arange(5000) % 2])
def test_threads_lose_no_push(by):
    stream, ones = Stream(ascan.cumsum), np.ones(5000, int)
    with ThreadPoolExecutor(4) as pool:
        lasts = list(pool.map(lambda _: stream.push(ones, by=by)[-1], range(200)))
    step = 5000 if by is None else 2500
    assert sorted(lasts) == [*range(step, 201 * step, step)]


def test_a_push_from_within_a_push_is_refused():
    stream = Stream(ascan.cumsum)
    with warnings.catch_warnings(), pytest.raises(RuntimeError, match="middle of a push"):
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_: stream.push([1.0])
        stream.push([1e308, 1e308])
    assert stream.carry is None


# Pickles


def used_stream(by):
    stream = Stream(ascan.cumsum, initial=np.zeros(2))
    stream.push(np.ones((3, 2)), by=by)
    return stream


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_names_nothing_of_ours_but_the_class(protocol):
    data = pickle.dumps(used_stream(["a", np.datetime64(1, "s"), None]), protocol)
    words = [word for _, word, _ in pickletools.genops(data) if isinstance(word, str)]
    assert [word for word in words if "ascan" in word] in (["ascan"], ["ascan Stream"])
    assert pickle.loads(data).carry["a"].tolist() == [1, 1]


@pytest.mark.parametrize("by", [None, [1, 2, 1], ["a", "b", "a"]], ids=str)
def test_a_damaged_state_is_a_value_error(by):
    good = used_stream(by).__getstate__()
    state = good["state"]
    changes = [
        *(
            {"state": one}
            for one in (state[:-1], state[..., :1], state.ravel(), None, state.tolist())
        ),
        *({"state": state.astype(dtype)} for dtype in ("u4", "f8", object)),
        *({"section": one} for one in ((3,), (2**62, 4), (-1, -2), 2)),
        *({"position": one} for one in (-1, 2**63, 1.5)),
        {"result_type": "complex128"},
        {"chunk_type": "str"},
        {"scan": "cumvar"},
        {"scan": "sum"},
        {"key_arrays": int(not by)},
        {"version": 0},
        *({"axis": one} for one in (2, -3, None, 1.5, "time")),
        *({"initial": one} for one in ("text", np.zeros(3), [None])),
        *({flag: "no"} for flag in ("exclusive", "reverse", "segmented", "nan", "dtype")),
        {"dims": None},
        {"labels": {None: 3}},
        {"options": {"window": 2}},
        {"state": np.full_like(state, 2**40)},
    ]
    if by:
        changes += [{"keys": one} for one in ([1], [1, 1], None, np.ones(2), [[1], [2]])]
    for bad in [*(good | change for change in changes), {}, None]:
        with pytest.raises(ValueError, match="damaged"):
            Stream.__new__(Stream).__setstate__(bad)
    with pytest.raises(ValueError, match="version 4, by a later release"):
        Stream.__new__(Stream).__setstate__(good | {"version": 4})
