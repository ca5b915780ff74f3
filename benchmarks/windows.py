"""Moving windows and exponential weights beside their peers, and how their cost grows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from peers import Case, find_peers
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times, contenders

import ascan

LINE, ROWS = 2**23, 2**22
WINDOWS = 3, 20, 1000, 100_000
RNG = np.random.default_rng(0)


def prices(*shape: int) -> Any:
    x = 100 + RNG.standard_normal(shape)
    x[RNG.random(shape) < 0.05] = np.nan
    return x


def moving(name: str, *operands: Any, axis: int = 0, **options: Any) -> Case:
    return Case(f"rolling_{name}", list(operands), axis, {"min_periods": 2, **options})


def weighted(name: str, x: Any, **options: Any) -> Case:
    return Case(f"ewm_{name}", [x], 0, {"alpha": 0.1, **options})


def rows() -> Iterator[tuple[str, float | None, Case]]:
    line, panel, table, short = prices(LINE), prices(4096, 2048), prices(ROWS), prices(4000)
    keys, times = RNG.integers(500, size=ROWS), RNG.exponential(1e7, ROWS).cumsum().astype("M8[ns]")
    wide, narrow, second = panel.reshape(2048, -1), line.reshape(-1, 4), np.timedelta64(1, "s")
    yield "`rolling_mean` 20, line", 1.7, moving("mean", line, 20)
    yield "`rolling_std` 20, line", 2.3, moving("std", line, 20)
    yield "`rolling_std` 1000, line", 2.3, moving("std", line, 1000)
    yield "`rolling_max` 20, line", 2.5, moving("max", line, 20)
    yield "`rolling_mean` 60, panel", 4, moving("mean", panel, 60)
    yield "`rolling_std` 60, (2048, 4096), axis 1", 1.7, moving("std", wide, 60, axis=1)
    yield "`rolling_corr` 60, line", 2, moving("corr", line, prices(LINE), 60)
    yield "`rolling_mean` over 1 s, about 100 values", 2, moving("mean", table, second, times=times)
    yield "`ewm_sum`, line", 1, weighted("sum", line)
    yield "`ewm_sum`, alpha = 1e-4, line", 0.9, weighted("sum", line, alpha=1e-4)
    yield "`ewm_sum`, panel", 1, weighted("sum", panel)
    yield "`ewm_mean`, line", 2, weighted("mean", line)
    yield "`ewm_std`, line", 2, weighted("std", line)
    yield "`ewm_mean`, panel", 4, weighted("mean", panel)
    yield "`ewm_mean` by 500 keys", 5, weighted("mean", table, by=keys)
    yield "`rolling_std` 20 by 500 keys", 3, moving("std", table, 20, by=keys)
    yield "`rolling_mean` 20, float32 line", None, moving("mean", line.astype("f"), 20)
    yield "`rolling_mean` 20, (2^21, 4), axis 0", None, moving("mean", narrow, 20)
    yield "`rolling_mean` 20, 4000 values", None, moving("mean", short, 20)
    yield "`rolling_std` 250, 4000 values", None, moving("std", short, 250)
    yield "`ewm_mean`, 4000 values", None, weighted("mean", short)


def race(name: str, target: float | None, case: Case) -> list[Any]:
    ours, peers = case.ours(), find_peers(case)
    result = ours()
    theirs = np.asarray(next(iter(peers.values()))(), float).reshape(result.shape)
    # The peers' own errors are large, and Polars gives a null no result.
    close = np.isclose(result, theirs, rtol=1e-2, atol=1e-2) | np.isnan(theirs)
    assert close.mean() > 0.999 and np.isnan(theirs).mean() < 0.1, name
    best = best_times({"ascan": ours, **contenders(peers)}, rounds=8)
    own, fastest = best.pop("ascan"), min(best, key=best.__getitem__)
    return [Time(own * 1e9 / result.size), fastest, Aimed(best[fastest] / own, target)]


def races() -> Iterator[Row]:
    return ((row[0], partial(race, *row)) for row in rows())


def time_windows(function: Any, x: Any) -> list[Time]:
    best = best_times({str(w): partial(function, x, w) for w in WINDOWS}, rounds=3)
    return [Time(seconds * 1e9 / x.size) for seconds in best.values()]


def growth() -> Iterator[Row]:
    x = prices(10 * LINE)
    for name in ("rolling_mean", "rolling_std", "rolling_max"):
        for length, label in ((LINE, "2^23"), (10 * LINE, "ten times as many")):
            yield f"`{name}`, {label}", partial(time_windows, getattr(ascan, name), x[:length])


if __name__ == "__main__":
    main(
        races=Table(("", "ns/element", "fastest peer", f"{TIMES} peer"), races),
        growth=Table(("ns/element, by window", *map(str, WINDOWS)), growth),
    )
