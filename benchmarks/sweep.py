"""Draws seeded cases of every function and races each with its peer, to find what tables miss.

python benchmarks/sweep.py [--only FAMILY] [--cases 300] [--seeds 0 1 2]

The peer is NumPy where it has the function, and else the fastest of the other libraries.
"""

import argparse
import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from peers import ARITHMETIC, Case, find_peers
from tables import TIMES, Table, add_options, report
from timing import best_times, contenders

import ascan

FLOOR = 0.9
STATISTICS = ("mean", "var", "std", "cov", "corr")
FAMILIES = {
    "scans": ("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"),
    "reductions": ("sum", "prod"),
    "arithmetic": ARITHMETIC,
    "steps": (
        *("linrec", "bounded_cumsum", "ffill", "cumcount", "cumargmax", "cumargmin"),
        *("cummean", "cumvar", "cumstd"),
    ),
    "windows": tuple(f"rolling_{name}" for name in ("sum", "min", "max", *STATISTICS)),
    "weights": tuple(f"ewm_{name}" for name in STATISTICS),
    "groups": (
        *("cumsum", "cumprod", "cummax", "cummin", "ffill"),
        *("rolling_mean", "rolling_std", "rolling_max", "ewm_mean", "ewm_std"),
    ),
}
IN_NUMPY = ("scans", "reductions", "arithmetic")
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


def draw_layout(rng: np.random.Generator) -> str:
    return str(rng.choice(["contiguous", "transposed", "stepped"]))


def draw_numpy_case(rng: np.random.Generator, function: str) -> tuple[Case, str]:
    dtypes = {"logcumsumexp": REALS, "cummax": REALS + EXACT, "cummin": REALS + EXACT}.get(
        function, REALS + EXACT[function == "subtract" :] + COMPLEX
    )
    dtype, shape = str(rng.choice(dtypes)), draw_shape(rng)
    data = "plain" if dtype in EXACT else str(rng.choice(["plain", "NaN-laden", "underflowing"]))
    layout = draw_layout(rng)
    operands = [draw_array(rng, shape, dtype, data, layout)]
    if function in ARITHMETIC:
        other = tuple(n if rng.random() < 0.5 else 1 for n in shape)
        operands.insert(rng.integers(2), draw_array(rng, other, dtype, "plain", "contiguous"))
        axis, detail = None, f"with {other}"
    else:
        axis = int(rng.integers(len(shape)))
        detail = f"axis {axis}"
    return Case(function, operands, axis, {}), f"{dtype} {shape} {detail}, {layout}, {data}"


def draw_other_case(rng: np.random.Generator, function: str, by_key: bool) -> tuple[Case, str]:
    dtype, shape = str(rng.choice(["float32", "float64"])), draw_shape(rng)
    shape = (min(math.prod(shape), 10**6),) if by_key else shape
    axis, layout = int(rng.choice(np.flatnonzero(np.array(shape) > 1))), draw_layout(rng)
    skips = function not in ("linrec", "bounded_cumsum", "cumargmax", "cumargmin")
    # Polars, whose nulls are marked beforehand, fills and counts nothing where there are none.
    has_gaps = skips and (function in ("ffill", "cumcount") or rng.random() < 0.5)
    data = "NaN-laden" if has_gaps else "plain"
    count = 2 if function.endswith(("cov", "corr")) else 1
    operands = [draw_array(rng, shape, dtype, data, layout) for _ in range(count)]
    options: dict[str, Any] = {}
    if function == "linrec":
        gates = draw_array(rng, shape, dtype, "underflowing", layout)
        operands.insert(0, gates if rng.random() < 0.5 else round(rng.random(), 2))
    elif function == "bounded_cumsum":
        operands[0] -= 1
        options = {"lower": 0, "upper": 0.01}
    elif function.startswith("rolling"):
        longest = shape[axis] - 1
        operands.append(round(2 * (longest / 2) ** rng.random()))
        options = {"min_periods": 2}
    elif function.startswith("ewm"):
        options = {"alpha": round(10 ** rng.uniform(-3, -0.3), 4)}
    elif skips and function not in ("ffill", "cumcount"):
        options = {"nan": "keep" if by_key else "skip"}
    notes = [*(one for one in operands if not np.ndim(one)), options.get("alpha")]
    if by_key:
        keys = round((shape[0] / 20) ** rng.random())
        options["by"] = rng.integers(keys, size=shape)
        notes.append(f"{keys} keys")
    detail = "".join(f", {note}" for note in notes if note is not None)
    name = f"{dtype} {shape} axis {axis}{detail}, {layout}, {data}"
    return Case(function, operands, axis, options), name


