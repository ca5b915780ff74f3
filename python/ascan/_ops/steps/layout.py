"""A state or a result as words of eight bytes, and back."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._base import shapes
from ..._base.types import WIDE, Array
from ..kernel import Parts

MAX_PARTS = 32
TYPES = {"f": np.dtype(np.float64), "i": np.dtype(np.int64), "b": np.dtype(bool)}
NAMES = {"f": "a float", "i": "an int", "b": "a bool"}


class Layout(NamedTuple):
    """One number, or a tuple of them."""

    kinds: str  # a letter of TYPES for each
    container: Any = None  # the class of a tuple

    @classmethod
    def of_start(cls, start: Any) -> "Layout":
        if not isinstance(start, tuple):
            return cls(_kind_of(start))
        if not 1 <= len(start) <= MAX_PARTS:
            raise TypeError(f"start must have 1 to {MAX_PARTS} parts, but has {len(start)}")
        return cls("".join(map(_kind_of, start)), type(start) if hasattr(start, "_make") else tuple)

    @property
    def fields(self) -> tuple[str, ...] | None:
        return getattr(self.container, "_fields", None)

    def joined(self, parts: Iterable[Any]) -> Any:
        if self.container is None:
            return next(iter(parts))
        return getattr(self.container, "_make", tuple)(parts)

    def as_initial(self, initial: Any) -> Any:
        """Marks the parts of a tuple, which could otherwise pass for an array."""
        if initial is None or self.container is None:
            return initial
        if not isinstance(initial, tuple | list):
            raise TypeError(
                f"initial must be a tuple of {len(self.kinds)}, as start is, "
                f"not {type(initial).__name__}"
            )
        if len(initial) != len(self.kinds):
            raise ValueError(f"initial has {len(initial)} parts, but start has {len(self.kinds)}")
        return Parts(initial)

    def to_words(self, state: Any) -> Array:
        """An int64 array with a plane for each part. The parts may be arrays that broadcast."""
        given = [state] if self.container is None else state
        parts = [_core.widen_initial(p, TYPES[k]) for p, k in zip(given, self.kinds, strict=True)]
        shape = shapes.broadcast(*(one.shape for one in parts))
        if not all(shapes.broadcasts_to(one.shape, shape) for one in parts):
            listed = ", ".join(str(one.shape) for one in parts)
            raise ValueError(f"the parts of initial do not broadcast together: {listed}")
        words = np.empty((len(parts), *shape), np.int64)
        for k, part in enumerate(parts):
            words[k] = part.view(np.int64)
        return words

    def from_words(self, words: Array) -> list[Any]:
        """The parts, from an int64 array that has a plane for each."""
        pairs = zip(words, self.kinds, strict=True)
        return [plane != 0 if kind == "b" else plane.view(TYPES[kind]) for plane, kind in pairs]

    def as_python(self, words: Array) -> Any:
        return self.joined(one.item() for one in self.from_words(words))


def _kind_of(number: Any) -> str:
    if isinstance(number, bool | np.bool_):
        return "b"
    if isinstance(number, int | np.integer) and not isinstance(number, np.timedelta64):
        if not -(2**63) <= int(number) < 2**63:
            raise TypeError(f"start has {number}, which int64 cannot hold")
        return "i"
    is_numpy_float = isinstance(number, np.generic) and WIDE.get(number.dtype) == TYPES["f"]
    if isinstance(number, float) or is_numpy_float:
        return "f"
    raise TypeError(
        f"start must be a float, an int or a bool, or a tuple of them, but has {number!r}"
    )
