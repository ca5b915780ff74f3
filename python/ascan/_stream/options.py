"""What all of a stream's pushes share. It is checked when the stream is made."""

import copy
import inspect
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .. import _arrays, _core
from .._base.types import WIDE, is_integer
from .._inputs.arrays import admit, as_array
from .._inputs.clocks import in_plain_form, is_time_span, with_clock, with_text_parsed
from .._inputs.quantities import refuse_quantity
from .._ops.kernel import Frame, Kernel
from .._ops.registry import FUNCTIONS, Operation
from .._state import tails
from .._state.cursor import Cursor


class Options(NamedTuple):
    kernel: Kernel  # it goes by time only if the options need times
    settings: tuple[Any, ...]
    frame: Frame  # the axis and `initial`

    @classmethod
    def read(
        cls, operation: Operation, axis: Any, initial: Any, common: dict[str, Any], given: Any
    ) -> "Options":
        """`common` has the options that `Stream` names, and `given` the operation's own."""
        axis = axis if axis is None or isinstance(axis, str) else _core.as_index(axis, "axis")
        if initial is not None:
            as_array(initial, "initial")  # only a check: an adapter may want its labels
        own = _own_options(operation, given)
        settings = tuple(own.pop(name) for name in operation.settings)
        frame = Frame(axis, copy.deepcopy(initial))
        try:
            options = cls(Kernel(operation, **common, **own), settings, frame)
        except (TypeError, ValueError) as error:
            if own.get(operation.duration or "") is None:
                raise
            options = cls._by_time(operation, common | own, settings, frame, error)
        options._check()
        if options.kernel.reverse and operation.gives_indices:
            raise ValueError(
                f"a Stream of {operation.name} counts from its start, so it cannot reverse"
            )
        return options

    @classmethod
    def _by_time(
        cls, operation: Operation, given: Any, settings: Any, frame: Frame, error: Exception
    ) -> "Options":
        """Tries the options again with times. If they are still wrong, it raises `error`."""
        try:
            options = cls(Kernel(operation, **given, by_time=True), settings, frame)
            options._check()
        except (TypeError, ValueError):
            if is_time_span(given[operation.duration]):
                raise
            raise error from None
        return options

    def _check(self) -> None:
        """The types and shapes of the chunks are not known yet. All else is."""
        kernel, operation = with_text_parsed(self.kernel), self.kernel.operation
        if self.frame.initial is not None and "initial" not in operation.options:
            raise TypeError(f"{operation.name} has no option 'initial'")
        times = None
        if kernel.by_time:
            is_time = is_time_span(kernel.duration)
            times = np.zeros(1, getattr(kernel.duration, "dtype", "m8[us]") if is_time else float)
        pairs = zip(operation.settings, self.settings, strict=True)
        inputs = [0.0] * len(operation.operands) + [admit(one, name) for name, one in pairs]
        kernel = kernel.replace(dtype=None, nan="propagate")
        kernel.infer(inputs, with_clock(kernel, Frame(times=times)), False, True)

    def kernel_for(self, times: Any) -> Kernel:
        is_right = times is None or self.kernel.by_time
        return self.kernel if is_right else self.kernel.replace(by_time=True)

    def running_values(self, cursor: Cursor, is_keyed: bool) -> Any:
        """Unrounded, and with keys one for each. A window's are worked out from its tail."""
        operation, wide = self.kernel.operation, WIDE.get(cursor.result)
        if not operation.is_window:
            return cursor.latest(cursor.state)
        if not prod(cursor.section):
            return np.zeros((len(cursor.state),) * is_keyed + cursor.section, wide)
        kernel = with_text_parsed(self.kernel_for(cursor.clock))
        kernel = kernel.replace(exclusive=False, dtype=wide)
        rows = tails.unpack(operation, cursor, is_keyed)
        with np.errstate(all="ignore"):
            values, _ = _arrays.scan_nullable(kernel, *rows.arguments(kernel))
        values = values[:: -1 if kernel.reverse else 1]
        values = values[np.bincount(rows.keys[0]).cumsum() - 1 if is_keyed else -1]
        return values.astype(cursor.result) if is_integer(cursor.result) else values


def _own_options(operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """The settings and the parameters, with the defaults of the public function."""
    parameters = inspect.signature(FUNCTIONS[operation.name]).parameters
    names = [*operation.settings, *operation.parameters]
    for name, value in given.items():
        if name not in names:
            raise TypeError(f"a Stream of {operation.name} has no option {name!r}")
        refuse_quantity(value, name)
        if np.ndim(value):
            raise TypeError(f"{name} must be a scalar in a Stream, but has shape {np.shape(value)}")
    for name in names:
        if name not in given and parameters[name].default is parameters[name].empty:
            raise TypeError(f"a Stream of {operation.name} needs the option {name!r}")
    if given.get("center"):
        raise ValueError("center cannot be used in a Stream, which has not seen the later elements")
    if (duration := operation.duration) and duration in given:
        given = given | {duration: in_plain_form(given[duration], duration)}
    return {name: copy.deepcopy(given.get(name, parameters[name].default)) for name in names}
