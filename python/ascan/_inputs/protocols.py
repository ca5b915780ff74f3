"""Recognises containers by the protocols that they offer, and not by their libraries."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np


def attribute(value: Any, name: str) -> Any:
    """None if there is none. A column, a coordinate or metadata of that name does not count."""
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return None


def offers(value: Any, *methods: str) -> bool:
    return _class_offers(type(value), methods)  # type: ignore[arg-type]


@lru_cache(1024)
def _class_offers(kind: Any, methods: tuple[str, ...]) -> bool:
    return any(hasattr(kind, method) for method in methods)


def is_columnar(value: Any) -> bool:
    """Whether it is a column or a table, of the kind that may hold nulls."""
    has_nulls = offers(value, "__arrow_c_stream__", "__arrow_c_array__", "isna")
    return has_nulls and not offers(value, "dims")


def is_table(value: Any) -> bool:
    return (
        is_columnar(value)
        and len(attribute(value, "shape") or ()) == 2
        and offers(value, "columns")
    )


def is_collection(value: Any) -> bool:
    """Whether it stands for many values, be they at hand or not."""
    return offers(value, "__iter__", "__getitem__", "__array_ufunc__", "shape")


def is_nest(value: Any) -> bool:
    """Whether NumPy reads it item by item, as a list."""
    return isinstance(value, Sequence) and not (
        isinstance(value, str | bytes | bytearray | memoryview | range)
        or offers(value, "__array__", "buffer_info")
    )


def nested_arrays(value: Any, depth: int = 64) -> Iterator[Any]:
    """The arrays and times in a list, at any depth."""
    kinds = {type(item): item for item in value}.values()
    if depth and any(is_nest(item) or _is_array(item) for item in kinds):
        for item in value:
            if is_nest(item):
                yield from nested_arrays(item, depth - 1)
            elif _is_array(item):
                yield item


def _is_array(value: Any) -> bool:
    if isinstance(value, np.generic):
        return value.dtype.kind in "mM"
    return offers(value, "__array__")


def dims_of(value: Any) -> tuple[Any, ...] | None:
    """The names of its dimensions."""
    dims = attribute(value, "dims")
    return dims if isinstance(dims, tuple) else None
