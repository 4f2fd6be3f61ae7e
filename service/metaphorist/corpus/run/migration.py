"""From the ledger of a format 1 folder to that of format 2, within one transaction.

Format 1 has no checksums, so none of its files is known to be unchanged: they all stay ours to
write, and each is kept when its turn comes. Its scores are of older models, and are not reused.
"""

import re
import sqlite3
from pathlib import Path

import orjson

from metaphorist.corpus.run.origins import Origin

_SUMMARY = re.compile(r"run\.json|report\.html|(documents|metaphors|lemmas|groups)(-\d+)?\.csv")
_NEW_TABLES = ("domains.csv", "comparisons.csv")  # users were free to take these names


def migrate_format_1(database: sqlite3.Connection, root: Path) -> None:
    owned = [file for (file,) in database.execute("SELECT file FROM owned")]
    database.executemany(
        "INSERT INTO files (file, is_summary) VALUES (?, ?)",
        ((file, bool(_SUMMARY.fullmatch(file))) for file in (*owned, *_NEW_TABLES)),
    )
    paths, real_root = _input_paths(root), root.resolve()
    for name, state in database.execute("SELECT name, state FROM progress").fetchall():
        attempt = {
            "name": name,
            "origin": [*Origin.of(paths.get(name), real_root=real_root)],
            "checksums": dict.fromkeys(orjson.loads(state)["sizes"], (0, 0)),
            "is_finished": True,
        }
        query = "INSERT INTO attempts (name, state) VALUES (?, ?)"
        database.execute(query, (name, orjson.dumps(attempt).decode()))
    for table in ("owned", "progress", "digests"):
        database.execute(f"DROP TABLE {table}")


def _input_paths(root: Path) -> dict[str, Path]:
    """As they were typed for the latest run, which was probably made from this same place."""
    try:
        labels = orjson.loads((root / "run.json").read_bytes())["inputs"]
        return {name: Path(label) for name, label in labels.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
