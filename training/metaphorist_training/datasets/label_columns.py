"""CoNLL-style columns: a token to a line, and an empty line after each sentence."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.text.segmenter import MAX_SENTENCE_TOKENS
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.label_names import is_label, parse_label

# The names of columns, the preferred first.
_TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
_LABEL_NAMES = ("label", "labels", "gold", "metaphor", "mrw", "tag", "tags")
_DOCUMENT_NAMES = ("document", "documentid", "doc", "docid")
_SENTENCE_NAMES = ("sentence", "sentenceid", "sent", "sentid")

_HEAD_ROWS = 50
_DOCUMENT_MARK = re.compile(
    r"-docstart-|#\s*(?:newdoc\b(?:\s+id\b)?[\s=:]*|(?:doc|document)(?:[_ ]id)?\s*[=:])(.*)",
    re.IGNORECASE,
)
_WRAPPING = re.compile(r"sep=.?|```\w*")  # from Excel, and from Markdown
_QUOTED = re.compile(r'"(?:[^"]|"")++"')
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")  # as our CSV files have it


class _Row(NamedTuple):
    """`cells` end with the last that is filled. A row without cells ends a sentence."""

    line: int
    cells: list[str]
    starts_document: str | None = None


class _Columns(NamedTuple):
    token: int
    label: int
    document: int | None = None
    sentence: int | None = None
    header: list[str] | None = None


def document_mark(line: str, number: int) -> str | None:
    """The name of the document that this line starts, if it starts one."""
    found = _DOCUMENT_MARK.match(line)
    return found and ((found[1] or "").strip() or f"document on line {number}")


def read_columns(lines: list[str]) -> Iterator[Example]:
    rows = _split(lines)
    columns, rows = _under_header(rows) or _without_header(rows)
    example = Example([], [])
    document, sentence = "", ""
    for row in chain(rows, [_Row(0, [])]):
        is_break = not row.cells or (row.cells == columns.header and not example.tokens)
        # A spreadsheet may name a document or a sentence on its first row only.
        place = (
            row.starts_document or (not is_break and _cell(row, columns.document)) or document,
            (not is_break and _cell(row, columns.sentence)) or sentence,
        )
        if example.tokens and (is_break or place != (document, sentence)):
            yield example
            example = Example([], [])
        document, sentence = place
        if is_break:
            continue
        if not example.tokens:
            example = Example([], [], document, f"line {row.line}")
        _add_token(example, row, columns)


def _add_token(example: Example, row: _Row, columns: _Columns) -> None:
    token = _FORMULA_GUARD.sub("", _cell(row, columns.token))
    if not token:
        raise InputError(f'Line {row.line} has no token. If it is a separator, quote it: ",".')
    if len(example.tokens) == MAX_SENTENCE_TOKENS:
        raise InputError(
            f"The sentence on {example.sentence_id} has over {MAX_SENTENCE_TOKENS} tokens. "
            "Put an empty line after each sentence."
        )
    example.tokens.append(token)
    example.labels.append(parse_label(_cell(row, columns.label), f"Line {row.line}"))


def _cell(row: _Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def _split(lines: list[str]) -> list[_Row]:
    """Rows without the comments."""
    separator = _find_separator([line for line in lines if line.strip() and line[0] != "#"])
    rows = []
    for number, line in _records(lines, separator):
        bare = line.strip(f' \t"{separator}')
        if name := document_mark(bare, number):
            rows.append(_Row(number, [], name))
        elif not (_WRAPPING.fullmatch(bare) or (bare[:1] == "#" and _is_comment(bare, separator))):
            cells = [cell.strip() for cell in _split_line(line, separator, number)]
            while cells and not cells[-1]:
                cells.pop()
            rows.append(_Row(number, cells))
    return rows


def _find_separator(lines: list[str]) -> str:
    counts = {separator: sum(separator in line for line in lines) for separator in "\t;,|"}
    commonest = max(counts, key=lambda separator: counts[separator])
    if commonest != "\t" and 2 * counts[commonest] > len(lines):
        return commonest
    return "\t" if any("\t" in line.strip() for line in lines) else " "


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, joined where a spreadsheet's note holds a line break.

    The csv module cannot do this: it would take a bare `"` token for the start of such a cell.
    """
    opens_cell = re.compile(rf'[{separator}]"(?![{separator}])(?:[^"\t]|"")++$')
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        parts = [line]
        is_unbalanced = separator != " " and line.count('"') % 2 and not line.startswith("# ")
        if is_unbalanced and opens_cell.search(line):
            for _, part in numbered:
                parts.append(part)
                if part.count('"') % 2:
                    break
            else:
                raise InputError(f"Line {number} has a quotation mark that is never closed.")
        yield number, " ".join(parts)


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


def _under_header(rows: list[_Row]) -> tuple[_Columns, list[_Row]] | None:
    has_seen_label = False
    for position, row in enumerate(rows[:_HEAD_ROWS]):
        names = [re.sub("[^a-z]", "", cell.lower()) for cell in row.cells]
        token, label = _find(names, _TOKEN_NAMES), _find(names, _LABEL_NAMES)
        # Further down, "word metaphor" is a token and its label.
        if (
            token is not None
            and label is not None
            and not (has_seen_label and is_label(names[label]))
        ):
            sentence = _find(names, _SENTENCE_NAMES)
            # `metaphorist detect` calls the document `id`; elsewhere that numbers the tokens.
            is_ours = names[:3] == ["id", "sentence", "index"]
            document = 0 if is_ours else _find(names, _DOCUMENT_NAMES)
            marks = [above for above in rows[:position] if above.starts_document]
            body = rows[position + 1 :]
            if sentence is not None:  # then an empty row is only an empty row
                body = [r for r in body if r.starts_document or r.cells not in ([], row.cells)]
            return _Columns(token, label, document, sentence, row.cells), marks + body
        has_seen_label |= len(row.cells) > 1 and is_label(row.cells[-1])
    return None


def _find(names: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)


def _without_header(rows: list[_Row]) -> tuple[_Columns, list[_Row]]:
    """The token is in the first column that is not empty or a number, and the label in the last."""
    start = next((n for n, row in enumerate(rows) if len(row.cells) > 1), len(rows))
    rows = [r for r in rows[:start] if " " not in _cell(r, 0)] + rows[start:]  # without a title
    filled = [row for row in rows if row.cells]
    widest = max(filled, key=lambda row: len(row.cells), default=_Row(0, []))
    label = max(1, len(widest.cells) - 1)
    numbers = [c for c in range(label) if all(_is_number(_cell(row, c)) for row in filled)]
    token = next((column for column in range(label) if column not in numbers), 0)
    for row in filled:
        if token < len(row.cells) - 1 < label and _is_decided(row.cells[-1]):
            raise InputError(
                f"Line {row.line} has {len(row.cells)} columns, and line {widest.line} has "
                f"{len(widest.cells)}. Put the label last on every line, or name the columns "
                "token and label in a header."
            )
    return _Columns(token, label), rows


def _is_number(cell: str) -> bool:
    return not cell or cell.isdigit()


def _is_decided(cell: str) -> bool:
    return is_label(cell) and parse_label(cell, "") is not None
