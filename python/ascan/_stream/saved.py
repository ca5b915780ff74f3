"""The pickle of a stream: a stored format, which docs/streams.md describes.

Every later release must read each version that has been written.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from .._base.shapes import broadcasts_to, outline
from .._base.types import FLOAT64, WIDE, Array, is_integer
from .._inputs import clocks
from .._inputs.arrays import admit
from .._inputs.datetimes import from_objects
from .._inputs.key_values import value_of
from .._inputs.protocols import dims_of, offers
from .._ops.kernel import Parts, each_part
from .._ops.registry import FUNCTIONS
from .._ops.steps.layout import TYPES, Layout
from .._ops.steps.step import definition_of
from .._state.contents import MISSING, RESET, Contents, Tails
from .._state.cursor import Cursor, State
from .labels import Labels
from .options import Options

VERSION = 3
_WORD = np.dtype("<u8")
_STATUS_BITS = np.uint64(2**63 + 15)  # that a line is in the plain loop, and its four faults
_TAIL_FIELDS = "state", "tail_flags", "tail_times", "tail_lengths"


def write(options: Options, contents: Contents) -> dict[str, Any]:
    cursor, keys, payloads = contents
    kernel, frame, labels = options.kernel, options.frame, cursor.labels or options.labels
    own = dict(zip(kernel.operation.settings, options.settings, strict=True))
    own |= {name: kernel.options[name] for name in kernel.operation.parameters}
    saved = {
        "version": VERSION,
        "scan": kernel.name,
        "axis": frame.axis,
        "dtype": None if kernel.dtype is None else kernel.dtype.name,
        "exclusive": kernel.exclusive,
        "reverse": kernel.reverse,
        "nan": "propagate" if kernel.operation.always_skips else kernel.nan,
        "initial": _of_initial(lambda one: _plain(one, "initial"), frame.initial),
        "initial_dims": _of_initial(lambda one: dims_of(one) or None, frame.initial),
        "options": {name: _plain(value, name) for name, value in own.items()},
        "unit": None,  # the format has this field, and reading ignores it
        "dims": labels.dims,
        "labels": labels.indexes,
        "key_arrays": cursor.key_arrays,
        "position": cursor.position,
    }
    if step := kernel.operation.step:
        saved["scan"], saved["operands"] = step.definition.public, kernel.operation.data
        saved["start_types"] = _type_names(step.layout)
    if not cursor.position:
        return saved
    if isinstance(payloads, Tails):
        saved |= zip(_TAIL_FIELDS, payloads, strict=True)
    else:
        saved["state"] = payloads if cursor.key_arrays else payloads[0]
    return saved | {
        "chunk_type": tuple(one.name for one in cursor.given) if step else cursor.given.name,
        "result_type": cursor.result.name,
        "section": cursor.section,
        "segmented": cursor.segmented,
        "times_type": None if cursor.clock is None else cursor.clock.name,
        "keys": keys if cursor.key_arrays else None,
    }


def _of_initial(function: Callable[[Any], Any], initial: Any) -> Any:
    found = each_part(function, initial)
    return tuple(found) if type(found) is Parts else found


def _type_names(layout: Layout) -> Any:
    names = tuple(TYPES[kind].name for kind in layout.kinds)
    return names if layout.container else names[0]


def _plain(value: Any, name: str) -> Any:
    """In a form that needs no library but NumPy."""
    if name != "initial" and (type(value) is str or clocks.is_time_span(value)):
        return value
    value = admit(value, name)
    dtype = getattr(value, "dtype", None)
    if dtype == bfloat16:
        return value.astype(np.float32)
    if dtype == np.dtype(object) and value.size and offers(value.flat[0], "asm8"):
        return from_objects(value, np.dtype(type(value.flat[0].asm8)), name)
    return value


def check_version(saved: Any) -> None:
    version = saved.get("version") if type(saved) is dict else None
    if type(version) is not int or version < 1:
        raise ValueError("the saved stream is damaged: it has no version")
    if version > VERSION:
        raise ValueError(
            f"the stream was saved in format version {version}, by a later release of ascan; "
            f"this one reads up to version {VERSION}"
        )


def check_step(saved: Any) -> None:
    """The step's code may have changed since, but not the types of its state."""
    if "start_types" not in saved:
        return
    if (definition := definition_of(saved.get("scan"))) is None:
        raise ValueError(f"the stream was saved with the step {saved.get('scan')!r}, which is none")
    if (now := _type_names(definition.layout)) != saved["start_types"]:
        raise ValueError(
            f"the stream was saved when the start of {definition.name} had the types "
            f"{saved['start_types']}, but it now has {now}"
        )


@contextmanager
def as_damage() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        cause = error if type(error) is ValueError else repr(error)
        raise ValueError(f"the saved stream is damaged: {cause}") from error


