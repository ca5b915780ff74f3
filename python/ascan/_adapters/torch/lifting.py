"""Makes a call the call of an operator: its operands tensors, and its options plain."""

import numbers
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ... import _core
from ..._base.types import WIDE, Array, DType, in_native_order, is_integer
from ..._inputs import casts, clocks
from ..._inputs.fill_values import as_element
from ..._ops.calls import Arithmetic
from . import views
from .calls import Call, Lifted, Scan, operands_of, scanned_operands, tensors_of, updated

_REALS = (float, torch.SymFloat)
_INTEGERS = (int, torch.SymInt)
_LARGEST = 2**63 - 1


def lift(call: Call) -> Lifted:
    out_dtype = None
    if call.out is not None:
        out_dtype, call = call.out.dtype, call._replace(out=None)
    if isinstance(call, Scan):
        if call.axis is not None and abs(call.axis) > _LARGEST:
            _core.check_axis(call.axis, max(map(np.ndim, scanned_operands(call).values())))
        call = _with_plain_options(_with_plain_times(call))
    given = {name: one for name, one in operands_of(call).items() if not isinstance(one, Tensor)}
    if not given:
        return Lifted(call, out_dtype)
    weak = (name for name, one in given.items() if type(one) in (*_REALS, *_INTEGERS, complex))
    lifted = {name: _lifted(call, name, one) for name, one in given.items()}
    return Lifted(
        updated(call, lifted), out_dtype, tuple(weak) if isinstance(call, Arithmetic) else ()
    )


def _lifted(call: Call, name: str, value: Any) -> Tensor:
    if type(value) in _REALS or type(value) is complex:
        dtype = torch.complex128 if type(value) is complex else torch.float64
        return torch.full((), value, dtype=dtype, device="cpu")
    is_setting = isinstance(call, Scan) and name in call.operation.settings
    if type(value) not in _INTEGERS and not (is_setting and isinstance(value, np.integer)):
        return views.to_tensor(_in_native_type(call, name, np.asarray(value)))
    # Beside another operand of a scan an integer is used at float64, and so is one that is huge.
    is_real = (
        isinstance(call, Scan)
        and name in scanned_operands(call)
        and len(scanned_operands(call)) > 1
    )
    is_huge = type(value) is int and not -(2**63) <= value < 2**64
    if is_huge and not is_real:
        _check_rounding(call, name, value)
    if is_real or is_huge:
        return torch.full((), value * 1.0, dtype=torch.float64, device="cpu")
    # A scalar bound is signed by its value, but a tensor by its type.
    is_unsigned = (
        is_setting
        and isinstance(call, Scan)
        and not (isinstance(call.x, Tensor) and call.x.is_signed())
        and value >= 0
    )
    if is_unsigned or (type(value) is not torch.SymInt and value > _LARGEST):
        return views.to_tensor(np.uint64(int(value)))
    return torch.full((), value, dtype=torch.int64, device="cpu")


def _in_native_type(call: Call, name: str, array: Array) -> Array:
    """Objects and longdouble serve as a start value or a bound, or where `dtype` casts them."""
    if array.dtype.kind not in "Ofc" or in_native_order(array.dtype) in WIDE:
        return array
    if not isinstance(call, Scan) or name in scanned_operands(call):
        return array if call.dtype is None else casts.cast(array, call.dtype, name)
    exact = np.array(array.tolist())
    return (
        exact if exact.dtype in WIDE else array.astype(complex if np.iscomplexobj(array) else float)
    )


def _check_rounding(call: Call, name: str, value: int) -> None:
    """Beside integers alone, no tensor can stand for such a number."""
    types = [one.dtype for one in tensors_of(call).values()]
    has_floats = any(one.is_floating_point or one.is_complex for one in types)
    if call.dtype is not None:
        has_floats = not is_integer(call.dtype)
    if not has_floats and call.function != "divide" and name != "initial":
        error = ValueError if isinstance(call, Scan) else OverflowError
        raise error(f"{name} is {value}, which no integer type can hold")


def _with_plain_times(call: Scan) -> Scan:
    """A tensor cannot hold NumPy's times, so they become counts of their unit."""
    kernel, frame = call.kernel, call.frame
    if not isinstance(frame.times, np.ndarray) and (frame.times is not None or not kernel.by_time):
        return call
    times, duration = clocks.with_clock(kernel, frame).times
    if times.dtype.kind in "mM":
        if np.isnat(times).any():
            raise ValueError("times must not be missing")
        times = times.view(np.int64)
    kernel = kernel.replace(**{call.operation.duration or "": duration})
    return call._replace(kernel=kernel, frame=frame._replace(times=times))


def _with_plain_options(call: Scan) -> Scan:
    """As the operator's schema holds them."""
    kernel = call.kernel
    plain: dict[str, Any] = {}
    for name, kind in call.operation.parameters.items():
        value = kernel.options[name]
        if name == call.operation.duration and kernel.by_time:
            plain[name] = _plain_duration(value, name)
        elif kind == "integer":
            plain[name] = max(min(value, _LARGEST), -_LARGEST)
        elif kind == "element":
            element = as_element(value, _type_of(call.x))
            plain[name] = None if element is None else element.item()
        elif value is not None and kind in ("count", "real"):
            plain[name] = min(value, _LARGEST) if kind == "count" else float(value)
    return call._replace(kernel=kernel.replace(**plain)) if plain else call


def _type_of(x: Any) -> DType:
    return views.numpy_type(x.dtype, "x") if isinstance(x, Tensor) else np.asarray(x).dtype


def _plain_duration(value: Any, name: str) -> int | float:
    value = value[()] if type(value) is np.ndarray else value
    is_number = isinstance(value, (numbers.Real, Tensor, *_REALS, *_INTEGERS))
    if not is_number or isinstance(value, bool | np.timedelta64):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    value = int(value) if isinstance(value, (np.integer, *_INTEGERS)) else value
    if isinstance(value, int) and abs(value) <= _LARGEST:
        return value
    # No two integer times are further apart, and a shorter duration keeps its whole part.
    if isinstance(value, int | Fraction) and 2**52 < value < 2**64 and float(value) != value:
        raise ValueError(f"{name} is {value} units of times, which an operator cannot hold exactly")
    return float(value)
