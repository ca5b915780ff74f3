"""Each function as an operator of PyTorch's dispatcher, with all its rules."""

import threading
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from ... import _core
from ..._ops.registry import FUNCTIONS
from . import autograd, batching, modes, outlines, stored, views
from .calls import Lifted, Scan, tensors_of, updated
from .schemas import arguments_of, call_of, schema_of, schema_text

_LIBRARY: Any = torch.library.Library("ascan", "FRAGMENT")  # type: ignore[no-untyped-call]
_OPERATORS: dict[str, Any] = {}
_REGISTERING = threading.Lock()


def dispatch(lifted: Lifted) -> Tensor:
    name = lifted.call.function
    result: Tensor = (_OPERATORS.get(name) or _register(name))(*arguments_of(lifted))
    return result


def differentiate(lifted: Lifted) -> Tensor:
    """What the operator would do where nothing but autograd is watching."""
    return autograd.differentiate(lifted.call, partial(_evaluate, lifted))


def _empty_result(lifted: Lifted) -> Tensor:
    tensors = [*tensors_of(lifted.call).values()]
    return views.empty(tensors, outlines.result_shape(lifted.call), outlines.result_type(lifted))


def _evaluate(lifted: Lifted) -> Tensor:
    call = lifted.call
    if isinstance(call, Scan) and call.operation.mixes_ranks:
        # An operator broadcasts as NumPy does, which saved graphs rely on.
        rank = max(one.ndim for one in call.inputs)
        call = call._replace(
            inputs=[
                one[(None,) * (rank - one.ndim)] if 0 < one.ndim < rank else one
                for one in call.inputs
            ]
        )
    if lifted.out_dtype is not None:
        call = call._replace(out=_empty_result(lifted))
    return cast(Tensor, _core.with_default_floats(views.evaluate, call, lifted.numbers))


def _on_cpu(name: str, *arguments: Any) -> Tensor:
    lifted = call_of(name, arguments)
    if {one.dtype for one in arguments if isinstance(one, Tensor)} - views.TYPES.keys():
        for argument, tensor in tensors_of(lifted.call).items():
            views.numpy_type(tensor.dtype, argument)
    return _evaluate(lifted)


def _without_data(name: str, *arguments: Any) -> Tensor:
    return _empty_result(call_of(name, arguments))


def _differentiated(name: str, keys: Any, *arguments: Any) -> Tensor:
    proceed = modes.below_autograd(_OPERATORS[name], keys, arguments)
    if not autograd.is_needed([one for one in arguments if isinstance(one, Tensor)]):
        return proceed()
    return autograd.differentiate(call_of(name, arguments).call, proceed)


def _batched(name: str, info: Any, dims: tuple[Any, ...], *arguments: Any) -> tuple[Tensor, int]:
    if (shifted := batching.with_next_axis(name, dims, arguments)) is not None:
        is_plain = modes.is_only_batched(shifted[0])
        return _on_cpu(name, *shifted) if is_plain else _OPERATORS[name](*shifted), 0
    lifted = call_of(name, arguments)
    first = lifted.call.operation.inputs[0] if isinstance(lifted.call, Scan) else "x"
    batches = {
        "x" if one.name == first else one.name: value.movedim(dim, 0) if dim else value
        for one, value, dim in zip(schema_of(name), arguments, dims, strict=False)
        if isinstance(dim, int)
    }

    def with_operands(operands: dict[str, Tensor]) -> Lifted:
        return lifted._replace(call=updated(lifted.call, operands))

    member = with_operands(
        {n: one.new_empty(()).expand(one.shape[1:]) for n, one in batches.items()}
    )
    if batches.keys().isdisjoint(batching.SHARED):
        return dispatch(batching.batched(member, batches, info.batch_size)), 0
    if not info.batch_size:
        return _empty_result(member)[None][:0], 0
    members = ({n: one[i] for n, one in batches.items()} for i in range(info.batch_size))
    return torch.stack([dispatch(with_operands(member)) for member in members]), 0


def _translated(text: str, tensors: list[Tensor]) -> Tensor:
    lifted, out = stored.decode(text, tensors)
    result = dispatch(lifted)
    return result if out is None else result.expand(out.shape).contiguous()


def _register(name: str) -> Any:
    """An operation that is made at run time gets its operator when it first needs one."""
    with _REGISTERING:
        if name not in _OPERATORS:
            _LIBRARY.define(schema_text(name), tags=[torch.Tag.pt2_compliant_tag])
            operator = getattr(torch.ops.ascan, name).default
            _LIBRARY.impl(name, partial(_on_cpu, name), "CPU")
            _LIBRARY.impl(name, partial(_differentiated, name), "Autograd", with_keyset=True)
            torch.library.register_fake(operator, partial(_without_data, name), lib=_LIBRARY)
            torch.library.register_vmap(operator, partial(_batched, name), lib=_LIBRARY)
            _OPERATORS[name] = operator
    return _OPERATORS[name]


def _register_all() -> None:
    for name in list(FUNCTIONS):
        _register(name)
    _LIBRARY.define("call(str text, Tensor[] tensors) -> Tensor")
    for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
        _LIBRARY.impl("call", _translated, key)


_register_all()
