"""What depends on the interpreter that runs an installed ascan."""

import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import ascan

assert Path(ascan.__file__).with_name("py.typed").exists()
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not sys._is_gil_enabled()


def work(seed: int) -> None:
    x = np.random.default_rng(seed).integers(-99, 99, 2 ** (4 + 2 * seed))
    stream = ascan.Stream(ascan.cumsum)
    for turn in range(20):
        ascan.set_num_threads(None)
        assert (ascan.cumsum(x) == x.cumsum()).all()
        assert (ascan.add(x, x[:1].tolist()) == x + x[0]).all()
        assert stream.push(x)[-1] == (turn + 1) * ascan.sum(x)


with ThreadPoolExecutor(8) as pool:
    list(pool.map(work, range(8)))

# Newer headers take no reference to these, which only newer interpreters forgive.
constants = None, True, False, NotImplemented
before = [sys.getrefcount(one) for one in constants]
for _ in range(3000):
    ascan.set_num_threads(None)
    ascan.cumsum(np.ones(2, "g"))
    ascan.Stream(ascan.cumsum).push([1])
assert all(
    sys.getrefcount(one) > count - 1000 for one, count in zip(constants, before, strict=True)
)
print(f"works on {sysconfig.get_platform()} with NumPy {np.__version__} and Python {sys.version}")
