"""The arguments of `ascan::call`, which graphs saved by earlier releases hold.

The text is a Python literal of: the kind of call; its options by name, with None in a tensor's
place; the names of the tensors; and which of those stand for Python numbers.
"""

import ast
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from ..._ops.calls import Arithmetic, Reduction
from ..._ops.registry import OPERATIONS
from .calls import Call, Lifted
from .lifting import lift
from .schemas import scan_of


def decode(text: str, tensors: Sequence[Tensor]) -> tuple[Lifted, Tensor | None]:
    """The call, and any `out`, which gives the result its shape but is not written."""
    kind, options, names, numbers = ast.literal_eval(text)
    values = {name: value for name, value in options.items() if value is not None}
    # The first format had its own name for a recurrence's `a`.
    values |= {
        "a" if name == "gate" else name: one for name, one in zip(names, tensors, strict=True)
    }
    if "dtype" in values:
        values["dtype"] = np.dtype(values["dtype"])
    out = values.pop("out", None)
    call: Call
    if kind == "Scan":
        operation = OPERATIONS[values.pop("function")]
        values[operation.inputs[0]] = values.pop("x")
        # These formats have a NaN policy for every scan, even for one that takes none.
        values = {n: one for n, one in values.items() if n != "nan" or n in operation.options}
        call = scan_of(operation, dict.fromkeys(operation.parameters) | values)
    else:
        call = (Reduction if kind == "Reduce" else Arithmetic)(**values)
    lifted = lift(call._replace(out=out))
    return lifted._replace(numbers=tuple(numbers) if kind == "Binary" else ()), out
