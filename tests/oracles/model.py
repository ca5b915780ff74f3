"""The order of operations, one number at a time: the oracle for every result's bits.

docs/accuracy.md says the same in words.
"""

import math
from typing import NamedTuple

from support import OCTET, TILE


class Operation(NamedTuple):
    combine: object  # of an earlier and a later state
    is_tame: object


def size(z):
    return abs(z.real) + abs(z.imag)


def times(a, b):
    """Spelled out, since Python may fuse a complex product or rescue its infinities."""
    if isinstance(a, complex):
        return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)
    return a * b


OPERATIONS = {
    "cumsum": Operation(lambda a, b: a + b, lambda s: size(s) <= 2.0**1022),
    "cumprod": Operation(times, lambda s: 2.0**-500 <= size(s) <= 2.0**500),
}


def join(op, earlier, later):
    """A span is a state, and whether the span has a reset. None is the empty span."""
    if earlier is None or later[1]:
        return later
    return op.combine(earlier[0], later[0]), earlier[1]


def sklansky(op, spans):
    if len(spans) == 1:
        return spans
    half = 2 ** math.ceil(math.log2(len(spans)) - 1)
    left = sklansky(op, spans[:half])
    return left + [join(op, left[-1], span) for span in sklansky(op, spans[half:])]


def local_values(op, tile):
    values = []
    for start in range(0, len(tile), OCTET):
        running = values[-1] if values else None
        values += [join(op, running, span) for span in sklansky(op, tile[start : start + OCTET])]
    return values


def recurrence(elements, resets, last):
    """linrec is the plain loop."""
    for (b, a), reset in zip(elements, resets, strict=True):
        last = b if reset else times(a, last) + b
        yield last


def scan(function, elements, resets=None, initial=None):
    """Scans a list of Python floats or complex numbers; for linrec, of pairs (b, a)."""
    resets = list(resets) if resets is not None else [False] * len(elements)
    if initial is None and resets:
        resets[0] = True
    if function == "linrec":
        return list(recurrence(elements, resets, initial))
    op = OPERATIONS[function]
    spans = list(zip(elements, resets, strict=True))
    last = initial
    results = []
    for start in range(0, len(spans), TILE):
        tile = spans[start : start + TILE]
        carry = None if last is None else (last, False)
        plain = carry is not None and not op.is_tame(carry[0])
        for span, local in zip(tile, local_values(op, tile), strict=True):
            plain = (plain and not span[1]) or not op.is_tame(local[0])
            last = (join(op, (last, False), span) if plain else join(op, carry, local))[0]
            results.append(last)
    return results
