"""The adapter as `torch.compile` meets it. Apart from the rest, since Dynamo is slow to import.

Dynamo cannot follow NumPy's types, so it records the call whole. The tracer behind it then runs the
ordinary adapter, and sees the operator.
"""

from typing import Any

import torch
from ml_dtypes import bfloat16

from ..._request import Request
from .calls import KINDS
from .eager import run as run_eagerly


def _recorded(kind: str, *fields: Any) -> torch.Tensor:
    return run_eagerly(KINDS[kind](*fields), may_skip_dispatch=False)


torch.compiler.allow_in_graph(_recorded)  # type: ignore[no-untyped-call]
_outside_the_graph = torch.compiler.disable(run_eagerly)  # type: ignore[no-untyped-call]


def run(request: Request) -> Any:
    # A graph has no place for a Stream's state, nor for a shape that depends on a tensor's value,
    # nor for keys or times that are no tensors.
    axis, by = getattr(request, "axis", None), getattr(request, "by", None)
    keys = () if by is None else by if isinstance(by, tuple) else (by,)
    times = getattr(request, "times", None)
    is_foreign = not all(isinstance(one, torch.Tensor) for one in keys) or not (
        times is None or isinstance(times, torch.Tensor)
    )
    if getattr(request, "push", None) is not None or isinstance(axis, torch.Tensor) or is_foreign:
        return _outside_the_graph(request)
    # A graph can hold NumPy's own types, but no other class.
    if request.dtype is bfloat16:
        request = request._replace(dtype=torch.bfloat16)
    return _recorded(type(request).__name__, *request)
