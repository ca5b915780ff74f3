"""Prints each library's worst error, in ulp, on a running sum of uniform values."""

import numpy as np
from peers import Case, with_jax, with_numpy, with_torch

import ascan
from ascan.__main__ import exact_cumsum, worst_error

print("| Type | Length | ascan | NumPy | PyTorch | JAX |\n|---|---|--:|--:|--:|--:|")
# A longer float16 sum would overflow.
for dtype, power in (("float16", 16), ("float32", 24), ("float64", 24)):
    x = np.random.default_rng(0).random(2**power).astype(dtype)
    results = [make(Case("cumsum", [x], 0, {}))() for make in (with_numpy, with_torch, with_jax)]
    exact = exact_cumsum(x, 0)
    errors = [worst_error(np.asarray(y), exact) for y in (ascan.cumsum(x), *results)]
    print(f"| {dtype} | 2^{power} |", " | ".join(f"{error:.1f}" for error in errors), "|")
