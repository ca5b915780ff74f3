"""Draws the tables of docs/performance.md into docs/speed.svg."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
ROW = re.compile(r"^\| (.+?) \| [\d.]+ \| (\w+) \| ([\d.]+) \(([\d.]+)\)", re.MULTILINE)

names, peers, speedups, targets = zip(
    *ROW.findall((DOCS / "performance.md").read_text()), strict=True
)
places = range(len(names))
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 8})
figure, axes = plt.subplots(figsize=(8, 0.19 * len(names)), layout="constrained")
axes.barh(places, [float(s) - 1 for s in speedups], left=1, color="#4878a8", label="measured")
axes.plot([float(t) for t in targets], places, "|", color="black", label="target")
axes.set_yticks(places, [f"{name} ({peer})" for name, peer in zip(names, peers, strict=True)])
axes.set(xscale="log", xlabel="times as fast as the fastest peer", ylim=(len(names), -1))
axes.set_xticks([0.5, 1, 2, 4, 8, 16], ["0.5", "1", "2", "4", "8", "16"])
axes.minorticks_off()
axes.legend(loc="lower right")
figure.savefig(DOCS / "speed.svg", metadata={"Date": None})
