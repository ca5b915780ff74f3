"""A lag's `fill_value`, as a plain scalar and as an element of an array's type."""

import datetime
import numbers
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from .. import _core
from .._base.types import FLOAT64, Array, DType, is_integer
from .._ops.kernel import Kernel
from . import datetimes
from .casts import faults_of
from .protocols import offers

_NUMBERS = (numbers.Number, np.bool_, bfloat16)
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


def fill_of(kernel: Kernel) -> Any:
    """As a scalar of Python, NumPy or pandas. None if vacant places are missing."""
    return plain_fill(kernel.options.get("fill_value"))


def plain_fill(value: Any) -> Any:
    if type(value) in (float, int, bool, str, type(None)):
        return value if value == value else None
    if offers(value, "as_py"):
        value = value.as_py()
    elif offers(value, "__array__") and not isinstance(value, np.generic):
        if np.ndim(value):
            raise TypeError(f"fill_value must be a scalar, but has shape {tuple(value.shape)}")
        value = None if np.ma.is_masked(value) else np.asarray(value)[()]
    return None if _core.missing_objects(_boxed(value)) else value


def refusal(value: Any, type_name: Any) -> ValueError:
    return ValueError(f"fill_value is {value!r}, which the type {type_name} cannot hold exactly")


def as_element(given: Any, dtype: DType) -> Array | None:
    """As a 0-d array, or None if it is missing."""
    if (value := plain_fill(given)) is None:
        return None
    if dtype.kind == "O":
        return _boxed(value)
    if isinstance(value, list | tuple):
        raise TypeError(f"fill_value must be a scalar, not a {type(value).__name__}")
    try:
        element = (_as_time if datetimes.is_time(dtype) else _as_number)(value, dtype)
    except (TypeError, ValueError, OverflowError):
        element = None
    if element is None:
        raise refusal(value, dtype)
    return element


def check_zone(kernel: Kernel, zone: Any, column_type: Any) -> None:
    """For a column of instants."""
    if isinstance(value := fill_of(kernel), datetime.datetime):
        datetimes.check_zones(value.tzinfo, zone, column_type, "fill_value")


def _boxed(value: Any) -> Array:
    box = np.empty((), object)
    box[()] = value
    return box


def _as_time(value: Any, dtype: DType) -> Array | None:
    if isinstance(value, str) and dtype.kind == "M":
        value = np.datetime64(value)
    is_fit = isinstance(value, (numbers.Integral, *_TIMES))
    return datetimes.exact_initial(value, dtype) if is_fit else None


def _as_number(value: Any, dtype: DType) -> Array | None:
    if type(value) in (float, int) and dtype == FLOAT64:
        return np.array(value, dtype)
    if not isinstance(value, _NUMBERS) or isinstance(value, np.timedelta64):
        return None
    number: Any = value
    if dtype.kind != "c" and isinstance(number, complex | np.complexfloating):
        return None if number.imag else _as_number(number.real, dtype)
    if is_integer(dtype):
        element = np.array(int(number), dtype)
        return element if element.item() == int(number) == number else None
    if not isinstance(number, float | complex | np.inexact):
        number = float(number)
    with faults_of("cast"):
        return np.array(number).astype(dtype)


_core.use_as_element(as_element)
