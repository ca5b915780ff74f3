"""The arguments of a call on a Dask frame, with slots in the query for those that have rows."""

from copy import deepcopy
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.array.core import Array as Lazy

from ...._base.shapes import shape_of
from ...._inputs.names import with_names_resolved
from ...pandas import frames as eager
from ..classes import with_graph
from ..partitions import is_partitioned
from .expressions import Query, Slot


def is_lazy(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__")


def is_labelled(value: Any) -> bool:
    return isinstance(value, pd.Series | pd.DataFrame)


def as_series(value: Any) -> Any:
    return value.to_series() if isinstance(value, dd.Index) else value


def slot(query: Query, value: Any, is_cut: bool = False) -> Any:
    """With `is_cut`, an array that has a row for each of the model's gets a slot too."""
    if hasattr(type(value), "expr") and not hasattr(type(value), "chunks"):
        return query.slot(as_series(value))
    if is_labelled(value):
        is_by_column = value.ndim < query.model.ndim and value.index.equals(query.model.columns)
        return value.copy() if is_by_column else query.slot(value)
    if hasattr(type(value), "coords"):
        raise TypeError("an xarray object cannot go beside a Dask frame; pass its data")
    if is_cut and isinstance(value, da.Array | Lazy):
        raise TypeError(
            "a Dask array cannot go with each row of a Dask frame here; make it a column"
        )
    if is_cut and shape_of(value)[:1] not in ((), (1,)):
        return query.slot(np.asanyarray(value))
    return constant(value)


def constant(value: Any) -> Any:
    """The tasks are made later, and must not see what the caller changes until then."""
    if isinstance(value, da.Array):
        return with_graph(value)
    return deepcopy(value) if isinstance(value, np.ndarray | list) else value


def has_names(by: Any) -> bool:
    return any(map(np.isscalar, by if type(by) in (tuple, list) else [by]))


def slot_or_column(query: Query, value: Any, argument: str) -> Any:
    found = with_names_resolved(value, query.model._meta, argument)
    if type(found) is tuple:
        return tuple(slot_or_column(query, one, argument) for one in value)
    return slot(query, value) if found is value else Slot(0, value)


def slot_of_initial(query: Query, value: Any) -> Any:
    if value is None or (is_lazy(value) and not is_partitioned(value)):
        return slot(query, value)
    if is_partitioned(value):
        raise TypeError("initial must not be a Dask Series; compute it first")
    return constant(eager.initial_of(value, query.model._meta, 0))
