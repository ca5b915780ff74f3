"""PyTorch tensors on the CPU."""

from ..._base.versions import require

require("torch")

from .eager import arithmetic, plain_options, reduce, scan  # noqa: E402
from .totals import total  # noqa: E402

__all__ = ["arithmetic", "plain_options", "reduce", "scan", "total"]
