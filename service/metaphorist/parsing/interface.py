"""What the detector needs from a parser."""

from collections.abc import Sequence
from typing import Protocol

from metaphorist.tokens import Batch


class Parser(Protocol):
    version: str

    def parse(self, sentences: Sequence[list[str]]) -> Batch:
        """Parse sentences of normalised forms, of any length, on this thread. Thread-safe.

        A tag is PUNCT exactly where `is_punctuation` holds for the form.
        """
