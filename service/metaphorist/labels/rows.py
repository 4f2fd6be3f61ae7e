"""The rows of a file with a token to a line.

Unlike a `Table`, it may have no header, has comments, and means something by an empty row.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key
from metaphorist.formats.delimited import Delimited
from metaphorist.formats.header import HEAD_ROWS, HeaderRow
from metaphorist.formats.opening import File
from metaphorist.formats.sandbox import Sandbox
from metaphorist.formats.sheets import read_sheets
from metaphorist.labels.names import is_decided, is_label

TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
LABEL_NAMES = ("label", "labels", "gold", "metaphor", "mrw", "tag", "tags")

_DOCUMENT_MARK = re.compile(
    r"-docstart-|#\s*(?:newdoc\b(?:\s+id\b)?[\s=:]*|(?:doc|document)(?:[_ ]id)?\s*[=:])(.*)",
    re.IGNORECASE,
)
_WRAPPING = re.compile(r"sep=.?|```\w*")  # from Excel, and from Markdown
_QUOTED = re.compile(r'"(?:[^"]|"")++"')
_WORD = re.compile(r"[^\W_]+")


class LabelRow(NamedTuple):
    """`cells` end with the last that is filled. A row without cells ends a sentence."""

    line: int
    cells: list[str]
    starts_document: str | None = None

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def has_label(self) -> bool:
        return any(map(is_decided, self.cells)) and len(self.cells) > 1


def document_mark(line: str, number: int) -> str | None:
    """The name of the document that this line starts, if it starts one."""
    found = _DOCUMENT_MARK.match(line)
    return found and ((found[1] or "").strip() or f"document on line {number}")


def text_rows(lines: list[str]) -> list[LabelRow]:
    separator = _separator(lines)
    rows = []
    for number, line in _records(lines, separator):
        if (mark := _remark(number, line, separator)) is None:
            rows.append(_row(number, _split_line(line, separator, number)))
        elif mark.starts_document:
            rows.append(mark)
    return rows


def sheet_rows(file: File) -> dict[str, list[LabelRow]]:
    """By the name of the sheet."""
    with Sandbox() as sandbox:
        sheets = sandbox.call(read_sheets, file, None)
    found: dict[str, list[LabelRow]] = {sheet.name: [] for sheet in sheets}
    for sheet in sheets:
        for number, cells in (*sheet.top, *sheet.rows):
            if (mark := _remark(number, "\t".join(cells), "\t")) is None:
                found[sheet.name].append(_row(number, cells))
            elif mark.starts_document:
                found[sheet.name].append(mark)
    return found


def _row(number: int, cells: Iterable[str]) -> LabelRow:
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return LabelRow(number, trimmed)


def _remark(number: int, line: str, separator: str) -> LabelRow | None:
    """A row without cells for a comment or a document's mark, and None for any other line."""
    bare = line.strip(f' \t"{separator}')
    name = document_mark(bare, number)
    if name or _WRAPPING.fullmatch(bare) or (bare[:1] == "#" and _is_comment(bare, separator)):
        return LabelRow(number, [], name)
    return None


def _separator(lines: list[str]) -> str:
    """That of the header, or else of the shortest labelled lines: others may hold separators."""
    for name in TOKEN_NAMES:
        header = _sniff(lines[:HEAD_ROWS], name)
        keys = {column_key(cell) for cell in header.cells}
        if name in keys and not keys.isdisjoint(LABEL_NAMES):
            return header.separator
    labelled = (
        line
        for line in dict.fromkeys(lines)
        if len(words := _WORD.findall(line)) > 1 and line[0] != "#" and any(map(is_decided, words))
    )
    header = _sniff(sorted(labelled, key=len)[:HEAD_ROWS], None)
    if len(header.cells) > 1:
        return header.separator
    return "\t" if any("\t" in line.strip() for line in lines) else " "


def _sniff(lines: list[str], column: str | None) -> HeaderRow:
    """Without the quotation marks, which may be bare tokens."""
    text = "\n".join(lines).replace('"', "")
    return (
        Delimited(File(text.encode()), column).header
        if _WORD.search(text)
        else HeaderRow("", 0, [])
    )


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, joined where a quoted token or note holds a line break.

    The csv module cannot do this: it would take a bare `"` token for the start of such a cell.
    """
    opens_cell = re.compile(rf'(?:^(?!" )|[{separator}])"(?![{separator}])(?:[^"\t]|"")++$')
    closes_cell = re.compile(rf'(?:[^"\t]|"")*+"(?:[{separator}]|\s*$)')
    end = 0
    for start, line in enumerate(lines):
        if start < end:
            continue
        end = start + 1
        is_unbalanced = separator != " " and line.count('"') % 2 and not line.startswith("# ")
        if is_unbalanced and (opened := opens_cell.search(line)):
            if opened.start():
                later = (n for n in range(end, len(lines)) if lines[n].count('"') % 2)
                if (last := next(later, None)) is None:
                    raise InputError(f"Line {end} has a quotation mark that is never closed.")
                end = last + 1
            else:  # a token of two lines, or three, or one that a script wrote with its mark
                later = (n for n in range(end, min(end + 2, len(lines))) if lines[n].strip())
                last = next(later, start)
                if last > start and lines[last][0] != '"' and closes_cell.match(lines[last]):
                    end = last + 1
        yield start + 1, "\n".join(lines[start:end])


def _is_comment(line: str, separator: str) -> bool:
    """`#` and `#hashtag` are tokens too."""
    if separator != " ":
        first, *others = line.split(separator)
        return "=" in first or (" " in first.strip() and (first[1] == " " or not others))
    # "# 0" and "# SYM 0" are tokens, and "# sentence 1" is not.
    *tags, last = line.split()[1:] or [""]
    return "=" in line or not is_label(last) or any(tag[-1].islower() for tag in tags)


def _split_line(line: str, separator: str, number: int) -> list[str]:
    if separator == " ":
        return line.split()
    if separator == "\t":
        if "\t" not in line.strip() and len(words := line.split()) > 1 and is_label(words[-1]):
            return words if line == line.lstrip("\t") else line.split("\t")
        # A spreadsheet writes a quotation mark as """", and a script as it is.
        cells = line.split("\t")
        return [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f'Line {number} has a quotation mark that is not closed. As a token, write it """".'
        ) from None
