"""Importing this registers ascan's operators with PyTorch. It has no public names.

`torch.compile` does so by itself when it first meets a call. Import it to pay that cost early, or
to run a graph that was traced in another process.
"""

from ._adapters.torch import compiled as _compiled  # noqa: F401
from ._adapters.torch import operators as _operators  # noqa: F401

__all__: list[str] = []
