"""An output folder's bookkeeping: which files are ours, and how far each input has got."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson
from pydantic import BaseModel

from metaphorist.corpus.run.scoring import Digest
from metaphorist.errors import SetupError

FORMAT_VERSION = 1

# With a write-ahead log, a commit need not wait for the disk.
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS owned (file TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS progress (name TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS digests (name TEXT NOT NULL, digests BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS digests_by_name ON digests (name);
PRAGMA user_version = {FORMAT_VERSION};
"""


class Progress(BaseModel):
    """`key` covers the input and the settings. `sizes` are the bytes written, by file suffix.

    `tally` counts the document that the last passage left open.
    """

    key: str
    sizes: dict[str, int]
    passages: int = 0
    characters: int = 0
    tally: tuple[int, int, int, int] = (0, 0, 0, 0)
    is_finished: bool = False


class Ledger:
    """A SQLite file, locked while it is open. A `record` counts from the next `commit`."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=0)
        folder = path.parents[1]
        try:
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._database.execute("BEGIN EXCLUSIVE")
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise SetupError(
                    f"{folder} has format version {version}, and this release writes "
                    f"{FORMAT_VERSION}. Upgrade metaphorist, or choose another folder."
                )
            self._database.executescript(_SCHEMA)
        except (sqlite3.DatabaseError, SetupError) as error:
            self._database.close()
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise SetupError(f"Another run is writing to {folder}. Wait for it.") from error
            raise

    def close(self) -> None:
        self._database.close()

    def owned(self) -> set[str]:
        return {file for (file,) in self._database.execute("SELECT file FROM owned")}

    def owns(self, file: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM owned WHERE file = ?", [file]).fetchone())

    def own(self, files: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO owned VALUES (?)", ([f] for f in files))
        self._database.commit()

    def progress(self) -> dict[str, Progress]:
        rows = self._database.execute("SELECT name, state FROM progress ORDER BY name")
        return {name: Progress.model_validate_json(state) for name, state in rows}

    def suffixes(self) -> set[str]:
        return {suffix for progress in self.progress().values() for suffix in progress.sizes}

    def record(self, name: str, progress: Progress, digests: list[bytes]) -> None:
        state = progress.model_dump_json()
        self._database.execute("INSERT OR REPLACE INTO progress VALUES (?, ?)", (name, state))
        if digests:
            self._database.execute("INSERT INTO digests VALUES (?, ?)", (name, b"\n".join(digests)))

    def commit(self) -> None:
        self._database.commit()

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM progress WHERE name = ?", (name,))
        self._database.execute("DELETE FROM digests WHERE name = ?", (name,))
        self._database.commit()

    def digests(self, name: str) -> Iterator[Digest]:
        query = "SELECT digests FROM digests WHERE name = ? ORDER BY rowid"
        for (lines,) in self._database.execute(query, (name,)):
            for line in lines.split(b"\n"):
                yield Digest(*orjson.loads(line))
