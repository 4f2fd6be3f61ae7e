"""The reply of `POST /detect` and `Detector.detect`, as plain dictionaries."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Literal, TypedDict

from metaphorist.tokens import CONTENT_POS, ScoredSentence

OffsetUnit = Literal["codepoint", "utf16"]
Include = Literal["all", "metaphors"]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # two UTF-16 units each


class TokenReply(TypedDict):
    index: int
    text: str
    start: int
    end: int
    lemma: str
    pos: str
    probability: float
    metaphor: bool
    novelty: float | None
    subject: int | None
    object: int | None


class SentenceReply(TypedDict):
    start: int
    end: int
    tokens: list[TokenReply]


class Counts(TypedDict):
    n_words: int
    n_metaphors: int
    density: float | None
    n_content_words: int
    n_content_metaphors: int
    content_density: float | None


class DocumentReply(Counts):
    sentences: list[SentenceReply]


class Header(TypedDict):
    model: str
    model_version: str
    threshold: float
    offset_unit: OffsetUnit


class Reply(Header):
    documents: list[DocumentReply]


class DocumentBuilder:
    """Describes one document's sentences as they arrive, and keeps only their counts."""

    def __init__(
        self,
        text: str,
        *,
        threshold: float,
        offset_unit: OffsetUnit = "codepoint",
        include: Include = "all",
    ) -> None:
        self._threshold = threshold
        self._include_all = include == "all"
        self._astral = [m.start() for m in _ASTRAL.finditer(text)] if offset_unit == "utf16" else []
        self._words = self._metaphors = self._content_words = self._content_metaphors = 0

    def add(self, scored: ScoredSentence) -> SentenceReply:
        sentence, parse, scores = scored.sentence, scored.parse, scored.scores
        starts, ends = self._offsets(sentence.starts), self._offsets(sentence.ends)
        tokens: list[TokenReply] = []
        for index, (pos, probability) in enumerate(
            zip(parse.pos, scores.probabilities, strict=True)
        ):
            metaphor = probability >= self._threshold
            novelty = None
            if pos != "PUNCT":
                self._words += 1
                self._metaphors += metaphor
            if pos in CONTENT_POS:
                self._content_words += 1
                if metaphor:
                    self._content_metaphors += 1
                    novelty = scores.novelties[index] if scores.novelties else None
            if metaphor or self._include_all:
                tokens.append(
                    {
                        "index": index,
                        "text": sentence.tokens[index],
                        "start": starts[index],
                        "end": ends[index],
                        "lemma": parse.lemmas[index],
                        "pos": pos,
                        "probability": probability,
                        "metaphor": metaphor,
                        "novelty": novelty,
                        "subject": parse.subjects[index],
                        "object": parse.objects[index],
                    }
                )
        return {"start": starts[0], "end": ends[-1], "tokens": tokens}

    def counts(self) -> Counts:
        """The counts of the sentences added so far."""
        return {
            "n_words": self._words,
            "n_metaphors": self._metaphors,
            "density": _density(self._metaphors, self._words),
            "n_content_words": self._content_words,
            "n_content_metaphors": self._content_metaphors,
            "content_density": _density(self._content_metaphors, self._content_words),
        }

    def build(self, sentences: Iterable[ScoredSentence]) -> DocumentReply:
        replies = [self.add(sentence) for sentence in sentences]
        return {**self.counts(), "sentences": replies}

    def _offsets(self, offsets: list[int]) -> list[int]:
        if not self._astral:
            return offsets
        return [offset + bisect_left(self._astral, offset) for offset in offsets]


def _density(metaphors: int, words: int) -> float | None:
    return metaphors / words if words else None
