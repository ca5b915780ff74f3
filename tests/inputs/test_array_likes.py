"""What has no adapter goes through np.asarray, and no adapter is imported before it is needed."""

import array
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ascan

VALUES = [3.0, 1.0, 4.0, 1.0]


def memory_map(folder):
    np.array(VALUES).tofile(folder / "values")
    return np.memmap(folder / "values", float, "r")


MAKERS = {
    "list": lambda _: VALUES,
    "tuple": lambda _: tuple(VALUES),
    "array": lambda _: array.array("d", VALUES),
    "memoryview": lambda _: memoryview(bytes([3, 1, 4, 1])),
    "memmap": memory_map,
}


@pytest.mark.parametrize("kind", MAKERS)
def test_results_are_ndarrays(kind, tmp_path):
    x = MAKERS[kind](tmp_path)
    plain = np.asarray(x)
    for result, expected in [
        (ascan.cumsum(x), np.cumsum(plain)),
        (ascan.cummax(x), np.maximum.accumulate(plain)),
        (ascan.linrec(x, x), np.array([3.0, 4, 20, 21])),
        (ascan.prod(x, keepdims=True), np.prod(plain, keepdims=True)),
        (ascan.add(x, x), plain + plain),
    ]:
        assert type(result) is np.ndarray
        assert_array_equal(result, expected, strict=True)


def test_a_memory_map_as_out(tmp_path):
    out = np.memmap(tmp_path / "out", float, "w+", shape=4)
    assert ascan.cumsum(memory_map(tmp_path), out=out) is out
    out.flush()
    assert np.fromfile(tmp_path / "out").tolist() == [3, 4, 8, 9]


def test_nulls_become_nan():
    assert_array_equal(ascan.cumsum(pd.array([1, None, 2]), nan="keep"), [1, np.nan, 3])


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_jax():
    # Once JAX has started, it warns at every fork, and other tests fork.
    run("""
import ascan, jax.numpy as jnp, numpy as np
for dtype in (jnp.float32, jnp.bfloat16):
    result = ascan.cumsum(jnp.array([3, 1, 4], dtype))
    assert (type(result), result.dtype, result.tolist()) == (np.ndarray, dtype, [3, 4, 8])
""")


def test_no_container_library_is_imported():
    run("""
import sys, ascan
ascan.add(ascan.sum((1, 2)), ascan.cumsum((1, 2)))
loaded = {"dask", "jax", "pandas", "polars", "pyarrow", "torch", "xarray"} & set(sys.modules)
assert not loaded, loaded
""")