def read_arguments(saved: Any) -> tuple[Any, dict[str, Any]]:
    """The scan, and the other arguments of its stream."""
    for flag in ("exclusive", "reverse"):
        _check(saved[flag] in (False, True), flag)
    arguments = {
        name: saved[name] for name in ("axis", "dtype", "exclusive", "reverse", "nan", "initial")
    }
    # Before version 3 any statistic rounded 64-bit integers, as it now does with a dtype.
    types = saved.get("chunk_type"), saved.get("result_type")
    if saved["version"] < 3 and types in (("int64", "float64"), ("uint64", "float64")):
        arguments["dtype"] = "float64"
    initial, dims = saved["initial"], saved["initial_dims"]
    if type(saved.get("start_types")) is tuple and initial is not None:
        arguments["initial"] = tuple(_named(*pair) for pair in zip(initial, dims, strict=True))
    else:
        arguments["initial"] = _named(initial, dims)
    scan = saved["scan"] if "start_types" in saved else FUNCTIONS[saved["scan"]]
    return scan, {**saved["options"], **arguments}


def _named(values: Any, dims: Any) -> Any:
    if not dims:
        return values
    import xarray

    return xarray.Variable(dims, values)


def read_contents(saved: Any, options: Options) -> Contents:
    key_arrays, position = saved["key_arrays"], saved["position"]
    _check(key_arrays is None or (_is_count(key_arrays) and key_arrays < 2**31), "key_arrays")
    _check(_is_count(position) and (key_arrays is not None or not position), "position")
    blank = Contents.of(State())
    cursor = blank.cursor._replace(labels=_read_labels(saved), key_arrays=key_arrays)
    if not position:
        _check("state" not in saved, "position")
        return blank._replace(cursor=cursor)

    cursor = _read_cursor(saved, options, cursor._replace(position=position))
    cursor, planes = (_complete_for_step if options.kernel.operation.step else _complete)(
        options, cursor
    )
    keys = _read_keys(saved) if key_arrays else saved["keys"]
    _check(key_arrays or keys is None, "keys")
    count = len(keys) if key_arrays else 1
    if options.kernel.operation.keeps_tracks:
        return Contents(cursor, keys, _read_tails(saved, cursor, count))
    return Contents(cursor, keys, _read_states(saved, cursor, count, planes))


def _read_labels(saved: Any) -> Labels:
    _check(type(saved["dims"]) is list and len({*saved["dims"]}) == len(saved["dims"]), "dims")
    _check(
        all(type(one) is np.ndarray and one.ndim == 1 for one in saved["labels"].values()), "labels"
    )
    return Labels(saved["dims"], saved["labels"])


def _read_cursor(saved: Any, options: Options, cursor: Cursor) -> Cursor:
    section, axis, dims = saved["section"], options.frame.axis, cursor.labels.dims
    _check(type(section) is tuple and all(map(_is_count, section)), "section")
    _check(saved["segmented"] in (False, True), "segmented")
    clock = saved["times_type"] if saved["version"] > 1 else None
    is_step = bool(options.kernel.operation.step)
    names = saved["result_type"], *(saved["chunk_type"] if is_step else [saved["chunk_type"]])
    _check(all(type(name) is str for name in names), "chunk_type or result_type")
    result, *given = map(np.dtype, names)
    cursor = cursor._replace(
        given=tuple(given) if is_step else given[0],
        result=result,
        clock=None if clock is None else np.dtype(clock),
        section=section,
        segmented=bool(saved["segmented"]),
    )

    _check(_fits(axis, len(section), cursor.labels), "axis")
    _check(len(dims) in (0, len(section)), "dims")
    for dim, labels in cursor.labels.indexes.items():
        _check(dim not in dims or len(labels) in (1, section[dims.index(dim)]), "labels")
    return cursor


def _complete_for_step(options: Options, cursor: Cursor) -> tuple[Cursor, int]:
    """As `_complete`. It makes no trial, since a user's step must see only true elements."""
    kernel, step = options.kernel, options.kernel.operation.step
    _check(WIDE.get(cursor.result) == FLOAT64, "result_type")
    _check(kernel.dtype is None or kernel.dtype == cursor.result, "result_type")
    _check(cursor.clock is None, "times_type")
    if options.frame.initial is not None:
        _check(
            broadcasts_to(step.words_of(options.plain_initial(cursor)).shape[1:], cursor.section),
            "initial",
        )
    status_plane = 1 + len(step.layout.kinds)
    planes = status_plane + 1 + bool(cursor.key_arrays)
    return cursor._replace(kernel=kernel, status_plane=status_plane), planes


def _complete(options: Options, cursor: Cursor) -> tuple[Cursor, int]:
    """Adds what follows from the saved fields. Also gives how many planes a state has."""
    given, result, model = cursor.given, cursor.result, _model(options, cursor)
    if model.cursor.result != result and len(options.kernel.operation.operands) > 1:
        model = _model(options, cursor._replace(given=result))  # x may have been a scalar
    # The model's chunk is nullable. Plain integers give a window or a lag floats instead.
    is_floated = options.kernel.operation.keeps_tracks and options.kernel.dtype is None
    is_floated = is_floated and is_integer(given) and result == FLOAT64
    _check(model.cursor.result == result or is_floated, "result_type")
    _check(str(model.cursor.clock) == str(cursor.clock), "times_type")
    planes = 0 if isinstance(model.payloads, Tails) else model.payloads.shape[1]
    kernel, status_plane = model.cursor.kernel, model.cursor.status_plane
    return cursor._replace(kernel=kernel, status_plane=status_plane), planes


