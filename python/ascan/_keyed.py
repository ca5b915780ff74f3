"""The states of groups, from one chunk to the next.

The core's store knows a group by an int64, its token. As a rule an integer key is its own token,
and any other is lent one from a range that is kept for that.
"""

import datetime
import decimal
import math
import numbers
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core, _keys
from ._groups import Groups
from ._times import attoseconds
from ._types import Array

_FIRST_LENT = -(2**63)
_FIRST_OWN = _FIRST_LENT + 2**56
_TIMES = (np.datetime64, np.timedelta64, datetime.date, datetime.timedelta)
# From so many keys on, NumPy's calls cost less than a loop.
_MANY = 32


class Visit(NamedTuple):
    """The groups of one chunk."""

    tokens: Any
    lent: dict[Hashable, tuple[int, Any]]  # to keys that are new


class KeyedStates:
    """Nothing changes it but `save` and `drop`."""

    def __init__(self) -> None:
        self._store: object = None
        self._shape: tuple[int, ...] = ()  # of one group's state
        self._lent: dict[Hashable, tuple[int, Any]] = {}  # a token and a key for each identity
        self._next = _FIRST_LENT

    @classmethod
    def of(cls, keys: Any, states: Array | None) -> "KeyedStates":
        """The reverse of `contents`."""
        keyed = cls()
        if states is not None:
            keyed.save(keyed.visit_keys(keys), states)
        return keyed

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyedStates.of, self.contents()

    def contents(self) -> tuple[Any, Array | None]:
        """The keys and their states. The keys are an array if they are their own tokens."""
        if self._store is None:
            return [], None
        rows = _core.all_rows(self._store)
        keys: Any = rows[:, 0].copy()
        if self._lent:
            by_token = dict(self._lent.values())
            keys = [by_token.get(token, token) for token in keys.tolist()]
        return keys, rows[:, 1:].reshape(len(rows), *self._shape).copy()

    def visit(self, groups: Groups) -> Visit:
        first, *others = groups._distinct
        if others:
            return self.visit_keys(list(zip(*map(_keys.as_list, groups._distinct), strict=True)))
        return self.visit_keys(first)

    def visit_keys(self, keys: Any) -> Visit:
        if len(keys) >= _MANY and _are_own_tokens(keys):
            return Visit(keys.astype(np.int64, copy=False), {})
        tokens = []
        lent: dict[Hashable, tuple[int, Any]] = {}
        for key in _keys.as_list(keys):
            identity = key if type(key) in (int, str) else _identity(key)
            if type(identity) is int and _FIRST_OWN <= identity < 2**63:
                tokens.append(identity)
                continue
            entry = self._lent.get(identity)
            if entry is None:
                entry = lent.setdefault(identity, (self._next + len(lent), _shown(key)))
            tokens.append(entry[0])
        return Visit(tokens, lent)

    def fetch(self, visit: Visit) -> Array | None:
        return None if self._store is None else _core.fetch_rows(self._store, visit.tokens)

    def save(self, visit: Visit, states: Array) -> None:
        if self._store is None:
            self._shape = states.shape[1:]
            self._store = _core.new_store(states.shape[1] * states.shape[2])
        # In this order, an interrupt leaves at worst a token without a state.
        if visit.lent:
            self._next += len(visit.lent)
            self._lent.update(visit.lent)
        _core.put_rows(self._store, visit.tokens, states)

    def drop(self, groups: Groups) -> None:
        if self._store is None:
            return
        _core.remove_rows(self._store, self.visit(groups).tokens)
        if self._lent:
            columns = list(map(_keys.as_list, groups._distinct))
            for key in zip(*columns, strict=True) if len(columns) > 1 else columns[0]:
                self._lent.pop(_identity(key), None)
            if not self._lent:
                self._lent = {}  # a dict keeps its size until it next grows


def _are_own_tokens(keys: Any) -> bool:
    is_integer = type(keys) is np.ndarray and keys.dtype.kind in "iu"
    return is_integer and int(keys.min()) >= _FIRST_OWN and int(keys.max()) < 2**63


def _shown(key: Any) -> Any:
    """None where it is missing."""
    if type(key) is tuple:
        return tuple(map(_shown, key))
    if type(key) in (int, str):
        return key
    box = np.empty((), object)
    box[()] = key
    if _core.missing_objects(box):
        return None
    return key.item() if isinstance(key, np.generic) and not isinstance(key, _TIMES) else key


def _identity(key: Any) -> Any:
    """Equal for equal keys, whatever their types and units."""
    key = _shown(key)
    if type(key) is tuple:
        return tuple(map(_identity, key))
    if isinstance(key, _TIMES):
        return _Time(*attoseconds(key))
    if isinstance(key, numbers.Real | decimal.Decimal):
        with suppress(OverflowError):  # for an infinity
            whole = math.floor(key)
            return int(whole) if whole == key else key
    return key


@dataclass(frozen=True)
class _Time:
    kind: str
    count: int
