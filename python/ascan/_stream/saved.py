"""The pickle of a stream: a stored format, which docs/streams.md describes.

Every later release must read each version that has been written.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple

import numpy as np
from ml_dtypes import bfloat16

from .. import _arrays
from .._base.types import FLOAT64, Array, is_integer
from .._inputs import clocks
from .._inputs.arrays import admit
from .._inputs.datetimes import from_objects
from .._inputs.key_values import value_of
from .._inputs.protocols import dims_of, offers
from .._ops.kernel import Frame
from .._state import tails
from .._state.cursor import Cursor, State
from .._state.keyed import KeyedStates
from .labels import Labels
from .options import Options

VERSION = 3
_WORD = np.dtype("<u8")
_TAIL_FIELDS = {"state": "values", "tail_times": "time", "tail_flags": "flags"}


class Progress(NamedTuple):
    cursor: Cursor | None
    labels: Labels
    key_arrays: int | None
    keyed: KeyedStates


def write(options: Options, progress: Progress) -> dict[str, Any]:
    cursor, labels, key_arrays, keyed = progress
    kernel, settings, frame = options
    own = dict(zip(kernel.operation.settings, settings, strict=True))
    own |= {name: kernel.options[name] for name in kernel.operation.parameters}
    saved = {
        "version": VERSION,
        "scan": kernel.name,
        "axis": frame.axis,
        "dtype": None if kernel.dtype is None else kernel.dtype.name,
        "exclusive": kernel.exclusive,
        "reverse": kernel.reverse,
        "nan": "propagate" if kernel.operation.always_skips else kernel.nan,
        "initial": _plain(frame.initial, "initial"),
        "initial_dims": dims_of(frame.initial) or None,
        "options": {name: _plain(value, name) for name, value in own.items()},
        "unit": None,  # the format has this field, and reading ignores it
        "dims": labels.dims,
        "labels": labels.indexes,
        "key_arrays": key_arrays,
        "position": cursor.position if cursor else 0,
    }
    if not cursor or not cursor.position:
        return saved
    keys, state = keyed.contents() if key_arrays else (None, cursor.state)
    if options.kernel.operation.is_window:
        saved |= _write_tails(options, cursor, state, bool(key_arrays))
    elif state is None:  # every key has been dropped
        planes = _model(options, cursor, True).state.shape[1]
        saved["state"] = np.empty((0, planes, prod(cursor.section)), _WORD)
    else:
        saved["state"] = np.asarray(state).view(_WORD)
    return saved | {
        "chunk_type": cursor.given.name,
        "result_type": cursor.result.name,
        "section": cursor.section,
        "segmented": cursor.segmented,
        "times_type": None if cursor.clock is None else cursor.clock.name,
        "keys": keys,
    }


def _write_tails(options: Options, cursor: Cursor, state: Any, is_keyed: bool) -> dict[str, Array]:
    dtype = tails.type_of_records(options.kernel.operation, cursor.section)
    records, lengths = tails.joined(state, dtype) if is_keyed else (state, np.array([len(state)]))
    return {field: records[name].copy() for field, name in _TAIL_FIELDS.items()} | {
        "tail_lengths": lengths
    }


def _plain(value: Any, name: str) -> Any:
    """In a form that needs no library but NumPy."""
    if name != "initial" and clocks.is_time_span(value):
        return value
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


def read_progress(saved: Any, options: Options) -> Progress:
    key_arrays, position = saved["key_arrays"], saved["position"]
    _check(key_arrays is None or _is_count(key_arrays), "key_arrays")
    _check(_is_count(position) and (key_arrays is not None or not position), "position")
    indexes = {dim: np.asarray(one) for dim, one in dict(saved["labels"]).items()}
    labels = Labels(list(saved["dims"]), indexes)
    if not position:
        return Progress(None, labels, key_arrays, KeyedStates())

    given, result = np.dtype(saved["chunk_type"]), np.dtype(saved["result_type"])
    section, keys = tuple(saved["section"]), saved["keys"]
    _check(all(map(_is_count, section)), "section")
    clock = saved["times_type"] if saved["version"] > 1 else None
    cursor = Cursor(
        given,
        result,
        section,
        position,
        bool(saved["segmented"]),
        None if clock is None else np.dtype(clock),
        None,
    )
    model = _model(options, cursor, bool(key_arrays))
    # The model's chunk is nullable. Plain integers give a window floats instead.
    is_floated = options.kernel.operation.is_window and options.kernel.dtype is None
    is_floated = is_floated and is_integer(given) and result == FLOAT64
    _check(model.result == result or is_floated, "result_type")
    _check(str(model.clock) == str(clock), "times_type")
    groups = (len(keys),) if key_arrays else ()
    if options.kernel.operation.is_window:
        cursor = cursor._replace(state=_read_tails(saved, options, section, groups))
    else:
        lacks_held = saved["version"] < 3 and options.kernel.exclusive and clock is not None
        shape = (*groups, model.state.shape[-2] - lacks_held, prod(section))
        state = _read_array(saved, "state", _WORD, shape)
        cursor = cursor._replace(state=_with_held_result(state) if lacks_held else state)
    if not key_arrays:
        return Progress(cursor, labels, key_arrays, KeyedStates())
    is_array = type(keys) is np.ndarray and keys.dtype == np.int64 and keys.ndim == 1
    _check(is_array or type(keys) is list, "keys")
    if saved["version"] < 3 and not is_array:
        keys = [_with_value(key, place) for place, key in enumerate(keys)]
    keyed = KeyedStates.of(keys, cursor.state)
    _check(len(keyed.contents()[0]) == len(keys), "keys")
    return Progress(cursor._replace(state=np.empty(0)), labels, key_arrays, keyed)


def _with_value(key: Any, place: int) -> Any:
    """Version 2 allowed keys that were equal only to themselves. Each becomes a text."""
    if type(key) is tuple:
        return tuple(_with_value(part, place) for part in key)
    try:
        value_of(key)
    except TypeError:
        hash(key)  # what cannot be hashed was never a key
        return f"<{type(key).__name__} {place}>"
    return key


def _with_held_result(state: Array) -> Array:
    """Migrates exclusive weights by time from version 2, all of whose rows count as earlier."""
    # After it come the two words of time and the faults, and with keys one more plane.
    place = state.shape[-2] - 3 - (state.ndim == 3)
    return np.insert(state, place, state[..., 0, :], axis=-2)


def _read_array(saved: Any, field: str, dtype: Any, shape: tuple[int, ...]) -> Array:
    array = saved[field]
    _check(type(array) is np.ndarray and array.dtype == dtype and array.shape == shape, field)
    return np.array(array, order="C")


def _read_tails(
    saved: Any, options: Options, section: tuple[int, ...], groups: tuple[int, ...]
) -> Array:
    lengths = _read_array(saved, "tail_lengths", np.int64, groups or (1,))
    count, dtype = sum(lengths.tolist()), tails.type_of_records(options.kernel.operation, section)
    _check(bool((lengths >= min(1, prod(section))).all()), "tail_lengths")
    fields = {
        name: _read_array(saved, field, dtype[name].base, (count, *dtype[name].shape))
        for field, name in _TAIL_FIELDS.items()
    }
    records = np.empty(count, dtype)
    for name, array in fields.items():
        records[name] = array
    return tails.split(records, lengths) if groups else records


def _model(options: Options, cursor: Cursor, is_keyed: bool) -> Cursor:
    """The cursor of such a stream after one element."""
    kernel, state = clocks.with_text_parsed(options.kernel_for(cursor.clock)), State()
    others = [np.zeros(1, cursor.result)] * (len(kernel.operation.operands) - 1)
    inputs = [np.zeros(1, cursor.given), *others, *options.settings]
    times = None if cursor.clock is None else np.zeros(1, cursor.clock)
    frame = Frame(0, by=[0] if is_keyed else None, times=times)
    _arrays.scan_nullable(kernel, inputs, frame, None, state)
    return Cursor(*state.cursor)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _check(holds: bool, field: str) -> None:
    if not holds:
        raise ValueError(
            f"the saved stream is damaged: its {field} has the wrong size, type or value"
        )