def _fits(axis: Any, rank: int, labels: Labels) -> bool:
    """Whether chunks along this axis can have a cross-section of this rank."""
    if isinstance(axis, str):
        return len(labels.dims) == rank or axis in ("index", "rows", "columns")
    if axis is None:  # an array is flattened, but a frame goes down its columns
        return not rank or (rank == 1 and None in labels.indexes)
    return bool(-rank - 1 <= axis <= rank)


def _model(options: Options, cursor: Cursor) -> Contents:
    """Such a stream after one element of one line. Making it checks the other fields too."""
    options.trial(cursor, outline((0, *cursor.section), cursor.given), State())
    state = State()
    bare = options._replace(frame=options.frame._replace(initial=None))
    with np.errstate(all="ignore"):
        bare.trial(cursor, np.zeros(1, cursor.given), state)
    return Contents.of(state)


def _read_keys(saved: Any) -> Any:
    keys, arrays = saved["keys"], saved["key_arrays"]
    if type(keys) is np.ndarray:
        _check(keys.dtype == np.int64 and keys.ndim == 1 and (arrays == 1 or not len(keys)), "keys")
        return keys
    _check(type(keys) is list, "keys")
    _check(arrays == 1 or all(type(key) is tuple and len(key) == arrays for key in keys), "keys")
    if saved["version"] >= 3:
        return keys
    values = {key for key in keys if type(key) in (int, str)}
    return [
        key if type(key) in (int, str) else _told_apart(key, place, values)
        for place, key in enumerate(keys)
    ]


def _told_apart(key: Any, place: int, values: set[Any]) -> Any:
    """Version 2 compared keys by Python's rules. One without a value of its own becomes a text."""

    def text(part: Any) -> str:
        hash(part)  # what cannot be hashed was never a key
        return f"<{type(part).__name__} {place}>"

    def with_value(part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(with_value, part))
        try:
            value_of(part)
        except (TypeError, ValueError):
            return text(part)
        return part

    if value_of(key := with_value(key)) in values:
        key = (*key[:-1], text(key[-1])) if type(key) is tuple else text(key)
    values.add(value_of(key))
    return key


def _read_states(saved: Any, cursor: Cursor, count: int, planes: int) -> Array:
    is_keyed, has_times = bool(cursor.key_arrays), cursor.clock is not None
    lacks_held = saved["version"] < 3 and cursor.kernel.exclusive and has_times
    shape = (count, planes - lacks_held, prod(cursor.section))
    states = _read_array(saved, "state", _WORD, shape[not is_keyed :]).reshape(shape)
    if lacks_held:
        # All the rows of version 2 count as earlier. Two words of time follow the held result.
        states = np.insert(states, cursor.status_plane - 3, states[:, 0], axis=1)
    # Any other word is a number, and the core can go on from any number.
    _check(not (states[:, cursor.status_plane] & ~_STATUS_BITS).any(), "state")
    _check(not is_keyed or (states[:, -1] == 1).all(), "state")
    if cursor.clock is not None:
        latest = states[:, cursor.status_plane - 1].view(cursor.clock)
        _check(np.isfinite(latest).all() and (latest == latest[:, :1]).all(), "state")
    return states


def _read_tails(saved: Any, cursor: Cursor, count: int) -> Tails:
    lines, lengths = prod(cursor.section), _read_array(saved, "tail_lengths", np.int64, (count,))
    rows = sum(lengths.tolist())
    _check(bool((lengths >= min(1, lines)).all()), "tail_lengths")
    operation, size = cursor.kernel.operation, cursor.given.itemsize
    planes = -(-size // _WORD.itemsize) if operation.is_lag else operation.data
    values = _read_array(saved, "state", _WORD, (rows, planes, lines))
    flags = _read_array(saved, "tail_flags", np.uint8, (rows, lines))
    _check(bool((flags <= MISSING | RESET).all()), "tail_flags")
    if operation.is_lag:
        is_exact = values < 256**size
    else:
        wide = values.view(WIDE[cursor.element])
        with np.errstate(all="ignore"):
            is_exact = (wide.astype(cursor.element).astype(wide.dtype) == wide) | (wide != wide)
    _check(bool((is_exact | (flags & MISSING != 0)[:, None]).all()), "state")
    return Tails(values, flags, _read_array(saved, "tail_times", _WORD, (rows,)), lengths)


def _read_array(saved: Any, field: str, dtype: Any, shape: tuple[int, ...]) -> Array:
    array = saved[field]
    _check(type(array) is np.ndarray and array.dtype == dtype and array.shape == shape, field)
    return np.ascontiguousarray(array)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _check(holds: Any, field: str) -> None:
    if not holds:
        raise ValueError(f"its {field} has the wrong size, type or value")
