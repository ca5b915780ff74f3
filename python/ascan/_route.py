"""The two ways from a signature to the core.

A plain call on an ndarray goes straight there, since building a request would cost more than a
small scan. The core sends every other call back to `scan_any`.
"""

from contextlib import suppress
from typing import Any

from . import _containers, _core
from ._arrays.scan import kernel_kind
from ._checks import NAN_POLICIES
from ._request import Scan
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


def _plain_calls(function: str) -> dict[DType, tuple[int, DType, DType]]:
    """For each input type that the function takes: the scan, its element type and its result's."""
    calls = {}
    for given in WIDE:
        with suppress(TypeError):
            element = element_type(function, given)
            result = INTP if function in ARG_SCANS else element
            calls[given] = kernel_kind(function, element), element, result
    return calls


_core.route_scans(
    {function: _plain_calls(function) for function in _core.SCANS if function != "linrec"},
    NAN_POLICIES,
    scan_any,
)
