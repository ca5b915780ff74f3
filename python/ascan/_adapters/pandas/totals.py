"""Totals of Series and frames, which are indexed as by `groupby`."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..._base.types import Array
from ..._inputs.groups import Groups


def with_runs_labelled(totals: Any, axis: int, groups: Groups | None, has_offsets: bool) -> Any:
    """The totals have a range along the axis. With one run for each line, that axis goes."""
    if groups is not None:
        setattr(totals, ("index", "columns")[axis], index_of(groups))
    if groups is not None or has_offsets:
        return totals
    if totals.ndim == 1:
        return totals.iloc[0]
    return (totals.iloc[:, 0] if axis else totals.iloc[0]).rename(None)


def index_of(groups: Groups) -> Any:
    triples = zip(groups.keys, groups._distinct, groups._origins, strict=True)
    levels = [_level(keys, own, dtype).rename(name) for keys, own, (name, dtype) in triples]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _level(keys: Array, distinct: Any, dtype: Any) -> Any:
    """`dtype` is that of the keys as they were given."""
    if isinstance(dtype, pd.api.extensions.ExtensionDtype):
        is_column = isinstance(distinct, pd.api.extensions.ExtensionArray)
        with suppress(TypeError, ValueError, NotImplementedError):  # as for Arrow's dictionaries
            return pd.Index(pd.array(distinct if is_column else keys.copy(), dtype))
    if keys.dtype.kind not in "OSUTV":
        return pd.Index(keys.astype(np.float32) if keys.dtype == np.float16 else keys, copy=True)
    objects = keys.astype(object)
    gaps = pd.isna(objects)
    index = pd.Index(np.where(gaps, np.nan, objects), tupleize_cols=False)
    return index if gaps.any() else index.infer_objects()
