"""The partitions of a Dask Series or DataFrame as the chunks of an array, of unknown size."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from dask.array.core import Array as Lazy
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from ..._base.types import Array, DType
from ..._inputs import clocks
from ..._inputs.arrays import as_array
from ..._inputs.keys import as_list, number_keys
from ..._inputs.protocols import offers
from ..._ops.kernel import Frame
from .operands import is_known, token


def is_partitioned(value: Any) -> bool:
    return offers(value, "map_partitions") and value.ndim > 0


def split_keys(by: Any) -> Any:
    """A list of Series stands for a tuple of them."""
    return tuple(by) if type(by) is list and by and all(map(is_partitioned, by)) else by


def as_chunks(
    name: str, read: Callable[..., Any], outline: Any, arguments: Sequence[Any], graph: Any = None
) -> Any:
    """`read` makes a chunk from each of `arguments`, and has made `outline` of no rows.

    `graph` has the tasks that the arguments refer to, unless the caller sees to those.
    """
    tasks = dict(graph or {})
    for i, own in enumerate(arguments):
        key = (name, i, *[0] * (outline.ndim - 1))[: outline.ndim + 1]
        tasks[key] = Task(key, _declared, outline.dtype, Task(None, read, *own))
    chunks = ((np.nan,) * len(arguments), *((size,) for size in outline.shape[1:]))
    layers = HighLevelGraph.from_collections(name, tasks)
    return Lazy(layers, name, chunks[: outline.ndim], meta=outline)  # type: ignore[no-untyped-call]


def _declared(dtype: DType, chunk: Any) -> Any:
    """The graph was made for the declared type, so a chunk of another would be cut short."""
    if chunk.dtype == dtype or (chunk.size and dtype.kind == "O"):
        return chunk
    with np.errstate(all="ignore"):
        cast = chunk.astype(dtype)
    if not np.can_cast(chunk.dtype, dtype) and not np.all(np.ma.filled(cast == chunk, True)):
        raise ValueError(
            f"a partition has {chunk.dtype} where its Dask collection declares {dtype}; "
            "correct the meta, or cast it"
        )
    return cast


def _keys(column: Any) -> Array:
    """As objects, keys of any other type than NumPy's can be compared between chunks."""
    if isinstance(getattr(column, "dtype", None), np.dtype):
        return np.asarray(column)
    codes, distinct = number_keys(column)
    return np.fromiter(as_list(distinct), object, len(distinct))[codes]


READERS: dict[str, Callable[[Any], Any]] = {
    "by": _keys,
    "times": clocks.as_times,
    "reset": partial(as_array, name="reset"),
}


def with_columns_as_arrays(frame: Frame, operands: Sequence[Any]) -> Frame:
    """For Dask's columns beside its arrays."""
    counts = [
        len(sizes)
        for one in operands
        if isinstance(one, Lazy)
        for sizes in one.chunks
        if not is_known(*sizes)
    ]

    def convert(value: Any, argument: str) -> Any:
        if not is_partitioned(value):
            return value
        planned, read = value.optimize(), READERS[argument]
        refs = [[TaskRef(key)] for key in planned.__dask_keys__()]
        name = f"{argument}-{token(planned._name)}"
        outline = read(planned._meta)
        # Only an array that may have come from the same frame is taken to be cut alike.
        if len(refs) not in counts:
            name, read, refs = f"whole-{name}", partial(_whole, read), [[ref for (ref,) in refs]]
        return as_chunks(name, read, outline, refs, planned.__dask_graph__())

    by = split_keys(frame.by)
    return frame._replace(
        by=tuple(convert(one, "by") for one in by) if type(by) is tuple else convert(by, "by"),
        times=convert(frame.times, "times"),
        reset=convert(frame.reset, "reset"),
    )


def _whole(read: Callable[[Any], Array], *partitions: Any) -> Array:
    filled = [one for one in partitions if len(one)] or partitions[:1]
    return np.concatenate([*map(read, filled)])
