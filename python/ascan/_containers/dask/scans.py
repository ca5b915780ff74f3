"""Checks a scan on Dask arrays, cuts it into blocks, and has each line of them made a graph."""

import math
from functools import partial
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.task_spec import Task

from ... import _arrays, _core, _durations, _shapes, _times
from ..._inputs import admit, as_array
from ..._operations import OPERATIONS, Carry
from ..._request import Scan
from ..._shapes import shape_of
from ..._types import BOOL, WIDE, Array, DType
from . import carrying, halos, handing
from .blocks import make_block
from .carries import method_for
from .flatten import flatten, flatten_like
from .grid import Grid, moved
from .keys import as_key_arrays, cut_keys, finished_keys
from .links import Link, needed_turns
from .operands import as_operand, is_known, meta, outline, own_copy, refuse_out, token


def scan(request: Scan) -> Any:
    refuse_out(request.out)
    if request.push is not None:
        raise TypeError("a Stream cannot take Dask arrays; scan the whole array, which is lazy")
    request, element, has_kernels = _checked(request)
    if request.axis is None:
        request = request._replace(
            x=flatten(request.x),
            reset=flatten_like(request.x, request.reset, "reset"),
            mask=flatten_like(request.x, request.mask, "mask"),
            axis=0,
        )
    return _graph(request, element, has_kernels)


def _checked(request: Scan) -> tuple[Scan, DType, bool]:
    """The request in standard form, its result's type and whether that has kernels.

    Errors are those that arrays would get, since the core is shown outlines of the lazy ones.
    """
    operation = OPERATIONS[request.function]
    operands = {name: as_operand(one, name) for name, one in operation.operands(request).items()}
    settings = {name: _as_setting(one, name) for name, one in operation.settings(request).items()}
    if len(operands) == 1 and not request.x.ndim:
        operands = {name: one.reshape(1) for name, one in operands.items()}
    if operation.record.is_paired:
        operands = _of_one_rank(operands)
    times = _as_times(request.times)
    reset, initial, offsets = (
        value if value is None or isinstance(value, Lazy) else own_copy(as_array(value, name))
        for name in ("reset", "initial", "offsets")
        for value in [getattr(request, name)]
    )

    # With any size unknown, only ranks are compared here; the grid compares what sizes it can.
    given: list[Any] = [*operands.values(), *settings.values(), reset, initial, times]
    size = None if all(is_known(*shape_of(one)) for one in given) else 1
    at_hand = all(
        not isinstance(one, Lazy) and not (size and shape_of(one)) for one in settings.values()
    )

    def trial(size: int | None, values: dict[str, Any]) -> Scan:
        outlines = {name: outline(one, size) for name, one in (operands | settings).items()}
        shape = _shapes.broadcast(*(shape_of(outlines[name]) for name in operands)) or (1,)
        axis = _core.scan_axis(request.function, request.axis, len(shape))
        length = math.prod(shape) if axis is None else shape[axis]
        is_masked = np.ma.isMaskedArray(meta(1, BOOL, *operands.values()))
        outlined = operation.replaced(request, outlines | values)._replace(
            axis=axis,
            times=outline(times, size),
            lacking=np.zeros((), BOOL) if is_masked else None,
            initial=outline(initial, size),
            reset=outline(reset, size),
            offsets=None if offsets is None else [0, length],
            mask=None,
            by=None if request.by is None else np.broadcast_to(np.int32(0), length),
            groups=None if request.by is None else min(length, 1),
        )
        return _durations.with_ticks(outlined)

    outlined = trial(size, settings if at_hand else {})
    element = _core.check_scan(at_hand, *outlined)
    has_kernels = element is not NotImplemented
    if not has_kernels:
        push = [None] if operation.carry is Carry.STATE else None
        element = _arrays.scan(trial(0, {})._replace(push=push, lacking=None)).dtype
    if initial is not None and not isinstance(initial, Lazy):
        widen = _times.exact_initial if _times.is_time(element) else _core.widen_initial
        initial = widen(admit(request.initial, "initial"), element).copy()
    if isinstance(offsets, Lazy) and (offsets.ndim != 1 or offsets.dtype.kind not in "iu"):
        _core.check_offsets(outline(offsets, 1), 0)
    checked = operation.replaced(request, operands | settings)._replace(
        axis=outlined.axis,
        dtype=_core.as_dtype(request.dtype),
        initial=initial,
        reset=reset,
        offsets=offsets,
        times=times,
        by=None if request.by is None else as_key_arrays(request.by),
    )
    return checked, element, has_kernels


def _of_one_rank(operands: dict[str, Any]) -> dict[str, Any]:
    rank = max(len(shape_of(one)) for one in operands.values())
    return {
        name: one[(None,) * (rank - one.ndim)] if shape_of(one) else one
        for name, one in operands.items()
    }


