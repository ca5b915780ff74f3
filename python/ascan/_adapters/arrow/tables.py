"""Calls on a library's columns and tables. Down a table, each column goes in its own type."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from ... import _arrays, _core
from ..._base.shapes import shape_of
from ..._inputs.arrays import need_of, need_of_kernel
from ..._inputs.clocks import with_clock
from ..._inputs.columns import Column, columns_of, names_of, numbers_of, stacked, unpack
from ..._inputs.fill_values import refusal
from ..._inputs.groups import as_codes
from ..._inputs.names import named_columns, with_names_resolved
from ..._inputs.protocols import is_columnar, is_table
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel, Parts, each_part, each_result, join_results
from ..._ops.registry import REDUCTIONS
from ..._state.cursor import State, clock_type
from .. import masked
from . import columns, decimals
from .columns import Picks, as_column, from_masked
from .matching import Selection


class Library(ABC):
    """An adapter. A library only has to say how its containers are made."""

    containers: tuple[type, ...]

    @abstractmethod
    def column(self, model: Any, result: Column) -> Any:
        """A column of the same kind as `model`, or as the columns of that table."""

    @abstractmethod
    def table(self, model: Any, columns: list[Any]) -> Any:
        """One with the names of `model`."""

    @abstractmethod
    def take(self, column: Any, rows: Column) -> Any:
        """A null among the rows gives a null."""

    @abstractmethod
    def appended(self, column: Any, value: Any) -> Any:
        """With one more row, or None if the column's type cannot hold the value exactly."""

    @abstractmethod
    def operate(self, function: str, a: Any, b: Any) -> Any:
        """The library's own "add" or "subtract", which are exact for decimals."""

    @abstractmethod
    def empty(self, dtype: Any) -> Any:
        """A column without rows, or None if the type is none of the library's."""

    def with_duration(self, kernel: Kernel, times: Any) -> Kernel:
        """With a duration that is spelt in the library's own way made plain."""
        return kernel

    def plain_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return (
            options | {"dtype": self._plain_type(options["dtype"])}
            if "dtype" in options
            else options
        )

    def scan(
        self, kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None
    ) -> Any:
        operands = inputs[: len(kernel.operation.operands)]
        model = self._model(operands, out)
        if is_table(model):
            return self._scan_table(kernel, inputs, frame, state, model)
        if kernel.by_time:
            kernel = self.with_duration(kernel, frame.times)
        if len(operands) > 1 and max(map(len, map(shape_of, operands))) > 1:
            return _arrays.scan(kernel, inputs, frame, None, state)  # a column cannot hold it
        results = columns.scan(kernel, inputs, frame, state)
        return each_result(lambda one: self._wrapped(one, model), results)

    def total(self, kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
        """With one run for each line, a column gives a scalar, as in `reduce`."""

        def shaped(totals: Any) -> Any:
            if not isinstance(totals, self.containers):
                return _arrays.without_lone_run(totals, frame)
            if is_table(model) or frame.by is not None or frame.offsets is not None:
                return totals
            return _as_scalar(totals)

        model = self._model(inputs[: len(kernel.operation.operands)], out)
        return each_result(shaped, self.scan(kernel, inputs, frame, out, None))

    def reduce(self, call: Reduction) -> Any:
        x = self._model([call.x], call.out)
        call = call._replace(dtype=self._plain_type(call.dtype))
        axes = _core.check_axes(0 if call.axis is None else call.axis, 1 + is_table(x))
        call = call._replace(axis=axes)
        if is_table(x) and 1 not in axes:
            totals = [self.column(one, _total(call._replace(x=one))) for one in columns_of(x)]
            return self.table(x, totals)
        if is_table(x):
            call = call._replace(x=stacked(columns_of(x), "x", need_of(call.dtype), len(x)))
        total = _total(call)
        if call.keepdims or 0 not in axes:
            return self.column(x, total)
        if total.nulls is not None:
            return None
        return decimals.as_number(total, 0) if total.is_decimal else total.values[0]

    def arithmetic(self, call: Arithmetic) -> Any:
        model = self._model([call.a, call.b], call.out)
        call = call._replace(dtype=self._plain_type(call.dtype))
        if not is_table(model):
            if max(len(shape_of(call.a)), len(shape_of(call.b))) > 1:
                return _arrays.arithmetic(call)  # a column cannot hold it
            return self._combine(call, model)
        chosen = Selection(model)
        terms = zip(chosen.parts(call.a, "a", True), chosen.parts(call.b, "b", True), strict=True)
        calls = (call._replace(a=a, b=b) for a, b in terms)
        return self.table(model, [*map(self._combine, calls, chosen.columns)])

    def _model(self, operands: Inputs, out: Any) -> Any:
        """The operand that gives the result its container."""
        if out is not None:
            raise TypeError("out cannot be used with Polars or Arrow data; assign the result")
        own = [one for one in operands if isinstance(one, self.containers)]
        return own[0] if len(own) == 1 else max(own, key=is_table)

    def _plain_type(self, dtype: Any) -> Any:
        if (empty := self.empty(dtype)) is None:
            return dtype
        found = unpack(empty)
        if found.values is None or found.is_decimal:
            raise TypeError(f"dtype cannot be {dtype}")
        return found.values.dtype

    def _wrapped(self, result: Column | Picks, model: Any) -> Any:
        return (
            self.column(model, result) if isinstance(result, Column) else self.pick(model, result)
        )

    def pick(self, column: Any, picks: Picks) -> Any:
        rows, vacant, value = picks.rows, picks.vacant, picks.fill_value
        if value is None or vacant is None:
            return self.take(column, Column(rows if vacant is None else rows * ~vacant, vacant))
        plain = value.item() if isinstance(value, np.generic) else value
        if isinstance(plain, int | float) and unpack(column[:0]).format.startswith("d:"):
            plain = Decimal(plain)
        if (longer := self.appended(column, plain)) is None:
            raise refusal(value, getattr(column, "type", None) or column.dtype)
        return self.take(longer, Column(np.where(vacant, len(column), rows)))

    def _scan_table(
        self, kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, table: Any
    ) -> Any:
        axis = 0 if frame.axis is None else _core.check_axis(frame.axis, 2)
        if axis and kernel.include_initial:
            raise ValueError("include_initial across a table would need a column with no name")
        if axis and kernel.total and (frame.by is not None or frame.offsets is not None):
            raise ValueError("totals by group across a table would need columns with no names")
        keys = [*dict.fromkeys(named_columns(frame.by, table, "by", axis))]
        chosen = Selection(table, {*keys, *named_columns(frame.times, table, "times", axis)})
        kernel, frame = self._shared(kernel, frame._replace(axis=axis), table, state)
        if axis or state or not chosen.columns:
            results = _scan_together(kernel, inputs, frame, state, chosen)
        else:
            results = _scan_apart(kernel, inputs, frame, chosen)

        def wrap(own: list[Any]) -> Any:
            scanned = self._as_columns(own, chosen)
            if not kernel.total:
                return self.table(table, chosen.replaced(scanned))
            return scanned[0] if axis else self._with_keys(scanned, chosen, keys, frame.by)

        return join_results(wrap, [*results])

    def _with_keys(self, totals: list[Any], chosen: Selection, keys: list[Any], by: Any) -> Any:
        """The columns that were named as keys come first. One of times is dropped."""
        table, names = chosen.table, [*keys, *chosen.names]
        firsts = _core.factorize(by.codes)[1] if keys else np.arange(0)
        model = table if names == names_of(table) else table.select(names)
        return self.table(
            model, [*(self.take(table[name], Column(firsts)) for name in keys), *totals]
        )

    def _as_columns(self, results: list[Column | Picks], chosen: Selection) -> list[Any]:
        scanned: list[Any] = []
        for result in results:
            if isinstance(result, Column) and result.values.ndim == 2 and not result.is_decimal:
                scanned += self._split(result, chosen.table)
            else:
                scanned.append(self._wrapped(result, chosen.columns[len(scanned)]))
        return scanned

    def _split(self, result: Column, table: Any) -> list[Any]:
        """Columns that lie side by side. Slices of one long column are the quickest to make."""
        values, nulls, format = result
        rows, count = values.shape
        flat = Column(values.ravel("F"), None if nulls is None else nulls.ravel("F"), format)
        whole = self.column(table, flat)
        return [whole.slice(k * rows, rows) for k in range(count)]

    def _shared(
        self, kernel: Kernel, frame: Frame, table: Any, state: State | None
    ) -> tuple[Kernel, Frame]:
        """Reads the keys and the times once, for all the columns."""
        by = with_names_resolved(frame.by, table, "by", frame.axis)
        times = with_names_resolved(frame.times, table, "times", frame.axis)
        kernel = self.with_duration(kernel, times)
        frame = frame._replace(by=None if by is None else as_codes(by), times=times)
        return kernel, with_clock(kernel, frame, clock_type(state))

    def _combine(self, call: Arithmetic, model: Any) -> Any:
        terms = {"a": call.a, "b": call.b}
        # A product or a quotient has more digits, which Polars would round away.
        is_exact = call.dtype is None and call.function in ("add", "subtract")
        if is_exact and any(is_columnar(one) and unpack(one).is_decimal for one in terms.values()):
            own = (
                self.column(model, as_column(np.asanyarray(one), name))
                if shape_of(one) and not is_columnar(one)
                else one
                for name, one in terms.items()
            )
            return self.operate(call.function, *own)
        a, b = map(as_column, terms.values(), terms)
        if a.format[:2] == b.format[:2] == "ts" and (a.zone is None) != (b.zone is None):
            raise TypeError("a and b must both have a time zone, or neither")
        call = call._replace(a=a.as_masked(), b=b.as_masked())
        has_nulls = a.nulls is not None or b.nulls is not None
        result = (masked if has_nulls else _arrays).arithmetic(call)
        format = a.format if a.format.startswith(("ts", "td")) else b.format
        return self.column(model, from_masked(result, format))


def _scan_together(
    kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, chosen: Selection
) -> Iterable[Any]:
    if state and decimals.is_exact(kernel) and any(unpack(c).is_decimal for c in chosen.columns):
        raise columns.refusal_in_a_stream(kernel)
    need = need_of_kernel(kernel)
    named = zip(kernel.operation.inputs, inputs, strict=True)
    wholes = [chosen.whole(one, name, need, kernel.operation.mixes_ranks) for name, one in named]
    initial = each_part(
        lambda one: chosen.parts(one, "initial", True) if is_table(one) else one, frame.initial
    )
    return [columns.run(kernel, wholes, frame._replace(initial=initial), state)]


def _scan_apart(kernel: Kernel, inputs: Inputs, frame: Frame, chosen: Selection) -> Iterable[Any]:
    if len(inputs) == 1 and frame.initial is None and frame.reset is None:
        return columns.scan_each(kernel, chosen.columns, frame)
    named = zip((*kernel.operation.inputs, "reset"), (*inputs, frame.reset), strict=True)
    parts = [chosen.parts(one, name, name in kernel.operation.settings) for name, one in named]
    starts = each_part(lambda one: chosen.parts(one, "initial", True), frame.initial)
    parts.append([*map(Parts, zip(*starts, strict=True))] if type(starts) is Parts else starts)
    return [
        columns.scan(kernel, own, frame._replace(reset=reset, initial=initial), None)
        for *own, reset, initial in zip(*parts, strict=True)
    ]


def _as_scalar(column: Any) -> Any:
    """Its only item. A number or a time is NumPy's."""
    found = unpack(column)
    if found.nulls is not None:
        return None
    if found.values is None:
        return column.to_pylist()[0] if hasattr(column, "to_pylist") else column.item()
    return decimals.as_number(found, 0) if found.is_decimal else found.values[0]


def _total(call: Reduction) -> Column:
    """It skips nulls, and is null where there is nothing else. It is 1-D."""
    found = call.x if type(call.x) is Column else unpack(call.x)
    kernel = Kernel(REDUCTIONS[call.function], dtype=call.dtype)
    if found.is_decimal and decimals.is_exact(kernel) and call.axis:
        return decimals.total(found)
    if type(call.x) is not Column:
        found = numbers_of(call.x, "x", found)
    adapter = _arrays if found.nulls is None else masked
    total = adapter.reduce(call._replace(x=found.as_masked(), keepdims=True))
    return from_masked(total.reshape(-1), "")
