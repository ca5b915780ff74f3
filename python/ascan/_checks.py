"""Checks of users' arguments, and the wording of their errors.

Functions that take `Any` need only `shape`, `ndim` and `reshape`, so lazy arrays pass too.
"""

import itertools
import math
import operator
from typing import Any

import numpy as np

from ._request import Scan
from ._shapes import Shape, broadcasts_to, cross_section
from ._types import INTP, WIDE, Array, DType, casts_within_kind, has_kernels, is_integer

NAN_POLICIES = {"propagate": 0, "skip": 1, "keep": 2}


def as_array(value: Any, argument: str) -> Array:
    if type(value) is np.ndarray:
        return value
    if value is None:
        raise TypeError(f"{argument} must be an array or a number, not None")
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError(f"{argument} must not have masked elements")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{argument} cannot be made an array: {error}") from None
    except (RuntimeError, TypeError) as error:  # such as a tensor that needs a gradient
        raise TypeError(f"{argument} cannot be made an array: {error}") from None


def as_linrec_operand(value: Any, argument: str) -> Any:
    """A Python integer is used at float64, so it need not fit an integer type."""
    try:
        return float(value) if type(value) is int else value
    except OverflowError:
        raise ValueError(f"{argument} is an integer too large for float64") from None


def as_index(value: Any, argument: str) -> int:
    """An integer, or an integer array of one element."""
    if type(value) is int:
        return value
    array = np.asarray(value) if hasattr(value, "shape") else None
    if array is not None and array.size == 1 and array.dtype.kind in "iu":
        return int(array.item())
    if array is None and not isinstance(value, bool) and hasattr(value, "__index__"):
        return operator.index(value)
    raise TypeError(f"{argument} must be an integer, not {value!r}")


def check_axis(axis: Any, ndim: int) -> int:
    index = as_index(axis, "axis")
    if not -ndim <= index < ndim:
        raise np.exceptions.AxisError(index, ndim)
    return index % ndim


def check_axes(axis: Any, ndim: int) -> tuple[int, ...]:
    """A reduction's axes, counted from 0 and in order."""
    if axis is None:
        return tuple(range(ndim))
    if not isinstance(axis, tuple):
        # NumPy lets a lone 0 or -1 stand for the axis that a 0-d array lacks.
        return (check_axis(axis, ndim),) if ndim or as_index(axis, "axis") not in (0, -1) else ()
    axes = sorted(check_axis(one, ndim) for one in axis)
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis names an axis twice: {axis}")
    return tuple(axes)


def scan_axis(request: Scan, ndim: int) -> int | None:
    """The axis counted from 0, or None where an array of rank above 1 is to be flattened."""
    if request.axis is not None:
        return check_axis(request.axis, max(ndim, 1))
    if ndim > 1 and request.function == "linrec":
        raise ValueError(f"linrec needs an axis for operands of rank {ndim}")
    return None if ndim > 1 else 0


def check_options(request: Scan) -> None:
    """Refuses the options that cannot go together."""
    if not isinstance(request.nan, str) or request.nan not in NAN_POLICIES:
        raise ValueError(f"nan must be 'propagate', 'skip' or 'keep', not {request.nan!r}")
    has_reset, has_offsets = request.reset is not None, request.offsets is not None
    if request.include_initial and (request.exclusive or has_reset or has_offsets):
        other = "exclusive" if request.exclusive else "reset" if has_reset else "offsets"
        raise ValueError(f"include_initial cannot be used with {other}")
    if has_offsets and (has_reset or request.initial is not None):
        raise ValueError(f"offsets cannot be used with {'reset' if has_reset else 'initial'}")


def check_nan_fits(nan: str, given: DType, element: DType) -> None:
    if nan == "keep" and is_integer(element) and not is_integer(given):
        raise ValueError(f"nan='keep' needs a result that can hold NaN, but dtype is {element}")


def broadcast_operands(a: Shape, b: Shape) -> Shape:
    """np.broadcast_shapes stops at 32 dimensions."""
    pairs = itertools.zip_longest(reversed(a), reversed(b), fillvalue=1)
    shape = tuple(n if m == 1 else m for m, n in pairs)[::-1]
    if not broadcasts_to(b, shape):
        raise ValueError(f"a and b do not broadcast together: their shapes are {a} and {b}")
    return shape


