"""Masked arrays: a masked element is skipped, and as a rule stays masked."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.ma import MaskedArray, nomask

from .. import _arrays, _core, _durations, _shapes
from .._inputs import admit, as_term
from .._operations import OPERATIONS, REDUCTIONS, Gaps
from .._request import Binary, Reduce, Scan
from .._shapes import Shape
from .._types import BOOL, WEAK


def scan(request: Scan) -> Any:
    operation = OPERATIONS[request.function]
    operands = operation.operands(request)
    bare = operation.replaced(
        request, {name: admit(_bare(one), name) for name, one in operands.items()}
    )
    bare = bare._replace(out=_bare_out(request.out, *operands.values()))
    if len(operands) > 1:
        # Before their masks meet.
        trial = bare._replace(initial=None, reset=None, offsets=None, by=None)
        _core.check_scan(False, *_durations.with_ticks(trial))
    shape = _shapes.broadcast(*(_shape(one, name) for name, one in operands.items())) or (1,)
    mask, skipped = _union(**operands), request.mask
    if mask.any():
        skipped = np.broadcast_to(mask if skipped is None else mask | skipped, shape)
    lacking = np.zeros(shape, BOOL) if operation.record.may_lack else None
    result = _arrays.scan(bare._replace(mask=skipped, lacking=lacking))

    mask = _moved_mask(request, mask, shape) if operation.gaps is Gaps.STAY else nomask
    if lacking is not None and lacking.any():
        mask = lacking | mask
    return _wrap(result, mask, request.out, *operands.values())


def _moved_mask(request: Scan, mask: Any, shape: Shape) -> Any:
    """The input's mask in the result's shape."""
    if mask is nomask:
        return mask
    mask, axis = (
        np.broadcast_to(mask, shape),
        _core.scan_axis(request.function, request.axis, len(shape)),
    )
    if axis is None:
        mask, axis = mask.ravel(), 0
    if request.include_initial:
        mask = np.insert(mask, mask.shape[axis] if request.reverse else 0, False, axis)
    return mask


def reduce(request: Reduce) -> Any:
    x = request.x
    mask, out = _union(x=x), _bare_out(request.out, x)
    data = x.filled(REDUCTIONS[request.function].ufunc.identity) if mask.any() else x
    result = _arrays.reduce(request._replace(x=_bare(data), out=out))
    if mask is not nomask:
        mask = mask.all(_core.check_axes(request.axis, mask.ndim), keepdims=request.keepdims)
    return _wrap(result, mask, request.out, x)


def binary(request: Binary) -> Any:
    a, b = (
        one if isinstance(one, MaskedArray) else admit(one, name)
        for name, one in (("a", request.a), ("b", request.b))
    )
    shapes = _shape(a, "a"), _shape(b, "b")
    shape = _shapes.broadcast(*shapes)
    bare = request._replace(a=_bare(a), b=_bare(b), out=_bare_out(request.out, a, b))
    # Shapes that do not broadcast are left to the core, which words the error.
    mask = _union(a=a, b=b) if _shapes.broadcasts_to(shapes[1], shape) else nomask
    result = _around(mask, bare, shape) if mask.any() else _arrays.binary(bare)
    return _wrap(result, mask, request.out, a, b)


def _around(mask: Any, request: Binary, shape: Shape) -> Any:
    """Arithmetic in which the masked places can raise no error."""
    operands = request.a, request.b
    if request.out is None and all(np.asarray(operand).dtype != object for operand in operands):
        # Hidden values are mostly harmless, and picking out the others costs several passes.
        with suppress(FloatingPointError, OverflowError), np.errstate(all="raise"):
            return _arrays.binary(request)

    if request.out is not None and _shapes.broadcasts_to(shape, request.out.shape):
        shape = request.out.shape
    shown = ~np.broadcast_to(mask, shape)
    a, b = (
        operand if type(operand) in WEAK else np.broadcast_to(operand, shape)[shown]
        for operand in operands
    )
    values = _arrays.binary(request._replace(a=a, b=b, out=None))
    if request.out is None:
        result = np.zeros_like(shown, values.dtype)
    else:
        result = request.out
        _core.check_out(result, np.broadcast_to(np.zeros((), values.dtype), shape))
    result[shown] = values
    return result


def _bare(operand: Any) -> Any:
    return np.asarray(operand) if isinstance(operand, MaskedArray) else operand


def _bare_out(out: Any, *operands: Any) -> Any:
    needs_mask = out is not None and any(isinstance(one, MaskedArray) for one in operands)
    if needs_mask and not isinstance(out, MaskedArray):
        raise TypeError(f"out must be a masked array to hold the mask, not {type(out).__name__}")
    return _bare(out)


def _shape(operand: Any, argument: str) -> Shape:
    return as_term(_bare(operand), argument).shape


def _union(**operands: Any) -> Any:
    """Where any operand is masked. It may be an operand's own mask, or `nomask`."""
    union: Any = nomask
    for name, operand in operands.items():
        if isinstance(operand, MaskedArray) and operand.mask is not nomask:
            if operand.dtype.names:  # a record's mask is a record too
                _core.has_kernels(operand.dtype, name)
            mask = np.ma.getmask(operand)
            union = mask if union is nomask else union | mask
    return union


def _wrap(result: Any, mask: Any, out: Any, *operands: Any) -> Any:
    if mask is not nomask:
        mask = np.broadcast_to(mask, np.shape(result)).copy("K")
    if out is not None:
        out.mask = mask  # a hard mask only grows
        return out
    if not np.ndim(result):
        return np.ma.masked if mask else result[()] if isinstance(result, np.ndarray) else result

    wrapped: Any = MaskedArray(result, mask)
    source = next(operand for operand in operands if isinstance(operand, MaskedArray))
    if source.dtype.kind == result.dtype.kind and np.can_cast(source.dtype, result.dtype):
        # This passes on the fill value. Reading `fill_value` would instead store a default in the
        # source that narrow types cannot hold.
        wrapped = source.__array_wrap__(wrapped)
    return wrapped.harden_mask() if source.hardmask else wrapped
