"""The rows of CSV and TSV files, and the signs that a row has lost its quotes."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from metaphorist.errors import InputError
from metaphorist.formats.header import HEAD_ROWS, find_header
from metaphorist.formats.opening import MAX_DOCUMENT_BYTES, File

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_HEAD_LINES = 1000
_LINE_BREAKS = re.compile(r"[\r\n]+")
_THOUSANDS = re.compile(r"\W?\d{1,3},\d{3}\b")
_REST_OF_A_SENTENCE = re.compile(r" [^\W\d]")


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
        lengths = Counter(map(len, rows))
        self._has_trailing_separators = len(rows) > 1 and min(lengths) > self._width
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
        for line, cells in self._split(skip, is_quoted=is_quoted):
            if self._has_swallowed_rows(cells):
                skip(
                    f"The row on line {line} opens a quotation mark that takes in the rows below "
                    'it. Put quotes around the cell, and double those inside it ("").'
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
    ) -> Iterator[tuple[int, list[str]]]:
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
        while True:
            line = above.line_num + reader.line_num + 1
            try:
                cells = next(reader, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise self._file.too_large() from error
                cause = (
                    f"The row on line {line} has a quotation mark that is not closed at the end "
                    'of its cell. Put quotes around the cell, and double those inside it ("").'
                )
                if above.line_num + reader.line_num > line:  # where the next row starts is unknown
                    raise _QuoteError(cause) from error
                skip(cause)
                continue
            if cells is None:
                return
            yield line, cells

    def _has_spreadsheet_quotes(self) -> bool:
        """Spreadsheets quote the cells of a TSV file; scripts leave quotation marks as text."""

        def stop(cause: str) -> None:
            raise _QuoteError(cause)

        try:
            return not any(
                "\n" in cell and cell.count("\t") >= self._width - 1  # it has swallowed a row
                for _, cells in self._split(stop, is_quoted=True)
                for cell in cells
            )
        except _QuoteError:
            return False

    def _has_swallowed_rows(self, cells: list[str]) -> bool:
        """Whether each line of a row that spans several would be a row of the same kind."""
        row = self._separator.join(cells)
        if ("\n" not in row and "\r" not in row) or '"' in row:  # only a program doubles quotes
            return False
        lines = _LINE_BREAKS.split(row)
        split = [line.split(self._separator) for line in lines]
        if self._width == 1 or any(len(parts) < self._width for parts in split):
            return False
        # Prose has a space after its commas, and does not begin each line as an id does.
        edge, after = (-1, -1) if _LINE_BREAKS.search(cells[0]) else (0, 1)
        return all(
            _kind(parts[edge]) == _kind(cells[edge])
            and (self._is_spaced or parts[after][:1].strip())
            and not _THOUSANDS.match(line)
            for line, parts in zip(lines, split, strict=True)
        )

    def _is_shifted(self, cells: list[str]) -> bool:
        """Whether a bare separator has pushed the later cells on, into ones that were empty."""
        if len(cells) <= self._width:
            return any(
                place < len(cells) and _REST_OF_A_SENTENCE.match(cells[place])
                for place in self._numeric
                if " " in cells[min(place, len(cells)) - 1].strip()
            )
        if self._has_trailing_separators or "".join(cells[self._width :]).strip():
            return False
        return not self._is_spaced and any(map(_REST_OF_A_SENTENCE.match, cells[1:]))


class _QuoteError(InputError):
    pass


def _kind(cell: str) -> tuple[bool, bool, bool]:
    has_digits = any(character.isdigit() for character in cell)
    return has_digits, not has_digits and cell[:1].isupper(), cell.count(" ") > 2


def _head(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=separator), HEAD_ROWS))
    return [[_unquoted(cell) for cell in row] for row in rows]


def _unquoted(cell: str) -> str:
    """After `, ` the reader takes quotes for text. The space stays, as a sign of that style."""
    return " " + cell[2:-1] if cell.startswith(' "') and cell.endswith('"') else cell
