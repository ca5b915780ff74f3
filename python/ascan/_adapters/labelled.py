"""What xarray and pandas have in common."""

import operator
from typing import Any

from .._base.shapes import Shape, broadcasts_to, shape_of
from .._inputs.clocks import is_time_span, with_text_parsed
from .._ops.calls import Arithmetic
from .._ops.kernel import Frame, Kernel

_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def arithmetic(call: Arithmetic) -> Any:
    """The container's own operator, since it aligns the labels."""
    for option in ("out", "dtype"):
        if getattr(call, option) is not None:
            raise TypeError(
                f"{call.function} cannot take {option} with xarray or pandas objects, "
                "which it leaves to their own operators"
            )
    return _OPERATORS[call.function](call.a, call.b)


def refuse_include_initial(kernel: Kernel) -> None:
    if kernel.include_initial:
        raise ValueError(
            "include_initial cannot be used with xarray or pandas objects: "
            "the start value would have no label"
        )


def with_default_times(kernel: Kernel, frame: Frame, labels: Any) -> tuple[Kernel, Frame]:
    """Beside a duration of time, the labels along the axis serve as times. They may be None."""
    kernel = with_text_parsed(kernel)
    if frame.times is not None or labels is None or not is_time_span(kernel.duration):
        return kernel, frame
    if labels.dtype.kind in "biufc":
        name = kernel.operation.duration
        raise TypeError(
            f"{name} is a duration of time, but the index has {labels.dtype}; pass times"
        )
    return kernel, frame._replace(times=labels)


def check_unlabelled(operand: Any, name: str, shape: Shape) -> None:
    if not broadcasts_to(shape_of(operand), shape):
        raise ValueError(
            f"{name} has no labels, so its shape {shape_of(operand)} must broadcast to {shape}"
        )
