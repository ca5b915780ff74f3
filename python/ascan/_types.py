"""Which types have kernels, and what type a result has."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL, INTP, FLOAT64, COMPLEX128 = map(np.dtype, ("?", "p", "d", "D"))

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

ARG_SCANS = ("cumargmax", "cumargmin")
UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "cumsum": np.add,
    "cumprod": np.multiply,
    "cummax": np.maximum,
    "cummin": np.minimum,
    "cumargmax": np.maximum,
    "cumargmin": np.minimum,
    "logcumsumexp": np.logaddexp,
}
_WIDENING = ("cumsum", "cumprod", "sum", "prod")
_INEXACT = ("logcumsumexp", "linrec")
_REAL_ONLY = ("cummax", "cummin", "logcumsumexp", *ARG_SCANS)


def in_native_order(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder()


def has_kernels(dtype: DType, argument: str) -> bool:
    """False for a type that goes through NumPy, and a TypeError for one that is no number."""
    if in_native_order(dtype) in WIDE:
        return True
    if dtype.char in "mMgGO":
        return False
    raise TypeError(f"{argument} has type {dtype}, which ascan does not support")


def all_have_kernels(**dtypes: DType | None) -> bool:
    """`has_kernels` of each argument that has a type. Any TypeError comes before a False."""
    answers = [has_kernels(dtype, name) for name, dtype in dtypes.items() if dtype is not None]
    return all(answers)


def parse_dtype(dtype: DTypeLike | None) -> DType | None:
    try:
        return None if dtype is None else in_native_order(np.dtype(dtype))
    except TypeError as error:
        raise TypeError(f"dtype is not a NumPy type: {error}") from None


def wide(dtype: DType) -> DType:
    return WIDE[in_native_order(dtype)]


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "biu"


def element_type(function: str, given: DType, dtype: DType | None = None) -> DType:
    """The type in which `function` takes its elements: but for an index, also its result's."""
    if dtype is not None:
        if function in _INEXACT and is_integer(dtype):
            raise TypeError(f"{function} needs a floating dtype, not {dtype}")
        chosen = dtype
    elif is_integer(given) and function in _WIDENING:
        chosen = wide(given)
    elif is_integer(given) and function in _INEXACT:
        chosen = FLOAT64
    else:
        chosen = in_native_order(given)
    if chosen.kind == "c" and function in _REAL_ONLY:
        argument = "x" if dtype is None else "dtype"
        raise TypeError(f"{function} is not defined for complex numbers; {argument} is {chosen}")
    return chosen


def linrec_type(a: Any, b: Any, dtype: DType | None = None) -> DType:
    """The result's type for operands that have `ndim` and a NumPy `dtype`."""
    arrays = [operand.dtype for operand in (a, b) if operand.ndim] or [FLOAT64]
    # The ufunc knows how to promote bfloat16 with anything; np.result_type does not.
    promoted = np.multiply.resolve_dtypes((arrays[0], arrays[-1], None))[-1]
    chosen = element_type("linrec", promoted, dtype)
    for name, operand in (("a", a), ("b", b)):
        if not operand.ndim and operand.dtype.kind == "c" and chosen.kind != "c":
            if dtype is not None:
                raise TypeError(f"{name} is a complex scalar, so dtype cannot be {dtype}")
            chosen = np.dtype("D" if chosen == FLOAT64 else "F")
    return chosen


def input_cast(given: DType, element: DType) -> DType:
    """The cast that the core must apply: straight to the accumulator, if that is the same."""
    if given.kind == "c" and element.kind not in "cb":
        message = "Casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=6)
    return WIDE[element] if np.can_cast(given, element) else element


def casts_within_kind(source: DType, target: DType) -> bool:
    """NumPy's `same_kind` rule, with bfloat16 as one of the floats."""
    source, target = (np.dtype("e") if t.type is bfloat16 else t for t in (source, target))
    return np.can_cast(source, target, "same_kind")
