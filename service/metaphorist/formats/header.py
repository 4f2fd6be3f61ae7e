"""Finding a table's header among its first rows, and with it the separator."""

from collections.abc import Mapping
from itertools import takewhile
from statistics import median_low
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key

HEAD_ROWS = 50

Heads = Mapping[str, list[list[str]]]  # the first rows, as each possible separator divides them


class HeaderRow(NamedTuple):
    """`row` counts from 0."""

    separator: str
    row: int
    cells: list[str]


def find_header(heads: Heads, column: str | None) -> HeaderRow:
    """The row that names `column`, or else the first full one."""
    return (_header_with(column, heads) if column else None) or _first_full_row(heads)


def _header_with(column: str, heads: Heads) -> HeaderRow | None:
    key = column_key(column)
    candidates = [
        HeaderRow(separator, row, cells)
        for separator, rows in heads.items()
        for row, cells in enumerate(rows)
        if any(len(cell) < 4 * len(key) + 80 and column_key(cell) == key for cell in cells)
        and not _is_data(rows, row)
    ]
    # The word alone on its row is a title if a fuller header follows at once.
    return min(
        candidates,
        key=lambda h: (h.row + (3 if _filled(h.cells) == 1 else 0), -len(h.cells)),
        default=None,
    )


def _is_data(rows: list[list[str]], row: int) -> bool:
    """Whether it continues a table: a cell of data may happen to spell the column's name."""
    above = takewhile(_filled, reversed(rows[:row]))
    return any(
        _filled(cells) >= _filled(rows[row]) and not cells[0].startswith(("#", "sep="))
        for cells in above
    )


def _first_full_row(heads: Heads) -> HeaderRow:
    candidates = []
    for separator, rows in heads.items():
        if counts := [count for cells in rows if (count := _filled(cells))]:
            usual = median_low(counts[len(counts) // 2 :])
            row = next(
                number
                for number, cells in enumerate(rows)
                if _filled(cells) and _filled(cells) + (not cells[0].strip()) >= usual
            )
            candidates.append(HeaderRow(separator, row, rows[row]))
    if not candidates:
        raise InputError("It is empty. A table needs a header row.")
    return max(candidates, key=lambda header: _filled(header.cells))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
