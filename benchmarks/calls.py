"""What a small call costs, beside the quickest peer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bottleneck
import numpy as np
import torch
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan

Call = Callable[[], Any]
Race = tuple[str, float, Call, str, Call]  # a name, a target, ours, and the peer's name and call


def beside_the_quickest() -> Iterator[Race]:
    x, years = (np.random.default_rng(0).random(size) for size in (16, 2520))
    tensor = torch.from_numpy(x).float()
    yield (
        "`cumsum` of 16",
        0.85,
        lambda: ascan.cumsum(x),
        "`np.add.accumulate`",
        lambda: np.add.accumulate(x),
    )
    yield (
        "`rolling_mean` 5 of 16",
        0.25,
        lambda: ascan.rolling_mean(x, 5),
        "bottleneck",
        lambda: bottleneck.move_mean(x, 5),
    )
    yield (
        "`rolling_mean` 20 of 2520",
        0.75,
        lambda: ascan.rolling_mean(years, 20),
        "bottleneck",
        lambda: bottleneck.move_mean(years, 20),
    )
    yield (
        "`cumsum` of a tensor of 16",
        0.3,
        lambda: ascan.cumsum(tensor, 0),
        "PyTorch",
        lambda: torch.cumsum(tensor, 0),
    )


def with_options() -> Iterator[Race]:
    """No peer has these, so each races the plain scan."""
    x = np.random.default_rng(0).random(16)
    flags, bounds, stream = x < 0.2, np.array([0, 5, 16]), ascan.Stream(ascan.cumsum)
    for name, target, call in [
        ("`cumsum` of 16, with no option", 1.2, lambda: ascan.cumsum(x)),
        ("with `exclusive=1`", 0.7, lambda: ascan.cumsum(x, exclusive=1)),
        ("with `dtype`", 0.7, lambda: ascan.cumsum(x, dtype=np.float32)),
        ("with `initial`", 0.7, lambda: ascan.cumsum(x, initial=1.0)),
        ("with `reset`", 0.7, lambda: ascan.cumsum(x, reset=flags)),
        ("with `offsets`", 0.7, lambda: ascan.cumsum(x, offsets=bounds)),
        ("`linrec`", 0.7, lambda: ascan.linrec(0.5, x)),
        ("`multiply` by a Python float", 0.7, lambda: ascan.multiply(x, 2.0)),
        ("`Stream.push`", 0.5, lambda: stream.push(x)),
    ]:
        yield name, target, call, "`np.cumsum`", lambda: np.cumsum(x)


def measure(target: float, ours: Call, peer: str, theirs: Call) -> list[Any]:
    best = best_times({"ascan": ours, peer: theirs}, rounds=12)
    return [Time(best["ascan"] * 1e6), peer, Aimed(best[peer] / best["ascan"], target)]


def rows() -> Iterator[Row]:
    for name, target, ours, peer, theirs in beside_the_quickest():
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-5)
        yield name, partial(measure, target, ours, peer, theirs)
    for name, *race in with_options():
        yield name, partial(measure, *race)


if __name__ == "__main__":
    main(small=Table(("", "microseconds", "Peer", f"{TIMES} peer"), rows))
