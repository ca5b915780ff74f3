"""What can be said of an operand without computing it."""

import math
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy

from ... import _checks
from ..._types import Array, DType


def refuse_out(out: Any) -> None:
    if out is not None:
        raise TypeError("out cannot be used with Dask arrays, whose results are lazy")


def as_operand(value: Any, argument: str) -> Any:
    """A Dask array, a masked array or a plain one."""
    if isinstance(value, Lazy | np.ma.MaskedArray):
        return value
    return _checks.as_array(value, argument)


def is_known(*sizes: float) -> bool:
    return not any(map(math.isnan, sizes))


def sample(operand: Any) -> Array:
    """An array of the operand's type and rank, on which a call meets the same type errors."""
    return np.zeros((0,) * operand.ndim, operand.dtype)


def meta(ndim: int, dtype: DType, *operands: Any) -> Array:
    """Tells Dask what the result's blocks are."""
    empty = np.zeros((0,) * ndim, dtype)
    blocks = (operand._meta if isinstance(operand, Lazy) else operand for operand in operands)
    return np.ma.MaskedArray(empty) if any(map(np.ma.isMaskedArray, blocks)) else empty
