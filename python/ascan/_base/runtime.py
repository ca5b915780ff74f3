"""Threads and instruction sets."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import _core
from .._version import __version__


def set_num_threads(n: int | None) -> None:
    """Use `n` threads, from 1 to 1024, in the whole process. `None` restores the default.

    Results do not depend on it. It holds on a crowded machine too. But threads that share one line
    wait for each other, so no more of those run than there are CPUs.

    >>> ascan.set_num_threads(3)
    >>> ascan.get_num_threads()
    3
    >>> ascan.set_num_threads(None)
    """
    count = 0 if n is None else _core.as_index(n, "n")
    if n is not None and not 1 <= count <= _core.MAX_THREADS:
        raise ValueError(f"n must be from 1 to {_core.MAX_THREADS} threads, or None; got {count}")
    _core.set_threads(count)


def get_num_threads() -> int:
    """The number of threads that a large call would use.

    By default that is OpenMP's count, capped by the CPUs that this process may use.

    >>> ascan.get_num_threads() >= 1
    True
    """
    return _core.get_threads()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keeps this thread's calls on it, for when a scheduler already has a task on every core."""
    before = _core.set_alone(True)
    try:
        yield
    finally:
        _core.set_alone(before)


def info() -> dict[str, Any]:
    """Describe this build, and how it runs here.

    `isa` is the instruction set in use, and `isas` are those that this CPU can run. `threads` is
    `get_num_threads()`, and `openmp` says whether the build has OpenMP.

    >>> list(ascan.info())
    ['version', 'isa', 'isas', 'threads', 'openmp']
    """
    return {
        "version": __version__,
        "isa": _core.get_isa(),
        "isas": _core.isas(),
        "threads": get_num_threads(),
        "openmp": _core.OPENMP,
    }


def _words(*files: Path) -> list[bytes]:
    try:
        return [word for file in files for word in file.read_bytes().split()]
    except OSError:
        return []


def _lines(file: Path) -> list[str]:
    """Decoded as paths are, since a cgroup's name may have spaces and any other bytes."""
    try:
        return [os.fsdecode(line) for line in file.read_bytes().split(b"\n") if line]
    except OSError:
        return []


def _cpu_quota(root: Path = Path("/")) -> int:
    """The tightest CPU quota of this process's cgroups and their ancestors, rounded up."""
    cpus = _core.MAX_THREADS
    for membership in _lines(root / "proc/self/cgroup"):
        controllers, _, name = membership.partition(":")[2].partition(":")
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            limit = _words(folder / "cpu.max") or _words(
                folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"
            )
            if limit and limit[0].isdigit():
                cpus = min(cpus, math.ceil(int(limit[0]) / int(limit[1])))
    return cpus


def _choose_isa() -> str:
    supported = _core.isas()
    wanted = os.environ.get("ASCAN_ISA") or supported[-1]
    if wanted not in supported:
        raise ImportError(
            f"ASCAN_ISA={wanted!r} is not an instruction set that this CPU supports; "
            f"it can run {', '.join(supported)}"
        )
    return wanted


_core.set_isa(_choose_isa())
_core.set_cpu_quota(_cpu_quota())
