"""One request on its way through the workers: cut into parts, and written back as JSON."""

import asyncio
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from metaphorist.reply import DocumentBuilder, Header
from metaphorist.request import DetectRequest
from metaphorist.tokens import ScoredSentence, Sentence


@dataclass(slots=True)
class Part:
    """A job's share of a slice. Among `items`, a text opens a document; its sentences follow."""

    job: "Job"
    number: int
    items: list[str | Sentence]
    sentences: list[Sentence]
    n_tokens: int
    is_last: bool


class Chunk(NamedTuple):
    """A part's stretch of the reply, and how much it adds to the counts."""

    content: bytes
    n_tokens: int
    n_words: int
    n_metaphors: int
    is_last: bool


class Job:
    """Made on the event loop, where `chunks` delivers the reply in order, or an exception."""

    def __init__(self, request: DetectRequest, header: Header, *, is_short: bool) -> None:
        self.model = header["model"]
        self.is_short = is_short
        self.created_at = time.perf_counter()
        self.chunks: asyncio.Queue[Chunk | Exception] = asyncio.Queue()
        self.unread_tokens = 0  # taken by workers, and not yet by the client
        self.is_paused = False
        self._loop = asyncio.get_running_loop()
        self._items = _items(request)
        self._writer = _ReplyWriter(request, header)
        self._n_taken = self._n_written = 0
        self._scored: dict[int, tuple[Part, list[ScoredSentence]]] = {}
        self._writing = threading.Lock()

    def take(self, n_tokens: int) -> Part:
        """Split off the next sentences, up to about `n_tokens`. For one thread at a time."""
        part = Part(self, self._n_taken, [], [], 0, is_last=True)
        self._n_taken += 1
        for item in self._items:
            part.items.append(item)
            if isinstance(item, str):
                part.n_tokens += 1  # even an empty document is as much reply as a token
            else:
                part.sentences.append(item)
                part.n_tokens += len(item.tokens)
            if part.n_tokens >= n_tokens:
                part.is_last = False
                break
        return part

    def finish(self, part: Part, scored: list[ScoredSentence]) -> None:
        """Take a part's scores, from any thread and in any order."""
        with self._writing:
            self._scored[part.number] = part, scored
            while self._n_written in self._scored:
                self.deliver(self._writer.write(*self._scored.pop(self._n_written)))
                self._n_written += 1

    def deliver(self, outcome: Chunk | Exception) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.chunks.put_nowait, outcome)


def _items(request: DetectRequest) -> Iterator[str | Sentence]:
    for text, sentences in request.documents():
        yield text
        yield from sentences


class _ReplyWriter:
    """Writes the reply part by part. A document's counts follow its sentences, when known."""

    def __init__(self, request: DetectRequest, header: Header) -> None:
        self._header = header
        self._include = request.include or "all"
        self._document: DocumentBuilder | None = None
        self._has_sentences = False
        self._output = [orjson.dumps(header)[:-1], b',"documents":[']
        self._n_words = self._n_metaphors = 0

    def write(self, part: Part, scored: list[ScoredSentence]) -> Chunk:
        results = iter(scored)
        for item in part.items:
            if isinstance(item, str):
                self._close_document(b",")
                self._open_document(item)
            elif self._document:
                if self._has_sentences:
                    self._output.append(b",")
                self._output.append(orjson.dumps(self._document.add(next(results))))
                self._has_sentences = True
        if part.is_last:
            self._close_document(b"")
            self._output.append(b"]}")
        content = b"".join(self._output)
        chunk = Chunk(content, part.n_tokens, self._n_words, self._n_metaphors, part.is_last)
        self._output.clear()
        self._n_words = self._n_metaphors = 0
        return chunk

    def _open_document(self, text: str) -> None:
        self._document = DocumentBuilder(
            text,
            threshold=self._header["threshold"],
            offset_unit=self._header["offset_unit"],
            include=self._include,
        )
        self._has_sentences = False
        self._output.append(b'{"sentences":[')

    def _close_document(self, separator: bytes) -> None:
        if self._document:
            counts = self._document.counts()
            self._output += b"],", orjson.dumps(counts)[1:], separator
            self._n_words += counts["n_words"]
            self._n_metaphors += counts["n_metaphors"]
