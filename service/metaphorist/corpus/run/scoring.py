"""From passages to what is written and counted for them."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from metaphorist.answers import Answer
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.writers import Writer
from metaphorist.corpus.study.digest import digest
from metaphorist.detector import Detector
from metaphorist.excerpts import Excerpt, Options
from metaphorist.pool import Pool
from metaphorist.runtime.slices import in_order, slices
from metaphorist.tally import Tally
from metaphorist.text.cuts import Stretch


class Result(NamedTuple):
    """`bodies` has an item per writer. `digest` is empty unless it was asked for."""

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
        parts = slices(passages, Passage.size, pool.detector.slice_tokens, threads=pool.threads)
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
        digested = digest(passage, sentences, tally) if self.with_digests else b""
        bodies = [writer.body(passage, sentences) for writer in self.writers]
        return Result(bodies, digested, tally, len(passage.text), passage.is_last)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Tokens die by reference count; looking for cycles among them costs a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
