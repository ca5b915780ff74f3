"""The build's choices for platforms that are not at hand."""

import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import setuptools

ROOT = Path(__file__).parents[2]


@pytest.fixture
def build(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(setuptools, "setup", lambda **_: None)
    return runpy.run_path("setup.py")


@pytest.mark.parametrize(
    ("names", "avx2"),
    [
        (["arm64"], None),
        (["x86_64"], ["-mavx2", "-mf16c"]),
        (["arm64", "x86_64"], ["-Xarch_x86_64", "-mavx2", "-Xarch_x86_64", "-mf16c"]),
    ],
)
def test_the_architectures_of_macos(names, avx2, build, monkeypatch):
    def preprocess(command):
        """As Apple's compiler does."""
        assert command.count("-arch") == 1
        return f"#define __{command[command.index('-arch') + 1]}__ 1".encode()

    monkeypatch.setattr(subprocess, "check_output", preprocess)
    compiler = ["clang", *(word for name in names for word in ("-arch", name)), "-O2"]
    assert build["instruction_sets"](compiler).get("avx2") == avx2


@pytest.mark.parametrize(
    ("compiler", "gcc"), [("msvc", sys.executable), ("mingw32", "no-such-gcc")]
)
def test_windows_without_mingw_is_told_what_to_install(compiler, gcc, build, monkeypatch):
    command = build["BuildCore"](setuptools.Distribution())
    command.compiler = compiler
    windows = SimpleNamespace(name="nt", environ={"CC": Path(gcc).as_posix()})
    monkeypatch.setitem(command.run.__globals__, "os", windows)
    with pytest.raises(setuptools.errors.PlatformError, match="mingw-w64-ucrt-x86_64-gcc"):
        command.run()


def test_the_core_avoids_what_older_platforms_get_wrong():
    """Python 3.12's return macros take no reference, and macOS 10.14 lacks the allocator.

    On Windows a `long` is too short for a stride.
    """
    for path in (ROOT / "csrc").rglob("*.[ch]"):
        assert not re.search(r"Py_RETURN_|aligned_alloc\(|\blabs\(", path.read_text()), path
