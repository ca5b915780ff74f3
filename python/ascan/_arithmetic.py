"""The arithmetic's signatures and documentation."""

from contextlib import suppress
from typing import Any

from numpy import ndarray
from numpy.typing import DTypeLike

from . import _containers, _core
from ._arrays.binary import common_type
from ._request import Binary
from ._types import WIDE, DType


def add(a: Any, b: Any, out: Any = None, *, dtype: DTypeLike | None = None) -> Any:
    """`a + b`, with the broadcasting, the types and, for real numbers, the bits of `np.add`.

    `out` may be an operand, or overlap one. `dtype` names the type to compute in.

    >>> ascan.add([[1], [2]], [10, 20])
    array([[11, 21],
           [12, 22]])
    """
    return _binary("add", a, b, out, dtype)


def subtract(a: Any, b: Any, out: Any = None, *, dtype: DTypeLike | None = None) -> Any:
    """`a - b`, as `np.subtract`. The arguments are those of `add`.

    >>> ascan.subtract([5, 7], 2)
    array([3, 5])
    """
    return _binary("subtract", a, b, out, dtype)


def multiply(a: Any, b: Any, out: Any = None, *, dtype: DTypeLike | None = None) -> Any:
    """`a * b`, as `np.multiply`. The arguments are those of `add`.

    >>> ascan.multiply([5, 7], 2)
    array([10, 14])
    """
    return _binary("multiply", a, b, out, dtype)


def divide(a: Any, b: Any, out: Any = None, *, dtype: DTypeLike | None = None) -> Any:
    """`a / b`, as `np.divide`: true division, for integers too. The arguments are those of `add`.

    >>> ascan.divide([5, 7], 2)
    array([2.5, 3.5])
    """
    return _binary("divide", a, b, out, dtype)


def _plain_calls(function: str) -> dict[DType, tuple[int, DType]]:
    """The core's operation and type for two arrays of one type."""
    calls = {}
    for given in WIDE:
        with suppress(TypeError):
            calls[given] = _core.BINARIES[function], common_type(function, given, given, None)
    return calls


_PLAIN_CALLS = {function: _plain_calls(function) for function in _core.BINARIES}


def _binary(function: str, a: Any, b: Any, out: Any, dtype: Any) -> Any:
    # For small arrays, building a request would cost more than the arithmetic.
    if (
        type(a) is type(b) is ndarray
        and out is dtype is None
        and a.dtype is b.dtype
        and (call := _PLAIN_CALLS[function].get(a.dtype))
        and (result := _core.binary(call[0], call[1], a, b, None)) is not None
    ):
        return result
    if type(out) is tuple and len(out) == 1:
        (out,) = out
    return _containers.binary(Binary(function, a, b, out, dtype))
