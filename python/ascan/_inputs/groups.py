"""Rows that have equal keys."""

from typing import Any

import numpy as np

from .. import _core
from .._base.types import PLAIN, Array
from .._ops.kernel import Codes, Frame
from .group_keys import as_key_array
from .keys import are_series, combine, number_keys, select
from .protocols import dims_of, offers


class Groups:
    """The groups of equal keys, worked out once for many calls with `by=`.

    Each argument is a 1-D array of keys, and rows are in one group if they agree in all of them.
    Keys are compared by value, and missing ones are equal. `len` counts the groups.

    After a window it keeps 8 more bytes a row for each direction, so that later windows need not
    sort the rows again.

    >>> groups = ascan.Groups(["b", "a", "b", None])
    >>> len(groups), groups.codes.tolist()
    (3, [0, 1, 0, 2])
    >>> ascan.cumsum([1, 2, 3, 4], by=groups)
    array([1, 2, 4, 4])
    """

    __module__ = "ascan"
    __slots__ = ("_codes", "_distinct", "_labelled", "_orders", "_origins")

    _codes: Array
    _distinct: list[Any]  # for each array of keys, those of the groups
    _labelled: list[Any]  # the arguments whose labels an input must share
    _origins: list[tuple[Any, Any]]  # each array's name and pandas' type, or None, for labels
    _orders: Any  # the rows sorted by group, which the first window leaves for later ones

    def __init__(self, *keys: Any) -> None:
        if len(keys) == 1 and type(keys[0]) is tuple:
            (keys,) = keys
        if not keys:
            raise ValueError("by needs at least one array of keys")
        self._codes, self._distinct, self._labelled, self._origins = _read(keys[0])
        for more in keys[1:]:
            self._refine(*_read(more))
        self._orders = _core.new_orders()

    def _refine(
        self, codes: Array, distinct: list[Any], labelled: list[Any], origins: list[Any]
    ) -> None:
        count = len(distinct[0])
        pairs = combine(self._codes, codes, count)
        del self._codes
        self._codes, firsts = _core.factorize(pairs)
        old, new = np.divmod(pairs[firsts], max(count, 1))
        self._distinct = [select(one, old) for one in self._distinct]
        self._distinct += [select(one, new) for one in distinct]
        self._labelled, self._origins = self._labelled + labelled, self._origins + origins

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        return None, {name: getattr(self, name) for name in self.__slots__ if name != "_orders"}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        self._origins = [(None, None)] * len(state[1]["_distinct"])  # an older pickle has none
        for name, value in state[1].items():
            setattr(self, name, value)
        self._orders = _core.new_orders()

    def __len__(self) -> int:
        return len(self._distinct[0])

    @property
    def codes(self) -> Array:
        """Each row's group, numbered from 0 in order of first appearance. It is read-only."""
        codes = self._codes.view()
        codes.flags.writeable = False  # copying or unpickling has made it writable again
        return codes

    @property
    def keys(self) -> tuple[Array, ...]:
        """Each group's key, in the order of the codes: a read-only array for each array of keys.

        An array has the keys' type, or holds objects where that type would lose a null or a digit.
        A missing key is NaN, NaT or None, and zoned times are in UTC.
        """
        return tuple(map(as_key_array, self._distinct))

    def __repr__(self) -> str:
        return f"<ascan.Groups: {len(self._codes)} rows in {len(self)} groups>"


def as_groups(by: Any) -> Groups:
    return by if isinstance(by, Groups) else Groups(by)


def groups_in_memory(frame: Frame, is_lazy: bool) -> Groups | None:
    """Those of a total. If that is lazy, they must give its shape without any computation."""
    by = frame.by[:1] if type(frame.by) is list else frame.by  # which may hold Series
    keys = by if type(by) in (tuple, list) else [by]
    for name, values in (("by", keys), ("offsets", [frame.offsets])):
        if is_lazy and any(map(_is_lazy, values)):
            raise TypeError(
                f"{name} must be in memory for a lazy total, whose length depends on it; "
                "compute it first"
            )
    return None if frame.by is None else as_groups(frame.by)


def _is_lazy(value: Any) -> bool:
    """A DataArray's own data counts, and not its coordinates."""
    return offers(value.data if dims_of(value) else value, "__dask_graph__")


def as_codes(by: Any) -> Codes:
    if type(by) is Codes:
        return by
    groups = as_groups(by)
    return Codes(groups._codes, len(groups), groups._orders, groups._distinct)


def labelled_keys(by: Any) -> list[Any]:
    """The Series and the arrays with named dimensions among the keys."""
    if isinstance(by, Groups):
        return by._labelled
    if type(by) is tuple or are_series(by):
        return [one for keys in by for one in labelled_keys(keys)]
    return [by] if offers(by, "iloc") or dims_of(by) else []


def _read(keys: Any) -> tuple[Array, list[Any], list[Any], list[Any]]:
    if are_series(keys):
        keys = Groups(*keys)
    if isinstance(keys, Groups):
        return keys._codes, keys._distinct, keys._labelled, keys._origins
    codes, distinct = number_keys(keys)
    if type(keys) in PLAIN:
        return codes, [distinct], [], [(None, None)]
    has_name = (offers(keys, "to_frame") or dims_of(keys)) and offers(keys, "name")
    name = keys.name if has_name and keys.name != "" else None
    return (
        codes,
        [distinct],
        labelled_keys(keys),
        [(name, keys.dtype if offers(keys, "isna") else None)],
    )
