"""How time grows with the size and with the thread count. It needs 4 GiB."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from tables import Row, Table, Time, main
from timing import best_times

import ascan

SIZE = 2**25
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


def nanoseconds(case: Any, x: Any, out: Any, threads: int) -> Time:
    ascan.set_num_threads(threads)
    seconds = best_times({"ascan": partial(case, x, out)}, rounds=4)["ascan"]
    ascan.set_num_threads(None)
    return Time(seconds * 1e9 / x.size)


def measure(case: Any, x: Any, out: Any) -> list[Time]:
    times = [nanoseconds(case, x[:SIZE], out[:SIZE], threads) for threads in THREADS]
    return [*times, nanoseconds(case, x, out, CPUS)]


def rows() -> Iterator[Row]:
    x = np.random.default_rng(0).random(10 * SIZE, np.float32)
    out = x.copy()
    return ((name, partial(measure, case, x, out)) for name, case in CASES.items())


if __name__ == "__main__":
    columns = [f"threads: {n}" for n in THREADS] + [f"ten times the size, threads: {CPUS}"]
    main(threads=Table(("float32 2^25, ns/element", *columns), rows))
