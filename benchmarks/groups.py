"""Scans by group beside pandas and Polars, and how they grow. It needs 3 GiB."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from peers import Case, find_peers
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan

ROWS = 2**22
RNG = np.random.default_rng(0)


def drawn(keys: Any, rows: int = ROWS) -> Any:
    return keys[RNG.integers(len(keys), size=rows)]


def scattered(count: int) -> Any:
    return RNG.integers(-(2**63), 2**63, count)


def race(function: str, keys: Any, target: float) -> list[Any]:
    case = Case(function, [100 + RNG.standard_normal(ROWS)], 0, {"by": keys})
    ours, peers = case.ours(), find_peers(case, ["pandas", "polars"])
    np.testing.assert_allclose(ours(), peers["pandas"]())
    best = best_times({**peers, "ascan": ours}, rounds=6)
    peer = min(peers, key=best.__getitem__)
    return [Time(best["ascan"] * 1e9 / ROWS), peer, Aimed(best[peer] / best["ascan"], target)]


def races() -> Iterator[Row]:
    words = pd.Series(drawn(np.array([f"key {k}" for k in range(500)])), dtype="str")
    for name, function, keys, target in [
        ("500 small integer keys", "cumsum", drawn(np.arange(500)), 4),
        ("4 scattered 64-bit keys", "cumsum", drawn(scattered(4)), 3),
        ("a million scattered 64-bit keys", "cumsum", drawn(scattered(10**6)), 2),
        ("500 keys in a pandas string column", "cumsum", words, 1.2),
        ("5000 keys, sorted", "cummax", np.sort(drawn(np.arange(5000))), 3),
    ]:
        yield f"`{function}`, {name}", partial(race, function, keys, target)


GROWING: dict[str, Callable[[int], Any]] = {
    "one group": lambda rows: np.zeros(rows, int),
    "500 keys": lambda rows: drawn(np.arange(500), rows),
    "all distinct, in order": np.arange,
    "all distinct, multiples of 2^32": lambda rows: np.arange(rows) << 32,
    "all distinct, whole seconds in ns": lambda rows: (
        np.arange(rows).astype("M8[s]").astype("M8[ns]")
    ),
    "all distinct, scattered": scattered,
}


def time_sizes(make_keys: Callable[[int], Any]) -> list[Time]:
    sizes = (2**21, 10 * 2**21)
    x = RNG.random(sizes[1])
    calls = {str(rows): partial(ascan.cumsum, x[:rows], by=make_keys(rows)) for rows in sizes}
    best = best_times(calls, rounds=2)
    return [Time(best[str(rows)] * 1e9 / rows) for rows in sizes]


def growth() -> Iterator[Row]:
    return ((name, partial(time_sizes, make_keys)) for name, make_keys in GROWING.items())


if __name__ == "__main__":
    main(
        races=Table(("2^22 rows", "ns/row", "fastest peer", f"{TIMES} peer"), races),
        growth=Table(("`cumsum`, ns/row", "2^21 rows", "ten times as many"), growth),
    )
