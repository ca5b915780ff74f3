"""Arithmetic is left to Dask's own operators."""

from typing import Any

import numpy as np

from ... import _types
from ..._arrays.binary import WEAK, common_type
from ..._request import Binary
from .operands import as_operand, refuse_out


def binary(request: Binary) -> Any:
    refuse_out(request.out)
    a, b = (
        value if type(value) in WEAK else as_operand(value, name)
        for name, value in (("a", request.a), ("b", request.b))
    )
    if (dtype := _types.parse_dtype(request.dtype)) is not None:
        # Dask's own dtype= casts the result, not the operands.
        left, right = (type(one) if type(one) in WEAK else one.dtype for one in (a, b))
        element = common_type(request.function, left, right, dtype)
        a, b = (
            np.asarray(one, element) if type(one) in WEAK else one.astype(element) for one in (a, b)
        )
    return getattr(np, request.function)(a, b)
