from collections.abc import Callable, Mapping, Sequence
from typing import Any, final

from ._base.shapes import Shape
from ._base.types import Array, DType
from ._ops.kernel import Codes, Frame, Result
from ._ops.registry import Operation

BUILTIN_RECORDS: list[list[int]]  # for each operation, what `register` takes
TILE: int
MAX_THREADS: int
OPENMP: bool

# Checks the records at these addresses. Gives the fields of an Operation, with its handle.
def register(records: list[int], context: int, /) -> dict[str, Any]: ...

# The address of a record for a user's step, with up to 8 of its results. Each result's kind is "f",
# "i" or "b". The core calls the owner, a Step, to compile the loops.
def record_step(
    owner: object,
    name: str,
    operands: tuple[str, ...],
    start: bytes,
    results: str,
    first_result: int,
    gives_tuple: bool,
    forgets: bool,
    has_result: bool,
    /,
) -> int: ...

# The core reads and makes these named tuples itself.
def use_classes(frame: type, codes: type, clock: type, /) -> None: ...

# A public function's way into the core, which takes its `args` and its keywords.
def dispatcher(
    kind: str,  # "scan", "reduction" or "arithmetic"
    target: object,  # the Operation, or the name of the arithmetic
    inputs: tuple[str, ...],
    parameters: tuple[str, ...],
    indices: dict[str, int],  # of the signature's parameters
    defaults: dict[str, Any],
    positional: int,
    declaration: Callable[..., Any],  # gets a call that does not fit, to raise Python's own error
    # For a call that the core cannot take as it is. From the target and the classes of `out` and
    # of the operands, it gives a function like an adapter's `scan`. Only a scan has a Kernel, so
    # for the other kinds that function gets a dict of options in its place.
    adapter_for: Callable[..., Any],
    make_kernel: Callable[..., Any],  # for options that are no plain numbers
    /,
) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]: ...

# An operation with its options, which are checked once and never change. They are the operation's
# parameters, and those that are attributes here. None depends on an array.
@final
class Kernel:
    def __new__(cls, operation: Operation, /, **options: Any) -> Kernel: ...
    def replace(self, **options: Any) -> Kernel: ...
    @property
    def operation(self) -> Operation: ...
    @property
    def options(self) -> Mapping[str, Any]: ...  # those that were given, as plain values
    @property
    def name(self) -> str: ...
    @property
    def dtype(self) -> DType | None: ...
    @property
    def exclusive(self) -> bool: ...
    @property
    def reverse(self) -> bool: ...
    @property
    def include_initial(self) -> bool: ...
    @property
    def nan(self) -> str: ...
    @property
    def by_time(self) -> bool: ...  # if so, the frame must have times
    @property
    def total(self) -> bool: ...  # if so, the axis gets one entry for each run, even a lone one
    @property
    def compensated(self) -> bool: ...  # such a sum is more accurate than its scan
    @property
    def duration(self) -> Any: ...  # as the user gave it, if the kernel goes by time

    # Whether `run` takes these as they are, with nothing to convert.
    def accepts(self, inputs: Sequence[Any], frame: Frame, out: Any = None, /) -> bool: ...

    # The type of each output, and their shape, after every check but that of `out`. Only the types
    # and shapes of the inputs matter, so outlines will do, unless it is to check the settings.
    def infer(
        self, inputs: Sequence[Any], frame: Frame, nullable: bool = False, checks: bool = False, /
    ) -> tuple[tuple[DType, ...], Shape]: ...

    # Scans arrays of the types that have kernels. As for a ufunc, several outputs make `out` and
    # the values tuples. With `nullable` it flags the results that have too few values; without, an
    # integer one is a ValueError. A `state` moves on, unless this raises.
    def run(
        self,
        inputs: Sequence[Any],
        frame: Frame,
        out: Any = None,
        state: State | None = None,
        nullable: bool = False,
        /,
    ) -> Result: ...

    # Runs, and gives the engine with the choices of its plan and how many elements took each path.
    def explain(
        self, inputs: Sequence[Any], frame: Frame, out: Any = None, state: State | None = None, /
    ) -> tuple[str, dict[str, int]]: ...

