"""The dimension that a total has in place of the one that it goes along."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import xarray as xr

from ..._inputs.groups import Groups, groups_in_memory
from ..._ops.kernel import Frame


def with_groups(frame: Frame, operands: Iterable[Any]) -> Frame:
    """For a frame whose names have been resolved."""
    is_lazy = any(getattr(one, "chunks", None) for one in operands)
    return frame._replace(by=groups_in_memory(frame, is_lazy))


def name_of_runs(frame: Frame, dim: Hashable, dims: Iterable[Hashable]) -> Hashable:
    groups: Groups | None = frame.by
    own = groups._origins[0][0] if groups is not None and len(groups._origins) == 1 else None
    for name in (own, "group"):
        if name is not None and (name == dim or name not in dims):
            return name
    raise ValueError("the input has a dimension 'group' already; rename it, or name the keys")


def with_runs_labelled(totals: Any, frame: Frame, dim: Hashable) -> Any:
    """A DataArray or a Dataset of totals still has the dimension `dim`, without labels."""
    if frame.by is None and frame.offsets is None:
        return totals.isel({dim: 0}, missing_dims="ignore")
    name = name_of_runs(frame, dim, totals.dims)
    if name != dim:
        totals = totals.drop_vars([name], errors="ignore")
        totals = totals.rename({dim: name}) if dim in totals.dims else totals
    if frame.by is None or len(keys := frame.by.keys) > 1:
        return totals
    return totals.assign_coords({name: (name, np.array(keys[0]))})


def as_target(out: Any, frame: Frame, dim: Hashable, dims: Iterable[Hashable]) -> Any:
    """An `out` that has the dimension of the runs, as a Variable that has `dim` instead."""
    if not isinstance(out, xr.DataArray | xr.Variable):
        return out
    name = name_of_runs(frame, dim, dims)
    data = out.data if out.chunks else out.load().data
    return xr.Variable([dim if one == name else one for one in out.dims], data)
