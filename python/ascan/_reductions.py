"""The reductions' signatures and documentation."""

from typing import Any

from ._route import reduce
from ._typing import ResultType, reducing


@reducing
def sum(
    x: Any,
    axis: Any = None,
    dtype: ResultType = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    """Sum over an axis, a tuple of axes or all of them, accumulated in 64 bits and rounded once.

    The arguments are those of `np.sum`. The result does not depend on the threads or the CPU.

    >>> ascan.sum([[1, 2], [3, 4]], axis=1, keepdims=True)
    array([[3],
           [7]])
    """
    return reduce("sum", x, axis, dtype, out, keepdims)


@reducing
def prod(
    x: Any,
    axis: Any = None,
    dtype: ResultType = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    """Product over an axis, a tuple of axes or all of them. The arguments are those of `sum`.

    >>> ascan.prod([[1, 2], [3, 4]], axis=0)
    array([3, 8])
    """
    return reduce("prod", x, axis, dtype, out, keepdims)
