"""All inputs of a run, read through once before any scoring, so that faults show at the start."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import orjson

from metaphorist.corpus.run.carried import MAX_REPEATED_ROW_CHARACTERS
from metaphorist.corpus.run.extractions import Extractions
from metaphorist.corpus.run.ids import Repeats
from metaphorist.corpus.run.passages import Passage, cut_long
from metaphorist.corpus.run.readers import Reader
from metaphorist.corpus.run.sources import Search, Source
from metaphorist.errors import InputError, MetaphoristError
from metaphorist.formats.cells import column_headings
from metaphorist.formats.columns import column_key
from metaphorist.formats.documents import Document, Notes
from metaphorist.formats.registry import choose_format, read_documents
from metaphorist.formats.sandbox import Sandbox


@dataclass(frozen=True)
class Input:
    """A readable file, whose `source.format` is settled.

    `text_checksum` covers what the model reads, and `details_checksum` the ids and columns.
    """

    source: Source
    is_extracted: bool
    text_checksum: str
    details_checksum: str
    characters: int
    stamp: tuple[int, int]


class Corpus:
    """`inputs` can be read, and `failures` give the cause for each that cannot, by label.

    `records_left_out` counts the bad records of readable files, which `warnings` describe.
    """

    def __init__(
        self,
        search: Search,
        reader: Reader,
        extractions: Extractions,
        *,
        metadata: Mapping[str, dict[str, Any]] | None,
        line_per_sentence: bool,
    ) -> None:
        self._reader, self._extractions = reader, extractions
        self._metadata = metadata
        self._line_per_sentence = line_per_sentence
        self._spellings = _Spellings()
        self._hashed_ids: list[array[int]] = []
        self._columns: dict[str, object] = {}
        self.inputs: list[Input] = []
        self.failures = dict(search.failures)
        self.warnings: list[str] = []
        self.records_left_out = 0
        with Sandbox() as sandbox:
            for source in search.sources:
                try:
                    self._survey(source, sandbox)
                except InputError as error:
                    self.failures[source.label] = str(error)
                except (MetaphoristError, OSError):  # of the run, such as a full disk
                    raise
                except Exception as error:
                    self.failures[source.label] = (
                        f"The reader stopped on it, with {type(error).__name__}. Save it again."
                    )
        if search.skipped:
            self.warnings.append(
                f"Skipped as not text: {', '.join(search.skipped[:5])} "
                f"({len(search.skipped):,} in all). --input-format reads every file."
            )
        self._repeats = Repeats(self._hashed_ids)
        self._hashed_ids.clear()
        self.warnings += self._repeats.warnings([i.source.label for i in self.inputs], self._id_at)
        self.columns = list(self._columns)
        self.characters = sum(item.characters for item in self.inputs)

    def is_repeated(self, document_id: str) -> bool:
        """Whether documents of several files have this id."""
        return self._repeats.spans_files(document_id)

    def name_files(self) -> None:
        """Where ids alone cannot tell documents apart, add each one's file as a carried column."""
        if self._repeats.any_spans_files:
            (column,) = column_headings(["file"], beside=self.columns)
            self.columns.append(column)
            given = self._metadata or {}
            names = (item.source.name for item in self.inputs)
            self._metadata = {name: given.get(name, {}) | {column: name} for name in names}

    def passages(self, item: Input) -> Iterator[Passage]:
        """Cut in the same places on every run."""
        try:
            yield from cut_long(self._read_again(item), line_per_sentence=self._line_per_sentence)
            if _stamp(item.source) != item.stamp:
                raise InputError("It changed while it was read. Run the command again.")
        except InputError as error:
            raise InputError(f"{item.source.label}: {error}") from error

    def _survey(self, source: Source, sandbox: Sandbox) -> None:
        stamp, file = _stamp(source), self._reader.file(source)
        chosen = choose_format(file, self._reader.options(source))
        source = replace(source, format=chosen.name)
        options, notes = self._reader.options(source), Notes()
        documents: Iterable[Document]
        if chosen.is_extracted:
            documents, notes = self._extractions.update(source.path, file, options, sandbox)
        else:
            documents = read_documents(file, options, notes)
        survey = _Survey(self._passages_of(source, documents))
        checksums = survey.texts.hexdigest(), survey.details.hexdigest()
        self.inputs.append(Input(source, chosen.is_extracted, *checksums, survey.characters, stamp))
        self._columns |= survey.columns
        self._hashed_ids.append(survey.hashed_ids)
        self.records_left_out += notes.n_skipped
        warnings = [*notes.skipped, *notes.warnings]
        if not survey.characters:
            warnings.append("It holds no text.")
        if self._metadata is not None and source.name not in self._metadata:
            warnings.append("The metadata has no row for it.")
        self.warnings += [f"{source.label}: {warning}" for warning in warnings]

    def _read_again(self, item: Input) -> Iterator[Passage]:
        source = item.source
        if item.is_extracted:
            passages = self._passages_of(source, self._extractions.documents(source.name))
            return (replace(passage, extracted=passage.text) for passage in passages)
        file, options = self._reader.file(source), self._reader.options(source)
        return self._passages_of(source, read_documents(file, options, Notes()))

    def _passages_of(self, source: Source, documents: Iterable[Document]) -> Iterator[Passage]:
        joined = self._spellings.apply((self._metadata or {}).get(source.name, {}))
        for passage in self._reader.passages(documents):
            columns = self._spellings.apply(passage.columns)
            if joined:  # a document's own value comes before its file's
                columns = columns | {
                    name: value for name, value in joined.items() if columns.get(name) in (None, "")
                }
            yield passage if columns is passage.columns else replace(passage, columns=columns)

    def _id_at(self, file: int, document: int) -> str:
        ids = (passage.id for passage in self._read_again(self.inputs[file]) if passage.is_last)
        return next(islice(ids, document, None), "")


