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


def operands_of(request: Request) -> dict[str, Any]:
    """All that is given and may be a tensor."""
    values = {field: getattr(request, field) for field in _OPERANDS[type(request)]}
    if isinstance(request, Scan):
        own = OPERATIONS[request.function].own(request, "operand", "setting")
        values = {"x": request.x, **own, **values}
    return {name: value for name, value in values.items() if value is not None}


def scanned_operands(request: Scan) -> dict[str, Any]:
    """Those that give a scan its shape."""
    return {"x": request.x, **OPERATIONS[request.function].own(request, "operand")}


def tensors_of(request: Request) -> Tensors:
    return {name: one for name, one in operands_of(request).items() if isinstance(one, Tensor)}


def updated(request: Request, fields: Mapping[str, Any]) -> Request:
    if isinstance(request, Scan):
        operation = OPERATIONS[request.function]
        own = {name: fields[name] for name in operation.record.arguments if name in fields}
        request = operation.replaced(request, own)
        fields = {name: value for name, value in fields.items() if name not in own}
    return request._replace(**fields)


class Call(NamedTuple):
    """What an operator is given. Its request has only tensors as operands, and no `out`."""

    request: Request
    out_dtype: torch.dtype | None = None  # the result is rounded straight to this
    numbers: tuple[str, ...] = ()  # operands of arithmetic that stand for Python numbers
