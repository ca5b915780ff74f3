"""Calls on a library's columns and tables. Down a table, each column goes in its own type."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _arrays, _core
from ..._base.shapes import shape_of
from ..._base.types import Array
from ..._inputs.arrays import admit, as_array, need_of, need_of_kernel
from ..._inputs.arrow import Exported
from ..._inputs.clocks import with_clock
from ..._inputs.columns import Column, Need, columns_of, numbers_of, stacked, unpack
from ..._inputs.groups import as_codes
from ..._inputs.names import named_columns, with_names_resolved
from ..._inputs.protocols import is_columnar, is_table
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel
from ..._ops.registry import REDUCTIONS
from ..._state.cursor import State, clock_type
from .. import masked
from . import columns, decimals
from .columns import as_column, as_masked, from_masked


class Library(ABC):
    """An adapter. A library only has to say how its containers are made."""

    containers: tuple[type, ...]

    @abstractmethod
    def column(self, model: Any, data: Exported) -> Any:
        """A column of the same kind as `model`, or as the columns of that table."""

    @abstractmethod
    def table(self, model: Any, columns: list[Any]) -> Any:
        """One with the names of `model`."""

    @abstractmethod
    def names(self, table: Any) -> list[str]: ...

    @abstractmethod
    def take(self, column: Any, rows: Array) -> Any: ...

    @abstractmethod
    def operate(self, function: str, a: Any, b: Any) -> Any:
        """The library's own arithmetic."""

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
        if not is_table(model):
            kernel = self.with_duration(kernel, frame.times)
            if len(operands) > 1 and max(map(len, map(shape_of, operands))) > 1:
                return _arrays.scan(kernel, inputs, frame, None, state)  # a column cannot hold it
            return self._scan_column(kernel, inputs, frame, state, model)

        axis = 0 if frame.axis is None else _core.check_axis(frame.axis, 2)
        names = self.names(model)
        passed = {*named_columns(frame.by, model, "by", axis), *(state.passed if state else ())}
        passed.update(named_columns(frame.times, model, "times", axis))
        chosen = [k for k, name in enumerate(names) if name not in passed]
        kernel, frame = self._shared(kernel, frame._replace(axis=axis), model, state)
        arguments = [*inputs, frame.reset, frame.initial]
        argument_names = [*kernel.operation.inputs, "reset", "initial"]
        results = columns_of(model)
        if axis or state or not chosen:
            need = need_of_kernel(kernel)
            *wholes, reset, initial = (
                self._whole(one, name, model, chosen, need)
                for name, one in zip(argument_names, arguments, strict=True)
            )
            frame = frame._replace(reset=reset, initial=initial)
            if axis and kernel.include_initial:
                raise ValueError("include_initial across a table would need a column with no name")
            scanned = self._split(columns.run(kernel, wholes, frame, state), model)
        else:
            across = ("initial", *kernel.operation.settings)
            parts = [
                self._parts(one, name, model, chosen, name in across)
                for name, one in zip(argument_names, arguments, strict=True)
            ]
            scanned = [
                self._scan_column(
                    kernel, own, Frame(0, initial, reset, *frame[3:]), None, results[k]
                )
                for k, *own, reset, initial in zip(chosen, *parts, strict=True)
            ]
        for k, column in zip(chosen, scanned, strict=True):
            results[k] = column
        return self.table(model, results)

    def reduce(self, call: Reduction) -> Any:
        x = self._model([call.x], call.out)
        call = call._replace(dtype=self._plain_type(call.dtype))
        axes = _core.check_axes(0 if call.axis is None else call.axis, 1 + is_table(x))
        call = call._replace(axis=axes)
        if is_table(x) and 1 not in axes:
            totals = [_total(call._replace(x=one)) for one in columns_of(x)]
            return self.table(x, [self.column(x, Exported(one)) for one in totals])
        if is_table(x):
            call = call._replace(x=stacked(columns_of(x), "x", need_of(call.dtype), len(x)))
        total = _total(call)
        if call.keepdims or 0 not in axes:
            return self.column(x, Exported(total))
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
        own = columns_of(model)
        a, b = (
            self._parts(getattr(call, name), name, model, range(len(own)), True) for name in "ab"
        )
        terms = zip(a, b, own, strict=True)
        return self.table(
            model, [self._combine(call._replace(a=p, b=q), one) for p, q, one in terms]
        )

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

    def _scan_column(
        self, kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, model: Any
    ) -> Any:
        result = columns.scan(kernel, inputs, frame, state)
        if isinstance(result, Column):
            return self.column(model, Exported(result))
        return self.take(inputs[0], result)

    def _shared(
        self, kernel: Kernel, frame: Frame, table: Any, state: State | None
    ) -> tuple[Kernel, Frame]:
        """Reads the keys and the times once, for all the columns."""
        by = with_names_resolved(frame.by, table, "by", frame.axis)
        times = with_names_resolved(frame.times, table, "times", frame.axis)
        kernel = self.with_duration(kernel, times)
        frame = frame._replace(by=None if by is None else as_codes(by), times=times)
        return kernel, with_clock(kernel, frame, clock_type(state and state.cursor))

    def _chosen(self, table: Any, name: str, model: Any, chosen: Sequence[int]) -> list[Any]:
        """An argument's columns that go with the chosen ones of the model."""
        own = columns_of(table)
        if table is model:
            return [own[k] for k in chosen]
        names = self.names(model)
        theirs = self.names(table) if isinstance(table, self.containers) else list(table.columns)
        if theirs == names:
            return [own[k] for k in chosen]
        if theirs == [names[k] for k in chosen]:
            return own
        raise ValueError(f"{name} must have the input's columns {names}, but has {theirs}")

    def _parts(
        self, value: Any, name: str, model: Any, chosen: Sequence[int], goes_across: bool
    ) -> Sequence[Any]:
        """An argument for each of the chosen columns.

        A column goes down the table. So does a 1-D array, unless it `goes_across` as in NumPy.
        """
        if is_table(value):
            own = self._chosen(value, name, model, chosen)
            return [only_item(one) for one in own] if name == "initial" else own
        if is_columnar(value) and name != "initial":
            return [admit(value, name) if name == "reset" else value] * len(chosen)
        if value is None or np.isscalar(value) or not shape_of(value):
            return [value] * len(chosen)
        # As an array, a list would round the integers beside its floats.
        is_list = type(value) in (list, tuple) and all(map(np.isscalar, value))
        if is_list and goes_across:
            value = np.array(value, object)
        array = value if np.ma.isMaskedArray(value) else as_array(value, name)
        if array.ndim == 1 and not goes_across:
            return [array] * len(chosen)
        if array.ndim > 2 or array.shape[-1] not in (1, len(chosen)):
            raise ValueError(
                f"{name} has shape {array.shape}, which does not fit {len(chosen)} columns"
            )
        return [array.T[k % array.shape[-1]] for k in range(len(chosen))]

    def _whole(self, value: Any, name: str, model: Any, chosen: Sequence[int], need: Need) -> Any:
        """An argument for a call on all the chosen columns together."""
        if name in ("reset", "initial"):
            return as_array(value, name)[0] if name == "initial" and is_table(value) else value
        if is_table(value):
            return stacked(self._chosen(value, name, model, chosen), name, need, len(value))
        if not is_columnar(value):
            return value
        values, nulls, format = numbers_of(value, name)
        return Column(values[:, None], None if nulls is None else nulls[:, None], format)

    def _split(self, result: Column, model: Any) -> list[Any]:
        values, nulls, format = result
        return [
            self.column(
                model, Exported(Column(one, None if nulls is None else nulls[:, k], format))
            )
            for k, one in enumerate(values.T)
        ]

    def _combine(self, call: Arithmetic, model: Any) -> Any:
        terms = {"a": call.a, "b": call.b}
        if call.dtype is None and any(
            is_columnar(one) and unpack(one).is_decimal for one in terms.values()
        ):
            return self.operate(call.function, call.a, call.b)
        a, b = map(as_column, terms.values(), terms)
        call = call._replace(a=as_masked(a), b=as_masked(b))
        has_nulls = a.nulls is not None or b.nulls is not None
        result = (masked if has_nulls else _arrays).arithmetic(call)
        format = a.format if a.format.startswith(("ts", "td")) else b.format
        return self.column(model, Exported(from_masked(result, format)))


def only_item(column: Any) -> Any:
    found = unpack(column)
    if len(column) != 1 or found.nulls is not None:
        raise ValueError(f"initial must be one row without nulls, but has {len(column)} rows")
    return (
        decimals.as_number(found, 0)
        if found.is_decimal
        else numbers_of(column, "initial").values[0]
    )


def _total(call: Reduction) -> Column:
    """It skips nulls, and is null where there is nothing else. It is 1-D."""
    found = call.x if type(call.x) is Column else unpack(call.x)
    kernel = Kernel(REDUCTIONS[call.function], dtype=call.dtype)
    if found.is_decimal and decimals.is_exact(kernel) and call.axis:
        return decimals.total(found)
    if type(call.x) is not Column:
        found = numbers_of(call.x, "x", found)
    adapter = _arrays if found.nulls is None else masked
    total = adapter.reduce(call._replace(x=as_masked(found), keepdims=True))
    return from_masked(total.reshape(-1), "")
