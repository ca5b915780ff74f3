"""What a stream's chunks have meant beside their numbers. The next must not contradict it."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._meanings import common_unit, may_mean_more, units_in
from ._operations import OPERATIONS, Gaps
from ._protocols import dims_of, offers
from ._types import Array


class Chunks(NamedTuple):
    units: list[Any]
    dims: list[Any]  # of the cross-section
    labels: dict[Any, Array]  # along each of those, or under None for a frame

    @classmethod
    def before_any(cls, initial: Any) -> "Chunks":
        return cls([], [], _labels_of(initial))

    def with_next(self, chunk: Any, function: str, axis: Any) -> "Chunks":
        units = self.units
        if OPERATIONS[function].gaps is not Gaps.COUNTED:
            units = [common_unit({"the stream": units, "this chunk": units_in(chunk)})]
        if not may_mean_more(chunk):
            is_plain = not self.dims and not self.labels and all(one is None for one in units)
            return PLAIN_CHUNKS if is_plain else self._replace(units=units)

        dims, named = self.dims, dims_of(chunk)
        if named and axis is not None:
            axis = axis if isinstance(axis, str) else named[_core.check_axis(axis, len(named))]
            dims = [dim for dim in named if dim != axis]
            if self.dims and dims != self.dims and set(self.dims) <= set(named):
                raise ValueError(
                    f"this chunk's other dimensions are {dims}, but the stream has {self.dims}"
                )
        labels = {} if named and axis is None else _labels_of(chunk, axis)
        for dim in labels.keys() & self.labels.keys():
            before, now = self.labels[dim].tolist(), labels[dim].tolist()
            if now != before and set(now) == set(before):
                raise ValueError("this chunk has the stream's labels in another order; reindex it")
        return Chunks(units, dims, labels or self.labels)


PLAIN_CHUNKS = Chunks([None], [], {})


def _labels_of(value: Any, axis: Any = ...) -> dict[Any, Array]:
    """Those that do not run along the axis."""
    if offers(value, "indexes"):
        return {
            dim: np.asarray(index)
            for dim, index in value.indexes.items()
            if dim != axis and dim in value.dims
        }
    if not offers(value, "iloc"):
        return {}
    if axis is ...:
        return {None: np.asarray(value.index)}
    return {None: np.asarray(value.axes[axis not in (1, -1, "columns")])} if value.ndim == 2 else {}
