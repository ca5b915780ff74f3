"""What all of a stream's pushes share. It is checked when the stream is made."""

import copy
import inspect
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .. import _arrays, _core
from .._adapters import dispatch
from .._base.types import Array, is_integer
from .._inputs.arrays import admit, as_array, with_plain_series
from .._inputs.clocks import in_plain_form, is_time_span, with_clock, with_text_parsed
from .._inputs.datetimes import is_time
from .._inputs.fill_values import plain_fill
from .._inputs.protocols import dims_of, offers
from .._inputs.quantities import refuse_quantity
from .._ops.kernel import Frame, Inputs, Kernel, each_part
from .._ops.registry import FUNCTIONS, Operation
from .._state.cursor import Cursor, State, cursor_of
from .labels import Labels, is_row


class Options(NamedTuple):
    """The core reads the first four fields."""

    kernel: Kernel  # it goes by time only if the options need times
    timed: Kernel | None  # for pushes with times, if the options allow those
    settings: tuple[Any, ...]
    frame: Frame  # the axis and `initial`
    labels: Labels  # those of `initial`

    @classmethod
    def read(
        cls, operation: Operation, axis: Any, initial: Any, common: dict[str, Any], given: Any
    ) -> "Options":
        """`common` has the options that `Stream` names, and `given` the operation's own."""
        axis = axis if axis is None or isinstance(axis, str) else _core.as_index(axis, "axis")
        labels = Labels.before_any(initial)
        if initial is not None:
            # As a rule these are only checks, since adapters want labels.
            values = each_part(lambda one: as_array(one, "initial"), initial)
            if operation.step:
                operation.step.words_of(values)
            initial = each_part(
                lambda one: as_array(one, "initial")[0] if is_row(one) else one, initial
            )
        own = _own_options(operation, given)
        settings = tuple(own.pop(name) for name in operation.settings)
        frame = Frame(axis, copy.deepcopy(initial))
        try:
            options = cls._of(Kernel(operation, **common, **own), settings, frame, labels)
        except (TypeError, ValueError) as error:
            if own.get(operation.duration or "") is None:
                raise
            options = cls._by_time(operation, common | own, (settings, frame, labels), error)
        options._check()
        if operation.is_lag and options.kernel.options["periods"] < 0:
            raise ValueError(
                "periods must not be negative in a Stream, which has not seen the later elements"
            )
        if options.kernel.reverse and operation.gives_indices:
            raise ValueError(
                f"a Stream of {operation.name} counts from its start, so it cannot reverse"
            )
        return options

    @classmethod
    def _of(cls, kernel: Kernel, *fields: Any) -> "Options":
        timed = None
        with suppress(TypeError, ValueError):
            timed = kernel.replace(by_time=True)
        return cls(kernel, timed, *fields)

    @classmethod
    def _by_time(
        cls, operation: Operation, given: Any, fields: tuple[Any, ...], error: Exception
    ) -> "Options":
        """Tries the options again with times. If they are still wrong, it raises `error`."""
        try:
            options = cls._of(Kernel(operation, **given, by_time=True), *fields)
            options._check()
        except (TypeError, ValueError):
            if is_time_span(given[operation.duration]):
                raise
            raise error from None
        return options

    def _check(self) -> None:
        """The types and shapes of the chunks are not known yet. All else is."""
        kernel, operation = with_text_parsed(self.kernel), self.kernel.operation
        if operation.step:
            return  # it may not compile for operands of just any type
        if self.frame.initial is not None and "initial" not in operation.options:
            raise TypeError(f"{operation.name} has no option 'initial'")
        times = None
        if kernel.by_time:
            is_time = is_time_span(kernel.duration)
            times = np.zeros(1, getattr(kernel.duration, "dtype", "m8[us]") if is_time else float)
        pairs = zip(operation.settings, self.settings, strict=True)
        inputs = [0.0] * len(operation.operands) + [admit(one, name) for name, one in pairs]
        kernel = kernel.replace(dtype=None, nan="propagate")
        kernel = kernel.replace(fill_value=None) if "fill_value" in kernel.options else kernel
        kernel.infer(inputs, with_clock(kernel, Frame(times=times)), False, True)

    def kernel_for(self, times: Any) -> Kernel:
        if times is None:
            return self.kernel
        return self.timed or self.kernel.replace(by_time=True)  # which raises why not

    def with_settings(self, given: dict[str, Any]) -> "Options":
        """For one push. None leaves a setting as it is."""
        pairs = zip(self.kernel.operation.settings, self.settings, strict=True)
        return self._replace(
            settings=tuple(own if given.get(name) is None else given[name] for name, own in pairs)
        )

    def push(self, inputs: Inputs, frame: Frame, out: Any, state: State) -> tuple[Any, Labels]:
        """The state calls this for a chunk that needs an adapter. It commits the labels too."""
        kernel, cursor = self.kernel_for(frame.times), cursor_of(state)
        operands, labels = inputs[: len(kernel.operation.operands)], cursor.labels or self.labels
        is_plain = _core.are_plain(*operands)
        # Polars reads a text in its own way.
        if is_plain or not any(offers(one, "n_chunks") for one in operands):
            kernel = with_text_parsed(kernel)
        if not is_plain:
            labels = labels.with_next(operands, frame)
        if cursor.position:
            inputs = [*inputs]
            for k, dtype in enumerate(cursor.given if kernel.operation.step else [cursor.given]):
                if inputs[k] is np.ma.masked:  # a float64, whatever it came from
                    inputs[k] = np.ma.MaskedArray(np.zeros((), dtype), True)
        return dispatch.scan(kernel, inputs, frame, out, state), labels

    def with_operands(self, count: int) -> "Options":
        """For a user's step, which may take other numbers of them."""
        operation = self.kernel.operation.step.definition.operation(count)
        return self._replace(kernel=Kernel(operation, **self.kernel.options))

    def first_result(self, cursor: Cursor) -> Any:
        """That of a key's first element, if it is skipped."""
        if self.kernel.operation.step:
            shape = (1, *cursor.section)
            frame = Frame(0, self.plain_initial(cursor), mask=np.ones(shape, bool))
            operands = [np.zeros(shape, dtype) for dtype in cursor.given]
            return _arrays.scan(self.kernel.replace(dtype=cursor.result), operands, frame)
        keeps_type = is_integer(cursor.result) or self.kernel.operation.gives_places
        element = cursor.given if keeps_type else cursor.result
        gaps = np.zeros((1, *cursor.section), element)
        if not is_integer(element):
            gaps[...] = "NaT" if is_time(element) else np.nan
        kernel = self.kernel_for(cursor.clock)
        kernel = kernel.replace(nan="skip") if kernel.nan == "propagate" else kernel
        options = self._replace(kernel=kernel, timed=kernel)
        mask = np.ones(gaps.shape, bool) if is_integer(element) else None
        return options.trial(cursor._replace(key_arrays=1), gaps, State(), mask)

    def trial(self, cursor: Cursor, x: Any, state: State, mask: Array | None = None) -> Array:
        """The results of a plain chunk such as the cursor describes, but with the axis first."""
        kernel = self.kernel_for(cursor.clock)
        shape = np.shape(x) or (1,)
        others = [np.zeros(shape, cursor.result)] * (len(kernel.operation.operands) - 1)
        times = None if cursor.clock is None else np.zeros(shape[0], cursor.clock)
        by = np.zeros(shape[0], int) if cursor.key_arrays else None
        frame = Frame(0, self.plain_initial(cursor), by=by, times=times, mask=mask)
        inputs = [x, *others, *self.settings]
        values: Array = _arrays.scan_nullable(with_text_parsed(kernel), inputs, frame, None, state)[
            0
        ]
        return values

    def plain_initial(self, cursor: Cursor) -> Any:
        """Without labels, and with the dimensions in the order of the cross-section."""

        def plain(part: Any) -> Any:
            if dims_of(part) and cursor.labels and cursor.labels.dims:
                part = getattr(part, "variable", part).set_dims(cursor.labels.dims)
            return admit(part, "initial")

        return each_part(plain, self.frame.initial)


def _own_options(operation: Operation, given: dict[str, Any]) -> dict[str, Any]:
    """The settings and the parameters, with the defaults of the public function."""
    parameters = {} if operation.step else inspect.signature(FUNCTIONS[operation.name]).parameters
    names = [*operation.settings, *operation.parameters]
    for name, value in given.items():
        if name not in names:
            raise TypeError(f"a Stream of {operation.name} has no option {name!r}")
        refuse_quantity(value, name)
        if operation.parameters.get(name) != "series" and np.ndim(value):
            raise TypeError(f"{name} must be a scalar in a Stream, but has shape {np.shape(value)}")
    for name in names:
        if name not in given and parameters[name].default is parameters[name].empty:
            raise TypeError(f"a Stream of {operation.name} needs the option {name!r}")
    if given.get("center"):
        raise ValueError("center cannot be used in a Stream, which has not seen the later elements")
    given = with_plain_series(operation, given)
    if "fill_value" in given:
        given = given | {"fill_value": plain_fill(given["fill_value"])}
    if (duration := operation.duration) and duration in given:
        given = given | {duration: in_plain_form(given[duration], duration)}
    return {name: copy.deepcopy(given.get(name, parameters[name].default)) for name in names}
