"""A node of Dask's query plan, whose tasks are made only once the plan has been optimised.

A finished graph would hold the input's tasks under other names than the rest of the query has for
them, and so would run them twice.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from dask._collections import new_collection
from dask.dataframe.dask_expr._cumulative import CumulativeAggregations
from dask.dataframe.dask_expr._expr import Expr, Literal, _DelayedExpr
from dask.dataframe.dispatch import concat
from dask.task_spec import DataNode, Task, TaskRef

from ..operands import token


class Table(NamedTuple):
    """A Series, a frame or an array in partitions, whose keys are `(name, i)`."""

    name: str
    length: int  # in partitions
    meta: Any

    def partition(self, i: int) -> TaskRef:
        return TaskRef((self.name, i))


class Slot(NamedTuple):
    """Stands for a Table among a call's arguments, or for what `label` names in it."""

    position: int
    label: Any = None


# From a name and the tables: the result's meta, a task for each partition, and what those need.
Build: TypeAlias = Callable[[str, list[Table]], tuple[Any, list[Task], Mapping[Any, Any]]]


class Query:
    """Gathers a call's tables. All are cut as the first, the model, is."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self._operands = [model.expr]

    def slot(self, value: Any) -> Slot:
        if not hasattr(type(value), "expr"):
            self._operands.append(value.copy())
        elif value.expr._name == self.model.expr._name:
            return Slot(0)
        else:
            self._operands.append(value.expr)
        return Slot(len(self._operands) - 1)

    def result(self, build: Build, *arguments: Any, is_total: bool = False) -> Any:
        """`build` runs now too, for its errors. `arguments` are all that it depends on."""
        meta, _, _ = build("outline", _tables("outline", self._operands, {}))
        plan = _Plan(build, meta, token(*arguments), is_total)
        post = Literal(0)  # type: ignore[no-untyped-call]
        return new_collection(Ascan(plan, post, _Fence(post), *self._operands))  # type: ignore[no-untyped-call]


class _Plan:
    def __init__(self, build: Build, meta: Any, token: str, is_total: bool) -> None:
        self.build, self.meta, self.token, self.is_total = build, meta, token, is_total

    def __dask_tokenize__(self) -> str:
        return self.token


class _Fence(_DelayedExpr):
    """Keeps the planner from moving a filter on a scan's result to before the scan's input.

    It does that to Dask's own `cumsum`, which then sees rows that were dropped or not yet sorted.
    It does not if any part of the predicate has a user outside it. Here that part is the scan's
    `post`, and the user is this, since a delayed value counts as outside.
    """

    _meta = None

    @cached_property
    def _name(self) -> str:
        return f"fence-{self.deterministic_token}"

    def _layer(self) -> dict[Any, Any]:
        return {}


class Ascan(CumulativeAggregations):
    """Its base tells Dask that it has the model's rows, so that the two meet without a shuffle."""

    _parameters = ["plan", "post", "fence", "frame"]  # noqa: RUF012

    @cached_property
    def _meta(self) -> Any:
        return self.plan.meta

    @property
    def npartitions(self) -> Any:
        return 1 if self.plan.is_total else self.frame.npartitions

    def _divisions(self) -> Any:
        return (None, None) if self.plan.is_total else self.frame.divisions

    def _simplify_up(self, parent: Any, dependents: Any) -> None:
        return None

    def _lower(self) -> Any:
        """An operand that has other divisions gets the model's, if both are known."""
        others = [_divided_like(self.frame, one) for one in self.operands[4:]]
        is_changed = any(new is not old for new, old in zip(others, self.operands[4:], strict=True))
        return type(self)(*self.operands[:4], *others) if is_changed else None

    def _layer(self) -> dict[Any, Any]:
        layer: dict[Any, Any] = {}
        _, tasks, graph = self.plan.build(self._name, _tables(self._name, self.operands[3:], layer))
        for i, task in enumerate(tasks):
            layer[self._name, i] = task.substitute({}, key=(self._name, i))
        return {**graph, **layer}


def _divided_like(model: Any, other: Any) -> Any:
    if not isinstance(other, Expr) or not (model.known_divisions and other.known_divisions):
        return other
    ours, theirs = model.divisions, other.divisions
    if ours == theirs or (ours[0], ours[-1]) != (theirs[0], theirs[-1]):
        return other
    return new_collection(other).repartition(divisions=ours).expr  # type: ignore[no-untyped-call]


def _tables(name: str, operands: list[Any], layer: dict[Any, Any]) -> list[Table]:
    """Adds the tasks that cut any operand whose partitions are not the model's, by position."""
    model, count = operands[0]._name, operands[0].npartitions

    def add(key: Any, function: Callable[..., Any], *args: Any) -> TaskRef:
        layer[key] = Task(key, function, *args)
        return TaskRef(key)

    def table(position: int, operand: Any) -> Table:
        own = f"operand{position}-{name}"
        if not isinstance(operand, Expr):
            layer[own], meta = DataNode(own, operand), _rows(operand, (0, 0))
        elif operand.npartitions == count or not operand.ndim:
            return Table(operand._name, operand.npartitions, operand._meta)
        else:
            add(own, _joined, *map(TaskRef, operand.__dask_keys__()))  # type: ignore[no-untyped-call]
            meta = operand._meta
        span: Any = (0, 0)
        for i in range(count):
            span = add((f"span-{name}", i), _next_span, span, TaskRef((model, i)))
            add((own, i), _rows, TaskRef(own), span, i == count - 1)
        return Table(own, count, meta)

    return [table(*pair) for pair in enumerate(operands)]


def _joined(*partitions: Any) -> Any:
    return concat(list(partitions))  # type: ignore[no-untyped-call]


def _next_span(span: tuple[int, int], partition: Any) -> tuple[int, int]:
    return span[1], span[1] + len(partition)


def _rows(whole: Any, span: tuple[int, int], is_last: bool = False) -> Any:
    if len(whole) < span[1] or (is_last and len(whole) > span[1]):
        raise ValueError(f"an argument has {len(whole)} rows, which is not the input's number")
    return getattr(whole, "iloc", whole)[slice(*span)]
