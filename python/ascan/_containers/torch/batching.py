"""vmap: the call on a whole batch, which is the first axis of its operands and of its result."""

import math
from typing import Any

import torch
from torch import Tensor

from ... import _core, _shapes
from ..._request import Binary, Reduce, Scan
from . import outlines, views
from .calls import Call, Tensors, operands_of, scanned_operands, updated

# The lines of one call share these, so members that differ in them need a call each.
SHARED = ("offsets", "by", "times")


def batched(member: Call, batches: Tensors, size: int) -> Call:
    """`member` has the shapes of one. `batches` has its operands that differ, batch first."""
    request = member.request
    if isinstance(request, Reduce):
        axes = _core.check_axes(request.axis, request.x.ndim)
        return member._replace(
            request=request._replace(x=batches["x"], axis=tuple(d + 1 for d in axes))
        )
    if isinstance(request, Binary):
        rank = max(request.a.ndim, request.b.ndim)
        return member._replace(
            request=updated(request, {n: _padded(one, rank) for n, one in batches.items()})
        )
    return _batched_scan(member, request, batches, size)


def _padded(batch: Tensor, rank: int) -> Tensor:
    return batch.reshape(batch.shape[0], *[1] * (rank + 1 - batch.ndim), *batch.shape[1:])


def _batched_scan(member: Call, request: Scan, batches: Tensors, size: int) -> Call:
    scanned = scanned_operands(request)
    shape = _shapes.broadcast(*(one.shape for one in scanned.values())) or (1,)
    axis = _core.scan_axis(request.function, request.axis, len(shape))
    whole: dict[str, Any] = {}
    for name, operand in operands_of(request).items():
        # A scalar operand or bound has its own rules, which it keeps if the members share it.
        is_scalar = not operand.ndim and (name != "x" or len(scanned) > 1)
        if name in SHARED or (name not in batches and (is_scalar or name == "initial")):
            continue
        batch = batches[name] if name in batches else operand[None]
        if name == "reset":
            batch = batch.reshape(batch.shape[0], *_shapes.align_reset(operand, shape, axis).shape)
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
        member, request = _unrounded(member, request, whole, len(shape))
    leader = next(name for name in scanned if name in whole)
    whole[leader] = whole[leader].expand(size, *whole[leader].shape[1:])
    return member._replace(request=updated(request, whole | {"axis": (axis or 0) + 1}))


def _unrounded(member: Call, request: Scan, whole: Tensors, rank: int) -> tuple[Call, Scan]:
    """Scalars become arrays, but must still be used at float64 and have no say in the type."""
    result = outlines.result_type(member)
    for name, operand in scanned_operands(request).items():
        one = whole.get(name, operand.reshape([1] * (rank + 1)) if not operand.ndim else operand)
        if not operand.ndim:
            whole[name] = one.to(torch.promote_types(one.dtype, torch.float64))
        elif request.dtype is not None:
            whole[name] = one.to(views.torch_type(request.dtype, "dtype"))
    return member._replace(out_dtype=result), request._replace(dtype=None)
