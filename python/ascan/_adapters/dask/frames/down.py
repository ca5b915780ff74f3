"""Calls down the rows of a Dask frame, built from the graphs of Dask arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask.array.core import Array as Lazy
from dask.task_spec import Task, TaskRef

from ...._base.shapes import shape_of
from ...._inputs.arrays import as_array
from ...._inputs.names import with_names_resolved
from ...._ops.calls import Reduction
from ...._ops.kernel import Frame, Inputs, Kernel, each_part
from ...._ops.registry import REDUCTIONS
from ...pandas import frames as eager
from ...pandas.columns import (
    check_fill,
    goes_alone,
    to_array,
    to_frame,
    to_presence,
    to_series,
    types_of,
)
from ...pandas.totals import with_runs_labelled
from .. import reduce as reduce_array
from .. import scan as scan_arrays
from ..partitions import READERS, as_chunks
from . import fills
from .across import picked
from .expressions import Slot, Table
from .slots import is_labelled


def build_scan(
    kernel: Kernel,
    inputs: Inputs,
    frame: Frame,
    passed: list[Any],
    place: int | None,
    name: str,
    tables: list[Table],
) -> Any:
    model = tables[0]
    groups, types, results = _scan_groups(kernel, inputs, frame, passed, place, name, tables)
    wrap = partial(_wrap, groups, types)
    outlines = [
        _select(model.meta, group) if _goes_alone(kernel, own) else _zeros(result)
        for group, own, result in zip(groups, types, results, strict=True)
    ]
    tasks = [
        Task(None, wrap, model.partition(i), *(_chunk(one, i) for one in results))
        for i in range(model.length)
    ]
    return wrap(model.meta, *outlines), tasks, _graph(results)


def build_totals(
    kernel: Kernel,
    inputs: Inputs,
    frame: Frame,
    passed: list[Any],
    place: int | None,
    labels: list[Slot],
    name: str,
    tables: list[Table],
) -> Any:
    """`labels` are the Series among the keys, whose labels are checked in each partition."""
    groups, types, results = _scan_groups(kernel, inputs, frame, passed, place, name, tables)
    checks = [_chunks(f"by{k}-{name}", tables, one, "by", _nothing) for k, one in enumerate(labels)]
    wrap = partial(_wrap_totals, groups, types, tables[0].meta, passed, frame.by, frame.offsets)
    chunks = [_chunk(one, 0) for one in results]
    chunks += [_chunk(one, i) for one in checks for i in range(one.npartitions)]
    meta = wrap(*(_zeros(one, one.shape[0]) for one in results))
    meta = meta.iloc[:0] if is_labelled(meta) else meta
    return meta, [Task(None, wrap, *chunks)], _graph([*results, *checks])


def _nothing(partition: Any) -> Any:
    return np.zeros(0)


def _wrap_totals(
    groups: list[Any],
    types: list[Any],
    meta: Any,
    passed: list[Any],
    by: Any,
    offsets: Any,
    *results: Any,
) -> Any:
    """There may be more results than groups of columns, which are only waited for."""
    runs = len(by) if by is not None else 1 if offsets is None else len(offsets) - 1
    model = meta.reset_index(drop=True).reindex(range(runs))
    totals = _wrap(groups, types, model, *results[: len(groups)])
    totals = totals.drop(columns=passed) if passed else totals
    return with_runs_labelled(totals, 0, by, offsets is not None)


def _scan_groups(
    kernel: Kernel,
    inputs: Inputs,
    frame: Frame,
    passed: list[Any],
    place: int | None,
    name: str,
    tables: list[Table],
) -> tuple[list[Any], list[Any], list[Any]]:
    """The groups of columns that go together, their types, and their results as Dask arrays."""
    operation, model = kernel.operation, tables[0]
    unwrap = to_presence if operation.algebra == "count" else to_array
    metas = [tables[one.position].meta if type(one) is Slot else None for one in inputs]
    by = frame.by if type(frame.by) is tuple else (frame.by,)
    keys = [_chunks(f"by{k}-{name}", tables, one, "by") for k, one in enumerate(by)]
    frame = frame._replace(
        by=frame.by if frame.by is None or kernel.total else tuple(keys),
        times=_chunks(f"times-{name}", tables, frame.times, "times"),
    )
    groups, results, types = _column_groups(kernel, model.meta, metas, passed), [], []
    for number, group in enumerate(groups):
        read = partial(_input, f"{number}-{name}", tables, group)
        parts = [_select(one, group) for one in metas[: len(operation.operands)]]
        own = frame._replace(reset=read(frame.reset, "reset", to_array, True))
        own = own._replace(initial=each_part(partial(_initial_of, read, group), frame.initial))
        types.append(types_of(*parts))
        check_fill(kernel, parts[0])
        if _goes_alone(kernel, types[-1]):
            columns = [Task(None, _select, model.partition(i), group) for i in range(model.length)]
            results.append(fills.fill(kernel, f"rows-{number}-{name}", columns, parts[0], own))
            continue
        arrays = [
            read(one, argument, unwrap, operation.mixes_ranks)
            for one, argument in zip(inputs, operation.inputs, strict=True)
        ]
        results.append(picked(scan_arrays(kernel, arrays, own, None, None), place))
    return groups, types, results


def _initial_of(read: Callable[..., Any], group: Any, value: Any) -> Any:
    if type(value) is Slot:
        return read(value, "initial", np.asarray, False)
    return eager.select(value, group) if np.ndim(value) else value


def _goes_alone(kernel: Kernel, types: list[Any]) -> bool:
    """Whether it is a fill or a shift of a column that no array of numbers can hold."""
    selects = kernel.operation.selects
    is_alone = bool(types) and (goes_alone(kernel, types[0]) or (selects and types[0] == "O"))
    if is_alone and selects and kernel.total:
        raise TypeError(f"on Dask, the total of {kernel.name} takes only numbers and times")
    if is_alone and not selects:
        remedy = "cast them to floats" if kernel.operation.is_lag else "pass dtype=float"
        raise TypeError(
            f"{kernel.name} cannot keep decimals exact on Dask; {remedy}, or compute first"
        )
    return is_alone


def _column_groups(kernel: Kernel, model: Any, metas: list[Any], passed: list[Any]) -> list[Any]:
    """The positions of the columns that go together. One that goes alone has a bare position."""
    if model.ndim == 1:
        return [slice(None)]
    frames = [one for one in metas if isinstance(one, pd.DataFrame)]
    if not all(one.columns.equals(model.columns) for one in frames):
        raise ValueError("the columns of an argument disagree with the input's; reindex it")
    is_scanned = np.ones(model.shape[1], bool)
    for label in passed:
        is_scanned[model.columns.get_loc(label)] = False
    groups: list[Any] = []
    for group in eager.groups_of(frames):
        own = [k for k in np.arange(model.shape[1])[group].tolist() if is_scanned[k]]
        is_alone = _goes_alone(kernel, types_of(model.iloc[:, own]))
        groups += own if is_alone else [own] * bool(own)
    return groups


def _select(value: Any, group: Any) -> Any:
    return value.iloc[:, group] if isinstance(value, pd.DataFrame) else value


def _input(
    name: str,
    tables: list[Table],
    group: Any,
    value: Any,
    argument: str,
    unwrap: Callable[[Any], Any],
    runs_down: bool,
) -> Any:
    """A group's part of an argument. With `runs_down`, a 1-D array has an item for each row."""
    rank = 2 if type(group) is list else 1
    if type(value) is Slot:
        read = partial(_unwrap, unwrap, group, rank)
        if argument == "reset":
            read = partial(_then, READERS[argument], read)
        return _chunks(f"{argument}{value.position}-{name}", tables, value, argument, read)
    if isinstance(value, pd.Series):
        value = to_array(value)[None]
    elif not shape_of(value) or tables[0].meta.ndim == 1:
        return value
    elif not isinstance(value, Lazy | np.ma.MaskedArray):
        value = as_array(value, argument)
    if value.ndim == 1 and not runs_down:
        raise ValueError(
            f"{argument} has no labels, so it must be a scalar or have the input's rank; "
            f"say which axis it runs along, as in {argument}[:, None] or {argument}[None, :]"
        )
    value = value[:, None] if value.ndim == 1 else value
    if value.shape[-1] not in (1, tables[0].meta.shape[1]):
        raise ValueError(f"{argument} has shape {value.shape}, which does not suit the columns")
    return value[..., group if value.shape[-1] > 1 else slice(None) if rank == 2 else 0]


