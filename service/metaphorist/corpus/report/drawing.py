"""Three kinds of plot, as lists of SVG shapes. They are narrow enough to read on a phone."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from metaphorist.corpus.report.wording import Interval, Unit

WIDTH = 400
# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

_CHARACTER_WIDTH = 6.8
_LINE_CHARACTERS = 54
_SIDE_LABEL_CHARACTERS = 22


class Point(NamedTuple):
    interval: Interval
    title: str
    link: str


class Shape(NamedTuple):
    tag: str
    attributes: dict[str, object]
    text: str = ""
    point: Point | None = None


@dataclass
class Drawing:
    """It is drawn from the top down, and `height` is how far it has got."""

    title: str
    unit: Unit
    shapes: list[Shape] = field(default_factory=list)
    height: float = 4

    def __post_init__(self) -> None:
        for line in textwrap.wrap(self.title, _LINE_CHARACTERS - 6, max_lines=3, placeholder="…"):
            self._text(
                line, 4, self.height + 9, "start", **{"font-weight": "bold", "font-size": 13}
            )
            self.height += 17
        self._text(
            f"Metaphors {'as a share ' * bool(self.unit.sign)}{self.unit.name}",
            4,
            self.height + 9,
            "start",
        )
        self.height += 24

    def rows(
        self,
        rows: Sequence[tuple[str, Sequence[Point]]],
        legend: Sequence[str] = (),
        *,
        from_zero: bool = True,
    ) -> None:
        """A dot and its interval for each point. A row has a point for each name in `legend`."""
        self._legend(legend)
        longest = max(len(label) for label, _ in rows)
        is_above = longest > _SIDE_LABEL_CHARACTERS
        left = 14 if is_above else 14 + _CHARACTER_WIDTH * longest
        points = [point for _, own in rows for point in own]
        across = _Axis.around([0.0] * from_zero + _extent(points), left, WIDTH - 18, steps=5)
        step = 10 * max(1, len(legend)) + 12 + 12 * is_above
        top, bottom = self.height + 16, self.height + 18 + step * len(rows)
        for tick in across.ticks:
            self._grid(across.at(tick), top, across.at(tick), bottom)
            self._text(self._tick(tick), across.at(tick), top - 9, "middle")
        for row, (label, own) in enumerate(rows):
            y = top + step * row + 2
            if is_above:
                self._text(_shortened(label, _LINE_CHARACTERS), left + 3, y + 8, "start")
            else:
                self._text(label, left - 10, y + step / 2, "end")
            if legend and row:
                self._grid(4, y, WIDTH - 18, y)
            for place, point in enumerate(own):
                level = y + 12 * is_above + 11 + 10 * place
                self._mark(point, [(across.at(v), level) for v in point.interval], COLOURS[place])
        self.height = bottom + 6

    def series(self, places: Sequence[float], points: Sequence[Point]) -> None:
        """Along an axis of numbers. The line breaks where a number is missing."""
        across = _Axis.around(places, 52, WIDTH - 20, steps=9 if max(places) < 10_000 else 4)
        up = _Axis.around(_extent(points), self.height + 210, self.height + 6, steps=6)
        for tick in up.ticks:
            self._grid(46, up.at(tick), WIDTH - 12, up.at(tick))
            self._text(self._tick(tick), 42, up.at(tick), "end")
        for tick in across.ticks[:: 1 + (len(across.ticks) > 7)]:
            self._text(f"{tick:.12g}", across.at(tick), self.height + 226, "middle")
        step = min(b - a for a, b in pairwise(places))
        for (a, first), (b, second) in pairwise(zip(places, points, strict=True)):
            if b - a < 1.5 * step:
                ends = (up.at(first.interval.value), up.at(second.interval.value))
                self._line(
                    "trend", (across.at(a), ends[0]), (across.at(b), ends[1]), COLOURS[0], 0.6
                )
        radius = 4 if len(points) < 40 else 2.2
        for place, point in zip(places, points, strict=True):
            self._mark(
                point, [(across.at(place), up.at(v)) for v in point.interval], COLOURS[0], radius
            )
        self.height += 240

    def grid(self, columns: Sequence[str], rows: Sequence[tuple[str, Sequence[Point]]]) -> None:
        """A shaded cell for each point, with its value."""
        labels = [_shortened(label, _SIDE_LABEL_CHARACTERS) for label, _ in rows]
        left = 10 + _CHARACTER_WIDTH * max(map(len, labels))
        width = (WIDTH - 20 - left) / len(columns)
        names = [_shortened(name, 14) for name in columns]
        top = self.height + 6 + 0.87 * _CHARACTER_WIDTH * max(map(len, names))
        for column, name in enumerate(names):
            x = round(left + width * (column + 0.4), 1)
            self._text(name, x, top - 6, "start", transform=f"rotate(-60 {x} {top - 6:.1f})")
        values = [p.interval.value for _, own in rows for p in own if p.interval.value >= 0]
        largest = max(values, default=0) or 1
        for row, (label, (_, own)) in enumerate(zip(labels, rows, strict=True)):
            y = top + 22 * row
            self._text(label, left - 6, y + 11, "end")
            for column, point in enumerate(own):
                if not math.isnan(value := point.interval.value):
                    x, shown = left + width * column, value * self.unit.scale
                    cell = {"x": x, "y": y, "width": width - 1, "height": 21, "fill": COLOURS[0]}
                    self._add("rect", cell | {"fill-opacity": 0.7 * value / largest}, point=point)
                    text = f"{shown:.{0 if shown >= 9.95 else 1}f}"
                    self._text(text, x + width / 2, y + 11, "middle", **{"font-size": 11})
        self.height = top + 22 * len(rows) + 6

    def _legend(self, names: Sequence[str]) -> None:
        x = 10.0
        for name, colour in zip(names, COLOURS, strict=False):
            name = _shortened(name, _LINE_CHARACTERS)
            width = 26 + _CHARACTER_WIDTH * len(name)
            if x > 10 and x + width > WIDTH:
                x, self.height = 10, self.height + 17
            self._add(
                "rect", {"x": x - 4, "y": self.height + 2, "width": 9, "height": 9, "fill": colour}
            )
            self._text(name, x + 9, self.height + 7, "start")
            x += width
        self.height += 22 * bool(names)

    def _mark(
        self, point: Point, places: Sequence[tuple[float, float]], colour: str, radius: float = 4
    ) -> None:
        """`places` are those of its value and its limits. It is hollow if it has no limits."""
        if math.isnan(point.interval.value):
            return
        if point.interval.has_limits:
            self._line("interval", places[1], places[2], colour, radius / 2.5)
        (x, y), fill = places[0], {"fill": colour, "fill-opacity": int(point.interval.has_limits)}
        self._add("circle", {"cx": x, "cy": y, "r": radius, "stroke": colour, **fill}, point=point)

    def _tick(self, value: float) -> str:
        return f"{value * self.unit.scale:.4g}{self.unit.sign}"

    def _grid(self, x1: float, y1: float, x2: float, y2: float) -> None:
        self._line("grid", (x1, y1), (x2, y2), "#dde1e6", 1)

    def _line(
        self, kind: str, a: tuple[float, float], b: tuple[float, float], colour: str, width: float
    ) -> None:
        ends = dict(zip(("x1", "y1", "x2", "y2"), (*a, *b), strict=True))
        self._add("line", {"class": kind, **ends, "stroke": colour, "stroke-width": width})

    def _text(self, text: str, x: float, y: float, anchor: str, **others: object) -> None:
        self._add("text", {"x": x, "y": y + 4, "text-anchor": anchor, **others}, text=text)

    def _add(
        self, tag: str, attributes: dict[str, object], *, text: str = "", point: Point | None = None
    ) -> None:
        rounded = {k: round(v, 2) if isinstance(v, float) else v for k, v in attributes.items()}
        self.shapes.append(Shape(tag, rounded, text, point))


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

    def at(self, value: float) -> float:
        """A value beyond the axis lies at its end."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + min(max(share, 0), 1) * (self.end - self.start)


def _extent(points: Sequence[Point]) -> list[float]:
    """The interval of a handful of documents may be so wide that it would hide all the others."""
    values = [p.interval.value for p in points if not math.isnan(p.interval.value)]
    limits = [limit for p in points if p.interval.has_limits for limit in p.interval[1:]]
    if not values:
        return []
    widths = [p.interval.high - p.interval.low if p.interval.has_limits else 0 for p in points]
    margin = max((max(values) - min(values)) / 2, 2 * median(widths))
    least, most = min(values) - margin, max(values) + margin
    return [*values, *(min(max(limit, least), most) for limit in limits)]


def _shortened(name: str, characters: int) -> str:
    return name if len(name) <= characters else name[: characters - 1] + "…"
