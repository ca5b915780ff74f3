"""The reductions' signatures and documentation."""

from typing import Any, Literal

from .help import REDUCTION
from .publish import published
from .typing import ResultType, reducing


@reducing
@published(REDUCTION)
def sum(
    x: Any,
    axis: Any = None,
    dtype: ResultType = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    by: Any = None,
    offsets: Any = None,
    nan: Literal["propagate", "skip"] = "propagate",
) -> Any:
    """The sum over axes, as `np.sum`, but accumulated in 64 bits and rounded once.

    An empty sum is 0. Unlike in NumPy, `out` never changes the type in which the work is done.

    >>> ascan.sum([[1, 2], [3, 4]], axis=1, keepdims=True)
    array([[3],
           [7]])
    >>> ascan.sum([1, 2, 3], by=["a", "b", "a"])
    array([4, 2])
    """


@reducing
@published(REDUCTION)
def prod(
    x: Any,
    axis: Any = None,
    dtype: ResultType = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    by: Any = None,
    offsets: Any = None,
    nan: Literal["propagate", "skip"] = "propagate",
) -> Any:
    """The product over axes, as `np.prod`, but accumulated in 64 bits and rounded once.

    An empty product is 1. Unlike in NumPy, `out` never changes the type in which the work is done.

    >>> ascan.prod([[1, 2], [3, 4]], axis=0)
    array([3, 8])
    """
