"""Checks an arithmetic call and calls the core."""

from typing import Any

import numpy as np

from .. import _checks, _core, _shapes, _types
from .._request import Binary
from .._types import WIDE, DType
from .overlap import apart_or_same
from .through_numpy import deliver

# A Python number has no precision of its own: the other operand decides.
WEAK = (int, float, complex)


def common_type(function: str, a: Any, b: Any, dtype: DType | None) -> DType:
    """The type in which NumPy's ufunc would work, given dtypes or the types in WEAK."""
    signature: Any = (None, None, None if dtype is None else type(dtype))
    ufunc: np.ufunc = getattr(np, function)
    return ufunc.resolve_dtypes((a, b, None), signature=signature)[-1]


def binary(request: Binary) -> Any:
    dtype = _types.parse_dtype(request.dtype)
    operands = {
        name: value if type(value) in WEAK else _checks.as_array(value, name)
        for name, value in (("a", request.a), ("b", request.b))
    }
    dtypes = {name: value.dtype for name, value in operands.items() if type(value) not in WEAK}
    shapes = [np.shape(value) for value in operands.values()]
    shape = _checks.broadcast_operands(*shapes)
    # As for a ufunc, the operands may broadcast to a larger `out`.
    if isinstance(request.out, np.ndarray) and _shapes.broadcasts_to(shape, request.out.shape):
        shape = request.out.shape
    if not _types.all_have_kernels(**dtypes, dtype=dtype):
        result = getattr(np, request.function)(*operands.values(), dtype=dtype)
        return (
            result if request.out is None else deliver(np.broadcast_to(result, shape), request.out)
        )

    left, right = (dtypes.get(name, type(value)) for name, value in operands.items())
    element = common_type(request.function, left, right, dtype)
    a, b = (
        np.asarray(value, element) if type(value) in WEAK else value for value in operands.values()
    )
    kind = _core.BINARIES[request.function]
    if request.out is None:
        return _core.binary(kind, element, a, b, None)
    out = _checks.check_out(request.out, shape, element)
    if _types.in_native_order(out.dtype) not in WIDE:
        return deliver(np.broadcast_to(_core.binary(kind, element, a, b, None), shape), request.out)
    _core.binary(kind, element, apart_or_same(out, a), apart_or_same(out, b), out)
    return request.out
