"""Prints each library's worst relative error on windows and weights, against exact arithmetic."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import bottleneck as bn
import mpmath
import numbagg
import numpy as np
import pandas as pd
import polars as pl

import ascan

LENGTH, WINDOW, ALPHA = 4000, 20, 0.05
LIBRARIES = ["ascan", "pandas", "Polars", "bottleneck", "numbagg"]


def series() -> Iterator[tuple[str, Any]]:
    noise = np.random.default_rng(0).standard_normal(LENGTH)
    places = np.arange(LENGTH)
    yield "noise near 100", 100 + noise
    yield "one spike of 1e9", np.where(places == 100, 1e9, 100 + noise)
    yield (
        "spikes of 1e40 and 1e20",
        np.select([places == 100, places == 101], [1e40, 1e20], 100 + noise),
    )
    yield "noise near 1e9", 1e9 + noise


def exact_moving(x: Any, name: str) -> Any:
    results = np.full(LENGTH, np.nan)
    for end in range(WINDOW, LENGTH + 1):
        values = [*map(Fraction, x[end - WINDOW : end])]
        mean = sum(values) / WINDOW
        variance = sum((value - mean) ** 2 for value in values) / (WINDOW - 1)
        results[end - 1] = mean if name == "mean" else math.sqrt(variance)
    return results


def exact_weighted(x: Any, name: str) -> Any:
    """With so many digits that no cancellation matters."""
    results, decay = np.full(LENGTH, np.nan), mpmath.mpf(1) - ALPHA
    weight = squared_weight = total = squares = 0
    for at, value in enumerate(map(mpmath.mpf, x)):
        weight, squared_weight = weight * decay + 1, squared_weight * decay**2 + 1
        total, squares = total * decay + value, squares * decay + value**2
        if at:
            variance = (squares * weight - total**2) / (weight**2 - squared_weight)
            results[at] = total / weight if name == "mean" else mpmath.sqrt(variance)
    return results


def moving(x: Any, name: str) -> list[Any]:
    return [
        getattr(ascan, f"rolling_{name}")(x, WINDOW),
        getattr(pd.Series(x).rolling(WINDOW), name)(),
        getattr(pl.Series(x), f"rolling_{name}")(WINDOW),
        getattr(bn, f"move_{name}")(x, WINDOW, **({"ddof": 1} if name == "std" else {})),
        getattr(numbagg, f"move_{name}")(x, window=WINDOW),
    ]


def weighted(x: Any, name: str) -> list[Any]:
    return [
        getattr(ascan, f"ewm_{name}")(x, alpha=ALPHA),
        getattr(pd.Series(x).ewm(alpha=ALPHA), name)(),
        getattr(pl.Series(x), f"ewm_{name}")(alpha=ALPHA),
        None,
        getattr(numbagg, f"move_exp_nan{name}")(x, alpha=ALPHA),
    ]


def worst_error(results: Any, exact: Any) -> str:
    if results is None:
        return ""
    error = abs(np.asarray(results, float) / exact - 1)[~np.isnan(exact)].max()
    return "NaN" if np.isnan(error) else f"{error:.0e}"


def print_rows(family: str, results: Callable[..., list[Any]], exactly: Callable[..., Any]) -> None:
    for name in ("mean", "std"):
        for label, x in series():
            exact = exactly(x, name)
            cells = " | ".join(worst_error(one, exact) for one in results(x, name))
            print(f"| `{family}_{name}` | {label} | {cells} |")


if __name__ == "__main__":
    mpmath.mp.dps = 200
    print("| | Data |", " | ".join(LIBRARIES), "|\n|---|---" + "|--:" * len(LIBRARIES) + "|")
    print_rows("rolling", moving, exact_moving)
    print_rows("ewm", weighted, exact_weighted)
