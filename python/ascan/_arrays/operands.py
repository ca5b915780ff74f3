"""What every container does alike to a scan's inputs, before a kernel sees them."""

from typing import Any

import numpy as np

from .._base.shapes import broadcasts_to, shape_of
from .._base.types import Array
from .._inputs.columns import numbers_of
from .._inputs.protocols import is_columnar, is_table, offers
from .._ops.kernel import Frame, Inputs
from .._ops.registry import Operation


def aligned(operation: Operation, inputs: Inputs, axis: Any) -> Inputs:
    """Gives each operand that is no scalar the result's rank. A 1-D one lies along the axis.

    They may be arrays of any kind, lazy ones and tensors too, or lists of numbers.
    """
    if not operation.mixes_ranks:
        return inputs
    shapes = [shape_of(one) for one in inputs[: len(operation.operands)]]
    whole = max(shapes, key=len)
    if all(len(one) in (0, len(whole)) for one in shapes):
        return inputs
    done = list(inputs)
    for k, shape in enumerate(shapes):
        if not 0 < len(shape) < len(whole):
            continue
        name, along = operation.operands[k], operation.scan_axis(axis, len(whole)) or 0
        first = along if len(shape) == 1 else len(whole) - len(shape)
        if first > along:
            raise ValueError(
                f"{name} has shape {shape}, so beside {whole} it does not reach axis {along}; "
                f"give it that rank, as in {name}[None] or {name}[:, None]"
            )
        lengths = shape[along - first], whole[along]
        are_fixed = all(type(one) is int and one != 1 for one in lengths)
        if are_fixed and lengths[0] != lengths[1]:
            raise ValueError(
                f"{name} has shape {shape} and does not broadcast with {whole}: its length along "
                f"axis {along} is {lengths[0]}, not {lengths[1]}"
            )
        array = done[k] if hasattr(type(done[k]), "shape") else np.asarray(done[k])
        done[k] = array[(None,) * first + (...,) + (None,) * (len(whole) - first - len(shape))]
    return done


def has_masked_settings(operation: Operation, inputs: Inputs) -> bool:
    settings = zip(inputs[len(operation.operands) :], operation.settings, strict=True)
    return any(_if_masked(*pair) is not None for pair in settings)


def with_settings_unmasked(
    operation: Operation, inputs: Inputs, frame: Frame
) -> tuple[Inputs, Frame]:
    """A masked setting masks the element in its place. The mask may still have to broadcast."""
    done, mask = list(inputs), frame.mask
    for k in range(len(operation.operands), len(inputs)):
        if (setting := _if_masked(inputs[k], operation.inputs[k])) is not None:
            done[k] = setting.filled(0)
            mask = _with_flags(mask, setting.mask, shape_of(inputs[0]))
    return done, frame._replace(mask=mask)


def _if_masked(setting: Any, name: str) -> Any:
    """As a masked array, if it is one or a column, and has a masked or null element. Else None."""
    if is_columnar(setting) and not is_table(setting) and not offers(setting, "__dask_graph__"):
        setting = numbers_of(setting, name).as_masked()
    return setting if np.ma.isMaskedArray(setting) and np.ma.is_masked(setting) else None


def _with_flags(mask: Array | None, flags: Any, shape: tuple[int, ...]) -> Any:
    """Flags that do not fit are left out, so that the core words the error for their setting."""
    if not broadcasts_to(np.shape(flags), shape or (1,)):
        return mask
    return np.asarray(flags if mask is None else mask | flags)
