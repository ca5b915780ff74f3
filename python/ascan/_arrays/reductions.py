"""Sums and products of NumPy's arrays."""

from typing import Any

import numpy as np

from .. import _core
from .._base.shapes import outline, reduced_shape
from .._base.types import WIDE, Array, DType, in_native_order, is_integer
from .._inputs.arrays import as_array, need_of, refuse_mask
from .._inputs.casts import cast, check_types, deliver, faults_of, find_gaps
from .._inputs.columns import warn_if_flattened
from .._inputs.datetimes import is_time
from .._ops.calls import Reduction
from .._ops.kernel import Frame, Kernel
from .._ops.registry import REDUCTIONS
from . import times
from .foreign import neutral


def reduced_type(function: str, given: DType, dtype: DType | None) -> DType:
    """The result's type, which is that of the scan."""
    check_types(x=given, dtype=dtype)
    element = in_native_order(given) if dtype is None else dtype
    if element in WIDE:
        kernel = Kernel(REDUCTIONS[function], dtype=dtype)
        (element,), _ = kernel.infer([outline((), element)], Frame())
    elif is_time(element) and element.kind not in REDUCTIONS[function].datetime_kinds:
        raise TypeError(f"x has type {element}, for which there is no {function}")
    return element


def reduce(call: Reduction) -> Any:
    refuse_mask(call.out, "out")
    operation, dtype = REDUCTIONS[call.function], _core.as_dtype(call.dtype)
    warn_if_flattened(call.function, call.x, call.axis)
    x = as_array(call.x, "x", need_of(dtype))
    check_types(x=x.dtype, dtype=dtype)
    axes = _core.check_axes(call.axis, x.ndim)
    if call.nan == "skip":
        x = without_gaps(call.function, x)
    if dtype is not None:
        with faults_of(call.function):
            x = cast(x, dtype, "x")
    if _core.has_kernels(x.dtype, "x"):
        return _core.reduce(operation, x, axes, dtype, call.out, call.keepdims)
    if is_time(reduced_type(call.function, x.dtype, None)):
        totals = times.Sum.of(x, axes).value
    else:
        # With an axis to keep, a lone object stays inside an array.
        with faults_of(call.function):
            totals = _totals(operation.ufunc, np.atleast_1d(x), axes)
    result = totals.reshape(reduced_shape(x.shape, axes, call.keepdims))
    if call.out is not None:
        return deliver(result, call.out)
    return result if result.ndim else result[()]


def without_gaps(function: str, x: Array) -> Array:
    """With the identity in place of each NaN, NaT or None."""
    if is_integer(x.dtype) or x.dtype.kind == "M" or not (gaps := find_gaps(x)).any():
        return x
    return np.where(gaps, np.array(REDUCTIONS[function].ufunc.identity).astype(x.dtype), x)


def _totals(ufunc: np.ufunc, x: Array, axes: tuple[int, ...]) -> Any:
    """A None makes its total None. Other missing values propagate by their own arithmetic."""
    if x.dtype != object or not find_gaps(x).any():
        return ufunc.reduce(x, axes, keepdims=True)
    nones = np.array([one is None for one in x.ravel()]).reshape(x.shape)
    result = ufunc.reduce(np.where(nones, neutral(ufunc, x), x), axes, keepdims=True)
    np.copyto(result, np.array(None), where=nones.any(axes, keepdims=True))
    return result
