"""A bar chart of ratios, as SVG."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from math import ceil, floor, log2

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 200, 60, 56, 16
COLOURS = ("#2b6cb0", "#c05621", "#2f855a")


def bar_chart(title: str, groups: Mapping[str, Mapping[str, float]]) -> str:
    """Bars grow from 1x on a logarithmic axis, so that a loss is as long as the gain that undoes it."""
    powers = [log2(ratio) for ratios in groups.values() for ratio in ratios.values()]
    low, high = floor(min(0, *powers)), ceil(max(1, *powers))
    height = TOP + ROW * (len(powers) + 2 * len(groups))

    def x(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (log2(ratio) - low) / (high - low)

    def text(at: float, y: float, words: str, anchor: str, style: str = "") -> str:
        return f'<text x="{at:.1f}" y="{y}" text-anchor="{anchor}" {style}>{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    parts.append(text(WIDTH / 2, 22, title, "middle", 'font-size="15"'))
    for tick in (2.0**power for power in range(low, high + 1)):
        stroke = "#444" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick):.1f} {TOP}V{height - ROW // 2}" stroke="{stroke}"/>')
        parts.append(text(x(tick), TOP - 6, f"{tick:g}x", "middle"))
    y = TOP
    for number, (group, ratios) in enumerate(groups.items()):
        fill = f'fill="{COLOURS[number % len(COLOURS)]}"'
        y += ROW
        parts.append(text(LEFT - 8, y, group, "end", f'font-weight="bold" {fill}'))
        for name, ratio in sorted(ratios.items(), key=lambda item: -item[1]):
            y += ROW
            start, end = sorted((x(1), x(ratio)))
            parts.append(text(LEFT - 8, y, name, "end"))
            parts.append(f'<rect x="{start:.1f}" y="{y - 10}" width="{end - start:.1f}" height="12" {fill}/>')
            parts.append(text(end + 4, y, f"{ratio:.2f}x", "start"))
        y += ROW
    frame = f'width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
