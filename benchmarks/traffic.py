"""Texts to send, and an asynchronous client that counts a reply's bytes without keeping them."""

import asyncio
import re
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Self

import orjson

from benchmarks.service import HOST, encode_request

DEFAULT_TEXTS = Path(__file__).parents[2] / "shared" / "data" / "state-of-the-union"


class Texts:
    """The prose in a folder of text files. Words are counted between spaces."""

    def __init__(self, folder: Path) -> None:
        prose = " ".join(path.read_text("utf-8") for path in sorted(folder.glob("*.txt")))
        self._words = prose.split()
        if not self._words:
            raise SystemExit(f"{folder} has no .txt files. Name a folder of English with --texts.")
        self.sentences = re.split(r"(?<=[a-z][.!?]) (?=[A-Z])", " ".join(self._words))

    def document(self, n_words: int, *, start: int = 0) -> str:
        start %= len(self._words)
        if start + n_words <= len(self._words):
            return " ".join(self._words[start : start + n_words])
        return " ".join(islice(cycle(self._words), start, start + n_words))

    def sentences_of(self, n_words: int) -> Iterator[str]:
        return cycle(s for s in self.sentences if s.count(" ") == n_words - 1)


def detect_request(**fields: Any) -> bytes:
    return encode_request("/detect", orjson.dumps(fields))


class Client:
    """One keep-alive connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def connect(cls, port: int) -> Self:
        return cls(*await asyncio.open_connection(HOST, port, limit=2**20))

    async def call(self, request: bytes) -> int:
        """The status, once the whole reply is in. A reply cut short raises."""
        self._writer.write(request)
        head = await self._reader.readuntil(b"\r\n\r\n")
        if length := head.partition(b"content-length: ")[2].partition(b"\r")[0]:
            await self._reader.readexactly(int(length))
        else:
            while size := int(await self._reader.readuntil(b"\r\n"), 16):
                await self._reader.readexactly(size + 2)
            await self._reader.readexactly(2)
        return int(head[9:12])

    def send(self, content: bytes) -> None:
        self._writer.write(content)

    def close(self) -> None:
        self._writer.transport.abort()
