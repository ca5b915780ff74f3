"""Keeps the chunks of a large stored array from being read long before their turn.

Idle workers run whatever is ready, and every read is ready from the start. So behind a chain of
tasks that is slower than they are, the whole array would gather in memory. The chain therefore
makes its own reads, each of which waits until the chain is near.

Only reads are treated so. Any other task may be random or costly, or be found by its name, as a
P2P barrier is. So it must run once, as it was given.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from dask.array.chunk import getitem
from dask.array.core import Array as Lazy
from dask.array.core import getter, getter_inline, getter_nofancy
from dask.core import flatten
from dask.task_spec import Alias, DataNode, Task, TaskRef

# Below this, the array's own reads serve. Whatever else uses them then shares their results.
LARGE_BYTES = 256 << 20
# How many chunks may be on their way ahead of the chain.
LEAD = 4

_READS = (getter, getter_inline, getter_nofancy, np.load)
_SELECTIONS = (getitem, np.transpose)
# What `from_array` calls the store itself.
_STORE = "original-"


def stored_reads(arrays: Iterable[Lazy], annotations: dict[str, Any]) -> dict[Any, Task]:
    """For each chunk of those arrays that are stored, a task that needs nothing but the store.

    Their annotations are added to `annotations`, which are for the layer that takes the tasks.
    """
    reads: dict[Any, Task] = {}
    for array in arrays:
        keys = list(flatten(array.__dask_keys__()))  # type: ignore[no-untyped-call]
        graph: dict[Any, Any] = {}
        if all(_add_read(array.dask, key, graph) for key in keys) and _inherit(array, annotations):
            graph = dict(array.__dask_optimize__(graph, keys))  # so a slice reads only its part
            reads.update((key, _inlined(graph, key)) for key in keys)
    return reads


def after(prerequisite: Any, value: Any) -> Any:
    return value


def _add_read(source: Mapping[Any, Any], key: Any, graph: dict[Any, Any]) -> bool:
    """Whether a chunk is read from a store, and then at most sliced, transposed or renamed."""
    node = graph[key] = _as_node(key, source[key])
    function = getattr(node, "func", None)
    if isinstance(node, Alias) or function in _SELECTIONS:
        return all(_add_read(source, one, graph) for one in node.dependencies)
    stores = [one for one in node.dependencies if str(one).startswith(_STORE)]
    if len(stores) < len(node.dependencies) or not (stores or function in _READS):
        return False
    graph.update((one, _as_node(one, source[one])) for one in stores)
    return True


def _as_node(key: Any, value: Any) -> Any:
    """Some of Dask's functions still write a task, or the key that it renames, as a tuple."""
    if isinstance(value, Task | Alias | DataNode):
        return value
    if type(value) is tuple and isinstance(value[0], str):
        return Alias(key, value)
    if type(value) is tuple and value[0] is getitem and type(value[2]) is tuple:
        if all(one is None or isinstance(one, slice) for one in value[2]):
            return Task(key, getitem, TaskRef(value[1]), value[2])
    elif type(value) is tuple and value[0] is np.load and isinstance(value[1], str):
        return Task(key, *value)
    return DataNode(key, value)


def _inherit(array: Lazy, annotations: dict[str, Any]) -> bool:
    """Adds the array's annotations, unless they contradict each other or depend on the keys."""
    merged = dict(annotations)
    for layer in array.dask.layers.values():
        for name, value in (layer.annotations or {}).items():
            if callable(value) or merged.setdefault(name, value) != value:
                return False
    annotations.update(merged)
    return True


def _inlined(graph: Mapping[Any, Any], key: Any) -> Any:
    node = graph[key]
    if isinstance(node, Alias):
        return _inlined(graph, node.target)
    tasks = [one for one in node.dependencies if not isinstance(graph[one], DataNode)]
    return node.substitute({one: _inlined(graph, one) for one in tasks})
