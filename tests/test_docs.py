"""The examples in the docs and the docstrings run."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import ascan

ROOT = Path(__file__).parent.parent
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    names = {}
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(text, str(page), "exec"), names)
        else:
            run_transcript(text, page.name, names)


@pytest.mark.parametrize(
    "name",
    sorted(
        set(ascan.__all__)
        - {"__version__", "bfloat16", "info", "get_num_threads", "set_num_threads"}
    ),
)
def test_docstring(name):
    run_transcript(getattr(ascan, name).__doc__, name, {"ascan": ascan, "np": np})


def test_notebook():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=200).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
