"""What a value says of itself. ascan asks this, and not which library it comes from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np


def attribute(value: Any, name: str) -> Any:
    """None if there is none. A column, a coordinate or metadata of that name does not count."""
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return None


def offers(value: Any, *methods: str) -> bool:
    return any(hasattr(type(value), method) for method in methods)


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


def unit_of(value: Any) -> Any:
    """Its physical unit, or that of the array which it wraps. None for plain numbers."""
    unit = stated_unit(value)
    return None if unit is None or is_one(unit) else unit


def stated_unit(value: Any) -> Any:
    """Likewise, but it may be the unit of plain numbers."""
    for name in ("unit", "units"):
        unit = attribute(value, name)
        # A time's resolution, or a note in a file, is only text.
        if unit is not None and not isinstance(unit, str):
            return unit
    if dims_of(value) is not None or isinstance(value, np.ma.MaskedArray):
        return stated_unit(attribute(value, "data"))
    chunk = attribute(value, "_meta")
    return None if chunk is None else stated_unit(chunk)


def is_one(unit: Any) -> bool:
    try:
        return bool(unit * unit == unit)
    except Exception:  # each library has its own, such as for a logarithmic unit
        return False


def is_ratio(unit: Any) -> bool:
    """Whether a unit is a number, as a percent is, so that plain numbers differ from it."""
    try:
        return float(1 * unit) != 1
    except Exception:
        return False


def are_alike(a: Any, b: Any) -> bool:
    """Whether numbers in these two units can be added as they are."""
    tests: tuple[Callable[[], Any], ...] = (
        lambda: str(a) == str(b) or a == b,
        lambda: 1 * a == 1 * b and 2 * a == 2 * b,
        # A temperature, and a difference of two.
        lambda: unit_of(1 * a - 1 * a) == b or unit_of(1 * b - 1 * b) == a,
    )
    for test in tests:
        with suppress(Exception):
            if test():
                return True
    return False
