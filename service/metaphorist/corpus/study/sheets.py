"""The CSV tables of an output folder, written many lines at a time."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import islice

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.cells import cell

EXCEL_ROWS = 1_048_576

_LINES_AT_ONCE = 2000


class CsvTable(ExitStack):
    """A table that goes on in NAME-2.csv and so on, where Excel would drop further rows."""

    def __init__(
        self, folder: OutputFolder, name: str, header: Sequence[str], *, max_rows: int = EXCEL_ROWS
    ) -> None:
        super().__init__()
        self._folder, self._name, self._max_rows = folder, name, max_rows
        self._header = ",".join(map(cell, header))
        self._files = 0
        self._begin_file()

    def add(self, *columns: Iterable[str]) -> None:
        """Rows, by column. An item is a `cell`, or several with commas between them."""
        lines = map(",".join, zip(*columns, strict=True))
        while some := list(islice(lines, min(_LINES_AT_ONCE, self._room or self._max_rows - 1))):
            if not self._room:
                self.close()
                self._begin_file()
            self._text.write("\r\n".join([*some, ""]))
            self._room -= len(some)

    def _begin_file(self) -> None:
        self._files += 1
        file = f"{self._name}.csv" if self._files == 1 else f"{self._name}-{self._files}.csv"
        self._text = self.enter_context(self._folder.create(file))
        self._text.write(f"\ufeff{self._header}\r\n")  # Excel needs the mark to show accents
        self._room = self._max_rows - 1
