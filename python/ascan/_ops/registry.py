"""Every operation, by its name. Each is one record in C, and this is the package's view of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core

_UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "log_sum": np.logaddexp,
}


@dataclass(frozen=True, eq=False)
class Operation:
    """csrc/scan/operation.h says what each field means."""

    handle: object = field(repr=False)
    name: str
    inputs: tuple[str, ...]  # x first; then other data, coefficients and settings
    data: int
    coefficients: int
    parameters: Mapping[str, str]  # the kind of each, such as "count", "real" or "flag"
    options: tuple[str, ...]  # the common ones that it takes
    results: tuple[str, ...]  # each is a "value", "filled", "place", "integer", "index" or "flag"
    algebra: str | None
    reduction: str | None
    duration: str | None
    datetime_kinds: str
    takes_complex: bool
    takes_integers: bool  # if not, it makes them floats
    mixes_ranks: bool
    may_lack: bool
    is_window: bool
    step: Any = None  # the Step, if it is a user's
    sequels: tuple["Operation", ...] = ()  # those that give the rest of that step's results

    @cached_property
    def operands(self) -> tuple[str, ...]:
        """The inputs that give the result its shape, its type and its container."""
        return self.inputs[: self.data + self.coefficients]

    @cached_property
    def settings(self) -> tuple[str, ...]:
        return self.inputs[len(self.operands) :]

    @cached_property
    def positional(self) -> tuple[str, ...]:
        """The operands in the order of a signature, as in `linrec(a, b)`."""
        return self.operands[self.data :] + self.operands[: self.data]

    @cached_property
    def always_skips(self) -> bool:
        """If so, a missing element's place gets a result. If not, it stays missing."""
        return "nan" not in self.options

    @cached_property
    def is_lag(self) -> bool:
        return self.algebra in ("delay", "difference")

    @cached_property
    def keeps_tracks(self) -> bool:
        """Whether its results come from the latest elements, and not from a running state."""
        return self.is_window or self.is_lag

    @cached_property
    def selects(self) -> bool:
        """Whether it only moves elements, and so takes any type."""
        return self.results == ("filled",) or self.algebra == "delay"

    @cached_property
    def ufunc(self) -> Any:
        """NumPy's for one step, or None."""
        return _UFUNCS.get(self.algebra or "")

    @property
    def gives_indices(self) -> bool:
        return self.results == ("index",)

    @cached_property
    def gives_tuple(self) -> bool:
        return self.step.results.container is not None if self.step else len(self.results) > 1

    @property
    def result_count(self) -> int:
        return sum(len(one.results) for one in (self, *self.sequels))

    @property
    def token(self) -> str:
        """Tells it from every other operation, as the name of a user's step need not."""
        return self.step.definition.token if self.step else self.name

    @property
    def gives_places(self) -> bool:
        """If so, `dtype` is only the result's, and casts no input."""
        return self.results == ("place",)

    def scan_axis(self, axis: Any, ndim: int) -> int | None:
        """The axis counted from 0, or None to flatten."""
        return _core.scan_axis(self, axis, ndim)

    def __reduce__(self) -> tuple[Any, ...]:
        reduced = self.step.reduced(self.data) if self.step else (find_operation, (self.name,))
        return tuple(reduced)


OPERATIONS: dict[str, Operation] = {}
REDUCTIONS: dict[str, Operation] = {}  # each has the operation of its scan
# The public functions of the scans, the reductions and the arithmetic, for the layers below theirs.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def describe(records: Sequence[int], context: int = 0) -> Operation:
    """Checks a record and gives its operation. One that makes no sense is a ValueError.

    `records` has the address of a `scan_op` for each instruction set, or one for all. Its kernels
    get the pointer `context`. What these point to must live as long as the process.
    """
    fields = _core.register(list(records), context)
    fields |= {name: tuple(fields[name]) for name in ("inputs", "options", "results")}
    fields["parameters"] = dict(fields["parameters"])
    return Operation(**fields)


def register(records: Sequence[int], context: int = 0) -> Operation:
    """As `describe`, and the operation can then be found by its name."""
    operation = describe(records, context)
    if OPERATIONS.setdefault(operation.name, operation) is not operation:
        raise ValueError(f"there is already an operation named {operation.name!r}")
    if operation.reduction:
        REDUCTIONS[operation.reduction] = operation
    return operation


def find_operation(name: str) -> Operation:
    if name not in OPERATIONS:
        raise ValueError(f"this process has no operation named {name!r}")
    return OPERATIONS[name]


for _records in _core.BUILTIN_RECORDS:
    register(_records)
