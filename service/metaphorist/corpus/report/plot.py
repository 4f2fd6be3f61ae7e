"""Density by group, as inline SVG."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from metaphorist.corpus.study.findings import Density, as_number

_WIDTH = 860
_MIN_SERIES_POINTS = 6
_MAX_ROWS = 100
_MAX_SERIES_POINTS = 2000
_MAX_LABEL_CHARACTERS = 40


class Point(NamedTuple):
    name: str
    documents: int
    words: int
    density: Density


def plot(points: Sequence[Point], *, label: str) -> str:
    """Numbers, such as years, run along an axis; other groups get a row each."""
    points = [point for point in points if point.density.value is not None]
    numbers = {as_number(point.name) for point in points if point.name}
    is_series = None not in numbers and len(numbers) >= _MIN_SERIES_POINTS
    shown = [point for point in points if point.name or not is_series]
    limit = _MAX_SERIES_POINTS if is_series else _MAX_ROWS
    largest = {point.name for point in sorted(shown, key=lambda point: -point.words)[:limit]}
    shown = [point for point in shown if point.name in largest]
    if not shown:
        return "<p>There are no such words.</p>"
    height, shapes = _series(shown) if is_series else _rows(shown)
    svg = f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(label)}">'
    note = ""
    if len(shown) < len(points):
        note = (
            f'<p class="note">The plot shows {len(shown):,} of {len(points):,} groups: the '
            f"largest{' that are numbers' if is_series else ''}. groups.csv has them all.</p>"
        )
    return f"{svg}{''.join(shapes)}</svg>{note}"


def describe(density: Density) -> str:
    if density.value is None:
        return ""
    interval = "" if density.low is None else f" ({density.low:.1%} to {density.high:.1%})"
    return f"{density.value:.1%}{interval}"


class _Axis(NamedTuple):
    """Round ticks that enclose some values, laid out from pixel `start` to `end`."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float, *, steps: int) -> "_Axis":
        low, high = min(values), max(values)
        rough = (high - low) / steps or 0.01
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        first = math.floor(low / step + 1e-9)
        last = max(first + 1, math.ceil(high / step - 1e-9))
        return cls([number * step for number in range(first, last + 1)], start, end)

    def at(self, value: float | None) -> float:
        share = ((value or 0) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def _series(points: Sequence[Point]) -> tuple[int, list[str]]:
    across = _Axis.around([float(point.name) for point in points], 70, _WIDTH - 30, steps=11)
    up = _Axis.around(_extent(points), 290, 14, steps=6)
    shapes = []
    for tick in up.ticks:
        shapes.append(_line("grid", 56, up.at(tick), _WIDTH - 16, up.at(tick)))
        shapes.append(_text(f"{tick * 100:.4g}%", 48, up.at(tick), "end"))
    shapes += [_text(f"{tick:.12g}", across.at(tick), 310, "middle") for tick in across.ticks]
    places = [(across.at(float(point.name)), up.at(point.density.value)) for point in points]
    shapes.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in places)}"/>')
    for point, (x, y) in zip(points, places, strict=True):
        if point.density.low is not None:
            low, high = up.at(point.density.low), up.at(point.density.high)
            shapes.append(_line("interval", x, low, x, high))
        shapes.append(_dot(point, x, y, radius=4.5 if len(points) < 40 else 3))
    return 324, shapes


def _rows(points: Sequence[Point]) -> tuple[int, list[str]]:
    labels = [_shortened(point.name or "(none)") for point in points]
    left = 24 + 8 * max(map(len, labels))
    across = _Axis.around([0, *_extent(points)], left, _WIDTH - 70, steps=8)
    bottom = 30 + 26 * len(points)
    shapes = []
    for tick in across.ticks:
        shapes.append(_line("grid", across.at(tick), 24, across.at(tick), bottom))
        shapes.append(_text(f"{tick * 100:.4g}%", across.at(tick), 10, "middle"))
    for row, (point, label) in enumerate(zip(points, labels, strict=True)):
        y = 42 + 26 * row
        shapes.append(_text(label, left - 12, y, "end"))
        shapes.append(_text(f"{point.density.value:.1%}", _WIDTH - 4, y, "end"))
        if point.density.low is not None:
            low, high = across.at(point.density.low), across.at(point.density.high)
            shapes.append(_line("interval", low, y, high, y))
        shapes.append(_dot(point, across.at(point.density.value), y, radius=4.5))
    return bottom + 4, shapes


def _extent(points: Sequence[Point]) -> list[float]:
    return [value for point in points for value in point.density if value is not None]


def _shortened(name: str) -> str:
    return name if len(name) <= _MAX_LABEL_CHARACTERS else name[: _MAX_LABEL_CHARACTERS - 1] + "…"


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(text: str, x: float, y: float, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _dot(point: Point, x: float, y: float, *, radius: float) -> str:
    kind = "alone" if point.density.low is None else "pooled"
    title = f"{point.name}: {describe(point.density)}; documents: {point.documents:,}"
    return (
        f'<circle class="{kind}" cx="{x}" cy="{y}" r="{radius}">'
        f"<title>{escape(title)}</title></circle>"
    )
