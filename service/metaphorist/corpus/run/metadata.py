"""A table with a row per input file, joined to the files by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from metaphorist.corpus.run.sources import Source, printable, without_suffix
from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key, list_columns
from metaphorist.formats.tables import Row, Table

_FILE_HEADING = re.compile(r"file[ _]?(name|path)?|path")
_INDEX_HEADING = re.compile(r"column 1|unnamed: 0|index|level_0")  # as pandas and R write it

_Tails = dict[str, list[set[str]]]  # by source name


def join_metadata(
    path: Path, sources: Sequence[Source], *, encoding: str
) -> dict[str, dict[str, str]]:
    """The columns of each file's row, by source name. A file without a row is left out.

    One column names the files, with or without suffix and folders. Any doubt about which column,
    or which file a row means, is an `InputError` that names the candidates.
    """
    tails = {source.name: _tails(source) for source in sources}
    try:
        table = Table.open(path, encoding=encoding)
        rows = list(table.rows())
        key = _choose_key(table.columns, rows, tails)
        if _Column(key.heading, [Row(0, {key.heading: key.heading})], tails).rows:
            raise InputError("Its first row names a file. Add a header row above it.")
        return key.join()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


class _Column:
    """A column read as names of files. `rows` are those that name each source."""

    def __init__(
        self, heading: str, rows: list[Row], tails: _Tails, *, respell: Callable[[str], str] = str
    ) -> None:
        self.heading = heading
        by_name: defaultdict[str, list[Row]] = defaultdict(list)
        for row in rows:
            if name := self._name(row):
                by_name[respell(name)].append(row)
        self.rows: dict[str, list[Row]] = {}
        for source, spellings in tails.items():
            if longest := next((s for s in spellings if not by_name.keys().isdisjoint(s)), None):
                self.rows[source] = [r for name in sorted(longest) for r in by_name.get(name, ())]
        self.is_for_files = bool(_FILE_HEADING.fullmatch(column_key(heading)))
        self.is_varied = 2 * len(by_name) > len(rows)
        # Numbers match files such as 7.txt by chance, and other names do not.
        self.is_numeric = all(self._name(found[0]).isdecimal() for found in self.rows.values())
        self.counts_rows = list(by_name) in (
            [str(first + number) for number in range(len(by_name))] for first in (0, 1)
        )

    def contradicts(self, other: "_Column") -> bool:
        """Whether the two give a file different rows, or a row to different files."""
        own, others = (
            {(source, row.line) for source, rows in column.rows.items() for row in rows}
            for column in (self, other)
        )
        sources, lines = {source for source, _ in own}, {line for _, line in own}
        return any(source in sources or line in lines for source, line in others - own)

    def join(self) -> dict[str, dict[str, str]]:
        named: defaultdict[int, list[str]] = defaultdict(list)
        for source, rows in self.rows.items():
            named[rows[0].line].append(source)
        joined = {}
        for sources in named.values():
            first, *others = self.rows[sources[0]]
            source = sources[0] if len(sources) == 1 else self._meant(first, sources)
            joined[source] = self._carried(first)
            for other in others:
                if self._carried(other) != joined[source]:
                    raise InputError(
                        f"Lines {first.line} and {other.line} both describe {source}, and differ."
                    )
        return joined

    def _meant(self, row: Row, sources: list[str]) -> str:
        """`a.txt` is the file at the top of a folder, and not also `drafts/a.txt`."""
        name = self._name(row)
        exact = [s for s in sources if column_key(s) in (name, without_suffix(name))]
        if len(exact) != 1:
            raise InputError(
                f"Line {row.line} could describe {' or '.join(sources[:5])}. "
                "Give each a row, with its folder and suffix."
            )
        return exact[0]

    def _name(self, row: Row) -> str:
        name = column_key(row.cells.get(self.heading, "")).replace("\\", "/").removeprefix("./")
        return _whole(name)

    def _carried(self, row: Row) -> dict[str, str]:
        """A key such as `year`, for files named 1990.txt, is of use in itself."""
        dropped = self.heading if self.is_for_files or column_key(self.heading) == "id" else None
        return {column: value.strip() for column, value in row.cells.items() if column != dropped}


def _choose_key(headings: list[str], rows: list[Row], tails: _Tails) -> _Column:
    columns = [_Column(heading, rows, tails) for heading in headings]
    fitting = [column for column in columns if column.rows]
    if not fitting:
        raise InputError(f"None of its columns names an input file, such as {next(iter(tails))}.")
    fitting = [c for c in fitting if c.is_for_files] or fitting
    fitting = [c for c in fitting if not _INDEX_HEADING.fullmatch(column_key(c.heading))] or fitting
    most = max((len(c.rows) for c in fitting if not c.is_numeric), default=0)
    if most:
        fitting = [
            c for c in fitting if not c.is_numeric or (len(c.rows) > 2 * most and not c.counts_rows)
        ]
    best = max(fitting, key=lambda c: (len(c.rows), column_key(c.heading) == "id"))
    rivals = [
        column
        for column in fitting
        if 2 * len(column.rows) >= len(best.rows)
        and (column.is_varied or len(column.rows) == len(best.rows))
        and best.contradicts(column)
    ]
    if best.counts_rows and not best.is_for_files:  # the real key may have another suffix, or typos
        stems = (_Column(c.heading, rows, tails, respell=without_suffix) for c in columns)
        rivals += [
            stem
            for column, stem in zip(columns, stems, strict=True)
            if not column.rows and (best.contradicts(stem) if stem.rows else column.is_for_files)
        ]
    if rivals:
        raise InputError(
            f"The columns {list_columns(c.heading for c in (best, *rivals))} could each name the "
            "input files, and they disagree. Give the heading file to the right one alone."
        )
    return best


def _tails(source: Source) -> list[set[str]]:
    """Every tail of the file's path, with and without its suffix, longest first."""
    parts = column_key(printable(source.path.absolute().as_posix())).split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [*({tail, _whole(without_suffix(tail))} for tail in tails), {column_key(source.name)}]


def _whole(name: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name
