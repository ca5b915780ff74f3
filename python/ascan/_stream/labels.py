"""The labels across a stream's chunks. Every chunk that has any must have the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.types import Array
from .._inputs.keys import as_list
from .._inputs.names import named_columns
from .._inputs.protocols import dims_of, is_table, offers
from .._ops.kernel import Frame, parts_of


class Labels(NamedTuple):
    dims: list[Any]  # of the cross-section
    indexes: dict[Any, Array]  # along each of those, or under None for a frame

    @classmethod
    def before_any(cls, initial: Any) -> "Labels":
        indexes: dict[Any, Array] = {}
        for part in parts_of(initial):
            if offers(part, "iloc"):
                indexes[None] = np.asarray(part.index)
            else:
                indexes |= _columns(part, Frame()) if is_row(part) else _coordinates(part, None)
        return cls([], indexes)

    def with_next(self, operands: Sequence[Any], frame: Frame) -> "Labels":
        if frame.axis is None and any(map(dims_of, operands)):
            return self
        # The operand of the highest rank gives the result the order of its dimensions.
        ordered = sorted(operands, key=lambda one: -len(dims_of(one) or ()))
        named = [*dict.fromkeys(dim for one in ordered for dim in dims_of(one) or ())]
        axis = frame.axis
        if named and not isinstance(axis, str):
            axis = named[_core.check_axis(axis, len(named))]
        dims = [dim for dim in named if dim != axis]
        if self.dims and dims and dims != self.dims:
            raise ValueError(
                f"this chunk's other dimensions are {dims}, but the stream has {self.dims}"
            )
        indexes = dict(self.indexes)
        for one in operands:
            for dim, now in (_coordinates(one, axis) or _columns(one, frame)).items():
                _check_same(self._along(dim, now, len(dims or self.dims)), now)
                indexes[dim] = now
        return Labels(dims or self.dims, indexes)

    def _along(self, dim: Any, default: Array, rank: int) -> Array:
        """A frame does not name its dimension, so that is any cross-section's only one."""
        if dim not in self.indexes and rank <= 1 and None in (dim, *self.indexes):
            return next(iter(self.indexes.values()), default)
        return self.indexes.get(dim, default)


def is_row(initial: Any) -> bool:
    """Whether it is a table of Polars or Arrow with a value for each column of the chunks."""
    return is_table(initial) and not offers(initial, "iloc") and len(initial) == 1


def _coordinates(value: Any, axis: Any) -> dict[Any, Array]:
    """Those of xarray's indexes that do not run along the axis."""
    if not offers(value, "xindexes"):  # `indexes` fails if any of them is not pandas'
        return {}
    return {
        dim: np.asarray(value.coords[dim])
        for dim in value.dims
        if dim != axis and dim in value.xindexes
    }


def _columns(value: Any, frame: Frame) -> dict[None, Array]:
    """Those that are scanned, or the index of a pandas frame that is scanned along its rows."""
    if not is_table(value):
        return {}
    if frame.axis in (1, -1, "columns"):
        return {None: np.asarray(value.index)} if offers(value, "iloc") else {}
    names = value.column_names if offers(value, "column_names") else value.columns
    labels = np.asarray(names, None if offers(value, "iloc") else object)
    passed = named_columns(frame.by, value) + named_columns(frame.times, value, "times")
    return {None: labels[[name not in passed for name in names]] if passed else labels}


def _check_same(before: Array, now: Array) -> None:
    if before.dtype == now.dtype != object and np.array_equal(before, now):
        return
    # As keys, so that missing labels are equal, and times are whatever their units.
    old, new = as_list(before), as_list(now)
    codes, _ = _core.factorize([*old, *new])
    if np.array_equal(codes[: len(old)], codes[len(old) :]):
        return
    shown = [np.array2string(one, threshold=8, separator=", ") for one in (now, before)]
    raise ValueError(
        f"this chunk has the labels {shown[0]} across it, but the stream has {shown[1]}; "
        "select, reindex or rename them"
    )