def linrec_shape(a: Shape, b: Shape) -> Shape:
    if a and b and len(a) != len(b):
        name = "a" if len(a) < len(b) else "b"
        raise ValueError(
            f"a and b must each be a scalar or have the result's rank, but have shapes {a} and "
            f"{b}; say which axis {name} runs along, as in {name}[:, None] or {name}[None, :]"
        )
    return broadcast_operands(a, b) or (1,)


def align_reset(reset: Any, shape: Shape, axis: int | None) -> Any:
    """Gives `reset` the rank of `shape`."""
    if reset.ndim == 1:
        length = math.prod(shape) if axis is None else shape[axis]
        if reset.shape[0] not in (length, 1):
            raise ValueError(f"reset has length {reset.shape[0]}, but the axis has length {length}")
        if axis is None and reset.shape[0] == length:
            return reset.reshape(shape)
        return reset.reshape([reset.shape[0] if d == axis else 1 for d in range(len(shape))])
    if reset.ndim != len(shape) or not broadcasts_to(reset.shape, shape):
        raise ValueError(
            f"reset must be 1-D, or have the input's rank and broadcast to its shape {shape}; "
            f"it has shape {reset.shape}"
        )
    return reset


def check_reset(reset: Any, shape: Shape, axis: int | None) -> Array:
    flags = as_array(reset, "reset")
    if not has_kernels(flags.dtype, "reset"):
        raise TypeError(f"reset must hold bools or numbers of a native type, not {flags.dtype}")
    aligned: Array = align_reset(flags, shape, axis)
    return aligned


def check_offsets(offsets: Any, length: int) -> Array:
    bounds = as_array(offsets, "offsets")
    if bounds.ndim != 1 or not bounds.size or bounds.dtype.kind not in "iu":
        raise ValueError(
            "offsets must be a 1-D array of integers that begins with 0; "
            f"got shape {bounds.shape} and type {bounds.dtype}"
        )
    if bounds[0] != 0:
        raise ValueError(f"offsets[0] must be 0, not {bounds[0]}")
    bad = bounds > length
    bad[1:] |= bounds[1:] < bounds[:-1]
    if bad.any():
        at = int(bad.argmax())
        cause = f"the axis length is {length}" if bounds[at] > length else "offsets never decrease"
        raise ValueError(f"offsets[{at}] is {bounds[at]}, but {cause}")
    if bounds[-1] != length:
        raise ValueError(
            f"offsets[{bounds.size - 1}] is {bounds[-1]}, "
            f"but the last must be the axis length, {length}"
        )
    # Every line walks the bounds, so a crowd of empty segments must not cost more than the line.
    if bounds.size > length + 1:
        bounds = np.unique(bounds)
    return np.require(bounds, INTP, ["C", "A"])


def align_initial(initial: Any, shape: Shape, axis: int | None) -> Any:
    """Gives `initial` the rank of `shape`, with length 1 along the axis."""
    section = cross_section(shape, axis)
    if not broadcasts_to(initial.shape, section):
        raise ValueError(
            f"initial has shape {tuple(initial.shape)}, which does not broadcast to {section}, "
            "the input's shape without the axis"
        )
    if axis is None:
        return initial.reshape((1,) * len(shape))
    padded = (1,) * (len(section) - initial.ndim) + tuple(initial.shape)
    return initial.reshape((*padded[:axis], 1, *padded[axis:]))


def widen_initial(initial: Any, element: DType) -> Array:
    """`initial` in the accumulator's type."""
    given = as_array(initial, "initial")
    has_kernels(given.dtype, "initial")
    if is_integer(element) and isinstance(initial, list | tuple):
        given = np.array(initial, object)  # NumPy may have made floats of large integers
    if given.dtype.kind in "mM" or (given.dtype.kind == "c" and element.kind != "c"):
        error = ValueError if is_integer(element) else TypeError
        raise error(f"initial has type {given.dtype}, which a {element} result cannot hold")
    try:
        if not is_integer(element):
            return np.asarray(given + 0 if given.dtype == object else given, WIDE[element])
        with np.errstate(invalid="ignore"):
            held = given.astype(element)
            if np.all(held == given) and np.all(held.astype(given.dtype) == given):
                return held.astype(WIDE[element])
    except (OverflowError, TypeError, ValueError):
        pass
    raise ValueError(f"initial holds a value that {element} cannot hold exactly: {initial!r}")


def check_out(out: Any, shape: Shape, result: DType) -> Array:
    """`out` as a base ndarray."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    has_kernels(out.dtype, "out")
    if not casts_within_kind(result, out.dtype):
        raise TypeError(f"out has type {out.dtype}, to which {result} cannot be cast ('same_kind')")
    return np.asarray(out)
