"""The pickle of a stream: a stored format, which docs/streams.md describes.

Every later release must read each version that has been written.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from . import _arrays
from ._chunks import Chunks
from ._cursor import Cursor
from ._inputs import admit
from ._keyed import KeyedStates
from ._meanings import units_in
from ._operations import OPERATIONS
from ._protocols import dims_of, offers
from ._request import Scan
from ._times import from_objects
from ._types import Array

VERSION = 1
_WORD = np.dtype("<u8")


class Progress(NamedTuple):
    cursor: Cursor | None
    chunks: Chunks
    key_arrays: int | None
    keyed: KeyedStates


def write(options: Scan, progress: Progress) -> dict[str, Any]:
    cursor, chunks, key_arrays, keyed = progress
    arguments = OPERATIONS[options.function].record.arguments
    names = [name for name, kind in arguments.items() if kind != "operand"]
    own = dict(zip(names, options.own, strict=True))
    # The options lose their units here, so the chunks must answer for them.
    units = [unit for one in (options.initial, *own.values()) for unit in units_in(one)]
    unit = next((one for one in (*chunks.units, *units) if one is not None), None)
    saved = {
        "version": VERSION,
        "scan": options.function,
        "axis": options.axis,
        "dtype": None if options.dtype is None else options.dtype.name,
        "exclusive": options.exclusive,
        "reverse": options.reverse,
        "nan": str(options.nan),
        "initial": _plain(options.initial, "initial"),
        "initial_dims": dims_of(options.initial) or None,
        "options": {name: _plain(value, name) for name, value in own.items()},
        "unit": None if unit is None else str(unit),
        "dims": chunks.dims,
        "labels": chunks.labels,
        "key_arrays": key_arrays,
        "position": cursor.position if cursor else 0,
    }
    if not cursor or not cursor.position:
        return saved
    keys, state = keyed.contents() if key_arrays else (None, cursor.state)
    if state is None:  # every key has been dropped
        state = np.empty(
            (
                0,
                _model(options, cursor.given, cursor.result, True).state.shape[1],
                prod(cursor.section),
            ),
            _WORD,
        )
    return saved | {
        "chunk_type": cursor.given.name,
        "result_type": cursor.result.name,
        "section": cursor.section,
        "segmented": cursor.segmented,
        "keys": keys,
        "state": np.asarray(state).view(_WORD),
    }


def _plain(value: Any, name: str) -> Any:
    """In a form that needs no library but NumPy."""
    value = admit(value, name)
    dtype = getattr(value, "dtype", None)
    if dtype == bfloat16:
        return value.astype(np.float32)
    if dtype == np.dtype(object) and value.size and offers(value.flat[0], "asm8"):
        return from_objects(value, np.dtype(type(value.flat[0].asm8)), name)
    return value


@contextmanager
def as_value_errors() -> Iterator[None]:
    try:
        yield
    except (TypeError, LookupError, ArithmeticError) as error:
        raise ValueError(f"the saved stream is damaged: {error!r}") from error


def read_arguments(saved: Any) -> tuple[str, dict[str, Any]]:
    """The scan's name, and the other arguments of its stream."""
    version = saved["version"]
    _check(type(version) is int and version >= 1, "version")
    if version > VERSION:
        raise ValueError(
            f"the stream was saved in format version {version}, by a later release of ascan; "
            f"this one reads up to version {VERSION}"
        )
    arguments = {
        name: saved[name] for name in ("axis", "dtype", "exclusive", "reverse", "nan", "initial")
    }
    if saved["initial_dims"]:
        import xarray

        arguments["initial"] = xarray.Variable(saved["initial_dims"], saved["initial"])
    return saved["scan"], arguments | saved["options"]


def read_progress(saved: Any, options: Scan) -> Progress:
    key_arrays, position = saved["key_arrays"], saved["position"]
    _check(key_arrays is None or _is_count(key_arrays), "key_arrays")
    _check(_is_count(position) and (key_arrays is not None or not position), "position")
    labels = {dim: np.asarray(one) for dim, one in dict(saved["labels"]).items()}
    chunks = Chunks([] if saved["unit"] is None else [saved["unit"]], list(saved["dims"]), labels)
    if not position:
        return Progress(None, chunks, key_arrays, KeyedStates())

    given, result = np.dtype(saved["chunk_type"]), np.dtype(saved["result_type"])
    section, keys, state = tuple(saved["section"]), saved["keys"], saved["state"]
    _check(all(map(_is_count, section)), "section")
    model = _model(options, given, result, bool(key_arrays))
    _check(model.result == result, "result_type")
    shape = (*([len(keys)] if key_arrays else []), model.state.shape[-2], prod(section))
    _check(type(state) is np.ndarray and state.dtype == _WORD and state.shape == shape, "state")
    cursor = Cursor(given, result, section, position, bool(saved["segmented"]), state.copy())
    if not key_arrays:
        return Progress(cursor, chunks, key_arrays, KeyedStates())
    is_array = type(keys) is np.ndarray and keys.dtype == np.int64 and keys.ndim == 1
    _check(is_array or type(keys) is list, "keys")
    _check(type(keys) is not list or len(set(keys)) == len(keys), "keys")
    keyed = KeyedStates.of(keys, cursor.state)
    _check(len(keyed.contents()[0]) == len(keys), "keys")
    return Progress(cursor._replace(state=np.empty(0)), chunks, key_arrays, keyed)


def _model(options: Scan, given: Any, result: Any, is_keyed: bool) -> Cursor:
    """The cursor of such a stream after one element."""
    operands = OPERATIONS[options.function].record.arguments.values()
    others: list[Array] = [np.zeros(1, result) for kind in operands if kind == "operand"]
    push: list[Any] = [None]
    request = options._replace(
        x=np.zeros(1, given), own=(*others, *options.own), axis=0, initial=None
    )
    _arrays.scan(request._replace(by=[0] if is_keyed else None, push=push))
    return Cursor(*push[0])


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _check(holds: bool, field: str) -> None:
    if not holds:
        raise ValueError(
            f"the saved stream is damaged: its {field} has the wrong size, type or value"
        )
