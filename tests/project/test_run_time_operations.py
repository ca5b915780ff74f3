"""The registry is open: an operation from plugin.c gets all that a built-in one has."""

import ctypes
import os
import pickle
import subprocess
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.fx.experimental.proxy_tensor import make_fx

import ascan
from ascan._api.help import STATISTIC
from ascan._api.publish import published
from ascan._ops import registry
from ascan._ops.kernel import Codes, Frame, Kernel
from ascan._state.cursor import State

CSRC = Path(__file__).parents[2] / "csrc"
COMPILE = ["cc", f"-I{CSRC}", "-DISA=baseline", "-ffp-contract=off"]
NAN = np.nan
WEIGHTS = np.arange(1.0, 9)


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    """Gives the function that registers one of the plug-in's records, until this file is done."""
    target = tmp_path_factory.mktemp("plugin") / "plugin.so"
    source = Path(__file__).with_name("plugin.c")
    env = {k: v for k, v in os.environ.items() if k != "LD_PRELOAD"}
    subprocess.run([*COMPILE, "-O1", "-shared", "-fPIC", source, "-o", target], check=True, env=env)
    library, before = ctypes.CDLL(target), set(registry.OPERATIONS)

    def add(name, context=0):
        return registry.register([ctypes.addressof(ctypes.c_char.in_dll(library, name))], context)

    yield add
    for name in registry.OPERATIONS.keys() - before:
        del registry.OPERATIONS[name]
        registry.FUNCTIONS.pop(name, None)


@pytest.fixture(scope="module")
def delay_line(register):
    return register("delay_line", WEIGHTS.ctypes.data)


@pytest.fixture(scope="module")
def late_sum(register):
    register("late_sum")

    @published(STATISTIC, least="The values that a result needs.")
    def late_sum(
        x, least, axis=None, dtype=None, out=None, *,
        reverse=False, reset=None, offsets=None, by=None, nan="propagate",
    ):  # fmt: skip
        """A running sum, once enough values have come."""

    return late_sum


def delayed(operands, by):
    """The plain loop of delay_line along axis 0, where it skips NaNs."""
    sums = sum(w * one.astype(float) for w, one in zip(WEIGHTS, operands, strict=True))
    results = np.zeros((3, *sums.shape))
    for line in np.ndindex(sums.shape[1:]):
        taken = {key: [] for key in by}
        for i, key in enumerate(by):
            taken[key] += [] if np.isnan(sums[i][line]) else [sums[i][line]]
            latest = [0] * 31 + taken[key][-31:]
            results[(slice(None), i, *line)] = latest[-1], len(taken[key]), latest[-31]
    return results


@pytest.mark.parametrize("threads", [1, 3], indirect=True)
@pytest.mark.parametrize(("shape", "order"), [((9000,), "C"), ((70, 19), "C"), ((70, 19), "F")])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_eight_operands_three_outputs_and_a_context(delay_line, shape, order, dtype, isa, threads):
    rng = np.random.default_rng(0)
    operands = [rng.integers(-9, 9, shape).astype(dtype, order) for _ in range(8)]
    operands[5][rng.random(shape) < 0.1] = NAN
    kernel, keys = Kernel(delay_line, nan="skip"), np.arange(shape[0]) % 2
    types = tuple(map(np.dtype, (dtype, "i8", dtype)))
    assert kernel.infer(operands, Frame(0)) == (types, shape)
    for by in (None, Codes(keys.astype("i4"), 2)):
        expected = delayed(operands, keys * (by is not None))
        # One output lies otherwise than the rest, and one replaces an operand.
        inputs = [one.copy("K") for one in operands]
        outs = np.zeros(shape[::-1]).T, np.zeros(shape, "i4"), inputs[0]
        for out in (None, outs):
            values, _ = kernel.run(inputs, Frame(0, by=by), out)
            assert out or tuple(one.dtype for one in values) == types
            assert_array_equal(values, expected)
        assert_array_equal(outs, expected)


