"""Checks a scan on Dask arrays, cuts it into blocks, and has each line of them made a graph."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.task_spec import Task

from ... import _arrays, _core
from ..._base import shapes
from ..._base.shapes import shape_of
from ..._base.types import BOOL, WIDE, Array, DType, in_native_order
from ..._inputs import clocks, datetimes
from ..._inputs.arrays import admit, as_array
from ..._inputs.groups import groups_in_memory
from ..._inputs.quantities import refuse_quantity
from ..._ops.kernel import Codes, Frame, Inputs, Kernel, Parts, each_part, parts_of
from ..._state.cursor import State
from . import carries, carrying, halos, handing, lags, runs
from .blocks import make_block
from .flatten import flatten, flatten_like
from .grid import Grid, moved
from .keys import as_key_arrays, cut_keys, finished_keys, needed_by_groups
from .links import Link, needed_turns
from .operands import as_operand, is_known, meta, outline, own_copy, refuse_out, token
from .partitions import with_columns_as_arrays


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    refuse_out(out)
    if state is not None:
        raise TypeError("a Stream cannot take Dask arrays; scan the whole array, which is lazy")
    if kernel.total:
        frame = frame._replace(by=groups_in_memory(frame, True))
    frame = with_columns_as_arrays(frame, inputs)
    inputs, checked = _read_inputs(kernel, inputs, frame.axis), _read_frame(frame)
    element, axis = _infer(kernel, inputs, checked)
    if kernel.operation.step:
        if not any(one is None or isinstance(one, Lazy) for one in parts_of(checked.initial)):
            kernel.operation.step.words_of(checked.initial)  # only a check
    elif checked.initial is not None and not isinstance(checked.initial, Lazy):
        widen = datetimes.exact_initial if datetimes.is_time(element) else _core.widen_initial
        checked = checked._replace(initial=widen(admit(frame.initial, "initial"), element).copy())
    if axis is None:
        (x,) = inputs
        inputs, checked = [flatten(x)], checked._replace(reset=flatten_like(x, checked.reset))
    checked, x = checked._replace(axis=axis or 0), inputs[0]
    if kernel.operation.is_lag and lags.needs_whole_lines(x, checked):
        return _graph(kernel, [x.rechunk({axis: -1})], checked, element).rechunk(x.chunks)
    return _graph(kernel, inputs, checked, element)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    return _arrays.without_lone_run(scan(kernel, inputs, frame, out, None), frame)


def _read_inputs(kernel: Kernel, inputs: Inputs, axis: Any) -> Inputs:
    """Each becomes a Dask array, a masked array, a plain one or a scalar."""
    operation = kernel.operation
    operands = list(map(as_operand, inputs, operation.operands))
    settings = map(_as_setting, inputs[len(operands) :], operation.settings)
    rank = max(len(shape_of(one)) for one in operands)
    if len(operands) == 1 and not rank:
        operands = [operands[0].reshape(1)]
    return _arrays.aligned(operation, [*operands, *settings], axis)


def _read_frame(frame: Frame) -> Frame:
    def read(name: str, value: Any) -> Any:
        refuse_quantity(value, name)
        is_ready = value is None or isinstance(value, Lazy)
        return value if is_ready else own_copy(as_array(value, name))

    offsets = read("offsets", frame.offsets)
    if isinstance(offsets, Lazy) and (offsets.ndim != 1 or offsets.dtype.kind not in "iu"):
        _core.check_offsets(outline(offsets, 1), 0)
    by = None if frame.by is None else as_key_arrays(frame.by)
    initial, reset = each_part(partial(read, "initial"), frame.initial), read("reset", frame.reset)
    return Frame(frame.axis, initial, reset, offsets, by, _as_times(frame.times))


def _infer(kernel: Kernel, inputs: Inputs, frame: Frame) -> tuple[Any, int | None]:
    """The result's type, and the axis. The errors are those that arrays would get."""
    operation, count = kernel.operation, len(kernel.operation.operands)
    # With any size unknown, only ranks are compared here; the grid compares what sizes it can.
    given = [*inputs, frame.reset, *parts_of(frame.initial), frame.times]
    size = None if all(is_known(*shape_of(one)) for one in given) else 1
    operands, settings = [outline(one, size) for one in inputs[:count]], inputs[count:]
    at_hand = not any(isinstance(one, Lazy) or (size and shape_of(one)) for one in settings)
    settings = settings if at_hand else [outline(one, size) for one in settings]

    shape = shapes.broadcast(*map(shape_of, operands)) or (1,)
    axis = kernel.operation.scan_axis(frame.axis, len(shape))
    length = math.prod(shape) if axis is None else shape[axis]
    outlined = Frame(
        axis,
        each_part(partial(outline, size=size), frame.initial),
        outline(frame.reset, size),
        None if frame.offsets is None else [0, length],
        None if frame.by is None else Codes(shapes.outline((length,), np.int32), min(length, 1)),
        outline(frame.times, size),
    )
    element = _arrays.result_type(
        kernel,
        [*operands, *settings],
        clocks.with_clock(kernel, outlined),
        nullable=np.ma.isMaskedArray(meta(1, BOOL, *inputs)),
        checks_settings=at_hand,
        is_stream=kernel.total or not (carries.has_carry(operation) or operation.is_lag),
    )
    return element, axis


