"""A sentence as columns: each list has an item per token."""

from dataclasses import dataclass

CONTENT_POS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})


@dataclass(frozen=True, slots=True)
class Parse:
    """`pos` holds Universal Dependencies tags; a word is a token whose tag is not PUNCT.

    On a VERB, `subjects` and `objects` give the index of the argument's head word.
    """

    pos: list[str]
    lemmas: list[str]
    subjects: list[int | None]
    objects: list[int | None]


@dataclass(frozen=True, slots=True)
class Sentence:
    """`tokens` are slices of the document; `forms` are their normalised spellings, for models.

    Offsets are code points, end exclusive. A sentence that brings its own `parse` is not parsed.
    """

    tokens: list[str]
    forms: list[str]
    starts: list[int]
    ends: list[int]
    parse: Parse | None = None


@dataclass(frozen=True, slots=True)
class Scores:
    """From 0 to 1. `novelties` have four decimals, or are None without a novelty head."""

    probabilities: list[float]
    novelties: list[float] | None = None


@dataclass(frozen=True, slots=True)
class ScoredSentence:
    """Scores are rounded as they are printed."""

    sentence: Sentence
    parse: Parse
    scores: Scores
