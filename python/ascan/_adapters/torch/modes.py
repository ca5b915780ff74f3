"""Asks what PyTorch is doing around a call. Its private names are used here and nowhere else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import _C, Tensor
from torch.autograd import forward_ad, profiler
from torch.overrides import has_torch_function

# A public Function is dispatched by `torch.func` on its own, so it cannot be an operator's kernel.
Formula: Any = torch.autograd.function._SingleLevelFunction

_PRIVATE: Any = _C


def _keys(*names: str) -> int:
    keys = _PRIVATE.DispatchKeySet(_C.DispatchKey.Undefined)
    for name in names:
        keys = keys.add(getattr(_C.DispatchKey, name))
    return int(keys.raw_repr())


# Any other key, on a tensor or on the thread, is a feature that an operator must be seen by.
_UNUSUAL_TENSOR = ~_keys("CPU", "ADInplaceOrView", "AutogradCPU", "AutocastCPU")
_UNUSUAL_THREAD = ~_keys("BackendSelect", "ADInplaceOrView")
_VMAP = _keys(
    "FuncTorchVmapMode", "FuncTorchDynamicLayerFrontMode", "FuncTorchDynamicLayerBackMode"
)

_IS_WATCHED = ContextVar("is_watched", default=False)


@contextmanager
def always_watched() -> Iterator[None]:
    """For a compiled graph, which enters forward mode without telling Python."""
    token = _IS_WATCHED.set(True)
    try:
        yield
    finally:
        _IS_WATCHED.reset(token)


def is_unwatched(
    tensors: Sequence[Tensor], minds_gradients: bool = True, unusual: int = _UNUSUAL_THREAD
) -> bool:
    """Whether the dispatcher would do nothing with a call but run its kernel."""
    if has_torch_function(tensors):
        return False
    for tensor in tensors:
        if tensor.requires_grad and minds_gradients and torch.is_grad_enabled():
            return False
        if _PRIVATE._dispatch_keys(tensor).raw_repr() & _UNUSUAL_TENSOR:
            return False
    return not (
        _PRIVATE._dispatch_tls_local_include_set().raw_repr() & unusual
        or forward_ad._current_level >= 0
        or _IS_WATCHED.get()
        or profiler._is_profiler_enabled
    )


def can_look_at(*tensors: Tensor) -> bool:
    """Whether their values may choose a way, since nothing is recording or batching it."""
    return is_unwatched(tensors, minds_gradients=False)


def is_only_batched(tensor: Tensor) -> bool:
    """In a rule for vmap: whether nothing else is watching, not even an outer transform."""
    return len(_PRIVATE._functorch.get_interpreter_stack()) == 1 and is_unwatched(
        [tensor], unusual=_UNUSUAL_THREAD & ~_VMAP
    )


def is_recorded() -> bool:
    """Whether operators are being traced into a graph, perhaps on tensors that have no data."""
    modes = _PRIVATE._TorchDispatchModeKey
    return bool(
        _C._is_tracing()
        or _PRIVATE._get_dispatch_mode(modes.FAKE)
        or _PRIVATE._get_dispatch_mode(modes.PROXY)
        or _PRIVATE._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch)
    )


def is_transformed() -> bool:
    """Whether tensors may be the wrappers of `torch.func`, whose data cannot be read."""
    return _C._are_functorch_transforms_active()


def is_real(tensor: Tensor) -> bool:
    return type(tensor) is Tensor and not (is_transformed() or is_recorded())


def may_have_tangents() -> bool:
    return is_transformed() or forward_ad._current_level >= 0


def unpack(tensor: Tensor) -> tuple[Tensor, Tensor | None]:
    """The value and its tangent. A compiled graph enters the only level without telling Python."""
    value, tangent = forward_ad.unpack_dual(tensor, level=0)  # type: ignore[no-untyped-call]
    return value, tangent


def surely_lack_tangents(tensors: Iterable[Tensor]) -> bool:
    """Under a mode, or on a subclass, asking would itself be an operation that is seen."""
    return not _C._len_torch_dispatch_stack() and all(
        type(one) is Tensor and unpack(one)[1] is None for one in tensors
    )


def needs_gradient(tensors: Iterable[Tensor]) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def is_tracked(tensors: list[Tensor]) -> bool:
    """Whether a result of these tensors may be differentiated, in either mode."""
    return (
        is_transformed()
        or needs_gradient(tensors)
        or any(unpack(one)[1] is not None for one in tensors)
    )


def is_constant(tensor: Tensor) -> bool:
    """Whether no graph, gradient or batch loses anything if only its values are read."""
    return not (
        is_recorded()
        or _PRIVATE._functorch.is_functorch_wrapped_tensor(tensor)
        or needs_gradient([tensor])
        or unpack(tensor)[1] is not None
    )


def forward_mode() -> AbstractContextManager[None]:
    """PyTorch turns forward mode off in a `jvp`, which makes a nested one a silent zero."""
    return forward_ad._set_fwd_grad_enabled(True)


def apply(formula: Any, *arguments: Any) -> Any:
    functorch = _PRIVATE._functorch
    before = functorch.get_single_level_autograd_function_allowed()
    functorch.set_single_level_autograd_function_allowed(True)
    try:
        return formula.apply(*arguments)
    finally:
        functorch.set_single_level_autograd_function_allowed(before)


def _get_modes() -> tuple[bool, bool]:
    return torch.is_grad_enabled(), _PRIVATE._is_fwd_grad_enabled()


def _set_modes(modes: tuple[bool, bool]) -> None:
    _PRIVATE._set_grad_enabled(modes[0])
    _PRIVATE._set_fwd_grad_enabled(modes[1])


def below_autograd(operator: Any, keys: Any, arguments: tuple[Any, ...]) -> Callable[[], Tensor]:
    """The rest of a dispatch. A formula turns both modes off, but outer transforms need them."""
    modes = _get_modes()

    def proceed() -> Tensor:
        before = _get_modes()
        _set_modes(modes)
        try:
            with _PRIVATE._AutoDispatchBelowAutograd():
                result: Tensor = operator.redispatch(
                    keys & _PRIVATE._after_autograd_keyset, *arguments
                )
        finally:
            _set_modes(before)
        return result

    return proceed


def watch_for_changes(tensor: Tensor) -> Callable[[], bool]:
    """Tells later whether it has been changed in place, and does not keep its memory."""
    witness = tensor.detach()
    witness.data = tensor.new_empty(0)
    version = witness._version
    return lambda: witness._version != version
