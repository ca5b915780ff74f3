"""Completes the error for times that fall. The core names a row, but knows no keys or chunks.

These leave any other ValueError as it is.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from .._inputs.groups import as_groups
from .._inputs.keys import as_list, select
from .._inputs.names import with_names_resolved


def move_row(error: ValueError, distance: int) -> None:
    if hasattr(error, "row"):
        _reword(error, f"row {error.row},", f"row {error.row + distance},")
        error.row += distance


def name_key(error: ValueError, by: Any, x: Any = None) -> None:
    """`by` is the call's own, and may name parts of `x`."""
    if by is None or not hasattr(error, "row") or ", of key " in str(error):
        return
    with suppress(TypeError, ValueError, LookupError):  # the row alone will do
        if np.isscalar(x):  # then the keys may be scalars too
            by = tuple(map(np.atleast_1d, by if isinstance(by, tuple) else [by]))
        groups = as_groups(with_names_resolved(by, x))
        key = [as_list(select(one, groups.codes[[error.row]]))[0] for one in groups._distinct]
        _reword(error, ", at time", f", of key {tuple(key) if key[1:] else key[0]!r}, at time")


def _reword(error: ValueError, old: str, new: str) -> None:
    error.args = (str(error).replace(old, new, 1),)
