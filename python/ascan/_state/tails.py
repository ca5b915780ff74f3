"""A stream of windows. Its state is its tail: the elements that later windows need.

A tail is an array of records, one for each position. With groups, each has the bytes of its own.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._base import shapes
from .._base.types import FLOAT64, WIDE, Array, DType, in_native_order, is_integer
from .._inputs import casts
from .._ops.kernel import Codes, Frame, Inputs, Kernel, Result
from .._ops.registry import Operation
from .cursor import Cursor
from .disorder import move_row
from .rows import Rows, join, own_results, refuse_missing

MISSING, RESET = 1, 2


@lru_cache
def record_type(operands: int, lines: int) -> DType:
    """The values are the bits of their accumulator. The flags are MISSING and RESET."""
    fields = [("values", "u8", (operands, lines)), ("time", "u8", ()), ("flags", "u1", (lines,))]
    return np.dtype(fields)


def type_of_records(operation: Operation, section: shapes.Shape) -> DType:
    return record_type(operation.data, math.prod(section))


def push(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, cursor: Any, nullable: bool
) -> Result:
    """As a kernel's `run` for a stream. The state in the cursor is the tail."""
    (result,), shape = kernel.infer(inputs, frame, nullable, True)
    given, before = in_native_order(np.asarray(inputs[0]).dtype), cursor and Cursor(*cursor)
    # Only nullable integers stay integers, and the first chunk decides that for the stream.
    shown = result
    if before and before.position and before.given == given and kernel.operation.data == 1:
        result = before.result
    if out is not None:
        _core.check_out(out, shapes.outline(shape, result if nullable else shown))
    rows = Rows.of(kernel, inputs, frame, () if frame.by is None else [frame.by.codes])
    clock = None if rows.times is None else rows.times.dtype
    now = Cursor(given, result, rows.operands[0].shape[1:], rows.length, False, clock, None)
    parts = [_as_elements(rows, result, kernel.name)]
    if before and before.position:
        _check_chunk(before, now, kernel.dtype)
        now = now._replace(position=before.position + rows.length)
        parts.insert(0, unpack(kernel.operation, before, frame.by is not None))

    values, missing, tail = _scan_last(kernel, join(parts), rows.length, frame, out, nullable)
    state = _pack(kernel.operation, tail, frame.by) if now.position else None
    return values, missing, now._replace(state=state)


def _check_chunk(before: Cursor, now: Cursor, dtype: Any) -> None:
    if (before.clock is None) != (now.clock is None):
        raise ValueError("times must be in every push or in none")
    for what, old, new in [
        ("type", before.given, now.given if dtype is None else before.given),
        ("type", before.result, now.result),
        ("the cross-section", before.section, now.section),
    ]:
        if old != new:
            raise ValueError(f"this chunk has {what} {new}, but the stream has {old}")


def _as_elements(rows: Rows, result: DType, function: str) -> Rows:
    """Cast to the result's type, in which chunks of any type can meet."""
    if all(one.dtype == result for one in rows.operands):
        return rows
    mask, operands = rows.mask, [np.zeros_like(one, result) for one in rows.operands]
    if is_integer(result) and not is_integer(rows.operands[0].dtype):
        gaps = casts.find_gaps(rows.operands[0])
        mask = gaps if mask is None else mask | gaps
    with casts.faults_of(function):
        for cast, one in zip(operands, rows.operands, strict=True):
            np.copyto(cast, one, "unsafe", True if mask is None else ~mask)
    return rows._replace(operands=operands, mask=mask)


def _scan_last(
    kernel: Kernel, rows: Rows, length: int, frame: Frame, out: Any, nullable: bool
) -> tuple[Any, Array | None, Rows]:
    """The results of the last rows, which are the call's, and the tail of them all."""
    inputs, whole = rows.arguments(kernel)
    if frame.by is not None:
        whole = whole._replace(by=Codes(whole.by[0], frame.by.groups))
    is_exact, start = is_integer(inputs[0].dtype), rows.length - length
    # A plain chunk gets floats even from a stream of nullable integers.
    shows_nans = is_exact and kernel.dtype is None and not nullable
    room = None
    if out is not None or shows_nans:
        room = np.empty_like(inputs[0], FLOAT64 if out is None else out.dtype)
    # Integer results that are missing are an error only in this chunk's own rows.
    needs_flags = nullable or shows_nans or (is_exact and rows.mask is not None)
    try:
        values, missing, marks = kernel.run(inputs, whole, room, (), needs_flags)
    except ValueError as error:
        move_row(error, 0 if kernel.reverse else -start)
        raise
    values = own_results(kernel, frame.axis, values, start, length)
    if missing is not None:
        missing = own_results(kernel, frame.axis, missing, start, length)
        if shows_nans:
            values[missing] = np.nan
        elif not nullable:
            refuse_missing(missing, inputs[0].dtype)
    tail = rows.tail(kernel, marks)
    if out is not None:
        np.asarray(out)[...] = values
        return out, missing, tail
    # A view would keep the results of the earlier rows too.
    is_wasteful = 8 * start > length or not values.flags.forc
    return values.copy("K") if is_wasteful else values, missing, tail


def _pack(operation: Operation, tail: Rows, by: Codes | None) -> Array:
    if tail.keys:
        tail = tail.select(np.argsort(tail.keys[0], kind="stable"))
    shape = tail.operands[0].shape
    records = np.zeros(tail.length, type_of_records(operation, shape[1:]))

    def by_lines(array: Array) -> Array:
        whole = array if array.shape == shape else np.broadcast_to(array, shape)
        return whole.reshape(tail.length, math.prod(shape[1:]))

    for k, operand in enumerate(tail.operands):
        records["values"].view(WIDE[operand.dtype])[:, k] = by_lines(operand)
    for flag, flags in ((MISSING, tail.mask), (RESET, tail.reset)):
        if flags is not None:
            records["flags"] |= by_lines(flags) * np.uint8(flag)
    if tail.times is not None:
        records["time"] = tail.times.view(np.uint64)
    return split(records, np.bincount(tail.keys[0], minlength=by.groups)) if by else records


def split(records: Array, lengths: Array) -> Array:
    """The bytes of each group."""
    data, bounds = records.tobytes(), (np.cumsum(lengths) * records.itemsize).tolist()
    return np.array([data[start:stop] for start, stop in pairwise([0, *bounds])], object)


def joined(tails: Any, dtype: DType) -> tuple[Array, Array]:
    """The reverse of `split`."""
    tails = () if tails is None else tails
    lengths = np.fromiter(map(len, tails), np.int64, len(tails)) // dtype.itemsize
    return np.frombuffer(b"".join(tails), dtype), lengths


def unpack(operation: Operation, cursor: Cursor, is_keyed: bool) -> Rows:
    keys, state = [], cursor.state
    if is_keyed:
        state, lengths = joined(state, type_of_records(operation, cursor.section))
        keys = [np.arange(len(lengths), dtype=np.int32).repeat(lengths)]

    def shaped(array: Array) -> Array:
        return array.reshape(len(state), *cursor.section)

    values = state["values"].view(WIDE[cursor.result]).astype(cursor.result).swapaxes(0, 1)
    mask, reset = (state["flags"] & flag != 0 for flag in (MISSING, RESET))
    return Rows(
        [*map(shaped, values)],
        shaped(mask) if mask.any() else None,
        shaped(reset) if reset.any() else None,
        None if cursor.clock is None else state["time"].view(cursor.clock),
        keys,
    )
