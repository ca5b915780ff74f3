"""The labels across a stream's chunks. The next chunk must not have them in another order."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.types import Array
from .._inputs.protocols import dims_of, offers


class Labels(NamedTuple):
    dims: list[Any]  # of the cross-section
    indexes: dict[Any, Array]  # along each of those, or under None for a frame

    @classmethod
    def before_any(cls, initial: Any) -> "Labels":
        return cls([], _indexes_of(initial))

    def with_next(self, chunk: Any, axis: Any) -> "Labels":
        dims, named = self.dims, dims_of(chunk)
        if named and axis is not None:
            axis = axis if isinstance(axis, str) else named[_core.check_axis(axis, len(named))]
            dims = [dim for dim in named if dim != axis]
            if self.dims and dims != self.dims and set(self.dims) <= set(named):
                raise ValueError(
                    f"this chunk's other dimensions are {dims}, but the stream has {self.dims}"
                )
        indexes = {} if named and axis is None else _indexes_of(chunk, axis)
        for dim in indexes.keys() & self.indexes.keys():
            before, now = self.indexes[dim].tolist(), indexes[dim].tolist()
            if now != before and set(now) == set(before):
                raise ValueError("this chunk has the stream's labels in another order; reindex it")
        return Labels(dims, indexes or self.indexes)


def _indexes_of(value: Any, axis: Any = ...) -> dict[Any, Array]:
    """Those that do not run along the axis."""
    if offers(value, "xindexes"):  # `indexes` fails if any of them is not pandas'
        dims = [dim for dim in value.dims if dim != axis and dim in value.xindexes]
        return {dim: np.asarray(value.coords[dim]) for dim in dims}
    if not offers(value, "iloc"):
        return {}
    if axis is ...:
        return {None: np.asarray(value.index)}
    return {None: np.asarray(value.axes[axis not in (1, -1, "columns")])} if value.ndim == 2 else {}
