"""Opening a user's file as text."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from metaphorist.errors import InputError

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark

DECOMPRESSORS: dict[str, Callable[..., TextIO]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def open_text(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[TextIO]:
    """Line ends stay as they are. A failure is an `InputError`; the caller names the file."""
    opener = DECOMPRESSORS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"It is not {encoding.removesuffix('-sig').upper()} text. Save it as UTF-8, or name "
            "its encoding: --encoding cp1252 for Excel's plain CSV, utf-16 for its Unicode Text."
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{getattr(error, 'strerror', None) or error}.") from error
