"""A large window whose results replace its input. It goes slab by slab, and copies only those."""

from operator import itemgetter

import numpy as np

from . import _casts, _core
from ._operations import OPERATIONS
from ._request import Scan
from ._rows import Rows, join, tail_of
from ._types import BOOL, Array

_SLAB = 1 << 18  # elements


def scan(request: Scan) -> None:
    operation, out, x = OPERATIONS[request.function], np.asarray(request.out), request.x
    rows = Rows.of(request)
    others = [one for one in (*rows.operands[1:], rows.mask, rows.reset) if one is not None]
    lies_alike = (out.shape, out.strides, out.itemsize) == (x.shape, x.strides, x.itemsize)
    if not lies_alike or any(np.may_share_memory(out, one) for one in others):
        _core.scan(*request._replace(x=x.copy("K")))
        return

    # These have `out` for x, and the flags of the missing results for a mask.
    results = Rows.of(request._replace(x=out, mask=request.lacking))
    own = operation.own(request, "count", "flag")
    window = _core.as_index(own["window"], "window")
    step = max(_SLAB * rows.length // out.size, 4 * window)
    with _casts.faults_of(request.function):
        if out.ndim > 1 and step * out.size > 4 * _SLAB * rows.length:
            _line_by_line(request, rows, results)
        else:
            _along(request, rows, results, step, (window - 1) // 2 if own["center"] else 0)


def _line_by_line(request: Scan, rows: Rows, results: Rows) -> None:
    x = rows.operands[0]
    axis = 1 + int(np.argmax(x.shape[1:]))
    step = max(1, _SLAB * x.shape[axis] // x.size)
    for start in range(0, x.shape[axis], step):
        lines = (slice(None),) * axis + (slice(start, start + step),)

        def some(array: Array, lines: tuple[slice, ...] = lines) -> Array:
            return array[lines] if array.shape[axis] > 1 else array

        _run(request, rows.mapped(some), 0, results.mapped(some))


def _along(request: Scan, rows: Rows, results: Rows, step: int, ahead: int) -> None:
    earlier: list[Rows] = []
    for start in range(0, rows.length, step):
        whole = join([*earlier, _between(rows, start, start + step + ahead)])
        before = sum(one.length for one in earlier)
        earlier = [tail_of(_between(whole, 0, before + step), request)]
        _run(request, whole, before, _between(results, start, start + step))


def _between(rows: Rows, start: int, stop: int) -> Rows:
    return rows.mapped(itemgetter(slice(start, stop)))


def _run(request: Scan, rows: Rows, start: int, results: Rows) -> None:
    """Fills `results` with those of the rows from `start`."""
    out, way = results.operands[0], -1 if request.reverse else 1
    values = np.empty_like(rows.operands[0], out.dtype)
    lacking = None if results.mask is None else np.zeros_like(values, BOOL)[::way]
    _core.scan(*rows.request(request)._replace(out=values[::way], lacking=lacking))
    out[...] = values[start : start + len(out)]
    if results.mask is not None and lacking is not None:
        results.mask[...] = lacking[::way][start : start + len(out)]
