"""The public functions. Derivatives are made of these, so they can be differentiated in turn."""

from ...._ops.registry import FUNCTIONS

add, multiply, divide, sum_of = (FUNCTIONS[name] for name in ("add", "multiply", "divide", "sum"))
cumsum, cumprod, linrec = (FUNCTIONS[name] for name in ("cumsum", "cumprod", "linrec"))
cummax, cummin, shift = (FUNCTIONS[name] for name in ("cummax", "cummin", "shift"))
