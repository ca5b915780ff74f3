"""PyTorch tensors on the CPU."""

from .eager import run

scan = reduce = binary = run
