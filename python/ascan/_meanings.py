"""What the arguments of a call mean beside their numbers: units, names of dimensions, columns.

ascan works on the numbers alone. Where that gives the right ones, a lost meaning is a warning, and
where it would not, a TypeError.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._operations import OPERATIONS, REDUCTIONS, Gaps, Unit
from ._protocols import (
    are_alike,
    dims_of,
    is_nest,
    is_one,
    is_ratio,
    is_table,
    nested_arrays,
    offers,
    stated_unit,
    unit_of,
)
from ._request import Binary, Request, Scan
from ._types import PLAIN

_ADVICE = "convert with to(), and pass the plain numbers: value or magnitude"


def check(request: Request) -> None:
    arguments = _arguments(request)
    if any(may_mean_more(value) for value in arguments.values()):
        check_units(request)
        _check_names(request, arguments)
        _check_table(request)


def may_mean_more(value: Any) -> bool:
    if type(value) in PLAIN:
        return type(value) is list and not _core.are_plain(value)
    return isinstance(value, np.ndarray | Sequence) or offers(
        value, "unit", "units", "dims", "columns", "_meta"
    )


def _arguments(request: Request) -> dict[str, Any]:
    if isinstance(request, Binary):
        return {"a": request.a, "b": request.b, "out": request.out}
    if not isinstance(request, Scan):
        return {"x": request.x, "out": request.out}
    operation = OPERATIONS[request.function]
    frame = {
        "initial": request.initial,
        "reset": request.reset,
        "by": request.by,
        "times": request.times,
        "out": request.out,
    }
    return operation.operands(request) | operation.settings(request) | frame


def units_in(value: Any) -> list[Any]:
    """A list may hold several. None stands for plain numbers."""
    if value is None:
        return []
    if not may_mean_more(value):
        return [None]
    parts = list(nested_arrays(value)) if is_nest(value) else []
    return [_unit_in_list(part) for part in parts] or [unit_of(value)]


def _unit_in_list(part: Any) -> Any:
    """NumPy reads a 0-d array in a list with float(), which turns 50% into 0.5."""
    unit = unit_of(part)
    is_converted = isinstance(part, np.ndarray) and not part.ndim and is_ratio(unit)
    return None if is_converted else unit


def _suits_any_unit(value: Any) -> bool:
    return _core.are_plain(value) and bool(np.isin(value, [0, np.inf, -np.inf]).all())


def common_unit(units: dict[str, list[Any]]) -> Any:
    """The unit of arguments that are added or compared. Plain numbers are taken to be in it."""
    pairs = [(name, unit) for name, found in units.items() for unit in found]
    first, common = next((pair for pair in pairs if pair[1] is not None), ("", None))
    for name, unit in pairs if common is not None else ():
        if is_ratio(common) if unit is None else not are_alike(unit, common):
            theirs = "none" if unit is None else unit
            raise TypeError(f"{first} has the unit {common}, but {name} has {theirs}; {_ADVICE}")
    return common


def check_units(request: Request) -> None:
    arguments = _arguments(request)
    for flags in ("reset", "by", "times"):
        arguments.pop(flags, None)
    out = arguments.pop("out")
    units = {name: units_in(value) for name, value in arguments.items()}
    if all(unit is None for found in units.values() for unit in found):
        return
    units |= {name: [] for name, value in arguments.items() if _suits_any_unit(value)}
    unit, is_kept = _result_unit(request, units)
    given = stated_unit(out)
    if unit is not None and given is not None and not (is_kept and are_alike(given, unit)):
        raise TypeError(f"out has the unit '{given}', which the result has not; {_ADVICE}")
    if unit is not None and given is None and not is_one(unit):
        _core.warn(f"{request.function} returns plain numbers: the unit {unit} is lost")


def _result_unit(request: Request, units: dict[str, list[Any]]) -> tuple[Any, bool]:
    """A unit, and whether it is the result's. If not, that follows from it."""
    function = request.function
    if isinstance(request, Binary):
        if function in ("add", "subtract"):
            return common_unit(units), True
        return _combined(function, *(common_unit({name: units[name]}) for name in "ab")), True

    operation = (OPERATIONS if isinstance(request, Scan) else REDUCTIONS)[function]
    if operation.gaps is Gaps.COUNTED:
        return None, False
    if operation.record.is_paired:  # each side has its own
        own = [common_unit({name: found}) for name, found in units.items()]
        units = {"x": sorted((one for one in own if one is not None), key=is_ratio)[-1:]}
    elif isinstance(request, Scan):
        for name in operation.own(request, "operand"):
            if (factor := common_unit({name: units.pop(name)})) is not None:
                raise TypeError(f"{name} is a factor, but has the unit {factor}; {_ADVICE}")
    unit = common_unit(units)
    if unit is not None and operation.unit is Unit.CHANGED and is_ratio(unit):
        raise TypeError(f"{function} cannot take the unit {unit}, which is a number; {_ADVICE}")
    return None if operation.unit is Unit.IGNORED else unit, operation.unit is Unit.KEPT


def _combined(function: str, a: Any, b: Any) -> Any:
    if b is None or (a is None and function == "multiply"):
        return a if b is None else b
    try:
        return a * b if function == "multiply" else b**-1 if a is None else a / b
    except Exception as error:  # each library has its own
        raise TypeError(f"{function} cannot take the units {a} and {b}: {error}") from None


def _check_names(request: Request, arguments: dict[str, Any]) -> None:
    """Arrays meet by position, so their names must agree with that."""
    named = {name: dims for name, value in arguments.items() if (dims := dims_of(value))}
    if len(named) < 2:
        return
    if isinstance(request, Scan):
        operands = list(OPERATIONS[request.function].operands(request))
    else:
        operands = ["a", "b"] if isinstance(request, Binary) else ["x"]
    model = max((named[name] for name in operands if name in named), key=len, default=())
    for name, dims in named.items():
        places = _places(request, name, model, len(dims))
        for dim, wanted in zip(reversed(dims), reversed(places), strict=False):
            if dim != wanted and (name in operands or dim in model):
                raise TypeError(
                    f"{name} has the dimensions {dims}, but would be taken for {places}; "
                    "pass DataArrays to match them by name, or plain values to match by position"
                )


def _places(request: Request, name: str, model: tuple[Any, ...], ndim: int) -> tuple[Any, ...]:
    """The dimensions to which an argument is broadcast."""
    if isinstance(request, Binary) or not model:
        return model
    if isinstance(request, Scan):
        axis = _core.scan_axis(request.function, request.axis, len(model))
        axes = tuple(range(len(model))) if axis is None else (axis,)
        if name in ("reset", "by", "times") and ndim == 1:
            return () if axis is None else (model[axis],)
        is_section = name == "initial" or (name == "out" and axis is None)
    else:
        axes = _core.check_axes(request.axis, len(model))
        is_section = name == "out" and not request.keepdims
    return tuple(dim for d, dim in enumerate(model) if not (is_section and d in axes))


def _check_table(request: Request) -> None:
    if isinstance(request, Binary) or request.axis is not None or not is_table(request.x):
        return
    if isinstance(request, Scan):
        _core.scan_axis(request.function, None, 2)  # some scans will not flatten
    if len(request.x.columns) > 1:
        _core.warn(
            f"{request.function} takes all the columns of this table together, unlike a pandas "
            "frame's; pass axis=0 for each column on its own, or to_numpy() to flatten it"
        )
