"""A stream of windows. Its state is its tail: the elements that later windows need.

A tail is an array of records, one for each position. With groups, each has the bytes of its own.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from . import _casts, _core, _shapes
from ._cursor import Cursor
from ._operations import OPERATIONS
from ._request import Scan
from ._rows import Rows, join, own_results, refuse_lacking
from ._types import BOOL, WIDE, Array, DType, in_native_order, is_integer

MISSING, RESET = 1, 2


@lru_cache
def record_type(operands: int, lines: int) -> DType:
    """The values are the bits of their accumulator. The flags are MISSING and RESET."""
    fields = [("values", "u8", (operands, lines)), ("time", "u8", ()), ("flags", "u1", (lines,))]
    return np.dtype(fields)


def type_of_records(function: str, section: _shapes.Shape) -> DType:
    return record_type(1 + OPERATIONS[function].record.is_paired, math.prod(section))


def push(request: Scan, cursor: list[Any], result: DType) -> Any:
    """`cursor` holds the stream's, and receives the next."""
    rows = Rows.of(request, () if request.by is None else [request.by])
    given = in_native_order(np.asarray(request.x).dtype)
    clock = None if request.times is None else request.times.dtype
    now = Cursor(given, result, rows.operands[0].shape[1:], rows.length, False, clock, None)
    before = cursor[0] and Cursor(*cursor[0])
    if request.out is not None:
        _core.check_out(request.out, rows.outline(request, result))
    parts = [_as_elements(rows, result, request)]
    if before and before.position:
        _check_chunk(before, now, request.dtype)
        now = now._replace(position=before.position + rows.length)
        parts.insert(0, unpack(request, before, before.state))

    values, tail = _scan_last(request, join(parts), rows.length, result)
    cursor[0] = tuple(now._replace(state=_pack(request, tail) if now.position else None))
    return values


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


def _as_elements(rows: Rows, result: DType, request: Scan) -> Rows:
    """Cast to the result's type, in which chunks of any type can meet."""
    if all(one.dtype == result for one in rows.operands):
        return rows
    mask, operands = rows.mask, [np.zeros_like(one, result) for one in rows.operands]
    if is_integer(result) and not is_integer(rows.operands[0].dtype):
        gaps = _casts.find_gaps(rows.operands[0])
        mask = gaps if mask is None else mask | gaps
    with _casts.faults_of(request.function):
        for cast, one in zip(operands, rows.operands, strict=True):
            np.copyto(cast, one, "unsafe", True if mask is None else ~mask)
    return rows._replace(operands=operands, mask=mask)


def _scan_last(request: Scan, rows: Rows, length: int, result: DType) -> tuple[Any, Rows]:
    """The results of the last rows, which are the request's, and the tail of them all."""
    whole, marks, way = rows.request(request), rows.new_marks(), -1 if request.reverse else 1
    may_lack = request.lacking is not None or (is_integer(result) and rows.mask is not None)
    whole = whole._replace(
        out=None if request.out is None else np.empty_like(whole.x, request.out.dtype),
        by=rows.keys[0][::way] if rows.keys else None,
        groups=request.groups,
        lacking=np.zeros_like(whole.x, BOOL) if may_lack else None,
        marks=marks[::way],
    )
    start = rows.length - length
    values = own_results(request, _core.scan(*whole), start, length)
    if request.lacking is not None:
        request.lacking[...] = own_results(request, whole.lacking, start, length)
    elif may_lack:
        refuse_lacking(own_results(request, whole.lacking, start, length), result)
    tail = rows.tail(marks)
    if request.out is not None:
        np.asarray(request.out)[...] = values
        return request.out, tail
    # A view would keep the results of the earlier rows too.
    return values.copy("K") if 8 * start > length or not values.flags.forc else values, tail


def _pack(request: Scan, tail: Rows) -> Array:
    if tail.keys:
        tail = tail.select(np.argsort(tail.keys[0], kind="stable"))
    shape = tail.operands[0].shape
    records = np.zeros(tail.length, type_of_records(request.function, shape[1:]))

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
    return (
        split(records, np.bincount(tail.keys[0], minlength=request.groups or 0))
        if tail.keys
        else records
    )


def split(records: Array, lengths: Array) -> Array:
    """The bytes of each group."""
    data, bounds = records.tobytes(), (np.cumsum(lengths) * records.itemsize).tolist()
    return np.array([data[start:stop] for start, stop in pairwise([0, *bounds])], object)


def joined(tails: Any, dtype: DType) -> tuple[Array, Array]:
    """The reverse of `split`."""
    tails = () if tails is None else tails
    lengths = np.fromiter(map(len, tails), np.int64, len(tails)) // dtype.itemsize
    return np.frombuffer(b"".join(tails), dtype), lengths


def unpack(request: Scan, cursor: Cursor, state: Any) -> Rows:
    keys = []
    if request.by is not None:
        state, lengths = joined(state, type_of_records(request.function, cursor.section))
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
