"""Scans of data that arrives in pieces."""

import copy
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _route, _saved, _scans
from ._chunks import PLAIN_CHUNKS, Chunks
from ._cursor import Cursor
from ._groups import as_groups, with_names_resolved
from ._inputs import as_array
from ._keyed import KeyedStates, Visit
from ._keys import as_list, number_keys
from ._operations import OPERATIONS, Carry
from ._options import check_options, own_options, running_values
from ._protocols import unit_of
from ._request import Scan
from ._signatures import SIGNATURES
from ._types import PLAIN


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
        axis: _scans.Axis = 0,
        dtype: DTypeLike | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
        initial: Any = None,
        nan: _scans.NanPolicy = "propagate",
        **options: Any,
    ) -> None:
        if not any(scan is known for known in SIGNATURES.values()):
            raise TypeError(f"scan must be one of ascan's {', '.join(SIGNATURES)}; got {scan!r}")
        if initial is not None:
            as_array(initial, "initial")  # only a check: an adapter may want its labels
        request = Scan(
            scan.__name__,
            None,
            axis=axis if axis is None or isinstance(axis, str) else _core.as_index(axis, "axis"),
            dtype=_core.as_dtype(dtype),
            exclusive=bool(exclusive),
            reverse=bool(reverse),
            initial=copy.deepcopy(initial),
            nan=nan,
        )
        record = OPERATIONS[scan.__name__].record
        if request.reverse and OPERATIONS[scan.__name__].carry is Carry.BEST_ELEMENT:
            raise ValueError(
                f"a Stream of {scan.__name__} counts from its start, so it cannot reverse"
            )
        operands = [name for name, kind in record.arguments.items() if kind == "operand"]
        self._is_paired = record.is_paired
        self._operands = (
            (record.operand, *operands) if record.is_paired else (*operands, record.operand)
        )
        own = own_options(scan, request, options)
        self._options = request._replace(own=own)
        check_options(self._options)
        self._fields = (
            scan.__name__,
            own,
            request.axis,
            request.dtype,
            request.exclusive,
            request.reverse,
            request.initial,
            nan,
        )
        self._cursor: tuple[Any, ...] | None = None
        self._chunks = Chunks.before_any(initial)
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
        if named or len(chunk) != len(self._operands):
            missing = self._operands[len(chunk) :]
            if len(chunk) > len(self._operands) or set(named) != set(missing):
                wanted = " and ".join(self._operands)
                raise TypeError(f"push takes {wanted} for {self._options.function}")
            chunk = (*chunk, *(named[name] for name in missing))
        function, own, axis, dtype, exclusive, reverse, initial, nan = self._fields
        if times is not None and not OPERATIONS[function].record.duration:
            raise TypeError(f"a Stream of {function} takes no times")
        if times is not None or self._is_paired:
            _refuse_units(times=times, y=chunk[-1] if self._is_paired else None)
        if self._is_paired:
            chunk = chunk[::-1]
        x, count, key_arrays = chunk[-1], None, 0
        with self._lock:
            if self._is_pushing:
                raise _reentry()
            chunks, cursor = self._chunks, self._cursor
            if type(x) is not np.ndarray or chunks is not PLAIN_CHUNKS:
                chunks, by = chunks.with_next(x, function, axis), with_names_resolved(by, x)
            if by is not None:
                by, count, key_arrays, visit = self._visit(by)
                cursor = cursor and (*cursor[:6], self._keyed.fetch(visit))
            if key_arrays != self._key_arrays:
                self._check_keys(key_arrays, "by")

            push = [cursor]
            request = (
                function, x, chunk[:-1] + own, axis, dtype, out, exclusive, reverse, False,
                initial, reset, None, nan, by, times, None, None, push, None, count,
            )  # fmt: skip
            try:
                self._is_pushing = True
                is_plain = type(x) is np.ndarray and out is None and len(chunk) == 1
                result = _core.scan(*request) if is_plain else NotImplemented
                if result is NotImplemented:
                    result = _route.scan(*request)
            finally:
                self._is_pushing = False
            cursor = push[0]
            if key_arrays and cursor:
                self._keyed.save(visit, cursor[6])
                cursor = (*cursor[:6], None)
            self._cursor, self._chunks, self._key_arrays = cursor, chunks, key_arrays
        return result

    def _visit(self, by: Any) -> tuple[Any, int | None, int, Visit]:
        """A request's `by` and `groups`, the number of key arrays, and the groups' tokens."""
        # Beside a push of one row, even making a Groups is slow.
        if type(by) is np.ndarray or type(by) is list:
            codes, distinct = number_keys(by)
            return codes, len(distinct), 1, self._keyed.visit_keys(distinct)
        for keys in by if type(by) is tuple else [by]:
            _refuse_units(by=keys)
        groups = as_groups(by)
        return groups, None, len(groups._distinct), self._keyed.visit(groups)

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
                has_keys = cursor and states is not None and len(states)
                values = (
                    running_values(self._options, cursor, states, True)
                    if cursor and has_keys
                    else ()
                )
                return dict(zip(as_list(keys), values, strict=True))
        if cursor and cursor.position:
            return running_values(self._options, cursor, cursor.state, False)
        return copy.deepcopy(self._options.initial)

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
            progress = _saved.Progress(cursor, self._chunks, self._key_arrays, self._keyed)
            return _saved.write(self._options, progress)

    def __setstate__(self, saved: Any) -> None:
        with _saved.as_value_errors():
            function, arguments = _saved.read_arguments(saved)
            Stream.__init__(self, SIGNATURES[function], **arguments)
            progress = _saved.read_progress(saved, self._options)
        self._cursor, self._chunks, self._key_arrays, self._keyed = progress


def _refuse_units(**arguments: Any) -> None:
    for name, value in arguments.items():
        if type(value) not in PLAIN and unit_of(value) is not None:
            raise TypeError(
                f"{name} has a unit, which may differ between pushes; pass its plain values"
            )


def _reentry() -> RuntimeError:
    """Another thread waits for the lock, but a handler of a warning or a signal already has it."""
    return RuntimeError("the stream is in the middle of a push")
