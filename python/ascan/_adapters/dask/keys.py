"""The keys of a grouped scan, cut as its blocks are."""

from itertools import pairwise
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
    """For each block along the axis, the codes that no later one has, if that is known.

    The codes are the last of the keys. Beside lazy keys, each of them stands for several groups.
    """
    sizes, codes = grid.chunks[axis], keys[-1]
    if isinstance(codes, Lazy) or not is_known(*sizes):
        return [None] * len(sizes)
    _, firsts = _core.factorize(codes[:: 1 if reverse else -1])
    lasts = firsts if reverse else len(codes) - 1 - firsts[::-1]
    return [*np.split(codes[lasts], lasts.searchsorted(np.cumsum(sizes)[:-1]))]


def needed_by_groups(grid: Grid, keys: tuple[Any, ...], axis: int, reverse: bool) -> list[int]:
    """For each turn, the earliest that shares a group with it or with a later one."""
    way = -1 if reverse else 1
    sizes, codes = grid.chunks[axis][::way], keys[-1]
    if isinstance(codes, Lazy) or not is_known(*sizes):
        return [-1] * len(sizes)
    # Numbered in order of appearance, the least code still to come is that of the oldest group.
    codes, firsts = _core.factorize(codes[::way])
    bounds = np.cumsum([0, *sizes])
    least = [codes[start:stop].min(initial=len(firsts)) for start, stop in pairwise(bounds)]
    oldest = np.append(firsts, len(codes))[np.minimum.accumulate(least[::-1])[::-1]]
    turns = np.minimum(bounds.searchsorted(oldest, "right") - 1, np.arange(len(sizes)))
    return [*map(int, turns)]
