"""The decorator for a step of the user's own."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, Protocol, cast

from .._adapters import dispatch
from .._adapters.tracing import is_dynamo_tracing
from .._ops.kernel import Frame
from .._ops.steps.layout import Layout
from .._ops.steps.step import Definition
from .scans import NanPolicy
from .typing import ResultType


class StepFunction(Protocol):
    __name__: str
    __wrapped__: Callable[..., Any]

    def __call__(
        self,
        *operands: Any,
        axis: int | str | None = None,
        dtype: ResultType = None,
        out: Any = None,
        exclusive: bool = False,
        reverse: bool = False,
        include_initial: bool = False,
        initial: Any = None,
        reset: Any = None,
        offsets: Any = None,
        by: Any = None,
        nan: NanPolicy = "propagate",
    ) -> Any: ...


def step(
    start: Any, *, result: Callable[[Any], Any] | None = None, forgets: bool = False
) -> Callable[[Callable[..., Any]], StepFunction]:
    """Makes a scan of a function that takes a state and an element of each operand.

    The function returns the next state. It must be pure, and numba must be able to compile it,
    which happens at the first call. The scan takes the operands and, by keyword, every option of
    `cumsum`. `total` and `Stream` take it too.

    Parameters
    ----------
    start
        The state before a run's first element, and after a reset: a float, an int or a bool, or a
        tuple of up to 32 of them. It fixes their types.
    result
        A function from the state to a number or a tuple of them. By default it is the state.
    forgets
        Says that two different states soon become equal. Parts of one long line may then start
        from a guess, on several threads. The step must end on any guess.

    Examples
    --------
    >>> @ascan.step(start=0.0)
    ... def peak(level, x, decay):
    ...     return max(x, level * decay)
    >>> peak([8.0, 1.0, 3.0, 0.0], 0.5)
    array([8. , 4. , 3. , 1.5])
    """
    if callable(start):
        raise TypeError("step needs start, as in @ascan.step(start=0.0)")
    Layout.of_start(start)
    if result is not None and not callable(result):
        raise TypeError(f"result must be a function of the state, not {result!r}")

    def decorate(function: Callable[..., Any]) -> StepFunction:
        if not callable(function):
            raise TypeError(f"a step must be a function, not {function!r}")
        definition = Definition(function, start, result, bool(forgets))

        def scan(*operands: Any, **options: Any) -> Any:
            if "torch._dynamo" in sys.modules and is_dynamo_tracing():
                from ascan._adapters.torch import compiled

                return compiled.step(scan, operands, options)
            return _call(definition, operands, **options)

        # The attributes of a function that numba has wrapped would hold compiled code.
        functools.update_wrapper(scan, function, updated=())
        vars(scan).update(_definition=definition, __signature__=_SIGNATURE)
        definition.public = scan
        return cast(StepFunction, scan)

    return decorate


step.__module__, step.__doc__ = "ascan", inspect.getdoc(step)


def _call(
    definition: Definition,
    operands: tuple[Any, ...],
    /,
    axis: Any = None,
    out: Any = None,
    initial: Any = None,
    reset: Any = None,
    offsets: Any = None,
    by: Any = None,
    **options: Any,
) -> Any:
    for name in options.keys() - _SIGNATURE.parameters.keys():
        raise TypeError(f"{definition.name}() got an unexpected keyword argument {name!r}")
    out = tuple(out) if isinstance(out, tuple) else out
    kernel = dispatch.make_kernel(definition.operation(len(operands)), options, operands, out)
    frame = Frame(axis, definition.layout.as_initial(initial), reset, offsets, by)
    return dispatch.scan(kernel, operands, frame, out, None)


_SIGNATURE = inspect.Signature(
    [
        one.replace(annotation=one.empty)
        for one in inspect.signature(StepFunction.__call__).parameters.values()
        if one.name != "self"
    ]
)
