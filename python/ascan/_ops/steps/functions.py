"""Has numba compile a step and its result, and checks the types that they return."""

import copy
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import types

from ..._base.types import Array
from .layout import MAX_PARTS, NAMES, Layout

# NumPy's arithmetic, and an IndexError in place of a wild read.
_OPTIONS = {"error_model": "numpy", "boundscheck": True, "forceinline": True}
_KINDS = {types.Float: "f", types.Integer: "i", types.Boolean: "b"}


class Functions:
    """Each compiled one takes a state and a tuple of operands, which for the result is empty."""

    def __init__(self, step: Any, result: Any, layout: Layout, start: Array) -> None:
        if numba.config.DISABLE_JIT:
            raise TypeError("a step cannot be compiled while NUMBA_DISABLE_JIT is set")
        self.layout, self.start = layout, start
        self.state_type = numba.typeof(layout.as_python(start))
        self._plain, self._name = step, getattr(step, "__name__", "step")
        self._step: Any = None
        self._result: Any = None if result is None else _jitted(result)
        self.result: Any = None
        self.results = layout
        if result is not None:
            self.result = self._compile(self._result, "", f"the result of {self._name}")
            self.results = self._checked_results(self.result.signature.return_type)

    def step_for(self, kinds: str) -> Any:
        """The first that compiles freezes the globals for all."""
        jitted = self._step or _jitted(self._plain)
        compiled = self._compile(jitted, kinds, self._name)
        self._check_state(compiled.signature.return_type)
        self._step = jitted
        return compiled

    def call(self, state: Any, operands: tuple[Any, ...]) -> None:
        (self._step if operands else self._result)(state, operands)

    def _compile(self, jitted: Any, kinds: str, name: str) -> Any:
        operands = Layout(kinds, tuple).as_python(np.zeros(len(kinds), np.int64))
        signature = self.state_type, numba.typeof(operands)
        try:
            jitted.compile(signature)
        except Exception as error:
            raise TypeError(f"numba cannot compile {name}: {error}") from None
        return jitted.overloads[signature]

    def _check_state(self, returned: Any) -> None:
        found, wanted = _layout_of(returned), self.layout
        is_tuple = wanted.container is not None
        has_shape = found and len(found.kinds) == len(wanted.kinds)
        if not found or not has_shape or is_tuple != (found.container is not None):
            what = f"a tuple of {len(wanted.kinds)} numbers" if is_tuple else NAMES[wanted.kinds]
            raise TypeError(f"{self._name} returns {returned}, but start is {what}")
        if found.fields and wanted.fields and found.fields != wanted.fields:
            raise TypeError(f"{self._name} returns {found.fields}, but start has {wanted.fields}")
        for k, (kind, own) in enumerate(zip(found.kinds, wanted.kinds, strict=True)):
            if kind != own and (kind, own) != ("i", "f"):
                part = f" for part {wanted.fields[k] if wanted.fields else k}" * is_tuple
                raise TypeError(
                    f"{self._name} returns {NAMES[kind]}{part}, but start has {NAMES[own]} there; "
                    "change the type of start, or convert what the step returns"
                )

    def _checked_results(self, returned: Any) -> Layout:
        found = _layout_of(returned)
        if not found or not 1 <= len(found.kinds) <= MAX_PARTS:
            raise TypeError(
                f"the result of {self._name} must be a float, an int or a bool, or a tuple of up "
                f"to {MAX_PARTS} of them, but is {returned}"
            )
        return found


def _layout_of(returned: Any) -> Layout | None:
    is_tuple = isinstance(returned, types.BaseTuple)
    parts = list(returned) if is_tuple else [returned]
    kinds = [kind for one in parts for base, kind in _KINDS.items() if isinstance(one, base)]
    container = getattr(returned, "instance_class", tuple) if is_tuple else None
    return Layout("".join(kinds), container) if len(kinds) == len(parts) else None


def _jitted(function: Any) -> Any:
    """A builtin such as `abs` is left to numba, which knows it already."""
    function = getattr(function, "py_func", function)
    jit: Callable[..., Any] = numba.njit
    if isinstance(function, FunctionType):
        function = jit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(
            _frozen(function)
        )

    def call(state: Any, operands: Any) -> Any:
        return function(state, *operands)

    return jit(no_cfunc_wrapper=True, **_OPTIONS)(call)


def _frozen(function: FunctionType) -> FunctionType:
    """numba reads the globals again for each kind of operand, so it gets a copy of them."""

    def own(value: Any) -> Any:
        return copy.copy(value) if isinstance(value, np.ndarray) else value

    names = function.__code__.co_names
    scope = {k: own(v) if k in names else v for k, v in function.__globals__.copy().items()}
    cells = tuple(CellType(own(cell.cell_contents)) for cell in function.__closure__ or ())
    frozen = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    frozen.__kwdefaults__ = function.__kwdefaults__
    return frozen
