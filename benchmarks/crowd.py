"""The time of `cumsum` with the default threads, over that with one, on a crowded machine.

Each figure is from fresh processes that start together, and counts every call from the first.
"""

import multiprocessing
import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from tables import Row, Table, Time, main

import ascan

CPUS = ascan.get_num_threads()
# How many processes scan, and how many only keep a core busy.
CROWDS = {
    "quiet": (1, 0),
    "one busy neighbour": (1, 1),
    "a busy neighbour for each core": (1, CPUS),
    "four processes for each core": (4 * CPUS, 0),
}
SIZES = (2**17, 2**22)
ELEMENTS = 2**27  # that each process scans
# Beside neighbours, luck decides who has a core alone, and that doubles or halves a round.
ROUNDS = 15


def spin() -> None:
    while True:
        pass


def scan(size: int, threads: int | None, start: Any, times: Any) -> None:
    ascan.set_num_threads(threads)
    x = np.random.default_rng(0).random(size)
    out = x.copy()
    start.wait()
    began = time.perf_counter()
    for _ in range(ELEMENTS // size):
        ascan.cumsum(x, out=out)
    times.put((time.perf_counter() - began) / (ELEMENTS // size))


def mean_time(size: int, threads: int | None, scanners: int, neighbours: int) -> float:
    context = multiprocessing.get_context("fork")
    start, times = context.Barrier(scanners), context.SimpleQueue()
    crowd = [context.Process(target=spin) for _ in range(neighbours)]
    crowd += [
        context.Process(target=scan, args=(size, threads, start, times)) for _ in range(scanners)
    ]
    for process in crowd:
        process.start()
    mean = statistics.mean(times.get() for _ in range(scanners))
    for process in crowd:
        process.kill()
        process.join()
    return mean


def measure(size: int, crowd: tuple[int, int]) -> list[float]:
    pairs = [[mean_time(size, threads, *crowd) for threads in (1, None)] for _ in range(ROUNDS)]
    one, default = (1000 * statistics.mean(times) for times in zip(*pairs, strict=True))
    return [Time(one), Time(default), default / one]


def rows() -> Iterator[Row]:
    for name, crowd in CROWDS.items():
        for size in SIZES:
            yield f"{name}, 2^{size.bit_length() - 1} values", partial(measure, size, crowd)


if __name__ == "__main__":
    main(crowds=Table(("Beside it", "One thread, ms", "Default, ms", "Ratio"), rows))
