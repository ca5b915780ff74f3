"""Joins an operator to PyTorch's two modes of differentiation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import derivatives, modes
from .calls import Call, Scan, tensors_of, updated


@dataclass(frozen=True)
class _Pending:
    call: Call
    names: tuple[str, ...]  # of its tensors
    proceed: Callable[[], Tensor]


def is_needed(tensors: list[Tensor]) -> bool:
    return modes.needs_gradient(tensors) or not modes.surely_lack_tangents(tensors)


def differentiate(call: Call, proceed: Callable[[], Tensor]) -> Tensor:
    tensors = tensors_of(call)
    if modes.needs_gradient(tensors.values()):
        _check_differentiable(call)
    result: Tensor = modes.apply(Ascan, _Pending(call, tuple(tensors), proceed), *tensors.values())
    return result


def _check_differentiable(call: Call) -> None:
    if isinstance(call, Scan) and not derivatives.has_rule(call):
        raise TypeError(
            f"{call.function} has no gradient, but an operand needs one; "
            "detach it, or use torch.no_grad()"
        )


def _restored(ctx: Any, saved: list[Tensor]) -> Call:
    outlines = {
        name: torch.zeros((), dtype=dtype, device="cpu").expand(shape)
        for name, (shape, dtype) in ctx.unread.items()
    }
    read = (name for name in ctx.names if name not in outlines)
    return updated(ctx.call, outlines | dict(zip(read, saved, strict=False)))


class Ascan(modes.Formula):  # type: ignore[misc]
    """Derivatives are made of calls that come here again, so every order is differentiable."""

    @staticmethod
    def forward(ctx: Any, pending: _Pending, *tensors: Tensor) -> Tensor:
        result = pending.proceed()
        ctx.names, ctx.shape, ctx.dtype = pending.names, result.shape, result.dtype
        ctx.call = updated(pending.call, dict.fromkeys(pending.names))
        ctx.set_materialize_grads(False)
        # The caller stays free to overwrite what is unread, or to let it go.
        named = dict(zip(pending.names, tensors, strict=True))
        unread = [name for name in derivatives.unread_operands(pending.call) if name in named]
        ctx.unread = {name: (named[name].shape, named.pop(name).dtype) for name in unread}
        saved = [*named.values()]
        ctx.save_for_forward(*saved)
        # Likewise the result, which can be made again. A checkpoint must save the same tensors both
        # times, so this cannot depend on whether a profiler or a counter is on.
        ctx.has_changed = None
        if derivatives.reads_result(pending.call) and modes.is_real(result):
            ctx.has_changed = modes.watch_for_changes(result)
            saved.append(result.data)
        ctx.save_for_backward(*saved)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> tuple[Tensor | None, ...]:
        if grad is not None and ctx.names == ("x",) and derivatives.is_plain_sum(ctx.call):
            return None, derivatives.summed_back(ctx.call, grad, *ctx.unread["x"])
        grads = {}
        if grad is not None:
            wanted = [
                n for n, needs in zip(ctx.names, ctx.needs_input_grad[1:], strict=True) if needs
            ]
            saved = [*ctx.saved_tensors]
            result = saved[-1] if ctx.has_changed and not ctx.has_changed() else None
            grads = derivatives.backward(_restored(ctx, saved), grad, wanted, result)
        return None, *map(grads.get, ctx.names)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Tensor | None:
        _check_differentiable(ctx.call)
        if not derivatives.is_inexact(ctx.dtype):
            return None
        given = {n: t for n, t in zip(ctx.names, tangents, strict=True) if t is not None}
        with modes.forward_mode():
            call = _restored(ctx, [modes.unpack(tensor)[0] for tensor in ctx.saved_tensors])
            return derivatives.forward(call, given, ctx.shape, ctx.dtype)
