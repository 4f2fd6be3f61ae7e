"""One request on its way through the workers: cut into parts, and written back as JSON."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from metaphorist import splicing
from metaphorist.detector import Detector
from metaphorist.excerpts import Excerpt, Options, cut_documents, document_size
from metaphorist.reply import Header
from metaphorist.request import DetectRequest
from metaphorist.runtime.model import Sharing, Usage
from metaphorist.tally import Tally

Written = tuple[bytes, Tally]  # an excerpt's JSON, and its counts

_CHUNK_BYTES = 448 * 1024  # for a larger one, each copy would take new pages from the system


def write_slice(
    detector: Detector, excerpts: list[Excerpt], model: str, sharing: Sharing
) -> tuple[deque[Written], Usage]:
    """A worker's task: it takes text, and returns bytes."""
    usage = Usage()
    answers = detector.answer(excerpts, model=model, usage=usage, sharing=sharing, for_json=True)
    started = time.perf_counter()
    written = deque(
        (splicing.excerpt_items(excerpt, answer), answer.tally)
        for excerpt, answer in zip(excerpts, answers, strict=True)
    )
    usage.reply_s += time.perf_counter() - started
    return written, usage


def warm_up(detector: Detector) -> None:
    """So that no request waits for what is loaded on first use, such as the words of headlines."""
    excerpts = list(cut_documents(["The Engine Warms Up For A Zorbek."], Options(0), size=100))
    for model in detector.models:
        write_slice(detector, excerpts, model, Sharing(has_spare_core=detector.threads > 1))


@dataclass(slots=True)
class Part:
    """A job's share of a slice."""

    job: "Job"
    number: int
    excerpts: list[Excerpt]
    n_tokens: int
    is_last: bool


class ReplyChunk(NamedTuple):
    """A stretch of the reply, and how much it adds to the counts."""

    content: bytes
    n_tokens: int
    n_words: int
    n_metaphors: int
    is_last: bool


class Extras(NamedTuple):
    """Further fields for the reply, and for each of its documents in turn."""

    reply: Mapping[str, Any]
    documents: Sequence[Mapping[str, Any]]


NO_EXTRAS = Extras({}, ())


class Job:
    """Made on the event loop, where `chunks` delivers the reply in order, or an exception."""

    def __init__(
        self,
        request: DetectRequest,
        header: Header,
        *,
        is_short: bool,
        slice_tokens: int,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        self.model = header["model"]
        self.is_short = is_short
        self.created_at = time.perf_counter()
        self.chunks: asyncio.Queue[ReplyChunk | Exception] = asyncio.Queue()
        self.unread_tokens = 0  # taken by workers, and not yet by the client
        self.is_paused = False
        self.is_on_loop = False  # it is scored there, and not by a worker
        self._loop = asyncio.get_running_loop()
        self._opening = splicing.opening({**header, **extras.reply}, "documents")
        self._documents = request.documents()
        self._excerpts = cut_documents(
            self._documents, request.options(header), size=slice_tokens // 2
        )
        self._documents_left = len(self._documents)
        self._tokens_taken = 0
        self._splicer = splicing.DocumentSplicer(extras.documents)
        self._n_taken = self._n_written = 0
        self._finished: dict[int, tuple[Part, deque[Written]]] = {}
        self._writing = threading.Lock()

    @property
    def tokens_left(self) -> int:
        """Roughly. The first call reads every document, so keep it off the event loop."""
        return self._size - self._tokens_taken

    @cached_property
    def _size(self) -> int:
        return sum(map(document_size, self._documents))

    def take(self, n_tokens: int) -> Part:
        """Split off the next excerpts, up to about `n_tokens`. For one thread at a time."""
        part = Part(self, self._n_taken, [], 0, is_last=False)
        self._n_taken += 1
        while self._documents_left and part.n_tokens < n_tokens:
            excerpt = next(self._excerpts)
            part.excerpts.append(excerpt)
            part.n_tokens += excerpt.size
            self._documents_left -= excerpt.closes
        self._tokens_taken += part.n_tokens
        part.is_last = not self._documents_left
        return part

    def finish(self, part: Part, written: deque[Written]) -> None:
        """Take a part's results, from any thread and in any order."""
        with self._writing:
            self._finished[part.number] = part, written
            while self._n_written in self._finished:
                for chunk in self._chunks(*self._finished.pop(self._n_written)):
                    self.deliver(chunk)
                self._n_written += 1

    def deliver(self, outcome: ReplyChunk | Exception) -> None:
        if self.is_on_loop:
            self.chunks.put_nowait(outcome)
        elif not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.chunks.put_nowait, outcome)

    def _chunks(self, part: Part, written: deque[Written]) -> Iterator[ReplyChunk]:
        """Uses up `written`, so that no text is held twice."""
        output = [self._opening] if part.number == 0 else []
        n_bytes = n_tokens = n_words = n_metaphors = 0
        for excerpt in part.excerpts:
            items, tally = written.popleft()
            if n_bytes and n_bytes + len(items) > _CHUNK_BYTES:
                yield ReplyChunk(b"".join(output), n_tokens, n_words, n_metaphors, is_last=False)
                output = []
                n_bytes = n_tokens = n_words = n_metaphors = 0
            output.append(self._splicer.add(excerpt, items, tally))
            n_bytes += len(output[-1])
            n_tokens += excerpt.size
            n_words += tally.words
            n_metaphors += tally.metaphors
        if part.is_last:
            output.append(b"]}")
        yield ReplyChunk(b"".join(output), n_tokens, n_words, n_metaphors, part.is_last)