def check(case: Case, name: str, peer: str, theirs: Any) -> None:
    """The peers' narrow floats drift too far to be compared, and their moments a little."""
    ours = np.asarray(case.ours()())
    if peer == "numpy" and (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        raise AssertionError(f"{name} gave a wrong shape or type")
    if ours.dtype.char not in "dD" and ours.dtype.kind not in "biu":
        return
    if peer == "numpy":
        np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9, err_msg=name)
        return
    theirs = np.asarray(theirs).reshape(ours.shape)
    if case.function.startswith("cumarg"):  # PyTorch keeps the last of equal values
        ours, theirs = (np.take_along_axis(*case.operands, i, case.axis) for i in (ours, theirs))
    if (np.isclose(ours, theirs, 1e-4, 1e-6) | ~np.isfinite(theirs)).mean() < 0.9:
        raise AssertionError(f"{name} disagrees with {peer}")


class Outcome(NamedTuple):
    speedup: float
    seconds: float
    peer: str
    name: str


def race(family: str, seed: int, number: int) -> Outcome:
    rng = np.random.default_rng([seed, number])
    function = str(rng.choice(FAMILIES[family]))
    if family in IN_NUMPY:
        case, name = draw_numpy_case(rng, function)
        peers = find_peers(case, ["numpy"])
    else:
        case, name = draw_other_case(rng, function, family == "groups")
        peers = find_peers(case)
    name = f"{function} {name}"
    peer = next(iter(peers))
    check(case, name, peer, peers[peer]())
    peers = contenders(peers)
    # Another library's threads spin for a while after its turn.
    pause = 0 if family in IN_NUMPY else 0.004
    best = best_times({**peers, "ascan": case.ours()}, rounds=4, turn=0.004, pause=pause)
    peer = min(peers, key=best.__getitem__)
    return Outcome(best[peer] / best["ascan"], best["ascan"], peer, name)


def summary(family: str, options: argparse.Namespace) -> list[Any]:
    cases = options.cases or (300 if family in IN_NUMPY else 100)
    rows = sorted(race(family, seed, n) for seed in options.seeds for n in range(cases))
    for row in rows[: options.worst]:
        print(f"{row.speedup:.2f} of {row.peer} in {row.seconds * 1e6:.1f} us: {row.name}")
    mean = math.exp(np.mean([math.log(row.speedup) for row in rows]))
    short = [row for row in rows if row.speedup < FLOOR]
    tiny = sum(row.seconds < 1e-5 for row in short)
    return [len(rows), mean, len(short), tiny, f"{rows[0].speedup:.2f}: {rows[0].name}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="it has one: families")
    parser.add_argument("--cases", type=int, help="for each seed; 300 beside NumPy, or else 100")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--worst", type=int, default=10, help="cases to print for each family")
    add_options(parser)
    options = parser.parse_args()
    np.seterr(all="ignore")
    columns = "Family", "Cases", f"{TIMES} peer, geometric mean", f"Under {FLOOR}"
    table = Table(
        (*columns, "Of those, under 10 µs", "The worst"),
        lambda: ((family, partial(summary, family, options)) for family in FAMILIES),
    )
    report("families", table, options)


if __name__ == "__main__":
    main()
