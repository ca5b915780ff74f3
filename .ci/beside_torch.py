"""An installed wheel shares a process with PyTorch. The argument says which is imported first."""

import importlib
import multiprocessing
import os
import sys
from pathlib import Path

importlib.import_module(sys.argv[1])

import torch  # noqa: E402

import ascan  # noqa: E402


def work() -> None:
    x = torch.randint(-99, 99, (2**22,))
    for _ in range(5):
        assert ascan.sum(x) == x.sum()
        assert torch.equal(ascan.cumsum(x, 0), x.cumsum(0))


def in_a_child() -> None:
    assert ascan.cumsum(torch.ones(1).expand(2**22).numpy())[-1] == 2**22


assert Path(ascan.__file__).is_relative_to(os.environ["PYTHONPATH"])
assert ascan.info()["openmp"]
ascan.set_num_threads(2)
torch.set_num_threads(2)
work()
libraries = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
assert any("ascan.libs/libgomp" in name for name in libraries)
# A data loader's workers are forked from a process whose teams have run.
child = multiprocessing.get_context("fork").Process(target=in_a_child)
child.start()
child.join()
assert child.exitcode == 0
work()
