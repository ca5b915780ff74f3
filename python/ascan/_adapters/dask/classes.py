"""Dask's two array classes. The rest of the adapter knows only the one that holds a graph.

The other holds an expression, and is what `dask.array` makes where it plans its queries.
"""

from collections import UserDict
from collections.abc import Callable
from typing import Any

import dask.array as da
from dask.array.core import Array as Lazy
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph

from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Parts, each_result


class _NamedGraph(UserDict[Any, Any]):
    """Spares Dask the hashing of every task."""

    name: str

    def __dask_tokenize__(self) -> str:
        return self.name


def for_both_classes(adapter: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        planned: list[Any] = []

        def convert(value: Any) -> Any:
            if isinstance(value, Frame | Reduction | Arithmetic):
                return type(value)(*map(convert, value))
            if type(value) in (tuple, Parts):
                return type(value)(map(convert, value))
            if isinstance(value, Lazy) or not isinstance(value, da.Array):
                return value
            planned.append(value)
            return with_graph(value)

        result = adapter(*(convert(tuple(one) if type(one) is list else one) for one in arguments))
        if not planned:
            return result
        return each_result(lambda one: _with_expression(one, planned[0]), result)

    return run


def with_graph(planned: Any) -> Any:
    if isinstance(planned, Lazy):
        return planned
    array = planned.optimize()
    name = next(flatten(array.__dask_keys__()))[0]  # type: ignore[no-untyped-call]
    graph = HighLevelGraph.from_collections(name, array.__dask_graph__())
    return Lazy(graph, name, array.chunks, meta=array._meta)  # type: ignore[no-untyped-call]


def _with_expression(array: Any, model: Any) -> Any:
    rebuild, _ = model.__dask_postpersist__()
    graph = _NamedGraph(array.__dask_graph__())
    graph.name = array.name
    keys = list(flatten(array.__dask_keys__()))  # type: ignore[no-untyped-call]
    return rebuild(graph, array._meta, array.chunks, keys, array.name)
