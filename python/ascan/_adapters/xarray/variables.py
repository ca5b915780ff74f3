"""xarray's Variables, which go as DataArrays that have no coordinates."""

from typing import Any

import numpy as np
from xarray import DataArray, Variable

from ..._inputs.arrays import as_array, need_of, need_of_kernel
from ..._inputs.columns import Need
from ..._ops.calls import Arithmetic, Reduction
from ..._ops.kernel import Frame, Inputs, Kernel, each_result
from ..._state.cursor import State
from . import arrays


def scan(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any, state: State | None) -> Any:
    names, need = kernel.operation.operands, need_of_kernel(kernel)
    operands = [_as_data_array(one, name, need) for name, one in zip(names, inputs, strict=False)]
    # Without coordinates, the start value of include_initial needs no label.
    run = (
        arrays.scan_by_name if any(isinstance(one, DataArray) for one in operands) else arrays.scan
    )
    result = run(kernel, [*operands, *inputs[len(names) :]], frame, out, state)
    return each_result(lambda one, own: one.variable if own is None else own, result, out)


def total(kernel: Kernel, inputs: Inputs, frame: Frame, out: Any) -> Any:
    names, need = kernel.operation.operands, need_of_kernel(kernel)
    operands = [_as_data_array(one, name, need) for name, one in zip(names, inputs, strict=False)]
    totals = arrays.total(kernel, [*operands, *inputs[len(names) :]], frame, out)
    return each_result(lambda one: one.variable, totals) if out is None else out


def reduce(call: Reduction) -> Any:
    result = arrays.reduce(call._replace(x=_as_data_array(call.x, "x", need_of(call.dtype))))
    return result.variable if call.out is None else call.out


def arithmetic(call: Arithmetic) -> Any:
    need = need_of(call.dtype, call.function != "divide")
    a, b = _as_data_array(call.a, "a", need), _as_data_array(call.b, "b", need)
    return arrays.arithmetic(call._replace(a=a, b=b)).variable


def _as_data_array(value: Any, name: str, need: Need) -> Any:
    if not isinstance(value, Variable):
        return value
    if not isinstance(value.dtype, np.dtype):  # a column of pandas
        value = Variable(value.dims, as_array(value, name, need), value.attrs)
    # An index would become a coordinate.
    return DataArray(value.to_base_variable())
