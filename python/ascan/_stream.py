"""Scans of data that arrives in pieces."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

from numpy.typing import DTypeLike

from . import _checks, _containers, _scans, _types
from ._arrays.cursor import Cursor, Push
from ._request import Scan

_STREAMABLE = ("cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "linrec")


class Stream:
    """A scan that takes its data chunk by chunk, and gives the bits of a single call.

    `scan` is `cumsum`, `cumprod`, `cummax`, `cummin`, `logcumsumexp` or `linrec`, and the other
    arguments are that function's. With `reverse`, push the last chunk first. `copy.copy` forks a
    stream.

    >>> stream = ascan.Stream(ascan.cumsum)
    >>> stream.push([1, 2])
    array([1, 3])
    >>> stream.push([3, 4])
    array([ 6, 10])
    >>> int(stream.carry)
    10
    """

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
    ) -> None:
        if not any(scan is getattr(_scans, name) for name in _STREAMABLE):
            raise TypeError(f"scan must be one of ascan's {', '.join(_STREAMABLE)}; got {scan!r}")
        if initial is not None:
            _checks.as_array(initial, "initial")  # only a check: an adapter may want its labels
        self._options = Scan(
            scan.__name__,
            None,
            axis=axis if axis is None or isinstance(axis, str) else _checks.as_index(axis, "axis"),
            dtype=_types.parse_dtype(dtype),
            exclusive=bool(exclusive),
            reverse=bool(reverse),
            initial=copy.deepcopy(initial),
            nan=nan,
        )
        _checks.check_options(self._options)
        self._cursor: Cursor | None = None

    def push(self, *chunk: Any, out: Any = None, reset: Any = None, **named: Any) -> Any:
        """Scan the next chunk: `push(x)`, or `push(a, b)` for `linrec`.

        Chunks may have any length, but one type and cross-section. After an exception, the stream
        is as it was.
        """
        names = ("a", "b") if self._options.function == "linrec" else ("x",)
        if len(chunk) > len(names) or set(named) != set(names[len(chunk) :]):
            raise TypeError(f"push takes {' and '.join(names)} for {self._options.function}")
        operands = *chunk, *(named[name] for name in names[len(chunk) :])
        *gate, x = map(_checks.as_linrec_operand, operands, names) if len(names) > 1 else operands
        push = Push(self._cursor)
        request = self._options._replace(
            x=x, gate=gate[0] if gate else None, out=out, reset=reset, push=push
        )
        result = _containers.scan(request)
        self._cursor = push.after
        return result

    @property
    def carry(self) -> Any:
        """The running value, unrounded. Until an element has come, it is `initial` or None."""
        if self._cursor and self._cursor.position:
            return self._cursor.carry()
        return copy.deepcopy(self._options.initial)

    def __copy__(self) -> "Stream":
        fork = object.__new__(type(self))
        vars(fork).update(vars(self))
        return fork

    def __deepcopy__(self, memo: object) -> "Stream":
        return copy.copy(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stream cannot be pickled; save stream.carry and resume with initial=")
