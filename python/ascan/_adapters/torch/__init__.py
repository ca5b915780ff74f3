"""PyTorch tensors on the CPU."""

from .eager import arithmetic, plain_options, reduce, scan

__all__ = ["arithmetic", "plain_options", "reduce", "scan"]
