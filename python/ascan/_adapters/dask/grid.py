"""Cuts operands into matching blocks, and collects the tasks of a result."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import dask
import numpy as np
from dask.array.core import Array as Lazy
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

from ... import _core
from ..._base import runtime
from ..._base.shapes import shape_of
from ..._base.types import Array
from . import pacing
from .operands import as_lazy, is_known, meta

Index: TypeAlias = tuple[int, ...]
Chunks: TypeAlias = Sequence[tuple[Any, ...]]  # a size is NaN where it is unknown


class Grid:
    """The blocks of operands that broadcast together. The first to span an axis gives its cuts."""

    def __init__(self, name: str, *operands: Any) -> None:
        self.name = name
        self._leaders = [
            min(operands, key=lambda one: (one.shape[d] == 1, not isinstance(one, Lazy)))
            for d in range(operands[0].ndim)
        ]
        self.chunks = [
            leader.chunks[d] if isinstance(leader, Lazy) else (leader.shape[d],)
            for d, leader in enumerate(self._leaders)
        ]
        self.shape = tuple(map(sum, self.chunks))
        self._is_lone = all(len(sizes) == 1 for sizes in self.chunks)
        self._sources: list[Any] = [one for one in operands if isinstance(one, Lazy)]
        self._tasks: dict[Any, Task] = {}
        self._prerequisites: dict[Any, TaskRef | None] = {}
        self._places: dict[int, list[Any]] = {}

    def indices(self, without: Sequence[int] = ()) -> Iterator[Index]:
        """Each block's index; along the axes in `without`, only the first."""
        counts = (1 if d in without else len(sizes) for d, sizes in enumerate(self.chunks))
        return itertools.product(*map(range, counts))

    def add(self, step: str, index: Index, function: Callable[..., Any], *args: Any) -> TaskRef:
        """Adds a task. Those of the step "" are the result's blocks."""
        key: Any = (f"{step}-{self.name}" if step else self.name, *index)
        self._tasks[key] = Task(key, _run, self._is_lone, function, *args)
        return TaskRef(key)

    def derive(self, step: str, index: Index, function: Callable[..., Any], *args: Any) -> Any:
        """Calls the function now if its arguments are at hand, and else adds a task."""
        if any(isinstance(arg, Task | TaskRef) for arg in args):
            return self.add(step, index, function, *args)
        return function(*args)

    def pace(self, task: TaskRef, prerequisite: TaskRef | None) -> None:
        """Has the task's reads of large stored operands wait for `prerequisite`."""
        self._prerequisites[task.key] = prerequisite

    def result(self, chunks: Chunks, meta: Array) -> Any:
        annotations = dict(dask.get_annotations())  # type: ignore[attr-defined]
        is_large = any(source.nbytes >= pacing.LARGE_BYTES for source in self._sources)
        if is_large and any(one is not None for one in self._prerequisites.values()):
            sources = {source.name: source for source in self._sources}.values()
            self._add_reads(pacing.stored_reads(sources, annotations))
        layer = MaterializedLayer(self._tasks, annotations)
        graph = HighLevelGraph.from_collections(self.name, layer, self._sources)
        return Lazy(graph, self.name, tuple(chunks), meta=meta)  # type: ignore[no-untyped-call]

    def _add_reads(self, reads: dict[Any, Task]) -> None:
        """A chunk that several tasks take is read once, for the first of them."""
        own: dict[Any, Any] = {}
        for key, prerequisite in self._prerequisites.items():
            task = self._tasks[key]
            chunks = sorted((one for one in task.dependencies if one in reads), key=str)
            for chunk in chunks:
                if chunk not in own:
                    read = own[chunk] = (f"read-{self.name}", len(own))
                    self._tasks[read] = Task(read, pacing.after, prerequisite, reads[chunk])
            self._tasks[key] = task.substitute({chunk: own[chunk] for chunk in chunks})

    def places(self, d: int) -> list[Any]:
        """The start and stop of each block along an axis, and the axis's length."""
        if d not in self._places:
            sizes = self.chunks[d]
            if not is_known(*sizes):
                leader = self._leaders[d]
                first = (0,) * leader.ndim
                sizes = tuple(
                    self.add("size", (d, i), np.size, _block(leader, moved(first, d, i)), d)
                    for i in range(len(sizes))
                )
            bounds = self.derive("bounds", (d,), _bounds, *sizes)
            self._places[d] = [
                self.derive("place", (d, i), _place, bounds, i) for i in range(len(sizes))
            ]
        return self._places[d]

    def whole(self, operand: Any) -> Any:
        """All of a 1-D operand, as an argument for a task."""
        if not isinstance(operand, Lazy):
            return operand
        self._sources.append(operand)
        blocks = (_block(operand, (i,)) for i in range(operand.npartitions))
        return self.add("whole", (0,), _concatenate, *blocks)

    def cut(self, operand: Any, argument: str, axes: Sequence[int]) -> Callable[[Index], Any]:
        """The function from a block's index to its piece of an operand that runs along `axes`."""
        if operand is None or not (shape_of(operand) or isinstance(operand, Lazy)):
            return lambda index: operand
        own = operand.chunks if isinstance(operand, Lazy) else [(n,) for n in operand.shape]
        chunks = tuple(self._match(*pair, argument) for pair in zip(own, axes, strict=True))
        if isinstance(operand, Lazy) and not any(operand.shape) and operand.ndim:
            operand = meta(operand.ndim, operand.dtype, operand)  # Dask will not rechunk this
        if not isinstance(operand, Lazy):
            operand = as_lazy(operand, chunks)
        elif changes := {k: new for k, new in enumerate(chunks) if new is not own[k]}:
            operand = operand.rechunk(changes)  # type: ignore[no-untyped-call]
        self._sources.append(operand)

        # Where either side's sizes are unknown, a task has to slice or to check them.
        late = {
            k: self.places(d)
            for k, d in enumerate(axes)
            if operand is not self._leaders[d]
            and operand.shape[k] != 1
            and not is_known(operand.shape[k], self.shape[d])
        }

        def piece(index: Index) -> Any:
            at = tuple(index[d] if len(chunks[k]) > 1 else 0 for k, d in enumerate(axes))
            block: Any = _block(operand, at)
            for k, places in late.items():
                is_whole = len(chunks[k]) == 1
                block = Task(None, _fit, block, k, places[index[axes[k]]], is_whole, argument)
            return block

        return piece

    def _match(self, own: tuple[Any, ...], d: int, argument: str) -> tuple[Any, ...]:
        """The chunks that an operand needs along an axis: `own` itself, if they will do."""
        size, wanted = sum(own), self.chunks[d]
        if not is_known(size):
            if len(own) not in (1, len(wanted)):
                raise ValueError(
                    f"{argument} has chunks of unknown size that do not match the input's; "
                    "call compute_chunk_sizes() on both"
                )
            return own
        if size != 1 and is_known(self.shape[d]) and size != self.shape[d]:
            raise ValueError(f"{argument} has length {size} where the input has {self.shape[d]}")
        new = wanted if size == self.shape[d] else (size,)
        return own if new == own else new


