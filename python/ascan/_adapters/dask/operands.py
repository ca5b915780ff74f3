"""What can be said of an operand without computing it."""

import math
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.array.core import from_array
from dask.tokenize import tokenize

from ..._base import shapes
from ..._base.types import Array, DType
from ..._inputs.arrays import as_array


def refuse_out(out: Any) -> None:
    if out is not None:
        raise TypeError("out cannot be used with Dask arrays, whose results are lazy")


def as_operand(value: Any, argument: str) -> Any:
    """A Dask array, a masked array, a plain one or a scalar."""
    if isinstance(value, Lazy | np.ma.MaskedArray) or np.isscalar(value):
        return value
    return own_copy(as_array(value, argument))


def own_copy(array: Array) -> Array:
    """What the graph holds must not change with the caller's array. Larger ones Dask copies."""
    return array if array.ndim else array.copy()


def as_lazy(array: Array, chunks: Any) -> Any:
    return from_array(array, chunks, f"array-{token(array, chunks)}", asarray=False)  # type: ignore[no-untyped-call]


def token(*values: Any) -> str:
    """A hash. Dask's own does not tell an array, or its mask, from the transpose."""
    arrays = [one for one in values if isinstance(one, np.ndarray)]
    return tokenize(*values, [(one.strides, np.ma.getmask(one).strides) for one in arrays])


def is_known(*sizes: float) -> bool:
    return not any(map(math.isnan, sizes))


def outline(operand: Any, size: int | None = None) -> Any:
    """Zeros of the operand's type and shape, or with that size along every axis."""
    if operand is None or np.isscalar(operand):
        return operand
    return shapes.outline(operand.shape if size is None else (size,) * operand.ndim, operand.dtype)


def meta(ndim: int, dtype: DType, *operands: Any) -> Array:
    """Tells Dask what the result's blocks are."""
    empty = np.zeros((0,) * ndim, dtype)
    blocks = (operand._meta if isinstance(operand, Lazy) else operand for operand in operands)
    return np.ma.MaskedArray(empty) if any(map(np.ma.isMaskedArray, blocks)) else empty
