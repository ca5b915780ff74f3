"""Scans of one column of any type, with its nulls as the mask."""

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from ... import _arrays
from ..._arrays import lags
from ..._base import shapes
from ..._base.types import Array, is_integer
from ..._inputs.arrays import admit
from ..._inputs.columns import Column, gaps_of, numbers_of, presence_of, side_by_side, unpack
from ..._inputs.datetimes import check_zones
from ..._inputs.fill_values import check_zone, fill_of
from ..._inputs.protocols import is_columnar
from ..._ops.kernel import Frame, Inputs, Kernel, each_result
from ..._state.cursor import State
from . import decimals

# A batch has at most so many elements, which stay in the cache, and room for so many columns.
_BATCH, _LEAST_COLUMNS = 2**17, 8


@dataclass
class Picks:
    """The result of a fill or a shift of what is no number: the rows to take from the column."""

    rows: Array
    vacant: Array | None = None  # where there is no row to take
    fill_value: Any = None  # for those places, which are null without one


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None) -> Any:
    """As `run`. For a fill or a shift of what is no number, it gives Picks."""
    operation, x = kernel.operation, inputs[0]
    if not is_columnar(x):
        return run(kernel, inputs, frame, state)
    if operation.algebra == "count":
        return run(kernel, [presence_of(x)], frame, state)
    found = unpack(x)
    if found.values is not None and not found.is_decimal:
        return run(kernel, [found, *inputs[1:]], frame, state)
    if not operation.selects and not (found.is_decimal and decimals.is_exact(kernel)):
        # Integers serve as well where the result is a float anyway, and are then checked.
        whole = not operation.takes_integers if kernel.dtype is None else is_integer(kernel.dtype)
        first = numbers_of(x, operation.inputs[0], found, whole or operation.gives_places)
        return run(kernel, [first, *inputs[1:]], frame, state)
    if state is not None:
        raise refusal_in_a_stream(kernel)
    if not operation.selects:
        return decimals.scan(kernel, found, frame)
    own = np.arange(len(x))
    if operation.is_lag:
        rows = _arrays.scan(lags.of_rows(kernel), [own], frame)
        return Picks(rows, rows == lags.VACANT, fill_of(kernel))
    # A row that cannot be filled keeps its own number, and so its null. A total has no such row.
    arguments = kernel, [own], frame._replace(mask=gaps_of(x, found))
    return (
        Picks(*_arrays.scan_nullable(*arguments))
        if kernel.total
        else Picks(_arrays.scan(*arguments))
    )


def refusal_in_a_stream(kernel: Kernel) -> TypeError:
    return TypeError(f"a Stream of {kernel.name} takes only numbers and times; cast the column")


def scan_each(kernel: Kernel, columns: Sequence[Any], frame: Frame) -> Iterator[Any]:
    """Short columns of numbers go in batches, since a call for each would cost more than a copy.

    The result of a batch is one Column of rank 2.
    """
    width = _BATCH // max(len(columns[0]), 1)
    if width < _LEAST_COLUMNS:
        yield from (scan(kernel, [one], frame, None) for one in columns)
        return
    for start in range(0, len(columns), width):
        pairs = ((one, unpack(one)) for one in columns[start : start + width])
        for _, alike in itertools.groupby(pairs, lambda pair: pair[1].format):
            given, found = zip(*alike, strict=True)
            if found[0].values is None or found[0].is_decimal:
                yield from (scan(kernel, [one], frame, None) for one in given)
            else:
                yield run(kernel, [side_by_side(found)], frame, None)


def run(kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None) -> Any:
    """Each input is a Column, a library's column, an array or a number. Each result is a Column."""
    operation = kernel.operation
    columns = [*map(as_column, inputs, operation.inputs)]
    values, mask, format = columns[0]
    arrays = [values]
    if len(columns) > 1:
        arrays, mask = _with_others(kernel, columns, frame.axis)
    if mask is not None:
        frame = frame._replace(mask=mask)
    if isinstance(frame.initial, datetime) and format.startswith("ts"):
        check_zones(frame.initial.tzinfo, columns[0].zone, values.dtype)
    if operation.is_lag and format.startswith("ts"):
        check_zone(kernel, columns[0].zone, values.dtype)
    results, missing = _arrays.scan_nullable(kernel, arrays, frame, None, state)
    return each_result(lambda one: Column(one, missing, format), results)


def _with_others(kernel: Kernel, columns: list[Column], axis: Any) -> tuple[list[Any], Any]:
    """The inputs, and where any operand is null."""
    count = len(kernel.operation.operands)
    arrays = [one.values for one in columns[:count]] + [*map(Column.as_masked, columns[count:])]
    arrays = [*_arrays.aligned(kernel.operation, arrays, axis)]
    pairs = zip(columns[:count], arrays, strict=False)
    masks = [one.nulls.reshape(own.shape) for one, own in pairs if one.nulls is not None]
    shape = shapes.broadcast(*map(np.shape, arrays[:count]))
    # Shapes that do not broadcast are left to the core, which words the error.
    if not masks or not all(shapes.broadcasts_to(one.shape, shape) for one in masks):
        return arrays, None
    return arrays, np.broadcast_to(functools.reduce(operator.or_, masks), shape)


def as_column(value: Any, name: str) -> Column:
    if type(value) is Column:
        return value
    if is_columnar(value):
        return numbers_of(value, name)
    if np.ma.is_masked(value):
        return Column(np.asarray(value), np.ma.getmaskarray(value))
    return Column(admit(value, name))


def from_masked(values: Any, format: str) -> Column:
    nulls = np.ma.getmaskarray(values) if np.ma.is_masked(values) else None
    return Column(np.asarray(values), nulls, format)
