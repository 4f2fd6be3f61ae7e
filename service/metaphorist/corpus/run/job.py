"""Writing each input's files into a folder, so that a killed run can be taken up again."""

import codecs
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice

from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.drafts import Checksum, Draft
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.ledger import Attempt, Extent
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.plan import Task
from metaphorist.corpus.run.rewriting import rewrite
from metaphorist.corpus.run.scoring import Result
from metaphorist.corpus.run.stream import Score, with_closings
from metaphorist.corpus.run.writers import JsonLines, Writer
from metaphorist.domains.lexicon import Lexicon
from metaphorist.tally import Tally

_CHECKPOINT_S = 1.0


class FolderRun:
    """Results are appended to drafts, whose checksums the ledger records every second.

    An input's earlier files stay until its new ones are whole. `writers` begin with JSON Lines.
    """

    def __init__(
        self, corpus: Corpus, folder: OutputFolder, writers: Sequence[Writer], lexicon: Lexicon
    ) -> None:
        self._corpus, self._folder, self._writers, self._lexicon = corpus, folder, writers, lexicon
        self._whole_drafts: dict[str, Checksum] = {}
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_S

    def run(
        self, tasks: Sequence[Task], score: Score, *, on_scored: Callable[[int], object]
    ) -> Generator[tuple[str, bytes], None, None]:
        """Does the tasks as it is read, and gives each passage's input and digest, in order."""
        scores = _Scores(self._corpus, [task for task in tasks if task.needs_model], score)
        for task in tasks:
            name = task.attempt.name
            for digest in self._folder.ledger.stored_digests(task.attempt):
                yield name, digest
            if task.attempt.is_finished:
                continue
            results = scores.of(task, on_scored) if task.needs_model else self._rewritten(task)
            for digest in self._write(task.attempt, results):
                yield name, digest
            self._finish(task)
        self._checkpoint()

    def _rewritten(self, task: Task) -> Iterator[Result]:
        assert task.earlier
        extents = self._folder.ledger.extents(task.earlier)
        return rewrite(
            self._folder.path(task.attempt.name + JsonLines.suffix),
            zip(self._corpus.passages(task.item), extents, strict=True),
            skip=task.attempt.passages,
            writers=self._writers,
            lexicon=self._lexicon,
        )

    def _write(self, attempt: Attempt, results: Iterable[Result]) -> Iterator[bytes]:
        with closing(_InputFiles(attempt, self._folder, self._writers)) as files:
            for result in results:
                files.add(result)
                if time.monotonic() > self._checkpoint_due:
                    files.record()
                    self._checkpoint()
                yield result.digest
            files.record()

    def _finish(self, task: Task) -> None:
        attempt, earlier = task.attempt, task.earlier
        if earlier and task.displaces_another:
            for suffix in earlier.checksums:
                self._folder.keep(earlier.name + suffix, because="is from an earlier run's input")
        if earlier:
            self._folder.ledger.forget(earlier)
        attempt.is_finished = True
        self._folder.ledger.record(attempt)
        self._whole_drafts |= {attempt.name + s: c for s, c in attempt.checksums.items()}

    def _checkpoint(self) -> None:
        """A file that can be seen is on record, and so is never scored again."""
        self._folder.ledger.commit()
        self._folder.publish(self._whole_drafts)
        self._whole_drafts, self._checkpoint_due = {}, time.monotonic() + _CHECKPOINT_S


class _Scores:
    """One stream of results for all tasks, so that the documents of small files share batches."""

    def __init__(self, corpus: Corpus, tasks: Sequence[Task], score: Score) -> None:
        self._owners: deque[Task] = deque()  # of the passages in flight
        self._results = score(self._passages(corpus, tasks)) if tasks else iter(())
        self._upcoming: Result | None = None

    def of(self, task: Task, on_scored: Callable[[int], object]) -> Iterator[Result]:
        """Ask for each task in turn."""
        while result := self._upcoming or next(self._results, None):
            if self._owners[0] is not task:
                self._upcoming = result
                return
            self._owners.popleft()
            self._upcoming = None
            on_scored(result.characters)
            yield result

    def _passages(self, corpus: Corpus, tasks: Sequence[Task]) -> Iterator[Passage]:
        for task in tasks:
            for passage in islice(corpus.passages(task.item), task.attempt.passages, None):
                self._owners.append(task)
                yield passage


class _InputFiles:
    """An attempt's open drafts, one for each writer."""

    def __init__(self, attempt: Attempt, folder: OutputFolder, writers: Sequence[Writer]) -> None:
        self._attempt, self._ledger, self._writers = attempt, folder.ledger, writers
        self._tally, self._characters = Tally(*attempt.tally), attempt.characters
        self._extents: list[Extent] = []
        self._digests: list[bytes] = []
        self._drafts: list[Draft] = []
        with ExitStack() as stack:
            for writer in writers:
                written = attempt.checksums[writer.suffix]
                draft = Draft(folder.draft(attempt.name + writer.suffix), written)
                self._drafts.append(stack.enter_context(closing(draft)))
                if not written.size:  # Excel needs the byte-order mark to show accents
                    draft.write(codecs.BOM_UTF8 * writer.suffix.endswith(".csv") + writer.header)
            self.close = stack.pop_all().close

    def add(self, result: Result) -> None:
        pieces, self._tally = with_closings(result, self._tally, self._writers)
        for draft, piece in zip(self._drafts, pieces, strict=True):
            draft.write(piece)
        self._extents.append((len(pieces[0]), *result.tally))
        self._digests.append(result.digest)
        self._characters += result.characters

    def record(self) -> None:
        attempt = self._attempt
        for writer, draft in zip(self._writers, self._drafts, strict=True):
            attempt.checksums[writer.suffix] = draft.flush()
        attempt.passages += len(self._extents)
        attempt.tally, attempt.characters = self._tally, self._characters
        self._ledger.record(attempt, self._extents, self._digests)
        self._extents, self._digests = [], []
