"""Derivatives of sum and prod."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .... import _core
from ...._base import shapes
from ...._ops.calls import Reduction
from ...._ops.registry import REDUCTIONS
from ..calls import Tensors
from .casts import cast
from .functions import cumprod, multiply, sum_of


def unread_operands(call: Reduction) -> tuple[str, ...]:
    return () if _weights(call) else ("x",)


def backward(call: Reduction, grad: Tensor, wanted: list[str]) -> Tensors:
    x = call.x
    axes = _core.check_axes(call.axis, x.ndim)
    grad = grad.reshape(shapes.reduced_shape(x.shape, axes))
    if weights := _weights(call):
        return {"x": multiply(grad, weights(call, grad.dtype).conj())}
    return {"x": cast(grad, x.dtype).expand(x.shape)}


def forward(call: Reduction, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    terms = cast(tangents["x"], dtype)
    if weights := _weights(call):
        terms = multiply(terms, weights(call, dtype))
    tangent: Tensor = sum_of(terms, call.axis, keepdims=call.keepdims)
    return tangent


def _weights(call: Reduction) -> Callable[[Reduction, torch.dtype], Tensor] | None:
    """A function for the result's derivative by each element, or None if that is 1."""
    rules = {"sum": None, "product": _product_of_others}
    return rules[REDUCTIONS[call.function].algebra or ""]


def _product_of_others(call: Reduction, dtype: torch.dtype) -> Tensor:
    """What comes before each element times what comes after: no division, so right at zeros."""
    axes = _core.check_axes(call.axis, call.x.ndim)
    front = tuple(range(len(axes)))
    moved = cast(call.x, dtype).movedim(axes, front)
    x = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    wide = complex if dtype.is_complex else float
    before, after = (cumprod(x, 0, wide, exclusive=True, reverse=way) for way in (False, True))
    others: Tensor = multiply(before, after)
    # A zero among the others wins over an overflow among the rest.
    is_zero = x == 0
    lost_zero = others.isnan() & (sum_of(is_zero, 0) > is_zero)
    return others.masked_fill(lost_zero, 0).reshape(moved.shape).movedim(front, axes)
