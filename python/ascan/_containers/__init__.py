"""Sends a request to the adapter for its container.

An adapter unwraps the operands, sends the request on, and wraps the result. Containers with labels
may hold the others, as a DataArray does a Dask array, so they send it to `unlabelled`.
"""

from functools import partial
from typing import Any

from .._request import Request
from .._runtime import with_default_floats
from . import unlabelled
from .dispatch import Adapters, find_adapter, is_compiling, try_shortcut

__all__ = ["binary", "reduce", "scan", "try_shortcut"]

_ADAPTERS = [
    ("xarray", "Dataset", "datasets"),
    ("xarray", "DataArray", "xarray"),
    ("pandas", "DataFrame", "pandas"),
    ("pandas", "Series", "pandas"),
]


# Arithmetic on a Variable gives an ndarray, as it always has.
_WITH_VARIABLES = [*_ADAPTERS, ("xarray", "Variable", "datasets")]


def _send(method: str, adapters: Adapters, request: Request) -> Any:
    if is_compiling(request):
        # torch.compile can follow an import statement, but not the search below.
        from .torch import compiled

        return compiled.run(request)
    adapter = find_adapter(adapters, request) or unlabelled
    return with_default_floats(getattr(adapter, method), request)


scan = partial(_send, "scan", _WITH_VARIABLES)
reduce = partial(_send, "reduce", _WITH_VARIABLES)
binary = partial(_send, "binary", _ADAPTERS)
