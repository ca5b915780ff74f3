"""Totals of tensors. One that is differentiated or traced is picked from its scan's results."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _arrays, _core
from ..._inputs.arrays import as_array
from ..._inputs.groups import as_codes
from ..._ops.kernel import Frame, Inputs, Kernel, each_result
from ..._ops.registry import OPERATIONS
from . import conventions, eager, modes, steps, views
from .calls import Scan, tensors_of


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    by = None if frame.by is None else as_codes(frame.by)
    frame = frame._replace(axis=eager.plain_axis(frame.axis), by=by)
    call: Any = Scan(kernel, inputs, frame, out)
    is_watched = modes.is_recorded() or modes.is_tracked([*tensors_of(call).values()])
    if kernel.operation.step or not is_watched:
        call = conventions.applied(call, None)
        totals = steps.scan(call.kernel, call.inputs, frame, out, None)
    elif out is not None:
        raise TypeError("gradients and traces cannot pass through out; assign the total instead")
    else:
        totals = _from_scan(kernel, inputs, frame)
    if by is not None or frame.offsets is not None:
        return totals
    return each_result(lambda one: one.squeeze(frame.axis or 0), totals)


def _from_scan(kernel: Kernel, inputs: Inputs, frame: Frame) -> Tensor:
    operation = kernel.operation
    if isinstance(frame.offsets, Tensor) and modes.is_recorded():
        raise TypeError("a traced total needs offsets that are no tensor, since they are constants")
    options = {name: one for name, one in kernel.options.items() if name not in _OF_TOTALS}
    options |= {"nan": kernel.nan} if "nan" in operation.options else {}
    running = eager.scan(Kernel(operation, **options), inputs, frame, None, None)
    if frame.axis is None and max(np.ndim(one) for one in inputs) > 1:
        raise ValueError("a total needs an axis for an input of rank 2 or more")
    totals = _last_results(kernel, running, frame)
    tensors = tensors_of(Scan(kernel, inputs, frame)).values()
    if modes.can_look_at(*tensors):
        # The gradient is the scan's, and the values are those that any total has.
        with torch.no_grad():
            call: Any = conventions.applied(Scan(kernel, inputs, frame), None)
            totals.detach().copy_(steps.scan(call.kernel, call.inputs, frame, None, None))
    elif operation.gives_indices and kernel.nan == "skip":
        count = Kernel(OPERATIONS["cumcount"], total=True, reverse=kernel.reverse)
        totals = torch.where(_from_scan(count, inputs, frame) > 0, totals, -1)
    return totals


_OF_TOTALS = ("total", "compensated")


def _last_results(kernel: Kernel, running: Tensor, frame: Frame) -> Tensor:
    axis = frame.axis or 0
    length = running.shape[axis]
    if frame.by is None and frame.offsets is None and length != 0:
        return running.narrow(axis, 0 if kernel.reverse else length - 1, 1).clone()
    if frame.by is not None:
        codes = frame.by.codes[:: 1 if kernel.reverse else -1]
        firsts = _core.factorize(codes)[1]
        rows = np.empty_like(firsts)
        rows[codes[firsts]] = firsts if kernel.reverse else len(codes) - 1 - firsts
        return running.index_select(axis, views.to_tensor(rows))
    offsets = frame.offsets.tolist() if isinstance(frame.offsets, Tensor) else frame.offsets
    bounds = as_array([0, 0] if offsets is None else offsets, "offsets").astype(np.int64)
    rows = bounds[:-1] if kernel.reverse else bounds[1:] - 1
    if (is_empty := np.diff(bounds) == 0).any():
        running = torch.cat([running, _of_no_rows(kernel, running, axis)], axis)
        rows = np.where(is_empty, bounds[-1], rows)
    return running.index_select(axis, views.to_tensor(rows))


def _of_no_rows(kernel: Kernel, running: Tensor, axis: int) -> Tensor:
    operation, shape = kernel.operation, list(running.shape)
    nothing = [np.zeros(0, views.TYPES[running.dtype])] * len(operation.operands)
    frame = Frame(times=np.zeros(0) if kernel.by_time else None)
    blank = _arrays.scan(kernel, [*nothing, *[None] * len(operation.settings)], frame)
    shape[axis] = 1
    return running.new_full(shape, blank.item())
