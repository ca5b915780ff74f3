"""The examples in the docs and the docstrings run."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import polars as pl
import pytest

import ascan
import ascan.polars

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(p.read_text())
]


def run_transcript(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    outcome = doctest.DocTestRunner().run(test, clear_globs=False)
    assert outcome.attempted
    assert not outcome.failed
    names.update(test.globs)


def shown_values(text):
    """The statements that call ascan and drop the result, which a comment may then misstate."""
    bare = [ast.unparse(node) for node in ast.parse(text).body if isinstance(node, ast.Expr)]
    return [source for source in bare if source.startswith(("ascan.", "print("))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    names = {}
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            assert not shown_values(text), "only a pycon block has its results checked"
            exec(compile(text, str(page), "exec"), names)
        else:
            run_transcript(text, page.name, names)


CALLABLES = sorted(set(ascan.__all__) - {"__version__", "bfloat16"})


@pytest.mark.parametrize("name", CALLABLES)
def test_docstring(name):
    function = getattr(ascan, name)
    run_transcript(function.__doc__, name, {"ascan": ascan, "np": np})
    assert f"ascan.{name}(" in function.__doc__
    if inspect.isfunction(function):
        for parameter in inspect.signature(function).parameters:
            assert re.search(rf"^{parameter}\n    \S|`{parameter}`", function.__doc__, re.MULTILINE)


@pytest.mark.parametrize("name", ["cumsum", "linrec", "rolling_cov", "ewm_std"])
def test_a_polars_method_explains_only_its_own_parameters(name):
    method = getattr(pl.col("x").ascan, name)
    explained = re.findall(r"^(\w+)\n    \S", method.__doc__, re.MULTILINE)
    assert explained == list(inspect.signature(method).parameters)


def test_the_reference_has_an_example_of_each_function():
    examples = EXAMPLE.findall((ROOT / "docs/reference.md").read_text())
    called = {name for _, text in examples for name in re.findall(r"ascan\.(\w+)\(", text)}
    assert sorted(called) == CALLABLES


def test_notebook():
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
