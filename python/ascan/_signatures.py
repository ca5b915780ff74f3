"""Each public scan, by its name."""

from collections.abc import Callable
from typing import Any

from . import _loops, _scans, _weights, _windows
from ._operations import OPERATIONS

SIGNATURES: dict[str, Callable[..., Any]] = {
    name: getattr(module, name)
    for module in (_scans, _loops, _windows, _weights)
    for name in OPERATIONS
    if hasattr(module, name)
}
