"""The methods of `.ascan`, which follow from the functions' signatures."""

import inspect
from collections.abc import Callable
from typing import Any

import polars as pl

from .._adapters.arrow import expressions
from .._ops.registry import FUNCTIONS, OPERATIONS, Operation
from .._ops.steps.step import definition_of
from .help import without_parameters

Evaluate = Callable[[Operation, Any, dict[str, Any]], Any]


def register() -> None:
    pl.api.register_series_namespace("ascan")(_namespace(expressions.on_series))
    pl.api.register_expr_namespace("ascan")(_namespace(expressions.on_expression))


def _namespace(evaluate: Evaluate) -> type:
    def scan(self: _Namespace, step: Any, /, *operands: Any, **options: Any) -> Any:
        """Runs a step of `ascan.step` on this column and its other operands.

        The options are the step's. Several results make a Struct.
        """
        if (definition := definition_of(step)) is None:
            raise TypeError(f"scan takes a function made by ascan.step, not {step!r}")
        operation = definition.operation(1 + len(operands))
        for name in options.keys() & {"axis", "out", *operation.inputs}:
            raise TypeError(f"scan() got an unexpected keyword argument {name!r}")
        others = dict(zip(operation.inputs[1:], operands, strict=True))
        return evaluate(operation, self._column, others | options)

    methods = {name: _method(name, evaluate) for name in FUNCTIONS if name in OPERATIONS}
    return type("Scans", (_Namespace,), methods | {"scan": scan})


class _Namespace:
    def __init__(self, column: Any) -> None:
        self._column = column


def _method(name: str, evaluate: Evaluate) -> Callable[..., Any]:
    function = FUNCTIONS[name]
    parameters = inspect.signature(function).parameters.values()
    implied = (OPERATIONS[name].inputs[0], "axis", "out")
    own = [one for one in parameters if one.name not in implied]
    signature = inspect.Signature(
        [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY), *own]
    )
    positional = [one.name for one in own if one.kind is one.POSITIONAL_OR_KEYWORD]
    known = {one.name for one in own}
    required = {one.name for one in own if one.default is one.empty}

    def method(self: _Namespace, /, *args: Any, **kwargs: Any) -> Any:
        options = dict(zip(positional, args, strict=False), **kwargs)
        if len(options) != len(args) + len(kwargs) or not required <= options.keys() <= known:
            signature.bind(self, *args, **kwargs)  # which words the error, but is slow
        return evaluate(OPERATIONS[name], self._column, options)

    vars(method)["__signature__"] = signature
    method.__name__, method.__doc__ = name, without_parameters(function.__doc__ or "", implied)
    return method
