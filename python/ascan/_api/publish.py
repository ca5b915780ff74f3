"""Makes a public function of a declaration: a `def` with a signature, a docstring and no body.

Its name finds its operation, and the names of its parameters give them their roles.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

from .. import _core
from .._adapters import dispatch
from .._adapters.tracing import is_dynamo_tracing
from .._ops.calls import ARITHMETIC, Arithmetic, Reduction
from .._ops.kernel import Frame, Inputs
from .._ops.registry import FUNCTIONS, REDUCTIONS, Operation, find_operation
from .._state.disorder import name_key
from .help import explained
from .totals import run_total

Function = TypeVar("Function", bound=Callable[..., Any])
Keywords: TypeAlias = dict[str, Any]


def published(shared: Mapping[str, str], **own: str) -> Callable[[Function], Function]:
    """The arguments explain the parameters, for `help()`."""

    def publish(declaration: Function) -> Function:
        name, run = declaration.__name__, _dispatcher(declaration)

        def function(*args: Any, **keywords: Any) -> Any:
            # torch.compile cannot follow a call into C.
            if "torch._dynamo" in sys.modules and is_dynamo_tracing():
                from .._adapters.torch import compiled

                return compiled.call(name, args, keywords)
            try:
                return run(args, keywords)
            except ValueError as error:
                name_key(error, keywords.get("by"), args[0] if args else keywords.get("x"))
                raise

        # Tracebacks, profilers and torch.compile's cache all know a function by its code.
        function.__code__ = function.__code__.replace(co_name=name)
        functools.update_wrapper(function, declaration)
        function.__doc__ = explained(declaration, {**shared, **own})
        vars(function)["__signature__"] = inspect.signature(declaration)
        # A pickle then names it where it will stay.
        if declaration.__module__.startswith("ascan."):
            function.__module__ = "ascan"
        FUNCTIONS[name] = function
        return cast(Function, function)

    return publish


def _dispatcher(declaration: Callable[..., Any]) -> Callable[[tuple[Any, ...], Keywords], Any]:
    name, signature = declaration.__name__, inspect.signature(declaration).parameters
    target: object
    adapter_for: Callable[..., Any]
    inputs: tuple[str, ...]
    parameters: tuple[str, ...]
    if name in ARITHMETIC:
        kind, target, adapter_for = "arithmetic", name, _arithmetic_for
        inputs, parameters = ("a", "b"), ()
    elif name in REDUCTIONS:
        kind, target, adapter_for = "reduction", REDUCTIONS[name], _reduce_for
        inputs, parameters = ("x",), ("keepdims",)
    else:
        operation = find_operation(name)
        kind, target, adapter_for = "scan", operation, dispatch.scan_for
        inputs, parameters = operation.inputs, tuple(operation.parameters)
        if odd := {*inputs, *parameters, *operation.options} ^ (signature.keys() - {"out"}):
            raise TypeError(f"the signature and the record of {name} disagree on {sorted(odd)}")
    indices = {one: k for k, one in enumerate(signature)}
    defaults = {n: one.default for n, one in signature.items() if one.default is not one.empty}
    positional = sum(one.kind is one.POSITIONAL_OR_KEYWORD for one in signature.values())
    return _core.dispatcher(
        kind,
        target,
        inputs,
        parameters,
        indices,
        defaults,
        positional,
        declaration,
        adapter_for,
        dispatch.make_kernel,
    )


def _reduce_for(operation: Operation, *_: type) -> Callable[..., Any]:
    def reduce(options: Keywords, inputs: Inputs, frame: Frame, out: Any, _: None) -> Any:
        name, keepdims = operation.reduction or "", bool(options["keepdims"])
        dtype, nan = options.get("dtype"), options.get("nan", "propagate")
        if not isinstance(nan, str) or nan not in ("propagate", "skip"):
            raise ValueError(f"nan must be 'propagate' or 'skip' in {name}, not {nan!r}")
        if frame.by is None and frame.offsets is None:
            return dispatch.reduce(
                Reduction(name, inputs[0], frame.axis, dtype, out, keepdims, nan)
            )
        if keepdims:
            raise ValueError("keepdims cannot be used with by or offsets, which keep the axis")
        if isinstance(frame.axis, tuple):
            if len(frame.axis) != 1:
                raise ValueError(f"with by or offsets, {name} takes one axis, not {frame.axis}")
            frame = frame._replace(axis=frame.axis[0])
        own = {"dtype": dtype, "nan": nan, "compensated": True}
        return run_total(operation, inputs, frame, own, out)

    return reduce


def _arithmetic_for(name: str, *_: type) -> Callable[..., Any]:
    def arithmetic(options: Keywords, inputs: Inputs, frame: Frame, out: Any, _: None) -> Any:
        out = out[0] if type(out) is tuple and len(out) == 1 else out
        return dispatch.arithmetic(
            Arithmetic(name, inputs[0], inputs[1], out, options.get("dtype"))
        )

    return arithmetic
