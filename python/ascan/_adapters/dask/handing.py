"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _arrays
from ..._base.types import Array
from ..._inputs.groups import as_codes
from ..._ops.kernel import Frame, each_result
from ..._state.cursor import State
from ..._state.disorder import move_row
from . import totals
from .blocks import Block, as_masked
from .grid import Grid, moved
from .layers import Layers, state_of, with_changes
from .links import Link
from .pacing import LEAD

# What a total of indices gives a run with no values, if it has a state.
_NO_INDEX = np.iinfo(np.int64).min


class Totals(NamedTuple):
    """What a block of a total gives."""

    runs: Array  # those that it has, in increasing order
    values: Any  # their totals so far
    empty: Block  # the same block without its rows

    @classmethod
    def of(cls, block: Block, initial: Any, runs: Array, values: Any) -> "Totals":
        axis, order, times = block.axis, runs.argsort(), block.frame.times
        shape = moved(block.shape, axis, 0)
        inputs = [np.zeros(shape, one.dtype) if np.ndim(one) else one for one in block.inputs]
        frame = Frame(axis, initial, times=None if times is None else times[:0].copy())
        empty = block._replace(inputs=inputs, frame=frame, shape=shape)
        return cls(runs[order], each_result(lambda one: one.take(order, axis), values), empty)

    def of_no_rows(self) -> Any:
        return _scan(self.empty, None, self.empty.frame.initial)


def add_line(
    grid: Grid, links: list[Link], initial: Any, include_initial: bool, restarts: bool
) -> None:
    def push(turn: int, handed: Any) -> tuple[Any, ...]:
        start = initial if links[turn].needed < 0 else None
        return _push, links[turn].block, handed, start, include_initial and not turn

    _add_chain(
        grid, links, push, (lambda turn: (_restart, links[turn].block)) if restarts else None
    )


def _add_chain(
    grid: Grid,
    links: list[Link],
    push: Callable[[int, Any], tuple[Any, ...]],
    restart: Callable[[int], tuple[Any, ...]] | None,
) -> None:
    """`push` and `restart` give a turn's function and arguments. Those give a result and a state.

    A block is restarted, with no state, if no later block needs anything from before it.
    """
    states: list[Any] = [None] * LEAD
    for turn, (index, _, needed) in enumerate(links):
        if needed == turn:
            states = [None] * LEAD
        leaving = pushed = grid.add("push", index, *push(turn, states[-1]))
        grid.add("", index, operator.getitem, pushed, 0)
        prerequisite = states[-LEAD]
        if restart and needed < turn < len(links) - 1 and links[turn + 1].needed == turn:
            states, prerequisite = [None] * LEAD, None
            leaving = grid.add("restart", index, *restart(turn))
            grid.pace(leaving, None)
        grid.pace(pushed, prerequisite)
        states.append(grid.add("state", index, operator.getitem, leaving, 1))


def _restart(block: Block) -> tuple[Any, Any]:
    """Resets every element before a line's last reset, since their unused sum might overflow."""
    reset = totals.running_any(block.frame.reset, block.axis, not block.kernel.reverse)
    return _push(block.with_frame(reset=reset), None, None, False)


def _push(
    block: Block, handed: State | None, initial: Any, include_initial: bool
) -> tuple[Any, State]:
    state = State() if handed is None else State(handed)
    return _scan(block, state, initial, include_initial), state


def _scan(block: Block, state: State | None, initial: Any, include_initial: bool = False) -> Any:
    kernel = block.kernel.replace(include_initial=include_initial)
    arguments = kernel, block.inputs, block.frame._replace(initial=initial), None, state
    try:
        if block.is_masked:
            values, missing = _arrays.scan_nullable(*arguments)
            return each_result(lambda one: as_masked(one, missing), values)
        return _arrays.scan(*arguments)
    except ValueError as error:
        move_row(error, block.start)
        raise


def add_grouped_line(
    grid: Grid,
    links: list[Link],
    initial: Any,
    keys: list[Any],
    finished: list[Any],
    axis: int,
    is_indexed: bool,
    restarts: bool,
) -> None:
    """`keys` give the pieces of each array, and `finished` the keys to drop after each block."""
    places = grid.places(axis) if is_indexed else [None] * len(links)

    def arguments(turn: int, first: int) -> tuple[Any, ...]:
        index, origin = links[turn].index, places[links[first].index[axis]]
        return initial, origin, finished[index[axis]], *(piece(index) for piece in keys)

    # The turn at which the state that each block takes began.
    firsts = [0]
    for turn, link in enumerate(links[1:], 1):
        firsts.append(link.needed if link.needed >= turn - 1 else firsts[-1])

    def push(turn: int, handed: Any) -> tuple[Any, ...]:
        return _push_groups, links[turn].block, handed, *arguments(turn, firsts[turn])

    def restart(turn: int) -> tuple[Any, ...]:
        return _restart_groups, links[turn].block, *arguments(turn, turn)

    _add_chain(grid, links, push, restart if restarts else None)


def _restart_groups(block: Block, initial: Any, origin: Any, finished: Any, *keys: Any) -> Any:
    """Skips the groups that end here, since their unused sums might overflow."""
    skipped = np.isin(keys[-1], [] if finished is None else finished).reshape(
        -1, *[1] * (len(block.shape) - block.axis - 1)
    )
    mask = skipped if block.frame.mask is None else skipped | block.frame.mask
    block = block.with_frame(mask=np.broadcast_to(mask, block.shape))._replace(is_masked=True)
    return _push_groups(block, None, initial, origin, finished, *keys)


def _push_groups(
    block: Block, handed: Layers | None, initial: Any, origin: Any, finished: Any, *keys: Any
) -> tuple[Any, Layers]:
    """`origin` is the place of the block at which the state began, if results are indices."""
    by, layers = as_codes(keys), handed or ()
    state = state_of(layers, by)
    result = _scan(block.with_frame(by=by), state, initial)
    if origin is not None:
        is_none = np.asarray(result) == _NO_INDEX if block.kernel.total else False
        result += origin[block.kernel.reverse]  # a stream that runs backward counts down from -1
        np.copyto(np.asarray(result), -1, where=is_none)
    if block.kernel.total:
        result = Totals.of(block, initial, by.distinct[0].astype(np.intp), result)
    return result, with_changes(layers, state, finished if len(keys) == 1 else None)
