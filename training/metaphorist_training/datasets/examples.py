"""A labelled sentence, as every reader returns it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metaphorist.text.forms import normalise
from metaphorist.tokens import Floats, Parse


@dataclass(frozen=True)
class Example:
    """Each list has an item per token.

    A label is 1 for a metaphor, 0 for a literal use, a teacher's probability, or None where the
    token is unlabelled. `novelties` run from 0 to 1. On a metaphor, `directs` is 1 for a direct one
    and 0 for an indirect one. `pos` holds the set's own tags.
    `targets` is for sets that bring each target verb's arguments: the target verbs are its only
    VERBs, and the other tags are X.
    """

    tokens: list[str]
    labels: list[float | None]
    document: str = ""
    sentence_id: str = ""
    genre: str = ""
    pos: list[str] | None = None
    novelties: list[float | None] | None = None
    targets: Parse | None = None
    directs: list[float | None] | None = None

    @cached_property
    def forms(self) -> list[str]:
        return [normalise(token) for token in self.tokens]


def targets_of(examples: Sequence[Example]) -> Floats:
    """(tokens, 3): metaphor, novelty and direct, NaN where there is no label."""
    columns: tuple[list[float | None], ...] = ([], [], [])
    for example in examples:
        given = example.labels, example.novelties, example.directs
        for column, values in zip(columns, given, strict=True):
            column += values or [None] * len(example.tokens)
    return np.array(columns, np.float32).T.copy()


@dataclass(frozen=True, slots=True)
class Scores:
    """A model's answers for an example's tokens, from 0 to 1."""

    probabilities: list[float]
    novelties: list[float] | None = None
    directs: list[float] | None = None
