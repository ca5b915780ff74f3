"""A long window whose results replace its input. It goes slab by slab, and copies only those."""

from operator import itemgetter

import numpy as np

from . import _casts, _core
from ._operations import OPERATIONS
from ._request import Scan
from ._rows import Rows, join, tail_of
from ._types import BOOL

_SLAB = 1 << 18  # elements


def scan(request: Scan) -> None:
    operation, out = OPERATIONS[request.function], np.asarray(request.out)
    own = operation.own(request, "count", "flag")
    window = _core.as_index(own["window"], "window")
    rows = Rows.of(request)
    others = [one for one in (*rows.operands[1:], rows.mask, rows.reset) if one is not None]
    lies_alike = (out.strides, out.itemsize) == (request.x.strides, request.x.itemsize)
    step = max(_SLAB * rows.length // out.size, 4 * window)
    is_apart = not any(np.may_share_memory(out, one) for one in others)
    if not (lies_alike and is_apart and out.shape == request.x.shape) or 4 * step > rows.length:
        _core.scan(*request._replace(x=request.x.copy("K")))
        return

    ahead = (window - 1) // 2 if own["center"] else 0
    results = Rows.of(operation.replaced(request, {"x": out})._replace(mask=request.lacking))
    earlier: list[Rows] = []
    with _casts.faults_of(request.function):
        for start in range(0, rows.length, step):
            stop = min(start + step, rows.length)
            slab, later = (
                rows.mapped(itemgetter(slice(*span)))
                for span in [(start, stop), (stop, stop + ahead)]
            )
            whole = join([*earlier, slab, later])
            before = whole.length - slab.length - later.length
            lacking = None if request.lacking is None else np.zeros_like(whole.operands[0], BOOL)
            values = np.empty_like(whole.operands[0], out.dtype)
            way = -1 if request.reverse else 1
            _core.scan(
                *whole.request(request)._replace(
                    out=values[::way], lacking=None if lacking is None else lacking[::way]
                )
            )
            results.operands[0][start:stop] = values[before:][: slab.length]
            if results.mask is not None and lacking is not None:
                results.mask[start:stop] = lacking[before:][: slab.length]
            earlier = [tail_of(whole.mapped(itemgetter(slice(before + slab.length))), request)]
