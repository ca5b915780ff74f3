"""Keeps a write to `out` from changing an input that is still to be read."""

import numpy as np

from .._types import Array


def apart_from(out: Array, array: Array) -> Array:
    """`array`, or a copy if it may overlap `out`."""
    return _copy(array) if np.may_share_memory(out, array) else array


def apart_or_same(out: Array, array: Array) -> Array:
    """As `apart_from`, but an array that `out` replaces element for element needs no copy."""
    if array is out or not np.may_share_memory(out, array):
        return array
    return array if _placement(array) == _placement(out) else _copy(array)


def _copy(array: Array) -> Array:
    """A broadcast array stays one."""
    distinct = array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
    return np.broadcast_to(distinct.copy(order="K"), array.shape)


def _placement(array: Array) -> tuple[object, ...]:
    return array.ctypes.data, array.itemsize, array.shape, array.squeeze().strides
