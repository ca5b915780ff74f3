"""Derivatives of sum and prod."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .... import _core, _reductions, _shapes
from ...._arithmetic import multiply
from ...._operations import REDUCTIONS, Derivative
from ...._request import Reduce
from ...._scans import cumprod
from ..calls import Tensors
from .casts import cast


def unread_operands(request: Reduce) -> tuple[str, ...]:
    return () if _weights(request) else ("x",)


def backward(request: Reduce, grad: Tensor, wanted: list[str]) -> Tensors:
    x = request.x
    axes = _core.check_axes(request.axis, x.ndim)
    grad = grad.reshape(_shapes.reduced_shape(x.shape, axes))
    if weights := _weights(request):
        return {"x": multiply(grad, weights(request, grad.dtype).conj())}
    return {"x": cast(grad, x.dtype).expand(x.shape)}


def forward(request: Reduce, tangents: Tensors, dtype: torch.dtype) -> Tensor:
    terms = cast(tangents["x"], dtype)
    if weights := _weights(request):
        terms = multiply(terms, weights(request, dtype))
    tangent: Tensor = _reductions.sum(terms, request.axis, keepdims=request.keepdims)
    return tangent


def _weights(request: Reduce) -> Callable[[Reduce, torch.dtype], Tensor] | None:
    """The way to the result's derivative by each element, unless that is 1."""
    rules = {Derivative.SUM: None, Derivative.PRODUCT: _product_of_others}
    return rules[REDUCTIONS[request.function].derivative]


def _product_of_others(request: Reduce, dtype: torch.dtype) -> Tensor:
    """What comes before each element times what comes after: no division, so right at zeros."""
    axes = _core.check_axes(request.axis, request.x.ndim)
    front = tuple(range(len(axes)))
    moved = cast(request.x, dtype).movedim(axes, front)
    x = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    wide = complex if dtype.is_complex else float
    before, after = (cumprod(x, 0, wide, exclusive=True, reverse=way) for way in (False, True))
    others: Tensor = multiply(before, after)
    # A zero among the others wins over an overflow among the rest.
    is_zero = x == 0
    lost_zero = others.isnan() & (_reductions.sum(is_zero, 0) > is_zero)
    return others.masked_fill(lost_zero, 0).reshape(moved.shape).movedim(front, axes)
