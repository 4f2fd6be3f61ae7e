"""CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from metaphorist.formats.columns import column_key

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if text[:1].isalnum() or not _FORMULA.match(text) or _NUMBER.fullmatch(text):
        return text
    return "'" + text


def column_headings(columns: Sequence[str], *, beside: Sequence[str]) -> list[str]:
    """Headings for carried columns: one that is named as one of ours gets `input_` in front."""
    taken = {column_key(name) for name in beside}
    headings = []
    for name in columns:
        while column_key(name) in taken:
            name = f"input_{name}"
        taken.add(column_key(name))
        headings.append(text_cell(name))
    return headings


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