class _Survey:
    """What one reading of a file's passages shows."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.texts, self.details = hashlib.sha256(), hashlib.sha256()
        self.characters = 0
        self.columns: dict[str, object] = {}
        self.hashed_ids = array("q")
        for passage in passages:
            if len(passage.id) > MAX_REPEATED_ROW_CHARACTERS:
                raise InputError(
                    f"An id has {len(passage.id):,} characters, and the most is "
                    f"{MAX_REPEATED_ROW_CHARACTERS:,}. Choose another column with --id-column."
                )
            lines = [(b.comments, b.rows) for b in passage.blocks] if passage.blocks else None
            self.texts.update(orjson.dumps((passage.text, lines)))
            self.details.update(orjson.dumps((passage.id, passage.columns)))
            self.characters += len(passage.text)
            self.columns |= passage.columns
            if passage.is_last:
                self.hashed_ids.append(hash(passage.id))


class _Spellings:
    """`Year` in one file and `year` in another are one column, spelled as first seen."""

    def __init__(self) -> None:
        self._by_key: dict[str, str] = {}
        self._firsts: set[str] = set()
        self._by_name: dict[str, str] = {}

    def apply(self, columns: dict[str, object]) -> dict[str, object]:
        """`columns` itself, if no name changes or if two of its own would become one."""
        if self._firsts.issuperset(columns):
            return columns
        for name in columns:
            if name not in self._by_name:
                self._by_name[name] = self._by_key.setdefault(column_key(name), name)
                self._firsts.add(self._by_name[name])
        respelled = {self._by_name[name]: value for name, value in columns.items()}
        return respelled if len(respelled) == len(columns) else columns


def _stamp(source: Source) -> tuple[int, int]:
    try:
        status = source.path.stat()
    except OSError as error:
        raise InputError(f"{error.strerror}.") from error
    return status.st_size, status.st_mtime_ns
