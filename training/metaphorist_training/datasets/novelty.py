"""Crowd ratings of how novel VUA's metaphors are (Do Dinh, Wieland and Gurevych 2018).

A rating is filed under three positions, from 0: the document in alphabetical order, the sentence
and the token. The raters' corpus counts a unit such as "of course" as one token, so within a
sentence our position is theirs plus a shift that never shrinks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.tables import read_table

_MAX_SHIFT = 8
# Only content words were rated, so a shifted rating never belongs to one of these.
_FUNCTION_WORDS = (
    "after against among as at between by from in into of on onto that these this those "
    "throughout to toward towards under upon with within without"
)
_UNRATED = frozenset(_FUNCTION_WORDS.split())


def add_novelties(examples: list[Example], documents: list[str], path: Path) -> list[Example]:
    """Add ratings, rescaled to run from 0 to 1. `examples` must include the empty sentences."""

    def convert(text: str, sentence: str, token: str, score: str) -> tuple[str, int, int, float]:
        if not -1 <= float(score) <= 1:
            raise ValueError(f"a score is {float(score)}, and must be from -1 to 1")
        return documents[int(text)], int(sentence), int(token), (float(score) + 1) / 2

    ratings: dict[tuple[str, int], dict[int, float]] = defaultdict(dict)
    columns = ("text id", "sentence id", "token id", "score")
    for document, sentence, token, novelty in read_table(path, columns, convert):
        ratings[document, sentence][token] = novelty
    seen: Counter[str] = Counter()
    rated = []
    for example in examples:
        novelties = _align(example, ratings[example.document, seen[example.document]])
        rated.append(replace(example, novelties=novelties))
        seen[example.document] += 1
    return rated


def _align(example: Example, ratings: dict[int, float]) -> list[float | None]:
    """Keep a rating where all the readings that need the smallest shift agree on its token."""
    novelties: list[float | None] = [None] * len(example.tokens)
    positions = sorted(ratings)
    metaphors = {index for index, label in enumerate(example.labels) if label}
    content = {index for index in metaphors if example.tokens[index].lower() not in _UNRATED}
    for most in range(_MAX_SHIFT + 1):
        if readings := list(_readings(positions, content, 0, most)):
            break
    else:  # a word of that list can be an adverb
        readings = [positions] if metaphors.issuperset(positions) else []
    for position, choices in zip(positions, zip(*readings, strict=True), strict=False):
        if len(set(choices)) == 1:
            novelties[choices[0]] = ratings[position]
    return novelties


def _readings(
    positions: Sequence[int], allowed: set[int], least: int, most: int
) -> Iterator[list[int]]:
    """Every way to move the positions onto allowed tokens by shifts that never shrink."""
    if not positions:
        yield []
        return
    for shift in range(least, most + 1):
        if positions[0] + shift in allowed:
            for rest in _readings(positions[1:], allowed, shift, most):
                yield [positions[0] + shift, *rest]
