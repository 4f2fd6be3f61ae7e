"""The formats that can be read: which one a file has, and its documents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist.formats import nexis, prose, signatures
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.opening import File


@dataclass(frozen=True)
class Format:
    """`reader` is a function in this package, imported when it is first needed.

    The text of a format that `is_extracted` is not in the file as it stands, and comes from a
    parser that is best run in a `Sandbox`. The others are streamed, whatever their size. The reader
    of one that `is_prose` gives a single text, which may then be divided into articles or turns.
    """

    name: str
    suffixes: tuple[str, ...]
    reader: str
    is_extracted: bool = True
    is_prose: bool = False


FORMATS = {
    entry.name: entry
    for entry in (
        Format("text", (".txt", ".text"), "prose.read_plain", is_extracted=False),
        Format("table", (".csv", ".tsv", ".tab"), "tables.read", is_extracted=False),
        Format("jsonl", (".jsonl", ".ndjson"), "records.read", is_extracted=False),
        Format("json", (".json",), "records.read", is_extracted=False),
        Format("conllu", (".conllu", ".conll"), "conllu.read", is_extracted=False),
        Format("spreadsheet", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "tables.read_workbook"),
        Format("docx", (".docx", ".docm", ".dotx"), "docx.read", is_prose=True),
        Format("odt", (".odt", ".ott"), "odt.read", is_prose=True),
        Format("rtf", (".rtf",), "rtf.read", is_prose=True),
        Format("pdf", (".pdf",), "pdf.read", is_prose=True),
        Format("html", (".html", ".htm", ".xhtml"), "html.read", is_prose=True),
        Format("mhtml", (".mhtml", ".mht"), "html.read_archived", is_prose=True),
        Format("markdown", (".md", ".markdown", ".rmd", ".qmd"), "markdown.read", is_prose=True),
        Format("xml", (".xml", ".tei", ".fodt"), "xml.read"),
        Format("subtitles", (".srt", ".vtt"), "subtitles.read"),
        Format("nexis", (), "prose.read", is_prose=True),
        Format("transcript", (), "prose.read", is_prose=True),
    )
}

_BY_SUFFIX = {suffix: entry.name for entry in FORMATS.values() for suffix in entry.suffixes}
_BINARY = ("spreadsheet", "docx", "odt", "rtf", "pdf")
# These hold text that cannot be read, so to skip them would lose it without a word.
_UNREADABLE = (".doc", ".epub", ".pages", ".numbers", ".zip", ".tar", ".tgz", ".7z")
# Other endings with digits are part of a name: report.1990, talk.v2.
_FILE_TYPE = re.compile(r"\.([^\W\d_]+|mp[234]|m4[abpv]|3g[p2]|ac3|jp2|h5|mx\d\d|sqlite3|sas7bdat)")


@dataclass(frozen=True)
class Extraction:
    """All that a file holds."""

    format: str
    documents: list[Document]
    notes: Notes


def may_hold_text(path: Path) -> bool:
    """Whether a file found in a folder is worth reading, as a recording or a picture is not."""
    file = File(path)
    if file.suffix in _BY_SUFFIX or file.suffix in _UNREADABLE:
        return True
    if _FILE_TYPE.fullmatch(file.suffix):
        return False
    try:
        signatures.binary_format(file)
    except InputError as error:
        return error.code != "unsupported_format"
    return True


def choose_format(file: File, options: ReadOptions) -> Format:
    """By what the content plainly is, else by suffix. `options.format` overrules both for text."""
    name = signatures.binary_format(file) or options.format or _text_format(file, options)
    if name == "text" and options.speakers:
        name = "transcript"
    if name not in FORMATS:
        raise InputError(
            f"There is no format {name}. Choose one of {', '.join(FORMATS)}.", field="format"
        )
    return FORMATS[name]


def read_documents(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read lazily, in this process. An `InputError` gives the cause; the caller names the file."""
    chosen = choose_format(file, options)
    module, function = chosen.reader.split(".")
    reader = getattr(import_module(f"{__package__}.{module}"), function)
    content = reader(file, options, notes)
    documents = prose.divide(content, file.name, options, notes) if chosen.is_prose else content
    is_empty = True
    for document in documents:
        is_empty = False
        yield document
    if is_empty and notes.skipped:
        raise InputError(notes.skipped[0].removesuffix(" It is left out."))


def extract(file: File, options: ReadOptions) -> Extraction:
    """Read a file whole: `sandbox.call(extract, file, options)`. `max_bytes` bounds its text."""
    name, notes, documents = choose_format(file, options).name, Notes(), []
    room = file.max_bytes
    for document in read_documents(file, replace(options, format=name), notes):
        room -= len(document.text) + sum(len(str(value)) for value in document.columns.values())
        if room < 0:
            raise file.too_large()
        documents.append(document)
    return Extraction(name, documents, notes)


def _text_format(file: File, options: ReadOptions) -> str:
    known = _BY_SUFFIX.get(file.suffix)
    if found := signatures.markup_format(file.head_text):
        is_own_markup = (known, found) in {("markdown", "html"), ("html", "xml"), ("xml", "html")}
        return known if known and is_own_markup else found
    if known and known != "text" and known not in _BINARY:
        return known
    if nexis.is_export(file.head_text):
        return "nexis"
    if signatures.has_header(file.head_text, options.text_column or "text"):
        return "table"
    if signatures.is_tabbed(file.head_text) and not options.speakers:
        return "table"
    if known in _BINARY:
        raise InputError(
            f"It is not what its suffix {file.suffix} says: it is empty, or is text. If it is "
            "text, rename it to .txt.",
            code="unreadable_file",
        )
    return "table" if options.text_column and not known else "text"
