"""Totals beside NumPy, numbagg, pandas, Polars and PyTorch, and how they grow."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan

ROWS = 2**22
RNG = np.random.default_rng(0)

Call = Callable[[], Any]


def near_100(*shape: int, dtype: str = "f8") -> Any:
    return 100 + RNG.standard_normal(shape, dtype)


def race(ours: Call, peers: dict[str, Call], elements: int, target: float) -> list[Any]:
    for peer in peers.values():
        np.testing.assert_allclose(ours(), peer(), rtol=1e-4)
    best = best_times({**peers, "ascan": ours}, rounds=4)
    peer = min(peers, key=best.__getitem__)
    return [Time(best["ascan"] * 1e9 / elements), peer, Aimed(best[peer] / best["ascan"], target)]


def sum_by_groups() -> list[Any]:
    import numbagg

    x, groups = near_100(ROWS), ascan.Groups(RNG.integers(1000, size=ROWS))
    codes = groups.codes.astype(np.intp)
    peers = {
        "numbagg": partial(numbagg.group_nansum, x, codes, num_labels=len(groups)),
        "numpy": partial(np.bincount, codes, x),
    }
    return race(partial(ascan.sum, x, by=groups), peers, ROWS, 0.6)


def deviation_by_keys() -> list[Any]:
    import pandas as pd
    import polars as pl

    x, keys = near_100(ROWS), RNG.integers(1000, size=ROWS)
    x[RNG.random(ROWS) < 0.05] = np.nan
    series, frame = pd.Series(x), pl.DataFrame({"x": x, "key": keys}, nan_to_null=True)
    peers = {
        "pandas": lambda: series.groupby(keys, sort=False).std(),
        "polars": lambda: frame.group_by("key", maintain_order=True).agg(pl.std("x"))["x"],
    }
    return race(partial(ascan.total, ascan.cumstd, x, by=keys, nan="skip"), peers, ROWS, 1.5)


def monthly_sum() -> list[Any]:
    import numbagg

    x = near_100(3650, 48, 64, dtype="f4")
    months = np.arange(3650).astype("M8[D]").astype("M8[M]").astype(np.intp)
    offsets = months.searchsorted(np.arange(months[-1] + 2))
    peers = {
        "numbagg": lambda: np.moveaxis(numbagg.group_nansum(x, months, axis=0), -1, 0),
        "numpy": partial(np.add.reduceat, x, offsets[:-1], 0),
    }
    return race(partial(ascan.sum, x, 0, offsets=offsets), peers, x.size, 8)


def short_segments() -> list[Any]:
    x = near_100(ROWS)
    offsets = np.r_[0, 1 + np.flatnonzero(RNG.random(ROWS - 1) < 1 / 20), ROWS]
    peers: dict[str, Call] = {"numpy": partial(np.add.reduceat, x, offsets[:-1])}
    return race(partial(ascan.sum, x, offsets=offsets), peers, ROWS, 1)


def scatter_sum() -> list[Any]:
    import torch

    x, keys = near_100(500_000, 32, dtype="f4"), RNG.integers(10_000, size=500_000)
    rows, codes = torch.from_numpy(x), torch.from_numpy(ascan.Groups(keys).codes.astype(np.int64))
    peers: dict[str, Call] = {"torch": lambda: torch.zeros(10_000, 32).index_add_(0, codes, rows)}
    return race(partial(ascan.sum, x, 0, by=keys), peers, x.size, 0.8)


def races() -> Iterator[Row]:
    yield "`sum` of 2^22 by a `Groups` of 1000", sum_by_groups
    yield "`total(cumstd)` of 2^22 by 1000 keys", deviation_by_keys
    yield "monthly `sum` of float32 (3650, 48, 64), by `offsets`", monthly_sum
    yield "`sum` of 2^22 in segments of about 20", short_segments
    yield "`sum` of float32 (500000, 32) by 10,000 keys", scatter_sum


GROWING: dict[str, Callable[[int], dict[str, Any]]] = {
    "by a `Groups` of 1000": lambda rows: {"by": ascan.Groups(RNG.integers(1000, size=rows))},
    "by a `Groups` of one for each 20 rows, drawn at random": lambda rows: {
        "by": ascan.Groups(RNG.integers(rows // 20, size=rows))
    },
    "by `offsets`, 20 rows each": lambda rows: {"offsets": np.arange(0, rows + 1, 20)},
}


def time_sizes(make_runs: Callable[[int], dict[str, Any]]) -> list[Time]:
    sizes = (2_000_000, 20_000_000)
    x = RNG.random(sizes[1])
    calls = {str(rows): partial(ascan.sum, x[:rows], **make_runs(rows)) for rows in sizes}
    best = best_times(calls, rounds=2)
    return [Time(best[str(rows)] * 1e9 / rows) for rows in sizes]


def growth() -> Iterator[Row]:
    return ((name, partial(time_sizes, make_runs)) for name, make_runs in GROWING.items())


if __name__ == "__main__":
    main(
        races=Table(("", "ns/element", "fastest peer", f"{TIMES} peer"), races),
        growth=Table(("`sum`, ns/row", "2,000,000 rows", "ten times as many"), growth),
    )
