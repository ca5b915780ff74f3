"""Users' steps beside numba loops that are ordered by hand for each layout, and beside SciPy."""

import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan

SIZE = 2**23
RNG = np.random.default_rng(0)


@ascan.step(start=0.0)
def envelope(level: float, x: float) -> float:
    size = abs(x)
    if size > level:
        return level + 0.5 * (size - level)
    return level + 0.01 * (size - level)


@ascan.step(start=0.0, forgets=True)
def egarch(log_variance: float, change: float) -> float:
    shock = change * math.exp(-0.5 * log_variance)
    return 0.95 * log_variance + 0.1 * (abs(shock) - 0.8) - 0.05 * shock


SECTION = B0, B1, B2, _, A1, A2 = 0.02, 0.04, 0.02, 1.0, -1.56, 0.64


@ascan.step(start=(0.0, 0.0, 0.0), result=lambda state: state[0])
def biquad(state: tuple[float, float, float], x: float) -> tuple[float, float, float]:
    y = B0 * x + state[1]
    return y, B1 * x - A1 * y + state[2], B2 * x - A2 * y


follow, next_variance = numba.njit(envelope.__wrapped__), numba.njit(egarch.__wrapped__)


def line_loop(step: Any) -> Any:
    @numba.njit
    def loop(x: Any, y: Any) -> None:
        state = 0.0
        for at in range(len(x)):
            y[at] = state = step(state, x[at])

    return loop


@numba.njit(parallel=True)
def columns_loop(x: Any, y: Any, threads: int = numba.get_num_threads()) -> None:
    width = -(-x.shape[1] // threads)
    for thread in numba.prange(threads):
        first, end = thread * width, min((thread + 1) * width, x.shape[1])
        states = np.zeros(end - first)
        for at in range(len(x)):
            row, results = x[at, first:end], y[at, first:end]
            for line in range(len(states)):
                results[line] = states[line] = follow(states[line], row[line])


@numba.njit(parallel=True)
def rows_loop(x: Any, y: Any) -> None:
    for line in numba.prange(len(x)):
        state = 0.0
        for at in range(x.shape[1]):
            y[line, at] = state = follow(state, x[line, at])


@numba.njit
def keyed_loop(keys: Any, x: Any, y: Any) -> None:
    states = {keys[0]: 0.0}
    for at in range(len(x)):
        y[at] = states[keys[at]] = follow(states.get(keys[at], 0.0), x[at])


def filling(loop: Callable[..., None], x: Any) -> Any:
    """NumPy allocates, as it does for ascan: numba's own arrays get no huge pages."""
    loop(x, y := np.empty_like(x))
    return y


def race(ours: Callable[[], Any], name: str, peer: Callable[[], Any], target: float) -> list[Any]:
    np.testing.assert_allclose(ours()[-9:], peer()[-9:], atol=1e-12)
    best = best_times({name: peer, "ascan": ours}, rounds=4)
    return [Time(best["ascan"] * 1e9 / SIZE), name, Aimed(best[name] / best["ascan"], target)]


def beside_numba(step: Any, loop: Any, shape: Any, target: float, **options: Any) -> list[Any]:
    x = RNG.standard_normal(shape)
    return race(partial(step, x, **options), "numba", partial(filling, loop, x), target)


def by_keys() -> list[Any]:
    keys = RNG.integers(500, size=SIZE)
    return beside_numba(envelope, partial(keyed_loop, keys), SIZE, 3, by=keys)


def beside_scipy() -> list[Any]:
    from scipy.signal import sosfilt

    x = RNG.standard_normal((SIZE // 64, 64))
    return race(partial(biquad, x, axis=0), "scipy", partial(sosfilt, [SECTION], x, 0), 3)


def races() -> Iterator[Row]:
    follower = partial(beside_numba, envelope)
    yield "one line", partial(follower, line_loop(follow), SIZE, 0.85)
    yield "(4096, 2048), axis 0", partial(follower, columns_loop, (4096, 2048), 0.9, axis=0)
    yield "(2048, 4096), axis 1", partial(follower, rows_loop, (2048, 4096), 1.3, axis=1)
    yield "by 500 keys, beside a loop with a dict", by_keys
    yield (
        "EGARCH on one line, `forgets=True`",
        partial(beside_numba, egarch, line_loop(next_variance), SIZE, 1.5),
    )
    yield "a biquad down 64 channels", beside_scipy


FIRST_CALL = """
import time, ascan
step = ascan.step({start})(lambda h, x: {body})
for operand in ([1.0], [1]):
    began = time.perf_counter()
    step(operand)
    print(time.perf_counter() - began)
"""


def first_call(start: str, body: str) -> list[Time]:
    command = [sys.executable, "-c", FIRST_CALL.format(start=start, body=body)]
    runs = [subprocess.check_output(command).split() for _ in range(2)]
    return [Time(min(map(float, times))) for times in zip(*runs, strict=True)]


def first_calls() -> Iterator[Row]:
    yield "one part", partial(first_call, "0.0", "abs(x) if abs(x) > h else 0.99 * h")
    yield "32 parts", partial(first_call, "(0.0,) * 32", "(h[31] + x, *h[:31])")


if __name__ == "__main__":
    main(
        races=Table(("2^23 elements", "ns/element", "peer", f"{TIMES} peer"), races),
        compiles=Table(
            ("State", "first call with numba's import, s", "another kind of operand, s"),
            first_calls,
        ),
    )
