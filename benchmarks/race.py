"""Races two builds on a script's table, in fresh processes that take turns.

python benchmarks/race.py OLD NEW run.py long --only float64

A build is a folder that holds the package, such as a checkout's python/.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import page
from tables import machine, stored

Times = dict[tuple[str, str], float]


def measure(build: Path, script: str, arguments: list[str]) -> Times:
    path = os.pathsep.join(filter(None, [str(build), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, str(Path(__file__).parent / script), *arguments, "--times"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True)
    cells = [json.loads(text) for text in output.splitlines() if text.startswith("[")]
    return {(row, column): time for row, column, time in cells}


def build_folder(text: str) -> Path:
    """Python would otherwise fall back on the installed package, and race it with itself."""
    if not any(Path(text, "ascan").glob("_core*.so")):
        raise argparse.ArgumentTypeError(f"{text} holds no built package")
    return Path(text).resolve()


def save(name: str, speedups: Times) -> None:
    """Rows that were not raced keep their saved figures."""
    columns = list(dict.fromkeys(column for _, column in speedups))
    rows = {row["cells"][0]: row for row in page.read(name)["rows"]}
    for label, _ in speedups:
        cells = [stored(speedups.get((label, column))) for column in columns]
        rows[label] = {"cells": [label, *cells], "machine": machine()}
    page.write(name, ["Speed-up", *columns], list(rows.values()))
    page.rebuild()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=3, help="for each build; the best counts")
    parser.add_argument("--save", action="store_true", help="rewrite the data and the page")
    parser.add_argument("builds", type=build_folder, nargs=2)
    parser.add_argument("script")
    parser.add_argument("table")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's other ones")
    options = parser.parse_args()
    arguments = [options.table, *options.arguments]
    turns = [
        [measure(build, options.script, arguments) for build in options.builds]
        for _ in range(options.processes)
    ]
    print("| | | Old | New | Speed-up |\n|---|---|--:|--:|--:|")
    speedups = {}
    for cell in turns[0][0]:
        old, new = (min(times[cell] for times in build) for build in zip(*turns, strict=True))
        speedups[cell] = old / new
        print(page.line([*cell, *map(page.cell_text, (old, new, old / new))]))
    if options.save:
        save(f"race.{Path(options.script).stem}.{options.table}", speedups)


if __name__ == "__main__":
    main()
