"""Checks a scan, finds room for its result and calls the core."""

import math
from typing import Any

import numpy as np

from .. import _checks, _core, _shapes, _types
from .._checks import NAN_POLICIES
from .._request import Scan
from .._shapes import Shape
from .._types import ARG_SCANS, BOOL, INTP, WIDE, Array, DType
from . import through_numpy
from .overlap import apart_from, apart_or_same

_LOGICAL = {"cumsum": "cummax", "cumprod": "cummin"}


def kernel_kind(function: str, element: DType) -> int:
    """The core's number for a scan. Among bools, sum and product are maximum and minimum."""
    return _core.SCANS[_LOGICAL.get(function, function) if element == BOOL else function]


def scan(request: Scan) -> Any:
    _checks.check_options(request)
    dtype = _types.parse_dtype(request.dtype)
    if request.function == "linrec":
        return _scan_native(request, dtype, *_linrec_operands(request, dtype))
    x = _checks.as_array(request.x, "x")
    if not x.ndim:
        x = x.reshape(1)
    if not _types.all_have_kernels(x=x.dtype, dtype=dtype):
        return through_numpy.scan(request._replace(x=x, dtype=dtype))
    given = _types.in_native_order(x.dtype)
    element = _types.element_type(request.function, given, dtype)
    _checks.check_nan_fits(request.nan, given, element)
    return _scan_native(request, dtype, x.shape, given, element, [_with_cast(x, element)])


def _with_cast(array: Array, element: DType) -> tuple[Array, DType]:
    return array, _types.input_cast(array.dtype, element)


def _linrec_operands(
    request: Scan, dtype: DType | None
) -> tuple[Shape, DType, DType, list[tuple[Array, DType]]]:
    a, b = _checks.as_array(request.gate, "a"), _checks.as_array(request.x, "b")
    for name, own in (("a", a.dtype), ("b", b.dtype), ("dtype", dtype)):
        if own is not None and not _types.has_kernels(own, name):
            raise TypeError(f"{name} has type {own}, for which there is no linrec")
    shape = _checks.linrec_shape(a.shape, b.shape)
    element = _types.linrec_type(a, b, dtype)
    wide = WIDE[element]
    operands = [
        _with_cast(array, element)
        if array.ndim
        else (np.full((1,) * len(shape), array, wide), wide)
        for array in (b, a)
    ]
    given = b.dtype if b.ndim else a.dtype if a.ndim else element
    return shape, _types.in_native_order(given), element, operands


def _split_start(out: Array, axis: int, reverse: bool) -> tuple[Array, Array]:
    """The place of the start value in a result that includes it, and the rest."""
    start, rest = (slice(-1, None), slice(-1)) if reverse else (slice(1), slice(1, None))
    leading = (slice(None),) * axis
    return out[(*leading, start)], out[(*leading, rest)]


def _scan_native(
    request: Scan,
    dtype: DType | None,
    shape: Shape,
    given: DType,
    element: DType,
    operands: list[tuple[Array, DType]],
) -> Any:
    axis = _checks.scan_axis(request, len(shape))
    length = math.prod(shape) if axis is None else shape[axis]
    kind = kernel_kind(request.function, element)
    mask, reset, offsets, initial = request.mask, request.reset, request.offsets, request.initial
    if reset is not None:
        reset = _checks.check_reset(reset, shape, axis)
    if offsets is not None:
        offsets = _checks.check_offsets(offsets, length)
    if initial is not None:
        initial = _checks.align_initial(_checks.widen_initial(initial, element), shape, axis)

    stream: tuple[int, Array | None, Array | None] = (0, None, None)
    if push := request.push:
        section = _shapes.cross_section(shape, axis)
        stream = push.advance(kind, given, element, section, length, reset is not None)
        # A reset in an earlier chunk is still part of the state.
        if reset is None and push.before and push.before.segmented:
            reset = np.zeros((1,) * len(shape), BOOL)

    result_type = INTP if request.function in ARG_SCANS else element
    result_shape = _shapes.scanned_shape(shape, axis, request.include_initial)
    out = None if request.out is None else _checks.check_out(request.out, result_shape, result_type)
    if out is not None and _types.has_kernels(out.dtype, "out"):
        result = out
        mask, reset, offsets, initial = (
            array if array is None else apart_from(out, array)
            for array in (mask, reset, offsets, initial)
        )
    else:
        if out is not None and dtype is None and not _types.is_integer(element):
            result_type = WIDE[element]
        model = max((array for array, _ in operands), key=np.size)
        result = _core.new_like(model, result_shape, result_type)

    start, rest = None, result
    if request.include_initial:
        start, rest = _split_start(result, axis or 0, request.reverse)
    if axis is None:
        rest = rest.reshape(shape)
    if result is out:
        operands = [(apart_or_same(rest, array), cast) for array, cast in operands]

    is_new = result is not out and start is None
    x, gate = operands[0], operands[1] if len(operands) > 1 else (None, None)
    _core.scan(
        kind, element, axis, (rest, dtype, is_new), x, gate, request.exclusive, request.reverse,
        NAN_POLICIES[request.nan], mask, reset, offsets, initial, stream,
    )  # fmt: skip
    if start is not None:
        # The start value is the exclusive scan of any one element.
        anything = (np.zeros((1,) * len(shape), element), element)
        start = start.reshape(anything[0].shape) if axis is None else start
        _core.scan(
            kind, element, axis, (start, dtype, False), anything,
            anything if len(operands) > 1 else (None, None), True, False, 0,
            None, None, None, initial, (0, None, None),
        )  # fmt: skip

    if out is None:
        return result
    if result is not out:
        np.copyto(out, result)
    return request.out
