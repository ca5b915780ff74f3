"""Scans as Polars' expressions, which are calls of the public functions on its Series."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ..._inputs.datetimes import check_zones
from ..._ops.registry import FUNCTIONS, Operation
from .matching import only_item
from .polars import zone_of

Options = dict[str, Any]

_FRAME = ("initial", "reset", "times")


def on_series(operation: Operation, column: pl.Series, options: Options) -> pl.Series:
    if isinstance(initial := options.get("initial"), pl.Series):
        check_zones(zone_of(initial), zone_of(column), column.dtype)
        options = options | {"initial": only_item(initial) if len(column) else None}
    if operation.step:
        return _run_step(operation, column, dict(options))
    result: pl.Series = FUNCTIONS[operation.name](**{operation.inputs[0]: column}, **options)
    return result


def _run_step(operation: Operation, column: pl.Series, options: Options) -> pl.Series:
    """Several results make a Struct."""
    others = [options.pop(name) for name in operation.inputs[1:]]
    results: pl.Series = operation.step.definition.public(column, *others, **options)
    if not operation.gives_tuple:
        return results
    names = operation.step.results.fields or [f"field_{k}" for k in range(len(results))]
    return pl.DataFrame([*map(pl.Series.alias, results, names)]).to_struct(column.name)


def on_expression(operation: Operation, column: pl.Expr, options: Options) -> pl.Expr:
    by = options.get("by")
    keys = by if isinstance(by, tuple | list) and by and all(map(_is_column, by)) else [by]
    given = [(one, options.get(one)) for one in (*operation.inputs[1:], *_FRAME)]
    given = [pair for pair in (*given, *(("by", one) for one in keys)) if _is_column(pair[1])]
    names = [one for one, _ in given]
    # In a struct, an expression for several columns is several keys, and not several scans.
    inputs = [
        pl.struct(_as_expression(one)) if n == "by" else _as_expression(one) for n, one in given
    ]
    constants = {one: value for one, value in options.items() if one not in names}
    return pl.map_batches([column, *inputs, pl.lit(True)], _Call(operation, names, constants))


def _is_column(value: Any) -> bool:
    return isinstance(value, pl.Expr | pl.Series | str)


def _as_expression(value: Any) -> pl.Expr:
    if isinstance(value, pl.Expr):
        return value
    return pl.col(value) if isinstance(value, str) else pl.lit(value)


def _fields(keys: pl.Series) -> list[pl.Series]:
    if keys.dtype != pl.Struct:
        return [keys]
    return [one for part in keys.struct.unnest() for one in _fields(part)]


@dataclass
class _Call:
    """Polars learns the result's type by a first call on made-up rows.

    The last input tells that call from a real one, in which it is a single True.
    """

    operation: Operation
    names: list[str]  # of the arguments that are inputs after the column
    constants: Options
    trials: dict[tuple[Any, ...], pl.Series] = field(default_factory=dict)  # by the inputs' types

    def __call__(self, batch: Sequence[pl.Series], **_: Any) -> pl.Series:
        *inputs, witness = batch
        if len(witness) == 1 and witness.item():
            options = self._options(inputs[1:]) if self.names else self.constants
            return on_series(self.operation, inputs[0], options)
        types = tuple(one.dtype for one in inputs)
        if types not in self.trials:
            self.trials[types] = self._trial(types)
        return self.trials[types]

    def _options(self, others: list[pl.Series]) -> Options:
        given = list(zip(self.names, others, strict=True))
        keys = [key for name, one in given if name == "by" for key in _fields(one)]
        return self.constants | dict(given) | ({"by": tuple(keys)} if keys else {})

    def _trial(self, types: tuple[Any, ...]) -> pl.Series:
        """The result on no rows."""
        column, *others = (pl.Series(dtype=one) for one in types)
        arrays = ("times", *self.operation.inputs)
        options = {
            name: np.asarray(value)[:0]
            if name in arrays and isinstance(value, np.ndarray | list | tuple) and np.ndim(value)
            else value
            for name, value in (self.constants | dict(zip(self.names, others, strict=True))).items()
            if name not in ("initial", "reset", "offsets", "by")
        }
        # Polars would hide the cause here. The real call raises it again.
        with suppress(TypeError, ValueError):
            return on_series(self.operation, column, options)
        return column
