"""Lags of what has no kernels. The core shifts the row numbers, and the values are then taken."""

from typing import Any

import numpy as np

from .._base import shapes
from .._base.types import Array, in_native_order
from .._inputs.casts import faults_of, find_gaps
from .._inputs.fill_values import as_element
from .._ops.kernel import Frame, Kernel
from .._ops.registry import OPERATIONS

VACANT = -1


def of_rows(kernel: Kernel, fill_value: int = VACANT) -> Kernel:
    """A shift as long as this lag, in which integers stay so."""
    return Kernel(OPERATIONS["shift"], periods=kernel.options["periods"], fill_value=fill_value)


def scan(kernel: Kernel, x: Array, frame: Frame, nullable: bool) -> tuple[Array, Array | None]:
    dtype, axis = in_native_order(x.dtype), kernel.operation.scan_axis(frame.axis, x.ndim) or 0
    fill = as_element(kernel.options.get("fill_value"), dtype)
    own: Any = np.broadcast_to(np.indices(x.shape, sparse=True)[axis], x.shape)
    rows, _ = of_rows(kernel).run([own], frame._replace(mask=None))
    values, vacant = shapes.take_along(x, rows, axis).astype(dtype, copy=False), rows == VACANT
    missing = vacant if fill is None else np.zeros_like(vacant)
    if frame.mask is not None:
        missing = missing | shapes.take_along(frame.mask, rows, axis) & ~vacant
    if kernel.operation.selects:
        np.copyto(values, np.array(None, dtype) if fill is None else fill, where=vacant)
    else:
        missing = missing if frame.mask is None else missing | frame.mask
        is_known = ~(missing | find_gaps(x) | find_gaps(values))
        with faults_of(kernel.name):
            values = np.subtract(x, values, np.full_like(values, np.nan), where=is_known)
    return values, missing if nullable else None
