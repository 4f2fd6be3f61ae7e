"""documents.csv and metaphors.csv, which are written as the passages arrive."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from metaphorist.corpus.run.carried import repeatable
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.cells import cell, common_cell
from metaphorist.corpus.study.chunks import Chunk
from metaphorist.corpus.study.digest import METAPHOR_COLUMNS
from metaphorist.corpus.study.sheets import CsvTable
from metaphorist.corpus.study.topics import SEPARATOR, Topic
from metaphorist.formats.cells import column_headings
from metaphorist.formats.records import as_text
from metaphorist.tally import Counts, Tally
from metaphorist.tokens import Indices

COUNT_COLUMNS = tuple(Counts.__annotations__)


class Listings(ExitStack):
    def __init__(self, folder: OutputFolder, columns: Sequence[str], topics: Sequence[Topic]):
        super().__init__()
        self._columns, self._topics = columns, topics
        own = ["id", *METAPHOR_COLUMNS, "topics", "file"]
        headings = column_headings(columns, beside=[*own, *COUNT_COLUMNS])
        self._documents = self.enter_context(
            CsvTable(folder, "documents", ["id", "file", *headings, *COUNT_COLUMNS])
        )
        self._metaphors = self.enter_context(CsvTable(folder, "metaphors", [*own, *headings]))

    def add(self, chunk: Chunk, tallies: NDArray[np.int32], about: Indices) -> None:
        """`tallies` are of the documents that end in it. `about` pairs metaphors with topics."""
        ids = list(map(cell, chunk.ids))
        whole, repeated = self._carried(chunk)
        ended = chunk.is_last.tolist()
        self._documents.add(
            compress(ids, ended), compress(whole, ended), map(count_cells, *tallies.T.tolist())
        )
        passages = chunk.passages[chunk.is_metaphor].tolist()
        self._metaphors.add(
            map(ids.__getitem__, passages),
            chunk.rows,
            self._topic_cells(len(passages), about),
            map(repeated.__getitem__, passages),
        )

    def _carried(self, chunk: Chunk) -> tuple[list[str], list[str]]:
        """Each passage's file and carried cells: in full, and as each metaphor repeats them."""
        whole, repeated = [], []
        for file, columns in zip(map(common_cell, chunk.files), chunk.columns, strict=True):
            texts = [as_text(columns.get(column)) for column in self._columns]
            line = ",".join([file, *map(cell, texts)])
            short = repeatable(texts)
            whole.append(line)
            repeated.append(line if short == texts else ",".join([file, *map(cell, short)]))
        return whole, repeated

    def _topic_cells(self, count: int, about: Indices) -> list[str]:
        cells, names = [""] * count, dict[int, list[str]]()
        for metaphor, topic in about.tolist():
            names.setdefault(metaphor, []).append(self._topics[topic].name)
        for metaphor, own in names.items():
            cells[metaphor] = common_cell(SEPARATOR.join(own))
        return cells


@lru_cache(maxsize=20_000)  # short documents have few different tallies
def count_cells(*tally: int) -> str:
    """The cells of `COUNT_COLUMNS`."""
    return ",".join("" if n is None else str(n) for n in Tally(*tally).counts().values())
