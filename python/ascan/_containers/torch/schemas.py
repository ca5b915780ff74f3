"""The operators' schemas, which follow from the table, and a call as their arguments.

torch.export saves these. So an argument may only ever be added at the end, with a default.
"""

from typing import Any, NamedTuple

from ... import _core
from ..._operations import OPERATIONS, REDUCTIONS, Operation
from ..._request import Binary, Reduce, Scan
from . import views
from .calls import Call

_REQUIRED: Any = ...


class Argument(NamedTuple):
    name: str
    type: str
    default: Any = _REQUIRED
    field: str = ""  # the request's, if that has another name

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
_OWN_TYPES = {
    "operand": "Tensor",
    "setting": "Tensor?",
    "count": "int?",
    "real": "float?",
    "flag": "bool",
}


def _of_scan(operation: Operation) -> list[Argument]:
    record = operation.record
    own = [
        Argument(name, "Scalar?" if name == record.duration else _OWN_TYPES[kind])
        for name, kind in record.arguments.items()
    ]
    place = 0 if record.is_paired else sum(one.type == "Tensor" for one in own)
    own.insert(place, Argument(record.operand, "Tensor", field="x"))
    return [*own, *(one for one in _OPTIONS if one.name in operation.options), _OUT_DTYPE]


_REDUCTION = [
    Argument("x", "Tensor"),
    Argument("axis", "int[]?", None),
    _DTYPE,
    Argument("keepdims", "bool", False),
    _OUT_DTYPE,
]
_ARITHMETIC = [Argument("a", "Tensor"), Argument("b", "Tensor"), _DTYPE, _OUT_DTYPE]
_ARITHMETIC += [Argument(f"{name}_is_number", "bool", False) for name in "ab"]

SCHEMAS = (
    {name: _of_scan(one) for name, one in OPERATIONS.items() if one.options}
    | dict.fromkeys(REDUCTIONS, _REDUCTION)
    | dict.fromkeys(("add", "subtract", "multiply", "divide"), _ARITHMETIC)
)


def schema_text(name: str) -> str:
    return f"{name}({', '.join(map(str, SCHEMAS[name]))}) -> Tensor"


def arguments_of(call: Call) -> list[Any]:
    request = call.request
    values = request._asdict() | {f"{name}_is_number": name in call.numbers for name in "ab"}
    values |= {
        "out_dtype": call.out_dtype,
        "dtype": None if request.dtype is None else views.torch_type(request.dtype, "dtype"),
    }
    if isinstance(request, Scan):
        values |= zip(OPERATIONS[request.function].record.arguments, request.own, strict=True)
    elif isinstance(request, Reduce) and request.axis is not None:
        values["axis"] = _core.check_axes(request.axis, request.x.ndim)
    return [values[one.field or one.name] for one in SCHEMAS[request.function]]


def call_of(name: str, arguments: tuple[Any, ...]) -> Call:
    """The dispatcher leaves out the last arguments where they have their defaults."""
    values = {
        one.field or one.name: given for one, given in zip(SCHEMAS[name], arguments, strict=False)
    }
    out_dtype = values.pop("out_dtype", None)
    if values.get("dtype") is not None:
        values["dtype"] = views.numpy_type(values["dtype"], "dtype")
    if name in OPERATIONS:
        own = tuple(map(values.pop, OPERATIONS[name].record.arguments))
        return Call(Scan(name, own=own, **values), out_dtype)
    if name in REDUCTIONS:
        axis = values.pop("axis", None)
        return Call(Reduce(name, axis=None if axis is None else tuple(axis), **values), out_dtype)
    numbers = tuple(one for one in "ab" if values.pop(f"{one}_is_number", False))
    return Call(Binary(name, **values), out_dtype, numbers)
