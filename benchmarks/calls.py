"""What a small call costs: each on 16 float64 values, beside `np.cumsum` of the same array."""

import numpy as np
from timing import best_times

import ascan


def main() -> None:
    x = np.random.default_rng(0).random(16)
    flags, bounds, stream = x < 0.2, np.array([0, 5, 16]), ascan.Stream(ascan.cumsum)
    rows = {
        "`cumsum`": (1.2, lambda: ascan.cumsum(x)),
        "with `exclusive=1`": (0.7, lambda: ascan.cumsum(x, exclusive=1)),
        "with `dtype`": (0.7, lambda: ascan.cumsum(x, dtype=np.float32)),
        "with `initial`": (0.7, lambda: ascan.cumsum(x, initial=1.0)),
        "with `reset`": (0.7, lambda: ascan.cumsum(x, reset=flags)),
        "with `offsets`": (0.7, lambda: ascan.cumsum(x, offsets=bounds)),
        "`linrec`": (0.7, lambda: ascan.linrec(0.5, x)),
        "`multiply` by a Python float": (0.7, lambda: ascan.multiply(x, 2.0)),
        "`Stream.push`": (0.5, lambda: stream.push(x)),
    }
    calls = {name: call for name, (_, call) in rows.items()}
    best = best_times({"numpy": lambda: np.cumsum(x), **calls}, rounds=12)
    print("| small calls | microseconds | \N{MULTIPLICATION SIGN} peer (target) |\n|---|--:|--:|")
    for name, (target, _) in rows.items():
        print(f"| {name} | {best[name] * 1e6:.2f} | {best['numpy'] / best[name]:.2f} ({target}) |")


if __name__ == "__main__":
    main()
