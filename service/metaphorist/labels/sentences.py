"""A labelled sentence, as each reader of own labels returns it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from metaphorist.text.segmenter import segment

_FORMULA_GUARD = re.compile(r"^'(?=[-=+@＝＋－＠])")


class LabelledSentence(NamedTuple):
    """A token's label is 1 for a metaphor, 0 for a literal use, or None.

    `place` is where the file has it, as in "line 12".
    """

    tokens: list[str]
    labels: list[float | None]
    document: str
    place: str

    @classmethod
    def of_text(
        cls, text: str, labels: Mapping[int, float | None], document: str, place: str
    ) -> "LabelledSentence":
        """`labels` are by offset. Each goes to the token that is there."""
        sentence = cls([], [], document, place)
        for part in segment(text):
            sentence.tokens.extend(part.tokens)
            for start, end in zip(part.starts, part.ends, strict=True):
                given = (labels[offset] for offset in range(start, end) if offset in labels)
                sentence.labels.append(next(given, None))
        return sentence


def unguarded(cell: str) -> str:
    """Without the apostrophe that our CSV files put before what looks like a formula."""
    return _FORMULA_GUARD.sub("", cell)
