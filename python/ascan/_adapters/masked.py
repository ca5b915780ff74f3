"""Masked arrays: a masked element is skipped, and as a rule stays masked."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.ma import MaskedArray, nomask

from .. import _arrays, _core
from .._base import shapes
from .._base.shapes import Shape
from .._base.types import WEAK
from .._inputs.arrays import admit, as_term
from .._ops.calls import Arithmetic, Reduction
from .._ops.kernel import Frame, Inputs, Kernel, each_result
from .._ops.registry import REDUCTIONS
from .._state.cursor import State


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    operands = dict(zip(kernel.operation.operands, inputs, strict=False))
    if len(operands) > 1:
        read = [
            one if isinstance(one, MaskedArray) else admit(one, n) for n, one in operands.items()
        ]
        for name, one in zip(operands, read, strict=True):
            _shape(one, name)  # which refuses a ragged list by its name
        operands = dict(
            zip(operands, _arrays.aligned(kernel.operation, read, frame.axis), strict=True)
        )
    bare = [admit(_bare(one), name) for name, one in operands.items()]
    own_shapes = [_shape(one, name) for name, one in zip(operands, bare, strict=True)]
    shape = shapes.broadcast(*own_shapes) or (1,)
    # Shapes that do not broadcast are left to the core, which words the error.
    fits = all(shapes.broadcasts_to(one, shape) for one in own_shapes)
    mask = _union(**operands) if fits else nomask
    frame = frame._replace(mask=np.broadcast_to(mask, shape)) if mask.any() else frame
    target = each_result(lambda one: _bare_out(one, *operands.values()), out)
    values, missing = _arrays.scan_nullable(
        kernel, [*bare, *inputs[len(bare) :]], frame, target, state
    )
    if missing is None and mask is not nomask and not kernel.operation.always_skips:
        missing = np.zeros((), bool)
    mask = nomask if missing is None else missing
    return each_result(lambda one, own: _wrap(one, mask, own, *operands.values()), values, out)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    return _arrays.without_lone_run(scan(kernel, inputs, frame, out, None), frame)


def reduce(call: Reduction) -> Any:
    x = call.x
    mask, out = _union(x=x), _bare_out(call.out, x)
    data = x.filled(REDUCTIONS[call.function].ufunc.identity) if mask.any() else x
    result = _arrays.reduce(call._replace(x=_bare(data), out=out))
    if mask is not nomask:
        mask = mask.all(_core.check_axes(call.axis, mask.ndim), keepdims=call.keepdims)
    return _wrap(result, mask, call.out, x)


def arithmetic(call: Arithmetic) -> Any:
    a, b = (
        one if isinstance(one, MaskedArray) else admit(one, name)
        for name, one in (("a", call.a), ("b", call.b))
    )
    shape = shapes.broadcast(_shape(a, "a"), of_b := _shape(b, "b"))
    bare = call._replace(a=_bare(a), b=_bare(b), out=_bare_out(call.out, a, b))
    # Shapes that do not broadcast are left to the core, which words the error.
    mask = _union(a=a, b=b) if shapes.broadcasts_to(of_b, shape) else nomask
    result = _around(mask, bare, shape) if mask.any() else _arrays.arithmetic(bare)
    return _wrap(result, mask, call.out, a, b)


def _around(mask: Any, call: Arithmetic, shape: Shape) -> Any:
    """Runs arithmetic so that values under the mask cannot raise an error."""
    operands = call.a, call.b
    if call.out is None and all(np.asarray(operand).dtype != object for operand in operands):
        # Hidden values are mostly harmless, and picking out the others costs several passes.
        with suppress(FloatingPointError, OverflowError), np.errstate(all="raise"):
            return _arrays.arithmetic(call)

    if call.out is not None and shapes.broadcasts_to(shape, call.out.shape):
        shape = call.out.shape
    shown = ~np.broadcast_to(mask, shape)
    a, b = (
        operand if type(operand) in WEAK else np.broadcast_to(operand, shape)[shown]
        for operand in operands
    )
    values = _arrays.arithmetic(call._replace(a=a, b=b, out=None))
    if call.out is None:
        result = np.zeros_like(shown, values.dtype)
    else:
        result = call.out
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
    source = next((one for one in operands if isinstance(one, MaskedArray)), wrapped)
    if source.dtype.kind == result.dtype.kind and np.can_cast(source.dtype, result.dtype):
        # This passes on the fill value. Reading `fill_value` would instead store a default in the
        # source that narrow types cannot hold.
        wrapped = source.__array_wrap__(wrapped)
    return wrapped.harden_mask() if source.hardmask else wrapped