def test_a_large_state_goes_from_chunk_to_chunk(delay_line):
    operands = np.random.default_rng(0).integers(-9, 9, (8, 90, 3)).astype(float)
    kernel, state, pieces = Kernel(delay_line), State(), []
    for chunk in np.split(operands, [20, 21, 60], 1):
        values, _ = kernel.run(chunk, Frame(0), None, state)
        pieces.append(values)
    assert_array_equal(np.concatenate(pieces, 1), delayed(operands, [0] * 90))


def test_it_has_every_option_container_and_stream(late_sum):
    x, expected = np.array([1, NAN, 2, 4]), [NAN, NAN, 3, 7]
    assert_array_equal(late_sum(x, 2, nan="skip"), expected)
    assert_array_equal(late_sum(x, 2, by=[0, 1, 1, 0], reverse=True), [5, NAN, NAN, NAN])
    assert late_sum(np.ma.masked_invalid(x), 2).tolist() == [None, None, 3, 7]
    assert_array_equal(late_sum(pd.Series(x), 2, nan="skip"), expected)
    assert_array_equal(late_sum(da.from_array(x, 1), 2, nan="skip").compute(), expected)
    traced = make_fx(lambda one: late_sum(one, 2, nan="skip"))(torch.ones(4))
    assert_array_equal(traced(torch.tensor(x)), expected)
    stream = ascan.Stream(late_sum, nan="skip", least=2)
    first = stream.push(x[:1])
    assert np.isnan(stream.carry)
    assert_array_equal([*first, *pickle.loads(pickle.dumps(stream)).push(x[1:])], expected)


def test_an_integer_result_holds_no_nan(register):
    late_count, x = register("late_count"), np.array([1, NAN, 2])
    with pytest.raises(ValueError, match="nan='keep' needs a result that can hold NaN"):
        Kernel(late_count, least=0, nan="keep").run([x], Frame())
    kernel, out = Kernel(late_count, least=2, nan="skip"), np.full(3, 9)
    with pytest.raises(ValueError, match="too few values"):
        kernel.run([x], Frame(), out)
    assert out.tolist() == [9, 9, 9]
    values, missing = kernel.run([x], Frame(), None, None, True)
    assert (values.tolist(), missing.tolist()) == ([0, 0, 2], [True, True, False])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("other_results", "compiled for other traits"),
        ("other_policy", "compiled for other traits"),
        ("other_operands", "compiled for other traits"),
        ("other_formats", "for other jobs"),
        ("no_timed_step", "for other jobs"),
        ("unknown_duration", "none of its parameters"),
        ("unnamed_input", "name each input"),
        ("initial_count", "initial needs"),
        ("fill_with_policy", "a fill can take neither"),
        ("too_many_inputs", "more than 8"),
        ("no_kernels", "lacks kernels"),
        ("no_traits", "needs a name, traits"),
    ],
)
def test_a_record_that_makes_no_sense_is_refused(register, name, reason):
    with pytest.raises(ValueError, match=f"{name} is refused.*{reason}"):
        register(name)
    assert name not in registry.OPERATIONS


def test_a_name_is_taken_once(register, delay_line):
    with pytest.raises(ValueError, match="already"):
        register("delay_line")
    assert registry.OPERATIONS["delay_line"] is delay_line


def test_a_signature_must_agree_with_its_record():
    def cumcount(x, axis=None, *, reverse=False, reset=None, offsets=None, by=None, nan="skip"):
        """It lacks one option, and has one too many."""

    with pytest.raises(TypeError, match=r"disagree on \['exclusive', 'nan'\]"):
        published(STATISTIC)(cumcount)


@pytest.mark.parametrize(
    ("source", "fitting", "excessive"),
    [
        ("count", "DEFINE_STEP(count, traits, 1", "DEFINE_STEP(count, traits, 7"),
        ("logsumexp", "DEFINE_TREE(log_sum, 2", "DEFINE_TREE(log_sum, 3"),
    ],
)
def test_a_state_too_large_does_not_compile(source, fitting, excessive):
    text = (CSRC / f"ops/{source}.simd.c").read_text().replace(fitting, excessive)
    command = [*COMPILE, "-fsyntax-only", "-x", "c", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode
    assert "is too large" in done.stderr
