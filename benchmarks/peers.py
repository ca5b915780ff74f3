"""The other libraries' ways to do the same work. Each gives a call that allocates its result.

A library that lacks the function or the type raises Lacking. Arguments go by position where they
can, since `partial` is slow with keywords.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import ascan

Call = Callable[[], Any]

ARITHMETIC = ("add", "subtract", "multiply", "divide")
UFUNC_METHODS = {
    "cumsum": np.add.accumulate,
    "cumprod": np.multiply.accumulate,
    "cummax": np.maximum.accumulate,
    "cummin": np.minimum.accumulate,
    "logcumsumexp": np.logaddexp.accumulate,
    "sum": np.add.reduce,
    "prod": np.multiply.reduce,
}
# Polars takes seconds to make a wider frame.
MOST_COLUMNS = 4096


class Lacking(Exception):
    pass


def require(condition: Any) -> None:
    if not condition:
        raise Lacking


class Case(NamedTuple):
    """A call of ascan. A window is its last operand."""

    function: str
    operands: list[Any]
    axis: int | None
    options: dict[str, Any]

    def bound(self, function: Any, *operands: Any) -> Call:
        return partial(function, *operands, *([] if self.axis is None else [self.axis]))

    def ours(self) -> Call:
        return partial(self.bound(getattr(ascan, self.function), *self.operands), **self.options)

    def is_ungrouped(self) -> bool:
        return not self.options.keys() & {"by", "reset", "times"}

    def is_plain(self) -> bool:
        """Whether NumPy has it. A peer that lacks `exclusive` or `reverse` does without."""
        return self.function in (*UFUNC_METHODS, *ARITHMETIC) and self.is_ungrouped()

    def statistic(self, prefix: str) -> str | None:
        return self.function.removeprefix(prefix) if self.function.startswith(prefix) else None


def with_numpy(case: Case) -> Call:
    if case.function == "cumcount" and case.is_ungrouped():
        (x,) = case.operands
        return lambda: np.add.accumulate(x == x, case.axis)
    require(case.is_plain())
    function = UFUNC_METHODS.get(case.function) or getattr(np, case.function)
    return case.bound(function, *case.operands)


def with_torch(case: Case) -> Call:
    import torch

    gives_indices = case.function.startswith("cumarg") and case.is_ungrouped()
    require(case.is_plain() or gives_indices)
    tensors = [
        torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
        if x.dtype == ascan.bfloat16
        else torch.from_numpy(x.copy() if min(x.strides) < 0 else x)
        for x in case.operands
    ]
    call = case.bound(getattr(torch, case.function.replace("arg", "")), *tensors)
    return (lambda: call().indices) if gives_indices else call


def with_jax(case: Case) -> Call:
    import jax

    require(case.is_plain())
    jax.config.update("jax_enable_x64", True)
    name = {"logcumsumexp": "cumlogsumexp"}.get(case.function, case.function)
    operation = getattr(jax.numpy, name, None) or getattr(jax.lax, name)
    compiled = jax.jit(operation if case.axis is None else partial(operation, axis=case.axis))
    arrays = [jax.numpy.asarray(x) for x in case.operands]
    return lambda: compiled(*arrays).block_until_ready()


def with_numba(case: Case) -> Call:
    """NumPy allocates, as it does for ascan: numba's own arrays get no huge pages."""
    import loops

    *others, x = case.operands
    if case.function == "cumsum" and "reset" in case.options:
        return lambda: loops.segmented_sum(x, case.options["reset"], np.empty_like(x))
    require(case.function in ("linrec", "bounded_cumsum", "cumsum") and case.is_ungrouped())
    shape = (math.prod(x.shape[: case.axis]), x.shape[case.axis], -1)
    arrays = [np.broadcast_to(one, x.shape) for one in (*others, x)]
    if case.function == "linrec":
        loop, bounds = loops.recurrence, []
    elif case.function == "bounded_cumsum":
        loop, bounds = loops.bounded_sum, [float(case.options[k]) for k in ("lower", "upper")]
    else:
        require(x.dtype == np.float32 and x.size > math.prod(shape[:2]))
        loop, bounds = loops.column_sums, []

    def call() -> Any:
        folded = [one.reshape(shape) for one in arrays]
        return loop(*folded, *bounds, np.empty(folded[-1].shape, x.dtype))

    return call


def with_scipy(case: Case) -> Call:
    from scipy.signal import lfilter

    require(case.function == "linrec" and not np.ndim(case.operands[0]) and case.is_ungrouped())
    a, b = case.operands
    return case.bound(lfilter, [1.0], [1.0, -a], b)


