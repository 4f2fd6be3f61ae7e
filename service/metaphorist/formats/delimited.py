"""The rows of CSV and TSV files, and the signs that a row has lost its quotes."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from metaphorist.errors import InputError
from metaphorist.formats.header import HEAD_ROWS, find_header
from metaphorist.formats.opening import MAX_DOCUMENT_BYTES, File

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_HEAD_LINES = 1000
_LINE_BREAK = re.compile(r"\r\n?|\n")
_THOUSANDS = re.compile(r"\d,\d{3}\b")
_WORD = re.compile(r" [^\W\d]")
_WORDS = re.compile(r" [^\W\d]\S* \w")


class Delimited:
    """A file whose separator and header have been found."""

    unit = "line"

    def __init__(self, file: File, column: str | None) -> None:
        csv.field_size_limit(MAX_DOCUMENT_BYTES)
        lines = list(islice(file.lines(), _HEAD_LINES))
        heads = {separator: _head(lines, separator) for separator in _SEPARATORS}
        self.header = find_header(heads, column)
        self._file = file
        self._width = len(self.header.cells)
        self._separator = self.header.separator if self._width > 1 else _NO_SEPARATOR
        later_names = [cell for cell in self.header.cells[1:] if cell]
        self._is_spaced = bool(later_names) and all(cell[0] == " " for cell in later_names)
        rows = [row for row in heads[self.header.separator][self.header.row + 1 :] if any(row)]
        self._has_trailing_separators = len(rows) > 1 and min(map(len, rows)) > self._width
        self._numeric = [
            place
            for place in range(1, self._width)
            if 2 * sum(row[place][:1].isdigit() for row in rows if place < len(row)) >= len(rows)
            and rows
            and not self._is_spaced
        ]

    def records(self, skip: Callable[[str], None]) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each with the line on which it starts."""
        is_quoted = self._separator != "\t" or self._has_spreadsheet_quotes()
        for line, later_lines, cells in self._split(skip, is_quoted=is_quoted):
            if later_lines and self._has_swallowed_rows(cells):
                skip(
                    f"The row on line {line} opens a quotation mark that takes in the rows down to "
                    f"line {line + later_lines}. Put quotes around the cell, and double those "
                    'inside it ("").'
                )
            elif self._is_shifted(cells):
                skip(
                    f"The row on line {line} has a text that runs on into the next column. Put "
                    "quotes around a cell that holds a separator."
                )
            else:
                yield line, cells

    def _split(
        self, skip: Callable[[str], None], *, is_quoted: bool
    ) -> Iterator[tuple[int, int, list[str]]]:
        """Each row's first line, the number of its further lines, and its cells."""
        lines = self._file.lines()
        # A title may hold stray quotes, so it is read as leniently as when it was found.
        above = csv.reader(lines, delimiter=self._separator)
        for _ in islice(above, self.header.row + 1):
            pass
        reader = csv.reader(
            lines,
            delimiter=self._separator,
            quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
            skipinitialspace=self._is_spaced,
            strict=True,
        )
        first = line = above.line_num + 1
        while True:
            try:
                for cells in reader:
                    following = first + reader.line_num
                    yield line, following - line - 1, cells
                    line = following
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    raise self._file.too_large() from error
                cause = (
                    f"The row on line {line} has a quotation mark that is not closed at the end "
                    'of its cell. Put quotes around the cell, and double those inside it ("").'
                )
                if first + reader.line_num > line + 1:  # where the next row starts is unknown
                    raise _QuoteError(cause) from error
                skip(cause)
                line += 1

    def _has_spreadsheet_quotes(self) -> bool:
        """Spreadsheets quote the cells of a TSV file; scripts leave quotation marks as text."""

        def stop(cause: str) -> None:
            raise _QuoteError(cause)

        try:
            return not any(
                "\n" in cell and cell.count("\t") >= self._width - 1  # it has swallowed a row
                for _, later_lines, cells in self._split(stop, is_quoted=True)
                if later_lines
                for cell in cells
            )
        except _QuoteError:
            return False

    def _has_swallowed_rows(self, cells: list[str]) -> bool:
        """Whether each line of a row that spans several would be a row of the same kind."""
        row = self._separator.join(cells)
        if self._width == 1 or '"' in row:  # only a program doubles quotes
            return False
        lines = [line.split(self._separator) for line in _LINE_BREAK.split(row)]
        if any(len(parts) < self._width for parts in lines):
            return False
        # Prose has a space after its commas, and nothing like the other columns at its lines' ends.
        place = next((n for n, cell in enumerate(cells) if _LINE_BREAK.search(cell)), 0)
        others, after = (
            (range(place), place) if place else (range(1 - len(cells), 0), 1 - len(cells))
        )
        return all(
            all(_kind(parts[n]) == _kind(cells[n]) for n in others)
            and (self._is_spaced or parts[after][:1].strip())
            and not _THOUSANDS.match(f"{parts[after - 1][-1:]}{self._separator}{parts[after]}")
            for parts in lines[1:]
        )

    def _is_shifted(self, cells: list[str]) -> bool:
        """Whether a bare separator has pushed the later cells on, into ones that were empty."""
        if len(cells) <= self._width:
            for place in self._numeric:
                if place < len(cells) and cells[place][:1] == " " and _WORDS.match(cells[place]):
                    return " " in cells[place - 1].strip()
            return False
        if self._has_trailing_separators or "".join(cells[self._width :]).strip():
            return False
        return not self._is_spaced and any(map(_WORD.match, cells[1:]))


class _QuoteError(InputError):
    pass


def _kind(cell: str) -> tuple[bool, ...]:
    """What the cells of a column of ids, dates or names have in common."""
    cell = cell.strip()
    if any(character.isdigit() for character in cell):
        return cell.isdigit(), " " in cell
    return bool(cell), cell[:1].isupper(), cell.count(" ") > 2


def _head(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=separator), HEAD_ROWS))
    return [[_unquoted(cell) for cell in row] for row in rows]


def _unquoted(cell: str) -> str:
    """After `, ` the reader takes quotes for text. The space stays, as a sign of that style."""
    return " " + cell[2:-1] if cell.startswith(' "') and cell.endswith('"') else cell
