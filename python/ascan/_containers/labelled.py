"""What xarray and pandas have in common."""

import operator
from typing import Any

from .._request import Binary, Scan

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


def named_operands(request: Scan) -> dict[str, Any]:
    """The scanned operands by their public names. The one whose labels prevail is first."""
    return {"b": request.x, "a": request.gate} if request.function == "linrec" else {"x": request.x}
