"""Checks a reduction and calls the core."""

from typing import Any

import numpy as np

from .. import _checks, _core, _shapes, _types
from .._request import Reduce
from .._types import BOOL, UFUNCS, WIDE
from . import through_numpy
from .overlap import apart_from
from .through_numpy import deliver


def reduce(request: Reduce) -> Any:
    x, dtype = _checks.as_array(request.x, "x"), _types.parse_dtype(request.dtype)
    axes = _checks.check_axes(request.axis, x.ndim)
    ufunc = UFUNCS[request.function]
    if not _types.all_have_kernels(x=x.dtype, dtype=dtype):
        return through_numpy.reduce(request._replace(x=x, axis=axes, dtype=dtype))

    element = _types.element_type(request.function, x.dtype, dtype)
    kept = _shapes.reduced_shape(x.shape, axes)
    shape = _shapes.reduced_shape(x.shape, axes, request.keepdims)
    out = None if request.out is None else _checks.check_out(request.out, shape, element)
    # Bools are counted, and types without kernels are cast from the accumulator afterwards.
    is_direct = element != BOOL and (out is None or _types.has_kernels(out.dtype, "out"))
    result = None
    if is_direct and out is not None:
        x, result = apart_from(out, x), out.reshape(kept)
    result = _core.reduce(
        ufunc is np.multiply,
        element if is_direct else WIDE[element],
        sum(1 << d for d in axes),
        x,
        _types.input_cast(x.dtype, element),
        result,
        dtype if element != BOOL else None,
    ).reshape(shape)
    if not x.size:
        result[...] = ufunc.identity
    if not is_direct:
        return deliver(result.astype(BOOL)[()] if element == BOOL else result, request.out)
    return result[()] if out is None else request.out
