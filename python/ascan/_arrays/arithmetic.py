"""Arithmetic on NumPy's arrays."""

from typing import Any

import numpy as np

from .. import _core
from .._base import shapes
from .._base.types import WEAK, DType
from .._inputs.arrays import (
    as_array,
    as_term,
    is_wrapped,
    need_of,
    refuse_crossed_names,
    refuse_mask,
)
from .._inputs.casts import deliver, faults_of
from .._inputs.protocols import offers
from .._ops.calls import Arithmetic
from . import times


def arithmetic(call: Arithmetic) -> Any:
    refuse_mask(call.out, "out")
    refuse_crossed_names([call.a, call.b])
    dtype = _core.as_dtype(call.dtype)
    need, given = need_of(dtype, call.function != "divide"), {"a": call.a, "b": call.b}
    terms = {n: one if type(one) in WEAK else as_term(one, n, need) for n, one in given.items()}
    a, b = terms.values()
    wholes = [name for name in given if _is_whole(given[name], terms[name])]
    # NumPy would combine each element of the array with that whole object.
    if wholes and (np.ndim(a) or np.ndim(b)):
        as_array(given[wholes[0]], wholes[0])
    # Where a class has this method, its * may be a product of matrices.
    if len(wholes) == 2 and call.function == "multiply" and offers(call.a, "multiply"):
        return deliver(call.a.multiply(call.b), call.out)
    types = {name: getattr(one, "dtype", None) for name, one in terms.items()} | {"dtype": dtype}
    if all([_core.has_kernels(one, name) for name, one in types.items() if one is not None]):
        return _core.binary(call.function, a, b, call.out, dtype)
    return _through_numpy(call.function, a, b, call.out, dtype)


def _is_whole(value: Any, term: Any) -> bool:
    """Whether a term is an array that NumPy takes for one object, as a sparse matrix."""
    return term is not value and is_wrapped(value, term) and offers(value, "shape")


def _through_numpy(function: str, a: Any, b: Any, out: Any, dtype: DType | None) -> Any:
    ufunc, shape = getattr(np, function), shapes.broadcast(np.shape(a), np.shape(b))
    if not shapes.broadcasts_to(np.shape(b), shape):
        raise ValueError(
            f"a and b do not broadcast together: their shapes are {np.shape(a)} and {np.shape(b)}"
        )
    with faults_of(function):
        result = ufunc(a, b, dtype=dtype)
        if isinstance(result, np.ndarray | np.generic):
            times.check_arithmetic(ufunc, np.asarray(a), np.asarray(b), np.asarray(result))
    # As for a ufunc, the operands may broadcast to a larger `out`.
    if isinstance(out, np.ndarray) and shapes.broadcasts_to(shape, out.shape):
        result = np.broadcast_to(result, out.shape)
    return deliver(result, out)
