"""The rules of docs/architecture.md: one record for an operation, and layers that point down."""

import ast
import graphlib
import inspect
import re
import subprocess
from pathlib import Path

import pytest

import ascan
from ascan import _operations
from ascan._operations import OPERATIONS, Carry, Derivative, Gaps, Operation, Unit

ROOT = Path(__file__).parents[2]
CSRC, PACKAGE = ROOT / "csrc", ROOT / "python/ascan"
# Lowest first.
C_LAYERS = ["base", "array", "parallel", "keys", "scan", "scan/tree", "scan/step", "scan/window"]
C_LAYERS += ["reduce", "broadcast", "ops", "python"]


def test_includes_point_down():
    files = {}
    for path in CSRC.rglob("*.[ch]"):
        name = path.relative_to(CSRC).as_posix()
        included = re.findall(r'#include "(.*)"', path.read_text())
        for header in included:
            layers = [C_LAYERS.index(one.rpartition("/")[0]) for one in (header, name)]
            assert layers[0] <= layers[1], f"{name} includes {header}"
        # A header and its source are one unit, so that calls in a circle show too.
        unit = name.partition(".")[0]
        files.setdefault(unit, set()).update({one.partition(".")[0] for one in included} - {unit})
    assert len(files) > 50
    graphlib.TopologicalSorter(files).prepare()


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                places = (base / alias.name, base)
                files = (p / "__init__.py" if p.is_dir() else p.with_suffix(".py") for p in places)
                if alias.name != "_core" and node.module != "_core":
                    yield next(file for file in files if file.exists())


def test_imports_point_down():
    modules = {path: set(imports_of(path)) for path in PACKAGE.rglob("*.py")}
    signatures = {PACKAGE / f"_{name}.py" for name in ("scans", "reductions", "arithmetic")}
    for path, imported in modules.items():
        if path.parent.name == "derivatives":
            imported -= signatures
    assert len(modules) > 40
    graphlib.TopologicalSorter(modules).prepare()


def test_no_engine_or_binding_names_an_operation():
    names = re.compile(rf"\b({'|'.join(OPERATIONS)})\b")
    for path in CSRC.rglob("*.[ch]"):
        assert path.parent.name == "ops" or not names.search(path.read_text()), path


def test_the_table_has_the_options_of_the_signatures():
    for name, operation in OPERATIONS.items():
        assert hasattr(ascan, name) == bool(operation.options)
        if operation.options:
            listed = {operation.record.operand, *operation.record.arguments, *operation.options}
            assert set(inspect.signature(getattr(ascan, name)).parameters) - {"out"} == listed


def test_an_entry_must_give_every_answer():
    with pytest.raises(TypeError, match="missing"):
        Operation("ffill", Derivative.REFUSED)
    for answers in [(None, Carry.STATE), (Derivative.REFUSED, None), (Carry.SUM, Derivative.SUM)]:
        with pytest.raises(TypeError, match="needs a"):
            Operation("ffill", *answers, Gaps.STAY, Unit.KEPT, (), None, None)
    with pytest.raises(ImportError, match="disagree on ffill"):
        _operations._indexed(*(one for one in OPERATIONS.values() if one.name != "ffill"))


@pytest.mark.parametrize(
    ("source", "fitting", "excessive"),
    [
        ("count", "DEFINE_STEP(count, 1", "DEFINE_STEP(count, 7"),
        ("logsumexp", "DEFINE_TREE(log_sum, 2", "DEFINE_TREE(log_sum, 3"),
    ],
)
def test_a_state_too_large_does_not_compile(source, fitting, excessive):
    text = (CSRC / f"ops/{source}.simd.c").read_text().replace(fitting, excessive)
    command = ["cc", f"-I{CSRC}", "-DISA=baseline", "-fsyntax-only", "-x", "c", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode
    assert "is too large" in done.stderr