def _unwrap(unwrap: Callable[[Any], Any], group: Any, rank: int, partition: Any) -> Any:
    if not np.ndim(partition):
        return np.asarray(partition)
    values = unwrap(_select(partition, group))
    return values[:, None] if values.ndim < rank else values


def _then(second: Callable[[Any], Any], first: Callable[[Any], Any], value: Any) -> Any:
    return second(first(value))


def _chunks(name: str, tables: list[Table], value: Any, argument: str, read: Any = None) -> Any:
    """A slot's Dask array. Any other value stays as it is."""
    if type(value) is not Slot:
        return value
    model, table = tables[0], tables[value.position]
    read = partial(_read, read or READERS[argument], argument, value.label)
    arguments = [(table.partition(i), model.partition(i)) for i in range(table.length)]
    return as_chunks(name, read, read(table.meta, table.meta), arguments)


def _read(read: Callable[[Any], Any], argument: str, label: Any, partition: Any, model: Any) -> Any:
    if np.ndim(partition) and partition is not model and not partition.index.equals(model.index):
        raise ValueError(
            f"the labels of {argument} disagree with the input's in a partition; "
            "give both the same index and divisions"
        )
    return read(partition if label is None else with_names_resolved(label, partition, argument))


def _zeros(array: Any, rows: int = 0) -> Any:
    empty = np.zeros((rows, *array.shape[1:]), array.dtype)
    return np.ma.MaskedArray(empty) if np.ma.isMaskedArray(array._meta) else empty


