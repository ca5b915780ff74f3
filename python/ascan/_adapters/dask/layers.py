"""The states that a block hands the next. A task may run again, so it must not change them.

To copy every group for each block would take quadratic time. So a block copies only its own groups,
and adds them as a layer. Layers of like size are merged, which leaves about log n of them.
"""

from typing import NamedTuple

from ..._base.types import Array
from ..._ops.kernel import Codes
from ..._state.cursor import State


class Layer(NamedTuple):
    state: State
    finished: list[Array]  # keys that no later block has, and that earlier layers may still hold

    @property
    def size(self) -> int:
        return self.state.count() + sum(map(len, self.finished))


Layers = tuple[Layer, ...]


def state_of(layers: Layers, by: Codes | None) -> State:
    """A copy that has just these groups."""
    return State(*(layer.state for layer in layers), by=by)


def with_changes(layers: Layers, state: State, finished: Array | None = None) -> Layers:
    """It takes the state over."""
    top = Layer(state, [] if finished is None or not len(finished) else [finished])
    _drop(state, top.finished)
    while layers and layers[-1].size <= 2 * max(top.size, 1):
        merged = State(layers[-1].state, top.state)
        _drop(merged, top.finished)
        layers, top = layers[:-1], Layer(merged, layers[-1].finished + top.finished)
    return *layers, top if layers else Layer(top.state, [])


def _drop(state: State, finished: list[Array]) -> None:
    for keys in finished:
        state.drop(keys)
