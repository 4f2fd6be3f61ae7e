"""What a first pass keeps for later ones, in a temporary file so that memory stays bounded."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, TypeVar

from metaphorist.tokens import Mask

_Item = TypeVar("_Item")


class Spill(Generic[_Item]):
    """Items that each cover a run of documents. The file has no name, and so outlives no run."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._index: list[tuple[int, range]] = []

    def close(self) -> None:
        self._file.close()

    def add(self, item: _Item, documents: range) -> None:
        self._index.append((self._file.tell(), documents))
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    def read(self, wanted: Mask | None = None) -> Iterator[_Item]:
        """In order. With a mask over all documents, only the items that cover a wanted one."""
        for position, documents in self._index:
            if wanted is None or wanted[documents.start : documents.stop].any():
                self._file.seek(position)
                yield pickle.load(self._file)
