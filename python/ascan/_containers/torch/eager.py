"""Checks a request on tensors, and chooses its way.

A call that PyTorch is not watching runs on NumPy views of its tensors. Any other goes through
`autograd`, and from there through `operators` if it is being traced.
"""

from typing import Any

import numpy as np
import torch

from ... import _core, _durations
from ..._groups import as_groups
from ..._inputs import admit
from ..._operations import OPERATIONS
from ..._request import Request, Scan
from . import autograd, operators, views
from .calls import operands_of, tensors_of, updated
from .modes import is_traced, is_tracked

_TORCH_VALUES = (torch.Tensor, torch.SymInt, torch.SymFloat)


def run(request: Request) -> torch.Tensor:
    if isinstance(request, Scan) and request.by is not None and request.groups is None:
        request = request._replace(by=_as_one_tensor(request.by))
    if isinstance(request, Scan) and not isinstance(request.times, torch.Tensor | None):
        request = request._replace(times=_durations.as_times(request.times))
    _check_operands(request)
    others = {
        n: one for n, one in operands_of(request).items() if not isinstance(one, _TORCH_VALUES)
    }
    request = updated(
        request, {n: admit(one, n) for n, one in others.items()} | _plain_options(request)
    )
    is_push = isinstance(request, Scan) and request.push is not None
    tracked = is_tracked(tensors_of(request).values())
    if tracked and (is_push or request.out is not None):
        raise TypeError(
            f"gradients cannot flow through {'a Stream' if is_push else 'out'}, but an operand "
            "needs them; detach it, or use torch.no_grad()"
        )
    if tracked:
        return autograd.apply(request)
    if is_push or not is_traced():
        return views.evaluate(request)
    result = operators.evaluate(request)
    return result if request.out is None else torch.Tensor.copy_(request.out, result)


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


def _check_operands(request: Request) -> None:
    if request.out is not None and not isinstance(request.out, torch.Tensor):
        raise TypeError(f"out must be a tensor, as an operand is, not {type(request.out).__name__}")
    x = OPERATIONS[request.function].record.operand if isinstance(request, Scan) else "x"
    for field, value in operands_of(request).items():
        argument = x if field == "x" else field
        if isinstance(value, torch.Tensor):
            views.check_tensor(value, argument)
        elif isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{argument} is a masked array, but a tensor cannot hold a mask")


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
        if is_traced():
            raise TypeError("axis must be a Python integer in a traced graph, not a tensor")
        axis = views.to_array(axis) if axis.numel() != 1 else axis.item()
    return _core.as_index(axis, "axis")