# What a scan keeps between chunks: a Cursor, and for each key its state or its window's elements.
# Threads take turns at it. A copy of all the `layers` together has the last one's cursor, and each
# key from the last that has it; with `by`, just those keys in their order, known or not.
@final
class State:
    def __new__(cls, *layers: State, by: Any = None) -> State: ...

    # A stream's push, of its Options, the operands, `out`, `reset`, `by` and `times`. It is no
    # method, since Python raises a pending KeyboardInterrupt as a call returns, and so would lose
    # the result of a push that has been committed.
    def __getitem__(self, push: tuple[Any, tuple[Any, ...], Any, Any, Any, Any], /) -> Any: ...
    def cursor(self) -> tuple[Any, ...]: ...  # the fields of one
    def count(self) -> int: ...  # of the keys

    # The rows of Stream.peek. Those of unknown keys are not written, but flagged; or else None.
    # For a user's step, a row here and in `running_values` is the key's payload, as int64.
    def peek(self, by: Any, times: Any, /) -> tuple[Array, Array | None]: ...

    # The keys or None, and a row of unrounded values for each. None before any element.
    def running_values(self) -> tuple[Any, Array] | None: ...
    def drop(self, by: Any, /) -> None: ...

    # Drops the keys whose latest time is before the limit, or at it too. Gives their number.
    def expire(self, limit: Any, is_inclusive: bool, /) -> int: ...

    # The fields of a Contents. A new state takes them back, but for the tails of windows.
    def contents(self) -> tuple[tuple[Any, ...], Any, Any]: ...
    def restore(self, cursor: tuple[Any, ...], keys: Any, payloads: Any, /) -> None: ...

# For the keys and times that a State cannot read itself.
def use_readers(
    as_codes: Callable[[Any], Codes],
    as_list: Callable[[Any], Any],
    shown: Callable[[Any], Any],
    in_stream_type: Callable[[Any, DType], Array],
    /,
) -> None: ...

# For operands of the types that have kernels.
def reduce(operation: Any, x: Any, axis: Any, dtype: Any, out: Any, keepdims: bool, /) -> Any: ...
def binary(function: str, a: Any, b: Any, out: Any, dtype: Any, /) -> Any: ...

# Whether each is None, a number, an ndarray or a list of the last two, as np.asarray takes it.
def are_plain(*values: Any) -> bool: ...

# The checks one by one. `argument` names a value in the error.
def as_index(value: Any, argument: str, /) -> int: ...
def as_dtype(dtype: Any, /) -> DType | None: ...
def has_kernels(dtype: DType, argument: str, /) -> bool: ...  # a TypeError for what is no number
def check_axis(axis: Any, ndim: int, /) -> int: ...
def check_axes(axis: Any, ndim: int, /) -> tuple[int, ...]: ...
def scan_axis(operation: Any, axis: Any, ndim: int, /) -> int | None: ...  # None flattens
def check_reset(reset: Any, shape: Shape, axis: int, /) -> Array: ...
def check_offsets(offsets: Any, length: int, /) -> Array: ...
def widen_initial(initial: Any, element: DType, /) -> Array: ...
def check_out(out: Any, result: Array, /) -> None: ...
def common_type(function: str, a: Any, b: Any, dtype: DType | None, /) -> DType: ...
def report_faults(function: str, faults: int, /) -> None: ...
def warn(message: str, /) -> None: ...  # at the line that called the package
def missing_objects(objects: Array, /) -> Array: ...

# Up to eight values, or a Frame, with each tensor replaced by an array that shares its memory.
def views(values: Any, /) -> Any: ...

# Such an array for a tensor that has just been made, and is about to be filled.
def view_new(tensor: object, /) -> Array: ...

# A scan runs on views of its tensors, with no adapter, where `can_view` gives True for them. A
# result comes from `empty_like` if it is to be as the first tensor, and otherwise from `empty`.
def use_tensors(
    kind: type,
    can_view: Callable[[list[Any]], bool],
    empty_like: Callable[[Any], Any],
    empty: Callable[[list[Any], Shape, DType], Any],
    /,
) -> None: ...

# Calls `function`. The first scan or arithmetic in it has its result in a new tensor, which is then
# the result's base.
def allocating(
    tensors: list[Any],
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    /,
) -> Any: ...

# Another library may have set the CPU to flush subnormals, even in NumPy's casts.
def with_default_floats(function: Callable[..., Any], /, *arguments: Any) -> Any: ...

# From the capsule of a stream, or those of a schema and an array: the format, and for each chunk
# the bytes of its values, those of its validity or None, and the items at which it starts and
# stops. `bits_of` gives the width of a format's values, or 0 to leave the chunks unread.
def import_arrow(
    bits_of: Callable[[str], int], /, *capsules: object
) -> tuple[str, list[tuple[Array, Any, int, int]]]: ...

# The capsules of a schema and an array, which share the memory of these contiguous arrays.
def export_arrow(
    name: str, format: str, length: int, nulls: int, values: Array, validity: Array, /
) -> tuple[object, object]: ...

# The read-only codes of a list or 1-D array of keys, and the index at which each first appears.
def factorize(keys: Any, /) -> tuple[Array, Array]: ...
def use_value_of(value_of: Callable[[Any], Any], /) -> None: ...
def use_as_element(as_element: Callable[[Any, DType], Array | None], /) -> None: ...
def new_orders() -> object: ...
def isas() -> list[str]: ...
def get_isa() -> str: ...
def set_isa(name: str, /) -> None: ...
def get_threads() -> int: ...
def set_threads(count: int, /) -> None: ...
def set_cpu_quota(cpus: int, /) -> None: ...
def set_alone(alone: bool, /) -> bool: ...
def set_eager(eager: bool, /) -> None: ...
