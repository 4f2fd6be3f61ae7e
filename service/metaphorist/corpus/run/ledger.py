"""An output folder's bookkeeping: which files are ours, and how far each input has got."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import orjson
from pydantic import BaseModel

from metaphorist.corpus.run.drafts import Checksum
from metaphorist.corpus.run.migration import migrate_format_1
from metaphorist.corpus.run.origins import Origin
from metaphorist.errors import SetupError

FORMAT_VERSION = 2

# A file without a size is ours to write, but what stands there is not known to be our work.
_TABLES = (
    "CREATE TABLE files (file TEXT PRIMARY KEY, size INT, crc INT, is_summary INT DEFAULT 0)",
    "CREATE TABLE attempts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, state TEXT NOT NULL)",
    "CREATE INDEX attempts_by_name ON attempts (name)",
    "CREATE TABLE passages (attempt INT NOT NULL, extents BLOB NOT NULL, digests BLOB NOT NULL)",
    "CREATE INDEX passages_by_attempt ON passages (attempt)",
)

Extent = Sequence[int]  # of a passage: its bytes in NAME.jsonl, and then its `Tally`


class Attempt(BaseModel):
    """The writing of an input's files. An input has at most one finished and one unfinished.

    `scores_key` covers what changes the scores, and `files_key` all that changes the files.
    `checksums` cover the bytes written, by file suffix. `tally` counts the document that the last
    passage left open.
    """

    id: int | None = None
    name: str
    origin: Origin
    documents_key: str = ""
    scores_key: str = ""
    files_key: str = ""
    checksums: dict[str, Checksum]
    passages: int = 0
    characters: int = 0
    tally: tuple[int, int, int, int] = (0, 0, 0, 0)
    is_finished: bool = False


class Ledger:
    """A SQLite file, locked while it is open. A change counts from the next `commit`."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=0)
        try:
            self._prepare(path.parents[1])
        except BaseException as error:
            self._database.close()
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                message = f"Another run is writing to {path.parents[1]}. Wait for it."
                raise SetupError(message) from error
            raise

    def close(self) -> None:
        self._database.close()

    def commit(self) -> None:
        self._database.commit()

    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM files").fetchone()

    def owns(self, file: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM files WHERE file = ?", [file]).fetchone())

    def own(self, files: Iterable[str]) -> None:
        query = "INSERT OR IGNORE INTO files (file) VALUES (?)"
        self._database.executemany(query, ([file] for file in files))

    def checksum(self, file: str) -> Checksum | None:
        """Of what we last wrote there."""
        query = "SELECT size, crc FROM files WHERE file = ? AND size NOT NULL"
        row = self._database.execute(query, [file]).fetchone()
        return Checksum(*row) if row else None

    def record_file(self, file: str, checksum: Checksum, *, is_summary: bool) -> None:
        query = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)"
        self._database.execute(query, (file, *checksum, is_summary))

    def summaries(self) -> list[str]:
        """The files that cover a whole run: its record, tables, report and figures."""
        return [f for (f,) in self._database.execute("SELECT file FROM files WHERE is_summary")]

    def attempts(self) -> list[Attempt]:
        rows = self._database.execute("SELECT id, state FROM attempts ORDER BY name, id")
        return [Attempt(id=number, **orjson.loads(state)) for number, state in rows]

    def record(
        self, attempt: Attempt, extents: Sequence[Extent] = (), digests: Sequence[bytes] = ()
    ) -> None:
        """Adds the passages that the attempt has written since its last record."""
        row = (attempt.id, attempt.name, attempt.model_dump_json(exclude={"id"}))
        cursor = self._database.execute("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", row)
        attempt.id = cursor.lastrowid
        if extents:
            passages = (attempt.id, orjson.dumps(extents), b"\n".join(digests))
            self._database.execute("INSERT INTO passages VALUES (?, ?, ?)", passages)

    def forget(self, attempt: Attempt) -> None:
        self._database.execute("DELETE FROM attempts WHERE id = ?", [attempt.id])
        self._database.execute("DELETE FROM passages WHERE attempt = ?", [attempt.id])

    def extents(self, attempt: Attempt) -> Iterator[Extent]:
        query = "SELECT extents FROM passages WHERE attempt = ? ORDER BY rowid"
        for (extents,) in self._database.execute(query, [attempt.id]):
            yield from orjson.loads(extents)

    def stored_digests(self, attempt: Attempt) -> Iterator[bytes]:
        query = "SELECT digests FROM passages WHERE attempt = ? ORDER BY rowid"
        for (lines,) in self._database.execute(query, [attempt.id]):
            yield from lines.split(b"\n")

    def _prepare(self, root: Path) -> None:
        execute = self._database.execute
        execute("PRAGMA locking_mode = EXCLUSIVE")
        execute("PRAGMA journal_mode = WAL")  # a commit need not wait for the disk
        execute("PRAGMA synchronous = NORMAL")
        execute("BEGIN EXCLUSIVE")
        (version,) = execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise SetupError(
                f"{root} has format version {version}, and this release writes "
                f"{FORMAT_VERSION}. Upgrade metaphorist, or choose another folder."
            )
        if version < FORMAT_VERSION:
            for statement in _TABLES:
                execute(statement)
            if version == 1:
                migrate_format_1(self._database, root)
            execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.commit()
