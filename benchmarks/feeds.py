"""What a live feed costs: each push and peek, and the memory of each key."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times

import ascan
from ascan import Stream

RNG = np.random.default_rng(0)
EVENTS = 20_000
SMALL = RNG.random(16)
Burst = Callable[[], Any]  # of EVENTS calls


def prices(*shape: int) -> Any:
    return 100 + RNG.standard_normal(shape)


def repeated(call: Callable[..., Any], argument: Any) -> Burst:
    def burst() -> None:
        for _ in range(EVENTS):
            call(argument)

    return burst


def rows_into(scan: Callable[..., Any], **options: Any) -> Burst:
    stream = Stream(scan, **options)
    stream.push(prices(options.get("window", 1)))
    rows = list(prices(EVENTS, 1))

    def burst() -> None:
        for row in rows:
            stream.push(row)

    return burst


def events_into(scan: Callable[..., Any], **options: Any) -> Burst:
    """Each of 1000 keys has about one event in a second."""
    stream, names = Stream(scan, **options), np.array([f"user {k}" for k in range(1000)])
    clock = np.arange(200 * EVENTS).astype("M8[ms]")
    stream.push(prices(10**5), by=RNG.choice(names, 10**5), times=clock[: 10**5])
    bursts = [
        [*zip(prices(EVENTS).tolist(), RNG.choice(names, EVENTS).tolist(), times, strict=True)]
        for times in clock[10**5 :].reshape(-1, EVENTS)[:12]
    ]

    def burst() -> None:
        for x, key, now in bursts.pop(0):
            stream.push(x, by=key, times=now)

    return burst


def peeks() -> Burst:
    stream, names = Stream(ascan.cumsum), [f"user {k}" for k in range(10**6)]
    stream.push(prices(10**6), by=names)
    keys = (names[k] for k in itertools.cycle(RNG.permutation(10**6).tolist()))
    bursts = [[*itertools.islice(keys, EVENTS)] for _ in range(12)]

    def burst() -> None:
        for key in bursts.pop():
            stream.peek(key)

    return burst


def time_events(make: Callable[[], Burst], target: float | None, bursts: int) -> list[Any]:
    """The mean of all the bursts, in turns with the peer."""
    calls, totals = (make(), repeated(np.cumsum, SMALL)), [0.0, 0.0]
    for _, (k, call) in itertools.product(range(bursts), enumerate(calls)):
        start = time.perf_counter()
        call()
        totals[k] += time.perf_counter() - start
    ours, peer = totals
    return [Time(ours * 1e6 / bursts / EVENTS), "`np.cumsum` of 16", Aimed(peer / ours, target)]


def time_bars() -> list[Any]:
    stream, bars = Stream(ascan.rolling_std, window=250), prices(250, 3000)
    stream.push(bars)
    best = best_times(
        {"ours": lambda: [stream.push(bar[None]) for bar in bars], "peer": lambda: bars.std(0)}
    )
    each = best["ours"] / len(bars)
    return [Time(each * 1e6), "`np.std` of the window", Aimed(best["peer"] / each, 10)]


def time_chunks(scan: Callable[..., Any], groups: int, rows: int, **options: Any) -> list[Any]:
    known = RNG.integers(-(2**63), 2**63, groups) if groups > 500 else np.arange(groups)
    stream, x, keys = Stream(scan, **options), prices(rows), RNG.choice(known, rows)
    stream.push(np.ones(groups), by=known)
    calls = {"ours": partial(stream.push, x, by=keys), "peer": partial(scan, x, by=keys, **options)}
    best = best_times(calls, rounds=6)
    return [Time(best["ours"] * 1e6), "one call", Aimed(best["peer"] / best["ours"], 0.67)]


def pushes() -> Iterator[Row]:
    span = np.timedelta64(100, "s")
    for name, make, target, bursts in [
        ("one row, `cummax`", partial(rows_into, ascan.cummax), 1, 10),
        ("one row, `rolling_mean` 20", partial(rows_into, ascan.rolling_mean, window=20), 0.6, 10),
        ("the same, 1,000,000", partial(rows_into, ascan.rolling_mean, window=10**6), 0.6, 50),
        (
            "one row, `rolling_median` 21",
            partial(rows_into, ascan.rolling_median, window=21),
            None,
            10,
        ),
        ("the same, 100,001", partial(rows_into, ascan.rolling_median, window=100_001), None, 10),
        (
            "one event, `rolling_mean` over about 100 values",
            partial(events_into, ascan.rolling_mean, window=span),
            0.3,
            10,
        ),
        ("one event, `ewm_mean`", partial(events_into, ascan.ewm_mean, halflife=span), 0.3, 10),
        ("`peek` at one text key among a million", peeks, 0.4, 10),
    ]:
        yield name, partial(time_events, make, target, bursts)
    yield "one bar of 3000 lines, `rolling_std` 250", time_bars
    yield "2^20 rows, `cumsum` by 500 keys", partial(time_chunks, ascan.cumsum, 500, 2**20)
    yield "the same by a million keys", partial(time_chunks, ascan.cumsum, 10**6, 2**20)
    yield (
        "2^20 rows, `rolling_mean` 20 by 500 keys",
        partial(time_chunks, ascan.rolling_mean, 500, 2**20, window=20),
    )


def measure_keys(scan: Callable[..., Any], is_timed: bool, **options: Any) -> list[int]:
    """The most over several windows of pushes, each of one row for every key."""
    stream, keys, most = Stream(scan, **options), np.arange(2000), 0
    operands = [prices(2000)] * (2 if scan is ascan.rolling_corr else 1)
    for turn in range(3 * options.get("window", 1)):
        stream.push(*operands, by=keys, times=np.full(2000, turn) if is_timed else None)
        most = max(most, sys.getsizeof(stream))
    return [most // len(keys)]


def memory() -> Iterator[Row]:
    yield "`cumsum`", partial(measure_keys, ascan.cumsum, False)
    yield "`ewm_mean` by time", partial(measure_keys, ascan.ewm_mean, True, halflife=5)
    for scan, is_timed in [
        (ascan.rolling_max, False),
        (ascan.rolling_mean, False),
        (ascan.rolling_mean, True),
        (ascan.rolling_std, False),
        (ascan.rolling_corr, True),
        (ascan.rolling_median, False),
    ]:
        name = f"`{scan.__name__}` of 100 values" + ", by time" * is_timed
        yield name, partial(measure_keys, scan, is_timed, window=100)


if __name__ == "__main__":
    main(
        pushes=Table(("", "microseconds", "Peer", f"{TIMES} peer"), pushes),
        memory=Table(("A stream of", "bytes for each key"), memory),
    )
