"""Draws some rows of docs/performance.md into docs/speed.svg."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
# A label for each row, by its first cell.
SHOWN = {
    "`cumsum` float32 (8192, 4096), axis 0": "cumsum down columns",
    "`cummax` float32 2^25": "cummax",
    "`cumsum` float32 2^25": "cumsum, float32",
    "`cumsum`, 500 small integer keys": "cumsum by 500 keys",
    "`cumsum` float64 2^25": "cumsum, float64",
    "`linrec` float32 2^25": "linear recurrence",
    "`rolling_std` 20, line": "moving deviation",
    "`rolling_mean` 20, line": "moving mean",
    "`ewm_mean`, line": "exponential mean",
    "`cumsum` int64 2^25": "cumsum, int64",
    "`sum` float32 2^25": "sum",
    "`rolling_mean` 20, 4000 values": "moving mean of only 4000 values",
}


def read_bars() -> list[tuple[float, str, str]]:
    """The speed-up, the label and the peer of each row that is shown."""
    lines = (DOCS / "performance.md").read_text().splitlines()
    rows = {cells[0]: cells for line in lines if (cells := line.strip("| ").split(" | "))}
    return sorted((float(rows[name][3]), label, rows[name][2]) for name, label in SHOWN.items())


def main() -> None:
    speedups, labels, peers = zip(*read_bars(), strict=True)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure, axes = plt.subplots(figsize=(8, 4.4), layout="constrained")
    bars = axes.barh(labels, speedups, color=["#3b6ea5" if s >= 1 else "#b0b0b0" for s in speedups])
    for bar, speedup, peer in zip(bars, speedups, peers, strict=True):
        text = f"{speedup:.1f}\N{MULTIPLICATION SIGN} {peer}"
        axes.text(max(speedup, 1) + 0.1, bar.get_center()[1], text, va="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xticks([1], ["as fast as the peer"])
    axes.set_xlim(0, 1.3 * max(speedups))
    axes.set_title("ascan's speed over the fastest other library, on two cores", loc="left")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.tick_params(length=0)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
