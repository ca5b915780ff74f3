"""A large window whose results replace its input. It goes slab by slab, and copies only those."""

from operator import itemgetter
from typing import Any

import numpy as np

from .. import _core
from .._base.shapes import outline
from .._base.types import BOOL, FLOAT64, Array, is_integer
from .._inputs import casts
from .._ops.kernel import Frame, Inputs, Kernel
from .._state.contents import RESET, Contents
from .._state.cursor import State
from .._state.rows import Rows, join

# In elements.
_SLAB = 1 << 18
_TOO_MANY_TO_COPY = 1 << 20


def are_needed(kernel: Kernel, x: Any, frame: Frame, out: Any, nullable: bool) -> bool:
    if not isinstance(out, np.ndarray) or np.size(x) < _TOO_MANY_TO_COPY:
        return False
    lies_alike = (out.ctypes.data, out.shape, out.strides, out.itemsize) == (
        x.ctypes.data, x.shape, x.strides, x.itemsize,
    )  # fmt: skip
    # An integer result that is missing is an error, which must come before `out` is written.
    may_be_refused = kernel.dtype is not None and is_integer(kernel.dtype) and not nullable
    is_whole_line = frame.times is None and frame.by is None and frame.offsets is None
    may_lack = not is_integer(x.dtype) or kernel.options["center"]
    return lies_alike and is_whole_line and not (may_be_refused and may_lack)


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, nullable: bool) -> Array | None:
    """Returns where the results are missing, if that is asked for."""
    (dtype,), shape = kernel.infer(inputs, frame, nullable, True)
    _core.check_out(out, outline(shape, dtype))
    rows, out = Rows.of(kernel, inputs, frame), np.asarray(out)
    others = [one for one in (*rows.operands[1:], rows.mask, rows.reset) if one is not None]
    if any(np.may_share_memory(out, one) for one in others):
        return kernel.run(inputs, frame, out, None, nullable)[1]

    # These have `out` for x, and the flags of the missing results for a mask.
    missing = np.zeros_like(out, BOOL) if nullable else None
    results = Rows.of(kernel, [out], Frame(frame.axis, mask=missing))
    window = kernel.options["window"]
    step = max(_SLAB * rows.length // out.size, 4 * window)
    with casts.faults_of(kernel.name):
        if out.ndim > 1 and step * out.size > 4 * _SLAB * rows.length:
            _line_by_line(kernel, rows, results)
        else:
            ahead = (window - 1) // 2 if kernel.options["center"] else 0
            _along(kernel, rows, results, step, ahead)
    return missing


def _line_by_line(kernel: Kernel, rows: Rows, results: Rows) -> None:
    x = rows.operands[0]
    axis = 1 + int(np.argmax(x.shape[1:]))
    step = max(1, _SLAB * x.shape[axis] // x.size)
    for start in range(0, x.shape[axis], step):
        lines = (slice(None),) * axis + (slice(start, start + step),)

        def some(array: Array, lines: tuple[slice, ...] = lines) -> Array:
            return array[lines] if array.shape[axis] > 1 else array

        _run(kernel, rows.mapped(some), 0, results.mapped(some))


def _along(kernel: Kernel, rows: Rows, results: Rows, step: int, ahead: int) -> None:
    earlier: list[Rows] = []
    for start in range(0, rows.length, step):
        whole = join([*earlier, _between(rows, start, start + step + ahead)])
        before = sum(one.length for one in earlier)
        earlier = [_tail(kernel, _between(whole, 0, before + step))]
        _run(kernel, whole, before, _between(results, start, start + step))


def _tail(kernel: Kernel, rows: Rows) -> Rows:
    """A copy of those that later windows need."""
    # Values do not affect which those are, so only lines with their own resets are run.
    lines = (1,) * (rows.operands[0].ndim - 1) if rows.reset is None else rows.reset.shape[1:]
    nothing = [outline((rows.length, *lines), FLOAT64)] * len(rows.operands)
    state, kernel = State(), kernel.replace(dtype=None, center=False)
    kernel.run(*rows._replace(operands=nothing, mask=None).arguments(kernel), None, state)
    flags = Contents.of(state).payloads.flags
    tail = rows.select(np.arange(rows.length - len(flags), rows.length))
    return tail if rows.reset is None else tail._replace(reset=flags.reshape(-1, *lines) >= RESET)


def _between(rows: Rows, start: int, stop: int) -> Rows:
    return rows.mapped(itemgetter(slice(start, stop)))


def _run(kernel: Kernel, rows: Rows, start: int, results: Rows) -> None:
    """Fills `results` with those of the rows from `start`."""
    out, way = results.operands[0], -1 if kernel.reverse else 1
    values = np.empty_like(rows.operands[0], out.dtype)
    nullable = results.mask is not None
    _, missing = kernel.run(*rows.arguments(kernel), values[::way], None, nullable)
    out[...] = values[start : start + len(out)]
    if results.mask is not None and missing is not None:
        results.mask[...] = missing[::way][start : start + len(out)]
