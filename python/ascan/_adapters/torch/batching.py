"""vmap: the call on a whole batch, which is the first axis of its operands and of its result."""

import math
from typing import Any

import torch
from torch import Tensor

from ... import _core
from ..._base import shapes
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.registry import OPERATIONS
from . import outlines, views
from .calls import Lifted, Scan, Tensors, operands_of, scanned_operands, updated
from .schemas import places_of

# The lines of one call share these, so members that differ in them need a call each.
SHARED = ("offsets", "by", "times")


def with_next_axis(name: str, dims: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
    """The arguments of a scan whose only tensor is x, which needs no reshaping. Or else None."""
    x, *others = arguments
    if name not in OPERATIONS or x.ndim < 2 or any(isinstance(one, Tensor) for one in others):
        return None
    place = places_of(name)["axis"] - 1
    axis = others[place] if place < len(others) else None
    if axis is None and x.ndim > 2:
        return None
    others[place : place + 1] = [_core.check_axis(axis or 0, x.ndim - 1) + 1]
    return x.movedim(dims[0], 0) if dims[0] else x, *others


def batched(member: Lifted, batches: Tensors, size: int) -> Lifted:
    """`member` has the shapes of one. `batches` has its operands that differ, batch first."""
    call = member.call
    if isinstance(call, Reduction):
        axes = _core.check_axes(call.axis, call.x.ndim)
        return member._replace(call=call._replace(x=batches["x"], axis=tuple(d + 1 for d in axes)))
    if isinstance(call, Arithmetic):
        rank = max(call.a.ndim, call.b.ndim)
        return member._replace(
            call=updated(call, {n: _padded(one, rank) for n, one in batches.items()})
        )
    return _batched_scan(member, call, batches, size)


def _padded(batch: Tensor, rank: int) -> Tensor:
    return batch.reshape(batch.shape[0], *[1] * (rank + 1 - batch.ndim), *batch.shape[1:])


def _batched_scan(member: Lifted, call: Scan, batches: Tensors, size: int) -> Lifted:
    scanned = scanned_operands(call)
    shape = shapes.broadcast(*(one.shape for one in scanned.values())) or (1,)
    axis = call.operation.scan_axis(call.axis, len(shape))
    whole: dict[str, Any] = {}
    for name, operand in operands_of(call).items():
        # A scalar operand or bound has its own rules, which it keeps if the members share it.
        is_scalar = not operand.ndim and (name != "x" or len(scanned) > 1)
        if name in SHARED or (name not in batches and (is_scalar or name == "initial")):
            continue
        batch = batches[name] if name in batches else operand[None]
        if name == "reset":
            batch = batch.reshape(batch.shape[0], *shapes.align_reset(operand, shape, axis).shape)
        whole[name] = _padded(
            batch, 0 if name == "initial" and axis is None else len(shape) - (name == "initial")
        )
        if axis is None and name != "initial":
            whole[name] = whole[name].expand(-1, *shape).reshape(batch.shape[0], math.prod(shape))

    if len(scanned) > 1 and not all(
        one.ndim
        for name, one in scanned.items()
        if name in batches or not whole.keys() & scanned.keys()
    ):
        member, call = _unrounded(member, call, whole, len(shape))
    leader = next(name for name in scanned if name in whole)
    whole[leader] = whole[leader].expand(size, *whole[leader].shape[1:])
    return member._replace(call=updated(call, whole | {"axis": (axis or 0) + 1}))


def _unrounded(member: Lifted, call: Scan, whole: Tensors, rank: int) -> tuple[Lifted, Scan]:
    """Scalars become arrays, but must still be used at float64 and have no say in the type."""
    result = outlines.result_type(member)
    for name, operand in scanned_operands(call).items():
        one = whole.get(name, operand.reshape([1] * (rank + 1)) if not operand.ndim else operand)
        if not operand.ndim:
            whole[name] = one.to(torch.promote_types(one.dtype, torch.float64))
        elif call.dtype is not None:
            whole[name] = one.to(views.torch_type(call.dtype, "dtype"))
    return member._replace(out_dtype=result), call._replace(kernel=call.kernel.replace(dtype=None))
