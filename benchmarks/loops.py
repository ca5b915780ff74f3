"""The numba loops that users write for the scans which no library has. Their state is float64."""

from typing import Any

import numba
import numpy as np


@numba.njit(parallel=True)
def recurrence(a: Any, b: Any, h: Any) -> Any:
    """Along the middle one of three axes."""
    for outer in numba.prange(b.shape[0]):
        if b.shape[2] == 1:
            state = 0.0
            for i in range(b.shape[1]):
                state = a[outer, i, 0] * state + b[outer, i, 0]
                h[outer, i, 0] = state
        else:
            states = np.zeros(b.shape[2])
            for i in range(b.shape[1]):
                for j in range(b.shape[2]):
                    states[j] = a[outer, i, j] * states[j] + b[outer, i, j]
                    h[outer, i, j] = states[j]
    return h


@numba.njit(parallel=True)
def bounded_sum(x: Any, lower: float, upper: float, y: Any) -> Any:
    """Along the middle one of three axes."""
    for outer in numba.prange(x.shape[0]):
        if x.shape[2] == 1:
            state = 0.0
            for i in range(x.shape[1]):
                y[outer, i, 0] = state = min(max(state + x[outer, i, 0], lower), upper)
        else:
            states = np.zeros(x.shape[2])
            for i in range(x.shape[1]):
                for j in range(x.shape[2]):
                    y[outer, i, j] = states[j] = min(max(states[j] + x[outer, i, j], lower), upper)
    return y


@numba.njit(parallel=True)
def column_sums(x: Any, y: Any) -> Any:
    """Along the middle one of three axes. With one slab, the threads share its columns."""
    parts = numba.get_num_threads() if x.shape[0] == 1 else 1
    for task in numba.prange(x.shape[0] * parts):
        outer, part = task // parts, task % parts
        first, end = part * x.shape[2] // parts, (part + 1) * x.shape[2] // parts
        states = np.zeros(end - first)
        for i in range(x.shape[1]):
            row, results = x[outer, i, first:end], y[outer, i, first:end]
            for j in range(end - first):
                states[j] += row[j]
                results[j] = states[j]
    return y


@numba.njit
def segmented_sum(x: Any, reset: Any, y: Any) -> Any:
    state = 0.0
    for i in range(len(x)):
        state = x[i] if reset[i] else state + x[i]
        y[i] = state
    return y
