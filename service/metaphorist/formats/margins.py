"""The pages of a PDF, and the running headers, footers and page numbers in their margins."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:[Pp](?:age|\.) ?)?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,4})?[-–—\]) ]*"
    r"|\d{1,4} \| P ?a ?g ?e"
)
_NUMBER = re.compile(r"\d{1,6}")
_MAX_ROWS = 3


class Line(NamedTuple):
    """In points. `y` is the baseline, and grows upwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_artifact: bool
    starts_note: bool


class Page(NamedTuple):
    """`lines` are in the order in which the file draws them."""

    number: int
    bottom: float
    top: float
    lines: list[Line]


def without_margins(pages: list[Page], *, size: float, leading: float) -> list[list[Line]]:
    """`size` and `leading` are the body's. A margin's lines stand apart from it, near an edge."""
    gap = min(1.3 * leading, 2 * size)  # in double spacing, a header is no further off than a line
    outer = [(page, line) for page in pages for line in _outer_lines(page, gap)]
    uses = Counter(key for page, line in outer for key in _keys(page, line))
    recurring = {
        (page.number, line)
        for page, line in outer
        if _edge_share(page, line) < 0.17
        and any(uses[key] > 1 for key in _keys(page, line))
        and (line.size < 1.15 * size or max(uses[key] for key in _keys(page, line)) == len(pages))
    }
    # A short line of the body may recur too, but most lines at its height do not.
    at_height = Counter(_height(line) for page in pages for line in page.lines)
    recurring_at = Counter(_height(line) for _, line in recurring)
    dropped = {
        (page.number, line)
        for page, line in outer
        if line.is_artifact
        or (_PAGE_NUMBER.fullmatch(line.text) and line.size < 1.3 * size)
        or (line.size < 0.95 * size and _edge_share(page, line) < 0.055)
        or (
            (page.number, line) in recurring
            and 2 * recurring_at[_height(line)] >= at_height[_height(line)]
        )
    }
    if len(pages) == 1:
        dropped |= {(pages[0].number, line) for line in _lone_margins(pages[0], size, leading)}
    kept = [[line for line in page.lines if (page.number, line) not in dropped] for page in pages]
    return kept if any(kept) else [page.lines for page in pages]


def _lone_margins(page: Page, size: float, leading: float) -> list[Line]:
    """Nothing recurs on a single page. A footer stands far off, and a header comes with one."""
    edges = [
        line
        for line in _outer_lines(page, 2 * leading)
        if line.size < 1.05 * size and _edge_share(page, line) < 0.07
    ]
    footers = set(edges) & set(_outer_lines(page, 3 * leading))
    return edges if any(line.y < (page.top + page.bottom) / 2 for line in footers) else []


def _outer_lines(page: Page, gap: float) -> Iterator[Line]:
    """Those of the first and last rows that a gap parts from the rest, or that are tagged."""
    outer = {line for line in page.lines if line.is_artifact}
    heights = sorted({line.y for line in page.lines})
    for ordered in (heights, heights[::-1]):
        rows = 1
        for y, inner in pairwise(ordered):
            rows += abs(inner - y) > 0.4 * gap
            if abs(inner - y) > gap:
                low, high = sorted((ordered[0], y))
                outer |= {line for line in page.lines if low <= line.y <= high}
                break
            if rows > _MAX_ROWS:
                break
    lines = page.lines if len(heights) == 1 else outer
    return (line for line in lines if _edge_share(page, line) < 0.25)


def _keys(page: Page, line: Line) -> set[tuple[int, str]]:
    """What stays the same from page to page: all of it, or all but a number that counts pages."""
    text = line.text
    counted = (
        f"{text[: match.start()]}<{int(match[0]) - page.number}>{text[match.end() :]}"
        for match in list(_NUMBER.finditer(text))[:8]
    )
    return {(_height(line) + step, key) for key in (text, *counted) for step in (0, 1)}


def _height(line: Line) -> int:
    return round(line.y / 3)


def _edge_share(page: Page, line: Line) -> float:
    return min(page.top - line.y, line.y - page.bottom) / max(page.top - page.bottom, 1)
