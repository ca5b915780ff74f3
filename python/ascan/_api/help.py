"""What `help()` says of each parameter: written once, and shown by every function that has it."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

SCAN = {
    "x": "An array, list, tensor, frame or column. The result is the same kind of container.",
    "axis": "The axis to scan along. `None` flattens in C order.",
    "dtype": "The type to which the input is cast, and that of the result.",
    "out": "An array of the result's shape to write into. It may be an input.",
    "exclusive": "Each result covers only what comes before its element.",
    "reverse": "Scan from the end.",
    "include_initial": "Put the start value first, so that the axis grows by one.",
    "initial": "The state before the first element: a scalar, or one for each line.",
    "reset": "Flags along the axis. Where one is nonzero, a new segment starts.",
    "offsets": "The bounds of segments along the axis, from 0 to its length, as a CSR `indptr`.",
    "by": "Keys along the axis: an array, a tuple of them, or `Groups`.\n"
    "Each group of equal keys is scanned alone, and the rows keep their order.",
    "nan": '`"propagate"` takes a NaN as any other value. `"skip"` passes over it.\n'
    '`"keep"` does too, but leaves it in its own place.',
}

LOOP = SCAN | {"axis": "The axis to scan along. Above rank 1 it is required, except for a frame."}

STATISTIC = LOOP | {
    "exclusive": "Each result covers only earlier elements, and with `times` only earlier times.",
    "y": "The second input, which broadcasts with `x`. If one is 1-D, it lies along the axis.\n"
    "A pair is missing if either of its elements is.",
    "dtype": "The type to which the input is cast, and that of the result.\n"
    "By default floats keep their type, and integers give float64.",
    "ddof": "The divisor is the count of values less this integer, which is at least 0.\n"
    "With no more values than that, the result is missing.",
}

WINDOW = STATISTIC | {
    "window": "A number of rows: the element and those before it in its segment or group.\n"
    "With `times` it is a duration, and holds the rows in `(t - window, t]`.",
    "min_periods": "The number of values that a result needs; with fewer it is missing.\n"
    "Missing values (NaN, masked or null) do not count. By default `window`, or 1 with `times`.",
    "center": "Put the element in the middle of its window: with `times`,\n"
    "in `(t - window / 2, t + window / 2]`.",
    "closed": 'With `times`, the ends that belong to a window: `"right"` by default, `"left"`,\n'
    '`"both"` or `"neither"`.',
    "weights": "A finite number for each place of the window, the oldest first.",
    "times": "Times or numbers along the axis, which never decrease in a segment or group.",
}

MOMENT = WINDOW | {"bias": "If True, do not correct for a sample's bias. Two values then suffice."}
PLACE = WINDOW | {"dtype": "The result's type, by default float64. It does not cast the input."}
EXTREME = PLACE | {"ties": 'Of equal values, the `"first"` in the scan or the `"last"` counts.'}

WEIGHTS = STATISTIC | {
    "alpha": "Each element multiplies the earlier weights by 1 - alpha.\n"
    "Give exactly one of `alpha`, `span`, `com` and `halflife`.",
    "span": "Sets alpha to 2 / (span + 1).",
    "com": "The centre of mass. It sets alpha to 1 / (1 + com).",
    "halflife": "The age at which a weight has halved: in elements, or with `times` a duration.",
    "times": WINDOW["times"],
    "adjust": "A new value has the weight 1. If False, it has the share alpha of all weight.",
    "ignore_na": "A missing element (NaN, masked or null) does not age the weights.\n"
    "Either way it repeats the result before it.",
    "min_periods": "With fewer values than this so far, the result is missing.",
    "bias": "If False, correct for a sample's bias: divide by 1 - Σw² / (Σw)² of the weights w.",
}

REDUCTION = SCAN | {
    "axis": "An axis, a tuple of axes, or `None` for all. With `by` or `offsets`, one axis.",
    "by": "Keys along the axis: an array, a tuple of them, or `Groups`.\n"
    "The axis then gets an entry for each group, in the order of `Groups.codes`.",
    "offsets": "The bounds of segments along the axis. It then gets an entry for each segment.",
    "nan": '`"propagate"` takes a NaN as any other value. `"skip"` passes over it.',
    "keepdims": "Leave each reduced axis in the result, with a length of 1.",
}

ARITHMETIC = {
    "a": "An array, tensor, frame, column, list or number.",
    "b": "The second operand, which broadcasts with `a`.",
    "out": SCAN["out"],
    "dtype": "The type to compute in.",
}


def explained(function: Callable[..., Any], texts: Mapping[str, str]) -> str:
    """A function's docstring, with its parameters listed before the examples."""
    summary, prompt, examples = inspect.cleandoc(function.__doc__ or "").partition(">>>")
    lines = [summary.rstrip(), "", "Parameters", "----------"]
    for name in inspect.signature(function).parameters:
        lines += [name, *(f"    {line}" for line in texts[name].splitlines())]
    return "\n".join([*lines, "", "Examples", "--------", prompt + examples])


def without_parameters(docstring: str, names: Iterable[str]) -> str:
    return re.sub(rf"^({'|'.join(names)})\n(    .*\n)+", "", docstring, flags=re.MULTILINE)
