"""Moving windows and exponential weights beside their peers, and how their cost grows."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bottleneck as bn
import numbagg
import numpy as np
import pandas as pd
import polars as pl
from timing import best_times

import ascan

LINE, ROWS = 2**23, 2**22
TIMES = "\N{MULTIPLICATION SIGN}"
RNG = np.random.default_rng(0)

Calls = dict[str, Callable[[], Any]]


def prices(*shape: int) -> Any:
    x = 100 + RNG.standard_normal(shape)
    x[RNG.random(shape) < 0.05] = np.nan
    return x


def polars_call(x: Any, axis: int, query: pl.Expr) -> Callable[[], Any]:
    lines = np.moveaxis(x.reshape(len(x), -1), axis, 0)
    return partial(pl.from_numpy(lines, orient="row").fill_nan(None).select, query)


def moving(name: str, window: int, x: Any, axis: int = 0) -> Calls:
    options = {"ddof": 1} if name == "std" else {}
    calls: Calls = {
        "ascan": partial(getattr(ascan, f"rolling_{name}"), x, window, axis, min_periods=2),
        "bottleneck": partial(getattr(bn, f"move_{name}"), x, window, 2, axis, **options),
        "polars": polars_call(x, axis, getattr(pl.all(), f"rolling_{name}")(window, min_samples=2)),
    }
    if peer := getattr(numbagg, f"move_{name}", None):
        calls["numbagg"] = partial(peer, x, window=window, min_count=2, axis=axis)
    return calls


def correlation(window: int) -> Calls:
    x, y = prices(LINE), prices(LINE)
    frame = pl.DataFrame({"x": x, "y": y}, nan_to_null=True)
    return {
        "ascan": partial(ascan.rolling_corr, x, y, window, min_periods=2),
        "numbagg": partial(numbagg.move_corr, x, y, window=window, min_count=2),
        "polars": partial(
            frame.select, pl.rolling_corr("x", "y", window_size=window, min_samples=2)
        ),
    }


def by_time() -> Calls:
    x, times = prices(ROWS), RNG.exponential(1e7, ROWS).cumsum().astype("M8[ns]")
    series, frame = pd.Series(x, times), pl.DataFrame({"x": x, "t": times}, nan_to_null=True)
    return {
        "ascan": partial(ascan.rolling_mean, x, np.timedelta64(1, "s"), times=times),
        "pandas": lambda: series.rolling("1s").mean(),
        "polars": partial(frame.select, pl.col("x").rolling_mean_by("t", "1s")),
    }


def weighted(name: str, x: Any) -> Calls:
    return {
        "ascan": partial(getattr(ascan, f"ewm_{name}"), x, 0, alpha=0.1),
        "numbagg": partial(getattr(numbagg, f"move_exp_nan{name}"), x, alpha=0.1, axis=0),
        "polars": polars_call(x, 0, getattr(pl.all(), f"ewm_{name}")(alpha=0.1)),
    }


def by_key(is_window: bool) -> Calls:
    x, keys = prices(ROWS), RNG.integers(500, size=ROWS)
    frame, grouped = pl.DataFrame({"x": x, "key": keys}, nan_to_null=True), pd.Series(x).groupby
    if is_window:
        ours = partial(ascan.rolling_std, x, 20, min_periods=2, by=keys)
        theirs = lambda: grouped(keys, sort=False).rolling(20, 2).std()  # noqa: E731
        query = pl.col("x").rolling_std(20, min_samples=2)
    else:
        ours = partial(ascan.ewm_mean, x, alpha=0.1, by=keys)
        theirs = lambda: grouped(keys, sort=False).ewm(alpha=0.1).mean()  # noqa: E731
        query = pl.col("x").ewm_mean(alpha=0.1)
    return {"ascan": ours, "polars": partial(frame.select, query.over("key")), "pandas": theirs}


def rows() -> Iterator[tuple[str, float | None, Callable[[], Calls]]]:
    line, panel, short = prices(LINE), prices(4096, 2048), prices(4000)
    yield "`rolling_mean` 20, line", 1.7, partial(moving, "mean", 20, line)
    yield "`rolling_std` 20, line", 2.3, partial(moving, "std", 20, line)
    yield "`rolling_std` 1000, line", 2.3, partial(moving, "std", 1000, line)
    yield "`rolling_max` 20, line", 2.5, partial(moving, "max", 20, line)
    yield "`rolling_mean` 60, panel", 4, partial(moving, "mean", 60, panel)
    yield (
        "`rolling_std` 60, (2048, 4096), axis 1",
        1.7,
        partial(moving, "std", 60, panel.reshape(2048, -1), 1),
    )
    yield "`rolling_corr` 60, line", 2, partial(correlation, 60)
    yield "`rolling_mean` over 1 s, about 100 values", 2, by_time
    yield "`ewm_mean`, line", 2, partial(weighted, "mean", line)
    yield "`ewm_std`, line", 2, partial(weighted, "std", line)
    yield "`ewm_mean`, panel", 4, partial(weighted, "mean", panel)
    yield "`ewm_mean` by 500 keys", 5, partial(by_key, False)
    yield "`rolling_std` 20 by 500 keys", 3, partial(by_key, True)
    yield "`rolling_mean` 20, float32 line", None, partial(moving, "mean", 20, line.astype("f"))
    yield (
        "`rolling_mean` 20, (2^21, 4), axis 0",
        None,
        partial(moving, "mean", 20, line.reshape(-1, 4)),
    )
    yield "`rolling_mean` 20, 4000 values", None, partial(moving, "mean", 20, short)
    yield "`rolling_std` 250, 4000 values", None, partial(moving, "std", 250, short)
    yield "`ewm_mean`, 4000 values", None, partial(weighted, "mean", short)


def races(only: str) -> None:
    print(f"| | ns/element | fastest peer | {TIMES} peer (target) |\n|---|--:|---|--:|")
    for name, target, make in rows():
        if only not in name:
            continue
        ours, peer, *_ = (calls := make()).values()
        result = ours()
        theirs = np.asarray(peer(), float).reshape(result.shape)
        # The peers' own errors are large, and Polars gives a null no result.
        close = np.isclose(result, theirs, rtol=1e-2, atol=1e-2) | np.isnan(theirs)
        assert close.mean() > 0.999 and np.isnan(theirs).mean() < 0.1, name
        best = best_times(calls, rounds=4)
        own, fastest = best.pop("ascan"), min(best, key=best.__getitem__)
        ratio = f"{best[fastest] / own:.2f}" + (f" ({target})" if target else "")
        print(f"| {name} | {own * 1e9 / result.size:.2f} | {fastest} | {ratio} |", flush=True)


def growth() -> None:
    windows, x = (3, 20, 1000, 100_000), prices(10 * LINE)
    print(
        "\n| ns/element, by window |", " | ".join(map(str, windows)), "|\n|---" + "|--:" * 4 + "|"
    )
    for name in ("mean", "std", "max"):
        for length, label in ((LINE, "2^23"), (10 * LINE, "ten times as many")):
            function = getattr(ascan, f"rolling_{name}")
            best = best_times({str(w): partial(function, x[:length], w) for w in windows}, rounds=3)
            cells = " | ".join(f"{seconds * 1e9 / length:.2f}" for seconds in best.values())
            print(f"| `rolling_{name}`, {label} | {cells} |", flush=True)


if __name__ == "__main__":
    races("".join(sys.argv[1:]))
    if not sys.argv[1:]:
        growth()
