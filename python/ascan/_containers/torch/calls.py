"""Takes the tensors out of a request and puts them back: PyTorch sees only flat arguments."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..._operations import OPERATIONS
from ..._request import Binary, Reduce, Request, Scan

Tensors: TypeAlias = dict[str, Tensor]  # by the request's field, or an own argument's name

KINDS: dict[str, type[Request]] = {"Scan": Scan, "Reduce": Reduce, "Binary": Binary}

_OPERANDS = {
    Scan: ("x", "initial", "reset", "offsets", "by", "times", "out"),
    Reduce: ("x", "out"),
    Binary: ("a", "b", "out"),
}


# For each scan, the places of its own arguments that may be arrays.
_OWN = {
    name: {
        one: k
        for k, (one, kind) in enumerate(op.record.arguments.items())
        if kind in ("operand", "setting")
    }
    for name, op in OPERATIONS.items()
}
_PLACES = {kind: {name: k for k, name in enumerate(kind._fields)} for kind in KINDS.values()}


def operands_of(request: Request) -> dict[str, Any]:
    """All that is given and may be a tensor."""
    values = {}
    for field in _OPERANDS[type(request)]:
        if (value := getattr(request, field)) is not None:
            values[field] = value
        if field == "x" and isinstance(request, Scan) and request.own:
            own = _OWN[request.function].items()
            values.update((name, request.own[k]) for name, k in own if request.own[k] is not None)
    return values


def scanned_operands(request: Scan) -> dict[str, Any]:
    """Those that give a scan its shape."""
    return {"x": request.x, **OPERATIONS[request.function].own(request, "operand")}


def tensors_of(request: Request) -> Tensors:
    return {name: one for name, one in operands_of(request).items() if isinstance(one, Tensor)}


def updated(request: Request, fields: Mapping[str, Any]) -> Request:
    values, places = [*request], _PLACES[type(request)]
    for name, value in fields.items():
        if name in places:
            values[places[name]] = value
        else:
            own, k = values[places["own"]], _OWN[request.function][name]
            values[places["own"]] = (*own[:k], value, *own[k + 1 :])
    return type(request)._make(values)


class Call(NamedTuple):
    """What an operator is given. Its request has only tensors as operands, and no `out`."""

    request: Request
    out_dtype: torch.dtype | None = None  # the result is rounded straight to this
    numbers: tuple[str, ...] = ()  # operands of arithmetic that stand for Python numbers
