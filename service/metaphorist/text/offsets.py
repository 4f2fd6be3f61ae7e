"""Offsets in code points, as Python counts, or in UTF-16 units, as JavaScript and Java do."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Literal

from metaphorist.tokens import Sentence

OffsetUnit = Literal["codepoint", "utf16"]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # two UTF-16 units each


def length_in(unit: OffsetUnit, text: str) -> int:
    return len(text) if unit == "codepoint" else len(text.encode("utf-16-le")) // 2


def in_utf16(sentences: Iterable[Sentence], text: str, offset: int = 0) -> Iterator[Sentence]:
    """Count offsets anew, in place. They point into a document that has `text` at `offset`."""
    astral = [offset + match.start() for match in _ASTRAL.finditer(text)]
    for sentence in sentences:
        if astral:
            for offsets in (sentence.starts, sentence.ends):
                offsets[:] = [at + bisect_left(astral, at) for at in offsets]
        yield sentence
