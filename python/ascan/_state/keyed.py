"""The states of groups, from one chunk to the next.

A store knows a group by an int64, its token. As a rule an integer key is its own token,
and any other is lent one from a range that is kept for that.
"""

import math
from collections.abc import Hashable
from functools import partial
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.types import Array
from .._inputs.groups import Groups
from .._inputs.key_values import shown, value_of
from .._inputs.keys import as_list

_FIRST_LENT = -(2**63)
_FIRST_OWN = _FIRST_LENT + 2**50
_BEYOND = 2**63
# From so many keys on, NumPy's calls cost less than a loop.
_MANY = 32


# The tokens of one chunk's groups, and those of them that are about to be lent.
Visit: TypeAlias = tuple[Any, dict[Hashable, tuple[int, Any]]]


class _Words:
    """A store of states that all have one shape."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._store = shape, _core.new_store(math.prod(shape))
        self.fetch = partial(_core.fetch_rows, self._store)
        self.put = partial(_core.put_rows, self._store)
        self.remove = partial(_core.remove_rows, self._store)

    def contents(self) -> tuple[Array, Array]:
        rows = _core.all_rows(self._store)
        return rows[:, 0].copy(), rows[:, 1:].reshape(len(rows), *self._shape).copy()


class _Bytes:
    """A store of states of any size: the tails of windows."""

    def __init__(self) -> None:
        self._store: dict[int, bytes] = {}

    def fetch(self, tokens: Any) -> Any:
        return [*map(self._store.get, as_list(tokens), repeat(b""))]

    def put(self, tokens: Any, states: Array) -> None:
        self._store.update(zip(as_list(tokens), states.tolist(), strict=True))

    def remove(self, tokens: Any) -> None:
        for token in as_list(tokens):
            self._store.pop(token, None)
        self._store = self._store or {}  # a dict keeps its size until it next grows

    def contents(self) -> tuple[Array, Array]:
        return np.array([*self._store], np.int64), np.array([*self._store.values()], object)


def _store_for(states: Array) -> _Words | _Bytes:
    return _Bytes() if states.dtype == object else _Words(states.shape[1:])


class KeyedStates:
    """Nothing changes it but `save` and `drop`."""

    def __init__(self) -> None:
        self._store: _Words | _Bytes | None = None
        self._lent: dict[Hashable, tuple[int, Any]] = {}  # a token and a key for each value
        self._next = _FIRST_LENT

    @classmethod
    def of(cls, keys: Any, states: Array | None) -> "KeyedStates":
        """The reverse of `contents`."""
        keyed = cls()
        if states is not None:
            keyed.save(keyed.visit_keys(keys), states)
        return keyed

    def __copy__(self) -> "KeyedStates":
        fork = KeyedStates()
        vars(fork).update(vars(self), _lent=self._lent.copy())
        if self._store is not None:
            tokens, states = self._store.contents()
            fork._store = _store_for(states)
            fork._store.put(tokens, states)
        return fork

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyedStates.of, self.contents()

    def contents(self) -> tuple[Any, Array | None]:
        """The keys and their states. The keys are an array if they are their own tokens."""
        if self._store is None:
            return [], None
        tokens, states = self._store.contents()
        if not self._lent:
            return tokens, states
        by_token = dict(self._lent.values())
        return [by_token.get(token, token) for token in tokens.tolist()], states

    def visit(self, groups: Groups) -> Visit:
        distinct = groups._distinct
        if len(distinct) == 1:
            return self.visit_keys(distinct[0])
        return self.visit_keys(list(zip(*map(as_list, distinct), strict=True)))

    def visit_keys(self, keys: Any) -> Visit:
        lent: dict[Hashable, tuple[int, Any]] = {}
        if len(keys) < _MANY or type(keys) is not np.ndarray or keys.dtype.kind not in "iu":
            tokens: Any = []
            for key in as_list(keys):
                tokens.append(self._token(key, lent))
            return tokens, lent
        tokens = keys.astype(np.int64)
        others = np.flatnonzero(tokens < (0 if keys.dtype.kind == "u" else _FIRST_OWN))
        tokens[others] = [self._token(key, lent) for key in keys[others].tolist()]
        return tokens, lent

    def _token(self, key: Any, lent: dict[Hashable, tuple[int, Any]]) -> int:
        value = key if type(key) is int or type(key) is str else value_of(key)
        if type(value) is int and _FIRST_OWN <= value < _BEYOND:
            return value
        entry = self._lent.get(value)
        return (entry or lent.setdefault(value, (self._next + len(lent), shown(key))))[0]

    def fetch(self, visit: Visit) -> Any:
        return None if self._store is None else self._store.fetch(visit[0])

    def save(self, visit: Visit, states: Array) -> None:
        tokens, lent = visit
        if not len(tokens):
            return
        if self._store is None:
            self._store = _store_for(states)
        # Tokens come first, so that an interrupt leaves at worst a token without a state.
        if lent:
            self._next += len(lent)
            self._lent.update(lent)
        self._store.put(tokens, states)

    def drop(self, groups: Groups) -> None:
        if self._store is None:
            return
        self._store.remove(self.visit(groups)[0])
        if self._lent:
            columns = list(map(as_list, groups._distinct))
            for key in zip(*columns, strict=True) if len(columns) > 1 else columns[0]:
                self._lent.pop(value_of(key), None)
            if not self._lent:
                self._lent = {}  # a dict keeps its size until it next grows
