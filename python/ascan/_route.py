"""The way from a signature to the core: through an adapter, unless the operands are plain.

Each function takes the fields of a request. A named tuple is made only for an adapter, since it
would cost as much as a small job. So would even this module's call, beside 16 values: a signature
that competes with a ufunc skips it where the core is sure to take the request.
"""

from typing import Any

from . import _containers, _core
from ._request import Binary, Reduce, Scan
from ._types import PLAIN


def scan(*fields: Any) -> Any:
    x, own, out = fields[1], fields[2], fields[5]
    is_plain = type(x) in PLAIN and type(out) in PLAIN
    for argument in own:
        is_plain = is_plain and type(argument) in PLAIN
    if is_plain and (result := _core.scan(*fields)) is not NotImplemented:
        return result
    if (result := _containers.try_shortcut(fields)) is not NotImplemented:
        return result
    flags = [bool(flag) for flag in fields[6:9]]
    return _containers.scan(Scan(*fields[:6], *flags, *fields[9:]))


def reduce(*fields: Any) -> Any:
    _, x, _, _, out, keepdims = fields
    is_plain = type(x) in PLAIN and type(out) in PLAIN
    if is_plain and (result := _core.reduce(*fields)) is not NotImplemented:
        return result
    return _containers.reduce(Reduce(*fields)._replace(keepdims=bool(keepdims)))


def binary(*fields: Any) -> Any:
    function, a, b, out, dtype = fields
    is_plain = type(a) in PLAIN and type(b) in PLAIN and type(out) in PLAIN
    if is_plain and (result := _core.binary(*fields)) is not NotImplemented:
        return result
    if type(out) is tuple and len(out) == 1:
        (out,) = out
    return _containers.binary(Binary(function, a, b, out, dtype))
