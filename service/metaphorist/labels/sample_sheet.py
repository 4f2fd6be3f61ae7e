"""The spreadsheet that `metaphorist sample` writes: a word to judge on each row."""

import re
from pathlib import Path
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.columns import find_column
from metaphorist.formats.tables import Table
from metaphorist.labels.names import check_spellings, parse_label
from metaphorist.labels.sentences import LabelledSentence, unguarded

KEY = "sample_key"  # by which the file is known, whatever else its owner changes
COLUMNS = ("item", "word", "gold", "sentence", "previous_sentence", "document", KEY, "folder")
OPENING, CLOSING = "[[", "]]"

_MARKED = re.compile(rf"{re.escape(OPENING)}(?!\[)(.+?){re.escape(CLOSING)}", re.DOTALL)


class Judgement(NamedTuple):
    """A row. Any cell but the key and the label may be gone."""

    line: int
    key: str
    label: float | None
    item: str
    marked_sentence: str
    document: str
    folder: str

    def sentence(self) -> LabelledSentence:
        """Its sentence, in which only its word has a label."""
        marked = unguarded(self.marked_sentence)
        if (word := _MARKED.search(marked)) is None:
            raise InputError(f"Row {self.line} has no sentence with a word in {OPENING} {CLOSING}.")
        text = marked[: word.start()] + word[1] + marked[word.end() :]
        labels = {word.start(): self.label}
        return LabelledSentence.of_text(text, labels, self.document, f"row {self.line}")


def read_judgements(path: Path) -> list[Judgement] | None:
    """Each word once, or None if the file is not a sample."""
    try:
        tables = Table.open_all(path, column=KEY)
    except InputError as error:
        if KEY in str(error):
            raise
        return None  # the other readers have better words for what is wrong with it
    tables = [t for t in tables if find_column(t.columns, KEY) or _marks_its_words(t)]
    if not tables:
        return None
    rows: dict[str, Judgement] = {}
    for row in (row for table in tables for row in _rows(table)):
        earlier = rows.setdefault(row.key, row)
        if earlier.label is None:
            rows[row.key] = row
        elif row.label not in (None, earlier.label):
            raise InputError(
                f"Rows {earlier.line} and {row.line} judge the same word, and disagree. Keep one."
            )
    return list(rows.values())


def _marks_its_words(table: Table) -> bool:
    if not (column := find_column(table.columns, "sentence")) or "word" not in table.columns:
        return False
    first = next(table.rows(skip=lambda cause: None), None)
    return first is not None and _MARKED.search(first.cells[column]) is not None


def _rows(table: Table) -> list[Judgement]:
    names = {name: find_column(table.columns, name) or "" for name in COLUMNS}
    for needed in ("gold", KEY):
        if not names[needed]:
            raise InputError(f"It is a sample without its column {needed}. Put that back.")
    if any(name == f"{names['gold']} {n}" for n, name in enumerate(table.columns, start=1)):
        raise InputError("Two columns are named gold. Rename one.")
    rows, spellings = [], set()
    for line, found in table.rows():
        cells = {name: found.get(column, "").strip() for name, column in names.items()}
        if cells[KEY]:
            label = parse_label(cells["gold"], f"Row {line}")
            rest = (cells[name] for name in ("item", "sentence", "document", "folder"))
            rows.append(Judgement(line, cells[KEY].lower(), label, *rest))
            spellings.add(cells["gold"])
        elif cells["word"] and cells["sentence"]:  # and not a total below the rows
            raise InputError(f"Row {line} has no {KEY}. Put it back, or delete the row.")
    check_spellings(spellings)
    return rows
