"""Masked arrays: a masked element is skipped, and stays masked."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.ma import MaskedArray, nomask

from .. import _checks, _containers, _shapes, _types
from .._arrays.binary import WEAK
from .._request import Binary, Reduce, Scan
from .._shapes import Shape
from .._types import UFUNCS, Array


def scan(request: Scan) -> Any:
    function, x, gate = request.function, request.x, request.gate
    if function == "linrec":
        mask, out = _union(a=gate, b=x), _bare_out(request.out, gate, x)
        shape = _checks.linrec_shape(_shape(gate, "a"), _shape(x, "b"))
    else:
        mask, out = _union(x=x), _bare_out(request.out, x)
        shape = _shape(x, "x") or (1,)

    skipped = request.mask
    if mask.any():
        dtype = _types.parse_dtype(request.dtype)
        if function in ("cumsum", "cumprod") and not _types.all_have_kernels(
            x=x.dtype, dtype=dtype
        ):
            x = x.filled(UFUNCS[function].identity)
        else:
            skipped = np.broadcast_to(mask if skipped is None else mask | skipped, shape)
            if dtype is not None:
                # A cast comes before the core sees the mask, and could overflow on hidden values.
                x, gate = (_cleared(operand, mask) for operand in (x, gate))
    result = _containers.scan(request._replace(x=_bare(x), gate=_bare(gate), out=out, mask=skipped))

    if mask is not nomask:
        mask = np.broadcast_to(mask, shape)
        axis = _checks.scan_axis(request, len(shape))
        if axis is None:
            mask, axis = mask.ravel(), 0
        if request.include_initial:
            mask = np.insert(mask, mask.shape[axis] if request.reverse else 0, False, axis)
    return _wrap(result, mask, request.out, request.x, request.gate)


def reduce(request: Reduce) -> Any:
    x = request.x
    mask, out = _union(x=x), _bare_out(request.out, x)
    data = x.filled(UFUNCS[request.function].identity) if mask.any() else x
    result = _containers.reduce(request._replace(x=_bare(data), out=out))
    if mask is not nomask:
        mask = mask.all(_checks.check_axes(request.axis, mask.ndim), keepdims=request.keepdims)
    return _wrap(result, mask, request.out, x)


def binary(request: Binary) -> Any:
    a, b = request.a, request.b
    shape = _checks.broadcast_operands(_shape(a, "a"), _shape(b, "b"))
    mask = _union(a=a, b=b)
    bare = request._replace(a=_bare(a), b=_bare(b), out=_bare_out(request.out, a, b))
    result = _around(mask, bare, shape) if mask.any() else _containers.binary(bare)
    return _wrap(result, mask, request.out, a, b)


def _around(mask: Any, request: Binary, shape: Shape) -> Any:
    """Arithmetic in which the masked places can raise no error."""
    operands = request.a, request.b
    if request.out is None and all(np.asarray(operand).dtype != object for operand in operands):
        # Hidden values are mostly harmless, and picking out the others costs several passes.
        with suppress(FloatingPointError), np.errstate(all="raise"):
            return _containers.binary(request)

    if request.out is not None and _shapes.broadcasts_to(shape, request.out.shape):
        shape = request.out.shape
    shown = ~np.broadcast_to(mask, shape)
    a, b = (
        operand if type(operand) in WEAK else np.broadcast_to(operand, shape)[shown]
        for operand in operands
    )
    values = _containers.binary(request._replace(a=a, b=b, out=None))
    if request.out is None:
        result = np.zeros_like(shown, values.dtype)
    else:
        result = _checks.check_out(request.out, shape, values.dtype)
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
    return _checks.as_array(_bare(operand), argument).shape


def _union(**operands: Any) -> Any:
    """Where any operand is masked. It may be an operand's own mask, or `nomask`."""
    union: Any = nomask
    for name, operand in operands.items():
        if isinstance(operand, MaskedArray) and operand.mask is not nomask:
            _types.has_kernels(operand.dtype, name)  # a record's mask is a record too
            mask = np.ma.getmask(operand)
            union = mask if union is nomask else union | mask
    return union


def _cleared(operand: Any, mask: Array) -> Any:
    """`operand` with zeros in the places that no unmasked element uses."""
    if not np.ndim(operand):
        return np.ma.filled(operand, 0) if np.ma.is_masked(operand) else operand
    data = np.array(operand)
    unused = mask.all(tuple(d for d in range(mask.ndim) if data.shape[d] == 1), keepdims=True)
    np.copyto(data, np.zeros((), data.dtype), where=unused)
    return data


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
