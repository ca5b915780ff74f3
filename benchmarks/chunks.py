"""Times `ascan.cumsum` on Dask arrays beside both of Dask's own methods, and how graphs grow."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from tables import TIMES, Row, Table, Time, main
from timing import best_times

import ascan

SCANS: dict[str, Callable[..., Any]] = {
    "ascan": ascan.cumsum,
    "sequential": partial(da.cumsum, method="sequential"),
    "blelloch": partial(da.cumsum, method="blelloch"),
    # What is Dask's own: its sequential graph, in which no block is scanned.
    "no scan": lambda x, axis: da.reductions.cumreduction(
        lambda block, axis, dtype=None: block, np.add, 0, x, axis, x.dtype
    ),
}
# The shape, the chunks and the axis.
LAYOUTS = [
    ((1 << 26,), (1 << 22,), 0),
    ((8192, 8192), (2048, 2048), 0),
    ((8192, 8192), (2048, 2048), 1),
]
WORKERS, WORKER_MEMORY = 2, 1 << 30

CHUNK, COUNTS = 5000, (20, 200)
# Each takes an array, its lazy row numbers and a frame.
GROWING: dict[str, Callable[[Any, Any, Any], Any]] = {
    "`cumsum`": lambda x, n, _: ascan.cumsum(x),
    "`ewm_mean`": lambda x, n, _: ascan.ewm_mean(x, alpha=0.1),
    "`rolling_sum`": lambda x, n, _: ascan.rolling_sum(x, 100),
    "`cumsum`, 1000 lazy keys": lambda x, n, _: ascan.cumsum(x, by=n % 1000),
    "`cumsum`, ever new keys in memory": lambda x, n, _: ascan.cumsum(x, by=np.arange(len(x)) // 5),
    "`cumsum`, ever new lazy keys": lambda x, n, _: ascan.cumsum(x, by=n // 5),
    "`rolling_sum`, 1000 lazy keys": lambda x, n, _: ascan.rolling_sum(x, 3, by=n % 1000),
    "`rolling_sum`, ever new keys in memory": lambda x, n, _: ascan.rolling_sum(
        x, 3, by=np.arange(len(x)) // 5
    ),
    "`rolling_sum`, ever new lazy keys": lambda x, n, _: ascan.rolling_sum(x, 3, by=n // 5),
    "`cumsum` of a frame": lambda x, n, frame: ascan.cumsum(frame),
    "`rolling_sum` of a frame, by a column": lambda x, n, frame: ascan.rolling_sum(
        frame, 3, by="user"
    ),
}


def measure(x: Any, axis: int, evaluate: Callable[[Any], Any], rounds: int) -> list[float]:
    calls = {name: lambda scan=scan: evaluate(scan(x, axis)) for name, scan in SCANS.items()}
    ours, *theirs = (seconds * 1e3 for seconds in best_times(calls, rounds).values())
    return [Time(ours), *theirs]


def describe(x: Any, axis: int) -> str:
    return f"{x.dtype} {x.shape} in chunks of {x.chunksize}, axis {axis}"


def on_threads() -> Iterator[Row]:
    """From blocks in memory to blocks in memory."""
    for dtype in ("float32", "float64"):
        for shape, chunks, axis in LAYOUTS:
            x = da.random.default_rng(0).random(shape, dtype, chunks=chunks).persist()
            yield describe(x, axis), partial(measure, x, axis, lambda y: y.persist(), rounds=3)


def on_a_cluster() -> Iterator[Row]:
    """Twice the workers' memory: blocks are made, scanned and reduced as they go."""
    x = da.full(2 * WORKERS * WORKER_MEMORY // 8, 0.1, chunks=1 << 22)
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_MEMORY,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):
        ascan.cumsum(x[: 1 << 25]).max().compute()  # the workers import what they need
        where = f"{WORKERS} workers of {WORKER_MEMORY >> 30} GiB"
        made = x.map_blocks(lambda block: block.copy())
        timed = partial(measure, made, 0, lambda y: y.max().compute(), rounds=2)
        yield f"{describe(x, 0)}, {where}", timed


def growth() -> Iterator[Row]:
    """Making and running a graph on one thread, at ten times the chunks of the same size."""

    def both(call: Callable[..., Any]) -> list[Any]:
        (few, short), (many, long) = (size_and_time(call, count) for count in COUNTS)
        return [few, many, many / few, Time(short), Time(long), long / short]

    return ((label, partial(both, call)) for label, call in GROWING.items())


def size_and_time(call: Callable[..., Any], count: int) -> tuple[int, float]:
    rows = np.arange(count * CHUNK)
    table = pd.DataFrame({"x": np.sin(rows), "n": rows, "user": rows * 7919 % 1000})
    x, numbers = da.from_array(np.sin(rows), CHUNK), da.from_array(rows, CHUNK)
    build = partial(call, x, numbers, dd.from_pandas(table, count))
    (seconds,) = best_times({"": lambda: build().compute(scheduler="sync")}, rounds=1).values()
    return len(build().__dask_graph__()), seconds * 1e3


if __name__ == "__main__":
    columns = "", *(f"{name}, ms" for name in SCANS)
    sizes = [
        column
        for what in ("tasks", "ms")
        for column in (*(f"{count} chunks, {what}" for count in COUNTS), f"{TIMES} {what}")
    ]
    main(
        threads=Table(columns, on_threads),
        cluster=Table(columns, on_a_cluster),
        growth=Table(["", *sizes], growth),
    )
