"""The operators' schemas, which follow from the records, and a call as their arguments.

torch.export saves these. So an argument may only ever be added at the end, with a default.
"""

from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from ... import _core
from ..._ops.calls import ARITHMETIC, Arithmetic, Reduction
from ..._ops.kernel import Frame, Kernel
from ..._ops.registry import OPERATIONS, REDUCTIONS, Operation
from . import views
from .calls import Lifted, Scan

_REQUIRED: Any = ...


class Argument(NamedTuple):
    name: str
    type: str
    default: Any = _REQUIRED

    def __str__(self) -> str:
        default = f'"{self.default}"' if isinstance(self.default, str) else self.default
        return f"{self.type} {self.name}" + ("" if default is _REQUIRED else f"={default}")


_DTYPE, _OUT_DTYPE = (Argument(name, "ScalarType?", None) for name in ("dtype", "out_dtype"))
_OPTIONS = [
    Argument("axis", "int?", None),
    _DTYPE,
    *(Argument(name, "bool", False) for name in ("exclusive", "reverse", "include_initial")),
    *(Argument(name, "Tensor?", None) for name in ("initial", "reset", "offsets")),
    Argument("nan", "str", "propagate"),
    *(Argument(name, "Tensor?", None) for name in ("by", "times")),
]
_PARAMETER_TYPES = {"count": "int?", "real": "float?", "flag": "bool", "choice": "str"}
_PARAMETER_TYPES |= {"integer": "int", "element": "Scalar?"}
# The first windows did not have these parameters, so they come last.
_ADDED = {"closed": "str?", "weights": "float[]?"}


def _of_scan(operation: Operation) -> list[Argument]:
    parameters = [
        Argument(name, "Scalar?" if name == operation.duration else _PARAMETER_TYPES[kind])
        for name, kind in operation.parameters.items()
        if name not in _ADDED
    ]
    return [
        *(Argument(name, "Tensor") for name in operation.positional),
        *(Argument(name, "Tensor?") for name in operation.settings),
        *parameters,
        *(one for one in _OPTIONS if one.name in operation.options),
        _OUT_DTYPE,
        *(Argument(name, _ADDED[name], None) for name in operation.parameters if name in _ADDED),
    ]


_REDUCTION = [
    Argument("x", "Tensor"),
    Argument("axis", "int[]?", None),
    _DTYPE,
    Argument("keepdims", "bool", False),
    _OUT_DTYPE,
]
_ARITHMETIC = [Argument("a", "Tensor"), Argument("b", "Tensor"), _DTYPE, _OUT_DTYPE]
_ARITHMETIC += [Argument(f"{name}_is_number", "bool", False) for name in "ab"]


@cache
def schema_of(name: str) -> list[Argument]:
    if name in ARITHMETIC:
        return _ARITHMETIC
    return _REDUCTION if name in REDUCTIONS else _of_scan(OPERATIONS[name])


def schema_text(name: str) -> str:
    return f"{name}({', '.join(map(str, schema_of(name)))}) -> Tensor"


@cache
def places_of(name: str) -> dict[str, int]:
    return {one.name: place for place, one in enumerate(schema_of(name))}


@cache
def _count_required(name: str) -> int:
    return sum(one.default is _REQUIRED for one in schema_of(name))


def arguments_of(lifted: Lifted) -> list[Any]:
    """Without the last ones that are not given, since PyTorch is slow to convert each."""
    call, out_dtype, numbers = lifted
    if isinstance(call, Scan):
        values = dict(zip(Frame._fields, call.frame, strict=True), **call.kernel.options)
        values.update(zip(call.operation.inputs, call.inputs, strict=True))
        if values.get("weights") is not None:
            values["weights"] = values["weights"].tolist()
    else:
        values = call._asdict() | {f"{name}_is_number": True for name in numbers}
    if isinstance(call, Reduction) and call.axis is not None:
        values["axis"] = _core.check_axes(call.axis, call.x.ndim)
    values["out_dtype"] = out_dtype
    if call.dtype is not None:
        values["dtype"] = views.torch_type(call.dtype, "dtype")
    schema, places = schema_of(call.function), places_of(call.function)
    given = [places[name] for name, one in values.items() if one is not None and name in places]
    count = max(_count_required(call.function), max(given) + 1)
    return [values.get(one.name, one.default) for one in schema[:count]]


def call_of(name: str, arguments: tuple[Any, ...]) -> Lifted:
    """The dispatcher leaves out the last arguments where they have their defaults."""
    values = dict(zip(places_of(name), arguments, strict=False))
    out_dtype = values.pop("out_dtype", None)
    if values.get("dtype") is not None:
        values["dtype"] = views.numpy_type(values["dtype"], "dtype")
    if name in OPERATIONS:
        return Lifted(scan_of(OPERATIONS[name], values), out_dtype)
    if name in REDUCTIONS:
        axis = values.pop("axis", None)
        return Lifted(
            Reduction(name, axis=None if axis is None else tuple(axis), **values), out_dtype
        )
    numbers = tuple(one for one in "ab" if values.pop(f"{one}_is_number", False))
    return Lifted(Arithmetic(name, **values), out_dtype, numbers)


def scan_of(operation: Operation, values: dict[str, Any]) -> Scan:
    """From its arguments by name, which this uses up."""
    inputs = [*map(values.pop, operation.inputs, repeat(None))]
    frame = Frame(*map(values.pop, Frame._fields, repeat(None)))
    if frame.times is not None:
        values["by_time"] = True
    return Scan(Kernel(operation, **values), inputs, frame)
