"""Shapes that fill few lanes, lines that cannot be speculated, and reductions of one element."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from peers import Case, find_peers
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times
from windows import LINE, moving, prices, race, weighted


def narrow(statistic: str, window: int, shape: tuple[int, int], dtype: str) -> list[Any]:
    return race(statistic, 1.2, moving(statistic, prices(*shape).astype(dtype), window))


def slow(statistic: str, alpha: float, length: int) -> list[Any]:
    operands = [prices(length) for _ in range(1 + (statistic == "cov"))]
    case = weighted(statistic, None, alpha=alpha)._replace(operands=operands)
    return race(statistic, 0.9, case)


def lone(function: str, dtype: str, shape: tuple[int, ...]) -> list[Any]:
    x = (prices(*shape) / 100).astype(dtype)
    case = Case(function, [x], shape.index(1), {})
    peers = find_peers(case, ["numpy", "torch"])
    np.testing.assert_array_equal(case.ours()(), peers["numpy"]())
    best = best_times({"ascan": case.ours(), **peers})
    own, fastest = best.pop("ascan"), min(best, key=best.__getitem__)
    return [Time(own * 1e9 / x.size), fastest, Aimed(best[fastest] / own, 0.9)]


def races() -> Iterator[Row]:
    for name, window, shape, dtype in [
        ("mean", 5, (2_000_003, 3), "float64"),
        ("mean", 5, (3_000_001, 2), "float64"),
        ("std", 20, (1_000_003, 5), "float32"),
        ("max", 250, (500_009, 11), "float64"),
    ]:
        label = f"`rolling_{name}` {window} down {dtype} {shape}"
        yield label, partial(narrow, name, window, shape, dtype)
    for name, alpha, length in [("var", 1e-4, LINE), ("mean", 1e-5, LINE), ("cov", 1e-4, 100_000)]:
        yield (
            f"`ewm_{name}`, alpha {alpha:.0e}, {length} values",
            partial(slow, name, alpha, length),
        )
    for name, dtype, sizes in [
        ("prod", "complex64", (37, 5, 5, 19, 1)),
        ("prod", "complex64", (1_000_003, 1)),
        ("sum", "float32", (301, 1, 301)),
    ]:
        label = f"`{name}` {dtype} {sizes}, axis {sizes.index(1)}"
        yield label, partial(lone, name, dtype, sizes)


if __name__ == "__main__":
    main(races=Table(("", "ns/element", "fastest peer", f"{TIMES} peer"), races))