def _as_times(times: Any) -> Any:
    if not isinstance(times, Lazy):
        return None if times is None else _durations.as_times(times)
    if times.ndim != 1:
        raise ValueError(f"times must be 1-D, but has shape {times.shape}")
    _durations.native_type(times.dtype)
    return times


def _as_setting(value: Any, argument: str) -> Any:
    return value if isinstance(value, Lazy) else as_operand(admit(value, argument), argument)


def _graph(request: Scan, element: DType, has_kernels: bool) -> Any:
    operation = OPERATIONS[request.function]
    axis = request.axis
    name = f"{request.function}-{token(*request._replace(own=()), *request.own)}"
    operands = operation.operands(request)
    arrays = [one for one in operands.values() if shape_of(one)]
    grid = Grid(name, *arrays or [np.zeros(1)])
    axes = range(len(grid.shape))
    section = [d for d in axes if d != axis]

    def cut(operand: Any, argument: str) -> Any:
        ndim = len(shape_of(operand))
        return grid.cut(operand, argument, [axis] if ndim == 1 else axes[:ndim])

    inputs = {
        name: cut(one, name) for name, one in (operands | operation.settings(request)).items()
    }
    mask, reset = cut(request.mask, "mask"), cut(request.reset, "reset")
    times = cut(request.times, "times")
    initial = grid.cut(
        request.initial, "initial", section[len(section) - len(shape_of(request.initial)) :]
    )
    count = len(grid.chunks[axis])
    places = grid.places(axis) if operation.carry is Carry.BEST_ELEMENT else [None] * count
    offsets = [None] * count if request.offsets is None else _cut_offsets(grid, request)

    options = operation.replaced(request, dict.fromkeys(inputs))._replace(
        include_initial=False,
        initial=None,
        reset=None,
        offsets=None,
        mask=None,
        by=None,
        times=None,
    )
    add_line = _choose_line(grid, request, options, element, has_kernels)

    def block(index: tuple[int, ...]) -> Task:
        frame = mask(index), reset(index), offsets[index[axis]], places[index[axis]], times(index)
        pieces = (piece(index) for piece in inputs.values())
        return Task(None, partial(make_block, options, tuple(inputs)), *frame, *pieces)

    order = range(count)[:: -1 if request.reverse else 1]
    for first in grid.indices(without=[axis]):
        line = [moved(first, axis, i) for i in order]
        needs = needed_turns(grid, request, line, offsets)
        add_line(grid, list(map(Link, line, map(block, line), needs)), initial(first))

    chunks, sizes = list(grid.chunks), list(grid.chunks[axis])
    sizes[order[0]] += request.include_initial
    chunks[axis] = tuple(sizes)
    return grid.result(chunks, meta(len(axes), element, *operands.values()))


def _choose_line(
    grid: Grid, request: Scan, options: Scan, element: DType, has_kernels: bool
) -> Any:
    """The function that adds the tasks of one line of blocks."""
    carry, axis = OPERATIONS[request.function].carry, request.axis
    is_indexed = carry is Carry.BEST_ELEMENT
    if carry is Carry.TAIL:
        operands = OPERATIONS[request.function].operands(request).values()
        return partial(halos.add_line, request=request, outline=meta(1, element, *operands))
    if request.by is not None:
        keys, finished = (
            cut_keys(grid, request.by, axis),
            finished_keys(grid, request.by, axis, request.reverse),
        )
        return partial(
            handing.add_grouped_line, keys=keys, finished=finished, axis=axis, is_indexed=is_indexed
        )
    # Times, and what is cast from a type without kernels, have all the options but no carries.
    is_converted = not has_kernels and (element in WIDE or _times.is_time(element))
    if carry is Carry.STATE or (is_converted and not is_indexed):
        return partial(handing.add_line, include_initial=request.include_initial)
    is_segmented = request.reset is not None or request.offsets is not None
    method = method_for(options, element, has_kernels, is_segmented)
    return partial(carrying.add_line, method, include_initial=request.include_initial)


def _cut_offsets(grid: Grid, request: Scan) -> list[Any]:
    places = grid.places(request.axis)
    bounds = grid.derive("offsets", (0,), _check_offsets, grid.whole(request.offsets), places[0])
    return [
        grid.derive("segments", (i,), _offsets_within, bounds, place)
        for i, place in enumerate(places)
    ]


def _check_offsets(offsets: Array, place: tuple[int, int, int]) -> Array:
    return _core.check_offsets(offsets, place[2])


def _offsets_within(bounds: Array, place: tuple[int, int, int]) -> Array:
    start, stop, _ = place
    return bounds[bounds.searchsorted(start) : bounds.searchsorted(stop, "right")] - start
