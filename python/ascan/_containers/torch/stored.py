"""A call as a traced graph holds it: text, and a list of tensors.

torch.export saves this, so every later release must read what this one writes. The text is a Python
literal of: the kind of request; its options by name, with None in a tensor's place; the names of
the tensors; and which of those stand for Python numbers.
"""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _core, _durations
from ..._operations import OPERATIONS
from ..._request import Request, Scan
from . import views
from .calls import KINDS, operands_of, scanned_operands, split, updated

_NUMBERS = (int, float, complex, torch.SymInt, torch.SymFloat)
_ALWAYS_NONE = ("mask", "lacking", "push", "is_time", "groups", "duration", "marks")


def encode(request: Request) -> tuple[str, list[Tensor]]:
    """Operands become tensors, since a number may vary between runs."""
    fixed: dict[str, Any] = {}
    if isinstance(request, Scan):
        # Options are part of the graph. So is an integer setting, whose sign may choose the type.
        operation, request = OPERATIONS[request.function], _with_plain_times(request)
        for name, value in operation.own(request, "count", "setting", "real", "flag").items():
            kind = operation.record.arguments[name]
            is_duration = name == operation.record.duration and request.times is not None
            if type(value) in (int, torch.SymInt) or isinstance(value, np.integer):
                fixed[name] = _core.as_index(value, name)
            elif kind == "flag":
                fixed[name] = bool(value)
            elif value is not None and kind != "setting":
                is_real = kind == "real" or is_duration
                fixed[name] = float(value) if is_real else _core.as_index(value, name)
        # Beside another operand an integer is used at float64, and need not fit a tensor's.
        scanned = scanned_operands(request)
        floats = {n: float(v) for n, v in scanned.items() if type(v) is int and len(scanned) > 1}
        request = updated(request, dict.fromkeys(fixed) | floats)
    operands = operands_of(request)
    numbers = [name for name, value in operands.items() if type(value) in _NUMBERS]
    call, tensors = split(updated(request, {n: _lifted(value) for n, value in operands.items()}))
    options = {
        n: one for n, one in call.request._asdict().items() if n not in ("own", *_ALWAYS_NONE)
    }
    options |= {**fixed, "dtype": request.dtype and request.dtype.name}
    return repr((type(request).__name__, options, call.names, numbers)), tensors


def _with_plain_times(request: Scan) -> Scan:
    """A tensor cannot hold NumPy's times, so they become counts of their unit."""
    if not isinstance(request.times, np.ndarray):
        return request
    operation, ticked = OPERATIONS[request.function], _durations.with_ticks(request)
    times = ticked.times
    if times.dtype.kind in "mM":
        if np.isnat(times).any():
            raise ValueError("times must not be missing")
        times = times.view(np.int64)
    return operation.replaced(request, {operation.record.duration or "": ticked.duration})._replace(
        times=times
    )


def decode(text: str, tensors: Sequence[Tensor]) -> tuple[Request, list[str]]:
    """The request, and which of its tensors stand for Python numbers."""
    kind, options, names, numbers = ast.literal_eval(text)
    values = {name: value for name, value in options.items() if value is not None}
    values |= dict(zip(map(current_name, names), tensors, strict=True))
    if KINDS[kind] is Scan:
        arguments = OPERATIONS[values["function"]].record.arguments
        values["own"] = tuple(values.pop(name, None) for name in arguments)
    return KINDS[kind](**values), list(map(current_name, numbers))


def current_name(name: str) -> str:
    """The first format had its own name for a recurrence's `a`."""
    return "a" if name == "gate" else name


def _lifted(value: Any) -> Tensor:
    if isinstance(value, Tensor | np.ndarray | np.generic):
        return views.to_tensor(value)
    tensor = torch.tensor(value)
    if not (tensor.dtype.is_floating_point or tensor.dtype.is_complex):
        return tensor
    return torch.tensor(value, dtype=torch.promote_types(tensor.dtype, torch.float64))
