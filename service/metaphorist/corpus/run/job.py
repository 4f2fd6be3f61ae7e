"""Scoring a corpus into a stream, or into a folder so that a killed run can be taken up again."""

import codecs
import hashlib
import io
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NoReturn

import orjson
from tqdm import tqdm

from metaphorist.corpus.run.corpus import Corpus, Input
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.ledger import Progress
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.scoring import Result
from metaphorist.corpus.run.writers import Writer
from metaphorist.tally import Tally

Score = Callable[[Iterable[Passage]], Iterator[Result]]

_CHECKPOINT_S = 1.0
# Each call of the system hands the GIL to a scoring thread, so we write seldom.
_FLUSH_S = 0.1
_BUFFER_BYTES = 120_000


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
    stream.write(writer.header)
    tally, waiting, written_at = Tally(), io.BytesIO(), time.monotonic()
    for result in score(chain.from_iterable(map(corpus.passages, corpus.inputs))):
        tally = _write(result, tally, [writer], [waiting])
        bar.update(result.characters)
        if time.monotonic() - written_at > _FLUSH_S:
            stream.write(waiting.getbuffer())
            stream.flush()
            waiting, written_at = io.BytesIO(), time.monotonic()
    stream.write(waiting.getbuffer())
    stream.flush()


class FolderRun:
    """Brings the folder's file of each writer for each input up to date.

    Results are appended to drafts, whose sizes the ledger records every second. What a kill
    leaves past those sizes is cut off by the next run.
    """

    def __init__(
        self,
        corpus: Corpus,
        folder: OutputFolder,
        writers: Sequence[Writer],
        settings: Sequence[object],
    ) -> None:
        """`settings` hold whatever changes the results, other than the documents."""
        self._corpus, self._folder, self._writers = corpus, folder, writers
        self._earlier = folder.ledger.progress()
        self._finished: list[str] = []
        self._checkpoint_at = time.monotonic()
        self.pending: list[tuple[Input, Progress]] = []
        self.characters_done = 0
        for item in corpus.inputs:
            key = hashlib.sha256(orjson.dumps((item.checksum, settings))).hexdigest()
            progress = self._earlier.get(item.source.name)
            if progress is None or progress.key != key or not self._is_intact(item, progress):
                progress = Progress(key=key, sizes={writer.suffix: 0 for writer in writers})
            self.characters_done += progress.characters
            if not progress.is_finished:
                self.pending.append((item, progress))

    @property
    def files(self) -> list[str]:
        return [i.source.name + w.suffix for i in self._corpus.inputs for w in self._writers]

    @property
    def leftovers(self) -> list[str]:
        """Results of earlier runs whose inputs are not among this run's."""
        names = {item.source.name for item in self._corpus.inputs}
        files = (n + s for n, old in self._earlier.items() if n not in names for s in old.sizes)
        return [file for file in files if self._folder.path(file).exists()]

    def run(self, score: Score, *, bar: "tqdm[NoReturn]") -> None:
        owners: deque[int] = deque()  # for each passage in flight, its place in `pending`

        def passages() -> Iterator[Passage]:
            for place, (item, progress) in enumerate(self.pending):
                for passage in islice(self._corpus.passages(item), progress.passages, None):
                    owners.append(place)
                    yield passage

        results = score(passages())
        upcoming = next(results, None)

        def results_of(place: int) -> Iterator[Result]:
            nonlocal upcoming
            while upcoming is not None and owners[0] == place:
                owners.popleft()
                bar.update(upcoming.characters)
                yield upcoming
                upcoming = next(results, None)

        for place, (item, progress) in enumerate(self.pending):
            self._write_input(item.source.name, progress, results_of(place))
        self._checkpoint()

    def _is_intact(self, item: Input, progress: Progress) -> bool:
        for suffix, size in progress.sizes.items():
            file = item.source.name + suffix
            if progress.is_finished and _size(self._folder.draft(file)) == size:
                self._folder.publish(file)  # the kill came between the record and the renaming
            if progress.is_finished and _size(self._folder.path(file)) != size:
                return False
            if not progress.is_finished and _size(self._folder.draft(file)) < size:
                return False
        return True

    def _write_input(self, name: str, progress: Progress, results: Iterable[Result]) -> None:
        folder, ledger = self._folder, self._folder.ledger
        if not progress.passages and name in self._earlier:
            for suffix in self._earlier[name].sizes:
                folder.path(name + suffix).unlink(missing_ok=True)
            ledger.forget(name)
        tally, digests = Tally(*progress.tally), list[bytes]()
        with ExitStack() as stack:
            drafts = [stack.enter_context(self._open(name, w, progress)) for w in self._writers]

            def record() -> None:
                for writer, draft in zip(self._writers, drafts, strict=True):
                    draft.flush()
                    progress.sizes[writer.suffix] = draft.tell()
                progress.tally = tally
                ledger.record(name, progress, digests)
                digests.clear()

            for result in results:
                tally = _write(result, tally, self._writers, drafts)
                digests.append(result.digest)
                progress.passages += 1
                progress.characters += result.characters
                if time.monotonic() - self._checkpoint_at > _CHECKPOINT_S:
                    record()
                    self._checkpoint()
            progress.is_finished = True
            record()
        self._finished += [name + writer.suffix for writer in self._writers]

    def _checkpoint(self) -> None:
        """A file that can be seen is on record, and so is never scored again."""
        self._folder.ledger.commit()
        while self._finished:
            self._folder.publish(self._finished.pop())
        self._checkpoint_at = time.monotonic()

    def _open(self, name: str, writer: Writer, progress: Progress) -> BinaryIO:
        size = progress.sizes[writer.suffix]
        draft = self._folder.draft(name + writer.suffix).open(
            "r+b" if size else "wb", _BUFFER_BYTES
        )
        if size:
            draft.truncate(draft.seek(size))
        else:  # Excel needs the byte-order mark to show accents
            draft.write(codecs.BOM_UTF8 * writer.suffix.endswith(".csv") + writer.header)
        return draft


def _write(
    result: Result, tally: Tally, writers: Sequence[Writer], streams: Sequence[BinaryIO]
) -> Tally:
    """Takes and returns the counts of the document that is open."""
    tally = tally.plus(result.tally)
    for writer, stream, body in zip(writers, streams, result.bodies, strict=True):
        stream.write(body)
        if result.is_last:
            stream.write(writer.closing(tally.counts()))
    return Tally() if result.is_last else tally


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else -1
