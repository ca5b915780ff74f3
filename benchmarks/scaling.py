"""Prints how time grows with the size and with the thread count. It needs Linux and 4 GiB."""

import os
import resource
from functools import partial
from typing import Any

import numpy as np
from timing import best_times

import ascan

CPUS = os.cpu_count() or 1
THREADS = sorted({1, CPUS, 64} | {n for n in (2, 4, 8, 16, 32) if n < CPUS})
CASES = {
    "cumsum, one line": lambda x, out: ascan.cumsum(x, out=out),
    "cumsum, rows": lambda x, out: ascan.cumsum(matrix(x), 1, out=matrix(out)),
    "cumsum, columns": lambda x, out: ascan.cumsum(matrix(x), 0, out=matrix(out)),
    "linrec, one line": lambda x, out: ascan.linrec(x, x, out=out),
    "sum": lambda x, out: ascan.sum(x),
    "add a row": lambda x, out: ascan.add(matrix(x), x[:4096], out=matrix(out)),
}


def matrix(x: Any) -> Any:
    return x.reshape(-1, 4096)


def nanoseconds(case: Any, x: Any, out: Any, threads: int) -> float:
    ascan.set_num_threads(threads)
    return best_times({"ascan": partial(case, x, out)}, rounds=4)["ascan"] * 1e9 / x.size


def peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


size = 2**25
x = np.random.default_rng(0).random(10 * size, np.float32)
out = x.copy()
before = peak_mebibytes()
large = {name: nanoseconds(case, x, out, CPUS) for name, case in CASES.items()}
extra = peak_mebibytes() - before

columns = [f"threads: {n}" for n in THREADS] + [f"ten times the size, threads: {CPUS}"]
print("| float32 2^25, ns/element |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
for name, case in CASES.items():
    times = [nanoseconds(case, x[:size], out[:size], threads) for threads in THREADS]
    print(
        f"| {name} |", " | ".join(f"{time:.2f}" for time in [*times, large[name]]), "|", flush=True
    )
print(f"\nAt ten times the size, the process's peak memory grew by {extra:.1f} MiB.")