def with_bottleneck(case: Case) -> Call:
    import bottleneck

    require(case.is_ungrouped())
    x = case.operands[0]
    if case.function == "ffill":
        return case.bound(bottleneck.push, x, case.options.get("limit"))
    if case.function in ("cummean", "cumvar", "cumstd"):
        name, window, least = case.statistic("cum"), x.shape[case.axis], 1
    else:
        name, window = case.statistic("rolling_"), case.operands[-1]
        least = case.options.get("min_periods")
    require(function := getattr(bottleneck, f"move_{name}", None))
    return partial(case.bound(function, x, window, least), *[1] * (name in ("var", "std")))


def with_numbagg(case: Case) -> Call:
    import numbagg

    require(case.is_ungrouped())
    if case.function == "ffill":
        name, arrays, options = "ffill", case.operands, {"limit": case.options.get("limit")}
    elif statistic := case.statistic("rolling_"):
        name, (*arrays, window) = f"move_{statistic}", case.operands
        options = {"window": window, "min_count": case.options.get("min_periods")}
    else:
        name, arrays = f"move_exp_nan{case.statistic('ewm_')}", case.operands
        options = {"alpha": case.options.get("alpha")}
    require(function := getattr(numbagg, name, None))
    return partial(function, *arrays, axis=case.axis, **options)


def _polars_query(case: Case, column: Any) -> Any:
    import polars as pl

    function, options = case.function, case.options
    if function == "ffill":
        return column.fill_null(strategy="forward", limit=options.get("limit"))
    if function in ("cumsum", "cumprod", "cummax", "cummin", "cumcount"):
        return getattr(column, function.replace("cum", "cum_"))()
    if function in ("ewm_mean", "ewm_var", "ewm_std"):
        return getattr(column, function)(alpha=options["alpha"])
    require(case.statistic("rolling_"))
    window, least = case.operands[-1], options.get("min_periods")
    if "times" in options:
        return getattr(column, f"{function}_by")("times", window.item())
    if function in ("rolling_cov", "rolling_corr"):
        require(case.operands[0].ndim == 1)
        return getattr(pl, function)(column, pl.col("y"), window_size=window, min_samples=least)
    return getattr(column, function)(window, min_samples=least)


def with_polars(case: Case) -> Call:
    """Its columns are made beforehand: contiguous, and with nulls for NaNs that are skipped."""
    import polars as pl

    x = case.operands[0]
    require(case.axis is not None and "reset" not in case.options and np.ndim(x))
    require(x.dtype.char in "?ilfd" and x.size <= MOST_COLUMNS * x.shape[case.axis])
    require(x.ndim == 1 or not case.is_plain())
    query = _polars_query(case, pl.col("column_0" if x.ndim == 1 else "^column_.*$"))
    lines = np.moveaxis(x, case.axis, 0).reshape(x.shape[case.axis], -1)
    # Polars keeps int32 narrow, and counts bools in 32 bits: half the result's bytes.
    frame = pl.from_numpy(lines.astype(int) if x.dtype.char in "?i" else lines, orient="row")
    others = {name: case.options[name] for name in ("by", "times") if name in case.options}
    if case.function in ("rolling_cov", "rolling_corr"):
        others["y"] = case.operands[1]
    frame = frame.hstack(pl.DataFrame(others).get_columns())
    frame = (frame if case.is_plain() else frame.fill_nan(None)).rechunk()
    return partial(frame.select, query.over("by") if "by" in others else query)


def with_pandas(case: Case) -> Call:
    import pandas as pd

    function, options = case.function, case.options
    require(not case.is_ungrouped() and function != "linrec")
    series = pd.Series(case.operands[0], options.get("times"))
    keys = options["reset"].cumsum() if "reset" in options else options.get("by")

    def call() -> Any:
        data = series if keys is None else series.groupby(keys, sort=False)
        if name := case.statistic("rolling_"):
            window = pd.Timedelta(case.operands[-1]) if "times" in options else case.operands[-1]
            data = data.rolling(window, options.get("min_periods"))
        elif name := case.statistic("ewm_"):
            data = data.ewm(alpha=options["alpha"])
        elif function in ("cummean", "cumvar", "cumstd"):
            data, name = data.expanding(), case.statistic("cum")
        require(hasattr(data, name or function))
        return getattr(data, name or function)()

    return call


LIBRARIES = {
    maker.__name__.removeprefix("with_"): maker
    for maker in (
        *(with_numpy, with_numba, with_bottleneck, with_numbagg, with_scipy),
        *(with_polars, with_pandas, with_torch, with_jax),
    )
}


def find_peers(case: Case, libraries: Iterable[str] = LIBRARIES) -> dict[str, Call]:
    """Each has run once, and so is compiled."""
    peers = {}
    for name in libraries:
        with suppress(Lacking, NotImplementedError):
            call = LIBRARIES[name](case)
            call()
            peers[name] = call
    return peers
