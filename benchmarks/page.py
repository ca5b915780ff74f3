"""Makes the tables of docs/performance.md, and docs/speed.svg, from the data in results/.

On the page, a table follows a line such as `<!-- run.core -->`, which names its script and itself.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chart

RESULTS = Path(__file__).parent / "results"
PAGE, CHART = (RESULTS.parents[1] / "docs" / name for name in ("performance.md", "speed.svg"))
PLACE = re.compile(r"^<!-- (\w+\.[\w.]+) -->\n(?:\|.*\n)*(?:\n<sub>.*\n)?", re.MULTILINE)
# The chart's bars: a table, a row of it, and a label.
BARS = [
    ("run.core", "`cumsum` float32 (8192, 4096), axis 0", "cumsum down columns"),
    ("run.core", "`cumsum` float32 2^25", "cumsum, float32"),
    ("run.core", "`cumsum` float64 2^25", "cumsum, float64"),
    ("run.core", "`cumsum` int64 2^25", "cumsum, int64"),
    ("run.scans", "`cummax` float32 2^25", "cummax"),
    ("run.steps", "`linrec` float32 2^25", "linear recurrence"),
    ("run.arithmetic", "`sum` float32 2^25", "sum"),
    ("groups.races", "`cumsum`, 500 small integer keys", "cumsum by 500 keys"),
    ("windows.races", "`rolling_std` 20, line", "moving deviation"),
    ("windows.races", "`rolling_mean` 20, line", "moving mean"),
    ("windows.races", "`ewm_mean`, line", "exponential mean"),
    ("windows.races", "`rolling_mean` 20, 4000 values", "moving mean of only 4000 values"),
]


def read(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {"rows": []}


def write(name: str, columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> None:
    head, *lines = (json.dumps(one, ensure_ascii=False) for one in (columns, *rows))
    body = ",\n".join(lines)
    (RESULTS / f"{name}.json").write_text(f'{{"columns": {head}, "rows": [\n{body}\n]}}\n', "utf-8")


def cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.{(cell < 10) + (cell < 100)}f}"
    return "" if cell is None else str(cell)


def line(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def table_text(name: str) -> str:
    data = read(name)
    rows = [row["cells"] for row in data["rows"]]
    if not rows:
        return f"<!-- {name} -->\n"
    rule = ["---" if str in map(type, column) else "--:" for column in zip(*rows, strict=True)]
    lines = [line(data["columns"]), f"|{'|'.join(rule)}|"]
    lines += [line([*map(cell_text, cells)]) for cells in rows]
    usual, *others = dict.fromkeys(row["machine"] for row in data["rows"])
    note = f"`{name.replace('.', '.py ')}` on {usual}."
    for other in others:
        labels = [row["cells"][0] for row in data["rows"] if row["machine"] == other]
        note += f" On {other}: {'; '.join(labels)}."
    return "\n".join([f"<!-- {name} -->", *lines, "", f"<sub>{note}</sub>\n"])


def page_text() -> str:
    return PLACE.sub(lambda place: table_text(place[1]), PAGE.read_text("utf-8"))


def chart_text() -> str:
    bars = []
    for name, first, label in BARS:
        [cells] = (row["cells"] for row in read(name)["rows"] if row["cells"][0] == first)
        bars.append((cells[3], label, cells[2]))
    return chart.draw(bars)


def rebuild() -> None:
    PAGE.write_text(page_text(), "utf-8")
    CHART.write_text(chart_text(), "utf-8")


if __name__ == "__main__":
    rebuild()
