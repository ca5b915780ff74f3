"""The arithmetic's signatures and documentation."""

from typing import Any

from .help import ARITHMETIC
from .publish import published
from .typing import ResultType, of_terms


@of_terms
@published(ARITHMETIC)
def add(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a + b`, with the broadcasting, the types and, for real numbers, the bits of `np.add`.

    >>> ascan.add([[1], [2]], [10, 20])
    array([[11, 21],
           [12, 22]])
    """


@of_terms
@published(ARITHMETIC)
def subtract(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a - b`, with the broadcasting, the types and, for real numbers, the bits of `np.subtract`.

    >>> ascan.subtract([5, 7], 2)
    array([3, 5])
    """


@of_terms
@published(ARITHMETIC)
def multiply(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a * b`, with the broadcasting, the types and, for real numbers, the bits of `np.multiply`.

    >>> ascan.multiply([5, 7], 2)
    array([10, 14])
    """


@of_terms
@published(ARITHMETIC)
def divide(a: Any, b: Any, out: Any = None, *, dtype: ResultType = None) -> Any:
    """`a / b`, with the broadcasting, the types and, for real numbers, the bits of `np.divide`.

    It is true division, for integers too.

    >>> ascan.divide([5, 7], 2)
    array([2.5, 3.5])
    """
