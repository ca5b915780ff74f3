"""Measures ascan beside its fastest peer and beside a copy, and prints Markdown tables.

python benchmarks/run.py [table ...] [--only TEXT] [--runs 3]
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from peers import find_peers, with_numpy
from timing import best_times
from workloads import ARITHMETIC, TABLES, Workload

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


def make_inputs(work: Workload) -> tuple[list[Any], dict[str, Any]]:
    rng = np.random.default_rng(0)
    operands = [draw(rng, work, work.shape)]
    options: dict[str, Any] = dict.fromkeys(work.options, True) | dict(work.keywords)
    if work.function in ARITHMETIC:
        return [*operands, draw(rng, work, work.other)], options
    if work.function == "linrec":
        operands.insert(0, work.other or rng.random(work.shape, np.float32))
    elif work.other:
        options["reset"] = rng.random(work.shape) < work.other
    return operands, options


def check(work: Workload, operands: list[Any], result: Any, peers: dict[str, Any]) -> None:
    """Compares with NumPy in 64 bits or, for what NumPy lacks, with a peer's loop."""
    if loop := peers.get("numba") or peers.get("bottleneck"):
        expected = loop().reshape(result.shape)
    else:
        wide = {"b": np.int64, "i": np.int64, "c": np.complex128}.get(operands[0].dtype.kind, float)
        flip = slice(None, None, -1 if "reverse" in work.options else 1)
        expected = with_numpy(work.function, [x[flip].astype(wide) for x in operands], work.axis)()
        if "exclusive" in work.options:
            expected = np.concatenate([[0], expected[:-1]])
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
        at_the_limit = self.over_fresh_copy is not None and self.over_fresh_copy <= 1.15
        near_copy = work.over_copy is None or (self.over_copy or 0) <= work.over_copy
        return near_copy and (self.over_peer >= work.over_peer or at_the_limit)


def measure(work: Workload, runs: int) -> Row:
    operands, options = make_inputs(work)
    x = max(operands[::-1], key=np.size)
    peers = find_peers(work.function, operands, work.axis, options)
    # The axis goes by position, as it does to the peers: `partial` is slow with keywords.
    axis = [] if work.axis is None else [work.axis]
    ours = partial(getattr(ascan, work.function), *operands, *axis, **options)
    out = ours()
    check(work, operands, out, peers)

    # Peers far behind the best would only make the run long.
    first = best_times(peers, rounds=1)
    peers = {name: peers[name] for name in first if first[name] < 2 * min(first.values())}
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
            f"| {times} copy (target) | {times} fresh copy | on target |"
        )
        print("|---|--:|---|--:|--:|--:|---|")
        for work in TABLES[table]:
            if arguments.only in str(work):
                row = measure(work, arguments.runs)
                print(
                    f"| {work} | {row.nanoseconds:.2f} | {row.peer} "
                    f"| {cell(row.over_peer, work.over_peer)} "
                    f"| {cell(row.over_copy, work.over_copy)} "
                    f"| {cell(row.over_fresh_copy)} | {'yes' if row.meets(work) else 'no'} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
