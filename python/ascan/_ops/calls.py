"""The arguments of the calls that are no scans, as they pass through the adapters."""

from typing import Any, NamedTuple

ARITHMETIC = ("add", "subtract", "multiply", "divide")


class Reduction(NamedTuple):
    function: str
    x: Any
    axis: Any = None
    dtype: Any = None
    out: Any = None
    keepdims: bool = False
    nan: str = "propagate"


class Arithmetic(NamedTuple):
    function: str
    a: Any
    b: Any
    out: Any = None
    dtype: Any = None
