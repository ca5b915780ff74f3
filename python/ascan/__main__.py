"""`python -m ascan`: this build, then the speed and error of a few scans beside NumPy's."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import ascan

from ._base.types import Array

CASES = [
    ("float32", (1 << 23,), 0),
    ("float32", (2048, 4096), 1),
    ("float32", (2048, 4096), 0),
    ("float64", (1 << 22,), 0),
    ("float16", (64, 1 << 16), 1),
]


def best_time(scan: Callable[[], Array]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        scan()
        times.append(time.perf_counter() - start)
    return min(times)


def exact_cumsum(x: Array, axis: int) -> tuple[Array, Array]:
    """The sum of numbers in [0, 1) as two float64, each of which NumPy adds without error."""
    coarse = np.floor(x.astype(np.float64) * 2**27) / 2**27
    return coarse.cumsum(axis), (x - coarse).cumsum(axis)


def worst_error(result: Array, exact: tuple[Array, Array]) -> float:
    """In units in the last place of the result's type."""
    high, low = exact
    return float(np.max(abs(result - high - low) / np.spacing((high + low).astype(result.dtype))))


def main() -> None:
    for key, value in ascan.info().items():
        print(f"{key:8} {value}")
    print(f"\n{'cumsum of uniform values':32}{'time (ms)':>18}{'':10}{'worst error (ulp)':>20}")
    print(f"{'':32}{'NumPy':>9}{'ascan':>9}{'speed-up':>10}{'NumPy':>12}{'ascan':>8}")
    for dtype, shape, axis in CASES:
        x = np.random.default_rng(0).random(shape).astype(dtype)
        scans = partial(np.cumsum, x, axis), partial(ascan.cumsum, x, axis)
        theirs, ours = (1000 * best_time(scan) for scan in scans)
        exact = exact_cumsum(x, axis)
        errors = [worst_error(scan(), exact) for scan in scans]
        print(
            f"{f'{dtype} {shape}, axis {axis}':32}{theirs:9.1f}{ours:9.1f}{theirs / ours:9.1f}x"
            f"{errors[0]:12.1f}{errors[1]:8.1f}"
        )


if __name__ == "__main__":
    main()
