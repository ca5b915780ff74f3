"""The arithmetic's signatures and documentation."""

from typing import Any

from numpy import ndarray

from ._core import binary as core_binary
from ._core import suits_core
from ._help import ARITHMETIC, explained
from ._route import binary
from ._typing import ResultType, of_terms


@of_terms
@explained(ARITHMETIC)
def add(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a + b`, with the broadcasting, the types and, for real numbers, the bits of `np.add`.

    >>> ascan.add([[1], [2]], [10, 20])
    array([[11, 21],
           [12, 22]])
    """
    is_plain = type(a) is type(b) is ndarray and suits_core(dtype, a, b, out)
    return (core_binary if is_plain else binary)("add", a, b, out, dtype)


@of_terms
@explained(ARITHMETIC)
def subtract(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a - b`, with the broadcasting, the types and, for real numbers, the bits of `np.subtract`.

    >>> ascan.subtract([5, 7], 2)
    array([3, 5])
    """
    is_plain = type(a) is type(b) is ndarray and suits_core(dtype, a, b, out)
    return (core_binary if is_plain else binary)("subtract", a, b, out, dtype)


@of_terms
@explained(ARITHMETIC)
def multiply(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a * b`, with the broadcasting, the types and, for real numbers, the bits of `np.multiply`.

    >>> ascan.multiply([5, 7], 2)
    array([10, 14])
    """
    is_plain = type(a) is type(b) is ndarray and suits_core(dtype, a, b, out)
    return (core_binary if is_plain else binary)("multiply", a, b, out, dtype)


@of_terms
@explained(ARITHMETIC)
def divide(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a / b`, with the broadcasting, the types and, for real numbers, the bits of `np.divide`.

    It is true division, for integers too.

    >>> ascan.divide([5, 7], 2)
    array([2.5, 3.5])
    """
    is_plain = type(a) is type(b) is ndarray and suits_core(dtype, a, b, out)
    return (core_binary if is_plain else binary)("divide", a, b, out, dtype)
