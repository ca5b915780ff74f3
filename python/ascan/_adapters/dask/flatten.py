"""Flattens the operands of a scan that has no axis."""

import math
from typing import Any

import numpy as np
from dask.array.blockwise import blockwise

from ..._base.types import Array
from .grid import Grid
from .operands import meta, token


def flatten(x: Any) -> Any:
    if all(size > 0 for sizes in x.chunks for size in sizes):
        return x.ravel()
    # Dask cannot reshape empty or unknown chunks, so join those of each band of rows.
    width = math.prod(x.shape[1:])
    return blockwise(  # type: ignore[no-untyped-call]
        np.ravel, (0,), x, tuple(range(x.ndim)),
        concatenate=True,
        adjust_chunks={0: tuple(rows * width for rows in x.chunks[0])},
        meta=meta(1, x.dtype, x),
    )  # fmt: skip


def flatten_like(x: Any, flags: Any) -> Any:
    """Flattens resets that broadcast to `x`. What is 1-D runs along the flat array already."""
    if flags is None or flags.ndim == 1:
        return flags
    if isinstance(flags, np.ndarray) and flags.shape == x.shape:
        return flags.ravel()
    grid, axes = Grid(f"spread-{token(x, flags)}", x), range(x.ndim)
    piece, model = grid.cut(flags, "reset", axes), grid.cut(x, "x", axes)
    for index in grid.indices():
        grid.add("", index, _spread, piece(index), model(index))
    return flatten(grid.result(x.chunks, meta(x.ndim, flags.dtype, flags)))


def _spread(flags: Array, model: Array) -> Array:
    return np.broadcast_to(flags, model.shape)
