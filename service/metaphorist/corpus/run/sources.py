"""The input files of a run: finding them, and naming their results."""

import os
import shutil
import stat
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

from metaphorist.formats.opening import DECOMPRESSORS
from metaphorist.formats.registry import may_hold_text

BOOKKEEPING_FOLDER = ".metaphorist"  # marks an output folder


@dataclass(frozen=True)
class Source:
    """`label` is the path as the user knows it. `name` is unique in a run, and may hold slashes."""

    path: Path
    label: str
    name: str
    format: str | None = None
    is_copy: bool = False

    @property
    def lasting_path(self) -> Path | None:
        """A pipe has none: `path` is its temporary copy."""
        return None if self.is_copy else self.path


@dataclass
class Search:
    """`failures` are causes by label; `skipped` are labels of files that hold no text."""

    sources: list[Source] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def find_sources(
    inputs: Sequence[str],
    *,
    input_format: str | None,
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
                    if input_format or may_hold_text(file):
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
                source = Source(copy, printable(label), printable(name), input_format, is_copy=True)
                search.sources.append(source)
        except OSError as error:
            search.failures[printable(given)] = f"{error.strerror}."
    search.sources = _with_unique_names(search.sources)
    return search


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

    def spelling(level: int, source: Source, number: int) -> str:
        folder = source.path.absolute().parents[source.name.count("/")].resolve().name
        longer = str(PurePosixPath("" if source.is_copy else printable(folder), source.name))
        numbered = without_suffix(source.name) + f"~{number}" * (level - 3)
        return (source.name, without_suffix(longer), longer, numbered)[min(level, 4) - 1]

    names = [without_suffix(source.name) for source in sources]
    for level in count(1):
        uses = Counter(name.casefold() for name in names)
        if len(uses) == len(names):
            break
        for number, source in enumerate(sources):
            if uses[names[number].casefold()] > 1:
                names[number] = spelling(level, source, number + 1)
    return [replace(source, name=name) for source, name in zip(sources, names, strict=True)]


def printable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "replace"))
