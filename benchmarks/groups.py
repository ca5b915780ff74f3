"""Scans by group beside pandas and Polars, keyed pushes, and how both grow. It needs 3 GiB."""

import resource
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from peers import Case, find_peers
from timing import best_times

import ascan

ROWS = 2**22
TIMES = "\N{MULTIPLICATION SIGN}"
RNG = np.random.default_rng(0)


def drawn(keys: Any, rows: int = ROWS) -> Any:
    return keys[RNG.integers(len(keys), size=rows)]


def scattered(count: int) -> Any:
    return RNG.integers(-(2**63), 2**63, count)


def race(name: str, function: str, keys: Any, target: float) -> None:
    case = Case(function, [100 + RNG.standard_normal(ROWS)], 0, {"by": keys})
    ours, peers = case.ours(), find_peers(case, ["pandas", "polars"])
    np.testing.assert_allclose(ours(), peers["pandas"]())
    best = best_times({**peers, "ascan": ours}, rounds=6)
    peer = min(peers, key=best.__getitem__)
    ratio = best[peer] / best["ascan"]
    each = best["ascan"] * 1e9 / ROWS
    print(f"| `{function}`, {name} | {each:.2f} | {peer} | {ratio:.2f} ({target}) |")


def races() -> None:
    print(f"| 2^22 rows | ns/row | fastest peer | {TIMES} peer (target) |\n|---|--:|---|--:|")
    race("500 small integer keys", "cumsum", drawn(np.arange(500)), 4)
    race("4 scattered 64-bit keys", "cumsum", drawn(scattered(4)), 3)
    race("a million scattered 64-bit keys", "cumsum", drawn(scattered(10**6)), 2)
    words = pd.Series(drawn(np.array([f"key {k}" for k in range(500)])), dtype="str")
    race("500 keys in a pandas string column", "cumsum", words, 1.2)
    race("5000 keys, sorted", "cummax", np.sort(drawn(np.arange(5000))), 3)


def pusher(x: Any, keys: Any, known: Any) -> Callable[[], Any]:
    stream = ascan.Stream(ascan.cumsum)
    stream.push(np.ones(len(known)), by=known)
    return partial(stream.push, x, by=keys)


def pushes() -> None:
    print(f"\n| A keyed push | microseconds | Beside | {TIMES} that (limit) |\n|---|--:|---|--:|")
    one, many, million = np.ones(1), RNG.random(2**20), scattered(10**6)
    few, crowd, words = drawn(np.arange(500), 2**20), drawn(million, 2**20), [*"abc"]
    plain = "a plain push", partial(ascan.Stream(ascan.cumsum).push, one), 3
    for name, push, (other, call, limit) in [
        ("one row, an integer key", pusher(one, few[:1], few), plain),
        ("one row, among a million keys", pusher(one, million[:1], million), plain),
        ("one row, a string", pusher(one, words[:1], words), plain),
        (
            "2^20 rows, 500 keys",
            pusher(many, few, few),
            ("one call", partial(ascan.cumsum, many, by=few), 1.5),
        ),
        (
            "2^20 rows, a million keys",
            pusher(many, crowd, million),
            ("one call", partial(ascan.cumsum, many, by=crowd), 1.5),
        ),
    ]:
        best = best_times({"keyed": push, "other": call}, rounds=12)
        ratio = best["keyed"] / best["other"]
        print(f"| {name} | {best['keyed'] * 1e6:.1f} | {other} | {ratio:.2f} ({limit}) |")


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


def growth() -> None:
    sizes = (2**21, 10 * 2**21)
    print("\n| `cumsum`, ns/row | 2^21 rows | ten times as many |\n|---|--:|--:|")
    x = RNG.random(sizes[1])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for name, make in GROWING.items():
        calls = {str(rows): partial(ascan.cumsum, x[:rows], by=make(rows)) for rows in sizes}
        best = best_times(calls, rounds=2)
        print(f"| {name} |", " | ".join(f"{best[str(n)] * 1e9 / n:.1f}" for n in sizes), "|")
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / sizes[1]
    print(f"\nThe peak memory grew by {grown:.0f} bytes a row, with the keys and the result.\n")


if __name__ == "__main__":
    growth()
    races()
    pushes()
