"""Gives a call to the adapter for its operands, which is imported when its container is first met.

A container with labels may hold another, as a DataArray does a Dask array. Its adapter takes the
labels off, and sends the call here again.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from .. import _arrays
from .._inputs.arrays import with_plain_series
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
    ("dask.dataframe", "DataFrame", "dask.frames"),
    ("dask.dataframe", "Series", "dask.frames"),
    ("pandas", "DataFrame", "pandas.frames"),
    ("pandas", "Series", "pandas.frames"),
    ("xarray", "Variable", "xarray.variables"),
    ("dask.array", "Array", "dask"),
    ("dask.array.core", "Array", "dask"),  # another class, where Dask plans its queries
    ("torch", "Tensor", "torch"),
    ("polars", "DataFrame", "arrow.polars"),
    ("pyarrow", "Table", "arrow.pyarrow"),
    ("pyarrow", "RecordBatch", "arrow.pyarrow"),
    ("polars", "Series", "arrow.polars"),
    ("pyarrow", "ChunkedArray", "arrow.pyarrow"),
    ("pyarrow", "Array", "arrow.pyarrow"),
    ("numpy.ma", "MaskedArray", "masked"),
]


def _precedence(kind: type) -> int:
    for place, (library, container, _) in enumerate(_CONTAINERS):
        if issubclass(kind, getattr(sys.modules.get(library), container, ())):
            return place
    return len(_CONTAINERS)


@cache
def _adapter(*kinds: Any) -> Any:
    place = min(map(_precedence, kinds))
    if place == len(_CONTAINERS):
        return _arrays
    module = import_module(f"{__package__}.{_CONTAINERS[place][2]}")
    return getattr(module, "ADAPTER", module)  # where adapters share a class


def _class_of(out: Any) -> Any:
    return min(map(type, out), key=_precedence) if type(out) is tuple and out else out.__class__


def _refuse_quantities(names: Sequence[str], operands: Inputs, out: Any) -> None:
    for name, value in zip(["out", *names], [out, *operands], strict=False):
        refuse_quantity(value, name)


@cache
def scan_for(operation: Operation, *kinds: Any) -> Callable[..., Any]:
    """The `scan` of the adapter for an `out` and operands of these classes."""
    adapter = _adapter(*kinds)

    def checked(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: Any) -> Any:
        _refuse_quantities(operation.operands, inputs, out)
        return adapter.scan(kernel, inputs, frame, out, state)

    return checked if any(map(may_be_quantity, kinds)) else adapter.scan


def make_kernel(operation: Operation, options: dict[str, Any], inputs: Inputs, out: Any) -> Kernel:
    """From options that may be in a form which only the inputs' adapter knows."""
    _refuse_quantities([*options], [*options.values()], None)
    if operation.duration and is_time_span(options[operation.duration]):
        options = options | {"by_time": True}
    adapter = _adapter(_class_of(out), *map(type, inputs[: len(operation.operands)]))
    options = getattr(adapter, "plain_options", dict)(options)
    return Kernel(operation, **with_plain_series(operation, options))


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    operation = kernel.operation
    kinds = map(type, inputs[: len(operation.operands)])
    return scan_for(operation, _class_of(out), *kinds)(kernel, inputs, frame, out, state)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    """As `scan` with such a kernel, but runs get their labels, and a lone one loses its axis."""
    operands = inputs[: len(kernel.operation.operands)]
    _refuse_quantities(kernel.operation.operands, operands, out)
    return _adapter(_class_of(out), *map(type, operands)).total(kernel, inputs, frame, out)


def reduce(call: Reduction) -> Any:
    _refuse_quantities("x", [call.x], call.out)
    return _adapter(call.x.__class__, call.out.__class__).reduce(call)


def arithmetic(call: Arithmetic) -> Any:
    _refuse_quantities("ab", [call.a, call.b], call.out)
    return _adapter(call.a.__class__, call.b.__class__, call.out.__class__).arithmetic(call)
