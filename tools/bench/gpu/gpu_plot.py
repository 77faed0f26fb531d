"""Draws Kiln's speed over each peer's as SVG, from the lines of `gpu_bench.py --output`."""

import argparse
import sys
from html import escape
from itertools import cycle
from math import ceil, floor, log2

from gpu_records import KILN, Measurement, Results

COLORS = ["#0072b2", "#d55e00", "#009e73"]
WIDTH, LEFT, RIGHT, TOP, ROW = 800, 250, 770, 64, 17


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}">{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, color: str) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{color}"/>'


def dot(x: float, y: float, color: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{color}"/>'


def plot(results: Results) -> str:
    rows = {
        product: {peer: log2(x) for peer in results.peers if (x := results.speedup(product, peer))}
        for product in results.products
    }
    rows = {product: powers for product, powers in rows.items() if powers}
    if not rows:
        sys.exit("gpu_plot.py: no case was measured for both Kiln and a peer")
    everything = [power for powers in rows.values() for power in powers.values()]
    low, high = floor(min(-1, *everything)), ceil(max(1, *everything))
    bottom = TOP + ROW * len(rows)

    def place(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - low) / (high - low)

    device = results.get(KILN, next(iter(rows))).device
    colors = dict(zip(results.peers, cycle(COLORS)))
    parts = [
        text(10, 14, f"Kiln's speed over each peer's on {device}; right of 1x, Kiln is faster")
    ]
    for index, (peer, color) in enumerate(colors.items()):
        parts += [dot(LEFT + 100 * index, 38, color), text(LEFT + 100 * index + 10, 38, peer)]
    for tick in range(low, high + 1):
        parts.append(line(place(tick), TOP - 10, place(tick), bottom, "#ccc" if tick else "#000"))
        parts.append(text(place(tick), bottom + 10, f"{2.0**tick:g}x", "middle"))
    for index, (product, powers) in enumerate(rows.items()):
        y = TOP + ROW * index
        parts += [text(LEFT - 10, y, product.name, "end"), line(LEFT, y, RIGHT, y, "#eee")]
        parts += [dot(place(power), y, colors[peer]) for peer, power in powers.items()]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26}"'
            ' font-family="sans-serif" font-size="11">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=argparse.FileType())
    lines = parser.parse_args().lines
    print(plot(Results([Measurement.from_json(line) for line in lines])))


if __name__ == "__main__":
    main()