def moved(index: Index, d: int, position: int) -> Index:
    return (*index[:d], position, *index[d + 1 :])


def _block(array: Lazy, index: Index) -> TaskRef:
    return TaskRef((array.name, *index))


def _run(is_lone: bool, function: Callable[..., Any], *args: Any) -> Any:
    # One thread, since Dask has a task for every core. Faults are ignored, since a partial result
    # may overflow where the whole does not.
    with nullcontext() if is_lone else runtime.single_threaded(), np.errstate(all="ignore"):
        return _core.with_default_floats(function, *args)


def _bounds(*sizes: int) -> list[int]:
    return [0, *itertools.accumulate(sizes)]


def _place(bounds: list[int], i: int) -> tuple[int, int, int]:
    return bounds[i], bounds[i + 1], bounds[-1]


def _concatenate(*blocks: Array) -> Array:
    return np.concatenate(blocks)


def _fit(block: Array, d: int, place: tuple[int, int, int], is_whole: bool, argument: str) -> Array:
    start, stop, length = place
    size, wanted = block.shape[d], length if is_whole else stop - start
    if is_whole and size == 1:
        return block
    if size != wanted:
        what = "length" if is_whole else "a chunk of length"
        raise ValueError(f"{argument} has {what} {size} where the input has {wanted}")
    return block[(slice(None),) * d + (slice(start, stop),)] if is_whole else block
