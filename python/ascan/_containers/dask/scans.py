"""The graph of a scan: a summary per block, a chain of carries, then each block's own scan."""

import math
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.task_spec import Task
from dask.tokenize import tokenize

from ... import _checks, _containers, _types
from ..._request import Scan
from ..._types import ARG_SCANS, Array, DType
from . import totals
from .blocks import Block, make_block
from .carries import Method, method_for
from .flatten import flatten, flatten_like
from .grid import Grid, moved
from .operands import as_operand, is_known, meta, refuse_out, sample


def scan(request: Scan) -> Any:
    refuse_out(request.out)
    if request.push is not None:
        raise TypeError("a Stream cannot take Dask arrays; scan the whole array, which is lazy")
    request, element = _checked(request)
    if request.axis is None:
        request = request._replace(
            x=flatten(request.x),
            reset=flatten_like(request.x, request.reset, "reset"),
            mask=flatten_like(request.x, request.mask, "mask"),
            axis=0,
        )
    return _graph(request, element)


def _checked(request: Scan) -> tuple[Scan, DType]:
    """The request in standard form and its result's type, or the error that an array would get."""
    _checks.check_options(request)
    x, gate = request.x, request.gate
    if request.function == "linrec":
        gate, x = as_operand(gate, "a"), as_operand(x, "b")
    elif not x.ndim:
        x = x.reshape(1)
    reset, initial, offsets = (
        value if value is None or isinstance(value, Lazy) else _checks.as_array(value, name)
        for name in ("reset", "initial", "offsets")
        for value in [getattr(request, name)]
    )

    # With any size unknown, only ranks are compared here; the grid compares what sizes it can.
    given = [one for one in (x, gate, reset, initial) if one is not None]
    known = all(is_known(*one.shape) for one in given)

    def outline(operand: Any) -> Array:
        return np.broadcast_to(False, operand.shape if known else (1,) * operand.ndim)

    shape = _checks.linrec_shape(outline(x if gate is None else gate).shape, outline(x).shape)
    axis = _checks.scan_axis(request, len(shape))
    trial = request._replace(
        x=sample(x),
        gate=None if gate is None else sample(gate),
        initial=None if initial is None else np.zeros((), initial.dtype),
        reset=None if reset is None else np.zeros(1, reset.dtype),
        offsets=None if offsets is None else [0, 0 if np.ndim(x) or np.ndim(gate) else 1],
        mask=None,
    )
    element = _containers.scan(trial).dtype
    if reset is not None:
        _checks.align_reset(outline(reset), shape, axis)
    if initial is not None:
        _checks.align_initial(outline(initial), shape, axis)
        if not isinstance(initial, Lazy):
            initial = _checks.widen_initial(request.initial, element)
    if isinstance(offsets, Lazy) and (offsets.ndim != 1 or offsets.dtype.kind not in "iu"):
        _checks.check_offsets(outline(offsets).astype(offsets.dtype), 0)
    dtype = _types.parse_dtype(request.dtype)
    checked = request._replace(
        x=x, gate=gate, axis=axis, dtype=dtype, initial=initial, reset=reset, offsets=offsets
    )
    return checked, element


def _graph(request: Scan, element: DType) -> Any:
    axis, name = request.axis, f"{request.function}-{tokenize(*request)}"
    arrays = [one for one in (request.x, request.gate) if np.ndim(one)]
    grid = Grid(name, *arrays or [np.zeros(1)])
    axes = range(len(grid.shape))
    section = [d for d in axes if d != axis]

    def cut(operand: Any, argument: str) -> Any:
        ndim = np.ndim(operand)
        return grid.cut(operand, argument, [axis] if ndim == 1 else axes[:ndim])

    pieces = [
        cut(request.x, "x" if request.gate is None else "b"),
        cut(request.gate, "a"),
        cut(request.mask, "mask"),
        cut(request.reset, "reset"),
    ]
    initial = grid.cut(
        request.initial, "initial", section[len(section) - np.ndim(request.initial) :]
    )
    count = len(grid.chunks[axis])
    places = grid.places(axis) if request.function in ARG_SCANS else [None] * count
    offsets = [None] * count if request.offsets is None else _cut_offsets(grid, request)

    options = request._replace(
        x=None, gate=None, include_initial=False, initial=None, reset=None, offsets=None, mask=None
    )
    is_segmented = request.reset is not None or request.offsets is not None
    method = method_for(options, request.x.dtype, element, is_segmented)
    order = range(count)[:: -1 if request.reverse else 1]
    for first in grid.indices(without=[axis]):
        carry: Any = None
        if request.initial is not None:
            carry = grid.derive("initial", first, _first_carry, method, len(axes), initial(first))
        for i in order:
            index = moved(first, axis, i)
            parts = (piece(index) for piece in pieces)
            block = Task(None, make_block, options, *parts, offsets[i], places[i])
            summary = (
                None if i == order[-1] else grid.add("summary", index, _summarize, method, block)
            )
            has_start = request.include_initial and i == order[0]
            grid.add("", index, _finish, method, block, carry, summary, has_start)
            if summary is not None:
                carry = grid.add("carry", index, _advance, method, carry, summary)

    chunks, sizes = list(grid.chunks), list(grid.chunks[axis])
    sizes[order[0]] += request.include_initial
    chunks[axis] = tuple(sizes)
    return grid.result(chunks, meta(len(axes), element, request.x, request.gate))


def _cut_offsets(grid: Grid, request: Scan) -> list[Any]:
    places = grid.places(request.axis)
    bounds = grid.derive("offsets", (0,), _check_offsets, grid.whole(request.offsets), places[0])
    return [
        grid.derive("segments", (i,), _offsets_within, bounds, place)
        for i, place in enumerate(places)
    ]


def _check_offsets(offsets: Array, place: tuple[int, int, int]) -> Array:
    return _checks.check_offsets(offsets, place[2])


def _offsets_within(bounds: Array, place: tuple[int, int, int]) -> Array:
    start, stop, _ = place
    return bounds[bounds.searchsorted(start) : bounds.searchsorted(stop, "right")] - start


def _first_carry(method: Method, ndim: int, initial: Any) -> Array:
    carry = _checks.widen_initial(initial, method.element).astype(totals.carry_type(method.element))
    section = (1,) * (ndim - 1 - carry.ndim) + carry.shape
    return np.expand_dims(carry.reshape(section), method.options.axis)


def _summarize(method: Method, block: Block) -> Any:
    return method.summarize(block) if math.prod(block.shape) else None


def _advance(method: Method, carry: Any, summary: Any) -> Any:
    return carry if summary is None else method.advance(carry, summary)


def _finish(method: Method, block: Block, carry: Any, summary: Any, include_initial: bool) -> Array:
    result = method.finish_summarized(block, carry if math.prod(block.shape) else None, summary)
    mask = block.mask
    if include_initial:
        nothing = np.zeros(moved(block.shape, block.axis, 0), method.element)
        start = block.scan(
            x=nothing,
            gate=None if block.request.gate is None else nothing,
            include_initial=True,
            initial=None if carry is None else carry.squeeze(block.axis),
            mask=None,
        )
        result = block.after(start, result)
        mask = None if mask is None else block.after(np.zeros(start.shape, bool), mask)
    return result if mask is None else np.ma.MaskedArray(result, mask.copy())
