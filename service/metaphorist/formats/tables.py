"""Reading CSV and TSV files as people and spreadsheets save them."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.opening import DEFAULT_ENCODING, open_text

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_HEAD_ROWS = 50
_HEAD_LINES = 1000
_MAX_CELL_CHARACTERS = 2**31 - 1


class Row(NamedTuple):
    """`line` is where the row starts, from 1. `cells` are by column name, and not trimmed."""

    line: int
    cells: dict[str, str]


def column_key(name: str) -> str:
    """Names that differ only in letter case, spacing or Unicode form are the same column."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column's own spelling. An exact match comes first."""
    columns = list(columns)
    if name in columns:
        return name
    return next((column for column in columns if column_key(column) == column_key(name)), None)


def list_columns(columns: Iterable[str]) -> str:
    return ", ".join(ascii(c[:30]) if not c.isprintable() else c[:30] for c in islice(columns, 20))


class _Header(NamedTuple):
    separator: str
    row: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Rows above the header, such as a title, and empty rows are passed over."""

    path: Path
    encoding: str
    columns: list[str]
    _header: _Header
    _required_cells: int

    @classmethod
    def open(
        cls, path: Path, *, column: str | None = None, encoding: str = DEFAULT_ENCODING
    ) -> "Table":
        """Find the separator and the header: the row that names `column`, or the first full one.

        Look for `column` in `columns` afterwards, as a table may lack it.
        """
        csv.field_size_limit(_MAX_CELL_CHARACTERS)
        with open_text(path, encoding) as file:
            lines = list(islice(file, _HEAD_LINES))
        heads = {separator: _head(lines, separator) for separator in _SEPARATORS}
        header = (_header_with(column, heads) if column else None) or _first_full_row(heads)
        names = [cell.strip() for cell in header.cells]
        found = find_column(names, column) if column else None
        if found and names.count(found) > 1:
            raise InputError(f"Two columns are named {found}. Rename one.")
        return cls(path, encoding, _distinct(names), header, names.index(found) + 1 if found else 0)

    def rows(self) -> Iterator[Row]:
        """A column without a name is `column N`, in the rows where it has a value."""
        width = len(self.columns)
        unnamed = [
            n for n, c in zip(self.columns, self._header.cells, strict=True) if not c.strip()
        ]
        is_quoted = self._header.separator != "\t" or self._has_spreadsheet_quotes()
        for line, cells in self._records(is_quoted=is_quoted):
            if not "".join(cells).strip() or (width > 1 and cells == self._header.cells):
                continue
            if len(cells) < self._required_cells or "".join(cells[width:]).strip():
                raise InputError(
                    f"The header has {width} cells, and the row on line {line} has {len(cells)}. "
                    "Remove the row, or put quotes around a cell that holds a separator or a "
                    "line break."
                )
            row = dict(zip(self.columns, cells + [""] * (width - len(cells)), strict=False))
            for name in unnamed:
                if not row[name].strip():
                    del row[name]
            yield Row(line, row)

    def _records(self, *, is_quoted: bool) -> Iterator[tuple[int, list[str]]]:
        later_names = [cell for cell in self._header.cells[1:] if cell]
        with open_text(self.path, self.encoding) as file:
            # A title may hold stray quotes, so it is read as leniently as when it was found.
            above = csv.reader(file, delimiter=self._header.separator)
            for _ in islice(above, self._header.row + 1):
                pass
            reader = csv.reader(
                file,
                delimiter=self._header.separator,
                quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
                skipinitialspace=bool(later_names) and all(c[0] == " " for c in later_names),
                strict=True,
            )
            line = above.line_num + 1
            try:
                for cells in reader:
                    yield line, cells
                    line = above.line_num + reader.line_num + 1
            except csv.Error as error:
                raise _QuoteError(
                    f"The row on line {line} has a quotation mark that is not closed at the end "
                    'of its cell. Put quotes around the cell, and double those inside it ("").'
                ) from error

    def _has_spreadsheet_quotes(self) -> bool:
        """Spreadsheets quote the cells of a TSV file; scripts leave quotation marks as text."""
        tabs = len(self.columns) - 1
        try:
            return not any(
                "\n" in cell and cell.count("\t") >= tabs  # the quotes have swallowed a row
                for _, cells in self._records(is_quoted=True)
                for cell in cells
            )
        except _QuoteError:
            return False


class _QuoteError(InputError):
    pass


def _head(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=separator), _HEAD_ROWS))
    return [[_unquoted(cell) for cell in row] for row in rows]


def _unquoted(cell: str) -> str:
    """After `, ` the reader takes quotes for text. The space stays, as a sign of that style."""
    return " " + cell[2:-1] if cell.startswith(' "') and cell.endswith('"') else cell


def _header_with(column: str, heads: dict[str, list[list[str]]]) -> _Header | None:
    key = column_key(column)
    candidates = [
        _Header(separator if len(cells) > 1 else _NO_SEPARATOR, row, cells)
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


def _first_full_row(heads: dict[str, list[list[str]]]) -> _Header:
    candidates = []
    for separator, rows in heads.items():
        if counts := [count for cells in rows if (count := _filled(cells))]:
            usual = median_low(counts[len(counts) // 2 :])
            row = next(
                number
                for number, cells in enumerate(rows)
                if _filled(cells) and _filled(cells) + (not cells[0].strip()) >= usual
            )
            candidates.append(_Header(separator, row, rows[row]))
    if not candidates:
        raise InputError("It is empty. A table needs a header row.")
    header = max(candidates, key=lambda header: _filled(header.cells))
    return header if len(header.cells) > 1 else header._replace(separator=_NO_SEPARATOR)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        name = name or f"column {number}"
        while name in distinct:
            name = f"{name} {number}"
        distinct[name] = None
    return list(distinct)
