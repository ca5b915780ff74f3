"""The loops around a compiled step, which the step engine calls for each block.

They are built as numba builds those of a ufunc. Written in Python, they would take seconds longer
to compile, and could not tell LLVM that their arrays are apart.
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock

from ..._base.types import Array
from .functions import Functions
from .layout import MAX_PARTS

# A loop_block of csrc/ops/users.h. Then come an address and a stride for each operand and result.
_FIELDS = (
    *("count", "lines", "exclusive", "skims", "finds_nans", "keeps_nans"),
    *("states", "state_pitch", "codes", "code_step", "last_code", "width"),
    *("gaps", "resets", "flag_pitch", "trace"),
)
_INPUTS = len(_FIELDS)
_RESULTS = _INPUTS + 2 * 8
_STEP_RAISED, _RESULT_RAISED = 1, 2

_BYTE, _CODE, _WORD, _REAL = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_TYPES = {"f": types.float64, "i": types.int64, "b": types.boolean}
# Inlined, a function that has these flags of fast math could round differently in each loop.
_FAST_MATH = re.compile(r" (fast|reassoc|contract|arcp|afn) ")


class _Variant(NamedTuple):
    lines: int | None  # if it is fixed, their states can stay in registers
    is_plain: bool  # it has no flags, and never skims
    is_grouped: bool


# In the order of a users_loops. Lanes without groups get one code for all positions.
_VARIANTS = [
    _Variant(lines=1, is_plain=True, is_grouped=False),
    _Variant(lines=1, is_plain=False, is_grouped=False),
    _Variant(lines=1, is_plain=False, is_grouped=True),
    _Variant(lines=None, is_plain=True, is_grouped=True),
    _Variant(lines=None, is_plain=False, is_grouped=True),
    _Variant(lines=4, is_plain=True, is_grouped=False),
]
_SHOW = _Variant(lines=None, is_plain=True, is_grouped=False)


class Loops:
    """For operands of these kinds. With none there is one loop, which only shows the states."""

    def __init__(self, functions: Functions, kinds: str) -> None:
        self._results = len(functions.results.kinds)
        with global_compiler_lock:
            step = functions.step_for(kinds) if kinds else None
            context = (step or functions.result).target_context
            self._library = library = context.codegen().create_library("loops")
            module = library.create_ir_module("loops")
            callees = [one and _Callee.of(one, library, module) for one in (step, functions.result)]
            names = []
            for k, variant in enumerate(_VARIANTS if kinds else [_SHOW]):
                names.append(f"ascan_loop_{id(self)}_{k}")
                loop = ir.Function(module, ir.FunctionType(_WORD, [_WORD.as_pointer()]), names[-1])
                _Loop(context, loop, functions, kinds, *callees).build(variant)
            library.add_ir_module(module)
            library.finalize()
            self._table = np.array([*map(library.get_pointer_to_function, names)], np.uintp)
        self.address: int = self._table.ctypes.data

    def show(self, states: Array) -> tuple[Array, bytes | None]:
        """The words of the results, and the trace if that has raised."""
        lines = states.shape[1]
        results, trace = np.empty((self._results, lines), np.int64), np.zeros(MAX_PARTS, np.int64)
        given = {"count": 1, "lines": lines, "state_pitch": lines}
        given |= {"states": states.ctypes.data, "trace": trace.ctypes.data}
        block = np.zeros(_RESULTS + 2 * self._results, np.uint64)
        block[:_INPUTS] = [given.get(name, 0) for name in _FIELDS]
        block[_RESULTS::2] = [one.ctypes.data for one in results]
        loop = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(int(self._table[0]))
        return results, trace.tobytes() if loop(block.ctypes.data) else None


class _Callee(NamedTuple):
    function: Any
    signature: Any
    address: int = 0  # if it is to be called where it lies

    @classmethod
    def of(cls, compiled: Any, library: Any, module: Any) -> "_Callee":
        """It is inlined, unless that could change its bits."""
        context, name = compiled.target_context, compiled.fndesc.llvm_func_name
        function = context.declare_function(module, compiled.fndesc)
        if numba.config.USING_SVML or _FAST_MATH.search(compiled.library.get_llvm_str()):
            return cls(function, compiled.signature, compiled.library.get_pointer_to_function(name))
        library.add_linking_library(compiled.library)
        return cls(function, compiled.signature)


class _Loop:
    """Builds one loop. A state, the operands and the results are lists of LLVM's values."""

    def __init__(
        self, context: Any, loop: Any, functions: Functions, kinds: str, step: Any, result: Any
    ) -> None:
        self.context, self.functions, self.kinds = context, functions, kinds
        self.step, self.result = step, result
        self.b = b = ir.IRBuilder(loop.append_basic_block())
        count = _RESULTS + 2 * len(functions.results.kinds)
        self.words = [b.load(b.gep(loop.args[0], [_WORD(k)])) for k in range(count)]
        self.block = dict(zip(_FIELDS, self.words, strict=False))
        self.state_kinds = functions.layout.kinds
        self.state = [
            cgutils.alloca_once(b, context.get_value_type(_TYPES[k])) for k in self.state_kinds
        ]

    def build(self, variant: _Variant) -> None:
        b, stays_in_registers = self.b, variant.lines == 1 and not variant.is_grouped
        if stays_in_registers:
            self.load_state(_WORD(0))
        with cgutils.for_range(b, self.block["count"]) as (at, _):
            place = self.place_of_group(at) if variant.is_grouped else _WORD(0)
            with self.each_line(variant.lines) as line:
                if not stays_in_registers:
                    self.load_state(b.add(place, line))
                self.visit(at, line, variant.is_plain)
                if not stays_in_registers:
                    self.store_state(b.add(place, line))
        if stays_in_registers:
            self.store_state(_WORD(0))
        b.ret(_WORD(0))

    def visit(self, at: Any, line: Any, is_plain: bool) -> None:
        """Takes one element."""
        b = self.b
        operands = [
            self.load(self.item(_INPUTS, k, at, line), kind, f"operand {k}")
            for k, kind in enumerate(self.kinds)
        ]
        is_skipped = cgutils.false_bit if is_plain else self.apply_flags(at, line, operands)
        before = self.get_state()
        if self.step:
            with b.if_then(b.not_(is_skipped), likely=True):
                self.set_state(self.call(self.step, before, operands, self.state_kinds))
        pairs = zip(before, self.get_state(), strict=True)
        shown = [b.select(self.is_set("exclusive"), *pair) for pair in pairs]
        skims = self.is_set("skims") if self.result and not is_plain else cgutils.false_bit
        with b.if_then(b.not_(skims)):
            kinds = self.functions.results.kinds
            results = self.call(self.result, shown, [], kinds) if self.result else shown
            shows_nan = b.and_(is_skipped, self.is_set("keeps_nans"))
            for k, (value, kind) in enumerate(zip(results, kinds, strict=True)):
                kept = b.select(shows_nan, _REAL(np.nan), value) if kind == "f" else value
                self.store(kept, self.item(_RESULTS, k, at, line), f"result {k}")

    def apply_flags(self, at: Any, line: Any, operands: list[Any]) -> Any:
        """Resets the state if that is due, and gives whether the element is skipped."""
        b = self.b
        index = b.add(b.mul(at, self.block["flag_pitch"]), line)
        is_reset, is_masked = (
            cgutils.as_bool_bit(b, self.read(self.pointer(self.block[name], index), _BYTE, name))
            for name in ("resets", "gaps")
        )
        with b.if_then(is_reset, likely=False):
            pairs = zip(self.functions.start.tolist(), self.state_kinds, strict=True)
            self.set_state([self.from_word(_WORD(bits), kind) for bits, kind in pairs])
        has_nan = cgutils.false_bit
        for value in (one for one in operands if one.type == _REAL):
            has_nan = b.or_(has_nan, b.fcmp_unordered("uno", value, value))
        return b.or_(is_masked, b.and_(has_nan, self.is_set("finds_nans")))

    def call(self, callee: _Callee, state: list[Any], operands: list[Any], kinds: str) -> list[Any]:
        """Gives the parts of what it returns, in these kinds. An exception ends the loop."""
        b, context, signature = self.b, self.context, callee.signature
        arguments = [
            context.make_tuple(b, own, parts) if isinstance(own, types.BaseTuple) else parts[0]
            for own, parts in zip(signature.args, (state, operands), strict=True)
        ]
        returned, function = signature.return_type, callee.function
        if callee.address:
            function = b.inttoptr(_WORD(callee.address), function.type)
        status, value = context.call_conv.call_function(
            b, function, returned, signature.args, arguments
        )
        with b.if_then(status.is_error, likely=False):
            for k, part in enumerate([*state, *operands]):
                self.store(part, self.pointer(self.block["trace"], _WORD(8 * k)), "trace")
            b.ret(_WORD(_STEP_RAISED if operands else _RESULT_RAISED))
        is_tuple = isinstance(returned, types.BaseTuple)
        parts = cgutils.unpack_tuple(b, value, len(kinds)) if is_tuple else [value]
        triples = zip(parts, returned if is_tuple else [returned], kinds, strict=True)
        return [context.cast(b, part, own, _TYPES[kind]) for part, own, kind in triples]

    def place_of_group(self, at: Any) -> Any:
        """As place_at in csrc/scan/job.h."""
        b, last = self.b, self.block["last_code"]
        offset = b.mul(b.mul(at, self.block["code_step"]), _WORD(4))
        code = b.zext(self.read(self.pointer(self.block["codes"], offset), _CODE, "codes"), _WORD)
        return b.mul(b.select(b.icmp_unsigned("<", code, last), code, last), self.block["width"])

    def get_state(self) -> list[Any]:
        return [self.b.load(one) for one in self.state]

    def set_state(self, values: Sequence[Any]) -> None:
        for value, part in zip(values, self.state, strict=True):
            self.b.store(value, part)

    def load_state(self, place: Any) -> None:
        kinds = enumerate(self.state_kinds)
        self.set_state([self.load(self.word(k, place), kind, f"state {k}") for k, kind in kinds])

    def store_state(self, place: Any) -> None:
        for k, value in enumerate(self.get_state()):
            self.store(value, self.word(k, place), f"state {k}")

    def word(self, part: int, place: Any) -> Any:
        b = self.b
        index = b.add(b.mul(_WORD(part), self.block["state_pitch"]), place)
        return self.pointer(self.block["states"], b.mul(index, _WORD(8)))

    def item(self, sources: int, k: int, at: Any, line: Any) -> Any:
        b, (address, stride) = self.b, self.words[sources + 2 * k :][:2]
        return self.pointer(address, b.add(b.mul(at, stride), b.mul(line, _WORD(8))))

    def pointer(self, address: Any, offset: Any) -> Any:
        return self.b.gep(self.b.inttoptr(address, _BYTE.as_pointer()), [offset], inbounds=True)

    def load(self, pointer: Any, kind: str, array: str) -> Any:
        return self.from_word(self.read(pointer, _WORD, array), kind)

    def from_word(self, word: Any, kind: str) -> Any:
        if kind == "b":
            return cgutils.as_bool_bit(self.b, word)
        return self.b.bitcast(word, _REAL) if kind == "f" else word

    def read(self, pointer: Any, item: Any, array: str) -> Any:
        value = self.b.load(self.b.bitcast(pointer, item.as_pointer()), align=1)
        self.set_apart(value, array)
        return value

    def store(self, value: Any, pointer: Any, array: str) -> None:
        value = value if value.type == _REAL else self.b.zext(value, _WORD)
        pointer = self.b.bitcast(pointer, value.type.as_pointer())
        self.set_apart(self.b.store(value, pointer, align=1), array)

    def set_apart(self, access: Any, array: str) -> None:
        """Says that no other array overlaps this one, so that the lines can share a vector."""
        node = self.b.module.add_metadata
        own = node([array, node(["arrays of a block"]), _WORD(0)])
        access.set_metadata("tbaa", node([own, own, _WORD(0)]))

    def is_set(self, flag: str) -> Any:
        return cgutils.as_bool_bit(self.b, self.block[flag])

    @contextmanager
    def each_line(self, fixed: int | None) -> Iterator[Any]:
        with cgutils.for_range(self.b, _WORD(fixed) if fixed else self.block["lines"]) as loop:
            yield loop.index
            last = self.b.block
        if fixed and fixed > 1:
            # Or it would be unrolled into scalars before LLVM tries vectors.
            node = self.b.module.add_metadata
            hints = node([node(["llvm.loop.unroll.disable"])])
            hints.operands = (hints, *hints.operands)
            last.terminator.set_metadata("llvm.loop", hints)
