"""`by` and `times` that are given by name.

A name is that of a frame's column, of a level of a pandas index, or of a variable or a coordinate
of xarray. `argument` is "by" or "times", and `axis` is that of the scan.
"""

from typing import Any

import numpy as np

from .protocols import is_table, offers


def with_names_resolved(value: Any, x: Any, argument: str = "by", axis: Any = 0) -> Any:
    """The argument with what each name stands for in its place. Several make a tuple."""
    if not (offers(x, "coords", "iloc") or is_table(x)):
        return value
    parts = _parts(value, x, argument, axis)
    if parts is not None:
        return tuple(with_names_resolved(part, x, argument, axis) for part in parts)
    if not np.isscalar(value):
        return value
    found = _find(value, x, axis)
    if found is None:
        raise _unknown(value, x, argument)
    if is_table(found):
        raise ValueError(f"{argument} names {found.shape[1]} columns of the input: {value!r}")
    return found


def named_columns(value: Any, x: Any, argument: str = "by", axis: Any = 0) -> list[Any]:
    """The columns or data variables that the argument names, which are to pass through."""
    parts = _parts(value, x, argument, axis)
    if parts is not None:
        return [name for part in parts for name in named_columns(part, x, argument, axis)]
    if offers(x, "data_vars") and isinstance(value, str):
        # "start.year" takes its keys from the variable "start".
        return [name for name in (value, value.partition(".")[0]) if name in x.data_vars][:1]
    return [value] if np.isscalar(value) and value in _columns(x, axis) else []


def _parts(value: Any, x: Any, argument: str, axis: Any) -> tuple[Any, ...] | None:
    """Those of a `by` that is a tuple, or a list of distinct names. Any other list holds keys.

    Numbers in a list are always keys, though a frame's columns are often numbered too.
    """
    if argument != "by" or type(value) not in (tuple, list):
        return None
    if type(value) is tuple:
        return value
    seen: set[str] = set()
    for item in value:
        if not isinstance(item, str) or item in seen:
            return None
        if _find(item, x, axis) is None:
            if seen and len(value) not in _lengths(x, axis):
                raise _unknown(item, x, argument)  # as keys, the list could not fit
            return None
        seen.add(item)
    return tuple(value) or None


def _lengths(x: Any, axis: Any) -> Any:
    """Those that an array of keys could have."""
    if not offers(x, "sizes"):
        return x.shape
    return [x.sizes[axis]] if axis in x.sizes else x.sizes.values()


def _find(name: Any, x: Any, axis: Any) -> Any:
    """None if the input has nothing of that name."""
    if offers(x, "coords"):
        try:
            return x[name] if isinstance(name, str) else None
        except (KeyError, AttributeError):  # the second is for "time.nothing"
            return None
    if name in _columns(x, axis):
        return x[name]
    if offers(x, "iloc"):
        index = x.columns if x.ndim == 2 and _is_across(axis) else x.index
        if name in getattr(index, "names", ()):
            return index.get_level_values(name)
    return None


def _columns(x: Any, axis: Any) -> Any:
    if not is_table(x) or _is_across(axis):
        return ()
    return x.column_names if offers(x, "column_names") else x.columns


def _is_across(axis: Any) -> bool:
    return axis in (1, -1, "columns")


def _unknown(name: Any, x: Any, argument: str) -> ValueError:
    if offers(x, "coords"):
        what = "variable or coordinate" if offers(x, "data_vars") else "coordinate"
    else:
        what = "column or index level" if offers(x, "iloc") else "column"
    several = "; several names are a tuple, or a list of nothing but names" * (argument == "by")
    return ValueError(f"{argument} names no {what} of the input: {name!r}{several}")
