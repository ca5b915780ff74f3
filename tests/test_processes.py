"""No hang, and the same bits, whatever else the process does with threads."""

import ctypes
import importlib.util
import platform
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same_bits, run_python, running_on

import ascan
from ascan import _runtime

# `digest` covers the chain, whole rows, columns, a reduction and arithmetic, all on threads.
PRELUDE = """
import hashlib, multiprocessing, os, sys, warnings
import numpy as np
warnings.simplefilter("ignore", DeprecationWarning)  # Python 3.12 on forks with threads

def digest(threads=2):
    import ascan
    ascan.set_num_threads(threads)
    x = np.random.default_rng(0).standard_normal((1024, 1024))
    results = [ascan.cumsum(x, axis) for axis in (None, 0, 1)] + [ascan.sum(x), ascan.divide(x, 3)]
    return hashlib.sha256(b"".join(r.tobytes() for r in results)).hexdigest()

def in_child(action):
    if not (child := os.fork()):
        action()
        sys.stdout.flush()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def torch_team():
    import torch
    torch.set_num_threads(2)
    assert torch.ones(2**22).add(1).sum() == 2**23
"""

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.fixture(scope="module")
def expected():
    return run_python(PRELUDE + "print(digest(1))").strip()


def assert_prints_digests(code, expected, **environment):
    assert set(run_python(PRELUDE + code, **environment).split()) == {expected}


def test_a_forked_child_and_its_parent_after_a_team(expected):
    code = (
        "digest(); in_child(lambda: (digest(), in_child(lambda: print(digest())))); print(digest())"
    )
    assert_prints_digests(code, expected)


@needs_torch
@pytest.mark.parametrize(
    "code",
    [
        "import ascan; torch_team(); in_child(lambda: print(digest())); print(digest())",
        "torch_team(); in_child(lambda: (print(digest(), flush=True), in_child(digest)))",
        "import torch; digest(); in_child(lambda: (torch_team(), print(digest())))",
    ],
    ids=["ascan imported first", "ascan imported in the child", "torch runs in the child"],
)
def test_beside_pytorch(code, expected):
    assert_prints_digests(code, expected)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_pools(method, expected, tmp_path):
    script = tmp_path / "pool.py"
    script.write_text(f"""{PRELUDE}
if __name__ == "__main__":
    digest()
    with multiprocessing.get_context({method!r}).Pool(2) as pool:
        print(*pool.map(digest, [1, 2, 3, 4]))
""")
    code = f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"
    assert set(run_python(code).split()) == {expected}


@pytest.mark.parametrize(
    "environment",
    [{}, {"OMP_THREAD_LIMIT": "1"}, {"OMP_THREAD_LIMIT": "3"}, {"OMP_DYNAMIC": "true"}],
    ids=str,
)
def test_a_team_of_another_size_than_asked(environment, expected):
    code = "print(digest(64)); import ascan; ascan._core.set_eager(True); print(digest(64))"
    assert_prints_digests(code, expected, **environment)


def test_eight_python_threads_at_once():
    arrays = [np.random.default_rng(seed).standard_normal((300, 1000)) for seed in range(8)]

    def work(x):
        return [ascan.cumsum(x, axis).ravel() for axis in (None, 0, 1) * 5]

    alone = [work(x) for x in arrays]
    with running_on(threads=3), ThreadPoolExecutor(8) as pool:
        for together, expected in zip(pool.map(work, arrays), alone, strict=True):
            assert_same_bits(together, expected)


def test_the_gil_is_released():
    """With no switching by the clock, the other thread can only run during the scan."""
    x, go, ran = np.ones(2**22), threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(ascan.cummax(x, out=x) is x and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_single_threaded_holds_for_one_thread_only():
    with running_on(threads=3), ThreadPoolExecutor(1) as pool:
        with _runtime.single_threaded():
            assert ascan.get_num_threads() == 1
            assert pool.submit(ascan.get_num_threads).result() == 3
        assert ascan.get_num_threads() == 3


@pytest.mark.skipif(
    (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"), reason="pokes MXCSR"
)
def test_flush_to_zero_set_by_another_library(isa, threads):
    x = np.random.default_rng(0).integers(1, 100, 50_000).view(np.float64)
    narrow = np.arange(1, 1000, dtype=np.int32).view(np.float32)

    def results():
        return ascan.cumsum(x), ascan.sum(x), ascan.cumsum(narrow), ascan.add(x, x)

    expected = results()
    assert_same_bits(expected[0], x.view(np.int64).cumsum().view(np.float64))
    libm, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved)
    hostile = (ctypes.c_uint32 * 8)(*saved[:7], saved[7] | 0x8040 | 0x4000)  # and rounding up
    libm.fesetenv(hostile)
    try:
        actual, still_flushing = results(), not (x + x).view(np.int64).any()
    finally:
        libm.fesetenv(saved)
    assert still_flushing
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same_bits(ours, theirs)


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "150000 100000"}, 2),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, 1024),
        (
            {
                "proc/self/cgroup": "0::/a/b",
                "sys/fs/cgroup/a/cpu.max": "300 100",
                "sys/fs/cgroup/a/b/cpu.max": "500 100",
            },
            3,
        ),
        (
            {
                "proc/self/cgroup": "5:memory:/job\n4:cpu,cpuacct:/job",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            1,
        ),
        ({}, 1024),
    ],
)
def test_cgroup_quota(files, cpus, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert _runtime._cpu_quota(tmp_path) == cpus


def test_a_thread_with_the_smallest_stack():
    code = """
import contextlib, threading, numpy as np, ascan
with contextlib.suppress(ValueError):
    threading.stack_size(32768)
def work(x):
    print(ascan.add(x, x)[-1], ascan.cumsum(x)[-1], ascan.sum(x))
threading.Thread(target=work, args=[np.ones(16)]).start()
"""
    assert run_python(code).split() == ["2.0", "16.0", "16.0"]
