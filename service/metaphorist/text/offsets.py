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


def placed(
    sentences: Iterable[Sentence], text: str, offset: int, unit: OffsetUnit
) -> Iterator[Sentence]:
    """Move offsets, in place, from `text` into a document that has `text` at `offset`."""
    astral = [match.start() for match in _ASTRAL.finditer(text)] if unit == "utf16" else []
    for sentence in sentences:
        for offsets in (sentence.starts, sentence.ends):
            if astral:
                offsets[:] = [at + offset + bisect_left(astral, at) for at in offsets]
            elif offset:
                offsets[:] = [at + offset for at in offsets]
        yield sentence
