"""Scans of data that arrives in pieces."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _loops, _meanings, _route, _scans
from ._inputs import admit, as_array
from ._operations import OPERATIONS
from ._request import Scan
from ._shapes import Shape
from ._times import is_time
from ._types import WIDE, Array, DType, is_integer


class Cursor(NamedTuple):
    """What the core leaves after a push. It never changes, so streams may share it."""

    given: DType
    result: DType
    section: Shape
    position: int
    segmented: bool
    state: Array  # None until an element has come; its first planes are the latest results

    def carry(self) -> Any:
        wide = self.result if is_time(self.result) else WIDE[self.result]
        parts = self.state[: wide.itemsize // self.state.itemsize]
        latest = parts.T.copy().view(wide).reshape(self.section)
        return (latest.astype(self.result) if is_integer(wide) else latest)[()]


class Stream:
    """A scan that takes its data chunk by chunk, and gives the bits of a single call.

    `scan` is any of ascan's scans but `cumargmax` and `cumargmin`. The other arguments are that
    function's, and `**options` are those that only it has. With `reverse`, push the last chunk
    first. `copy.copy` forks a stream.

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
        **options: Any,
    ) -> None:
        streamable = [name for name, operation in OPERATIONS.items() if operation.streams]
        signatures = vars(_scans) | vars(_loops)
        if not any(scan is signatures[name] for name in streamable):
            raise TypeError(f"scan must be one of ascan's {', '.join(streamable)}; got {scan!r}")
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
        operands = [name for name, kind in record.arguments.items() if kind == "operand"]
        self._operands = (*operands, record.operand)
        own = _own_options(scan, request, options)
        # The types and shapes are not known yet, but all else is.
        plain = map(admit, own, list(record.arguments)[len(operands) :])
        trial = Scan(scan.__name__, 0.0, (*[0.0 for _ in operands], *plain), nan=nan)
        _core.check_scan(True, *trial)
        self._options = request._replace(own=own)
        self._cursor: tuple[Any, ...] | None = None
        self._chunks = _meanings.Chunks([], [])

    def push(self, *chunk: Any, out: Any = None, reset: Any = None, **named: Any) -> Any:
        """Scan the next chunk: `push(x)`, or `push(a, b)` for `linrec`.

        Chunks may have any length, but one type and cross-section. After an exception, the stream
        is as it was.
        """
        function, _, own, axis, dtype, _, exclusive, reverse, _, initial, _, _, nan = self._options[
            :13
        ]
        if named or len(chunk) != len(self._operands):
            missing = self._operands[len(chunk) :]
            if len(chunk) > len(self._operands) or set(named) != set(missing):
                raise TypeError(f"push takes {' and '.join(self._operands)} for {function}")
            chunk = (*chunk, *(named[name] for name in missing))
        chunks = self._chunks
        if type(chunk[-1]) is not np.ndarray or not chunks.units or chunks.units[0] is not None:
            chunks = chunks.with_next(chunk[-1], function, axis)
        push = [self._cursor]
        result = _route.scan(
            function, chunk[-1], chunk[:-1] + own, axis, dtype, out,
            exclusive, reverse, False, initial, reset, None, nan, None, None, push,
        )  # fmt: skip
        self._cursor, self._chunks = push[0], chunks
        return result

    @property
    def carry(self) -> Any:
        """The running value, unrounded. Until an element has come, it is `initial` or None."""
        if self._cursor and (cursor := Cursor(*self._cursor)).position:
            return cursor.carry()
        return copy.deepcopy(self._options.initial)

    def __copy__(self) -> "Stream":
        fork = object.__new__(type(self))
        vars(fork).update(vars(self))
        return fork

    def __deepcopy__(self, memo: object) -> "Stream":
        return copy.copy(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stream cannot be pickled; save stream.carry and resume with initial=")


def _own_options(scan: Callable[..., Any], request: Scan, given: dict[str, Any]) -> tuple[Any, ...]:
    """The values of the options that only this scan has. Any that it lacks is a TypeError."""
    parameters = inspect.signature(scan).parameters
    arguments = OPERATIONS[request.function].record.arguments
    names = [name for name, kind in arguments.items() if kind != "operand"]
    in_use = {
        "dtype": request.dtype is not None,
        "exclusive": request.exclusive,
        "initial": request.initial is not None,
        "nan": not isinstance(request.nan, str) or request.nan != "propagate",
    }
    lacked = [name for name, is_used in in_use.items() if is_used and name not in parameters]
    if lacked := lacked + [name for name in given if name not in names]:
        raise TypeError(f"a Stream of {request.function} has no option {lacked[0]!r}")
    for name, value in given.items():
        if np.ndim(value):
            raise TypeError(f"{name} must be a scalar in a Stream, but has shape {np.shape(value)}")
    return tuple(copy.deepcopy(given.get(name, parameters[name].default)) for name in names)
