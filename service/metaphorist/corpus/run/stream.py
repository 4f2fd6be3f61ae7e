"""Scoring a corpus into a stream, such as standard output."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, NoReturn

from tqdm import tqdm

from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.scoring import Result
from metaphorist.corpus.run.writers import Writer
from metaphorist.tally import Tally

Score = Callable[[Iterable[Passage]], Iterator[Result]]

_FLUSH_S = 0.1  # each call of the system hands the GIL to a scoring thread, so we write seldom
_NO_WORDS = Tally()


def progress_bar(corpus: Corpus, *, done: int = 0, is_hidden: bool = False) -> "tqdm[NoReturn]":
    """On standard error if that is a terminal, for a run of more than a second."""
    return tqdm(
        total=corpus.characters,
        initial=done,
        unit=" characters",
        unit_scale=True,
        smoothing=0.05,
        delay=1,
        disable=is_hidden or None,
    )


def write_stream(
    corpus: Corpus, score: Score, writer: Writer, stream: BinaryIO, *, bar: "tqdm[NoReturn]"
) -> None:
    tally, waiting, written_at = Tally(), [writer.header], time.monotonic()
    for result in score(chain.from_iterable(map(corpus.passages, corpus.inputs))):
        (piece,), tally = with_closings(result, tally, [writer])
        waiting.append(piece)
        bar.update(result.characters)
        if time.monotonic() - written_at > _FLUSH_S:
            stream.write(b"".join(waiting))
            stream.flush()
            waiting, written_at = [], time.monotonic()
    stream.write(b"".join(waiting))
    stream.flush()


def with_closings(
    result: Result, before: Tally, writers: Iterable[Writer]
) -> tuple[list[bytes], Tally]:
    """What each writer adds for the result. Takes and gives the counts of the open document."""
    tally = before.plus(result.tally) if any(before) else result.tally
    if not result.is_last:
        return result.bodies, tally
    counts = tally.counts()
    pairs = zip(result.bodies, writers, strict=True)
    return [body + writer.closing(counts) for body, writer in pairs], _NO_WORDS
