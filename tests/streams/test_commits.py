"""A push either commits or leaves the stream as it was, whatever happens around it."""

import pickle
import signal
import sys
import threading
import warnings
from contextlib import contextmanager

import numpy as np
import pytest
from support import run_python

import ascan
from ascan import Stream

SCANS = [(ascan.cumsum, {}), (ascan.rolling_sum, {"window": 10**6, "min_periods": 1})]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's timers and limits")


@contextmanager
def handling(handler):
    """The timer counts the CPU's time, since the tests' own timeout has the other."""
    before = signal.signal(signal.SIGPROF, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@on_linux
@pytest.mark.parametrize(("scan", "options"), SCANS)
@pytest.mark.parametrize("rows", [1, 50_000])
def test_an_interrupted_push_is_not_applied(scan, options, rows):
    """An interrupt that surfaces in the test's own frame has come after the push returned."""

    def interrupt(_, frame):
        while frame and frame.f_code is not Stream.push.__code__:
            frame = frame.f_back
        if frame:
            raise KeyboardInterrupt

    stream, x, keys = Stream(scan, **options), np.ones(rows), np.arange(rows)
    stream.push(x, by=keys)
    returned, interrupted = 1, 0
    with handling(interrupt):
        signal.setitimer(signal.ITIMER_PROF, 0.001, 0.007)
        while interrupted < 15:
            try:
                stream.push(x, by=keys)
                returned += 1
            except KeyboardInterrupt:
                interrupted += 1
    assert (stream.peek(keys) == returned).all()


@pytest.mark.parametrize("scan", [ascan.cumsum, ascan.rolling_sum])
def test_code_that_runs_within_a_push_reads_the_stream_as_it_was(scan):
    stream = Stream(scan, **({"window": 3, "min_periods": 1} if scan is ascan.rolling_sum else {}))
    stream.push([1e308], by=["old"])
    before, seen = pickle.dumps(stream), []
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_: seen.append((stream.carry, pickle.dumps(stream)))
        stream.push([1e308, 1.0], by=["old", "new"])
    assert seen == [({"old": 1e308}, before)]
    assert stream.carry == {"old": np.inf, "new": 1}


@on_linux
@pytest.mark.unsanitized
@pytest.mark.parametrize("arguments", ["ascan.cumvar", "ascan.rolling_sum, window=4"])
def test_a_push_that_runs_out_of_memory_is_not_applied(arguments):
    code = f"""
import pickle, resource, numpy as np, ascan
ascan.set_num_threads(1)
stream, x, keys = ascan.Stream({arguments}), np.ones(200_000), np.arange(200_000)
stream.push(x[:100], by=keys[:100])
before, failures = pickle.dumps(stream), 0
_, hard = resource.getrlimit(resource.RLIMIT_AS)
while True:
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + failures * 2**20, hard))
    try:
        stream.push(x, by=keys)
        break
    except MemoryError:
        failures += 1
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
    assert pickle.dumps(stream) == before
print(failures > 3, len(stream.carry))
"""
    assert run_python(code).split() == ["True", "200000"]


@on_linux
def test_a_child_that_was_forked_during_a_push_refuses_the_stream():
    code = """
import os, pickle, threading, warnings, ascan
stream, idle = ascan.Stream(ascan.cumsum), ascan.Stream(ascan.cumsum)
inside, done = threading.Event(), threading.Event()

class Slow:
    def __array__(self, dtype=None, copy=None):
        inside.set(), done.wait()
        return ascan.cumsum([1.0])

thread = threading.Thread(target=stream.push, args=[Slow()])
thread.start(), inside.wait()
warnings.simplefilter("ignore")
if not os.fork():
    for use in (lambda: stream.push(1.0), lambda: pickle.dumps(stream)):
        try:
            use()
        except RuntimeError as error:
            print("forked" in str(error), flush=True)
    print(idle.push(2.0)[0], flush=True)
    os._exit(0)
os.wait(), done.set(), thread.join()
print(stream.push(1.0)[0])
"""
    assert run_python(code).split() == ["True", "True", "2.0", "2.0"]


@pytest.mark.parametrize("is_stream", [False, True])
def test_times_that_another_thread_changes_cannot_crash_a_call(is_stream):
    x, times, done = np.ones(20_000), np.arange(20_000.0), threading.Event()
    signalling, good = np.array(0x7FF0_0000_0000_0001).view(float), times.copy()

    def scribble():
        while not done.is_set():
            for value in (signalling, -np.inf, -1e300):
                times[5000::7] = value
                times[:] = good

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        for _ in range(60):
            try:
                if is_stream:
                    result = Stream(ascan.rolling_var, window=50.0).push(x, times=times)
                else:
                    result = ascan.rolling_var(x, 50.0, times=times)
                assert not np.nan_to_num(result).any()
            except ValueError as error:
                assert "times" in str(error)
    finally:
        done.set(), thread.join()
