"""Scans of data that arrives in pieces."""

import copy
import sys
from collections.abc import Callable
from operator import setitem
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from .._adapters.tracing import is_dynamo_tracing
from .._inputs.clocks import as_limit
from .._inputs.keys import as_list
from .._ops.kernel import each_result, parts_of
from .._ops.registry import FUNCTIONS, OPERATIONS
from .._ops.steps.step import definition_of
from .._state.contents import Contents
from .._state.cursor import State, cursor_of
from .._state.disorder import name_key
from . import saved, steps
from .options import Options


class Stream:
    """A scan that takes its data chunk by chunk, and gives the bits of a single call.

    `scan` is any of ascan's scans, windows, weights or lags, or a function made by `step`. The
    other arguments are that function's, and `**options` are those that only it has, such as
    `window`. With `reverse`, push the last chunk first. `copy.copy` forks a stream, and a pickled
    one goes on in any later release.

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
        if definition := definition_of(scan):
            operation = definition.operation(definition.counts[-1])
            initial = definition.layout.as_initial(initial)
        elif any(scan is known for known in scans.values()):
            operation = OPERATIONS[scan.__name__]
        else:
            raise TypeError(
                f"scan must be one of ascan's {', '.join(scans)}, or made by step; got {scan!r}"
            )
        common = {"dtype": dtype, "exclusive": exclusive, "reverse": reverse, "nan": nan}
        self._options = Options.read(operation, axis, initial, common, options)
        self._operands = len(self._options.kernel.operation.operands)
        self._state = State()
        self._of_unknown_keys: Any = None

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

        A chunk may have any length along the axis. Its other dimensions must be those of the first
        chunk, and without `dtype` so must its type. Pass `by` in every push or in none, and `times`
        likewise. With scalar operands they may be scalars too.

        `bounded_cumsum` also takes `lower` and `upper`, for this push alone. After an exception,
        the stream is as it was.
        """
        if "torch._dynamo" in sys.modules and is_dynamo_tracing():
            from .._adapters.torch import compiled

            named |= {"out": out, "reset": reset, "by": by, "times": times}
            return compiled.outside_the_graph(self.push, chunk, named)
        options = self._options
        if named or len(chunk) != self._operands:
            options, chunk = self._bind(chunk, named, by)
        try:
            return self._state[options, chunk, out, reset, by, times]
        except ValueError as error:
            name_key(error, by, chunk[-1])
            raise

    def _bind(
        self, chunk: tuple[Any, ...], named: dict[str, Any], by: Any
    ) -> tuple[Options, tuple[Any, ...]]:
        operation = self._options.kernel.operation
        if operation.step and not named:
            return self._with_operands(len(chunk)), chunk
        missing = operation.positional[len(chunk) :]
        if len(chunk) > self._operands or named.keys() - operation.settings != set(missing):
            raise TypeError(f"push takes {' and '.join(operation.positional)} for {operation.name}")
        chunk = (*chunk, *(named[name] for name in missing))
        if len(named) == len(missing):
            return self._options, chunk
        options = self._options.with_settings(named)
        if not cursor_of(self._state).position:
            # The stream's own bounds decide its type, so the first chunk is tried with both.
            trial = State()
            with np.errstate(all="ignore"):
                for each in (self._options, options):
                    trial[each, chunk, None, None, by, None]
        return options, chunk

    def _with_operands(self, count: int) -> Options:
        """A step with defaults may take fewer, but as many in each push as in the first."""
        options, cursor = self._options.with_operands(count), cursor_of(self._state)
        if cursor.position and count != len(cursor.given):
            raise TypeError(f"push takes {len(cursor.given)} operands in this stream, not {count}")
        self._options, self._operands = options, count
        return options

    def peek(self, by: Any = None, *, times: Any = None) -> Any:
        """The running value of each key in `by`, or of a stream without keys. It changes nothing.

        `by` may be one scalar, and `times` too. With `times`, a window by time or `ewm_sum` gives
        what a missing element would get if it were pushed then.

        >>> stream = ascan.Stream(ascan.rolling_sum, window=10, min_periods=0)
        >>> stream.push([1.0, 2.0], by=["a", "a"], times=[0, 5])
        array([1., 3.])
        >>> stream.peek(["a", "b"], times=12)
        array([2., 0.])
        """
        if times is not None and self._options.timed is None:
            raise TypeError("peek takes times only if the stream's pushes have them")
        rows: Any
        rows, unknown = self._state.peek(by, times)
        if step := self._options.kernel.operation.step:
            is_known = None if unknown is None else ~unknown
            each = steps.results(step, rows, is_known, cursor_of(self._state))
            rows = tuple(each) if step.results.container else each[0]
        if unknown is not None:
            if self._of_unknown_keys is None:
                self._of_unknown_keys = self._options.first_result(cursor_of(self._state))
            each_result(
                lambda own, first: setitem(own, unknown, first), rows, self._of_unknown_keys
            )
        return rows

    def expire(self, before: Any) -> int:
        """Forget the keys whose latest time is earlier than this one. Returns their number.

        With `reverse`, it forgets those whose latest time is later.
        """
        cursor = cursor_of(self._state)
        has_times = cursor.clock is not None if cursor.position else self._options.timed is not None
        if cursor.key_arrays == 0 or not has_times:
            raise ValueError("expire needs a stream with by and times; any keyed one has drop")
        if cursor.clock is None or not cursor.position:
            return 0
        return self._state.expire(*as_limit(before, cursor.clock, self._options.kernel.reverse))

    def drop(self, keys: Any) -> None:
        """Forget these keys, spelt as `by` is, and free their memory. Unknown ones are ignored."""
        try:
            self._state.drop(keys)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"keys must be an array of keys, one key, or a tuple of such, as by is: {error}"
            ) from None

    @property
    def carry(self) -> Any:
        """The running value, unrounded; with `by`, a dict of one for each key.

        For a step of your own it is the state. Until an element has come, it is `initial` or None.
        """
        step, initial = self._options.kernel.operation.step, self._options.frame.initial
        if (found := self._state.running_values()) is None:
            is_keyed = cursor_of(self._state).key_arrays
            if step and initial is not None:
                initial = step.layout.joined(parts_of(initial))
            return {} if is_keyed else copy.deepcopy(initial)
        keys = found[0]
        values = steps.carries(step, found[1], cursor_of(self._state)) if step else found[1]
        return values[0] if keys is None else dict(zip(as_list(keys), values, strict=True))

    def __copy__(self) -> "Stream":
        fork = object.__new__(type(self))
        vars(fork).update(vars(self), _state=State(self._state))
        return fork

    def __deepcopy__(self, memo: object) -> "Stream":
        return copy.copy(self)

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._state.__sizeof__()

    def __getstate__(self) -> dict[str, Any]:
        return saved.write(self._options, Contents.of(self._state))

    def __setstate__(self, fields: Any) -> None:
        saved.check_version(fields)
        saved.check_step(fields)
        with saved.as_damage():
            function, arguments = saved.read_arguments(fields)
            Stream.__init__(self, function, **arguments)
            if definition_of(function):
                self._with_operands(fields["operands"])
            self._state = saved.read_contents(fields, self._options).restored()
