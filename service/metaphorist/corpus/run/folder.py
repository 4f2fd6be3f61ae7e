"""An output folder, in which files appear whole and none but our own is ever replaced."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from metaphorist.corpus.run.ledger import Ledger
from metaphorist.corpus.run.sources import BOOKKEEPING_FOLDER
from metaphorist.errors import InputError


class OutputFolder:
    """Files are named by their path within the folder, with slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._drafts = root / BOOKKEEPING_FOLDER
        self._drafts.mkdir(parents=True, exist_ok=True)
        self.ledger = Ledger(self._drafts / "ledger.sqlite")

    def close(self) -> None:
        self.ledger.close()

    def path(self, file: str) -> Path:
        return self.root / os.fsdecode(file.encode())

    def draft(self, file: str) -> Path:
        """Where the file is written until it is whole."""
        return self._drafts / f"{hashlib.sha256(file.encode()).hexdigest()[:32]}.part"

    def claim(self, files: Iterable[str], *, inputs: Iterable[Path] = ()) -> None:
        """Make files ours to write, unless one is the user's or is being read."""
        files = list(files)
        present = {file: path for file in files if os.path.lexists(path := self.path(file))}
        being_read = {_identity(path) for path in inputs} - {None} if present else set()
        for file, path in present.items():
            if not self.ledger.owns(file) or _identity(path) in being_read:
                raise InputError(
                    f"{path} would be replaced, and it is an input or was not written by "
                    "metaphorist. Move it, or choose another folder with --output."
                )
        self.ledger.own(files)

    def publish(self, file: str) -> None:
        path = self.path(file)
        if "/" in file:
            path.parent.mkdir(parents=True, exist_ok=True)
        self.draft(file).replace(path)

    @contextmanager
    def create(self, file: str, *, encoding: str = "utf-8") -> Iterator[TextIO]:
        self.claim([file])
        with self.draft(file).open("w", encoding=encoding, newline="") as text:
            yield text
        self.publish(file)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
