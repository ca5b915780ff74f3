"""Draws bars of speed-ups as SVG."""

from collections.abc import Sequence

WIDTH, LABELS, PITCH, TOP = 760, 250, 30, 40


def draw(bars: Sequence[tuple[float, str, str]]) -> str:
    """Each bar is a speed-up, a label and a peer."""
    bottom = TOP + PITCH * len(bars)
    unit = (WIDTH - LABELS - 140) / max(bars)[0]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="14">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABELS}" y="24" font-size="16">'
        "ascan's speed over the fastest other library</text>",
    ]
    for number, (speedup, label, peer) in enumerate(sorted(bars, reverse=True)):
        y = TOP + PITCH * number
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 20}" text-anchor="end">{label}</text>',
            f'<rect x="{LABELS}" y="{y + 3}" width="{speedup * unit:.0f}" height="{PITCH - 6}" '
            f'fill="{"#3b6ea5" if speedup >= 1 else "#b0b0b0"}"/>',
            f'<text x="{LABELS + max(speedup, 1) * unit + 6:.0f}" y="{y + 20}">'
            f"{speedup:.1f}\N{MULTIPLICATION SIGN} {peer}</text>",
        ]
    even = f"{LABELS + unit:.0f}"
    parts += [
        f'<path d="M{even} {TOP}V{bottom + 4}" stroke="black"/>',
        f'<text x="{even}" y="{bottom + 20}" text-anchor="middle">as fast as the peer</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
