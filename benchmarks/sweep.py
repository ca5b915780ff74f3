"""Draws seeded cases of every kind and compares each with NumPy, to find what tables miss.

python benchmarks/sweep.py [scans] [reductions] [arithmetic] [--cases 300] [--seed 0]
"""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from peers import with_numpy
from timing import best_times
from workloads import ARITHMETIC

import ascan

FAMILIES = {
    "scans": ("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"),
    "reductions": ("sum", "prod"),
    "arithmetic": ARITHMETIC,
}
REALS = ["float16", "bfloat16", "float32", "float64"]
EXACT = ["bool", "int8", "uint8", "int16", "int32", "int64", "uint64"]
COMPLEX = ["complex64", "complex128"]


def draw_shape(rng: np.random.Generator) -> tuple[int, ...]:
    digits = rng.uniform(2, 7) * rng.dirichlet(np.ones(rng.integers(1, 6)))
    shape = tuple(int(10**d) | 1 for d in digits)
    return shape if 100 <= math.prod(shape) <= 10**7 else draw_shape(rng)


def draw_array(rng: np.random.Generator, shape: Any, dtype: str, data: str, layout: str) -> Any:
    order = rng.permutation(len(shape)) if layout == "transposed" else np.arange(len(shape))
    steps = np.ones(len(shape), int)
    if layout == "stepped" and shape:
        steps[rng.integers(len(shape))] = rng.choice([2, 3, -1])
    stored = [shape[d] * abs(steps[d]) for d in order]
    values = rng.random(stored)
    if dtype in EXACT:
        values = values > 0.5 if dtype == "bool" else 1 + values * 100
    elif data != "underflowing":
        values = 1 + (values - 0.5) / 100
    if data == "NaN-laden":
        values = np.where(rng.random(stored) < 0.01, np.nan, values)
    if dtype in COMPLEX:
        values = values * np.exp(1j * rng.random(stored))
    array = np.asarray(values).astype(ascan.bfloat16 if dtype == "bfloat16" else dtype)
    return array.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]


def draw_case(
    rng: np.random.Generator, family: str
) -> tuple[str, Callable[[], Any], Callable[[], Any]]:
    function = str(rng.choice(FAMILIES[family]))
    dtypes = {"logcumsumexp": REALS, "cummax": REALS + EXACT, "cummin": REALS + EXACT}.get(
        function, REALS + EXACT[function == "subtract" :] + COMPLEX
    )
    dtype, shape = str(rng.choice(dtypes)), draw_shape(rng)
    data = "plain" if dtype in EXACT else str(rng.choice(["plain", "NaN-laden", "underflowing"]))
    layout = str(rng.choice(["contiguous", "transposed", "stepped"]))
    operands = [draw_array(rng, shape, dtype, data, layout)]
    if family == "arithmetic":
        other = tuple(n if rng.random() < 0.5 else 1 for n in shape)
        operands.insert(rng.integers(2), draw_array(rng, other, dtype, "plain", "contiguous"))
        axis, detail = None, f"with {other}"
    else:
        axis = int(rng.integers(len(shape)))
        detail = f"axis {axis}"
    ours = partial(getattr(ascan, function), *operands, *([] if axis is None else [axis]))
    name = f"{function} {dtype} {shape} {detail}, {layout}, {data}"
    return name, with_numpy(function, operands, axis), ours


def check(name: str, theirs: Any, ours: Any) -> None:
    """NumPy's narrow floats drift too far to be compared in more than shape and type."""
    ours = np.asarray(ours)
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        raise AssertionError(f"{name} gave a wrong shape or type")
    if ours.dtype.char in "dD" or ours.dtype.kind in "biu":
        np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9, err_msg=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES), help=", ".join(FAMILIES))
    parser.add_argument("--cases", type=int, default=300, help="for each family")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worst", type=int, default=10, help="rows to print")
    arguments = parser.parse_args()
    np.seterr(all="ignore")
    for family in arguments.families:
        rows = []
        for case in range(arguments.cases):
            name, theirs, ours = draw_case(np.random.default_rng([arguments.seed, case]), family)
            check(name, theirs(), ours())
            best = best_times({"numpy": theirs, "ascan": ours}, rounds=4, turn=0.004, pause=0)
            rows.append((best["numpy"] / best["ascan"], best["ascan"], name))
        mean = math.exp(np.mean([math.log(row[0]) for row in rows]))
        print(f"\n{family}: {len(rows)} cases, geometric mean {mean:.2f} times NumPy's speed\n")
        print("| worst cases | microseconds | speed-up |\n|---|--:|--:|")
        for speedup, seconds, name in sorted(rows)[: arguments.worst]:
            print(f"| {name} | {seconds * 1e6:.1f} | {speedup:.2f} |", flush=True)


if __name__ == "__main__":
    main()
