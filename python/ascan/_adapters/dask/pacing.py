"""Keeps the chunks of a large input from being loaded long before their turn.

Idle workers run whatever is ready, and every chunk is ready from the start. So behind a chain of
tasks that is slower than they are, the whole input would gather in memory. The chain therefore gets
its own copy of the input's tasks, each of which waits until the chain is near.
"""

from collections.abc import Iterable, MutableMapping
from typing import Any

import dask
from dask.task_spec import Alias, Task, TaskRef

# Below this, the input's own tasks serve. Whatever else uses them then shares their results.
LARGE_BYTES = 256 << 20
# How many chunks may be on their way ahead of the chain.
LEAD = 4


def pace(
    name: str,
    tasks: MutableMapping[Any, Any],
    sources: Iterable[Any],
    prerequisites: Iterable[tuple[Any, TaskRef | None]],
) -> None:
    """`prerequisites` has each task that takes chunks, in order, and what those must wait for."""
    graph: dict[Any, Any] = {}
    for source in dask.optimize(*sources):  # type: ignore[attr-defined,no-untyped-call]
        graph.update(source.dask)
    copies: dict[Any, Any] = {}

    def redirected(node: Any) -> Any:
        return node.substitute({key: copies[key] for key in node.dependencies if key in copies})

    for key, prerequisite in prerequisites:
        waiting, found = sorted(tasks[key].dependencies, key=str), []
        while waiting:
            if (needed := waiting.pop()) in copies or needed not in graph:
                continue
            if isinstance(graph[needed], Task | Alias):
                copies[needed] = (f"paced-{name}", len(copies))
                found.append(needed)
                waiting += sorted(graph[needed].dependencies, key=str)
            else:  # data that is already at hand
                tasks[needed] = graph[needed]
        for needed in found:
            node = redirected(graph[needed])
            node = TaskRef(node.target) if isinstance(node, Alias) else node
            tasks[copies[needed]] = Task(copies[needed], _after, prerequisite, node)
        tasks[key] = redirected(tasks[key])


def _after(prerequisite: Any, value: Any) -> Any:
    return value
