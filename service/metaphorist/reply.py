"""The reply of `POST /detect` and `Detector.detect`, as plain dictionaries."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from metaphorist.fields import TokenReply
from metaphorist.tally import Counts, Tally
from metaphorist.tokens import CONTENT_POS, ScoredSentence

OffsetUnit = Literal["codepoint", "utf16"]
Include = Literal["all", "metaphors"]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # two UTF-16 units each


class SentenceReply(TypedDict):
    start: Annotated[int, Field(ge=0)]
    end: Annotated[int, Field(ge=0)]
    tokens: list[TokenReply]


class DocumentReply(Counts):
    sentences: list[SentenceReply]


class Header(TypedDict):
    model: str
    model_version: Annotated[str, Field(description="Changes exactly when results can.")]
    threshold: float
    offset_unit: OffsetUnit


class Reply(Header):
    documents: Annotated[
        list[DocumentReply], Field(description="One for each document sent, in order.")
    ]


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
                        "kind": None,
                        "domain": None,
                    }
                )
        return {"start": starts[0], "end": ends[-1], "tokens": tokens}

    def counts(self) -> Counts:
        """The counts of the sentences added so far."""
        return Tally(
            self._words, self._metaphors, self._content_words, self._content_metaphors
        ).counts()

    def build(self, sentences: Iterable[ScoredSentence]) -> DocumentReply:
        replies = [self.add(sentence) for sentence in sentences]
        return {**self.counts(), "sentences": replies}

    def _offsets(self, offsets: list[int]) -> list[int]:
        if not self._astral:
            return offsets
        return [offset + bisect_left(self._astral, offset) for offset in offsets]
