"""The declared versions are those that are checked and tested."""

import re
from pathlib import Path

import pytest
from support import python

from ascan._base.versions import OLDEST, require

ROOT = Path(__file__).parents[2]


def test_the_three_lists_agree():
    project = (ROOT / "pyproject.toml").read_text().split("[project]")[1].split("[tool.")[0]
    declared = dict(re.findall(r'"(\w+)(?:\[\w+\])?>=([\d.]+)"', project))
    tested = (ROOT / "requirements/oldest.txt").read_text()
    # dev.txt has the oldest PyTorch, and the installer checks what ascan always depends on.
    assert f"torch=={declared['torch']}" in (ROOT / "requirements/dev.txt").read_text()
    pins = dict(re.findall(r"^(\w+)(?:\[\w+\])?==(.*)", tested, re.MULTILINE))
    assert pins == {name: one for name, one in declared.items() if name != "torch"}
    assert {n: one for n, one in declared.items() if n not in ("numpy", "ml_dtypes")} == OLDEST


@pytest.mark.parametrize(
    ("version", "is_enough"),
    {"2.2.1": False, "1.15.3": False, "2.2.2": True, "2.10.0": True, "3.0.0rc1+g7": True}.items(),
)
def test_versions_are_compared_as_numbers(monkeypatch, version, is_enough):
    monkeypatch.setattr("pandas.__version__", version)
    monkeypatch.setitem(OLDEST, "pandas", "2.2.2")
    if is_enough:
        require("pandas")
    else:
        with pytest.raises(ImportError, match=f"pandas 2.2.2 or later, but {version} is"):
            require("pandas")


CONTAINERS = {
    "dask": "import dask.array; x = dask.array.ones(3)",
    "pandas": "x = pandas.Series([1])",
    "polars": "x = polars.Series([1])",
    "pyarrow": "x = pyarrow.array([1])",
    "torch": "x = torch.ones(3)",
    "xarray": "x = xarray.DataArray([1])",
}


@pytest.mark.parametrize("library", CONTAINERS)
def test_an_older_library_is_refused_by_name(library):
    setup = f"import ascan, {library}; {CONTAINERS[library]}; {library}.__version__ = '0.1'"
    error = python("-c", f"{setup}; ascan.cumsum(x)").stderr.splitlines()[-1]
    assert error.startswith(f"ImportError: ascan needs {library} {OLDEST[library]} or later")
