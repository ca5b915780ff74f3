"""PyTorch tensors on the CPU."""

from torch import Tensor

from ..dispatch import SHORTCUTS
from .eager import run, shortcut

scan = reduce = binary = run
SHORTCUTS[Tensor] = shortcut
