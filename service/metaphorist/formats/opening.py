"""A user's file, unpacked and decoded, within the limit on a document's size."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, BinaryIO, TextIO

from metaphorist.errors import InputError

DEFAULT_ENCODING = "cp1252"  # of a file that is not UTF-8 and has no byte-order mark
MAX_DOCUMENT_BYTES = 256 * 2**20

DECOMPRESSORS: dict[str, tuple[re.Pattern[bytes], Callable[[BinaryIO], Any]]] = {
    ".gz": (re.compile(rb"\x1f\x8b\x08"), gzip.open),
    ".bz2": (re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"), bz2.open),
    ".xz": (re.compile(rb"\xfd7zXZ\0"), lzma.open),
}

_MAX_SWELLING = 500  # prose unpacks to 3 or 4 times its size, and repetitive JSON to about 30
_BLOCK_BYTES = 2**20
_HEAD_BYTES = 2**16
_NOT_LIKE_ASCII = ("utf-16", "utf-32", "utf-7", "iso2022")
_DROPPING_THE_MARK = {
    "utf-8": "utf-8-sig",
    **dict.fromkeys(("utf-16le", "utf-16be"), "utf-16"),
    **dict.fromkeys(("utf-32le", "utf-32be"), "utf-32"),
}

# It would say that it has replaced characters, in a file that we refuse.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class File:
    """A failure to read it is an `InputError`; the caller names the file.

    `name` stands in the ids of its documents. `filename` gives the suffix, where `content` is
    bytes or a copy. `max_bytes` limits one document, unpacked.
    """

    content: Path | bytes
    name: str = "document"
    filename: str = ""
    encoding: str = DEFAULT_ENCODING
    max_bytes: int = MAX_DOCUMENT_BYTES

    @property
    def suffix(self) -> str:
        """In lower case, and not that of the compression."""
        path = self.content if isinstance(self.content, Path) else PurePath()
        path = PurePath(self.filename) if self.filename else path
        stem = PurePath(path.stem) if path.suffix.lower() in DECOMPRESSORS else path
        return stem.suffix.lower()

    @cached_property
    def head(self) -> bytes:
        with self._open() as (stream, _):
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        with self._open_text() as (stream, _):
            return stream.read(_HEAD_BYTES)

    def read_bytes(self) -> bytes:
        with self._open() as (stream, _):
            blocks, size = [], 0
            while block := stream.read(_BLOCK_BYTES):
                blocks.append(block)
                if (size := size + len(block)) > self.max_bytes:
                    raise self.too_large()
            return b"".join(blocks)

    def read_text(self) -> str:
        """The whole file as one document. Line ends stay as they are."""
        content = self.read_bytes()
        with self._failing_clearly():
            return content.decode(self._codec)

    def lines(self) -> Iterator[str]:
        """A file of many documents may have any size, unless it swells as no text does."""
        with self._open_text() as (stream, packed):
            size = checked = 0
            while line := stream.readline(self.max_bytes + 1):
                size += len(line)
                if size > checked:
                    if len(line) > self.max_bytes or self._has_swollen(size, packed):
                        raise self.too_large()
                    checked = size + min(self.max_bytes, _BLOCK_BYTES)
                yield line

    def too_large(self) -> InputError:
        return InputError(
            f"Unpacked, it is larger than {self.max_bytes / 2**20:g} MiB, the limit for one "
            "document. Split it into smaller ones.",
            code="document_too_large",
        )

    @cached_property
    def _codec(self) -> str:
        from bs4.dammit import UnicodeDammit

        named = codecs.lookup(self.encoding).name
        named = "utf-8" if named == "utf-8-sig" else named
        choices = [named] if named.startswith(_NOT_LIKE_ASCII) else ["utf-8", named]
        decoded = UnicodeDammit(self._sample().ljust(4, b"\n"), user_encodings=choices)
        found = decoded.original_encoding or ""
        if found not in (*choices, *_DROPPING_THE_MARK):
            raise _not_text()
        return _DROPPING_THE_MARK.get(found, found)

    def _sample(self) -> bytes:
        """The first block beyond ASCII, in whole characters: a large table is never held whole."""
        with self._open() as (stream, packed):
            size = 0
            while (block := stream.read(_BLOCK_BYTES)) and block.isascii():
                if self._has_swollen(size := size + len(block), packed):
                    raise self.too_large()
            pairs = [block]
            while pairs[-1] and not pairs[-1][-2:].isascii() and len(pairs) < _BLOCK_BYTES:
                pairs.append(stream.read(2))
            return b"".join(pairs)

    def _has_swollen(self, size: int, packed: BinaryIO) -> bool:
        return size > max(self.max_bytes, _MAX_SWELLING * packed.tell())

    @contextmanager
    def _open(self) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        """The unpacked bytes, and the file that they come from."""
        content = self.content
        with (
            self._failing_clearly(),
            io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as packed,
        ):
            magic = packed.read(10)
            packed.seek(0)
            openers = [opener for start, opener in DECOMPRESSORS.values() if start.match(magic)]
            with openers[0](packed) if openers else packed as stream:
                yield stream, packed

    @contextmanager
    def _open_text(self) -> Iterator[tuple[TextIO, BinaryIO]]:
        codec = self._codec
        with self._open() as (stream, packed), io.TextIOWrapper(stream, codec, newline="") as text:
            yield text, packed

    @staticmethod
    @contextmanager
    def _failing_clearly() -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise _not_text() from error
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{getattr(error, 'strerror', None) or error}.") from error


def _not_text() -> InputError:
    return InputError(
        "It is not UTF-8, UTF-16 or Windows-1252 text throughout. Save it as UTF-8. If it is "
        "all in another encoding, name that with --encoding.",
        code="unreadable_file",
    )
