"""Order statistics, higher moments and weights of windows, beside bottleneck, pandas and Polars."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bottleneck
import numpy as np
import pandas as pd
import polars as pl
from peers import Call
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times, contenders
from windows import RNG, prices

import ascan

LINE = 2**21
SECOND = np.timedelta64(1, "s")
Race = tuple[Call, dict[str, Call]]  # pandas, if it is there, comes first and is the reference


def counted(name: str, x: Any, window: int, **options: Any) -> Race:
    """The peers' frames are made beforehand."""
    moving = pd.DataFrame(x).rolling(window, 1)
    frame = pl.from_numpy(x.reshape(len(x), -1), orient="row").fill_nan(None).rechunk()
    peers: dict[str, Call] = {}
    if hasattr(moving, name):
        peers["pandas"] = partial(getattr(moving, name), **options)
    if hasattr(bottleneck, f"move_{name}"):
        peers["bottleneck"] = partial(getattr(bottleneck, f"move_{name}"), x, window, 1, 0)
    if method := getattr(pl.all(), f"rolling_{name}", None):
        own = {"quantile": options["q"], "interpolation": "linear"} if options else {}
        peers["polars"] = partial(frame.select, method(window_size=window, min_samples=1, **own))
    ours = partial(getattr(ascan, f"rolling_{name}"), x, window, 0, min_periods=1, **options)
    return ours, peers


def by_keys(x: Any) -> Race:
    keys = RNG.integers(500, size=len(x))
    series, frame = pd.Series(x), pl.DataFrame({"x": x, "key": keys})
    return partial(ascan.rolling_median, x, 21, by=keys), {
        "polars": partial(frame.select, pl.col("x").rolling_median(21).over("key")),
        "pandas": lambda: series.groupby(keys, sort=False).rolling(21).median(),
    }


def by_time(x: Any) -> Race:
    times = (1 + RNG.exponential(1e7, len(x))).cumsum().astype("M8[ns]")
    frame = pl.DataFrame({"x": x, "time": times})
    return partial(ascan.rolling_median, x, SECOND, times=times), {
        "pandas": pd.Series(x, times).rolling("1s").median,
        "polars": partial(frame.select, pl.col("x").rolling_median_by("time", "1s")),
    }


def weighted(x: Any) -> Race:
    weights = RNG.random(20)
    ours = partial(ascan.rolling_sum, x, 20, weights=weights, min_periods=1)
    return ours, {"`np.convolve`": lambda: np.convolve(x, weights[::-1])[: len(x)]}


def race(make: Callable[[], Race], target: float | None) -> list[Any]:
    ours, peers = make()
    result = ours()
    theirs = np.asarray(next(iter(peers.values()))(), float).reshape(result.shape)
    assert np.isclose(result, theirs, rtol=1e-6, atol=1e-6, equal_nan=True).mean() > 0.999
    best = best_times({"ascan": ours, **contenders(peers)}, rounds=3)
    own, fastest = best.pop("ascan"), min(best, key=best.__getitem__)
    return [Time(own * 1e9 / result.size), fastest, Aimed(best[fastest] / own, target)]


def races() -> Iterator[Row]:
    line, whole = prices(LINE), 100 + RNG.standard_normal(LINE)
    medians = [(5, 5), (21, 6), (61, 3), (251, 1.5), (1001, 1.5), (100_001, 1.5)]
    rows: list[tuple[str, float | None, Callable[[], Race]]] = [
        *(
            (f"`rolling_median` {w:,}", aim, partial(counted, "median", line, w))
            for w, aim in medians
        ),
        ("21, down (2048, 1024)", 8, partial(counted, "median", line.reshape(2048, -1), 21)),
        ("21, by 500 keys, no NaN", 3, partial(by_keys, whole)),
        ("by time, about 100 values, no NaN", 2, partial(by_time, whole)),
        ("`rolling_quantile` 60", 8, partial(counted, "quantile", line, 60, q=0.8)),
        *(
            (f"`rolling_rank` {w:,}", aim, partial(counted, "rank", line, w))
            for w, aim in [(21, 10), (251, 8), (5001, 3)]
        ),
        ("`rolling_argmax` 20", 3, partial(counted, "argmax", line, 20)),
        ("`rolling_skew` 60", 5, partial(counted, "skew", line, 60)),
        ("`rolling_sum` with 20 weights, no NaN", 1.5, partial(weighted, whole)),
    ]
    return ((name, partial(race, make, target)) for name, target, make in rows)


def time_windows(x: Any) -> list[Time]:
    calls = {str(w): partial(ascan.rolling_median, x, w) for w in (21, 1001, 100_001)}
    return [Time(seconds * 1e9 / x.size) for seconds in best_times(calls, rounds=2).values()]


def hard_data() -> Iterator[Row]:
    steps = np.arange(LINE)
    for name, x in [
        ("noise", RNG.standard_normal(LINE)),
        ("rising", steps * 1.0),
        ("constant", np.ones(LINE)),
        ("two levels in turn, far apart", (-1.0) ** steps * (1e9 + RNG.random(LINE))),
        ("every size from 1e-300 to 1e300", 10 ** RNG.uniform(-300, 300, LINE)),
    ]:
        yield name, partial(time_windows, x)


if __name__ == "__main__":
    main(
        races=Table(("", "ns/element", "fastest peer", f"{TIMES} peer"), races),
        data=Table(("`rolling_median`, ns/element, by window", "21", "1001", "100,001"), hard_data),
    )
