"""The shapes of operands and results. An axis of None means the flattened array."""

import math
from collections.abc import Sequence

Shape = tuple[int, ...]


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(size in (1, full) for size, full in pairs)


def cross_section(shape: Shape, axis: int | None) -> Shape:
    return () if axis is None else shape[:axis] + shape[axis + 1 :]


def scanned_shape(shape: Shape, axis: int | None, include_initial: bool) -> Shape:
    if axis is None:
        return (math.prod(shape) + include_initial,)
    return (*shape[:axis], shape[axis] + include_initial, *shape[axis + 1 :])


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool = True) -> Shape:
    return tuple(1 if d in axes else n for d, n in enumerate(shape) if keepdims or d not in axes)
