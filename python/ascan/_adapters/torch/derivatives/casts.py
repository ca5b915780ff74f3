"""The types in which derivatives are computed, and the way back to an operand's shape."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .functions import sum_of


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def working_type(result: torch.dtype, wide: bool = False) -> torch.dtype:
    """Halves have too little range and precision for intermediate values."""
    return torch.promote_types(result, torch.float64 if wide else torch.float32)


def cast(tensor: Tensor, *dtypes: torch.dtype) -> Tensor:
    """To each type in turn, dropping an imaginary part without a warning."""
    for dtype in dtypes:
        tensor = (tensor if dtype.is_complex else tensor.real).to(dtype)
    return tensor


def unbroadcast(grad: Tensor, shape: Sequence[int]) -> Tensor:
    """Sums over the axes along which an operand of `shape` was broadcast."""
    padded = (1,) * (grad.ndim - len(shape)) + tuple(shape)
    axes = tuple(d for d, size in enumerate(padded) if size != grad.shape[d])
    return (sum_of(grad, axes) if axes else grad).reshape(shape)
