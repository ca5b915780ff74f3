"""What xarray and pandas have in common."""

import operator
from typing import Any

from .. import _durations, _shapes
from .._operations import OPERATIONS
from .._request import Binary, Scan
from .._shapes import shape_of

_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def binary(request: Binary) -> Any:
    """The container's own operator, since it aligns the labels."""
    for option in ("out", "dtype"):
        if getattr(request, option) is not None:
            raise TypeError(
                f"{request.function} cannot take {option} with xarray or pandas objects, "
                "which it leaves to their own operators"
            )
    return _OPERATORS[request.function](request.a, request.b)


def refuse_include_initial(request: Scan) -> None:
    if request.include_initial:
        raise ValueError(
            "include_initial cannot be used with xarray or pandas objects: "
            "the start value would have no label"
        )


def with_default_times(request: Scan, labels: Any) -> Scan:
    """Beside a duration of time, the labels along the axis serve. They may be None."""
    request = _durations.with_text_parsed(request)
    duration = OPERATIONS[request.function].duration(request)
    if request.times is not None or labels is None or not _durations.is_time_span(duration):
        return request
    labels = labels.to_timestamp() if hasattr(labels, "to_timestamp") else labels  # periods
    if labels.dtype.kind in "biufc":
        name = OPERATIONS[request.function].record.duration
        raise TypeError(
            f"{name} is a duration of time, but the index has {labels.dtype}; pass times"
        )
    return request._replace(times=labels)


def check_unlabelled(operand: Any, name: str, shape: _shapes.Shape) -> None:
    if not _shapes.broadcasts_to(shape_of(operand), shape):
        raise ValueError(
            f"{name} has no labels, so its shape {shape_of(operand)} must broadcast to {shape}"
        )
