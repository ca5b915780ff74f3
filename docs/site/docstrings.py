"""Gives mkdocstrings the docstrings that `help()` shows, which are completed at import."""

import inspect
import re
from typing import Any

import griffe

import ascan


class LiveDocstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for name in ascan.__all__:
            if name not in ("__version__", "bfloat16"):
                refresh(pkg[name].final_target, getattr(ascan, name))


def refresh(declared: griffe.Object, live: Any) -> None:
    text = inspect.getdoc(live) or ""
    if "\nExamples\n" not in text:
        text = re.sub("^>>>", "Examples\n--------\n>>>", text, count=1, flags=re.MULTILINE)
    declared.docstring.value = text
    if declared.is_function:
        # Most are `Any`, since a function takes every container.
        for parameter in declared.parameters:
            parameter.annotation = None
    for name, member in declared.members.items():
        if member.docstring and not name.startswith("_"):
            refresh(member, getattr(live, name))
