"""Gives a call to the adapter for its operands, which is imported when its container is first met.

A container with labels may hold another, as a DataArray does a Dask array. Its adapter takes the
labels off, and sends the call here again.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

from .. import _arrays
from .._inputs.clocks import is_time_span
from .._inputs.quantities import may_be_quantity, refuse_quantity
from .._ops.calls import Arithmetic, Reduction
from .._ops.kernel import Frame, Inputs, Kernel
from .._ops.registry import Operation
from .._state.cursor import State

# The library, its container and the adapter. Among the operands, the earliest of these wins.
_CONTAINERS = [
    ("xarray", "Dataset", "xarray.datasets"),
    ("xarray", "DataArray", "xarray.arrays"),
    ("pandas", "DataFrame", "pandas.frames"),
    ("pandas", "Series", "pandas.frames"),
    ("xarray", "Variable", "xarray.variables"),
    ("dask.array", "Array", "dask"),
    ("dask.array.core", "Array", "dask"),  # another class, where Dask plans its queries
    ("torch", "Tensor", "torch"),
    ("numpy.ma", "MaskedArray", "masked"),
]


class _Kind(NamedTuple):
    precedence: int
    adapter: Any
    may_be_quantity: bool


class _Kinds(dict[type, _Kind]):
    """What follows from each class that has been met."""

    def __missing__(self, kind: type) -> _Kind:
        place, adapter = len(_CONTAINERS), _arrays
        for k, (library, container, name) in enumerate(_CONTAINERS):
            if issubclass(kind, getattr(sys.modules.get(library), container, ())):
                place, adapter = k, import_module(f"{__package__}.{name}")
                break
        return self.setdefault(kind, _Kind(place, adapter, may_be_quantity(kind)))


_KINDS = _Kinds()


def _find_adapter(names: Iterable[str], operands: Iterable[Any], out: Any) -> Any:
    first = _KINDS[type(out)]
    if first.may_be_quantity:
        refuse_quantity(out, "out")
    for name, operand in zip(names, operands):  # noqa: B905, which would double a small call's cost
        kind = _KINDS[type(operand)]
        if kind.may_be_quantity:
            refuse_quantity(operand, name)
        if kind.precedence < first.precedence:
            first = kind
    return first.adapter


def call_scan(
    operation: Operation, inputs: Inputs, frame: dict[str, Any], out: Any, options: dict[str, Any]
) -> Any:
    """From a public function, whose options an adapter may know in forms of its own."""
    adapter = _find_adapter(operation.operands, inputs, out)
    if adapter is not _arrays and len(operation.results) > 1:
        raise TypeError(f"{operation.name} has several results, so it takes only NumPy's arrays")
    for name, value in options.items():
        refuse_quantity(value, name)
    if operation.duration and ("times" in frame or is_time_span(options[operation.duration])):
        options["by_time"] = True
    if options and hasattr(adapter, "plain_options"):
        options = adapter.plain_options(options)
    return adapter.scan(Kernel(operation, **options), inputs, Frame(**frame), out, None)


def scan(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any = None, state: State | None = None
) -> Any:
    adapter = _find_adapter(kernel.operation.operands, inputs, out)
    return adapter.scan(kernel, inputs, frame, out, state)


def reduce(call: Reduction) -> Any:
    return _find_adapter("x", [call.x], call.out).reduce(call)


def arithmetic(call: Arithmetic) -> Any:
    return _find_adapter("ab", [call.a, call.b], call.out).arithmetic(call)
