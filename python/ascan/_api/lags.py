"""The signatures and documentation of the lags."""

from typing import Any

from .help import LOOP
from .publish import published
from .scans import Axis
from .typing import of_x

_LAG = LOOP | {
    "periods": "How many rows earlier in the segment or group. A negative number looks ahead\n"
    "within the same segments, which in a `Stream` is a ValueError."
}


@of_x
@published(
    _LAG,
    fill_value="The scalar that a vacant place gets. A floating type rounds it. Any other type\n"
    "must hold it exactly, or it is a ValueError. For times it is a time or a text in ISO 8601.",
)
def shift(
    x: Any,
    periods: int = 1,
    axis: Axis = None,
    out: Any = None,
    *,
    fill_value: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """Give each element the one that lies `periods` rows earlier, missing or not, bit for bit.

    A place with no such row is *vacant*. Without a `fill_value`, or with NaN, NaT or `pd.NA`, a
    vacant place is missing; among objects it is None.

    The result has the type of `x`, with one exception. A plain array of integers or bools cannot
    hold a missing value, so without a `fill_value` it gives float64, whatever `periods` is. A
    result that float64 would round is then a ValueError.

    >>> ascan.shift([1, 2, 3, 4], by=["a", "b", "a", "b"])
    array([nan, nan,  1.,  2.])
    >>> ascan.shift([1, 2, 3, 4], -1, fill_value=0)
    array([2, 3, 4, 0])
    """


@of_x
@published(_LAG)
def diff(
    x: Any,
    periods: int = 1,
    axis: Axis = None,
    out: Any = None,
    *,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
) -> Any:
    """Each element less the one that lies `periods` rows earlier: `x - shift(x, periods)`.

    A place with no such row is missing; among objects it is NaN.

    - Floats and complex numbers keep their type, and have the faults of a subtraction.
    - Integers and bools in a plain array give the exact difference, rounded once to float64.
    - In a container that has nulls or a mask they give int64, or an OverflowError.
    - Instants and durations give durations of the same unit, or an OverflowError.

    >>> ascan.diff(np.uint32([50, 7, 20, 9]), by=["a", "b", "a", "b"])
    array([ nan,  nan, -30.,   2.])
    """
