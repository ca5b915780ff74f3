"""ascan on tensors, Series and Polars' columns, beside each library's own functions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import pandas as pd
import polars as pl
import torch
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan
import ascan.polars

ROWS = 2**22
RNG = np.random.default_rng(0)

Race = tuple[str, str, float | None, Callable[[], Any], Callable[[], Any]]


@numba.njit(parallel=True)
def fused_recurrence(a: Any, b: Any, grad: Any) -> tuple[Any, Any]:
    batch, length, width = a.shape
    h, of_a, of_b = np.empty_like(b), np.empty_like(a), np.empty_like(b)
    for n in numba.prange(batch):
        state = np.zeros(width)
        for t in range(length):
            for k in range(width):
                h[n, t, k] = state[k] = a[n, t, k] * state[k] + b[n, t, k]
        state[:] = 0
        for t in range(length - 1, -1, -1):
            for k in range(width):
                total = grad[n, t, k] + state[k]
                of_a[n, t, k] = total * h[n, t - 1, k] if t else 0
                of_b[n, t, k], state[k] = total, total * a[n, t, k]
    return of_a, of_b


def both_passes(function: Callable[..., Any], grad: Any, *operands: Any) -> Any:
    return torch.autograd.grad(function(*operands), operands, grad)


def on_tensors() -> Iterator[Race]:
    x, rows, leaf = torch.rand(16), torch.rand(256, 16), torch.rand(16, requires_grad=True)
    scans = partial(ascan.cumsum, axis=0), partial(torch.cumsum, dim=0)
    yield (
        "`cumsum` of a tensor of 16, with its backward pass",
        "PyTorch",
        0.25,
        *(partial(both_passes, one, x, leaf) for one in scans),
    )
    yield (
        "`vmap` over 256 such rows",
        "PyTorch",
        0.25,
        *(partial(torch.vmap(one), rows) for one in scans),
    )
    a, b, grad = torch.rand(3, 8, 512, 512).unbind()
    theirs = partial(fused_recurrence, a.numpy(), b.numpy(), grad.numpy())
    ours = partial(
        both_passes,
        partial(ascan.linrec, axis=1),
        grad,
        a.clone().requires_grad_(),
        b.clone().requires_grad_(),
    )
    yield (
        "`linrec` float32 (8, 512, 512), axis 1, both gradients",
        "a fused numba loop",
        0.7,
        ours,
        theirs,
    )


def on_pandas() -> Iterator[Race]:
    counts = pd.Series(RNG.integers(100, size=ROWS), dtype="Int64").mask(RNG.random(ROWS) < 0.05)
    wide = pd.DataFrame(RNG.integers(100, size=(100, 1000)), dtype="Int64")
    for name, target, data in [
        ("a Series of 252", 1, pd.Series(RNG.random(252))),
        ("2^22 nullable Int64, 5% missing", 2, counts),
        ("a frame of 100 x 1000 Int64", None, wide),
    ]:
        yield f"`cumsum` of {name}", "pandas", target, partial(ascan.cumsum, data), data.cumsum


def on_polars() -> Iterator[Race]:
    frame = pl.DataFrame(
        {"x": 100 + RNG.standard_normal(ROWS), "key": RNG.integers(500, size=ROWS)}
    )
    many, x = frame.with_columns(key=RNG.integers(100_000, size=ROWS)), pl.col("x")
    grouped = x.cum_sum().over("key")
    for name, target, data, *queries in [
        (
            "`.ascan.rolling_std(20)`, 2^22 rows",
            3,
            frame,
            x.ascan.rolling_std(20),
            x.rolling_std(20),
        ),
        ("`.ascan.cumsum(by=)`, 500 keys", 3, frame, x.ascan.cumsum(by="key"), grouped),
        ("the same, 100,000 keys", None, many, x.ascan.cumsum(by="key"), grouped),
        (
            "`.ascan.cumsum().over()`, 100,000 keys",
            None,
            many,
            x.ascan.cumsum().over("key"),
            grouped,
        ),
    ]:
        yield name, "Polars", target, *(partial(data.select, one) for one in queries)


def with_nulls() -> Iterator[Race]:
    """Beside the same call on an array that has NaNs in their place."""
    values, keys = 100 + RNG.standard_normal(ROWS), RNG.integers(500, size=ROWS)
    values[RNG.random(ROWS) < 0.05] = np.nan
    frame, x = pl.DataFrame({"x": values, "key": keys}).fill_nan(None), pl.col("x")
    yield (
        "`.ascan.rolling_std(20)`, 5% nulls",
        "ascan on an array",
        0.6,
        lambda: frame.select(x.ascan.rolling_std(20, min_periods=10)).to_series(),
        partial(ascan.rolling_std, values, 20, min_periods=10),
    )
    yield (
        "`.ascan.cumsum(by=)`, 5% nulls, 500 keys",
        "ascan on an array",
        0.7,
        lambda: frame.select(x.ascan.cumsum(by="key")).to_series(),
        partial(ascan.cumsum, values, by=keys, nan="keep"),
    )


def on_a_wide_frame() -> Iterator[Race]:
    frame = pl.DataFrame(100 + RNG.standard_normal((2520, 1000)))
    theirs = partial(frame.select, pl.all().rolling_std(20))
    name = "`rolling_std(frame, 20)`, a Polars frame of 2520 x 1000"
    yield name, "Polars", 2, partial(ascan.rolling_std, frame, 20), theirs
    ours = partial(frame.select, pl.all().ascan.rolling_std(20))
    yield "the same through `pl.all().ascan`", "Polars", 0.3, ours, theirs


def measure(race: Race) -> list[Any]:
    name, peer, target, ours, theirs = race
    results = (one.astype(float) if hasattr(one, "iloc") else one for one in (ours(), theirs()))
    np.testing.assert_allclose(*map(np.asarray, results), rtol=1e-4)
    best = best_times({"ascan": ours, peer: theirs}, rounds=3 if "over" in name else 8)
    return [Time(best["ascan"] * 1e6), peer, Aimed(best[peer] / best["ascan"], target)]


def rows() -> Iterator[Row]:
    for races in (on_tensors, on_pandas, on_polars, with_nulls, on_a_wide_frame):
        for race in races():
            yield race[0], partial(measure, race)


if __name__ == "__main__":
    torch.set_num_threads(ascan.get_num_threads())
    main(races=Table(("", "microseconds", "Peer", f"{TIMES} peer"), rows))
