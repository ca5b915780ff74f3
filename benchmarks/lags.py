"""Lags beside a copy, pandas and Polars."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times
from windows import LINE, RNG, prices

import ascan

ROWS = 2**21


def find_peers(name: str, x: Any, periods: int, by: Any) -> dict[str, Any]:
    data = pd.Series(x, copy=False) if x.ndim == 1 else pd.DataFrame(x, copy=False)
    peers = {
        "pandas": lambda: getattr(data if by is None else data.groupby(by, sort=False), name)(
            periods
        )
    }
    if x.ndim == 1 and (by is not None or name == "diff"):
        frame = pl.DataFrame({"x": x} if by is None else {"x": x, "by": by})
        query = getattr(pl.col("x"), name)(periods)
        peers["polars"] = partial(frame.select, query if by is None else query.over("by"))
    return peers


def race(name: str, target: float | None, x: Any, periods: int = 1, by: Any = None) -> list[Any]:
    ours, peers = (
        partial(getattr(ascan, name), x, periods, 0, by=by),
        find_peers(name, x, periods, by),
    )
    np.testing.assert_array_equal(ours()[:9999], peers["pandas"]()[:9999])
    best = best_times({"ascan": ours, "copy": x.copy, **peers}, rounds=4)
    own, copy, fastest = best.pop("ascan"), best.pop("copy"), min(best, key=best.__getitem__)
    return [Time(own * 1e9 / x.size), own / copy, fastest, Aimed(best[fastest] / own, target)]


def races() -> Iterator[Row]:
    line, keys = prices(LINE), RNG.integers(500, size=ROWS)
    integers = RNG.integers(10**9, size=LINE)
    yield "`shift`, line", partial(race, "shift", None, line)
    yield "`shift`, int64 line", partial(race, "shift", None, integers)
    yield "`diff`, line", partial(race, "diff", None, line)
    yield "`diff`, int64 line", partial(race, "diff", None, integers)
    yield "`diff` 5, panel", partial(race, "diff", None, line.reshape(4096, -1), 5)
    yield "`shift` by 500 keys", partial(race, "shift", 2, line[:ROWS], 1, keys)
    yield "`diff` -20 by 500 keys", partial(race, "diff", None, line[:ROWS], -20, keys)


if __name__ == "__main__":
    main(races=Table(("", "ns/element", "over a copy", "fastest peer", f"{TIMES} peer"), races))
