"""A labelled sentence, as each reader of own labels returns it."""

import re
from typing import NamedTuple

_FORMULA_GUARD = re.compile(r"^'(?=[-=+@＝＋－＠])")


class LabelledSentence(NamedTuple):
    """A token's label is 1 for a metaphor, 0 for a literal use, or None.

    `place` is where the file has it, as in "line 12".
    """

    tokens: list[str]
    labels: list[float | None]
    document: str
    place: str


def unguarded(cell: str) -> str:
    """Without the apostrophe that our CSV files put before what looks like a formula."""
    return _FORMULA_GUARD.sub("", cell)
