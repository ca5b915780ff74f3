"""The examples in the docs and the docstrings run, and the manual builds."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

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


def build_site(config, site):
    command = [sys.executable, "-m", "mkdocs", "build", "-f", config, "-d", site]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_the_site_has_each_function_and_the_notebooks_plots(tmp_path):
    outcome = build_site(ROOT / "mkdocs.yml", tmp_path)
    assert outcome.returncode == 0, outcome.stderr
    assert sorted(page.stem for page in tmp_path.glob("functions/*.html")) == CALLABLES
    assert "as a CSR" in (tmp_path / "functions/rolling_median.html").read_text("utf-8")
    assert len(list(tmp_path.glob("tour/*.png"))) == 7


def test_a_broken_link_or_anchor_fails_the_build(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/index.md").write_text("# Top\n[a](gone.md) [b](index.md#gone) [c](#top)")
    config = tmp_path / "mkdocs.yml"
    config.write_text(
        f"INHERIT: {ROOT / 'mkdocs.yml'}\nhooks: []\nplugins: []\nwatch: []\nnav: [index.md]"
    )
    outcome = build_site(config, tmp_path / "site")
    assert outcome.returncode != 0
    assert re.findall(r"WARNING.* link '(.*?)'", outcome.stderr) == ["gone.md", "index.md#gone"]
