"""The keys of a grouped scan, cut as its blocks are."""

from typing import Any

import numpy as np
from dask.array.core import Array as Lazy

from ... import _core
from ..._base.types import Array
from ..._inputs.groups import as_codes
from ..._inputs.quantities import refuse_quantity
from .grid import Grid
from .operands import is_known


def as_key_arrays(by: Any) -> tuple[Any, ...]:
    """The lazy arrays of keys, and one array of codes for all the other keys."""
    keys = by if type(by) is tuple else (by,)
    lazy = [one for one in keys if isinstance(one, Lazy)]
    for one in lazy:
        refuse_quantity(one, "by")
        if one.ndim != 1:
            raise ValueError(f"by must be 1-D, but has shape {one.shape}")
    at_hand = tuple(one for one in keys if not isinstance(one, Lazy))
    return (*lazy, as_codes(at_hand).codes) if at_hand or not lazy else tuple(lazy)


def cut_keys(grid: Grid, keys: tuple[Any, ...], axis: int) -> list[Any]:
    """For each array, the function from a block's index to its piece."""
    for one in keys:
        if is_known(one.shape[0], grid.shape[axis]) and one.shape[0] != grid.shape[axis]:
            raise ValueError(
                f"by has length {one.shape[0]}, but the axis has length {grid.shape[axis]}"
            )
    return [grid.cut(one, "by", [axis]) for one in keys]


def finished_keys(
    grid: Grid, keys: tuple[Any, ...], axis: int, reverse: bool
) -> list[Array | None]:
    """For each block along the axis, the keys that no later one has, if that is known."""
    sizes = grid.chunks[axis]
    if len(keys) > 1 or isinstance(keys[0], Lazy) or not is_known(*sizes):
        return [None] * len(sizes)
    (codes,) = keys
    _, firsts = _core.factorize(codes[:: 1 if reverse else -1])
    lasts = firsts if reverse else len(codes) - 1 - firsts[::-1]
    return [*np.split(codes[lasts], lasts.searchsorted(np.cumsum(sizes)[:-1]))]
