"""An output folder, in which files appear whole and nothing but our own work is ever replaced."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from metaphorist.corpus.run.drafts import Checksum
from metaphorist.corpus.run.ledger import Ledger
from metaphorist.corpus.run.origins import apart_from_earlier
from metaphorist.corpus.run.sources import BOOKKEEPING_FOLDER, Source
from metaphorist.errors import InputError

_MAX_NAME_BYTES = 255
_SUFFIX = re.compile(r"(\.tokens)?\.[a-z]{1,6}$|$")
_MAX_KEPT_FILES_TOLD = 100


def stored_path(root: Path, file: str) -> Path:
    """Where a folder holds `file`, such as NAME.jsonl. A name too long for a disk is shortened."""
    if len(file.encode()) > _MAX_NAME_BYTES:
        file = "/".join(map(_shortened, file.split("/")))
    return root / os.fsdecode(file.encode())


class OutputFolder:
    """Files are named by their path within the folder, with slashes.

    `kept` lists the files that this run has moved out of its way, by their new names.
    """

    def __init__(self, root: Path, *, tell: Callable[[str], None] = lambda _: None) -> None:
        self.root, self.real_root = root, root.resolve()
        self.bookkeeping = root / BOOKKEEPING_FOLDER
        self._is_new = not root.exists()
        self.bookkeeping.mkdir(parents=True, exist_ok=True)
        self.ledger = Ledger(self.bookkeeping / "ledger.sqlite")
        self.kept: list[str] = []
        self._tell = tell
        self._top_names: set[str] = set()
        self._inputs: set[tuple[int, int]] = set()
        self._shelf: str | None = None

    def close(self) -> None:
        """A run that came to nothing leaves nothing."""
        is_unused = self.ledger.is_empty()
        self.ledger.close()
        if is_unused:
            with suppress(OSError):
                shutil.rmtree(self.bookkeeping)
                if self._is_new:
                    self.root.rmdir()

    def path(self, file: str) -> Path:
        return stored_path(self.root, file)

    def draft(self, file: str) -> Path:
        """Where the file is written until it is whole."""
        return self.bookkeeping / f"{hashlib.sha256(file.encode()).hexdigest()[:32]}.part"

    def name_apart(self, sources: Sequence[Source]) -> list[Source]:
        """Rename the sources whose results would replace those of another file."""
        earlier = {attempt.name: attempt.origin for attempt in self.ledger.attempts()}
        return apart_from_earlier(sources, earlier, real_root=self.real_root)

    def claim(self, files: Sequence[str], *, inputs: Iterable[Path]) -> None:
        """Make files ours to write, unless one is the user's own, or one of ours is being read."""
        self._inputs = {identity for path in inputs if (identity := _identity(path))}
        for file in (*files, *self.ledger.summaries()):
            if os.path.lexists(self.path(file)):
                self._refuse_input(file)
                if not self.ledger.owns(file):
                    raise self._refusal(file, "was not written by metaphorist")
        self._top_names = {file.partition("/")[0].casefold() for file in files}
        self.ledger.own(files)
        self.ledger.commit()

    @contextmanager
    def create(self, file: str, *, encoding: str = "utf-8") -> Iterator[TextIO]:
        """A file about the whole run. The next run removes it, with `clear_summaries`.

        It need not be claimed. It is too late then to refuse, so a file in its place is kept.
        """
        self._refuse_input(file)
        with self.draft(file).open("w", encoding=encoding, newline="") as text:
            yield text
        self.publish({file: Checksum.of(self.draft(file)) or Checksum()}, is_summary=True)

    def clear_summaries(self) -> None:
        for file in self.ledger.summaries():
            if self._holds_our_work(file):
                self.path(file).unlink()

    def publish(self, drafts: Mapping[str, Checksum], *, is_summary: bool = False) -> None:
        """Put whole drafts in their places. A file that would not change is not touched."""
        unchanged = set()
        for file, checksum in drafts.items():
            if self._holds_our_work(file):
                if self.ledger.checksum(file) == checksum:
                    unchanged.add(file)
                else:
                    self.path(file).unlink()  # or a kill would leave it looking changed
            self.ledger.record_file(file, checksum, is_summary=is_summary)
        self.ledger.commit()
        for file in drafts:
            if file in unchanged:
                self.draft(file).unlink()
                continue
            if "/" in file:
                self.path(file).parent.mkdir(parents=True, exist_ok=True)
            self.draft(file).replace(self.path(file))

    def keep(self, file: str, *, because: str) -> None:
        """Move a file to this run's own subfolder, which no run writes to again."""
        if not os.path.lexists(path := self.path(file)):
            return
        if self._shelf is None:
            free = (f"kept-{n}" for n in count(1) if not os.path.lexists(self.root / f"kept-{n}"))
            self._shelf = next(name for name in free if name not in self._top_names)
        shelves = (self._shelf if n == 1 else f"{self._shelf}/{n}" for n in count(1))
        kept = next(k for s in shelves if not os.path.lexists(self.path(k := f"{s}/{file}")))
        self.path(kept).parent.mkdir(parents=True, exist_ok=True)
        path.rename(self.path(kept))
        self.kept.append(kept)
        if len(self.kept) <= _MAX_KEPT_FILES_TOLD:
            self._tell(f"{path} {because}. It is kept as {self.path(kept)}.")
        elif len(self.kept) == _MAX_KEPT_FILES_TOLD + 1:
            self._tell(f"Further files are kept in {self.root / self._shelf}. run.json lists them.")

    def _refuse_input(self, file: str) -> None:
        if _identity(self.path(file)) in self._inputs:
            raise self._refusal(file, "is an input")

    def _refusal(self, file: str, cause: str) -> InputError:
        return InputError(
            f"{self.path(file)} would be replaced, and it {cause}. Move it, or choose another "
            "folder with --output."
        )

    def _holds_our_work(self, file: str) -> bool:
        """Anything else that stands in the file's place is moved away and kept."""
        if not os.path.lexists(path := self.path(file)):
            return False
        written = self.ledger.checksum(file)
        if written is None:
            self.keep(file, because="may hold your work, as its checksum is not on record")
        elif Checksum.of(path) != written:
            self.keep(file, because="has been changed")
        else:
            return True
        return False


def _shortened(name: str) -> str:
    if len(name.encode()) <= _MAX_NAME_BYTES:
        return name
    stem = _SUFFIX.sub("", name, count=1).encode()
    head = stem[:200].decode(errors="ignore")
    return f"{head}~{hashlib.sha256(stem).hexdigest()[:12]}{name[len(stem.decode()) :]}"


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
