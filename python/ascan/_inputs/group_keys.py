"""The keys of the groups, as the plain arrays of `Groups.keys`."""

from typing import Any

import numpy as np

from .._base.types import Array
from .key_values import shown
from .keys import as_list
from .protocols import attribute

# An array of one of these types gives them back unchanged, or else compares unequal.
_PLAIN = (bool, int, float, complex, str, bytes, np.generic)


def as_key_array(distinct: Any) -> Array:
    """A read-only copy, from any form in which `number_keys` gives them."""
    keys = _converted(distinct)
    keys.flags.writeable = False
    return keys


def _converted(distinct: Any) -> Array:
    if attribute(attribute(distinct, "dtype"), "tz") is not None:
        distinct = np.asarray(distinct.tz_convert(None))
    if not isinstance(distinct, np.ndarray):
        return _from_list(as_list(distinct))
    if distinct.dtype == object or (
        np.ma.is_masked(distinct) and distinct.dtype.kind not in "fcmM"
    ):
        return _as_objects(as_list(distinct))
    keys = np.array(distinct)
    if np.ma.is_masked(distinct):
        keys[np.ma.getmask(distinct)] = None
    return keys


def _from_list(keys: list[Any]) -> Array:
    kinds = {(type(key), getattr(key, "dtype", np.dtype(bool)).kind) for key in keys}
    if len(kinds) == 1 and isinstance(keys[0], _PLAIN):
        array = np.array(keys)
        pairs = zip(keys, as_list(array), strict=True)
        if array.dtype != object and all(own == new or own != own for own, new in pairs):
            return array
    return _as_objects(keys)


def _as_objects(keys: list[Any]) -> Array:
    return np.fromiter(map(shown, keys), object, len(keys))
