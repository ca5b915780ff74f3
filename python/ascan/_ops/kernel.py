"""A kernel is an operation with its options. It runs on any inputs, in any frame."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Final, NamedTuple, TypeAlias

from .. import _core
from .._base.shapes import Shape
from .._base.types import Array, DType
from .registry import Operation

# A value for each of an operation's inputs, in their order. A setting may be None.
Inputs: TypeAlias = Sequence[Any]


class Frame(NamedTuple):
    """How the elements form runs, where each run starts from, and which are skipped."""

    axis: Any = None
    initial: Any = None
    reset: Any = None
    offsets: Any = None
    by: Any = None  # the core takes only Codes
    times: Any = None  # and only a Clock
    mask: Any = None  # from an adapter: bools that broadcast to the operands, True where missing


class Codes(NamedTuple):
    """Keys that have been numbered."""

    codes: Array
    groups: int


class Clock(NamedTuple):
    """Times of 8 bytes each, and the operation's duration as a number of their unit."""

    times: Array
    duration: float | Fraction


# The values; where they are missing, or None; and the cursor after them, or None.
Result: TypeAlias = tuple[Any, Array | None, Any]


class Kernel:
    """Its options are checked here, once. They are the operation's parameters, the properties
    below, and nothing that depends on an array.
    """

    __slots__ = ("_checked", "operation", "options")

    def __init__(self, operation: Operation, /, **options: Any) -> None:
        self._checked: Final = _core.check_options(operation.handle, options)
        self.operation: Final = operation
        self.options: Final[Mapping[str, Any]] = options

    def replace(self, **options: Any) -> "Kernel":
        return Kernel(self.operation, **{**self.options, **options})

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Kernel, self.operation, **self.options), ()

    @property
    def name(self) -> str:
        return self.operation.name

    @property
    def dtype(self) -> DType | None:
        return self.options.get("dtype")

    @property
    def exclusive(self) -> bool:
        return self.options.get("exclusive") is True

    @property
    def reverse(self) -> bool:
        return self.options.get("reverse") is True

    @property
    def include_initial(self) -> bool:
        return self.options.get("include_initial") is True

    @property
    def nan(self) -> str:
        return "skip" if self.operation.always_skips else self.options.get("nan", "propagate")

    @property
    def by_time(self) -> bool:
        """If so, the frame must have times, and `duration` is still as the user gave it."""
        return self.options.get("by_time") is True

    @property
    def duration(self) -> Any:
        return self.options.get(self.operation.duration or "")

    def accepts(self, inputs: Inputs, frame: Frame, out: Any = None) -> bool:
        """Whether `run` takes these as a user has given them, with nothing to convert."""
        return _core.accepts(self._checked, inputs, frame, out, False, None)

    def infer(
        self, inputs: Inputs, frame: Frame, nullable: bool = False, checks_settings: bool = False
    ) -> tuple[tuple[DType, ...], Shape]:
        """The type of each output, and their shape, after every check but that of `out`.

        Only the types and shapes of the inputs matter, so outlines of them will do.
        """
        return _core.infer(self._checked, inputs, frame, None, nullable, checks_settings)

    def run(
        self,
        inputs: Inputs,
        frame: Frame,
        out: Any = None,
        cursor: Any = None,
        nullable: bool = False,
    ) -> Result:
        """Scans arrays of the types that have kernels.

        As for a ufunc, several outputs make `out` and the values tuples. With `nullable`, it flags
        the results that have too few values; without, an integer one is a ValueError. A stream
        passes its `cursor`, which is empty at first, and gets the next. A window keeps elements and
        no state, so in place of a cursor it gives the marks of those to keep.
        """
        return _core.run(self._checked, inputs, frame, out, nullable, cursor)

    def explain(self, inputs: Inputs, frame: Frame, out: Any = None) -> tuple[str, dict[str, int]]:
        """Runs, and gives the engine with the choices of its plan and the use of each path."""
        engine, pairs = _core.explain(self._checked, inputs, frame, out, False, None)
        facts = dict.fromkeys((name for name, _ in pairs), 0)
        for name, value in pairs:
            facts[name] += value
        return engine, facts
