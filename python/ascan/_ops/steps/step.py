"""A user's step: what defines it, and what this process has compiled and registered for it."""

import inspect
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _core
from ..._base.types import Array
from ..._base.versions import require
from ..kernel import Frame
from ..registry import Operation, describe
from .layout import Layout

if TYPE_CHECKING:
    from .loops import Loops

MAX_OPERANDS = 8
# The adapters know these arguments by their names, so no operand may have one.
_RESERVED = {*Frame._fields, "out", "dtype", "exclusive", "reverse", "include_initial", "nan"}


class Definition:
    """It holds no compiled code, so that cloudpickle can send it along with its function."""

    public: Callable[..., Any]  # the function that the decorator makes

    def __init__(self, function: Any, start: Any, result: Any, forgets: bool) -> None:
        self.function, self.result, self.forgets = function, result, forgets
        self.name: str = getattr(function, "__name__", "step")
        self.layout = Layout.of_start(start)
        self.start = self.layout.to_words(start)
        self.token = uuid.uuid4().hex  # the same in every copy
        self.names, self.counts = _read_signature(self.name, function)

    def operation(self, operands: int) -> Operation:
        if operands not in self.counts:
            least, most = self.counts[0], self.counts[-1]
            wanted = f"{least} to {most}" if least < most else most
            raise TypeError(
                f"{self.name} takes {wanted} operand{'s' * (most > 1)} "
                f"({', '.join(self.names[:most])}), but got {operands}; options go by keyword"
            )
        # A worker gets a copy with each task, and all of them share one compilation.
        step = _STEPS.get(self.token) or _STEPS.setdefault(self.token, Step(self))
        return step.operation(operands)


def definition_of(function: Any) -> Definition | None:
    """A wrapper may have copied the attribute, and is no step itself."""
    found = getattr(function, "_definition", None)
    return found if isinstance(found, Definition) and found.public is function else None


def _read_signature(name: str, function: Any) -> tuple[list[str], range]:
    """The names of the operands, and how many a call may have."""
    parameters = inspect.signature(getattr(function, "py_func", function)).parameters.values()
    own = [one for one in parameters if one.kind < one.VAR_POSITIONAL][1:]
    is_open = any(one.kind is one.VAR_POSITIONAL for one in parameters)
    least = max(1, sum(one.default is one.empty for one in own))
    counts = range(least, 1 + (MAX_OPERANDS if is_open else min(len(own), MAX_OPERANDS)))
    if not counts:
        raise TypeError(
            f"{name} must take the state and 1 to {MAX_OPERANDS} operands, but takes {len(own)}"
        )
    names = [f"operand {one.name}" if one.name in _RESERVED else one.name for one in own]
    return names + [f"operand {k + 1}" for k in range(len(own), MAX_OPERANDS)], counts


class Step:
    """The core calls `loops_for`, `words_of` and `replay`."""

    def __init__(self, definition: Definition) -> None:
        try:
            require("numba")
        except ImportError as error:
            raise ImportError(
                f"ascan.step needs numba; pip install 'ascan[step]' ({error})", name="numba"
            ) from error
        from .functions import Functions

        self.definition, self.layout = definition, definition.layout
        self.words_of = self.layout.to_words
        self._functions = Functions(
            definition.function, definition.result, self.layout, definition.start
        )
        self.results: Layout = self._functions.results
        self._operations: dict[int, Operation] = {}
        self._loops: dict[str, Loops] = {}

    def operation(self, operands: int) -> Operation:
        if operands not in self._operations:
            records = [self._record(operands, 0)]
            while (done := sum(len(one.results) for one in records)) < len(self.results.kinds):
                records.append(self._record(operands, done))
            whole = replace(records[0], sequels=tuple(records[1:]))
            self._operations.setdefault(operands, whole)
        return self._operations[operands]

    def _record(self, operands: int, first_result: int) -> Operation:
        definition = self.definition
        address = _core.record_step(
            self,
            definition.name,
            tuple(definition.names[:operands]),
            definition.start.tobytes(),
            self.results.kinds,
            first_result,
            self.results.container is not None,
            definition.forgets,
            definition.result is not None,
        )
        return replace(describe([address]), step=self, takes_integers=True)

    def _compiled(self, kinds: str) -> "Loops":
        if kinds not in self._loops:
            from .loops import Loops

            self._loops.setdefault(kinds, Loops(self._functions, kinds))
        return self._loops[kinds]

    def loops_for(self, kinds: str) -> int:
        """The address of the loops for operands of these kinds."""
        return self._compiled(kinds).address

    def replay(self, trace: bytes, kinds: str) -> None:
        """Calls the step, or without operands the result, on the words at which it has raised."""
        words, count = np.frombuffer(trace, np.int64), len(self.layout.kinds)
        state = self.layout.as_python(words[:count])
        operands = Layout(kinds, tuple).as_python(words[count:][: len(kinds)])
        self._functions.call(state, operands)

    def results_of(self, states: Array) -> list[Array]:
        """The unrounded results of states, which are int64 words of the shape (parts, count)."""
        if self.definition.result is None:
            return self.layout.from_words(states)
        words, trace = self._compiled("").show(np.ascontiguousarray(states))
        if trace is not None:
            self.replay(trace, "")
        return self.results.from_words(words)

    def reduced(self, operands: int) -> tuple[Any, ...]:
        """How an operation is pickled: by its function, which pickle names as it does any."""
        return _operation_of, (self.definition.public, operands)


def _operation_of(function: Any, operands: int) -> Operation:
    if (definition := definition_of(function)) is None:
        raise ValueError(f"{function!r} is no longer a step")
    return definition.operation(operands)


_STEPS: dict[str, Step] = {}
