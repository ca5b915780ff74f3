"""Reads the stream of a user's step. Its payloads hold the states, and no results."""

from typing import Any

import numpy as np

from .._arrays import round_into
from .._base.types import Array
from .._ops.steps.step import Step
from .._state.cursor import Cursor


def carries(step: Step, payloads: Array, cursor: Cursor) -> list[Any]:
    """Each key's state, shaped like `start`."""
    parts = step.layout.from_words(_words(step, payloads))
    arrays = (one.reshape(len(payloads), *cursor.section) for one in parts)
    return [*map(step.layout.joined, zip(*arrays, strict=True))]


def results(step: Step, payloads: Array, is_known: Array | None, cursor: Cursor) -> list[Array]:
    """For each result, a row for each key. Those of unknown keys are left unwritten."""
    chosen = slice(None) if is_known is None else is_known
    words = _words(step, payloads[chosen])
    done = []
    for values in step.results_of(words.reshape(len(words), -1)):
        dtype = cursor.result if values.dtype.kind == "f" else values.dtype
        rows, known = (
            np.empty((len(payloads), *cursor.section), dtype),
            np.empty_like(values, dtype),
        )
        with np.errstate(all="ignore"):
            round_into(known, values)
        rows[chosen] = known.reshape(words.shape[1], *cursor.section)
        done.append(rows)
    return done


def _words(step: Step, payloads: Array) -> Array:
    """Of the shape (parts, keys, lines)."""
    return payloads[:, 1 : 1 + len(step.layout.kinds)].swapaxes(0, 1)
