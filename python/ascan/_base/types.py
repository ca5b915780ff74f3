"""The types that have kernels, and their accumulators."""

from typing import Any, TypeAlias

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL, FLOAT64 = np.dtype("?"), np.dtype("d")

# A Python number has no precision of its own: the other operand decides.
WEAK = (int, float, complex)
# These are no container. A list may still hold one, which the core finds out.
PLAIN = {type(None), np.ndarray, list, bool, *WEAK, np.float32, np.float64, np.int64}

# Each native type's accumulator.
WIDE: dict[DType, DType] = {
    np.dtype(narrow): np.dtype(wide)
    for wide, family in (
        ("int64", "?bhilq"),
        ("uint64", "BHILQ"),
        ("float64", (*"efd", bfloat16)),
        ("complex128", "FD"),
    )
    for narrow in family
}


def in_native_order(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder()


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "biu"
