"""A sampled word's key, which leads back to its scores and gives none of them away."""

import re
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.labels.sample_sheet import KEY, Judgement

# It begins with a letter, or a spreadsheet might take it for a number or a date.
_KEY = re.compile(r"([wc])([0-9a-f]{8})-(\d{1,15})-(\d{1,15})")


class Frame(NamedTuple):
    """What a sample was drawn from: the words, or the content words, of a certain text."""

    content_only: bool
    fingerprint: str


class Key(NamedTuple):
    frame: Frame
    document: int
    start: int

    @classmethod
    def of(cls, row: Judgement) -> "Key":
        if (found := _KEY.fullmatch(row.key)) is None:
            raise InputError(f"The {KEY} on row {row.line} has been changed. Put it back.")
        return cls(Frame(found[1] == "c", found[2]), int(found[3]), int(found[4]))

    def __str__(self) -> str:
        letter = "c" if self.frame.content_only else "w"
        return f"{letter}{self.frame.fingerprint}-{self.document}-{self.start}"
