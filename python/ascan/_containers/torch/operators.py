"""Each function as an operator of PyTorch's dispatcher, with all its rules."""

from functools import partial
from typing import Any, cast

import torch
from torch import Tensor

from ... import _core
from ..._operations import OPERATIONS
from ..._request import Scan
from ..._runtime import with_default_floats
from . import autograd, batching, modes, outlines, stored, views
from .calls import Call, tensors_of, updated
from .schemas import SCHEMAS, arguments_of, call_of, schema_text

_LIBRARY: Any = torch.library.Library("ascan", "FRAGMENT")  # type: ignore[no-untyped-call]
OPERATORS: dict[str, Any] = {}
_DEFAULTS = Scan("", None)[4:]
_BARE = {name for name, one in OPERATIONS.items() if not one.record.arguments}


def dispatch(call: Call) -> Tensor:
    result: Tensor = OPERATORS[call.request.function](*arguments_of(call))
    return result


def _empty_result(call: Call) -> Tensor:
    tensors = [*tensors_of(call.request).values()]
    return views.empty(tensors, outlines.result_shape(call.request), outlines.result_type(call))


def _is_bare(name: str, arguments: tuple[Any, ...]) -> bool:
    """A scan with no options but its axis, which is common enough to be spared the general ways."""
    return len(arguments) <= 2 and name in _BARE


def _on_cpu(name: str, *arguments: Any) -> Tensor:
    if _is_bare(name, arguments) and arguments[0].dtype in views.TYPES:
        axis = arguments[1] if len(arguments) > 1 else None
        return cast(Tensor, views.scan_alone(name, arguments[0], ((), axis, *_DEFAULTS)))
    call = call_of(name, arguments)
    for argument, tensor in tensors_of(call.request).items():
        views.numpy_type(tensor.dtype, argument)
    out = None if call.out_dtype is None else _empty_result(call)
    return cast(
        Tensor, with_default_floats(views.evaluate, call.request._replace(out=out), call.numbers)
    )


def _without_data(name: str, *arguments: Any) -> Tensor:
    return _empty_result(call_of(name, arguments))


def _differentiated(name: str, keys: Any, *arguments: Any) -> Tensor:
    proceed = modes.below_autograd(OPERATORS[name], keys, arguments)
    return autograd.differentiate(call_of(name, arguments).request, proceed)


def _batched(name: str, info: Any, dims: tuple[Any, ...], *arguments: Any) -> tuple[Tensor, int]:
    x, *given = arguments
    if _is_bare(name, arguments) and x.ndim > 1 and (x.ndim == 2 or given):
        axis = _core.check_axis(given[0] if given else 0, x.ndim - 1)
        return OPERATORS[name](x.movedim(dims[0], 0) if dims[0] else x, axis + 1), 0
    fields = (one.field or one.name for one in SCHEMAS[name])
    batches = {
        field: value.movedim(dim, 0)
        for field, value, dim in zip(fields, arguments, dims, strict=False)
        if isinstance(dim, int)
    }
    call = call_of(name, arguments)

    def with_operands(operands: dict[str, Tensor]) -> Call:
        return call._replace(request=updated(call.request, operands))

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
    call, out = stored.decode(text, tensors)
    result = dispatch(call)
    return result if out is None else result.expand(out.shape).contiguous()


def _register() -> None:
    for name in SCHEMAS:
        _LIBRARY.define(schema_text(name), tags=[torch.Tag.pt2_compliant_tag])
        operator = OPERATORS[name] = getattr(torch.ops.ascan, name).default
        _LIBRARY.impl(name, partial(_on_cpu, name), "CPU")
        _LIBRARY.impl(name, partial(_differentiated, name), "Autograd", with_keyset=True)
        torch.library.register_fake(operator, partial(_without_data, name), lib=_LIBRARY)
        torch.library.register_vmap(operator, partial(_batched, name), lib=_LIBRARY)
    _LIBRARY.define("call(str text, Tensor[] tensors) -> Tensor")
    for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
        _LIBRARY.impl("call", _translated, key)


_register()
