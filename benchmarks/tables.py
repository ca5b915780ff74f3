"""The one way in which a script gives its figures: as Markdown, and on request as saved data.

A row is its first cell, and a function that measures the others.
"""

import argparse
import json
import platform
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import page

import ascan

TIMES = "\N{MULTIPLICATION SIGN}"
PROPER_NAMES = {name.lower(): name for name in ("NumPy", "JAX", "Polars", "SciPy")}
PROPER_NAMES["torch"] = "PyTorch"

Row = tuple[str, Callable[[], Sequence[Any]]]


class Time(float):
    """One of ascan's own times, in any unit. `race.py` compares these."""


class Aimed(NamedTuple):
    """A figure, printed beside its target."""

    value: float
    target: float | None


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Callable[[], Iterable[Row]]


def machine() -> str:
    listing = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"(.*?)\s*: (.*)", listing.read_text() if listing.exists() else ""))
    cpu = facts.get("model name", platform.machine())
    family = f" (family {facts['cpu family']})" if "cpu family" in facts else ""
    return f"{cpu}{family}, {ascan.info()['isa']}, {ascan.get_num_threads()} threads"


def shown(cell: Any) -> str:
    if isinstance(cell, Aimed):
        return shown(cell.value) + (f" ({cell.target})" if cell.target else "")
    return page.cell_text(cell)


def stored(cell: Any) -> Any:
    value = cell.value if isinstance(cell, Aimed) else cell
    return float(f"{value:.5g}") if isinstance(value, float) else PROPER_NAMES.get(value, value)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="the rows whose first cell contains this")
    parser.add_argument("--save", action="store_true", help="rewrite the data, page and chart")
    parser.add_argument("--times", action="store_true", help="print only ascan's times, as JSON")


def report(name: str, table: Table, options: argparse.Namespace) -> None:
    """Measures and prints the rows. Those that `--only` leaves out keep their saved figures."""
    name = f"{Path(sys.argv[0]).stem}.{name}"
    old = {row["cells"][0]: row for row in page.read(name)["rows"]}
    rows, began = [], time.monotonic()
    if not options.times:
        print(f"\n{page.line(table.columns)}\n{page.line(['---'] * len(table.columns))}")
    for label, measure in table.rows():
        if options.only not in label:
            rows += [old[label]] if label in old else []
            continue
        cells = [label, *measure()]
        rows.append({"cells": [*map(stored, cells)], "machine": machine()})
        if options.times:
            for column, cell in zip(table.columns, cells, strict=True):
                if isinstance(cell, Time):
                    print(json.dumps([label, column, cell]))
        else:
            print(page.line([*map(shown, cells)]), flush=True)
    if not options.times:
        print(f"\n{name} took {time.monotonic() - began:.0f} s on {machine()}.")
    if options.save:
        page.write(name, table.columns, rows)
        page.rebuild()


def main(**tables: Table) -> None:
    """The command line of a script."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    add_options(parser)
    options = parser.parse_args()
    for name in options.tables:
        report(name, tables[name], options)
