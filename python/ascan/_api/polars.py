"""The methods of `.ascan`, which follow from the functions' signatures."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from .._adapters import polars as columns
from .._ops.registry import FUNCTIONS, OPERATIONS
from .help import without_parameters

Options = dict[str, Any]


def register() -> None:
    pl.api.register_series_namespace("ascan")(_namespace(_on_series))
    pl.api.register_expr_namespace("ascan")(_namespace(_on_expression))


def _namespace(evaluate: Callable[[str, Any, Options], Any]) -> type:
    return type(
        "Scans",
        (_Namespace,),
        {name: _method(name, evaluate) for name in FUNCTIONS if name in OPERATIONS},
    )


class _Namespace:
    def __init__(self, column: Any) -> None:
        self._column = column


def _method(name: str, evaluate: Callable[[str, Any, Options], Any]) -> Callable[..., Any]:
    function = FUNCTIONS[name]
    parameters = inspect.signature(function).parameters.values()
    implied = (OPERATIONS[name].inputs[0], "axis", "out")
    own = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    signature = inspect.Signature(own + [one for one in parameters if one.name not in implied])

    def method(*args: Any, **kwargs: Any) -> Any:
        options = signature.bind(*args, **kwargs).arguments
        return evaluate(name, options.pop("self")._column, options)

    vars(method)["__signature__"] = signature
    method.__name__, method.__doc__ = name, without_parameters(function.__doc__ or "", implied)
    return method


def _on_series(name: str, column: pl.Series, options: Options) -> pl.Series:
    return columns.scan(FUNCTIONS[name], OPERATIONS[name], column, options)


def _is_column(value: Any) -> bool:
    return isinstance(value, pl.Expr | pl.Series | str)


def _on_expression(name: str, column: pl.Expr, options: Options) -> pl.Expr:
    own = OPERATIONS[name].inputs[1:]
    by = options.get("by")
    keys = by if isinstance(by, tuple | list) and by and all(map(_is_column, by)) else [by]
    given = [(one, options.get(one)) for one in (*own, "initial", "reset", "times")]
    given = [pair for pair in (*given, *(("by", one) for one in keys)) if _is_column(pair[1])]
    names = [one for one, _ in given]
    inputs = [column] + [
        one if isinstance(one, pl.Expr) else pl.col(one) if isinstance(one, str) else pl.lit(one)
        for _, one in given
    ]
    constants = {one: value for one, value in options.items() if one not in names}
    return _declared(partial(_on_batch, name, names, constants), inputs, [])


def _declared(
    evaluate: Callable[..., pl.Series], inputs: list[pl.Expr], types: list[Any]
) -> pl.Expr:
    """Waits for the inputs' types, one after another. The result has that of a call on no rows."""
    if len(types) == len(inputs):
        dtype = evaluate([pl.Series(dtype=one) for one in types], is_trial=True).dtype
        return pl.map_batches(inputs, partial(evaluate, is_trial=False), dtype)
    place = len(types)
    return inputs[place].pipe_with_dtype(
        lambda one, dtype: _declared(
            evaluate, [*inputs[:place], one, *inputs[place + 1 :]], [*types, dtype]
        )
    )


def _on_batch(
    name: str,
    names: list[str],
    constants: Options,
    batch: list[pl.Series],
    is_trial: bool,
    **_: Any,
) -> pl.Series:
    column, *others = batch
    given = list(zip(names, others, strict=True))
    options = constants | dict(given)
    if "by" in names:
        options["by"] = tuple(one for argument, one in given if argument == "by")
    if is_trial:
        options = columns.without_rows(options, OPERATIONS[name])
    return _on_series(name, column, options)
