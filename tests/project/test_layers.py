"""The rules of docs/architecture.md: layers point down, and no engine knows an operation."""

import ast
import graphlib
import re
from pathlib import Path

import pytest
from support import OPERATIONS

ROOT = Path(__file__).parents[2]
CSRC, PACKAGE = ROOT / "csrc", ROOT / "python/ascan"
# Lowest first.
C_LAYERS = ["base", "array", "parallel", "keys", "scan", "scan/tree", "scan/step", "scan/window"]
C_LAYERS += ["scan/lag", "reduce", "broadcast", "ops", "python"]
LAYERS = ["_version", "_core", "_base", "_ops", "_inputs", "_state", "_arrays", "_adapters"]
LAYERS += ["_stream", "_api", "__init__", "polars", "torch", "__main__"]


def test_includes_point_down():
    files = {}
    for path in CSRC.rglob("*.[ch]"):
        name = path.relative_to(CSRC).as_posix()
        included = re.findall(r'#include "(.*)"', path.read_text())
        for header in included:
            layers = [
                C_LAYERS.index(one.rpartition("/")[0].removesuffix("/state"))
                for one in (header, name)
            ]
            assert layers[0] <= layers[1], f"{name} includes {header}"
        # A header and its source are one unit, so that calls in a circle show too.
        unit = name.partition(".")[0]
        files.setdefault(unit, set()).update({one.partition(".")[0] for one in included} - {unit})
    assert len(files) > 50
    graphlib.TopologicalSorter(files).prepare()


def imports_of(module, source):
    """The modules that it imports anywhere, each as a tuple of names within the package."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            paths = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = ["ascan", *module[: -node.level]] if node.level else []
            base += node.module.split(".") if node.module else []
            paths = [[*base, alias.name] for alias in node.names]
        else:
            continue
        yield from (as_module(path[1:]) for path in paths if path[0] == "ascan")


def as_module(path):
    place = PACKAGE.joinpath(*path)
    if place.is_dir():
        return (*path, "__init__")
    is_module = place.with_suffix(".py").exists() or place.with_suffix(".pyi").exists()
    return tuple(path) if is_module else as_module(path[:-1])


def upward_imports(module, source):
    own = LAYERS.index(module[0])
    return [one for one in imports_of(module, source) if LAYERS.index(one[0]) > own]


def test_imports_point_down():
    sources = {
        path.relative_to(PACKAGE).with_suffix("").parts: path.read_text()
        for path in PACKAGE.rglob("*.py")
    }
    assert len(sources) > 40
    for module, source in sources.items():
        assert not upward_imports(module, source), module
    graph = {module: set(imports_of(module, source)) for module, source in sources.items()}
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    "source",
    [
        "from .._api.scans import cumsum",
        "from .. import _arrays",
        "from .. import cumsum",
        "import ascan",
        "import ascan._stream.saved",
        "def later():\n    from ascan._adapters import dispatch",
    ],
)
def test_an_import_that_points_up_is_found(source):
    assert upward_imports(("_inputs", "keys"), source)


def test_no_engine_or_binding_names_an_operation():
    # "shift" is a common word too, so only the text counts.
    names = re.compile(rf"\b({'|'.join(OPERATIONS.keys() - {'shift'})})\b|\"shift\"")
    for path in CSRC.rglob("*.[ch]"):
        assert path.parent.name == "ops" or not names.search(path.read_text()), path
