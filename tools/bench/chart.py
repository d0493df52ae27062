"""One SVG chart: each question's time for each side, as bars on a logarithmic scale."""

import math
from html import escape

from .report import Result, number

COLOURS = {
    "mview": "#d1495b",
    "SQLite": "#b8c4d0",
    "SQLite summary": "#5b7f9e",
    "DuckDB": "#ecd39a",
    "DuckDB summary": "#c79a2e",
}
WIDTH, LEFT, RIGHT, TOP, BAR, HEADING = 760, 130, 70, 56, 15, 30


def _text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(content)}</text>'


def as_svg(title: str, results: list[Result]) -> str:
    values = [value for result in results for value in result.figures.values()]
    low = math.floor(math.log10(min(values)) - 0.1)
    high = math.ceil(math.log10(max(values)))
    height = TOP + HEADING * len(results) + BAR * len(values) + 12

    def position(value: float) -> float:
        return LEFT + (math.log10(value) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        _text(12, 22, title, 'font-size="15" font-weight="bold"'),
    ]
    for power in range(low, high + 1):
        x = position(10.0**power)
        parts.append(f'<path d="M{x:.1f} {TOP - 6}V{height - 8}" stroke="#e4e4e4"/>')
        parts.append(_text(x, TOP - 12, f"{10.0**power:,g} ms", 'text-anchor="middle"'))
    y = TOP
    for result in results:
        y += HEADING
        parts.append(_text(12, y - 7, result.title, 'font-weight="bold"'))
        for name, value in result.figures.items():
            parts += [
                _text(LEFT - 8, y + 11, name, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y}" width="{position(value) - LEFT:.1f}" '
                f'height="{BAR - 2}" fill="{COLOURS[name]}"/>',
                _text(position(value) + 5, y + 11, number(value)),
            ]
            y += BAR
    return "\n".join([*parts, "</svg>"]) + "\n"
