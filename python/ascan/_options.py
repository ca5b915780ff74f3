"""A stream's options: a request that has no operands yet, not even among its own arguments."""

import copy
import inspect
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from . import _arrays, _core, _durations, _tails
from ._cursor import Cursor
from ._inputs import admit
from ._operations import OPERATIONS
from ._request import Scan
from ._types import BOOL, WIDE, is_integer


def own_options(scan: Callable[..., Any], request: Scan, given: dict[str, Any]) -> tuple[Any, ...]:
    """The values of the options that only this scan has. Any that it lacks is a TypeError."""
    parameters = inspect.signature(scan).parameters
    arguments = OPERATIONS[request.function].record.arguments
    names = [name for name, kind in arguments.items() if kind != "operand"]
    in_use = {
        "dtype": request.dtype is not None,
        "exclusive": request.exclusive,
        "initial": request.initial is not None,
        "nan": not isinstance(request.nan, str) or request.nan != "propagate",
    }
    lacked = [name for name, is_used in in_use.items() if is_used and name not in parameters]
    if lacked := lacked + [name for name in given if name not in names]:
        raise TypeError(f"a Stream of {request.function} has no option {lacked[0]!r}")
    for name, value in given.items():
        if np.ndim(value):
            raise TypeError(f"{name} must be a scalar in a Stream, but has shape {np.shape(value)}")
    if required := [
        n for n in names if n not in given and parameters[n].default is parameters[n].empty
    ]:
        raise TypeError(f"a Stream of {request.function} needs the option {required[0]!r}")
    if given.get("center"):
        raise ValueError("center cannot be used in a Stream, which has not seen the later elements")
    if (duration := OPERATIONS[request.function].record.duration) in given:
        given = given | {duration: _durations.in_plain_form(given[duration], duration)}
    return tuple(copy.deepcopy(given.get(name, parameters[name].default)) for name in names)


def with_operands(options: Scan, x: Any, other: Any) -> Scan:
    kinds = OPERATIONS[options.function].record.arguments.values()
    others = [other for kind in kinds if kind == "operand"]
    return _durations.with_text_parsed(options._replace(x=x, own=(*others, *options.own)))


def check_options(options: Scan) -> None:
    """The types and shapes are not known yet, nor whether there will be times. All else is."""
    operation = OPERATIONS[options.function]
    trial = with_operands(Scan(options.function, None, options.own, nan=options.nan), 0.0, 0.0)
    settings = {name: admit(one, name) for name, one in operation.settings(trial).items()}
    trial, duration = operation.replaced(trial, settings), operation.duration(trial)
    clocks: list[Any] = [None] if duration is None else [None, np.zeros(1)]
    if _durations.is_time_span(duration):
        clocks = [np.zeros(1, getattr(duration, "dtype", "m8[us]"))]
    errors = []
    for times in clocks:
        try:
            _core.check_scan(True, *_durations.with_ticks(trial._replace(times=times)))
            return
        except (TypeError, ValueError) as error:
            errors.append(error)
    raise errors[0]


def running_values(options: Scan, cursor: Cursor, state: Any, is_keyed: bool) -> Any:
    """Unrounded, and with keys one for each. A window's are worked out from its tail."""
    if not OPERATIONS[options.function].record.is_window:
        return cursor.latest(state)
    options = with_operands(options, None, None)._replace(
        exclusive=False, dtype=WIDE[cursor.result]
    )
    rows = _tails.unpack(options._replace(by=is_keyed or None), cursor, state)
    if not prod(cursor.section):
        return np.zeros((len(state),) * is_keyed + cursor.section, WIDE[cursor.result])
    request, way = rows.request(options), -1 if options.reverse else 1
    by = rows.keys[0][::way] if is_keyed else None
    with np.errstate(all="ignore"):
        values = _arrays.scan(request._replace(by=by, lacking=np.zeros(request.x.shape, BOOL)))
    values = values[::way][np.bincount(rows.keys[0]).cumsum() - 1 if is_keyed else -1]
    return values.astype(cursor.result) if is_integer(cursor.result) else values
