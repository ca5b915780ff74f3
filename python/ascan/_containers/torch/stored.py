"""The arguments of `ascan::call`, which graphs saved by earlier releases hold.

The text is a Python literal of: the kind of request; its options by name, with None in a tensor's
place; the names of the tensors; and which of those stand for Python numbers.
"""

import ast
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from ..._operations import OPERATIONS
from ..._request import Binary, Scan
from .calls import KINDS, Call
from .lifting import lift


def decode(text: str, tensors: Sequence[Tensor]) -> tuple[Call, Tensor | None]:
    """The call, and any `out`, which gives the result its shape but is not written."""
    kind, options, names, numbers = ast.literal_eval(text)
    values = {name: value for name, value in options.items() if value is not None}
    # The first format had its own name for a recurrence's `a`.
    values |= {
        "a" if name == "gate" else name: one for name, one in zip(names, tensors, strict=True)
    }
    if "dtype" in values:
        values["dtype"] = np.dtype(values["dtype"])
    if KINDS[kind] is Scan:
        arguments = OPERATIONS[values["function"]].record.arguments
        values["own"] = tuple(values.pop(name, None) for name in arguments)
    request = KINDS[kind](**values)
    return lift(request)._replace(
        numbers=tuple(numbers) if KINDS[kind] is Binary else ()
    ), request.out
