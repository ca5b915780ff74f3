"""What is measured, and the targets."""

from typing import Any, NamedTuple

from peers import ARITHMETIC


class Workload(NamedTuple):
    function: str
    dtype: str
    shape: tuple[int, ...]
    axis: int | None
    over_peer: float | None = None  # at least this many times as fast as the fastest peer
    over_copy: float | None = None  # at most this many times a copy's time, with out=
    options: tuple[str, ...] = ()  # flags to turn on
    other: Any = None  # a second operand's shape, a fixed gate, or the share of resets
    keywords: tuple[tuple[str, Any], ...] = ()
    gaps: float = 0  # the share of NaNs, among values near 100
    over_fresh_copy: float | None = None  # as over_copy, with both allocating
    peer: str | None = None  # if not the fastest

    def __str__(self) -> str:
        if self.function in ARITHMETIC:
            return f"`{self.function}` {self.dtype} {describe(self.shape)}, {describe(self.other)}"
        notes = [f"axis {self.axis}"] if len(self.shape) > 1 else []
        if self.other is not None:
            is_gate = self.function == "linrec"
            notes.append(f"a = {self.other}" if is_gate else f"1 reset in {1 / self.other:.0f}")
        notes += [f"{name}={value}" for name, value in self.keywords]
        notes += [f"beside {self.peer}"] if self.peer else []
        return ", ".join(
            [f"`{self.function}` {self.dtype} {describe(self.shape)}", *notes, *self.options]
        )


def describe(shape: tuple[int, ...]) -> str:
    sizes = [
        f"2^{n.bit_length() - 1}" if n >= 2**18 and n.bit_count() == 1 else str(n) for n in shape
    ]
    return sizes[0] if len(sizes) == 1 else f"({', '.join(sizes)})"


def at_the_limit(work: Workload) -> Workload:
    return work._replace(over_copy=1.25, over_fresh_copy=1.3)


LINE, MATRIX = (2**25,), (8192, 4096)
SERIES, PANEL = (2**23,), (4096, 2048)
SKIP = (("nan", "skip"),)

LONG_LINES = [
    Workload(function, dtype, shape, 0, options=options, over_copy=1.25, over_fresh_copy=1.2)
    for function, dtype, shape, options in [
        ("cumsum", "float64", LINE, ()),
        ("cumsum", "int64", LINE, ()),
        ("cumsum", "float32", LINE, ()),
        ("cumsum", "float32", LINE, ("exclusive", "reverse")),
        ("cumsum", "bool", LINE, ()),
        ("cummax", "float64", LINE, ()),
        ("cumsum", "float64", (2**23, 4), ()),
    ]
]

TABLES = {
    "core": [
        Workload("cumsum", "float32", LINE, 0, 4),
        Workload("cumsum", "float32", LINE, 0, 4, options=("exclusive", "reverse")),
        Workload("cumsum", "float64", LINE, 0, 3),
        Workload("cumsum", "float16", LINE, 0, 3),
        Workload("cumsum", "bfloat16", LINE, 0, 3),
        Workload("cumsum", "int64", LINE, 0, 1.7),
        Workload("cumsum", "float32", MATRIX, 1, 2.5, 1.4),
        at_the_limit(Workload("cumsum", "float32", MATRIX, 0, 10)),
    ],
    "shapes": [
        Workload("cumsum", "int32", LINE, 0, 2, 1.3),
        Workload("cumsum", "bool", LINE, 0, 2),
        Workload("cumsum", "complex64", (2**24,), 0, 2.5, 1.5),
        Workload("cumsum", "float32", (2**22, 8), 1, 2, 1.5),
        at_the_limit(Workload("cumsum", "float32", (2**23, 4), 0, 3)),
        at_the_limit(Workload("cumsum", "float32", (2**21, 12), 1, 1, options=("exclusive",))),
        Workload("cumsum", "float32", (256, 256, 512), 1, 4, 1.4),
        Workload("cumsum", "bfloat16", (256, 131072), 1, 2),
        Workload("cumsum", "float32", (256, 1024), 1, 1.5),
        Workload("cumsum", "float32", (256, 1024), 0, 8),
        Workload("cumsum", "float32", (32, 32, 512), 1, 3),
        Workload("cumsum", "float32", (256, 1024), 0, 0.8, peer="numba"),
        Workload("cumsum", "float32", (32, 32, 512), 1, 0.8, peer="numba"),
        Workload("cumsum", "float32", (4096,), 0, 2),
    ],
    "scans": [
        at_the_limit(Workload("cumprod", "float32", LINE, 0, 3)),
        Workload("cumprod", "float32", (2**18, 128), 1, 2, 1.7),
        at_the_limit(Workload("cummax", "float32", LINE, 0, 4)),
        at_the_limit(Workload("cummax", "float64", (4096, 4096), 0, 4)),
        Workload("logcumsumexp", "float32", (2**23,), 0, 5),
        Workload("logcumsumexp", "float32", (2048, 4096), 1, 4),
    ],
    "arithmetic": [
        Workload("add", "float32", MATRIX, None, 1.3, 1.2, other=(4096,)),
        Workload("multiply", "float16", MATRIX, None, 1.5, 1.3, other=(8192, 1)),
        Workload("divide", "bfloat16", (4096,), None, 1.5, 1.5, other=MATRIX),
        Workload("subtract", "float32", (2**21, 16), None, 1.5, 1.2, other=(16,)),
        Workload("add", "int16", (2**21, 16), None, 1.5, 1.2, other=(16,)),
        Workload("add", "float32", (58, 192), None, 1.5, other=(192,)),
        Workload("divide", "float16", (200,), None, 2, other=(40, 200)),
        Workload("multiply", "int32", (400, 16), None, 2, other=(16,)),
        Workload("prod", "float32", MATRIX, 1, 0.9),
        Workload("sum", "float32", LINE, 0, 0.9),
        Workload("prod", "float32", MATRIX, 0, 1),
        Workload("sum", "float16", (2**21, 16), 1, 2),
    ],
    "steps": [
        Workload("linrec", "float64", LINE, 0, 2, other=0.75),
        Workload("linrec", "float32", LINE, 0, 2),
        Workload("linrec", "float32", MATRIX, 1, 1.7),
        Workload("linrec", "float32", (8, 2048, 2048), 1, 1),
        Workload("linrec", "float64", SERIES, 0, 0.8, other=0.9999),
        Workload("ffill", "float64", SERIES, 0, 1.5, gaps=0.05),
        Workload("ffill", "float64", PANEL, 0, 4, keywords=(("limit", 3),), gaps=0.05),
        Workload("cummean", "float64", SERIES, 0, 1, keywords=SKIP, gaps=0.05),
        Workload("cumstd", "float64", PANEL, 0, 4, keywords=SKIP, gaps=0.05),
        Workload("bounded_cumsum", "float64", SERIES, 0, 2, keywords=(("lower", 0), ("upper", 10))),
        Workload(
            "bounded_cumsum", "float64", SERIES, 0, 0.8, keywords=(("lower", -1e9), ("upper", 1e9))
        ),
        Workload("cumsum", "float32", (2**24,), 0, 2, other=0.1),
        Workload("cumsum", "float64", (2**24,), 0, 1.5, other=0.001),
    ],
}
