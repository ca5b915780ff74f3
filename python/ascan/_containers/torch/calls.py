"""Takes the tensors out of a request and puts them back: PyTorch sees only flat arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from torch import Tensor

from ..._request import Binary, Reduce, Scan

Request: TypeAlias = Scan | Reduce | Binary
Tensors: TypeAlias = dict[str, Tensor]  # by the request's field

KINDS: dict[str, type[Request]] = {"Scan": Scan, "Reduce": Reduce, "Binary": Binary}

_OPERANDS = {
    Scan: ("x", "gate", "initial", "reset", "offsets", "out"),
    Reduce: ("x", "out"),
    Binary: ("a", "b", "out"),
}


def operands_of(request: Request) -> dict[str, Any]:
    fields = _OPERANDS[type(request)]
    return {field: value for field in fields if (value := getattr(request, field)) is not None}


def tensors_of(request: Request) -> Tensors:
    return {name: one for name, one in operands_of(request).items() if isinstance(one, Tensor)}


def updated(request: Request, fields: Mapping[str, Any]) -> Request:
    return request._replace(**fields)


@dataclass(frozen=True)
class Call:
    """A request that lacks the named tensors. It is no tuple, which `torch.func` would open."""

    request: Request
    names: tuple[str, ...]

    def fill(self, tensors: Sequence[Tensor]) -> Request:
        return updated(self.request, dict(zip(self.names, tensors, strict=True)))


def split(request: Request) -> tuple[Call, list[Tensor]]:
    tensors = tensors_of(request)
    return Call(updated(request, dict.fromkeys(tensors)), tuple(tensors)), list(tensors.values())