def _chunk(array: Any, i: int) -> TaskRef:
    return TaskRef((array.name, i, *[0] * (array.ndim - 1)))


def _graph(arrays: list[Any]) -> dict[Any, Any]:
    return {key: task for array in arrays for key, task in array.dask.items()}


def _wrap(groups: list[Any], types: list[Any], model: Any, *results: Any) -> Any:
    pieces = [
        one.reset_index(drop=True)
        if is_labelled(one)
        else (to_series if one.ndim == 1 else to_frame)(one, own)
        for one, own in zip(results, types, strict=True)
    ]
    if model.ndim == 1:
        return eager.label(pieces[0], model.axes, model)
    places = [np.atleast_1d(one) for one in groups]
    rest = np.setdiff1d(np.arange(model.shape[1]), np.concatenate([np.arange(0), *places]))
    if len(rest) or not pieces:
        pieces, places = [*pieces, model.iloc[:, rest].reset_index(drop=True)], [*places, rest]
    return eager.label(eager.join([*map(pd.DataFrame, pieces)], places), model.axes, model)


def build_reduction(call: Reduction, meta: Any, name: str, tables: list[Table]) -> Any:
    model = tables[0].meta
    groups = [slice(None)] if 1 in call.axis else eager.groups_of([model])
    types, results = [types_of(_select(model, group)) for group in groups], []
    for number, (group, own) in enumerate(zip(groups, types, strict=True)):
        if call.axis == (0,):
            _goes_alone(Kernel(REDUCTIONS[call.function], dtype=call.dtype), own)
        read = partial(_unwrap, to_array, group, model.ndim)
        x = _chunks(f"x-{number}-{name}", tables, Slot(0), "x", read)
        results.append(reduce_array(call._replace(x=x, keepdims=True)))
    wrap = partial(_wrap_reduction, call.axis, groups, types, model)
    return meta, [Task(None, wrap, *(_chunk(one, 0) for one in results))], _graph(results)


def _wrap_reduction(
    axes: Any, groups: list[Any], types: list[Any], model: Any, *results: Any
) -> Any:
    pieces = [to_series(one.ravel(), own) for one, own in zip(results, types, strict=True)]
    if len(axes) == model.ndim:
        return pieces[0].iloc[0]
    return eager.label(eager.join(pieces, groups), [model.columns], model)