def _as_times(times: Any) -> Any:
    refuse_quantity(times, "times")
    if not isinstance(times, Lazy):
        return None if times is None else clocks.as_times(times)
    if times.ndim != 1:
        raise ValueError(f"times must be 1-D, but has shape {times.shape}")
    clocks.native_type(times.dtype)
    return times


def _as_setting(value: Any, argument: str) -> Any:
    refuse_quantity(value, argument)
    has_gaps = np.ma.isMaskedArray(value) and np.ma.is_masked(value)
    is_ready = value is None or isinstance(value, Lazy) or has_gaps
    return value if is_ready else as_operand(admit(value, argument), argument)


def _graph(kernel: Kernel, inputs: Inputs, frame: Frame, element: Any) -> Any:
    operation, axis = kernel.operation, frame.axis
    arguments = *inputs, *frame._replace(initial=None), *parts_of(frame.initial)
    name = f"{kernel.name}-{token(operation.token, sorted(kernel.options.items()), *arguments)}"
    operands = inputs[: len(operation.operands)]
    grid = Grid(name, *[one for one in operands if shape_of(one)] or [np.zeros(1)])
    axes = range(len(grid.shape))
    section = [d for d in axes if d != axis]

    def cut(operand: Any, argument: str) -> Any:
        ndim = len(shape_of(operand))
        return grid.cut(operand, argument, [axis] if ndim == 1 else axes[:ndim])

    pieces = list(map(cut, inputs, operation.inputs))
    reset, times = cut(frame.reset, "reset"), cut(frame.times, "times")
    initial = _cut_initial(grid, frame.initial, section)
    count = len(grid.chunks[axis])
    # An error about times names a row, if finding its place holds no block up.
    is_placed = operation.gives_indices or (kernel.by_time and is_known(*grid.chunks[axis]))
    places = grid.places(axis) if is_placed else [None] * count
    offsets = [None] * count if frame.offsets is None else _cut_offsets(grid, frame)

    keys = [] if frame.by is None else cut_keys(grid, frame.by, axis)
    if kernel.total and not keys:
        keys = [runs.cut_runs(grid, frame)]
    add_line = _choose_line(grid, kernel, operands, frame, keys, element)
    of_pieces = partial(make_block, kernel.replace(include_initial=False), axis)

    def block(index: tuple[int, ...]) -> Task:
        bounds = None if kernel.total else offsets[index[axis]]
        own = reset(index), bounds, places[index[axis]], times(index)
        return Task(None, of_pieces, *own, *(piece(index) for piece in pieces))

    order = range(count)[:: -1 if kernel.reverse else 1]
    by_groups = frame.by and needed_by_groups(grid, frame.by, axis, kernel.reverse)
    for first in grid.indices(without=[axis]):
        line = [moved(first, axis, i) for i in order]
        # A total has no place to restart from a reset.
        bounding = frame._replace(reset=None) if kernel.total else frame
        needs = by_groups or needed_turns(grid, bounding, kernel.reverse, line, offsets)
        add_line(grid, list(map(Link, line, map(block, line), needs)), initial(first))

    chunks, sizes = list(grid.chunks), list(grid.chunks[axis])
    sizes[order[0]] += kernel.include_initial
    chunks[axis] = tuple(sizes)
    outline = meta(len(axes), element[0] if operation.gives_tuple else element, *inputs)
    results = grid.result(chunks, outline)
    if kernel.total:
        results = runs.gathered(results, frame, kernel.reverse, outline)
    if not operation.gives_tuple:
        return results
    return tuple(
        results.map_blocks(operator.getitem, k, meta=meta(len(axes), dtype, *inputs))
        for k, dtype in enumerate(element)
    )


