"""A file on its way into an output folder, and the checksum by which it is known there."""

import stat
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

# Each call of the system hands the GIL to a scoring thread, so we write seldom.
_BUFFER_BYTES = 1 << 19


class Checksum(NamedTuple):
    """A CRC-32, since it must notice edits, not forgeries, and go on from where a run stopped."""

    size: int = 0
    crc: int = 0

    @classmethod
    def of(cls, path: Path, *, limit: int = sys.maxsize) -> "Checksum | None":
        """Of the first `limit` bytes. None for a link, or for what is not a readable file."""
        checksum = cls()
        try:
            if not stat.S_ISREG(path.lstat().st_mode):
                return None
            with path.open("rb", buffering=0) as file:
                while chunk := file.read(min(_BUFFER_BYTES, limit - checksum.size)):
                    checksum = checksum.plus(chunk)
        except OSError:
            return None
        return checksum

    def plus(self, content: bytes) -> "Checksum":
        return Checksum(self.size + len(content), zlib.crc32(content, self.crc))


class Draft:
    """Goes on after the bytes that `written` covers, and cuts off what a kill left past them."""

    def __init__(self, path: Path, written: Checksum) -> None:
        self._file = path.open("r+b" if written.size else "wb")
        if written.size:
            self._file.truncate(self._file.seek(written.size))
        self._written = written
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0

    def write(self, content: bytes) -> None:
        self._waiting.append(content)
        self._waiting_bytes += len(content)
        if self._waiting_bytes > _BUFFER_BYTES:
            self.flush()

    def flush(self) -> Checksum:
        content = b"".join(self._waiting)
        self._file.write(content)
        self._file.flush()
        self._written, self._waiting, self._waiting_bytes = self._written.plus(content), [], 0
        return self._written

    def close(self) -> None:
        self._file.close()
