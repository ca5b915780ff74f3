"""The last result of each run, for any scan."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from .._adapters import dispatch
from .._adapters.tracing import is_dynamo_tracing
from .._ops.kernel import Frame, Inputs
from .._ops.registry import FUNCTIONS, OPERATIONS, Operation
from .._ops.steps.step import definition_of
from .._state.disorder import name_key


def total(
    scan: Callable[..., Any],
    *operands: Any,
    axis: int | str | None = None,
    by: Any = None,
    offsets: Any = None,
    **options: Any,
) -> Any:
    """The last result of a scan in each line, group or segment. The others are never written.

    Parameters
    ----------
    scan
        One of ascan's scans or weights, or a function made by `step`.
    operands
        The scan's inputs, such as `x`.
    axis
        The axis to go along. Above rank 1 it is required, except for a frame. Without `by` or
        `offsets` it is removed.
    by
        Keys along the axis. It then gets an entry for each group, in the order of `Groups.codes`.
    offsets
        The bounds of segments along the axis. It then gets an entry for each segment.
    options
        The scan's other options, except `exclusive`, `include_initial` and `out`.

    Examples
    --------
    >>> ascan.total(ascan.cummax, [3, 1, 4, 1], by=["a", "b", "a", "b"])
    array([4, 1])
    """
    options |= {"axis": axis, "by": by, "offsets": offsets}
    if "torch._dynamo" in sys.modules and is_dynamo_tracing():
        from .._adapters.torch import compiled

        return compiled.outside_the_graph(total, (scan, *operands), options)
    for name in ("exclusive", "include_initial", "out"):
        if name in options:
            raise TypeError(f"total has no option {name!r}; take that from the scan itself")
    operation, inputs, options = _bind(scan, operands, options)
    frame = Frame._make(options.pop(name, None) for name in Frame._fields)
    # Nothing binds such a sum to the bits of its scan, so it may be the better one.
    options["compensated"] = operation.algebra == "sum" and by is None
    return run_total(operation, inputs, frame, options)


total.__module__, total.__doc__ = "ascan", inspect.getdoc(total)


def run_total(
    operation: Operation, inputs: Inputs, frame: Frame, options: dict[str, Any], out: Any = None
) -> Any:
    options = options | {"total": True, "by_time": frame.times is not None}
    try:
        return dispatch.total(
            dispatch.make_kernel(operation, options, inputs, out), inputs, frame, out
        )
    except ValueError as error:
        name_key(error, frame.by, inputs[0])
        raise


def _bind(
    scan: Any, operands: Inputs, options: dict[str, Any]
) -> tuple[Operation, Inputs, dict[str, Any]]:
    """The scan's operation, its inputs, and its other arguments with their defaults."""
    if definition := definition_of(scan):
        operation = definition.operation(len(operands))
        inspect.signature(scan).bind(**options)
        initial = definition.layout.as_initial(options.get("initial"))
        return operation, operands, options | {"initial": initial}
    name = getattr(scan, "__name__", "")
    if name not in OPERATIONS or scan is not FUNCTIONS.get(name) or OPERATIONS[name].keeps_tracks:
        raise TypeError(
            f"scan must be one of ascan's scans or weights, or made by step; {scan!r} has no total"
        )
    operation = OPERATIONS[name]
    if len(operands) > len(operation.operands):
        raise TypeError(
            f"total of {name} takes {' and '.join(operation.positional)}, then keywords"
        )
    try:
        bound = inspect.signature(FUNCTIONS[name]).bind(*operands, **options)
    except TypeError as error:
        raise TypeError(f"total of {name}: {error}") from None
    bound.apply_defaults()
    bound.arguments.pop("out", None)
    return operation, [*map(bound.arguments.pop, operation.inputs)], bound.arguments
