"""Every operation follows its oracle in every option and type, with the same bits however run."""

import numpy as np
import pytest
from conformance.cases import (
    EMPTY,
    LINES,
    TABLES,
    arrays,
    call,
    cases,
    each_function,
    each_function_with,
    each_operation,
    generator,
    ignoring_faults,
    mix,
    only,
    options,
    rough,
    types,
)
from oracles.catalogue import assert_right, entry
from oracles.loops import assert_same, pick
from oracles.scans import BFLOAT16, is_real, round_once, widen
from support import COMPLEXES, ISAS, NATIVE, REALS, REGISTERED, TILE, TIMES, running_on

pytestmark = ignoring_faults


def checked(name, args):
    y = call(name, args)
    try:
        assert_right(name, y, args)
    except AssertionError as error:
        raise AssertionError(f"{name} of {args}") from error
    return y


def changed(name, args, change):
    """The call with `change` made to each operand that is an array."""
    return args | {k: change(v) for k, v in arrays(args).items() if k in entry(name).operands}


# Options


@each_operation
def test_each_option_alone(name):
    for option in options(name):
        rng, mattered = generator(name, option), 0
        for _ in range(30):
            args = only(name, mix(name, rng, shapes=TABLES, having=option), option)
            # An option that changed nothing was not tested.
            y, rest = checked(name, args), {k: v for k, v in args.items() if k != option}
            mattered += option in entry(name).needs or y.tobytes() != call(name, rest).tobytes()
            if mattered == 3:
                break
        assert mattered, f"{option} never changed the result"


@each_operation
def test_mixes_of_options(name):
    rng = generator(name)
    for _ in range(40):
        checked(name, mix(name, rng))


@each_operation
def test_a_line_longer_than_a_tile(name):
    checked(name, only(name, mix(name, generator(name), shapes=[((TILE + 77,), 0)])))


@each_function
def test_empty_input(name):
    rng = generator(name)
    for _ in range(10):
        checked(name, mix(name, rng, shapes=EMPTY))


@each_function
def test_the_axis_may_be_negative_and_a_line_needs_none(name):
    rng = generator(name)
    for args in cases(name, rng, 4):
        assert_same(call(name, args, axis=args["axis"] - args["x"].ndim), call(name, args))
    for args in cases(name, rng, 4, shapes=LINES):
        assert_same(call(name, args, axis=None), call(name, args))


@each_function_with("times")
def test_times_may_be_instants_or_durations(name):
    rng = generator(name)
    for dtype in TIMES * 3:
        args = mix(name, rng, having="times")
        args["times"], unit = args["times"].astype("i8"), np.datetime_data(dtype)[0]
        spans = {k: np.timedelta64(args[k], unit) for k in ("window", "halflife") if k in args}
        assert_same(call(name, args | spans, times=args["times"].view(dtype)), checked(name, args))


# Types


@each_operation
def test_each_type_that_it_takes(name):
    rng = generator(name)
    for dtype in types(name):
        for _ in range(3):
            checked(name, mix(name, rng, [dtype]))


@each_function
def test_any_other_type_is_refused(name):
    args = only(name, mix(name, generator(name)))
    with pytest.raises(TypeError):
        call(name, args, x=None)
    for dtype in NATIVE + TIMES:
        if not entry(name).takes(dtype):
            with pytest.raises(TypeError):
                call(name, args, x=np.ones(args["x"].shape, dtype))


@each_function_with("dtype")
def test_dtype_casts_the_input_and_names_the_result(name):
    rng = generator(name)
    for source in types(name, NATIVE):
        for dtype in types(name, COMPLEXES if source.kind == "c" else REALS + COMPLEXES):
            args = rough(mix(name, rng, [source]), rng) | {"dtype": dtype}
            y = call(name, args)
            assert y.dtype == dtype
            if entry(name).casts:
                args = changed(name, args, lambda v, t=dtype: v.astype(t))
                assert_same(y, call(name, args, dtype=None))
            else:
                assert_same(y, round_once(call(name, args, dtype=None), dtype))


