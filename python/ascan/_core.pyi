from collections.abc import Callable
from typing import Any

from ._types import Array, DType

SCANS: dict[str, int]
BINARIES: dict[str, int]
TILE: int
MAX_THREADS: int
OPENMP: bool

def scan(
    kind: int,
    dtype: DType,
    axis: int | None,  # None: one line through all axes, in C order
    out: tuple[Array, DType | None, bool],  # the array, a type to round to first, whether it is new
    x: tuple[Array, DType],  # the array, and the type that it is cast to
    gate: tuple[Array, DType] | tuple[None, None],
    exclusive: bool,
    reverse: bool,
    nan: int,
    mask: Array | None,
    reset: Array | None,
    offsets: Array | None,
    initial: Array | None,
    stream: tuple[int, Array | None, Array | None],  # the position, the state before and after
    /,
) -> None: ...
def scan_plain(*fields_of_a_scan: Any) -> Any: ...
def binary_plain(*fields_of_a_binary: Any) -> Any: ...
def set_routes(
    plain_calls: dict[str, dict[DType, tuple[Any, ...]]],
    nan_policies: dict[str, int],
    general_scan: Callable[..., Any],
    general_binary: Callable[..., Any],
    /,
) -> None: ...
def plan_scan(kind: int, axis: int | None, x: Array, out: Array, /) -> dict[str, int]: ...
def cursor_planes(kind: int, dtype: DType, /) -> int: ...
def reduce(
    is_product: bool,
    dtype: DType,
    axes: int,  # a bit for each
    x: Array,
    x_cast: DType,
    out: Array | None,  # with the reduced axes kept; left as it is if x is empty
    out_cast: DType | None,
    /,
) -> Array: ...
def binary(kind: int, dtype: DType, a: Array, b: Array, out: Array | None, /) -> Any: ...
def new_like(model: Array, shape: tuple[int, ...], dtype: DType, /) -> Array: ...
def isas() -> list[str]: ...
def get_isa() -> str: ...
def set_isa(name: str, /) -> None: ...
def get_threads() -> int: ...
def set_threads(count: int, /) -> None: ...
def set_cpu_quota(cpus: int, /) -> None: ...
def set_alone(alone: bool, /) -> bool: ...
def set_eager(eager: bool, /) -> None: ...
