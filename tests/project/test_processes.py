"""No hang, and the same bits, whatever else the process does with threads."""

import ctypes
import os
import platform
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same_bits, run_python, running_on

import ascan
from ascan._base import runtime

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

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or Linux's limits")


@pytest.fixture(scope="module")
def expected():
    return run_python(PRELUDE + "print(digest(1))").strip()


def assert_prints_digests(code, expected, **environment):
    printed = run_python(PRELUDE + code, **environment).split()
    assert printed == [expected] * code.count("print(")


def test_a_forked_child_and_its_parent_after_a_team(expected):
    code = (
        "digest(); in_child(lambda: (digest(), in_child(lambda: print(digest())))); print(digest())"
    )
    assert_prints_digests(code, expected)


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


HIDDEN_FLAGS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
FILE *fopen(const char *path, const char *mode) {
    static char stat[] = "1 (python) R 0 0 0 0 0 0 0";
    if (!strcmp(path, "/proc/self/stat"))
        return fmemopen(stat, sizeof stat, mode);
    return ((FILE *(*)(const char *, const char *))dlsym(RTLD_NEXT, "fopen"))(path, mode);
}
FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
"""


@on_linux
def test_a_fork_in_a_sandbox_that_hides_it(expected, tmp_path):
    shim = str(tmp_path / "shim.so")
    command = ["cc", "-shared", "-fPIC", "-o", shim, "-x", "c", "-", "-ldl"]
    subprocess.run(command, input=HIDDEN_FLAGS, text=True, check=True)
    code = "torch_team(); in_child(lambda: print(digest()))"
    assert_prints_digests(code, expected, LD_PRELOAD=shim)


@on_linux
@pytest.mark.parametrize(
    ("before", "spare", "environment"),
    [
        ("", 4, {}),
        ("", 20, {}),
        ("", 200, {"OMP_STACKSIZE": "1G"}),
        ("scan(2)", 4, {}),
        ("scan(8); os.waitpid(os.fork() or os._exit(0), 0)", 4, {}),
    ],
    ids=["no room", "room for some", "large stacks", "a larger team", "a dismissed team"],
)
def test_a_thread_that_cannot_start(before, spare, environment):
    code = f"""
import os, resource, ascan, numpy as np
x, y = np.ones((2, 2**20))
def scan(threads):
    ascan.set_num_threads(threads)
    return ascan.cumsum(x, out=y)[-1] + ascan.sum(x)
{before}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + {spare} * 2**20,) * 2)
print(scan(8), scan(8))
"""
    assert run_python(code, **environment).split() == ["2097152.0"] * 2


@on_linux
@pytest.mark.skipif(ascan.get_num_threads() < 2, reason="needs two CPUs")
def test_a_team_that_is_kept_waiting_is_given_up_for_a_while():
    code = """
import os, subprocess, sys, time, numpy as np, ascan
from ascan._ops.kernel import Frame, Kernel
from ascan._ops.registry import OPERATIONS
x = np.ones(2**18)
def team():
    return Kernel(OPERATIONS["cumsum"]).explain([x], Frame())[1]["team"]
def comes_to(is_wanted):
    deadline = time.monotonic() + 60
    while not is_wanted(team()):
        assert time.monotonic() < deadline

assert team() > 1
# The other members get one CPU, at the lowest priority, beside a process that never rests.
cpu = [max(os.sched_getaffinity(0))]
with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as neighbour:
    try:
        os.sched_setaffinity(neighbour.pid, cpu)
        for thread in set(map(int, os.listdir("/proc/self/task"))) - {os.getpid()}:
            os.sched_setaffinity(thread, cpu)
            os.setpriority(os.PRIO_PROCESS, thread, 19)
        comes_to(lambda size: size == 1)
    finally:
        neighbour.kill()
ascan.set_num_threads(2)
assert team() == 2
ascan.set_num_threads(None)
comes_to(lambda size: size > 1)
"""
    run_python(code)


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
        with runtime.single_threaded():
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
        *(
            ({"proc/self/cgroup": f"0::/{name}", f"sys/fs/cgroup/{name}/cpu.max": "300 100"}, 3)
            for name in ("caf\udce9", "caf\xe9", "a b", "a\rb\x85:c")
        ),
        ({}, 1024),
    ],
)
def test_cgroup_quota(files, cpus, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(os.fsencode(text + "\n"))
    assert runtime._cpu_quota(tmp_path) == cpus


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
