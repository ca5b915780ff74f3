"""Exact sums, extremes and differences of decimals, as scans of int64."""

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ... import _arrays
from ..._arrays import lags
from ..._base.types import Array
from ..._inputs.columns import Column, fit_int64
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import REDUCTIONS

_DIGITS = 38
_EXACT = ("sum", "maximum", "minimum", "difference")
_INT64 = np.iinfo(np.int64)


def is_exact(kernel: Kernel) -> bool:
    """Whether this scan of a decimal has no rounding. Any other takes it as float64."""
    return kernel.dtype is None and kernel.operation.algebra in _EXACT


def scan(kernel: Kernel, column: Column, frame: Frame) -> Column:
    words = column.values if column.nulls is None else column.values * ~column.nulls[:, None]
    start = None if frame.initial is None else _digits(frame.initial, column)
    axis = kernel.operation.scan_axis(frame.axis, 1) or 0
    frame = frame._replace(axis=axis, mask=column.nulls, initial=None)
    if kernel.operation.algebra == "sum":
        return Column(*_sums(kernel, words, start, frame), f"d:{_DIGITS},{column.scale}")
    if kernel.operation.is_lag:
        return Column(*_differences(kernel, words, frame), f"d:{_DIGITS},{column.scale}")
    values, nulls = _extremes(kernel, words, start, frame)
    return Column(values, nulls, "" if kernel.operation.gives_indices else column.format)


def total(column: Column) -> Column:
    """The sum, in a column of one row. It is null if every row is."""
    words = column.without_nulls()
    kernel = Kernel(REDUCTIONS["sum"], include_initial=True)
    sums = scan(kernel, Column(words, None, column.format), Frame())
    is_null = column.nulls is not None and not len(words)
    return Column(sums.values[-1:].copy(), np.ones(1, bool) if is_null else None, sums.format)


def as_number(column: Column, row: int) -> Decimal:
    low, high = column.values[row].tolist()
    return Decimal(f"{(high << 64) + low % 2**64}e{-column.scale}")


def _digits(initial: Any, column: Column) -> int:
    initial = Decimal(int(initial)) if isinstance(initial, numbers.Integral) else initial
    if not isinstance(initial, Decimal) or not initial.is_finite():
        raise TypeError(f"initial must be a finite Decimal or an integer, not {initial!r}")
    digits = Fraction(initial) * Fraction(10) ** column.scale
    precision = int(column.format[2:].partition(",")[0])
    if digits.denominator != 1 or abs(digits) >= 10**precision:
        raise ValueError(f"initial is {initial}, which the column's decimal type cannot hold")
    return int(digits)


def _as_words(number: int) -> Array:
    return np.frombuffer(number.to_bytes(16, "little", signed=True), np.int64)


def _widened(integers: Array) -> Array:
    return np.stack([integers, integers >> 63], 1)


def _largest(words: Array, start: int | None) -> int:
    """The greatest size among them if each fits an int64, and otherwise 2^63."""
    if not fit_int64(words):
        return 2**63
    low = words[:, 0]
    return max(-int(low.min(initial=0)), int(low.max(initial=0)), abs(start or 0))


def _sums(kernel: Kernel, words: Array, start: int | None, frame: Frame) -> tuple[Array, Any]:
    if _largest(words, start) * (len(words) + 1) < 2**63:
        sums, nulls = _arrays.scan_nullable(kernel, [words[:, 0]], frame._replace(initial=start))
        return _widened(sums), nulls
    # Each 32 bits are summed apart, in 64, and the carries are then passed up.
    mask = None if frame.mask is None else np.broadcast_to(frame.mask[:, None], (len(words), 4))
    initial = None if start is None else _limbs(_as_words(start)[None])[0]
    frame = frame._replace(mask=mask, initial=initial)
    limbs, missing = _arrays.scan_nullable(kernel, [_limbs(words)], frame)
    nulls = None if missing is None else missing[:, 0]
    return _carried(kernel, limbs, nulls), nulls


def _differences(kernel: Kernel, words: Array, frame: Frame) -> tuple[Array, Array]:
    rows = _arrays.scan(lags.of_rows(kernel), [np.arange(len(words))], frame._replace(mask=None))
    nulls = rows == lags.VACANT
    if frame.mask is not None:
        nulls |= frame.mask | frame.mask[rows]
    if _largest(words, None) < 2**62:
        return _widened(words[:, 0] - words[rows, 0]), nulls
    return _carried(kernel, _limbs(words) - _limbs(words[rows]), nulls), nulls


def _carried(kernel: Kernel, limbs: Array, nulls: Array | None) -> Array:
    """Limbs that have outgrown their 32 bits, as words."""
    for k in range(3):
        limbs[:, k + 1] += limbs[:, k] >> 32
    words = limbs.astype(np.uint32, order="C").view(np.int64)
    too_long = (limbs[:, 3] != limbs[:, 3].astype(np.int32)) | ~_is_below(words, 10**_DIGITS)
    too_long |= _is_below(words, 1 - 10**_DIGITS)
    if (too_long if nulls is None else too_long & ~nulls).any():
        raise OverflowError(f"{kernel.name} has a result of more than {_DIGITS} digits")
    return words


def _limbs(words: Array) -> Array:
    limbs = np.ascontiguousarray(words).view(np.uint32).astype(np.int64)
    limbs[:, 3] = words[:, 1] >> 32
    return limbs


def _is_below(words: Array, bound: int) -> Array:
    low, high = words.T
    below: Array = (high < bound >> 64) | (high == bound >> 64) & (low.view("u8") < bound % 2**64)
    return below


def _extremes(kernel: Kernel, words: Array, start: int | None, frame: Frame) -> tuple[Array, Any]:
    """Values that do not fit an int64 are scanned by their ranks."""
    keys, distinct, initial = words[:, 0], None, start
    if _largest(words, start) >= _INT64.max:
        joined = np.concatenate([words, _as_words(start or 0)[None]])
        order = np.lexsort((joined[:, 0].view("u8"), joined[:, 1]))
        is_new = np.append(True, np.diff(joined[order], axis=0).any(1))
        ranks, distinct = np.empty_like(order), joined[order[is_new]]
        ranks[order] = is_new.cumsum() - 1
        keys, initial = ranks[:-1], None if start is None else ranks[-1]
    best, nulls = _arrays.scan_nullable(kernel, [keys], frame._replace(initial=initial))
    if kernel.operation.gives_indices:
        return best, nulls
    # The extreme of no values is an identity, which no decimal stands for.
    is_empty = (best == _INT64.min) | (best == _INT64.max)
    nulls = is_empty if nulls is None else is_empty | nulls
    return _widened(best) if distinct is None else distinct.take(best, 0, mode="clip"), nulls
