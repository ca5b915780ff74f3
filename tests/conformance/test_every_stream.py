"""A stream of any function has the bits of one call."""

import pickle

import numpy as np
import pytest
from conformance.cases import (
    SHAPES,
    arrays,
    call,
    cases,
    each_function,
    generator,
    ignoring_faults,
    mix,
    rough,
    types,
)
from oracles.catalogue import entry
from oracles.groups import rows_of
from oracles.loops import assert_same
from support import TILE, parameters, spelt

import ascan

pytestmark = ignoring_faults


def refused(name, args):
    """The options that need the whole line."""
    keys = {"offsets", "include_initial", "center"}
    keys |= {"reverse"} if entry(name).gives_indices else set()
    keys |= {"periods"} if args.get("periods", 0) < 0 else set()
    return {key for key in keys & args.keys() if args[key] is not False}


def streamed(name, args, rng, between=lambda stream: stream):
    axis, length = args["axis"], args["x"].shape[args["axis"]]
    operands = spelt(name, {key: args[key] for key in entry(name).operands})
    pushed = {key: args[key] for key in ("reset", "by", "times") if key in args}
    fixed = {k: v for k, v in args.items() if k not in (*entry(name).operands, *pushed)}
    stream, pieces = ascan.Stream(getattr(ascan, name), **fixed), []
    order = -1 if args.get("reverse") else 1
    for rows in np.split(np.arange(length), np.sort(rng.integers(0, length + 1, 3)))[::order]:
        part = {k: rows_of(v, rows, axis, length) for k, v in (operands | pushed).items()}
        positional = [part.pop(key) for key in parameters(name) if key in operands]
        pieces.append(stream.push(*positional, **part))
        stream = between(stream)
    return np.concatenate(pieces[::order], axis)


def for_a_stream(name, args):
    """With a scalar for each option of its own, such as a bound."""
    known = {*entry(name).operands, *entry(name).options}
    args = args | {k: v.flat[0].item() for k, v in arrays(args).items() if k not in known}
    return {
        k: v for k, v in args.items() if v is not False or k not in ("include_initial", "center")
    }


def saved(stream):
    return pickle.loads(pickle.dumps(stream))


@each_function
@pytest.mark.parametrize("between", [lambda stream: stream, saved], ids=["kept", "pickled"])
@pytest.mark.parametrize("keyed", [False, True], ids=["plain", "keyed"])
def test_any_cutting_has_the_bits_of_one_call(name, keyed, between):
    rng, shapes = generator(name, keyed, between is saved), [*SHAPES, ((TILE + 77,), 0)]
    if keyed:
        calls = [mix(name, rng, [dtype], shapes, having="by") for dtype in types(name)]
    else:
        calls = cases(name, rng, 17, shapes=shapes)
    for args in calls:
        args = for_a_stream(name, rough(args, rng))
        if unfit := refused(name, args):
            with pytest.raises((TypeError, ValueError)):
                streamed(name, args, rng)
            args = {key: value for key, value in args.items() if key not in unfit}
        assert_same(streamed(name, args, rng, between), call(name, args))
