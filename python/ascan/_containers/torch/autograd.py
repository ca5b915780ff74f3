"""Joins a request to PyTorch's two modes of differentiation."""

from typing import Any

import torch
from torch import Tensor

from ..._operations import OPERATIONS, Derivative
from ..._request import Request, Scan
from . import derivatives, operators, views
from .calls import Call, split
from .modes import forward_mode, is_traced, is_tracked, unpack


def apply(request: Request) -> Tensor:
    call, tensors = split(request)
    result: Tensor = Ascan.apply(call, *tensors)  # type: ignore[no-untyped-call]
    return result


def _check_differentiable(request: Request) -> None:
    if isinstance(request, Scan) and OPERATIONS[request.function].derivative is Derivative.REFUSED:
        raise TypeError(
            f"{request.function} has no gradient, but an operand needs one; "
            "detach it, or use torch.no_grad()"
        )


class Ascan(torch.autograd.Function):
    """Derivatives are made of calls that come here again, so every order is differentiable."""

    @staticmethod
    def forward(call: Call, *tensors: Tensor) -> Tensor:
        evaluate = operators.evaluate if is_traced() else views.evaluate
        return evaluate(call.fill(tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.call, *tensors = inputs
        if any(ctx.needs_input_grad):
            _check_differentiable(ctx.call.request)
        ctx.shape, ctx.dtype = output.shape, output.dtype
        ctx.set_materialize_grads(False)
        unread = derivatives.unread_operands(ctx.call.request)
        saved = [
            # The caller stays free to overwrite it, or to let it go.
            torch.zeros((), dtype=tensor.dtype, device="cpu").expand(tensor.shape)
            if name in unread
            else tensor
            for name, tensor in zip(ctx.call.names, tensors, strict=True)
        ]
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> tuple[Tensor | None, ...]:
        names, tensors, grads = ctx.call.names, ctx.saved_tensors, {}
        if grad is not None:
            wanted = [n for n, needs in zip(names, ctx.needs_input_grad[1:], strict=True) if needs]
            is_opaque = is_traced() and not is_tracked([grad, *tensors])
            derive = operators.backward if is_opaque else derivatives.backward
            grads = derive(ctx.call.fill(tensors), grad, wanted)
        return None, *map(grads.get, names)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor | None:
        _check_differentiable(ctx.call.request)
        if not derivatives.is_inexact(ctx.dtype):
            return None
        given = {n: t for n, t in zip(ctx.call.names, tangents, strict=True) if t is not None}
        with forward_mode():
            request = ctx.call.fill([unpack(tensor)[0] for tensor in ctx.saved_tensors])
            return derivatives.forward(request, given, ctx.shape, ctx.dtype)

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], call: Call, *tensors: Tensor) -> Any:
        """One call for each member of the batch, which is enough for Jacobians and Hessians."""
        pairs = list(zip(tensors, dims[1:], strict=True))
        members = (
            [tensor if dim is None else tensor.select(dim, i) for tensor, dim in pairs]
            for i in range(info.batch_size)
        )
        return torch.stack([apply(call.fill(member)) for member in members]), 0
