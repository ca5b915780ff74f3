"""ascan works on numbers alone, so it refuses a value whose physical unit it would drop."""

from functools import cache
from typing import Any

import numpy as np

from .protocols import attribute, dims_of


@cache
def may_be_quantity(kind: Any) -> bool:
    """Whether a value of this class may have a unit, or hold an array that has."""
    names = ("unit", "units", "dims", "_meta")
    is_array = issubclass(kind, np.ndarray) and kind is not np.ndarray
    return is_array or any(hasattr(kind, name) for name in names)


def refuse_quantity(value: Any, name: str) -> None:
    if may_be_quantity(value.__class__) and (unit := _unit_of(value)) is not None:
        raise TypeError(
            f"{name} has the unit '{unit}', which ascan would drop; pass its values, as from "
            "to_value(unit) in astropy, m_as(unit) in pint or pint.dequantify() in xarray"
        )


def _unit_of(value: Any) -> Any:
    for name in ("unit", "units"):
        unit = attribute(value, name)
        # A time's resolution, or a note in a file, is only text.
        if unit is not None and not isinstance(unit, str):
            return unit
    if dims_of(value) is not None or isinstance(value, np.ma.MaskedArray):
        return _unit_of(attribute(value, "data"))
    chunk = attribute(value, "_meta")
    return None if chunk is None else _unit_of(chunk)
