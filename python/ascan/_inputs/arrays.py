"""The one place where a value becomes an array.

`np.asarray` takes anything, and drops what it cannot hold. Here the numbers come through unchanged,
or the value is refused.
"""

import datetime
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._base.types import WIDE, Array, is_integer
from .._ops.kernel import Kernel
from .._ops.registry import Operation
from . import columns, datetimes
from .columns import Need
from .protocols import (
    attribute,
    dims_of,
    is_collection,
    is_columnar,
    is_nest,
    nested_arrays,
    offers,
)
from .quantities import refuse_quantity

_SCALARS = (numbers.Number, datetime.timedelta, datetime.date, datetime.time)


def need_of(dtype: Any, takes_integers: bool = True) -> Need:
    """What a call with this `dtype` needs of a column's elements."""
    asked = _core.as_dtype(dtype)
    rounds = not takes_integers if asked is None else asked in WIDE and not is_integer(asked)
    return Need.FLOATS if rounds else Need.EXACT


def need_of_kernel(kernel: Kernel) -> Need:
    operation = kernel.operation
    if operation.algebra == "count":
        return Need.GAPS
    return Need.EXACT if operation.gives_places else need_of(kernel.dtype, operation.takes_integers)


def with_plain_series(operation: Operation, options: dict[str, Any]) -> dict[str, Any]:
    """Such a parameter may come in any container."""
    names = (name for name, kind in operation.parameters.items() if kind == "series")
    given = (name for name in names if options.get(name) is not None)
    return options | {name: admit(options[name], name, Need.FLOATS) for name in given}


def admit(value: Any, name: str, need: Need = Need.EXACT) -> Any:
    """As `as_array`, but leaves alone a value that the core can read itself."""
    return value if _core.are_plain(value) else as_array(value, name, need)


def as_array(value: Any, name: str, need: Need = Need.EXACT) -> Array:
    array = as_term(value, name, need)
    if is_wrapped(value, array) and not _is_scalar(value):
        raise TypeError(
            f"{name} is a {type(value).__name__}, which is neither an array nor a number; "
            "pass its values, as from toarray(), to_numpy() or list()"
        )
    return array


def as_term(value: Any, name: str, need: Need = Need.EXACT) -> Array:
    """For arithmetic, which leaves what is no array to that object's own operators."""
    if type(value) is np.ndarray:
        return value
    if value is None:
        raise TypeError(f"{name} must be an array or a number, not None")
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(f"{name} must not have masked elements")
    if _core.are_plain(value):
        return _converted(value, name)
    if "GroupBy" in type(value).__name__:
        raise TypeError(f"{name} is already grouped; pass its data, and pass `by=` the keys")
    value = contents(value, name)
    for part in nested_arrays(value) if is_nest(value) else ():
        refuse_quantity(part, name)
    if is_columnar(value):
        return columns.read(value, name, need)
    array = _converted(value, name)
    refuse_mask(value, name)
    refuse_mask(array, name)
    return _from_nest(value, array, name, need) if is_nest(value) else np.asarray(array)


def _converted(value: Any, name: str) -> Array:
    try:
        array: Array = np.asanyarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        # A RuntimeError comes from a tensor that needs a gradient, say.
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{name} cannot be made an array: {error}") from None
    return array


def refuse_crossed_names(operands: Iterable[Any]) -> None:
    """Arrays that have no adapter meet by position, so any names of their axes must agree."""
    named = sorted(filter(None, map(dims_of, operands)), key=len)
    if any(dims != named[-1][-len(dims) :] for dims in named):
        raise TypeError(
            f"the operands have the dimensions {named}, but would meet by position; "
            "pass DataArrays to match them by name, or plain values"
        )


def is_wrapped(value: Any, array: Array) -> bool:
    """Whether NumPy has only put the value itself into an array."""
    return array.dtype == object and not array.ndim and array[()] is value


def refuse_mask(value: Any, name: str) -> None:
    mask = attribute(value, "mask")
    if isinstance(mask, np.ndarray | np.bool_ | bool) and np.asarray(mask).astype(bool).any():
        raise TypeError(
            f"{name} has masked elements, which would count as values; "
            "pass it as one numpy.ma.MaskedArray, or fill them"
        )


def _is_scalar(value: Any) -> bool:
    if is_collection(value):
        # pandas' NA takes part in ufuncs, as an expression does.
        return isinstance(value, _SCALARS) or (
            not offers(value, "__getitem__", "__iter__") and (value == value) is value
        )
    return isinstance(value, _SCALARS) or offers(value, "__float__", "__add__")


def contents(value: Any, name: str) -> Any:
    """What a variable or a lazy collection holds, which may have a mask or nulls."""
    refuse_quantity(value, name)
    if dims_of(value) is not None and is_columnar(attribute(value, "data")):
        value = value.data
    is_lazy = all(offers(value, name) for name in ("__dask_graph__", "compute", "ndim"))
    return value.compute() if is_lazy else value


def _from_nest(value: Any, array: Array, name: str, need: Need) -> Array:
    # Among strings, NumPy spells a NaN out.
    if array.dtype.kind in "SU":
        gaps = _core.missing_objects(np.array(value, object))
        text: Any = np.dtypes.StringDType(na_object=None)
        return np.where(gaps, np.array(None), array).astype(text) if gaps.any() else array
    parts = []
    orders: dict[Any, Any] = {}
    # NumPy itself makes the masked constant a NaN, and says so.
    for part in nested_arrays(value, array.ndim):
        if part is not np.ma.masked:
            refuse_mask(part, name)
            dims = dims_of(part) or ()
            if orders.setdefault(frozenset(dims), dims) != dims:
                raise TypeError(
                    f"{name} holds arrays with dimensions in different orders; transpose them"
                )
            parts.append(as_term(part, name, need))
    if array.dtype.kind in "mM" and need is not Need.GAPS:
        datetimes.check_casts(parts, array.dtype, name)
    if array.dtype.kind == "f":
        return array.astype(np.result_type(array, *{part.dtype for part in parts}), copy=False)
    return array
