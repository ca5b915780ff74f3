"""Times contestants in turns."""

import itertools
import time
from collections.abc import Callable, Mapping
from typing import Any

# The last contestant's threads spin for a while after it returns.
PAUSE = 0.02
# The first call of a turn may get memory that a virtual machine has yet to map.
LEAST_CALLS = 2


def best_times(
    calls: Mapping[str, Callable[[], Any]],
    rounds: int = 5,
    turn: float = 0.03,
    pause: float = PAUSE,
) -> dict[str, float]:
    """Each contestant's best time in seconds. In its turn, it repeats for `turn` seconds."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(pause)
            end = time.perf_counter() + turn
            for done in itertools.count():
                start = time.perf_counter()
                if done >= LEAST_CALLS and start >= end:
                    break
                # The clock's own cost must not hide a short call's.
                repeats = 20 if best[name] < 2e-5 else 1
                for _ in range(repeats):
                    result = call()
                best[name] = min(best[name], (time.perf_counter() - start) / repeats)
                del result
    return best


def contenders(peers: Mapping[str, Callable[[], Any]]) -> dict[str, Callable[[], Any]]:
    """Leaves out those far behind the best, which would only make a run long."""
    if len(peers) == 1:
        return dict(peers)
    first = best_times(peers, rounds=1, turn=0.002)
    return {name: peers[name] for name in first if first[name] < 2 * min(first.values())}
