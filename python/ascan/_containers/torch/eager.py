"""Checks a request on tensors, and calls its operator.

Where nothing in PyTorch is watching, the dispatcher would only cost time, and is left out.
"""

import operator
from typing import Any

import numpy as np
import torch

from ... import _core, _durations, _shapes
from ..._groups import as_groups
from ..._inputs import admit
from ..._operations import OPERATIONS
from ..._request import Binary, Request, Scan
from . import modes, operators, views
from .calls import operands_of, tensors_of, updated
from .lifting import lift

_TORCH_VALUES = (torch.Tensor, torch.SymInt, torch.SymFloat)
_DEFAULTS = Scan("", None)[6:]


def shortcut(fields: tuple[Any, ...]) -> Any:
    """For a scan whose only tensor is x."""
    function, x, own, axis, dtype, out = fields[:6]
    is_simple = (
        dtype is None and out is None and (axis is None or (type(axis) is int and abs(axis) < 99))
    )
    if not is_simple or x.dtype not in views.TYPES or (own and not _core.are_plain(*own)):
        return NotImplemented
    if modes.is_unwatched((x,)):
        return views.scan_alone(function, x, fields[2:])
    has_defaults = not own and len(fields) == 14 and all(map(operator.is_, fields[6:], _DEFAULTS))
    if has_defaults and x.is_cpu and x.layout is torch.strided and not x.is_nested:
        return operators.OPERATORS[function](x, axis)
    return NotImplemented


def run(request: Request, may_skip_dispatch: bool = True) -> torch.Tensor:
    request = _checked(request)
    tensors, out = [*tensors_of(request).values()], request.out
    if may_skip_dispatch and modes.is_unwatched(tuple(tensors)):
        return views.evaluate(request)
    is_push = isinstance(request, Scan) and request.push is not None
    if (is_push or out is not None) and modes.is_tracked(tensors):
        raise TypeError(
            f"gradients cannot flow through {'a Stream' if is_push else 'out'}, but an operand "
            "needs them or torch.func is at work; detach it, or use torch.no_grad()"
        )
    result = _push(request) if is_push else operators.dispatch(lift(request))
    if out is None:
        return result
    may_grow = isinstance(request, Binary) and _shapes.broadcasts_to(result.shape, out.shape)
    if result.shape != out.shape and not may_grow:
        raise ValueError(
            f"out has shape {(*out.shape,)}, but the result has shape {(*result.shape,)}"
        )
    return torch.Tensor.copy_(out, result)


def _push(request: Request) -> torch.Tensor:
    """No operator can hold a stream's state. The copies are ordinary tensors."""
    if modes.is_recorded():
        raise TypeError("a Stream cannot be traced, since a graph would not move it on")
    copies = {name: one.detach().clone() for name, one in tensors_of(request).items()}
    return views.evaluate(updated(request, copies))


def _checked(request: Request) -> Request:
    if isinstance(request, Scan) and request.by is not None and request.groups is None:
        request = request._replace(by=_as_one_tensor(request.by))
    if isinstance(request, Scan) and not isinstance(request.times, torch.Tensor | None):
        request = request._replace(times=_durations.as_times(request.times))
    operands = operands_of(request)
    _check_operands(request, operands)
    _check_constants(request, operands)
    if (out := request.out) is not None:
        steps = zip(out.shape, out.stride(), strict=True)
        if out.numel() and any(size > 1 and not stride for size, stride in steps):
            raise ValueError("out is an expanded tensor, whose elements share their memory")
    others = {n: admit(one, n) for n, one in operands.items() if not isinstance(one, _TORCH_VALUES)}
    return updated(request, others | _plain_options(request))


def _as_one_tensor(by: Any) -> torch.Tensor:
    """Tensors of keys may have no data yet, so they are combined by calls that can be traced."""
    keys = by if isinstance(by, tuple) else (by,)
    if not any(isinstance(one, torch.Tensor) for one in keys):
        return views.to_tensor(as_groups(by).codes)
    first, *others = (
        one.detach() if isinstance(one, torch.Tensor) else _as_one_tensor(one) for one in keys
    )
    for more in others:
        if more.shape != first.shape or first.ndim != 1:
            raise ValueError(
                f"the keys of by must be 1-D and equally long, not {first.shape} and {more.shape}"
            )
        rows = torch.arange(first.shape[0], device="cpu")
        a, b = (run(Scan("cummin", rows, by=one)) for one in (first, more))
        first = a * first.shape[0] + b
    return first


def _check_operands(request: Request, operands: dict[str, Any]) -> None:
    if request.out is not None and not isinstance(request.out, torch.Tensor):
        raise TypeError(f"out must be a tensor, as an operand is, not {type(request.out).__name__}")
    x = OPERATIONS[request.function].record.operand if isinstance(request, Scan) else "x"
    for field, value in operands.items():
        argument = x if field == "x" else field
        if isinstance(value, torch.Tensor):
            views.check_tensor(value, argument)
        elif isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{argument} is a masked array, but a tensor cannot hold a mask")


def _check_constants(request: Request, operands: dict[str, Any]) -> None:
    """An option, or an item of a list, becomes a constant. A graph or a gradient would lose it."""
    own = (
        OPERATIONS[request.function].own(request, "count", "real", "flag")
        if isinstance(request, Scan)
        else {}
    )
    lists = {name: one for name, one in operands.items() if isinstance(one, list | tuple)}
    for name, values in ({name: [one] for name, one in own.items()} | lists).items():
        tensors = [one for one in values if isinstance(one, torch.Tensor)]
        if tensors and (modes.is_recorded() or (name in own and modes.is_tracked(tensors))):
            raise TypeError(f"{name} would become a constant here, so it cannot hold a tensor")


def _plain_options(request: Request) -> dict[str, Any]:
    """`dtype` as NumPy's, and `axis` as Python integers."""
    dtype = request.dtype
    if isinstance(dtype, torch.dtype):
        dtype = views.numpy_type(dtype, "dtype")
    elif (dtype := _core.as_dtype(dtype)) is not None:
        views.torch_type(dtype, "dtype")
    axis = getattr(request, "axis", None)
    if axis is None:
        return {"dtype": dtype}
    is_many = isinstance(axis, tuple) and not isinstance(request, Scan)
    return {"dtype": dtype, "axis": tuple(map(_index, axis)) if is_many else _index(axis)}


def _index(axis: Any) -> int:
    if isinstance(axis, torch.Tensor):
        views.check_tensor(axis, "axis")
        if modes.is_recorded():
            raise TypeError("axis must be a Python integer in a traced graph, not a tensor")
        axis = axis.tolist() if axis.numel() != 1 else axis.item()
    return _core.as_index(axis, "axis")
