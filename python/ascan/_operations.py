"""The table of operations: all that the package knows of each, beside its signature.

No field has a default: an entry must say how it is differentiated and carried, or that it is not.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from . import _core, _through_numpy
from ._request import Scan


class Derivative(Enum):
    """The rule by which PyTorch differentiates a scan, and its reduction."""

    SUM = auto()
    PRODUCT = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    LOG_SUM = auto()
    RECURRENCE = auto()
    CONSTANT = auto()  # the result is an integer, and needs no gradient
    REFUSED = auto()  # an input that needs a gradient is a TypeError


class Carry(Enum):
    """What crosses from one Dask chunk to the next."""

    SUM = auto()
    PRODUCT = auto()
    EXTREME = auto()
    LAST_RESULT = auto()
    BEST_ELEMENT = auto()
    RECURRENCE = auto()
    STATE = auto()  # a stream's, which serves any operation, but one chunk after another
    TAIL = auto()  # the elements that later windows need


class Gaps(Enum):
    """What becomes of a masked element's place."""

    STAY = auto()
    FILLED = auto()  # it gets a result
    COUNTED = auto()  # likewise; and values do not matter, only whether they are missing


class Unit(Enum):
    """What becomes of the physical unit of x."""

    KEPT = auto()
    CHANGED = auto()  # as by a power or a logarithm
    IGNORED = auto()  # the result has none, and is the same in any


class Record(NamedTuple):
    """What the core says of an operation."""

    name: str
    operand: str  # the public name of x
    arguments: dict[str, str]  # its own, in order: "operand", "setting", "count", "real" or "flag"
    may_lack: bool  # a result is missing where it has too few values
    gives_int64: bool  # a count or an index
    takes_integers: bool  # if not, it makes them floats
    reduction: str | None
    time_kinds: str  # those for which it has kernels: "m" for durations, "M" for instants
    duration: str | None  # the argument that is one beside `times`; None if it takes no times
    is_paired: bool  # its other operand is data, as x is
    is_window: bool


_RECORDS = {fields[0]: Record(*fields) for fields in _core.RECORDS}


@dataclass(frozen=True)
class Operation:
    name: str
    derivative: Derivative
    carry: Carry
    gaps: Gaps
    unit: Unit
    options: tuple[str, ...]  # those of a request that its signature has; none if it is private
    ufunc: Any  # NumPy's for one step, or None
    without_kernels: Callable[[Scan, Any], Any] | None  # takes the ufunc; None refuses such types

    def __post_init__(self) -> None:
        answers = self.derivative, self.carry, self.gaps, self.unit
        for answer, kind in zip(answers, (Derivative, Carry, Gaps, Unit), strict=True):
            if not isinstance(answer, kind):
                raise TypeError(f"{self.name} needs a {kind.__name__}, not {answer!r}")

    @property
    def record(self) -> Record:
        return _RECORDS[self.name]

    def own(self, request: Scan, *kinds: str) -> dict[str, Any]:
        """The request's own arguments of these kinds, by their names."""
        pairs = zip(self.record.arguments.items(), request.own, strict=True)
        return {name: value for (name, kind), value in pairs if kind in kinds}

    def operands(self, request: Scan) -> dict[str, Any]:
        """What is scanned, x first. These choose the container."""
        return {self.record.operand: request.x, **self.own(request, "operand")}

    def settings(self, request: Scan) -> dict[str, Any]:
        """The other arguments that may be arrays, where they are given."""
        return {name: one for name, one in self.own(request, "setting").items() if one is not None}

    def duration(self, request: Scan) -> Any:
        return dict(zip(self.record.arguments, request.own, strict=True)).get(
            self.record.duration or ""
        )

    def replaced(self, request: Scan, values: Mapping[str, Any]) -> Scan:
        """The request with new values for some operands and settings."""
        pairs = zip(self.record.arguments, request.own, strict=True)
        own = tuple([values.get(name, value) for name, value in pairs])
        return request._replace(x=values.get(self.record.operand, request.x), own=own)


