"""Measures ascan beside its fastest peer and beside a copy, and prints Markdown tables.

python benchmarks/run.py [table ...] [--only TEXT] [--runs 3]
"""

import argparse
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from peers import ARITHMETIC, LIBRARIES, Case, find_peers, with_numpy
from timing import best_times, contenders
from workloads import TABLES, Workload

import ascan

THREADS = ascan.get_num_threads()
POOL = ThreadPoolExecutor(THREADS)


def draw(rng: np.random.Generator, work: Workload, shape: tuple[int, ...]) -> Any:
    values = rng.standard_normal(shape, np.float32)
    if work.dtype == "bool":
        return values > 0
    if "int" in work.dtype:
        values *= 100
    elif "complex" in work.dtype:
        values = values + 1j * values[::-1]
    elif "prod" in work.function:
        values = 1 + 1e-4 * values
    elif work.function == "divide":
        values = 1 + abs(values)
    elif work.gaps:
        values = np.where(rng.random(shape) < work.gaps, np.nan, 100 + rng.standard_normal(shape))
    return values.astype(ascan.bfloat16 if work.dtype == "bfloat16" else work.dtype)


def make_case(work: Workload) -> Case:
    rng = np.random.default_rng(0)
    operands = [draw(rng, work, work.shape)]
    options: dict[str, Any] = dict.fromkeys(work.options, True) | dict(work.keywords)
    if work.function in ARITHMETIC:
        operands.append(draw(rng, work, work.other))
    elif work.function == "linrec":
        operands.insert(0, work.other or rng.random(work.shape, np.float32))
    elif work.other:
        options["reset"] = rng.random(work.shape) < work.other
    return Case(work.function, operands, work.axis, options)


def check(work: Workload, case: Case, result: Any, peers: dict[str, Any]) -> None:
    """Compares with NumPy in 64 bits or, for what NumPy lacks, with a peer's loop."""
    if loop := peers.get("numba") or peers.get("bottleneck"):
        expected = loop().reshape(result.shape)
    else:
        wide = {"b": np.int64, "i": np.int64, "c": np.complex128}.get(result.dtype.kind, float)
        flip = slice(None, None, -1 if "reverse" in work.options else 1)
        operands = [x[flip].astype(wide) for x in case.operands]
        expected = with_numpy(case._replace(operands=operands))()
        if "exclusive" in work.options:
            expected = np.roll(expected, 1, work.axis)
            expected.swapaxes(0, work.axis)[0] = 0
        expected = expected[flip] if work.options else expected
    tolerance = 1e-2 if result.itemsize == 2 and result.dtype.kind != "i" else 1e-6
    if not np.allclose(
        result.astype(expected.dtype), expected, tolerance, tolerance, equal_nan=True
    ):
        raise AssertionError(f"{work} gave a wrong result")


def copy_into(out: Any, x: Any) -> None:
    pieces = (np.array_split(array.reshape(-1), THREADS) for array in (out, x))
    list(POOL.map(np.copyto, *pieces))


class Row(NamedTuple):
    nanoseconds: float  # per element, with a new result
    peer: str
    over_peer: float
    over_copy: float | None
    over_fresh_copy: float | None

    def meets(self, work: Workload) -> bool:
        out, fresh = self.over_copy or math.inf, self.over_fresh_copy or math.inf
        return (
            (self.over_peer >= work.over_peer or fresh <= 1.15)
            and out <= (work.over_copy or math.inf)
            and fresh <= (work.over_fresh_copy or math.inf)
        )


def measure(work: Workload, runs: int) -> Row:
    case = make_case(work)
    x = max(case.operands[::-1], key=np.size)
    # A loop is the peer of a scan that libraries have only where the row says so.
    libraries = [name for name in LIBRARIES if name != "numba" or not case.is_plain()]
    peers = find_peers(case, [work.peer] if work.peer else libraries)
    ours = case.ours()
    out = ours()
    check(work, case, out, peers)

    peers = contenders(peers)
    calls = {**peers, "ascan": ours}
    if out.shape == x.shape and x.size >= 2**22:
        calls["out"] = partial(ours, out=out)
        calls["copy"] = partial(copy_into, out, x)
        calls["fresh"] = lambda: copy_into(np.empty_like(out), x)
    best = best_times(calls, rounds=4 * runs)
    peer = min(peers, key=best.__getitem__)
    return Row(
        best["ascan"] * 1e9 / x.size,
        peer,
        best[peer] / best["ascan"],
        best["out"] / best["copy"] if "copy" in best else None,
        best["ascan"] / best["fresh"] if "copy" in best else None,
    )


def cell(value: float | None, target: float | None = None) -> str:
    return "" if value is None else f"{value:.2f}" + (f" ({target})" if target else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--only", default="", help="the rows whose name contains this")
    parser.add_argument("--runs", type=int, default=3, help="runs of four turns each")
    arguments = parser.parse_args()
    print(ascan.info())
    times = "\N{MULTIPLICATION SIGN}"
    for table in arguments.tables:
        print(
            f"\n| {table} | ns/element | fastest peer | {times} peer (target) "
            f"| {times} copy (target) | {times} fresh copy (target) | on target |"
        )
        print("|---|--:|---|--:|--:|--:|---|")
        for work in TABLES[table]:
            if arguments.only in str(work):
                row = measure(work, arguments.runs)
                print(
                    f"| {work} | {row.nanoseconds:.2f} | {row.peer} "
                    f"| {cell(row.over_peer, work.over_peer)} "
                    f"| {cell(row.over_copy, work.over_copy)} "
                    f"| {cell(row.over_fresh_copy, work.over_fresh_copy)} "
                    f"| {'yes' if row.meets(work) else 'no'} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
