"""The input files of a run: finding them, telling their format, and naming their results."""

import os
import re
import shutil
import stat
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

from metaphorist.errors import InputError
from metaphorist.formats.opening import DECOMPRESSORS, open_text

InputFormat = Literal["text", "table", "jsonl", "conllu"]

BOOKKEEPING_FOLDER = ".metaphorist"  # marks an output folder

_FORMATS: dict[str, InputFormat] = {
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "table"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".conllu", ".conll"), "conllu"),
}
# Other endings with digits are part of a name: report.1990, talk.v2.
_FILE_TYPE = re.compile(r"\.([^\W\d_]+|mp[234]|m4[abpv]|3g[p2]|ac3|jp2|h5|mx\d\d|sqlite3|sas7bdat)")
_CONVERSIONS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "Save it as CSV UTF-8."),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf", ".epub"), "Save it as plain text."),
    **dict.fromkeys((".html", ".htm", ".xml"), "Take the text out of its markup."),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z"), "Unpack it."),
}


@dataclass(frozen=True)
class Source:
    """`label` is the path as the user knows it. `name` is unique in a run, and may hold slashes."""

    path: Path
    label: str
    name: str
    format: InputFormat | None = None


@dataclass
class Search:
    """`failures` are causes by label; `skipped` are labels of files that hold no text."""

    sources: list[Source] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def find_sources(
    inputs: Sequence[str],
    *,
    input_format: InputFormat | None,
    ignored: Sequence[Path],
    scratch: Path,
) -> Search:
    """Folders are searched at every depth, in order of name. Pipes are copied to `scratch`."""
    search = Search()
    seen = {path.resolve() for path in ignored}
    for given in dict.fromkeys(inputs):
        path = Path(given)
        try:
            if given != "-" and path.is_dir():
                before = len(search.sources) + len(search.failures)
                for file in _walk(path, seen, search):
                    name = file.relative_to(path).as_posix()
                    source = Source(file, printable(str(file)), printable(name), input_format)
                    suffix = _suffix(file)
                    is_known = input_format or suffix in _FORMATS or suffix in _CONVERSIONS
                    if is_known or not _FILE_TYPE.fullmatch(suffix):
                        search.sources.append(source)
                    else:
                        search.skipped.append(source.label)
                if before == len(search.sources) + len(search.failures):
                    search.failures[printable(given)] = "It holds no further files of text."
            elif given != "-" and path.is_file():
                if path.resolve() not in seen:
                    seen.add(path.resolve())
                    name = printable(path.name)
                    search.sources.append(Source(path, printable(given), name, input_format))
            else:
                copy = scratch / str(len(search.sources))
                opened = nullcontext(sys.stdin.buffer) if given == "-" else path.open("rb")
                with opened as pipe, copy.open("wb") as target:
                    shutil.copyfileobj(pipe, target)
                label, name = ("stdin", "stdin") if given == "-" else (given, path.name)
                search.sources.append(Source(copy, label, name, input_format))
        except OSError as error:
            search.failures[printable(given)] = f"{error.strerror}."
    search.sources = _with_unique_names(search.sources)
    return search


def choose_format(source: Source, *, encoding: str, text_column: str | None) -> InputFormat:
    """By `--input-format`, else by suffix, else by how the file begins."""
    suffix = _suffix(source.path)
    known = source.format or _FORMATS.get(suffix)
    # Excel saves a table with tabs as .txt.
    if known and not (text_column and suffix == ".txt" and not source.format):
        return known
    if suffix in _CONVERSIONS:
        raise InputError(f"{suffix} files cannot be read. {_CONVERSIONS[suffix]}")
    with open_text(source.path, encoding) as file:
        first = next((line for line in islice(file, 100) if line.strip() and line[0] != "#"), "")
    if first.startswith('{"') and not known:
        return "jsonl"
    if first.startswith(("1\t", "1-")) and first.count("\t") == 9 and not known:
        return "conllu"
    cells = re.split("[\t,;]", first[:10_000].rstrip().replace('"', "").casefold())
    is_header = len(cells) > 1 and (text_column or "text").casefold() in cells
    return "table" if is_header or (text_column and not known) else "text"


def without_suffix(name: str) -> str:
    """`talks/1990.txt.gz` is `talks/1990`; `report.1990` stays as it is."""
    path = PurePosixPath(name)
    if path.suffix.lower() in DECOMPRESSORS:
        path = path.with_suffix("")
    return str(path.with_suffix("") if path.suffix[1:].isalpha() else path)


def _walk(folder: Path, seen: set[Path], search: Search) -> Iterator[Path]:
    real_folder = folder.resolve()
    seen.add(real_folder)
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError as error:
        search.failures[printable(str(folder))] = f"{error.strerror}."
        return
    for entry in entries:
        if entry.name.startswith((".", "~$", "__MACOSX")) or entry.name.endswith("~"):
            continue
        try:
            mode = entry.stat().st_mode
            real = entry.resolve() if entry.is_symlink() else real_folder / entry.name
            is_output = stat.S_ISDIR(mode) and (entry / BOOKKEEPING_FOLDER).is_dir()
        except OSError as error:
            search.failures[printable(str(entry))] = f"{error.strerror}."
            continue
        if real in seen:
            continue
        if stat.S_ISREG(mode):
            seen.add(real)
            yield entry
        elif not stat.S_ISDIR(mode):
            search.failures[printable(str(entry))] = "It is not a regular file."
        elif not is_output:
            yield from _walk(entry, seen, search)


def _with_unique_names(sources: list[Source]) -> list[Source]:
    """Names lose their suffix, then regain it, their folder and a number until they differ."""

    def spellings(number: int, source: Source) -> list[str]:
        folder = source.path.absolute().parents[source.name.count("/")].resolve().name
        longer = str(PurePosixPath(printable(folder), source.name))
        stems = [without_suffix(source.name), without_suffix(longer)]
        return [stems[0], source.name, stems[1], longer, f"{stems[0]}~{number}"]

    names = [without_suffix(source.name) for source in sources]
    for level in range(1, 5):
        uses = Counter(name.casefold() for name in names)
        for number, source in enumerate(sources):
            if uses[names[number].casefold()] > 1:
                names[number] = spellings(number + 1, source)[level]
    return [replace(source, name=name) for source, name in zip(sources, names, strict=True)]


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).suffix.lower()


def printable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "replace"))
