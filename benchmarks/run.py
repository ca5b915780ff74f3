"""Measures ascan beside its fastest peer and beside a copy."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from peers import ARITHMETIC, LIBRARIES, Case, find_peers, with_numpy
from tables import TIMES, Aimed, Row, Table, Time, main
from timing import best_times, contenders
from workloads import LONG_LINES, TABLES, Workload

import ascan

THREADS = ascan.get_num_threads()
POOL = ThreadPoolExecutor(THREADS)


def draw(rng: np.random.Generator, work: Workload, shape: tuple[int, ...]) -> Any:
    values = rng.standard_normal(shape, np.float32)
    if work.dtype == "bool":
        return values > 0
    if "int" in work.dtype:
        values *= 100
    elif "complex" in work.dtype:
        values = values + 1j * values[::-1]
    elif "prod" in work.function:
        values = 1 + 1e-4 * values
    elif work.function == "divide":
        values = 1 + abs(values)
    elif work.gaps:
        values = np.where(rng.random(shape) < work.gaps, np.nan, 100 + rng.standard_normal(shape))
    return values.astype(ascan.bfloat16 if work.dtype == "bfloat16" else work.dtype)


def make_case(work: Workload) -> Case:
    rng = np.random.default_rng(0)
    operands = [draw(rng, work, work.shape)]
    options: dict[str, Any] = dict.fromkeys(work.options, True) | dict(work.keywords)
    if work.function in ARITHMETIC:
        operands.append(draw(rng, work, work.other))
    elif work.function == "linrec":
        operands.insert(0, work.other or rng.random(work.shape, np.float32))
    elif work.other:
        options["reset"] = rng.random(work.shape) < work.other
    return Case(work.function, operands, work.axis, options)


def check(work: Workload, case: Case, result: Any, peers: dict[str, Any]) -> None:
    """Compares with NumPy in 64 bits or, for what NumPy lacks, with a peer's loop."""
    if loop := peers.get("numba") or peers.get("bottleneck"):
        expected = loop().reshape(result.shape)
    else:
        wide = {"b": np.int64, "i": np.int64, "c": np.complex128}.get(result.dtype.kind, float)
        flip = slice(None, None, -1 if "reverse" in work.options else 1)
        operands = [x[flip].astype(wide) for x in case.operands]
        expected = with_numpy(case._replace(operands=operands))()
        if "exclusive" in work.options:
            expected = np.roll(expected, 1, work.axis)
            expected.swapaxes(0, work.axis)[0] = 0
        expected = expected[flip] if work.options else expected
    tolerance = 1e-2 if result.itemsize == 2 and result.dtype.kind != "i" else 1e-6
    if not np.allclose(
        result.astype(expected.dtype), expected, tolerance, tolerance, equal_nan=True
    ):
        raise AssertionError(f"{work} gave a wrong result")


def copy_into(out: Any, x: Any) -> None:
    pieces = (np.array_split(array.reshape(-1), THREADS) for array in (out, x))
    list(POOL.map(np.copyto, *pieces))


def with_copies(ours: Callable[..., Any], x: Any, out: Any) -> dict[str, Callable[[], Any]]:
    return {
        "out": partial(ours, out=out),
        "copy": partial(copy_into, out, x),
        "fresh": lambda: copy_into(np.empty_like(out), x),
    }


def over_copies(work: Workload, best: dict[str, float]) -> list[Aimed | None]:
    if "copy" not in best:
        return [None, None]
    return [
        Aimed(best["out"] / best["copy"], work.over_copy),
        Aimed(best["ascan"] / best["fresh"], work.over_fresh_copy),
    ]


def beside_peers(work: Workload) -> list[Any]:
    case = make_case(work)
    x = max(case.operands[::-1], key=np.size)
    # A loop is the peer of a scan that libraries have only where the row says so.
    libraries = [name for name in LIBRARIES if name != "numba" or not case.is_plain()]
    peers = find_peers(case, [work.peer] if work.peer else libraries)
    ours = case.ours()
    out = ours()
    check(work, case, out, peers)

    peers = contenders(peers)
    calls = {**peers, "ascan": ours}
    if out.shape == x.shape and x.size >= 2**22 and str(work) not in map(str, LONG_LINES):
        calls |= with_copies(ours, x, out)
    best = best_times(calls, rounds=12)
    peer = min(peers, key=best.__getitem__)
    over_peer = Aimed(best[peer] / best["ascan"], work.over_peer)
    return [Time(best["ascan"] * 1e9 / x.size), peer, over_peer, *over_copies(work, best)]


def beside_a_copy(work: Workload) -> list[Any]:
    case = make_case(work)
    [x], ours = case.operands, case.ours()
    out = ours()
    check(work, case, out, {})
    best = best_times({"ascan": ours, **with_copies(ours, x, out)}, rounds=5)
    times = [Time(best[name] * 1e9 / x.size) for name in ("ascan", "out")]
    return [*times, *over_copies(work, best)]


def rows(measure: Callable[[Workload], list[Any]], workloads: list[Workload]) -> Iterator[Row]:
    return ((str(work), partial(measure, work)) for work in workloads)


if __name__ == "__main__":
    copies = f"{TIMES} copy", f"{TIMES} fresh copy"
    columns = "", "ns/element", "fastest peer", f"{TIMES} peer", *copies
    main(
        long=Table(
            ("ns/element", "new result", "with `out=`", *copies),
            partial(rows, beside_a_copy, LONG_LINES),
        ),
        **{name: Table(columns, partial(rows, beside_peers, one)) for name, one in TABLES.items()},
    )
