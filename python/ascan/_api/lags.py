"""The signatures and documentation of the lags."""

from typing import Any

from .help import LOOP
from .publish import published
from .scans import Axis
from .typing import of_x

_LAG = LOOP | {
    "periods": "How many rows earlier in the segment or group. A negative number looks ahead."
}


@of_x
@published(
    _LAG,
    fill_value="What a place with no such row gets. A floating type rounds it, and any other\n"
    "must hold it exactly. Without one the place is missing, so plain integers give float64.",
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
    """Each element less the one that lies `periods` rows earlier. Instants give durations.

    That of integers is exact. It is rounded once to float64, or is int64 where there are nulls.

    >>> ascan.diff(np.uint32([50, 7, 20, 9]), by=["a", "b", "a", "b"])
    array([ nan,  nan, -30.,   2.])
    """
