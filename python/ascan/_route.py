"""The two ways from a signature to the core.

A plain call on ndarrays goes straight there, since building a request would cost more than a small
job. The core sends every other call back to `scan_any` or `binary_any`. Other containers stay out
of the core until they are unwrapped, since torch.compile cannot follow them through it.
"""

from contextlib import suppress
from typing import Any

from . import _containers, _core
from ._arrays.binary import common_type
from ._arrays.scan import kernel_kind
from ._checks import NAN_POLICIES
from ._request import Binary, Scan
from ._types import ARG_SCANS, INTP, WIDE, DType, element_type


def scan_any(
    function: str,
    x: Any,
    gate: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    exclusive: Any,
    reverse: Any,
    include_initial: Any,
    *options: Any,
) -> Any:
    flags = bool(exclusive), bool(reverse), bool(include_initial)
    return _containers.scan(Scan(function, x, gate, axis, dtype, out, *flags, *options))


def binary_any(function: str, a: Any, b: Any, out: Any, dtype: Any) -> Any:
    if type(out) is tuple and len(out) == 1:
        (out,) = out
    return _containers.binary(Binary(function, a, b, out, dtype))


def _plain_call(function: str, given: DType) -> tuple[Any, ...]:
    """The core's number for the function, its element type and, for a scan, its result's type."""
    if function in _core.BINARIES:
        return _core.BINARIES[function], common_type(function, given, given, None)
    element = element_type(function, given)
    return kernel_kind(function, element), element, INTP if function in ARG_SCANS else element


def _plain_calls(function: str) -> dict[DType, tuple[Any, ...]]:
    calls = {}
    for given in WIDE:
        with suppress(TypeError):
            calls[given] = _plain_call(function, given)
    return calls


_core.set_routes(
    {name: _plain_calls(name) for name in (*_core.SCANS, *_core.BINARIES) if name != "linrec"},
    NAN_POLICIES,
    scan_any,
    binary_any,
)
