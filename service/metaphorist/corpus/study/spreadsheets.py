"""An output folder's tables: documents, metaphors, lemmas and groups."""

import csv
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from operator import itemgetter

from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.readers import as_text
from metaphorist.corpus.run.scoring import Digest, Metaphor
from metaphorist.corpus.study.findings import Findings, Group, Lemma
from metaphorist.formats.cells import column_headings, text_cell
from metaphorist.formats.tables import column_key
from metaphorist.tally import Counts, Tally

EXCEL_ROWS = 1_048_576
TABLES = ("documents", "metaphors", "lemmas", "groups")
TABLE_FILE = re.compile(rf"({'|'.join(TABLES)})(-[0-9]+)?\.csv")
ALL = "all"  # the one group of a corpus that is not grouped

_MAX_LEMMAS_IN_MEMORY = 200_000
_WHOLE_NUMBER = re.compile(r"^([0-9]+)\.0+$")
_DOCUMENT_COLUMNS = ("id", "file")
_LEMMA_OF = itemgetter(Metaphor._fields.index("lemma"), Metaphor._fields.index("pos"))
_COUNT_COLUMNS = tuple(Counts.__annotations__)


class Sheet(ExitStack):
    """A table that goes on in NAME-2.csv and so on, where Excel would drop further rows."""

    def __init__(
        self, folder: OutputFolder, name: str, header: Sequence[str], *, max_rows: int = EXCEL_ROWS
    ) -> None:
        super().__init__()
        self._folder, self._name, self._header, self._max_rows = folder, name, header, max_rows
        self._files = 0
        self._begin_file()

    def add(self, row: Iterable[object]) -> None:
        if self._rows == self._max_rows:
            self.close()
            self._begin_file()
        self._write(row)
        self._rows += 1

    def _begin_file(self) -> None:
        self._files += 1
        file = f"{self._name}.csv" if self._files == 1 else f"{self._name}-{self._files}.csv"
        text = self.enter_context(self._folder.create(file))
        text.write("\ufeff")  # Excel needs the byte-order mark to show accents
        self._write = csv.writer(text).writerow
        self._write(self._header)
        self._rows = 1


def write_tables(
    corpus: Corpus, folder: OutputFolder, *, group_by: str | None
) -> tuple[Findings, list[Group]]:
    """`group_by` is a carried column, or else `id` or `file`."""
    findings, group_of = Findings(), _grouping(group_by, corpus.columns)
    own = [*_DOCUMENT_COLUMNS, *_COUNT_COLUMNS, *Metaphor._fields]
    headings = column_headings(corpus.columns, beside=own)
    with (
        Sheet(folder, "documents", [*_DOCUMENT_COLUMNS, *headings, *_COUNT_COLUMNS]) as documents,
        Sheet(folder, "metaphors", ["id", *Metaphor._fields, "file", *headings]) as metaphors,
        closing(_LemmaCounts()) as lemmas,
        ThreadPoolExecutor(1) as pool,
    ):
        for item in corpus.inputs:
            tally, file = Tally(), text_cell(item.source.name)
            for digest in folder.ledger.digests(item.source.name):
                name = text_cell(digest.id)
                carried = [text_cell(as_text(digest.columns.get(c))) for c in corpus.columns]
                group = group_of(digest, item.source.name)
                for metaphor in map(Metaphor._make, digest.metaphors):
                    findings.add_metaphor(digest.id, metaphor)
                    metaphors.add((name, *_metaphor_cells(metaphor), file, *carried))
                lemmas.add(group, digest)
                tally = tally.plus(digest.tally)
                if digest.is_last:
                    findings.add_document(digest.id, group, tally)
                    documents.add((name, file, *carried, *tally.counts().values()))
                    tally = Tally()
        bootstrap = pool.submit(findings.groups)  # NumPy draws while SQLite sorts
        with Sheet(
            folder, "lemmas", ["group", "lemma", "pos", "uses", "metaphorical_uses"]
        ) as sheet:
            for group, lemma, pos, uses, metaphorical_uses in lemmas.rows():
                sheet.add((text_cell(group), text_cell(lemma), pos, uses, metaphorical_uses))
                if (lemma, pos) in findings.metaphorical_uses:
                    findings.uses[lemma, pos] += uses
    groups = bootstrap.result()
    _write_groups(folder, groups)
    return findings, groups


def _write_groups(folder: OutputFolder, groups: list[Group]) -> None:
    limits = [f"{name}_{end}" for name in ("density", "content_density") for end in ("low", "high")]
    with Sheet(folder, "groups", ["group", "n_documents", *_COUNT_COLUMNS, *limits]) as sheet:
        for name, documents, tally, density, content_density in groups:
            counts = tally.counts().values()
            sheet.add((text_cell(name), documents, *counts, *density[1:], *content_density[1:]))


def _grouping(group_by: str | None, columns: list[str]) -> Callable[[Digest, str], str]:
    """Gives the group of a passage of a file. Labour and labour are one, as are 1990 and 1990.0."""
    spellings: dict[str, str] = {}

    def group_of(digest: Digest, file: str) -> str:
        if group_by is None:
            return ALL
        if group_by not in columns:
            return file if group_by == "file" else digest.id
        value = " ".join(as_text(digest.columns.get(group_by)).split())
        value = _WHOLE_NUMBER.sub(r"\1", value)
        return spellings.setdefault(column_key(value), value)

    return group_of


def _metaphor_cells(metaphor: Metaphor) -> tuple[object, ...]:
    sentence, start, end, left, word, right, lemma, pos, probability, novelty, subject, obj = (
        metaphor
    )
    return (
        sentence,
        start,
        end,
        text_cell(left),
        text_cell(word),
        text_cell(right),
        text_cell(lemma),
        pos,
        probability,
        novelty,
        subject and text_cell(subject),
        obj and text_cell(obj),
    )


class _LemmaCounts:
    """Uses by group and lemma. With many groups they outgrow memory, so they spill to disk."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE counts (grouping, lemma, pos, uses, metaphorical)")
        self._uses: defaultdict[str, Counter[Lemma]] = defaultdict(Counter)
        self._metaphorical: defaultdict[str, Counter[Lemma]] = defaultdict(Counter)
        self._size = 0

    def close(self) -> None:
        self._database.close()

    def add(self, group: str, digest: Digest) -> None:
        uses = self._uses[group]
        before = len(uses)
        uses.update(zip(digest.lemmas, digest.pos, strict=True))
        self._metaphorical[group].update(map(_LEMMA_OF, digest.metaphors))
        self._size += len(uses) - before
        if self._size > _MAX_LEMMAS_IN_MEMORY:
            self._spill()

    def rows(self) -> Iterator[tuple[str, str, str, int, int]]:
        """Within a group, the lemmas that are most often metaphors come first."""
        self._spill()
        return self._database.execute(
            "SELECT grouping, lemma, pos, sum(uses), sum(metaphorical) FROM counts "
            "GROUP BY 1, 2, 3 ORDER BY 1, 5 DESC, 4 DESC, 2, 3"
        )

    def _spill(self) -> None:
        rows = (
            (group, *lemma, count, self._metaphorical[group].get(lemma, 0))
            for group, uses in self._uses.items()
            for lemma, count in uses.items()
            if lemma[1] != "PUNCT"
        )
        self._database.executemany("INSERT INTO counts VALUES (?, ?, ?, ?, ?)", rows)
        self._uses.clear()
        self._metaphorical.clear()
        self._size = 0