def _indexed(*entries: Operation) -> dict[str, Operation]:
    table = {entry.name: entry for entry in entries}
    if unmatched := table.keys() ^ _RECORDS.keys():
        raise ImportError(f"the table and the core disagree on {', '.join(sorted(unmatched))}")
    return table


_D, _C, _G, _U, _N = Derivative, Carry, Gaps, Unit, _through_numpy
_FRAME = ("axis", "reverse", "reset", "offsets", "by")
_PLACES, _COUNTING = (*_FRAME, "nan"), (*_FRAME, "exclusive")
_MOMENT, _TIMED = (*_COUNTING, "dtype", "nan"), (*_COUNTING, "dtype", "times")
_ALL = (*_MOMENT, "include_initial", "initial")
_MOMENTS = {
    "mean": _U.KEPT,
    "var": _U.CHANGED,
    "std": _U.KEPT,
    "cov": _U.CHANGED,
    "corr": _U.IGNORED,
}
_STATISTICS = _MOMENTS | {"sum": _U.KEPT, "min": _U.KEPT, "max": _U.KEPT}

OPERATIONS = _indexed(
    Operation("cumsum", _D.SUM, _C.SUM, _G.STAY, _U.KEPT, _ALL,
              np.add, _N.from_identity),
    Operation("cumprod", _D.PRODUCT, _C.PRODUCT, _G.STAY, _U.CHANGED, _ALL,
              np.multiply, _N.from_identity),
    Operation("cummax", _D.MAXIMUM, _C.EXTREME, _G.STAY, _U.KEPT, _ALL,
              np.maximum, _N.from_first),
    Operation("cummin", _D.MINIMUM, _C.EXTREME, _G.STAY, _U.KEPT, _ALL,
              np.minimum, _N.from_first),
    Operation("cumargmax", _D.CONSTANT, _C.BEST_ELEMENT, _G.STAY, _U.IGNORED, _PLACES,
              np.maximum, _N.places),
    Operation("cumargmin", _D.CONSTANT, _C.BEST_ELEMENT, _G.STAY, _U.IGNORED, _PLACES,
              np.minimum, _N.places),
    Operation("logcumsumexp", _D.LOG_SUM, _C.LAST_RESULT, _G.STAY, _U.CHANGED, _ALL,
              np.logaddexp, _N.floats),
    Operation("linrec", _D.RECURRENCE, _C.RECURRENCE, _G.STAY, _U.KEPT, _ALL,
              None, None),
    Operation("linrec_adjoint", _D.REFUSED, _C.STATE, _G.STAY, _U.CHANGED, (),
              None, None),
    Operation("ffill", _D.REFUSED, _C.STATE, _G.FILLED, _U.KEPT, _FRAME,
              None, _N.by_places),
    Operation("cumcount", _D.REFUSED, _C.STATE, _G.COUNTED, _U.IGNORED, _COUNTING,
              None, _N.by_gaps),
    Operation("cummean", _D.REFUSED, _C.STATE, _G.STAY, _U.KEPT, _MOMENT,
              None, None),
    Operation("cumvar", _D.REFUSED, _C.STATE, _G.STAY, _U.CHANGED, _MOMENT,
              None, None),
    Operation("cumstd", _D.REFUSED, _C.STATE, _G.STAY, _U.KEPT, _MOMENT,
              None, None),
    Operation("bounded_cumsum", _D.REFUSED, _C.STATE, _G.STAY, _U.KEPT, _ALL,
              None, None),
    *(Operation(f"{family}_{name}", _D.REFUSED, carry, _G.FILLED, unit, _TIMED, None, None)
      for family, carry, names in [("rolling", _C.TAIL, _STATISTICS), ("ewm", _C.STATE, _MOMENTS)]
      for name, unit in names.items()),
)  # fmt: skip
REDUCTIONS = {one.record.reduction: one for one in OPERATIONS.values() if one.record.reduction}
