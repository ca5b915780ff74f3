"""Makes a request the call of an operator: its operands tensors, and its options plain."""

import numbers
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _casts, _core, _durations
from ..._operations import OPERATIONS
from ..._request import Binary, Request, Scan
from ..._types import WIDE, Array, in_native_order, is_integer
from . import views
from .calls import Call, operands_of, scanned_operands, tensors_of, updated

_REALS = (float, torch.SymFloat)
_INTEGERS = (int, torch.SymInt)
_LARGEST = 2**63 - 1


def lift(request: Request) -> Call:
    out_dtype = None if request.out is None else request.out.dtype
    request = request._replace(out=None)
    if isinstance(request, Scan):
        if request.axis is not None and abs(request.axis) > _LARGEST:
            _core.check_axis(request.axis, max(map(np.ndim, scanned_operands(request).values())))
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
        return views.to_tensor(_in_native_type(request, name, np.asarray(value)))
    # Beside another operand of a scan an integer is used at float64, and so is one that is huge.
    is_real = (
        isinstance(request, Scan)
        and name in scanned_operands(request)
        and len(scanned_operands(request)) > 1
    )
    is_huge = type(value) is int and not -(2**63) <= value < 2**64
    if is_huge and not is_real:
        _check_rounding(request, name, value)
    if is_real or is_huge:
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


def _in_native_type(request: Request, name: str, array: Array) -> Array:
    """Objects and longdouble serve as a start value or a bound, or where `dtype` casts them."""
    if array.dtype.kind not in "Ofc" or in_native_order(array.dtype) in WIDE:
        return array
    if not isinstance(request, Scan) or name in scanned_operands(request):
        return array if request.dtype is None else _casts.cast(array, request.dtype, name)
    exact = np.array(array.tolist())
    return (
        exact if exact.dtype in WIDE else array.astype(complex if np.iscomplexobj(array) else float)
    )


def _check_rounding(request: Request, name: str, value: int) -> None:
    """Beside integers alone, no tensor can stand for such a number."""
    types = [one.dtype for one in tensors_of(request).values()]
    has_floats = any(one.is_floating_point or one.is_complex for one in types)
    if request.dtype is not None:
        has_floats = not is_integer(request.dtype)
    if not has_floats and request.function != "divide" and name != "initial":
        error = ValueError if isinstance(request, Scan) else OverflowError
        raise error(f"{name} is {value}, which no integer type can hold")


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
    value = value[()] if type(value) is np.ndarray else value
    is_number = isinstance(value, (numbers.Real, Tensor, *_REALS, *_INTEGERS))
    if not is_number or isinstance(value, bool | np.timedelta64):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    return _plain_duration(value, name) if kind == "duration" else float(value)


def _plain_duration(value: Any, name: str) -> int | float:
    value = int(value) if isinstance(value, (np.integer, *_INTEGERS)) else value
    if isinstance(value, int) and abs(value) <= _LARGEST:
        return value
    # No two integer times are further apart, and a shorter duration keeps its whole part.
    if isinstance(value, int | Fraction) and 2**52 < value < 2**64 and float(value) != value:
        raise ValueError(f"{name} is {value} units of times, which an operator cannot hold exactly")
    return float(value)
