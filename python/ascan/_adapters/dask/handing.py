"""The graph of a line whose chunks hand a stream's state on, and so have the bits of one call."""

import copy
import operator
from typing import Any

from ... import _arrays
from ..._inputs.groups import Groups
from ..._state.cursor import State
from ..._state.disorder import move_row
from ..._state.keyed import KeyedStates
from . import totals
from .blocks import Block, as_masked
from .grid import Grid
from .links import Link
from .pacing import LEAD


def add_line(grid: Grid, links: list[Link], initial: Any, include_initial: bool) -> None:
    cursors: list[Any] = [None] * LEAD
    for turn, (index, block, needed) in enumerate(links):
        if needed == turn:
            cursors, initial = [None] * LEAD, None
        pushed = grid.add(
            "push", index, _push, block, cursors[-1], initial, include_initial and not turn
        )
        grid.add("", index, operator.getitem, pushed, 0)
        prerequisite, leaving = cursors[-LEAD], pushed
        # If every line has a reset, the block's last state does not depend on its first.
        if needed < turn < len(links) - 1 and links[turn + 1].needed == turn:
            cursors, initial = [None] * LEAD, None
            leaving = grid.add("restart", index, _restart, block)
            grid.hold_back(turn, leaving, None)
        grid.hold_back(turn, pushed, prerequisite)
        cursors.append(grid.add("cursor", index, operator.getitem, leaving, 1))


def _restart(block: Block) -> tuple[Any, Any]:
    """Resets every element before a line's last reset, since their unused sum might overflow."""
    reset = totals.running_any(block.frame.reset, block.axis, not block.kernel.reverse)
    return _push(block.with_frame(reset=reset), None, None, False)


def _push(block: Block, cursor: Any, initial: Any, include_initial: bool) -> tuple[Any, Any]:
    kernel, state = block.kernel.replace(include_initial=include_initial), State(cursor or ())
    arguments = kernel, block.inputs, block.frame._replace(initial=initial), None, state
    try:
        if block.is_masked:
            return as_masked(*_arrays.scan_nullable(*arguments)), state.cursor
        return _arrays.scan(*arguments), state.cursor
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
    handed: list[Any] = [None] * LEAD
    place = grid.places(axis)[0] if is_indexed else None
    for turn, (index, block, _) in enumerate(links):
        pieces = (piece(index) for piece in keys)
        pushed = grid.add(
            "push",
            index,
            _push_groups,
            block,
            handed[-1],
            initial,
            place,
            finished[index[axis]],
            *pieces,
        )
        grid.hold_back(turn, pushed, handed[-LEAD])
        grid.add("", index, operator.getitem, pushed, 0)
        handed.append(grid.add("cursor", index, operator.getitem, pushed, 1))


def _push_groups(
    block: Block, handed: Any, initial: Any, place: Any, finished: Any, *keys: Any
) -> tuple[Any, Any]:
    # A task may run again, so it must not change what it is handed.
    cursor, keyed = (handed[0], copy.copy(handed[1])) if handed else (None, KeyedStates())
    groups = Groups(*keys)
    visit = keyed.visit(groups)
    cursor = cursor and (*cursor[:-1], keyed.fetch(visit))
    result, cursor = _push(block.with_frame(by=groups), cursor, initial, False)
    keyed.save(visit, cursor[-1])
    if finished is not None:
        keyed.drop(Groups(finished))
    if place is not None and block.kernel.reverse:
        result += place[2]  # a stream that runs backward counts down from -1
    return result, ((*cursor[:-1], None), keyed)
