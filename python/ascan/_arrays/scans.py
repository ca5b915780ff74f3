"""Scans of NumPy's arrays: converts what a kernel cannot take, and runs it."""

from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from .. import _core
from .._base import shapes
from .._base.types import WIDE, Array, DType, in_native_order, is_integer
from .._inputs import casts
from .._inputs.arrays import admit, as_array, need_of_kernel, refuse_crossed_names, refuse_mask
from .._inputs.clocks import with_clock
from .._inputs.columns import warn_if_flattened
from .._inputs.groups import as_codes
from .._inputs.protocols import is_table
from .._ops.kernel import Frame, Inputs, Kernel, Result, each_part, each_result
from .._ops.registry import OPERATIONS, Operation
from .._state.cursor import State, clock_type, cursor_of
from . import foreign, slabs, steps, times
from .operands import aligned, has_masked_settings, with_settings_unmasked


def scan(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any = None, state: State | None = None
) -> Any:
    if kernel.operation.settings and has_masked_settings(kernel.operation, inputs):
        if out is not None:
            raise TypeError(
                f"out must be a masked array to hold the mask, not {type(out).__name__}"
            )
        values, missing = scan_nullable(kernel, inputs, frame, None, state)
        return np.ma.MaskedArray(values, np.array(False if missing is None else missing))
    if state is not None and _keeps_integers(kernel, state):
        values, missing = _scan(kernel, inputs, frame, None, state, True)
        return casts.deliver(np.where(missing, np.nan, values), out)  # type: ignore[arg-type]
    return _scan(kernel, inputs, frame, out, state, False)[0]


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    return without_lone_run(scan(kernel, inputs, frame, out), frame)


def without_lone_run(totals: Any, frame: Frame) -> Any:
    """Removes the axis if there is neither `by` nor `offsets`. For masked and lazy arrays too."""
    if frame.by is not None or frame.offsets is not None:
        return totals

    def first(array: Any) -> Any:
        axis = 0 if frame.axis is None else _core.check_axis(frame.axis, array.ndim)
        return array[(slice(None),) * axis + (0,)]

    return each_result(first, totals)


def _keeps_integers(kernel: Kernel, state: State) -> bool:
    """Whether a stream of windows began with nullable integers. A plain chunk still gets floats."""
    operation = kernel.operation
    if not operation.is_window or operation.results != ("value",) or kernel.dtype is not None:
        return False
    cursor = cursor_of(state)
    return cursor.position > 0 and is_integer(cursor.result)


def scan_nullable(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any = None, state: State | None = None
) -> tuple[Any, Array | None]:
    """For a container that has nulls: the values, and where they are missing or else None.

    The frame's mask must have the operands' shape. The flags may be a view of it.
    """
    if kernel.operation.settings and has_masked_settings(kernel.operation, inputs):
        inputs, frame = with_settings_unmasked(kernel.operation, inputs, frame)
        if frame.mask is not None:
            shape = shapes.shape_of(inputs[0]) or (1,)
            frame = frame._replace(mask=np.broadcast_to(frame.mask, shape))
    values, missing = _scan(kernel, inputs, frame, out, state, True)
    missing = missing if missing is not None and missing.any() else None
    if kernel.total:
        return values, missing
    if frame.mask is not None and not kernel.operation.always_skips:
        missing = frame.mask if missing is None else missing | frame.mask
    if missing is None:
        return values, None
    axis = kernel.operation.scan_axis(frame.axis, missing.ndim)
    if axis is None:
        missing, axis = missing.ravel(), 0
    if kernel.include_initial:
        missing = np.insert(missing, missing.shape[axis] if kernel.reverse else 0, False, axis)
    return values, missing


def round_into(out: Array, value: Array) -> None:
    """Rounds once, which a cast to bfloat16 does not."""
    if out.dtype == bfloat16:
        scan(Kernel(OPERATIONS["cumsum"]), [value[None]], Frame(0), out[None])
    else:
        np.copyto(out, value)


def result_type(
    kernel: Kernel,
    outlines: Inputs,
    frame: Frame,
    nullable: bool,
    checks_settings: bool,
    is_stream: bool,
) -> Any:
    """As a kernel's `infer`, for any type. What `scan` would refuse, this does too."""
    operation, count = kernel.operation, len(kernel.operation.operands)
    if operation.step or operation.gives_tuple:
        types, _ = steps.infer(kernel, outlines, frame)
        return types if operation.gives_tuple else types[0]
    outlines, frame = with_settings_unmasked(operation, outlines, frame)
    outlines = aligned(operation, outlines, frame.axis)
    # Beside another operand, the core takes an integer of any size as a float.
    operands = [
        np.asarray(one, float if type(one) is int and count > 1 else None)
        for one in outlines[:count]
    ]
    casts.check_types(dtype=kernel.dtype)
    if not _are_native(operands, kernel.dtype):
        if (dtype := kernel.dtype) is not None and not operation.gives_places:
            _check_cast(kernel, operands)
            operands = [shapes.outline(one.shape, dtype) for one in operands]
        outlines = [*operands, *outlines[count:]]
    if not _has_kernels(operation, operands):
        x = operands[0]
        if x.dtype.kind not in operation.datetime_kinds:
            return foreign.result_type(kernel, operands, frame, is_stream)
        kernel, initial = kernel.replace(dtype=None), frame.initial
        if initial is not None:
            frame = frame._replace(initial=shapes.outline(np.shape(initial), np.int64))
    (dtype,), _ = kernel.infer(outlines, frame, nullable, checks_settings)
    return dtype


