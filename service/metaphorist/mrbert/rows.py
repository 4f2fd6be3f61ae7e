"""MrBERT's input sequences, as flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

from metaphorist.runtime.ragged import Ragged
from metaphorist.tokens import Indices

SPANS_PER_VERB = 5  # the verb, its subject, its object, the sentence, the verb's own pieces


class Rows(NamedTuple):
    """A row is one sequence for the encoder. A position counts its pieces, then its markers.

    A token is an index into the batch. Where verbs need several rows, each has the same tokens.
    """

    pieces: Ragged
    tokens: Ragged  # (n, 3): the token, its first piece's position, 1 if an earlier row has it
    markers: Ragged  # (n, 3): a packed marker's kind, its anchor's position, its group from 1
    verbs: Ragged  # (n, 1 + 2 * SPANS_PER_VERB): the token, then each span's position and size

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*map(Ragged.join, zip(*parts, strict=True)))

    @property
    def sizes(self) -> Indices:
        return self.pieces.lengths + self.markers.lengths

    def take(self, rows: Indices) -> "Rows":
        return Rows(*(part.take(rows) for part in self))

    def cut(self, start: int, end: int) -> "Rows":
        return Rows(*(part.cut(start, end) for part in self))
