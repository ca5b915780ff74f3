"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _arrays
from ..._inputs.groups import as_codes
from ..._state.cursor import State
from ..._state.disorder import move_row
from . import totals
from .blocks import Block, as_masked
from .grid import Grid
from .layers import Layers, state_of, with_changes
from .links import Link
from .pacing import LEAD


def add_line(grid: Grid, links: list[Link], initial: Any, include_initial: bool) -> None:
    def push(turn: int, handed: Any) -> tuple[Any, ...]:
        start = initial if links[turn].needed < 0 else None
        return _push, links[turn].block, handed, start, include_initial and not turn

    _add_chain(grid, links, push, lambda turn: (_restart, links[turn].block))


def _add_chain(
    grid: Grid,
    links: list[Link],
    push: Callable[[int, Any], tuple[Any, ...]],
    restart: Callable[[int], tuple[Any, ...]],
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
        if needed < turn < len(links) - 1 and links[turn + 1].needed == turn:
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


def _scan(block: Block, state: State, initial: Any, include_initial: bool = False) -> Any:
    kernel = block.kernel.replace(include_initial=include_initial)
    arguments = kernel, block.inputs, block.frame._replace(initial=initial), None, state
    try:
        if block.is_masked:
            return as_masked(*_arrays.scan_nullable(*arguments))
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

    _add_chain(grid, links, push, restart)


def _restart_groups(block: Block, initial: Any, origin: Any, finished: Any, *keys: Any) -> Any:
    """Skips the groups that end here, since their unused sums might overflow."""
    skipped = np.isin(keys[-1], finished).reshape(-1, *[1] * (len(block.shape) - block.axis - 1))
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
        result += origin[block.kernel.reverse]  # a stream that runs backward counts down from -1
    return result, with_changes(layers, state, finished if len(keys) == 1 else None)
