"""The reductions' signatures and documentation."""

from typing import Any

from numpy import ndarray
from numpy.typing import DTypeLike

from . import _containers, _core
from ._request import Reduce
from ._types import WIDE, element_type

_PLAIN_TYPES = {given: element_type("sum", given) for given in WIDE}


def sum(
    x: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    """Sum over an axis, a tuple of axes or all of them, accumulated in 64 bits and rounded once.

    The arguments are those of `np.sum`. The result does not depend on the threads or the CPU.

    >>> ascan.sum([[1, 2], [3, 4]], axis=1, keepdims=True)
    array([[3],
           [7]])
    """
    return _reduce("sum", x, axis, dtype, out, keepdims)


def prod(
    x: Any,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
) -> Any:
    """Product over an axis, a tuple of axes or all of them. The arguments are those of `sum`.

    >>> ascan.prod([[1, 2], [3, 4]], axis=0)
    array([3, 8])
    """
    return _reduce("prod", x, axis, dtype, out, keepdims)


def _reduce(function: str, x: Any, axis: Any, dtype: Any, out: Any, keepdims: Any) -> Any:
    # For a small array, building a request would cost more than the reduction.
    if (
        type(x) is ndarray
        and dtype is out is None
        and (axis is None or (type(axis) is int and -x.ndim <= axis < x.ndim))
        and x.size
        and (element := _PLAIN_TYPES.get(x.dtype)) is not None
    ):
        axes = -1 if axis is None else 1 << axis % x.ndim
        result = _core.reduce(function == "prod", element, axes, x, element, None, None)
        return (result if keepdims else result.squeeze(axis))[()]
    return _containers.reduce(Reduce(function, x, axis, dtype, out, bool(keepdims)))