@each_function_with("dtype")
def test_a_narrow_result_is_the_wide_one_rounded_once(name):
    rng = generator(name)
    for dtype in types(name, ["f2", BFLOAT16, "f4", "c8"]) * 2:
        args = rough(mix(name, rng, [dtype]), rng) | {"dtype": None}
        wide = call(name, changed(name, args, widen))
        assert_same(call(name, args), round_once(wide, dtype) if entry(name).casts else wide)


# out


@each_function_with("out")
def test_a_fresh_out_of_any_layout(name):
    rng = generator(name)
    for args in cases(name, rng, 17):
        expected = call(name, args)
        out = laid_out(np.ones_like(expected), pick(rng, *LAYOUTS))
        assert call(name, args, out=out) is out
        assert_same(out.astype(expected.dtype), expected)


@each_function_with("out")
def test_in_place(name):
    rng, count = generator(name), 0
    for args in cases(name, rng, 17):
        expected = call(name, args)
        for key, operand in arrays(only(name, args)).items():
            if (operand.dtype, operand.shape) == (expected.dtype, expected.shape):
                out, count = operand.copy(), count + 1
                assert call(name, args | {key: out}, out=out) is out
                assert_same(out, expected)
    assert count


@each_function_with("out")
def test_an_out_of_another_type_takes_the_unrounded_result(name):
    rng = generator(name)
    for source in types(name, [*REALS, "i4"]):
        for dtype in REALS:
            args = rough(mix(name, rng, [source]), rng)
            args.pop("dtype", None)
            wide = call(name, changed(name, args, widen))
            if is_real(wide.dtype):
                expected = round_once(wide, dtype)
            else:
                expected = wide.astype(pick(rng, "i2", "i8", "f8"))
            assert_same(call(name, args, out=np.ones_like(expected)), expected)


# Layouts, CPUs and threads

LAYOUTS = {
    "strided": lambda x: x.repeat(3, -1)[..., ::3],
    "reversed": lambda x: np.flip(x.copy()),
    "fortran": lambda x: x.copy("F"),
    "byte-swapped": lambda x: x.astype(x.dtype if x.dtype == BFLOAT16 else x.dtype.newbyteorder()),
    "unaligned": lambda x: np.ndarray(x.shape, x.dtype, np.empty(x.nbytes + 1, "u1"), offset=1),
}


def laid_out(x, layout):
    copy = LAYOUTS[layout](x)
    copy[...] = x
    return copy


@each_function
def test_read_only_arguments_of_any_layout(name):
    rng = generator(name)
    for args in cases(name, rng, 17, shapes=[*LINES, *TABLES, ((70, 19), 0), ((3, 40, 9), 1)]):
        args = rough(args, rng)
        expected = call(name, args)
        for layout in LAYOUTS:
            moved = {key: laid_out(value, layout) for key, value in arrays(args).items()}
            for value in moved.values():
                value.flags.writeable = False
            assert_same(call(name, args | moved), expected)


@each_function
def test_broadcast_operands(name):
    rng = generator(name)
    for args in cases(name, rng, 17):
        along = rng.integers(args["x"].ndim)
        args = changed(name, args, lambda v, k=along: np.broadcast_to(v.take([0], k), v.shape))
        assert_same(call(name, args), call(name, changed(name, args, np.ascontiguousarray)))


@pytest.fixture(scope="module", params=REGISTERED)
def results(request):
    """Calls that are long or wide enough to share out, and their results on the plainest path."""
    name = request.param
    rng, shapes = generator(name), [((2 * TILE + 77,), 0), ((70, 37), 0), ((19, 300), 1)]
    calls = [rough(mix(name, rng, [dtype], shapes), rng) for dtype in types(name)]
    calls += [only(name, rough(mix(name, rng, shapes=[shape]), rng)) for shape in shapes]
    with running_on(ISAS[0], 1):
        return name, [(args, call(name, args)) for args in calls]


def test_the_same_bits_on_any_cpu_and_thread_count(results, isa, threads):
    name, pairs = results
    for args, expected in pairs:
        assert_same(call(name, args), expected)


@each_function
def test_masked_arrays(name):
    for args in cases(name, generator(name), 20, NATIVE, masked=True):
        if name in ("cummax", "cummin") and args.get("exclusive"):
            # After masked elements alone, these give the identity, but NaN if NaNs are skipped.
            args.pop("nan", None)
        checked(name, args)
