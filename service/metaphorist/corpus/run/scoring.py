"""From passages to what is written and counted for them."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import orjson

from metaphorist.answers import Answer
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.writers import Writer
from metaphorist.detector import Detector
from metaphorist.excerpts import Excerpt, Options
from metaphorist.pool import Pool
from metaphorist.reply import SentenceReply
from metaphorist.runtime.slices import in_order, slices
from metaphorist.tally import Tally
from metaphorist.text.cuts import Stretch

CONTEXT_TOKENS = 12
_CONTEXT_CHARACTERS = 200


class Metaphor(NamedTuple):
    """`left` and `right` are its context within the sentence."""

    sentence: int
    start: int
    end: int
    left: str
    word: str
    right: str
    lemma: str
    pos: str
    probability: float
    novelty: float | None
    subject: str
    object: str


class Digest(NamedTuple):
    """What the tables and the report need of a passage. `lemmas` and `pos` cover every token."""

    id: str
    columns: dict[str, Any]
    is_last: bool
    tally: list[int]
    lemmas: list[str]
    pos: list[str]
    metaphors: list[list[Any]]  # the fields of `Metaphor`


class Result(NamedTuple):
    """`bodies` has an item per writer. `digest` is a `Digest` as JSON, if it was asked for."""

    bodies: list[bytes]
    digest: bytes
    tally: Tally
    characters: int
    is_last: bool


@dataclass(frozen=True)
class Scorer:
    """It holds no model, and so can be sent to another machine."""

    threshold: float
    line_per_sentence: bool
    writers: list[Writer]
    with_digests: bool

    def results(self, pool: Pool, passages: Iterable[Passage]) -> Iterator[Result]:
        """Short passages share a slice, and so fill batches together. The pool runs meanwhile."""
        parts = slices(passages, Passage.size, pool.detector.slice_tokens)
        with pool:
            done = in_order(lambda part: pool.run(self.score, part), parts, threads=pool.threads)
            yield from chain.from_iterable(done)

    def score(self, detector: Detector, passages: list[Passage]) -> list[Result]:
        options = Options(self.threshold, self.line_per_sentence)
        excerpts = [
            Excerpt(
                Stretch(p.text, 0, 0, len(p.text)) if p.sentences is None else p.sentences, options
            )
            for p in passages
        ]
        answers = detector.answer(excerpts, model=detector.default_model)
        return list(map(self._result, passages, answers))

    def _result(self, passage: Passage, answer: Answer) -> Result:
        sentences, tally = answer
        digest = b""
        if self.with_digests:
            lemmas = [token["lemma"] for sentence in sentences for token in sentence["tokens"]]
            pos = [token["pos"] for sentence in sentences for token in sentence["tokens"]]
            metaphors = _metaphors(passage, sentences)
            digest = orjson.dumps(
                (passage.id, passage.columns, passage.is_last, [*tally], lemmas, pos, metaphors)
            )
        bodies = [writer.body(passage, sentences) for writer in self.writers]
        return Result(bodies, digest, tally, len(passage.text), passage.is_last)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Tokens die by reference count; looking for cycles among them costs a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _metaphors(passage: Passage, sentences: list[SentenceReply]) -> list[tuple[Any, ...]]:
    text, offset, rows = passage.text, passage.offset, []
    for number, sentence in enumerate(sentences, start=passage.sentences_before):
        tokens = sentence["tokens"]
        for token in [token for token in tokens if token["metaphor"]]:
            index, start, end = token["index"], token["start"], token["end"]
            first = max(
                tokens[max(0, index - CONTEXT_TOKENS)]["start"], start - _CONTEXT_CHARACTERS
            )
            last = tokens[min(index + CONTEXT_TOKENS, len(tokens) - 1)]["end"]
            last = min(last, end + _CONTEXT_CHARACTERS)
            subject, object_ = token["subject"], token["object"]
            rows.append(
                (
                    number,
                    start,
                    end,
                    " ".join(text[first - offset : start - offset].split()),
                    token["text"],
                    " ".join(text[end - offset : last - offset].split()),
                    token["lemma"],
                    token["pos"],
                    token["probability"],
                    token["novelty"],
                    "" if subject is None else tokens[subject]["text"],
                    "" if object_ is None else tokens[object_]["text"],
                )
            )
    return rows
