"""Scans of data that arrives in pieces."""

import copy
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._adapters import dispatch
from .._adapters.tracing import is_dynamo_tracing
from .._inputs.groups import as_groups
from .._inputs.keys import as_list, number_keys
from .._inputs.names import named_columns, with_names_resolved
from .._ops.kernel import Codes, Frame
from .._ops.registry import FUNCTIONS, OPERATIONS
from .._state.cursor import Cursor, State
from .._state.disorder import name_key
from .._state.keyed import KeyedStates, Visit
from . import saved
from .labels import Labels
from .options import Options

# A push of one row is short enough to feel the constructor of a named tuple.
_make: Callable[..., Any] = tuple.__new__


class Stream:
    """A scan that takes its data chunk by chunk, and gives the bits of a single call.

    `scan` is any of ascan's scans, windows or weights. The other arguments are that function's,
    and `**options` are those that only it has, such as `window`. With `reverse`, push the last
    chunk first. `copy.copy` forks a stream, and a pickled one goes on in any later release.

    >>> stream = ascan.Stream(ascan.cumsum)
    >>> stream.push([1, 2], by=["a", "b"])
    array([1, 2])
    >>> stream.push([3, 4], by=["b", "c"])
    array([5, 4])
    >>> int(stream.carry["b"])
    5
    """

    __module__ = "ascan"

    def __init__(
        self,
        scan: Callable[..., Any],
        axis: Any = 0,
        dtype: DTypeLike | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
        initial: Any = None,
        nan: Literal["propagate", "skip", "keep"] = "propagate",
        **options: Any,
    ) -> None:
        scans = {name: function for name, function in FUNCTIONS.items() if name in OPERATIONS}
        if not any(scan is known for known in scans.values()):
            raise TypeError(f"scan must be one of ascan's {', '.join(scans)}; got {scan!r}")
        common = {"dtype": dtype, "exclusive": exclusive, "reverse": reverse, "nan": nan}
        self._options = Options.read(OPERATIONS[scan.__name__], axis, initial, common, options)
        self._cursor: tuple[Any, ...] = ()
        self._labels = Labels.before_any(initial)
        self._key_arrays: int | None = None  # how many each push has, once there has been one
        self._keyed = KeyedStates()
        self._lock, self._is_pushing = threading.RLock(), False

    def push(
        self,
        *chunk: Any,
        out: Any = None,
        reset: Any = None,
        by: Any = None,
        times: Any = None,
        **named: Any,
    ) -> Any:
        """Scan the next chunk: `push(x)`, `push(x, y)` for pairs, or `push(a, b)` for `linrec`.

        Chunks may have any length, but one cross-section, and without `dtype` one type. `by` is in
        every push or in none, and so is `times`. After an exception, the stream is as it was.
        """
        if "torch._dynamo" in sys.modules and is_dynamo_tracing():
            from .._adapters.torch import compiled

            named |= {"out": out, "reset": reset, "by": by, "times": times}
            return compiled.outside_the_graph(self.push, chunk, named)
        kernel, settings, frame = self._options
        operation = kernel.operation
        if named or len(chunk) != len(operation.operands):
            chunk = self._bind(chunk, named)
        if times is not None:
            kernel = self._options.kernel_for(times)
        if first := operation.coefficients:
            chunk = chunk[first:] + chunk[:first]
        inputs = chunk + settings
        with self._lock:
            if self._is_pushing:
                raise _reentry()
            x, labels, cursor, key_arrays = inputs[0], self._labels, self._cursor, 0
            passed: Sequence[Any] = ()
            if type(x) is not np.ndarray:
                labels, passed = (
                    labels.with_next(x, frame.axis),
                    named_columns(by, x, "by", frame.axis),
                )
                by = with_names_resolved(by, x, "by", frame.axis)
            if (keys := by) is not None:
                by, key_arrays, visit = self._visit(by)
                cursor = cursor and (*cursor[:-1], self._keyed.fetch(visit))
            if key_arrays != self._key_arrays:
                self._check_keys(key_arrays, "by")
            if reset is not None or by is not None or times is not None:
                frame = _make(Frame, (frame.axis, frame.initial, reset, None, by, times, None))

            try:
                self._is_pushing = True
                # The core keeps every state but a window's tail.
                if kernel.accepts(inputs, frame, out) and not operation.is_window:
                    result, _, cursor = kernel.run(inputs, frame, out, cursor)
                else:
                    state = State(cursor, passed)
                    arguments = kernel, inputs, frame, out, state
                    result = _core.with_default_floats(dispatch.scan, *arguments)
                    cursor = state.cursor
            except ValueError as error:
                name_key(error, keys)
                raise
            finally:
                self._is_pushing = False
            if key_arrays and cursor:
                self._keyed.save(visit, cursor[-1])
                cursor = (*cursor[:-1], None)
            self._cursor, self._labels, self._key_arrays = cursor, labels, key_arrays
        return result

    def _bind(self, chunk: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        operation = self._options.kernel.operation
        missing = operation.positional[len(chunk) :]
        if len(chunk) > len(operation.positional) or set(named) != set(missing):
            raise TypeError(f"push takes {' and '.join(operation.positional)} for {operation.name}")
        return (*chunk, *(named[name] for name in missing))

    def _visit(self, by: Any) -> tuple[Any, int, Visit]:
        """A frame's `by`, the number of key arrays, and the groups' tokens."""
        # Beside a push of one row, even making a Groups is slow. A list of Series needs one.
        if type(by) is np.ndarray or (type(by) is list and by and not hasattr(by[0], "to_frame")):
            codes, distinct = number_keys(by)
            return _make(Codes, (codes, len(distinct), None)), 1, self._keyed.visit_keys(distinct)
        groups = as_groups(by)
        return groups, len(groups._distinct), self._keyed.visit(groups)

    def _check_keys(self, arrays: int, name: str) -> None:
        if self._key_arrays not in (None, arrays):
            raise ValueError(
                f"{name} has {arrays} arrays of keys, but earlier pushes had {self._key_arrays}"
            )

    def drop(self, keys: Any) -> None:
        """Forget these keys, spelt as `by` is, and free their memory. Unknown ones are ignored."""
        try:
            groups = as_groups(keys)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"keys must be an array of keys, or a tuple of such, as by is: {error}"
            ) from None
        if not len(groups):
            return
        with self._lock:
            if self._is_pushing:
                raise _reentry()
            self._check_keys(len(groups._distinct), "keys")
            self._keyed.drop(groups)

    @property
    def carry(self) -> Any:
        """The running value, unrounded; with `by`, a dict of one for each key.

        Until an element has come, it is `initial` or None.
        """
        with self._lock:
            cursor = Cursor(*self._cursor) if self._cursor else None
            if self._key_arrays:
                keys, states = self._keyed.contents()
                if not cursor or states is None or not len(states):
                    return {}
                values = self._options.running_values(cursor._replace(state=states), True)
                return dict(zip(as_list(keys), values, strict=True))
        if cursor and cursor.position:
            return self._options.running_values(cursor, False)
        return copy.deepcopy(self._options.frame.initial)

    def __copy__(self) -> "Stream":
        fork = object.__new__(type(self))
        with self._lock:
            vars(fork).update(vars(self), _keyed=copy.copy(self._keyed))
        fork._lock, fork._is_pushing = threading.RLock(), False
        return fork

    def __deepcopy__(self, memo: object) -> "Stream":
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            cursor = Cursor(*self._cursor) if self._cursor else None
            progress = saved.Progress(cursor, self._labels, self._key_arrays, self._keyed)
            return saved.write(self._options, progress)

    def __setstate__(self, fields: Any) -> None:
        with saved.as_value_errors():
            function, arguments = saved.read_arguments(fields)
            Stream.__init__(self, FUNCTIONS[function], **arguments)
            progress = saved.read_progress(fields, self._options)
        cursor, self._labels, self._key_arrays, self._keyed = progress
        self._cursor = cursor or ()


def _reentry() -> RuntimeError:
    """For a push from a handler of a warning or a signal, which the lock does not stop."""
    return RuntimeError("the stream is in the middle of a push")
