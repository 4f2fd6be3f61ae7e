"""From passages to what is written and counted for them."""

import gc
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import orjson

from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.writers import Writer
from metaphorist.detector import Detector
from metaphorist.reply import DocumentBuilder, SentenceReply
from metaphorist.tally import Tally
from metaphorist.text.segmenter import segment
from metaphorist.tokens import ScoredSentence, Sentence

CONTEXT_TOKENS = 12
_CONTEXT_CHARACTERS = 200
_STREAM_PASSAGES = 20_000  # a stream reads ahead by tokens, which empty documents lack

_Item = TypeVar("_Item")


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

    def results(self, detector: Detector, passages: Iterable[Passage]) -> Iterator[Result]:
        """A stream runs through many passages, so that short ones fill batches together."""
        remaining = iter(passages)
        for first in remaining:
            yield from self._stream(detector, chain([first], islice(remaining, _STREAM_PASSAGES)))

    def _stream(self, detector: Detector, passages: Iterable[Passage]) -> Iterator[Result]:
        ahead, behind = _fork((passage, self._sentences(passage)) for passage in passages)
        scored = detector.stream(
            chain.from_iterable(sentences for _, sentences in ahead), model=detector.default_model
        )
        for passage, sentences in behind:
            yield self._result(passage, list(islice(scored, len(sentences))))

    def _sentences(self, passage: Passage) -> list[Sentence]:
        if passage.sentences is not None:
            return passage.sentences
        return list(segment(passage.text, line_per_sentence=self.line_per_sentence))

    def _result(self, passage: Passage, scored: list[ScoredSentence]) -> Result:
        reply = DocumentBuilder(passage.text, threshold=self.threshold).build(scored)
        sentences = reply["sentences"]
        tally = Tally(
            reply["n_words"],
            reply["n_metaphors"],
            reply["n_content_words"],
            reply["n_content_metaphors"],
        )
        digest = b""
        if self.with_digests:
            lemmas = list(chain.from_iterable(sentence.parse.lemmas for sentence in scored))
            pos = list(chain.from_iterable(sentence.parse.pos for sentence in scored))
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


def _fork(items: Iterator[_Item]) -> tuple[Iterator[_Item], Iterator[_Item]]:
    """As `itertools.tee`, which however holds on to 57 items at a time."""
    queues = (deque[_Item](), deque[_Item]())

    def branch(own: deque[_Item], other: deque[_Item]) -> Iterator[_Item]:
        while True:
            if own:
                yield own.popleft()
            elif (item := next(items, None)) is None:
                return
            else:
                other.append(item)
                yield item

    return branch(*queues), branch(*reversed(queues))


def _metaphors(passage: Passage, sentences: list[SentenceReply]) -> list[tuple[Any, ...]]:
    text, offset, rows = passage.text, passage.offset, []
    for number, sentence in enumerate(sentences, start=passage.sentences_before):
        tokens = sentence["tokens"]
        for token in [token for token in tokens if token["metaphor"] and token["pos"] != "PUNCT"]:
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
