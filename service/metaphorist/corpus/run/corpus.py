"""All inputs of a run, read through once before any scoring, so that faults show at the start."""

import hashlib
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import orjson

from metaphorist.corpus.run.carried import MAX_REPEATED_ROW_CHARACTERS
from metaphorist.corpus.run.ids import Repeats
from metaphorist.corpus.run.passages import Passage, cut_long
from metaphorist.corpus.run.readers import Reader, Warn
from metaphorist.corpus.run.sources import Search, Source
from metaphorist.errors import InputError
from metaphorist.formats.tables import column_key


@dataclass(frozen=True)
class Input:
    """A readable file. `checksum` covers its documents as read: ids, columns and text."""

    source: Source
    checksum: str
    characters: int
    stamp: tuple[int, int]


class Corpus:
    """`inputs` can be read, and `failures` give the cause for each that cannot, by label."""

    def __init__(
        self,
        search: Search,
        reader: Reader,
        *,
        metadata: Mapping[str, dict[str, str]] | None,
        line_per_sentence: bool,
    ) -> None:
        self._reader = reader
        self._metadata = metadata or {}
        self._line_per_sentence = line_per_sentence
        self._by_key: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self.inputs: list[Input] = []
        self.failures = dict(search.failures)
        self.warnings: list[str] = []
        columns: dict[str, object] = {}
        hashed_ids = []
        for source in search.sources:
            warnings: list[str] = []
            own_columns: dict[str, object] = {}
            ids = array("q")
            try:
                self.inputs.append(self._survey(source, own_columns, ids, warnings.append))
            except InputError as error:
                self.failures[source.label] = str(error)
                continue
            if metadata is not None and source.name not in metadata:
                warnings.append("The metadata has no row for it.")
            columns |= own_columns
            hashed_ids.append(ids)
            self.warnings += [f"{source.label}: {warning}" for warning in warnings]
        if search.skipped:
            self.warnings.append(
                f"Skipped for their suffixes: {', '.join(search.skipped[:5])} "
                f"({len(search.skipped):,} in all). --input-format reads every file."
            )
        self._repeats = Repeats(hashed_ids)
        self.warnings += self._repeats.warnings(
            [item.source.label for item in self.inputs], self._id_at
        )
        self.columns = list(columns)
        self.characters = sum(item.characters for item in self.inputs)

    def is_repeated(self, document_id: str) -> bool:
        """Whether documents of several files have this id."""
        return self._repeats.spans_files(document_id)

    def passages(self, item: Input) -> Iterator[Passage]:
        """Cut in the same places on every run."""
        source = item.source
        try:
            passages = self._read(source, lambda _: None)
            yield from cut_long(passages, line_per_sentence=self._line_per_sentence)
            if _stamp(source) != item.stamp:
                raise InputError("It changed while it was read. Run the command again.")
        except InputError as error:
            raise InputError(f"{source.label}: {error}") from error

    def _id_at(self, file: int, document: int) -> str:
        passages = self._read(self.inputs[file].source, lambda _: None)
        return next(islice((p.id for p in passages if p.is_last), document, None), "")

    def _survey(
        self, source: Source, columns: dict[str, object], ids: "array[int]", warn: Warn
    ) -> Input:
        stamp, checksum, characters = _stamp(source), hashlib.sha256(), 0
        for passage in self._read(source, warn):
            lines = [(block.comments, block.rows) for block in passage.blocks or ()]
            checksum.update(orjson.dumps((passage.id, passage.columns, passage.text, lines)))
            characters += len(passage.text)
            columns |= passage.columns
            if passage.is_last:
                ids.append(hash(passage.id))
            if len(passage.id) > MAX_REPEATED_ROW_CHARACTERS:
                raise InputError(
                    f"An id has {len(passage.id):,} characters, and the most is "
                    f"{MAX_REPEATED_ROW_CHARACTERS:,}. Choose another column with --id-column."
                )
        if not characters:
            warn("It holds no text.")
        return Input(source, checksum.hexdigest(), characters, stamp)

    def _read(self, source: Source, warn: Warn) -> Iterator[Passage]:
        joined = self._respelled(self._metadata.get(source.name, {}))
        for passage in self._reader.read(source, warn):
            columns = self._respelled(passage.columns)
            if joined:  # a document's own value comes before its file's
                columns |= {k: v for k, v in joined.items() if columns.get(k) in (None, "")}
            yield passage if columns == passage.columns else replace(passage, columns=columns)

    def _respelled(self, columns: Mapping[str, object]) -> dict[str, object]:
        """`Year` in one file and `year` in another are one column, spelled as first seen."""
        for name in columns:
            if name not in self._spellings:
                first = self._by_key.setdefault(column_key(name), name)
                self._spellings[name] = first
        respelled = {self._spellings[name]: value for name, value in columns.items()}
        return respelled if len(respelled) == len(columns) else dict(columns)


def _stamp(source: Source) -> tuple[int, int]:
    try:
        status = source.path.stat()
    except OSError as error:
        raise InputError(f"{error.strerror}.") from error
    return status.st_size, status.st_mtime_ns
