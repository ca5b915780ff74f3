"""A State as plain values, and back. A saved stream holds these, and Dask sends them to workers."""

import copyreg
from typing import Any, NamedTuple

import numpy as np

from .._base.types import WIDE, Array, DType, is_integer
from .._inputs.clocks import with_clock
from .._ops.kernel import Codes, Frame, Kernel
from .._ops.registry import OPERATIONS
from .cursor import Cursor, State
from .rows import Rows

# The flags of a tail's elements.
MISSING, RESET = 1, 2


def as_items(words: Array, dtype: DType) -> Array:
    """From the words along the last axis, whose first bytes hold each item's bits."""
    items = np.ascontiguousarray(words).view(np.uint8)[..., : dtype.itemsize]
    return np.ascontiguousarray(items).view(dtype)[..., 0]


class Tails(NamedTuple):
    """The elements that later results need, key after key. docs/streams.md has their format."""

    values: Array
    flags: Array
    times: Array
    lengths: Array

    def rows(self, cursor: Cursor) -> Rows:
        """If the state has keys, each row has its key's number for one."""
        shape = (len(self.values), *cursor.section)
        if cursor.kernel.operation.is_lag:
            values = as_items(self.values.swapaxes(1, 2), cursor.given)[None]
        else:
            values = self.values.view(WIDE[cursor.element]).astype(cursor.element).swapaxes(0, 1)
        mask, reset = (self.flags & flag != 0 for flag in (MISSING, RESET))
        # Lines that share their resets stay together in a state, which is quicker.
        is_shared = (reset == reset[:, :1]).all()
        reset = (
            reset[:, :1].reshape(-1, *[1] * len(shape[1:])) if is_shared else reset.reshape(shape)
        )
        return Rows(
            [one.reshape(shape) for one in values],
            mask.reshape(shape) if mask.any() else None,
            reset if reset.any() else None,
            None if cursor.clock is None else self.times.view(cursor.clock),
            [np.arange(len(self.lengths), dtype=np.int32).repeat(self.lengths)]
            * bool(cursor.key_arrays),
        )


class Contents(NamedTuple):
    cursor: Cursor
    keys: Any  # an int64 array, or a list
    payloads: Any  # uint64 of shape (keys, planes, lines), or for windows Tails

    @classmethod
    def of(cls, state: State) -> "Contents":
        fields, keys, payloads = state.contents()
        return cls(
            Cursor._make(fields),
            keys,
            Tails._make(payloads) if type(payloads) is tuple else payloads,
        )

    def restored(self) -> State:
        state, (cursor, keys, payloads) = State(), self
        # A window's state is what its tails leave when they are pushed.
        if isinstance(payloads, Tails) and payloads.values.size:
            inputs, frame = payloads.rows(cursor).arguments(cursor.kernel)
            by = frame.by and Codes(frame.by[0], len(keys), None, [keys])
            frame = with_clock(cursor.kernel, frame._replace(by=by))
            kernel, nullable = cursor.kernel, is_integer(cursor.result)
            if kernel.operation.is_lag:  # all leave the same state, and this one cannot fail
                periods = kernel.options["periods"]
                kernel, nullable = Kernel(OPERATIONS["shift"], periods=periods), True
            with np.errstate(all="ignore"):
                kernel.run(inputs, frame, None, state, nullable)
        elif cursor.position and cursor.clock is not None:
            # An empty chunk brings the duration, which a peek needs.
            frame = with_clock(cursor.kernel, Frame(times=np.zeros(0, cursor.clock)))
            inputs = [np.zeros(0, cursor.result)] * len(cursor.kernel.operation.inputs)
            cursor.kernel.run(inputs, frame, None, state)
        state.restore(cursor, keys, payloads)
        return state


copyreg.pickle(State, lambda state: (Contents.restored, (Contents.of(state),)))
