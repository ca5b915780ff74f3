"""Partial sums and products: their types, and how they combine without inventing a NaN."""

from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from ... import _arrays, _core
from ..._base import shapes, types
from ..._base.types import WIDE, Array, DType
from ..._inputs import casts
from ..._ops.calls import Reduction
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS, REDUCTIONS


def is_rounded(element: DType) -> bool:
    return element in WIDE and not types.is_integer(element)


def carry_type(element: DType) -> DType:
    """An integer wraps the same in its own type as in the accumulator's."""
    return WIDE[element] if is_rounded(element) else element


def cast(x: Array, dtype: DType, nan: str = "propagate") -> Array:
    """The cast that `dtype=` makes. A NaN that is to be skipped stays one."""
    if x.dtype == dtype or not _core.has_kernels(x.dtype, "x"):
        return casts.cast(x, dtype, "x")
    nan = nan if nan == "propagate" else "keep"
    kernel = Kernel(OPERATIONS["cumsum"], dtype=dtype, nan=nan)
    result: Array = _arrays.scan(kernel, [x[None]], Frame(0))[0, ...]
    return result


def round_into(out: Array, value: Array) -> None:
    """Rounds once, which a cast to bfloat16 does not."""
    if out.dtype == bfloat16:
        _arrays.scan(Kernel(OPERATIONS["cumsum"]), [value[None]], Frame(0), out[None])
    else:
        np.copyto(out, value)


def running_any(flags: Array, axis: int, reverse: bool) -> Array:
    """Where a flag is set, or one before it."""
    result: Array = _arrays.scan(
        Kernel(OPERATIONS["cummax"], reverse=reverse), [flags], Frame(axis)
    )
    return result


def is_saturated(ufunc: np.ufunc, value: Array) -> Any:
    """Where no ordinary number can change the value's size any more."""
    return ~np.isfinite(value) | ((value == 0) & (ufunc is np.multiply))


class Total(NamedTuple):
    """A span's sum or product."""

    value: Array
    # The total to use beside a saturated value. It is free of the span's own overflow and
    # underflow, which would turn that value into NaN.
    effect: Array

    def applied_to(self, earlier: Array, ufunc: np.ufunc) -> Array:
        later = self.value
        if is_rounded(later.dtype):
            later = np.where(is_saturated(ufunc, earlier), self.effect, later)
        return np.asarray(ufunc(earlier, later), later.dtype)

    def then(self, later: "Total", ufunc: np.ufunc) -> "Total":
        return Total(later.applied_to(self.value, ufunc), later.applied_to(self.effect, ufunc))


def total_of(
    ufunc: np.ufunc, value: Array, x: Array, axes: tuple[int, ...], skipped: Any = False
) -> Total:
    """The total of `x` over `axes`, given its value."""
    if not is_rounded(value.dtype):
        return Total(value, value)
    finite, nonzero = np.True_, np.True_
    if is_saturated(ufunc, value).any():
        finite = (np.isfinite(x) | skipped).all(axes, keepdims=True)
        nonzero = ((x != 0) | skipped).all(axes, keepdims=True)
    effect: Any = 0.0
    if ufunc is np.multiply:
        effect = np.copysign(nonzero, value.real)
    return Total(value, np.where(finite, effect, value))


def reduced(function: str, x: Array, axes: tuple[int, ...], element: DType) -> Total:
    """The unrounded total of `x`, whose elements have been cast if they are to be rounded."""
    value = np.empty(shapes.reduced_shape(x.shape, axes), carry_type(element))
    dtype = None if is_rounded(element) else element
    _arrays.reduce(Reduction(function, x, axes, dtype, value, keepdims=True))
    return total_of(REDUCTIONS[function].ufunc, value, x, axes)
