"""The other libraries' ways to do the same work. Each gives a function that allocates its result.

A peer that is not installed, or lacks the operation or the type, is left out.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

import ascan

Call = Callable[[], Any]

UFUNCS = {
    "cumsum": np.add,
    "cumprod": np.multiply,
    "cummax": np.maximum,
    "cummin": np.minimum,
    "logcumsumexp": np.logaddexp,
    "sum": np.add,
    "prod": np.multiply,
}


def with_numpy(function: str, operands: list[Any], axis: int | None) -> Call:
    if function not in UFUNCS:
        return partial(getattr(np, function), *operands)
    ufunc = UFUNCS[function]
    return partial(
        ufunc.reduce if function in ("sum", "prod") else ufunc.accumulate, *operands, axis
    )


def with_torch(function: str, operands: list[Any], axis: int | None) -> Call:
    import torch

    tensors = [
        torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
        if x.dtype == ascan.bfloat16
        else torch.from_numpy(x)
        for x in operands
    ]
    return partial(getattr(torch, function), *tensors, *([] if axis is None else [axis]))


def with_jax(function: str, operands: list[Any], axis: int | None) -> Call:
    import jax

    jax.config.update("jax_enable_x64", True)
    name = {"logcumsumexp": "cumlogsumexp"}.get(function, function)
    operation = getattr(jax.numpy, name, None) or getattr(jax.lax, name)
    compiled = jax.jit(operation if axis is None else partial(operation, axis=axis))
    arrays = [jax.numpy.asarray(x) for x in operands]
    return lambda: compiled(*arrays).block_until_ready()


def with_polars(function: str, operands: list[Any], axis: int | None) -> Call:
    import polars

    (x,) = operands
    if x.ndim > 1 or x.dtype.char not in "?ilfd" or not function.startswith("cum"):
        raise NotImplementedError
    method = getattr(polars.Series(x), f"cum_{function[3:]}")
    # Polars keeps int32 narrow, and counts bools in 32 bits: half the result's bytes.
    return method if x.dtype.char in "lfd" else polars.Series(x).cast(polars.Int64).cum_sum


def with_numba(function: str, operands: list[Any], axis: int) -> Call:
    import numba

    @numba.njit(parallel=True)
    def recurrence(a: Any, b: Any, h: Any) -> Any:
        for outer in numba.prange(b.shape[0]):
            if b.shape[2] == 1:
                state = 0.0
                for i in range(b.shape[1]):
                    state = a[outer, i, 0] * state + b[outer, i, 0]
                    h[outer, i, 0] = state
            else:
                states = np.zeros(b.shape[2])
                for i in range(b.shape[1]):
                    for j in range(b.shape[2]):
                        states[j] = a[outer, i, j] * states[j] + b[outer, i, j]
                        h[outer, i, j] = states[j]
        return h

    @numba.njit
    def segmented_sum(x: Any, reset: Any, y: Any) -> Any:
        state = 0.0
        for i in range(len(x)):
            state = x[i] if reset[i] else state + x[i]
            y[i] = state
        return y

    @numba.njit
    def bounded_sum(x: Any, lower: float, upper: float, y: Any) -> Any:
        state = 0.0
        for i in range(len(x)):
            y[i] = state = min(max(state + x[i], lower), upper)
        return y

    # NumPy allocates, as it does for ascan: numba's own arrays get no huge pages.
    if function == "cumsum":
        return lambda: segmented_sum(*operands, np.empty_like(operands[0]))
    if function == "bounded_cumsum":
        return lambda: bounded_sum(
            operands[0], *map(float, operands[1:]), np.empty_like(operands[0])
        )
    shape = operands[1].shape
    folded = (int(np.prod(shape[:axis])), shape[axis], -1)
    a, b = (np.broadcast_to(x, shape).reshape(folded) for x in operands)
    return lambda: recurrence(a, b, np.empty_like(b))


def with_scipy(function: str, operands: list[Any], axis: int) -> Call:
    from scipy.signal import lfilter

    if function != "linrec" or np.ndim(operands[0]):
        raise NotImplementedError
    return partial(lfilter, [1.0], [1.0, -operands[0]], operands[1], axis)


def with_pandas(function: str, operands: list[Any], axis: int) -> Call:
    import pandas

    if function != "cumsum":
        raise NotImplementedError
    x, reset = operands
    return pandas.Series(x).groupby(reset.cumsum()).cumsum


def with_bottleneck(function: str, operands: list[Any], axis: int) -> Call:
    import bottleneck

    x, limit = operands
    return {
        "ffill": partial(bottleneck.push, x, limit, axis),
        "cummean": partial(bottleneck.move_mean, x, x.shape[axis], 1, axis),
        "cumstd": partial(bottleneck.move_std, x, x.shape[axis], 2, axis, 1),
    }[function]


def with_numbagg(function: str, operands: list[Any], axis: int) -> Call:
    import numbagg

    if function != "ffill":
        raise NotImplementedError
    return partial(numbagg.ffill, operands[0], limit=operands[1], axis=axis)


def with_polars_fill(function: str, operands: list[Any], axis: int) -> Call:
    """Its columns are made beforehand: contiguous, and with nulls for the NaNs."""
    import polars

    if function != "ffill":
        raise NotImplementedError
    x, limit = operands
    frame = polars.from_numpy(x.reshape(len(x), -1)).fill_nan(None).rechunk()
    return partial(frame.fill_null, strategy="forward", limit=limit)


def find_peers(
    function: str, operands: list[Any], axis: Any, options: dict[str, Any]
) -> dict[str, Call]:
    makers: list[Any] = [with_numpy, with_torch, with_jax, with_polars]
    if function in ("ffill", "cummean", "cumstd"):
        makers = [with_bottleneck, with_numbagg, with_polars_fill]
        operands = [*operands, options.get("limit")]
    elif function in ("linrec", "bounded_cumsum") or "reset" in options:
        makers = [with_numba, with_scipy, with_pandas]
        operands = [*operands, *options.values()]
    peers = {}
    for make in makers:
        with suppress(ImportError, NotImplementedError, ValueError):
            call = make(function, operands, axis)
            call()
            peers[make.__name__.split("_")[1]] = call
    return peers
