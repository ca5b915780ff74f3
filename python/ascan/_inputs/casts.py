"""Casts from and to the types that have no kernels. What is missing stays so."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import _core
from .._base.types import Array, DType, is_integer
from . import datetimes


def find_gaps(x: Array) -> Array:
    """Where an array of any type has a NaN, a NaT, None or the like."""
    if x.dtype == object or hasattr(x.dtype, "na_object"):
        return _core.missing_objects(x)
    return np.zeros_like(x, bool) if x.dtype.kind in "SUT" else np.asarray(x != x)


def cast(x: Array, dtype: DType, name: str, skipped: Any = None) -> Array:
    """As `astype`, but leaves to the core what it can cast. `skipped` places get any value."""
    if _core.has_kernels(x.dtype, name) & _core.has_kernels(dtype, "dtype"):
        return x
    if skipped is not None:
        x = np.where(skipped, np.zeros((), x.dtype), x)
    if datetimes.is_time(dtype):
        return datetimes.cast(x, dtype, name)
    if x.dtype.kind not in "OmM" or dtype.kind == "O" or not (gaps := find_gaps(x)).any():
        return x.astype(dtype, copy=False)
    if is_integer(dtype):
        raise ValueError(f"{name} has missing elements, which {dtype} cannot hold")
    result = np.where(gaps, np.zeros((), x.dtype), x).astype(dtype)
    result[gaps] = np.nan
    return result


def deliver(result: Any, out: Any) -> Any:
    """Returns a result that NumPy has computed, in `out` if there is one."""
    if out is None:
        return result
    array = np.asarray(result)
    _core.check_out(out, array)
    if datetimes.is_time(out.dtype):
        array = datetimes.cast(array, out.dtype, "the result")
    with faults_of("cast"):
        np.copyto(np.asarray(out), array, "unsafe")
    return out


@contextmanager
def faults_of(function: str) -> Iterator[None]:
    """Reports NumPy's floating-point faults as the core's are: at the caller's line."""
    faults = [0]
    with np.errstate(all="call", call=lambda _, flags: faults.append(faults.pop() | flags)):
        yield
    _core.report_faults(function, faults[0])


def check_types(**dtypes: DType | None) -> None:
    for name, dtype in dtypes.items():
        if dtype is not None:
            _core.has_kernels(dtype, name)
