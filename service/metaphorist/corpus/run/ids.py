"""Finding the ids that several documents share. Hashes stand for them, at 8 bytes a document."""

from array import array
from collections.abc import Callable, Sequence

import numpy as np


class Repeats:
    def __init__(self, hashed_ids: "Sequence[array[int]]") -> None:
        """Takes the `hash` of each document's id, file by file."""
        hashes = np.frombuffer(b"".join(hashed_ids), np.int64)
        self._starts = np.cumsum([0, *map(len, hashed_ids)])
        order = np.argsort(hashes, kind="stable")
        repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
        self._pairs = np.stack([order[repeats], order[repeats + 1]], axis=1)  # (repeats, 2)
        self._files = np.searchsorted(self._starts, self._pairs, side="right") - 1
        self._is_across = self._files[:, 0] != self._files[:, 1]
        self._across = set(hashes[self._pairs[self._is_across, 0]].tolist())
        self.any_spans_files = bool(self._across)

    def spans_files(self, document_id: str) -> bool:
        return hash(document_id) in self._across

    def warnings(self, labels: Sequence[str], id_at: Callable[[int, int], str]) -> list[str]:
        """`id_at` takes the place of a file, and of a document in it."""
        messages = []
        for chosen in (self._is_across, ~self._is_across):
            if not chosen.any():
                continue
            earliest = self._pairs[chosen, 1].argmin()
            one, other = self._files[chosen][earliest].tolist()
            example = id_at(one, int(self._pairs[chosen][earliest, 0] - self._starts[one]))[:50]
            count = f"{int(chosen.sum()):,} in all"
            messages.append(
                f"{labels[one]}: Ids are repeated within a file, such as {example} ({count}). "
                "Each document is scored on its own; --group-by id pools them."
                if one == other
                else f"Ids are repeated across files, such as {example} in {labels[one]} and "
                f"{labels[other]} ({count}). The documents stay apart: join on file and id."
            )
        return messages
