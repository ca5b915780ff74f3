"""The shapes of operands and results, for lazy arrays and tensors too. Only the core checks them.

An axis of None means the flattened array.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

Shape = tuple[int, ...]


def shape_of(value: Any) -> Shape:
    """np.shape asks the array's library, which may not have that function."""
    return tuple(value.shape if hasattr(type(value), "shape") else np.shape(value))


def outline(shape: Shape, dtype: Any) -> Any:
    """Zeros that take no memory, for where only a type and a shape matter."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def broadcast(*shapes: Sequence[int]) -> Shape:
    """np.broadcast_shapes stops at 32 dimensions, and takes no symbolic sizes."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return tuple(next((size for size in sizes if size != 1), 1) for sizes in columns)[::-1]


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, full) for size, full in pairs)


def take_along(x: Any, places: Any, axis: int) -> Any:
    """np.take_along_axis stops at 63 dimensions. `places` has x's shape, but along the axis."""
    others = tuple(d for d, size in enumerate(x.shape) if size == 1 and d != axis)
    axis -= sum(d < axis for d in others)
    return np.take_along_axis(x.squeeze(others), places.squeeze(others), axis).reshape(places.shape)


def scanned_shape(shape: Shape, axis: int | None, include_initial: bool) -> Shape:
    if axis is None:
        return (math.prod(shape) + include_initial,)
    return (*shape[:axis], shape[axis] + include_initial, *shape[axis + 1 :])


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool = True) -> Shape:
    return tuple(1 if d in axes else n for d, n in enumerate(shape) if keepdims or d not in axes)


def align_reset(reset: Any, shape: Shape, axis: int | None) -> Any:
    """Gives `reset` the rank of `shape`."""
    if reset.ndim != 1:
        return reset
    if axis is None and reset.shape[0] == math.prod(shape):
        return reset.reshape(shape)
    return reset.reshape([reset.shape[0] if d == axis else 1 for d in range(len(shape))])


def align_initial(initial: Any, ndim: int, axis: int) -> Any:
    """Gives `initial` that rank, with length 1 along the axis."""
    padded = (1,) * (ndim - 1 - initial.ndim) + tuple(initial.shape)
    return initial.reshape((*padded[:axis], 1, *padded[axis:]))


def resets_at(is_bound: Any, reverse: bool) -> Any:
    """The resets, given a flag for each place from 0 to the length: whether it is in `offsets`."""
    # A reverse scan meets a segment's end first.
    return is_bound[1:] if reverse else is_bound[:-1]
