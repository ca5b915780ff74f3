"""Makes a request the call of an operator: its operands tensors, and its options plain."""

import numbers
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _core, _durations
from ..._operations import OPERATIONS
from ..._request import Binary, Request, Scan
from . import views
from .calls import Call, operands_of, scanned_operands, updated

_REALS = (float, torch.SymFloat)
_INTEGERS = (int, torch.SymInt)
_LARGEST = 2**63 - 1


def lift(request: Request) -> Call:
    out_dtype = None if request.out is None else request.out.dtype
    request = request._replace(out=None)
    if isinstance(request, Scan):
        request = _with_plain_options(_with_plain_times(request))
    given = {name: one for name, one in operands_of(request).items() if not isinstance(one, Tensor)}
    weak = (name for name, one in given.items() if type(one) in (*_REALS, *_INTEGERS, complex))
    lifted = {name: _lifted(request, name, one) for name, one in given.items()}
    return Call(
        updated(request, lifted), out_dtype, tuple(weak) if isinstance(request, Binary) else ()
    )


def _lifted(request: Request, name: str, value: Any) -> Tensor:
    if type(value) in _REALS or type(value) is complex:
        dtype = torch.complex128 if type(value) is complex else torch.float64
        return torch.full((), value, dtype=dtype, device="cpu")
    is_setting = isinstance(request, Scan) and name in OPERATIONS[request.function].settings(
        request
    )
    if type(value) not in _INTEGERS and not (is_setting and isinstance(value, np.integer)):
        return views.to_tensor(value)
    # Beside another operand of a scan an integer is used at float64, and so is one that is huge.
    is_real = (
        isinstance(request, Scan)
        and name in scanned_operands(request)
        and len(scanned_operands(request)) > 1
    )
    if is_real or (type(value) is int and not -(2**63) <= value < 2**64):
        return torch.full((), value * 1.0, dtype=torch.float64, device="cpu")
    # A scalar bound is signed by its value, but a tensor by its type.
    is_unsigned = (
        is_setting
        and isinstance(request, Scan)
        and not (isinstance(request.x, Tensor) and request.x.is_signed())
        and value >= 0
    )
    if is_unsigned or (type(value) is not torch.SymInt and value > _LARGEST):
        return views.to_tensor(np.uint64(int(value)))
    return torch.full((), value, dtype=torch.int64, device="cpu")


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
    duration = {operation.record.duration or "": ticked.duration}
    return operation.replaced(request, duration)._replace(times=times)


def _with_plain_options(request: Scan) -> Scan:
    operation, plain = OPERATIONS[request.function], {}
    for name, value in operation.own(request, "count", "real", "flag").items():
        kind = operation.record.arguments[name]
        is_duration = name == operation.record.duration and request.times is not None
        plain[name] = _plain(value, name, "duration" if is_duration else kind)
    nan = request.nan if isinstance(request.nan, str) else repr(request.nan)
    return operation.replaced(request, plain)._replace(nan=nan)


def _plain(value: Any, name: str, kind: str) -> Any:
    if kind == "flag" or value is None:
        return bool(value) if kind == "flag" else None
    if kind == "count":
        return max(-_LARGEST, min(_core.as_index(value, name), _LARGEST))
    is_number = isinstance(value, (numbers.Real, Tensor, *_REALS, *_INTEGERS))
    if not is_number or isinstance(value, bool | np.timedelta64):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    is_exact = kind == "duration" and isinstance(value, (np.integer, *_INTEGERS))
    return int(value) if is_exact and abs(value) <= _LARGEST else float(value)