def _scan(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None, nullable: bool
) -> Result:
    is_ready = kernel.accepts(inputs, frame, out)
    if not is_ready:
        each_result(lambda one: refuse_mask(one, "out"), out)
        inputs, frame = _read(kernel, inputs, frame, state)
    if kernel.operation.step:
        return steps.run(kernel, inputs, frame, out, state, nullable)
    if not is_ready:
        return _convert_and_run(kernel, inputs, frame, out, state, nullable)
    run = _run_window if kernel.operation.is_window else Kernel.run
    return run(kernel, inputs, frame, out, state, nullable)


def _run_window(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None, nullable: bool
) -> Result:
    if state is None and slabs.are_needed(kernel, inputs[0], frame, out, nullable):
        return out, slabs.scan(kernel, inputs, frame, out, nullable)
    return kernel.run(inputs, frame, out, state, nullable)


def _read(
    kernel: Kernel, inputs: Inputs, frame: Frame, state: State | None
) -> tuple[Inputs, Frame]:
    """Makes every argument a number or an array, the keys codes and the times a clock."""
    operation, need = kernel.operation, need_of_kernel(kernel)
    if len(operation.operands) > 1:
        refuse_crossed_names(inputs[: len(operation.operands)])
    if type(inputs[0]) is not np.ndarray and is_table(inputs[0]):
        operation.scan_axis(frame.axis, 2)  # some scans will not flatten
        warn_if_flattened(kernel.name, inputs[0], frame.axis)
    inputs = [admit(one, name, need) for name, one in zip(operation.inputs, inputs, strict=True)]
    frame = Frame(
        frame.axis,
        each_part(lambda one: admit(one, "initial"), frame.initial),
        admit(frame.reset, "reset"),
        admit(frame.offsets, "offsets"),
        None if frame.by is None else as_codes(frame.by),
        frame.times,
        frame.mask,
    )
    return inputs, with_clock(kernel, frame, clock_type(state))


def _convert_and_run(
    kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None, nullable: bool
) -> Result:
    operation = kernel.operation
    names, settings = operation.operands, inputs[len(operation.operands) :]
    # Beside another operand, the core takes an integer of any size as a float.
    operands: list[Any] = [
        one if type(one) is int and len(names) > 1 else as_array(one, name)
        for name, one in zip(names, inputs, strict=False)
    ]
    operands = [*aligned(operation, operands, frame.axis)]
    operands, frame = with_foreign_cast(kernel, operands, frame)
    if _has_kernels(operation, operands):
        run = _run_window if operation.is_window else Kernel.run
        return run(kernel, [*operands, *settings], frame, out, state, nullable)
    x = np.asarray(operands[0])
    if x.dtype.kind in operation.datetime_kinds:
        return times.scan(kernel.replace(dtype=None), x, frame, out, state, nullable)
    return foreign.scan(kernel, list(map(np.asarray, operands)), frame, out, state, nullable)


def _has_kernels(operation: Operation, operands: Inputs) -> bool:
    """Or else the core has the right refusal. A count takes any type, even without kernels."""
    is_counted = operation.algebra == "count" and not operation.takes_complex
    return _are_native(operands, None) and not (is_counted and operands[0].dtype.kind == "c")


def _are_native(operands: Inputs, dtype: DType | None) -> bool:
    types = [one.dtype for one in operands if type(one) is not int]
    return all(in_native_order(one) in WIDE for one in types) and (dtype is None or dtype in WIDE)


def _check_cast(kernel: Kernel, operands: list[Array]) -> None:
    names = kernel.operation.operands
    casts.check_types(**{name: one.dtype for name, one in zip(names, operands, strict=True)})
    if kernel.nan == "keep" and _hides_gaps(kernel, operands[0]):
        raise ValueError(
            f"nan='keep' needs a result that can hold NaN, but dtype is {kernel.dtype}"
        )


def _hides_gaps(kernel: Kernel, x: Array) -> bool:
    """Whether `dtype` would turn what is to be skipped into an integer."""
    is_to_integer = kernel.dtype is not None and is_integer(kernel.dtype)
    return is_to_integer and kernel.nan != "propagate" and not is_integer(x.dtype)


def with_foreign_cast(kernel: Kernel, given: list[Any], frame: Frame) -> tuple[list[Any], Frame]:
    """Does the cast of `dtype=`, where the core cannot."""
    dtype = kernel.dtype
    if dtype is None or _are_native(given, dtype) or kernel.operation.gives_places:
        return given, frame
    operands = list(map(np.asarray, given))
    _check_cast(kernel, operands)
    x, mask = operands[0], frame.mask
    if _hides_gaps(kernel, x):
        mask = casts.find_gaps(x) if mask is None else mask | casts.find_gaps(x)
    with casts.faults_of(kernel.name):
        done = [
            casts.cast(one, dtype, name, mask if one is x else None)
            for name, one in zip(kernel.operation.operands, operands, strict=True)
        ]
    return done, frame._replace(mask=mask)
