"""The scans' signatures and documentation."""

from typing import Any, Literal, TypeAlias

from numpy import ndarray

from ._core import scan as core_scan
from ._core import suits_core
from ._route import scan
from ._typing import ResultType, of_terms, of_x

Axis: TypeAlias = Any
NanPolicy: TypeAlias = Literal["propagate", "skip", "keep"]


@of_x
def cumsum(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running sum along an axis, accumulated in 64 bits and rounded once.

    Parameters
    ----------
    x
        An array, tensor, frame, column or list. The result is of its kind.
    axis
        The axis to scan along. `None` flattens in C order.
    dtype
        Casts the input first, and names the result's type. By default floats keep their type,
        and integers widen to 64 bits.
    out
        An array of the result's shape to write into. It may be `x`.
    exclusive
        Each result covers only what comes before its element.
    reverse
        Scan from the end.
    include_initial
        Put the start value first, so that the axis grows by one.
    initial
        The state before the first element: a scalar, or one for each line.
    reset
        Where nonzero, the state is dropped before the element is taken.
    offsets
        Segment bounds along the axis, as a CSR `indptr`.
    by
        Keys along the axis: an array, a tuple of them, or `Groups`. Each group is scanned alone.
    nan
        `"skip"` passes over NaNs; `"keep"` does too, but leaves each in its own place.

    Examples
    --------
    >>> ascan.cumsum([1, 2, 3, 4])
    array([ 1,  3,  6, 10])
    >>> ascan.cumsum([1, 2, 3, 4], exclusive=True)
    array([0, 1, 3, 6])
    >>> ascan.cumsum([1, 2, 3, 4], reset=[0, 0, 1, 0])
    array([1, 3, 3, 7])
    >>> ascan.cumsum([1, 2, 3, 4], by=["a", "b", "a", "b"])
    array([1, 2, 4, 6])
    """
    is_plain = (
        type(x) is ndarray and by is None and suits_core(dtype, x, out, initial, reset, offsets)
    )
    return (core_scan if is_plain else scan)(
        "cumsum", x, (), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def cumprod(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running product along an axis. The arguments are those of `cumsum`.

    >>> ascan.cumprod([0.5, 0.5, 0.5], exclusive=True)
    array([1.  , 0.5 , 0.25])
    """
    is_plain = (
        type(x) is ndarray and by is None and suits_core(dtype, x, out, initial, reset, offsets)
    )
    return (core_scan if is_plain else scan)(
        "cumprod", x, (), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def cummax(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running maximum along an axis, in the input's type. The arguments are those of `cumsum`.

    >>> ascan.cummax([-9, -7, -8, 0])
    array([-9, -7, -7,  0])
    """
    is_plain = (
        type(x) is ndarray and by is None and suits_core(dtype, x, out, initial, reset, offsets)
    )
    return (core_scan if is_plain else scan)(
        "cummax", x, (), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def cummin(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """Running minimum along an axis, in the input's type. The arguments are those of `cumsum`.

    >>> ascan.cummin([3.0, np.nan, 1.0], nan="skip")
    array([3., 3., 1.])
    """
    is_plain = (
        type(x) is ndarray and by is None and suits_core(dtype, x, out, initial, reset, offsets)
    )
    return (core_scan if is_plain else scan)(
        "cummin", x, (), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def logcumsumexp(
    x: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """`log(cumsum(exp(x)))`, for inputs of any size. The arguments are those of `cumsum`.

    >>> ascan.logcumsumexp([-np.inf, 1000.0, 1000.0]).round(3)
    array([    -inf, 1000.   , 1000.693])
    """
    is_plain = (
        type(x) is ndarray and by is None and suits_core(dtype, x, out, initial, reset, offsets)
    )
    return (core_scan if is_plain else scan)(
        "logcumsumexp", x, (), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def cumargmax(
    x: Any,
    axis: Axis = None,
    *,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The index, along the whole axis, of the running maximum; of equal values, the first met.

    The arguments are those of `cumsum`.

    >>> ascan.cumargmax([2, 5, 5, 1])
    array([0, 1, 1, 1])
    """
    is_plain = type(x) is ndarray and by is None and suits_core(None, x, reset, offsets)
    return (core_scan if is_plain else scan)(
        "cumargmax", x, (), axis, None, None,
        False, reverse, False, None, reset, offsets, nan, by,
    )  # fmt: skip


@of_x
def cumargmin(
    x: Any,
    axis: Axis = None,
    *,
    reverse: bool = False,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The index, along the whole axis, of the running minimum; of equal values, the first met.

    The arguments are those of `cumsum`.

    >>> ascan.cumargmin([2, 5, 5, 1])
    array([0, 0, 0, 3])
    """
    is_plain = type(x) is ndarray and by is None and suits_core(None, x, reset, offsets)
    return (core_scan if is_plain else scan)(
        "cumargmin", x, (), axis, None, None,
        False, reverse, False, None, reset, offsets, nan, by,
    )  # fmt: skip


@of_terms
def linrec(
    a: Any,
    b: Any,
    axis: Axis = None,
    dtype: ResultType = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    nan: NanPolicy = "propagate",
) -> Any:
    """The linear recurrence `h[i] = a[i] * h[i-1] + b[i]`.

    At a reset, and at the start if there is no `initial`, `h[i] = b[i]`. `a` and `b` broadcast
    together, and each is a scalar or has the result's rank. Above rank 1, `axis` is required.
    `nan` looks at `b`, and a skipped element holds the state. The rest is as for `cumsum`.

    >>> ascan.linrec(0.5, [8.0, 0.0, 1.0])
    array([8., 4., 3.])
    """
    return scan(
        "linrec", b, (a,), axis, dtype, out,
        exclusive, reverse, include_initial, initial, reset, offsets, nan, by,
    )  # fmt: skip
