"""The graph of a sum or product: an unrounded total per block, a tree over those, one rounding."""

import itertools
from functools import reduce as fold
from typing import Any, NamedTuple

import numpy as np
from dask.tokenize import tokenize

from ... import _arrays, _core
from ..._arrays.times import Sum
from ..._base.types import DType
from ..._inputs import casts, datetimes
from ..._ops.calls import Reduction
from ..._ops.registry import REDUCTIONS
from . import totals
from .grid import Grid
from .operands import meta, refuse_out

# Fixed, since the bits depend on it.
_FAN_IN = 8


class _Partial(NamedTuple):
    total: Any  # a Total, or a sum of durations
    hidden: Any  # where no element has been seen
    is_masked: bool
    has_mask: bool  # without one, a total of no elements is the identity


def reduce(call: Reduction) -> Any:
    refuse_out(call.out)
    function, x, keepdims = call.function, call.x, call.keepdims
    axes = _core.check_axes(call.axis, x.ndim)
    element = _arrays.reduced_type(function, x.dtype, _core.as_dtype(call.dtype))

    grid = Grid(f"{function}-{tokenize(x, axes, call.dtype, keepdims, call.nan)}", x)
    block = grid.cut(x, "x", range(x.ndim))
    kept = [d for d in range(x.ndim) if keepdims or d not in axes]
    for first in grid.indices(without=axes):
        spans = (range(x.numblocks[d]) if d in axes else [i] for d, i in enumerate(first))
        parts = [
            grid.add(
                "partial",
                index,
                _partial,
                function,
                block(index),
                axes,
                element,
                call.nan,
                index == first,
            )
            for index in itertools.product(*spans)
        ]
        while (count := len(parts)) > 1:
            parts = [
                grid.add("merge", (*first, count, i), _merge, function, *parts[i : i + _FAN_IN])
                for i in range(0, count, _FAN_IN)
            ]
        index = tuple(first[d] for d in kept)
        grid.add("", index, _finish, parts[0], () if keepdims else axes, element)
    chunks = [(1,) if d in axes else x.chunks[d] for d in kept]
    return grid.result(chunks, meta(len(kept), element, x))


def _partial(
    function: str, block: Any, axes: tuple[int, ...], element: DType, nan: str, is_first: bool
) -> _Partial:
    x, mask = (
        np.asarray(np.ma.filled(block, REDUCTIONS[function].ufunc.identity)),
        np.ma.getmask(block),
    )
    x = _arrays.without_gaps(function, x) if nan == "skip" else x
    x = totals.cast(x, element) if totals.is_rounded(element) else casts.cast(x, element, "x")
    total = (
        Sum.of(x, axes)
        if datetimes.is_time(element)
        else totals.reduced(function, x, axes, element, is_first)
    )
    hidden = not x.size if mask is np.ma.nomask else np.all(mask, axes, keepdims=True)
    return _Partial(total, hidden, np.ma.isMaskedArray(block), mask is not np.ma.nomask)


def _merge(function: str, *parts: _Partial) -> _Partial:
    def join(a: _Partial, b: _Partial) -> _Partial:
        total = a.total.then(b.total, REDUCTIONS[function].ufunc)
        return _Partial(
            total, a.hidden & b.hidden, a.is_masked or b.is_masked, a.has_mask or b.has_mask
        )

    return fold(join, parts)


def _finish(whole: _Partial, dropped: tuple[int, ...], element: DType) -> Any:
    value = whole.total.value
    result = np.empty_like(value, element)
    _arrays.round_into(result, value)
    if whole.is_masked:
        hidden = np.broadcast_to(whole.hidden & whole.has_mask, result.shape)
        result = np.ma.MaskedArray(result, hidden.copy())
    return result.squeeze(dropped)[()]
