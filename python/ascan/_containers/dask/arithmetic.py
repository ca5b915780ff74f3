"""Arithmetic is left to Dask's own operators."""

from typing import Any

import numpy as np

from ... import _core
from ..._request import Binary
from ..._types import WEAK
from .operands import as_operand, refuse_out


def binary(request: Binary) -> Any:
    refuse_out(request.out)
    a, b = as_operand(request.a, "a"), as_operand(request.b, "b")
    if (dtype := _core.as_dtype(request.dtype)) is not None:
        # Dask's own dtype= casts the result, not the operands.
        left, right = (type(one) if type(one) in WEAK else np.result_type(one) for one in (a, b))
        element = _core.common_type(request.function, left, right, dtype)
        a, b = (
            np.asarray(one, element) if np.isscalar(one) else one.astype(element) for one in (a, b)
        )
    return getattr(np, request.function)(a, b)
