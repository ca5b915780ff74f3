"""What a user's step needs beyond one run of the core: start values, and more than 8 results."""

from typing import Any

import numpy as np

from .. import _core
from .._base import shapes
from .._base.types import Array, DType
from .._inputs.casts import deliver
from .._ops.kernel import Frame, Inputs, Kernel, Result
from .._state.cursor import State


def run(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None, nullable: bool
) -> Result:
    """As a kernel's `run`."""
    if kernel.include_initial:
        return _with_initial(kernel, inputs, frame, out, state), None
    if not kernel.operation.sequels:
        return kernel.run(inputs, frame, out, state, nullable)
    outs = _checked_outs(kernel, out, *infer(kernel, inputs, frame))
    later: list[Array] = []
    for sequel in _sequels(kernel):
        own = None if state is None else State(state, by=frame.by)
        later += sequel.run(inputs, frame, None, own, nullable)[0]
    first, missing = kernel.run(inputs, frame, None, state, nullable)
    return tuple(map(deliver, (*first, *later), outs)), missing


def infer(kernel: Kernel, inputs: Inputs, frame: Frame) -> tuple[tuple[DType, ...], shapes.Shape]:
    """As a kernel's `infer`, for all the results."""
    found = [one.infer(inputs, frame) for one in (kernel, *_sequels(kernel))]
    return tuple(dtype for types, _ in found for dtype in types), found[0][1]


def _sequels(kernel: Kernel) -> list[Kernel]:
    return [Kernel(one, **kernel.options) for one in kernel.operation.sequels]


def _checked_outs(
    kernel: Kernel, out: Any, types: tuple[DType, ...], shape: shapes.Shape
) -> tuple[Any, ...]:
    """One for each result, or else None."""
    if out is None:
        return (None,) * len(types)
    outs = out if kernel.operation.gives_tuple else (out,)
    if not isinstance(outs, tuple) or len(outs) != len(types):
        raise TypeError(f"out must be a tuple of {len(types)} arrays")
    for one, dtype in zip(outs, types, strict=True):
        if one is not None:
            _core.check_out(one, shapes.outline(shape, dtype))
    return outs


def _with_initial(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None
) -> Any:
    """The start values are the results of one skipped element."""
    types, shape = infer(kernel, inputs, frame)
    pairs = zip(_checked_outs(kernel, out, types, shape), types, strict=True)
    wholes = [np.empty(shape, dtype) if one is None else one for one, dtype in pairs]
    axis = kernel.operation.scan_axis(frame.axis, len(shape)) or 0
    first, rest = (slice(-1, None), slice(-1)) if kernel.reverse else (slice(1), slice(1, None))

    def packed(arrays: list[Any]) -> Any:
        return tuple(arrays) if kernel.operation.gives_tuple else arrays[0]

    def part(array: Array, span: slice) -> Array:
        return np.asarray(array)[(slice(None),) * axis + (span,)]

    kernel, row = kernel.replace(include_initial=False), part(wholes[0], first).shape
    starts = [np.empty(row, one.dtype) for one in wholes]
    arrays = [np.asarray(one) for one in inputs]
    outlines = [shapes.outline(row, one.dtype) if one.ndim else one for one in arrays]
    skipping = Frame(axis, frame.initial, mask=np.ones(row, bool))
    run(kernel.replace(nan="propagate"), outlines, skipping, packed(starts), None, False)
    run(kernel, inputs, frame, packed([part(one, rest) for one in wholes]), state, False)
    for whole, start in zip(wholes, starts, strict=True):
        part(whole, first)[...] = start
    return packed(wholes)
