"""Arithmetic is left to Dask's own operators, except for times, whose overflow they would hide."""

from functools import partial
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.array.core import elemwise

from ... import _core
from ..._base.shapes import shape_of
from ..._base.types import WEAK
from ..._inputs import datetimes
from ..._ops.calls import Arithmetic
from .. import dispatch
from .operands import as_lazy, as_operand, outline, refuse_out


def arithmetic(call: Arithmetic) -> Any:
    refuse_out(call.out)
    a, b = _as_term(call.a, "a"), _as_term(call.b, "b")
    dtype = _core.as_dtype(call.dtype)
    if any(hasattr(one, "dtype") and datetimes.is_time(one.dtype) for one in (a, b)):
        on_blocks = partial(_on_blocks, call.function, dtype)
        element = np.asarray(on_blocks(outline(a, 0), outline(b, 0))).dtype
        return elemwise(on_blocks, a, b, dtype=element)  # type: ignore[no-untyped-call]
    if dtype is not None:
        # Dask's own dtype= casts the result, not the operands.
        left, right = (
            type(one) if type(one) in WEAK else np.result_type(outline(one)) for one in (a, b)
        )
        element = _core.common_type(call.function, left, right, dtype)
        a, b = (
            np.asarray(one, element) if np.isscalar(one) else one.astype(element) for one in (a, b)
        )
    return getattr(np, call.function)(a, b)


def _as_term(value: Any, argument: str) -> Any:
    term = as_operand(value, argument)
    return (
        as_lazy(term, "auto" if term.dtype != object else -1)
        if shape_of(term) and not isinstance(term, Lazy)
        else term
    )


def _on_blocks(function: str, dtype: Any, a: Any, b: Any) -> Any:
    with np.errstate(all="ignore"):
        return dispatch.arithmetic(Arithmetic(function, a, b, None, dtype))
