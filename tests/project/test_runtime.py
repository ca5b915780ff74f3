"""The thread count, the choice of instruction set, and `info`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import threadpoolctl
from support import ISAS, python, run_python

import ascan

PRINT_INFO = "import ascan, json; print(json.dumps(ascan.info()))"
# A build falls back to plain threads by itself. On Linux that must have been asked for.
MAY_LACK_OPENMP = sys.platform != "linux" or os.environ.get("ASCAN_OPENMP") == "0"
needs_openmp = pytest.mark.skipif(
    MAY_LACK_OPENMP and not ascan.info()["openmp"], reason="built without OpenMP"
)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    ascan.set_num_threads(None)


def fresh_info(before="", **variables):
    return json.loads(run_python(before + PRINT_INFO, **variables))


def test_info():
    info = ascan.info()
    assert info.keys() >= {"version", "isa", "isas", "threads", "openmp"}
    assert info["version"] == ascan.__version__
    assert info["threads"] == ascan.get_num_threads() >= 1
    assert {info["isa"], "baseline"} <= set(info["isas"]) <= {"baseline", "avx2", "avx512"}


@needs_openmp
def test_the_threads_are_those_of_openmp():
    assert ascan.info()["openmp"]


def test_bfloat16_is_that_of_ml_dtypes():
    assert np.dtype(ascan.bfloat16) == np.dtype(ml_dtypes.bfloat16)


@needs_openmp
def test_set_num_threads_and_restore_the_default():
    default = ascan.get_num_threads()
    for count in (1, 3, np.int64(7)):
        ascan.set_num_threads(count)
        assert ascan.get_num_threads() == ascan.info()["threads"] == count
    ascan.set_num_threads(None)
    assert ascan.get_num_threads() == default


@needs_openmp
def test_set_num_threads_holds_for_the_whole_process():
    with ThreadPoolExecutor(1) as other:
        other.submit(ascan.set_num_threads, 3).result()
        assert ascan.get_num_threads() == 3
        ascan.set_num_threads(5)
        assert other.submit(ascan.get_num_threads).result() == 5


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (-1, ValueError), (2.0, TypeError), ("2", TypeError)]
)
def test_a_bad_thread_count_changes_nothing(count, error):
    ascan.set_num_threads(1)
    with pytest.raises(error):
        ascan.set_num_threads(count)
    assert ascan.get_num_threads() == 1


def test_threadpoolctl_limits_the_threads():
    default = ascan.get_num_threads()
    with threadpoolctl.threadpool_limits(1, "openmp"):
        assert ascan.get_num_threads() == 1
    assert ascan.get_num_threads() == default


def test_omp_num_threads_limits_the_threads():
    assert fresh_info(OMP_NUM_THREADS="1")["threads"] == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_cpu_affinity_caps_the_threads():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert fresh_info(pin, OMP_NUM_THREADS="8")["threads"] == 1


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs /proc")
@needs_openmp
def test_only_large_inputs_start_threads():
    script = """
import os, ascan, numpy as np
ascan.set_num_threads(2)
before = len(os.listdir("/proc/self/task"))
for n in (10, 2048):
    ascan.cumsum(np.ones((n, n)), 1)
    print(len(os.listdir("/proc/self/task")) - before)
"""
    assert run_python(script).split() == ["0", "1"]


def test_the_best_instruction_set_is_the_default():
    assert fresh_info()["isa"] == next(i for i in ("avx512", "avx2", "baseline") if i in ISAS)


@pytest.mark.parametrize("name", ["baseline", "avx2", "avx512", "mmx"])
def test_ascan_isa_chooses_or_says_what_is_lacking(name):
    if name in ISAS:
        info = fresh_info(ASCAN_ISA=name)
        assert (info["isa"], list(info["isas"])) == (name, list(ISAS))
    else:
        message = python("-c", "import ascan", ASCAN_ISA=name).stderr.splitlines()[-1]
        assert message.startswith("ImportError")
        assert name in message


def test_running_the_module_prints_info_and_a_comparison():
    done = python("-m", "ascan")
    assert (done.returncode, done.stderr) == (0, "")
    for word in (ascan.__version__, "isa", "threads", "cumsum", "numpy", "error"):
        assert word in done.stdout.lower()
