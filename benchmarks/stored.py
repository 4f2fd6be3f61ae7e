"""The digests in an output folder of `metaphorist detect`, for the benchmarks that study one."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from metaphorist.corpus.run.folder import OutputFolder


def stored_digests(root: Path) -> Iterator[tuple[str, bytes]]:
    with closing(OutputFolder(root)) as folder:
        for attempt in folder.ledger.attempts():
            yield from ((attempt.name, line) for line in folder.ledger.stored_digests(attempt))
