"""Counts of words and metaphors."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict


class Counts(TypedDict):
    n_words: Annotated[int, Field(ge=0, description="Tokens with a letter or a digit.")]
    n_metaphors: Annotated[int, Field(ge=0)]
    density: Annotated[float | None, Field(description="Metaphors per word; null without words.")]
    n_content_words: Annotated[int, Field(ge=0, description="Words tagged NOUN, VERB, ADJ or ADV.")]
    n_content_metaphors: Annotated[int, Field(ge=0)]
    content_density: Annotated[float | None, Field(description="The same for content words.")]


class Tally(NamedTuple):
    words: int = 0
    metaphors: int = 0
    content_words: int = 0
    content_metaphors: int = 0

    def plus(self, other: Iterable[int]) -> "Tally":
        return Tally(*map(int.__add__, self, other))

    def counts(self) -> Counts:
        words, metaphors, content_words, content_metaphors = self
        return {
            "n_words": words,
            "n_metaphors": metaphors,
            "density": metaphors / words if words else None,
            "n_content_words": content_words,
            "n_content_metaphors": content_metaphors,
            "content_density": content_metaphors / content_words if content_words else None,
        }
