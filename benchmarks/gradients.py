"""Measures forward plus backward on float32 tensors, beside PyTorch's own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from tables import Row, Table, Time, main
from timing import best_times
from torch import Tensor

import ascan

Function = Callable[..., Tensor]


def loop_over_time(a: Tensor, b: Tensor) -> Tensor:
    # Unbound once: indexing in the loop would make the backward pass quadratic.
    states = [torch.zeros_like(b[0])]
    for gate, term in zip(a.unbind(), b.unbind(), strict=True):
        states.append(torch.addcmul(term, gate, states[-1]))
    return torch.stack(states[1:])


def workloads() -> Iterator[tuple[str, Function, str, Function, list[Tensor]]]:
    """A title, ascan's function, the peer's name and function, and the operands."""
    for name in ("cumsum", "cumprod"):
        for shape, axis in (((2**24,), 0), ((4096, 4096), 1), ((4096, 4096), 0)):
            ours = partial(getattr(ascan, name), axis=axis)
            theirs = partial(getattr(torch, name), dim=axis)
            x = 1 + 1e-4 * torch.randn(shape)
            title = f"{shape}, axis {axis}" if shape[1:] else "2^24"
            yield f"`{name}` {title}", ours, f"`torch.{name}`", theirs, [x]
    for shape in ((4096, 16), (1024, 4096)):
        ours, operands = partial(ascan.linrec, axis=0), [torch.rand(shape), torch.randn(shape)]
        yield f"`linrec` {shape}, axis 0", ours, "a loop over time", loop_over_time, operands


def both_passes(function: Function, operands: list[Tensor], grad: Tensor) -> tuple[Tensor, ...]:
    return torch.autograd.grad(function(*operands), operands, grad)


def measure(ours: Function, peer: str, theirs: Function, operands: list[Tensor]) -> list[Any]:
    operands = [operand.requires_grad_() for operand in operands]
    grad = torch.rand(operands[0].shape)
    calls = {
        name: partial(both_passes, function, operands, grad)
        for name, function in (("ascan", ours), (peer, theirs))
    }
    torch.testing.assert_close(calls["ascan"](), calls[peer](), rtol=1e-3, atol=1e-3)
    mine, other = (1e3 * seconds for seconds in best_times(calls, rounds=4).values())
    return [Time(mine), peer, other, other / mine]


def rows() -> Iterator[Row]:
    return ((title, partial(measure, *race)) for title, *race in workloads())


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(ascan.get_num_threads())
    main(races=Table(("Forward and backward", "ascan, ms", "Peer", "Peer, ms", "Speed-up"), rows))
