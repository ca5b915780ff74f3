"""Dask's Series and DataFrames. Down the rows, the columns of each type go as one Dask array.

Each partition is unwrapped and wrapped as the pandas adapter does it.
"""

from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from .... import _core
from ...._inputs.arrays import as_term
from ...._inputs.groups import groups_in_memory, labelled_keys
from ...._inputs.names import named_columns, with_names_resolved
from ...._ops.calls import Arithmetic, Reduction
from ...._ops.kernel import Frame, Inputs, Kernel, Parts, each_part, parts_of
from ...._state.cursor import State
from ... import labelled
from ...pandas import frames as eager
from ..operands import refuse_out
from ..partitions import is_partitioned, split_keys
from .across import by_partition, operate, reduce_across, scan_across
from .down import build_reduction, build_scan, build_totals
from .expressions import Query, Slot
from .slots import (
    as_series,
    constant,
    has_names,
    is_labelled,
    is_lazy,
    slot,
    slot_of_initial,
    slot_or_column,
)


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    eager.refuse_options(out, kernel.dtype)
    if not kernel.operation.gives_tuple:
        return _scan(kernel, inputs, frame, state, None)
    places = range(kernel.operation.result_count)
    return tuple(_scan(kernel, inputs, frame, state, place) for place in places)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    return scan(kernel, inputs, frame, out, None)


def _scan(
    kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None, place: int | None
) -> Any:
    """Of several results, it gives the one in that place."""
    labelled.refuse_include_initial(kernel)
    if state is not None:
        raise TypeError("a Stream cannot take a Dask Series or DataFrame; scan all of it, lazily")
    inputs = [*map(as_series, inputs)]
    operands = inputs[: len(kernel.operation.operands)]
    model = max(filter(is_partitioned, operands), key=np.ndim)
    if any(isinstance(one, pd.DataFrame) and model.ndim == 1 for one in operands):
        raise TypeError("a pandas frame cannot go beside a Dask Series; pass dd.from_pandas(frame)")
    query, meta = Query(model), model._meta
    axis = _core.check_axis(eager.position_of(frame.axis), model.ndim)
    frame = frame._replace(axis=axis, by=split_keys(frame.by))
    if axis:
        inputs = [slot(query, one, is_cut=np.ndim(one) == 2) for one in inputs]
        reset = slot(query, frame.reset, is_cut=np.ndim(frame.reset) == 2)
        starts = [slot(query, one, is_cut=True) for one in parts_of(frame.initial)]
        across = partial(scan_across, kernel, place, type(frame.initial) is Parts)
        frame = frame._replace(reset=reset, initial=None)
        return by_partition(query, across, *frame, *inputs, *starts)

    passed = named_columns(frame.by, meta) + named_columns(frame.times, meta, "times")
    if kernel.total and with_names_resolved(frame.by, meta) is not frame.by and has_names(frame.by):
        raise TypeError("by must be in memory for a lazy total, whose length depends on it")
    if kernel.by_time:
        kernel, frame = labelled.with_default_times(kernel, frame, model.index)
    inputs = [slot(query, one) for one in inputs]
    frame = frame._replace(
        initial=each_part(partial(slot_of_initial, query), frame.initial),
        reset=slot(query, frame.reset),
        offsets=constant(frame.offsets),
        by=groups_in_memory(frame, True) if kernel.total else slot_or_column(query, frame.by, "by"),
        times=slot_or_column(query, frame.times, "times"),
    )
    build = partial(build_scan, kernel, inputs, frame, passed, place)
    if kernel.total:
        labels = [query.slot(one) for one in labelled_keys(frame.by) if is_labelled(one)]
        build = partial(build_totals, kernel, inputs, frame, passed, place, labels)
    options = kernel.operation.token, place, sorted(kernel.options.items())
    return query.result(build, *options, *inputs, *frame, is_total=kernel.total)


def reduce(call: Reduction) -> Any:
    eager.refuse_options(call.out, None)
    x = as_series(call.x)
    meta, query = eager.reduce(call._replace(x=x._meta)), Query(x)
    given = call.axis if isinstance(call.axis, tuple) else (call.axis,)
    axes = _core.check_axes(tuple(map(eager.position_of, given)), x.ndim)
    call = call._replace(x=None, axis=axes)
    if 0 not in axes:
        return by_partition(query, partial(reduce_across, call), Slot(0))
    return query.result(partial(build_reduction, call, meta), *call, is_total=True)


def arithmetic(call: Arithmetic) -> Any:
    """Dask's operators align labels. What has none for the rows goes to each partition."""
    refuse_out(call.out)
    terms = {"a": as_series(call.a), "b": as_series(call.b)}
    model = next(filter(is_partitioned, terms.values()))
    for name, term in terms.items():
        if is_labelled(term) and term.ndim >= model.ndim:
            terms[name] = dd.from_pandas(term, 1, sort=False)  # type: ignore[no-untyped-call]
        elif is_labelled(term) or not (is_lazy(term) or not np.ndim(term)):
            query, term = Query(model), term if is_labelled(term) else as_term(term, name)
            other = slot(query, term, is_cut=term.ndim == model.ndim)
            pair = (other, Slot(0)) if name == "a" else (Slot(0), other)
            return by_partition(query, operate, call.function, *pair, None, call.dtype)
    return labelled.arithmetic(call._replace(a=terms["a"], b=terms["b"]))