def _cut_initial(grid: Grid, initial: Any, section: list[int]) -> Any:
    """The function from a block's index to its piece."""
    cuts = [
        grid.cut(one, "initial", section[len(section) - len(shape_of(one)) :])
        for one in parts_of(initial)
    ]
    if type(initial) is not Parts:
        return cuts[0]
    return lambda index: Task(None, _as_parts, *(cut(index) for cut in cuts))


def _as_parts(*parts: Any) -> Parts:
    return Parts(parts)


def _choose_line(
    grid: Grid, kernel: Kernel, operands: Inputs, frame: Frame, keys: list[Any], element: DType
) -> Any:
    """The function that adds the tasks of one line of blocks."""
    operation, axis = kernel.operation, frame.axis
    # A restart would give a user's functions states that are not true.
    restarts = not operation.step
    hand_on = partial(handing.add_line, include_initial=kernel.include_initial, restarts=restarts)
    if keys:
        finished = frame.by and finished_keys(grid, frame.by, axis, kernel.reverse)
        hand_on = partial(
            handing.add_grouped_line,
            keys=keys,
            finished=finished or [None] * len(grid.chunks[axis]),
            axis=axis,
            is_indexed=operation.gives_indices,
            restarts=restarts,
        )
    if operation.is_lag:
        periods, outline = kernel.options["periods"], meta(1, element, *operands)
        return partial(lags.add_line, periods=periods, frame=frame, keys=keys, outline=outline)
    if operation.is_window:
        outline = meta(1, element, *operands)
        return partial(
            halos.add_line,
            kernel=kernel,
            frame=frame,
            keys=keys,
            outline=outline,
            add_handing_line=hand_on,
        )
    if keys or not carries.has_carry(operation):
        return hand_on
    types = [in_native_order(one.dtype) for one in operands if hasattr(one, "dtype")]
    has_kernels = all(one in WIDE for one in (*types, kernel.dtype or BOOL))
    # Times, and what is cast from a type without kernels, have all the options but no carries.
    is_converted = not has_kernels and (element in WIDE or datetimes.is_time(element))
    if is_converted and not operation.gives_indices:
        return hand_on
    is_segmented = frame.reset is not None or frame.offsets is not None
    method = carries.method_for(kernel, axis, element, has_kernels, is_segmented)
    return partial(carrying.add_line, method, include_initial=kernel.include_initial)


def _cut_offsets(grid: Grid, frame: Frame) -> list[Any]:
    places = grid.places(frame.axis)
    bounds = grid.derive("offsets", (0,), _check_offsets, grid.whole(frame.offsets), places[0])
    return [
        grid.derive("segments", (i,), _offsets_within, bounds, place)
        for i, place in enumerate(places)
    ]


def _check_offsets(offsets: Array, place: tuple[int, int, int]) -> Array:
    return _core.check_offsets(offsets, place[2])


def _offsets_within(bounds: Array, place: tuple[int, int, int]) -> Array:
    start, stop, _ = place
    return bounds[bounds.searchsorted(start) : bounds.searchsorted(stop, "right")] - start
