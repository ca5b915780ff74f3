"""Partial sums and products: their types, and how they combine without inventing an overflow."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ... import _arrays, _core
from ..._base import shapes, types
from ..._base.types import WIDE, Array, DType
from ..._inputs import casts
from ..._ops.calls import Reduction
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS

# With its terms divided by two to this power, no sum can overflow.
_HEADROOM = 64
# So many normalized factors cannot leave float64's range.
_FACTORS = 512
# So many factors as they come seldom do. NumPy's vectors pay from `_WIDE_ROW` such runs on.
_RUN, _WIDE_ROW = 128, 32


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


def running_any(flags: Array, axis: int, reverse: bool) -> Array:
    """Where a flag is set, or one before it."""
    result: Array = _arrays.scan(
        Kernel(OPERATIONS["cummax"], reverse=reverse), [flags], Frame(axis)
    )
    return result


class Total(NamedTuple):
    """A span's sum or product."""

    value: Array
    # The same as `scaled * 2**exponent`, free of the span's own overflow and underflow. Those count
    # only for a span that comes first.
    scaled: Array
    exponent: Any

    def then(self, later: "Total", ufunc: np.ufunc) -> "Total":
        if self.value.dtype.kind not in "fc":
            value = np.asarray(ufunc(self.value, later.value), later.value.dtype)
            return Total(value, value, 0)
        if ufunc is np.add:
            plain = self.value + later.value
            safe = _shifted(_shifted(self.value, -_HEADROOM) + later.scaled, _HEADROOM)
            scaled = self.scaled + later.scaled
            return Total(np.where(np.isfinite(plain), plain, safe), scaled, _HEADROOM)
        first, shift = _normalized(self.value)
        scaled, own = _normalized(self.scaled * later.scaled)
        value = _shifted(first * later.scaled, shift + later.exponent)
        return Total(value, scaled, self.exponent + later.exponent + own)


def reduced(
    function: str, x: Array, axes: tuple[int, ...], element: DType, is_first: bool
) -> Total:
    """The unrounded total of `x`, whose elements have been cast if they are to be rounded."""
    wide = carry_type(element)
    if function == "prod" and wide.kind in "fc" and not is_first:
        scaled, exponent = _scaled_product(_fewer_factors(x, axes, wide), axes)
        return Total(_shifted(scaled, exponent), scaled, exponent)

    def total(terms: Array) -> Array:
        value = np.empty(shapes.reduced_shape(x.shape, axes), wide)
        dtype = None if is_rounded(element) else element
        _arrays.reduce(Reduction(function, terms, axes, dtype, value, keepdims=True))
        return value

    value = total(x)
    if value.dtype.kind not in "fc":
        return Total(value, value, 0)
    if function == "prod":
        return Total(value, *_normalized(value))
    # The elements of a narrower type cannot overflow the total.
    is_safe = x.dtype != value.dtype or np.isfinite(value).all()
    scaled = _shifted(value, -_HEADROOM) if is_safe else total(_shifted(x, -_HEADROOM))
    return Total(value, scaled, _HEADROOM)


def _fewer_factors(x: Array, axes: tuple[int, ...], dtype: DType) -> Array:
    """With runs of them multiplied out, along each axis where that stays within the range."""
    for axis in sorted(axes, key=lambda d: -x.shape[d]):
        factors = np.moveaxis(x, axis, 0)
        runs = len(factors) // _RUN
        whole, rest = np.split(factors, [runs * _RUN])
        is_wide = runs >= _WIDE_ROW
        whole = whole.reshape(*((_RUN, runs) if is_wide else (runs, _RUN)), *rest.shape[1:])
        # Unlike the core, NumPy reports an underflow.
        with suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
            products = whole.prod(0 if is_wide else 1, dtype), rest.prod(0, dtype, keepdims=True)
            x = np.moveaxis(np.concatenate(products), 0, axis)
    return x.astype(dtype, copy=False)


def _scaled_product(x: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    shape = shapes.reduced_shape(x.shape, axes)
    lines, count = math.prod(shape), math.prod(x.shape[d] for d in axes)
    factors = np.moveaxis(x, axes, range(-len(axes), 0)).reshape(lines, count)
    exponent = np.zeros(lines, np.int64)
    while True:
        factors, shifts = _normalized(factors)
        exponent += shifts.sum(1)
        if factors.shape[1] == 1:
            return factors.reshape(shape), exponent.reshape(shape)
        whole = factors.shape[1] // _FACTORS
        runs = factors[:, : whole * _FACTORS].reshape(lines, whole, _FACTORS)
        parts = [runs, factors[:, None, whole * _FACTORS :]]
        factors = np.hstack([_arrays.reduce(Reduction("prod", one, 2)) for one in parts])


def _normalized(x: Array) -> tuple[Array, Array]:
    """As `np.frexp`. A complex number goes by its larger part."""
    if x.dtype.kind != "c":
        return np.frexp(x)
    shift = np.frexp(np.maximum(abs(x.real), abs(x.imag)))[1]
    return _shifted(x, -shift), shift


def _shifted(x: Array, shift: Any) -> Array:
    """As `np.ldexp`, for complex numbers too."""
    result, shift = np.empty_like(x), np.clip(shift, -(2**20), 2**20).astype(np.intc)
    np.ldexp(x.real, shift, out=result.real)
    if x.dtype.kind == "c":
        np.ldexp(x.imag, shift, out=result.imag)
    return result
