"""Calls on a Dask frame that stay within each partition."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dask.task_spec import DataNode, Task

from ...._ops.calls import Arithmetic, Reduction
from ...._ops.kernel import Frame, Inputs, Kernel, Parts
from ... import labelled
from ...pandas import frames as eager
from .expressions import Query, Slot, Table


def by_partition(query: Query, function: Callable[..., Any], *arguments: Any) -> Any:
    return query.result(partial(_build_each, function, arguments), function, *arguments)


def _build_each(function: Any, arguments: Inputs, name: str, tables: list[Table]) -> Any:
    def given(value: Any, i: int) -> Any:
        if type(value) is not Slot:
            return DataNode(None, value)
        table = tables[value.position]
        return table.partition(min(i, table.length - 1))

    meta = function(*(tables[one.position].meta if type(one) is Slot else one for one in arguments))
    rows = range(tables[0].length)
    return meta, [Task(None, function, *(given(one, i) for one in arguments)) for i in rows], {}


def scan_across(kernel: Kernel, place: int | None, has_parts: bool, *arguments: Any) -> Any:
    """The arguments are the frame's fields, the inputs, and the parts of `initial`."""
    first, end = len(Frame._fields), len(Frame._fields) + len(kernel.operation.inputs)
    initial = Parts(arguments[end:]) if has_parts else arguments[end]
    frame = Frame(*arguments[:first])._replace(initial=initial)
    inputs = arguments[first:end]
    if kernel.total:
        return picked(eager.total(kernel, inputs, frame, None), place)
    return picked(eager.scan(kernel, inputs, frame, None, None), place)


def picked(results: Any, place: int | None) -> Any:
    return results if place is None else results[place]


def reduce_across(call: Reduction, x: Any) -> Any:
    return eager.reduce(call._replace(x=x))


def operate(*fields: Any) -> Any:
    return labelled.arithmetic(Arithmetic(*fields))
