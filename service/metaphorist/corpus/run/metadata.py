"""A table with a row per input file, joined to the files by name."""

from collections.abc import Sequence
from pathlib import Path

from metaphorist.corpus.run.sources import Source, printable, without_suffix
from metaphorist.errors import InputError
from metaphorist.formats.tables import Row, Table, column_key

_FILE_NAME_COLUMNS = {"file", "filename", "path", "filepath", "id"}


def join_metadata(
    path: Path, sources: Sequence[Source], *, encoding: str
) -> dict[str, dict[str, str]]:
    """The columns of each file's row, by source name. A file without a row is left out.

    Files are named in whichever column names most of them: with or without suffix and folders.
    """
    spellings = {source.name: _spellings(source) for source in sources}
    try:
        table = Table.open(path, encoding=encoding)
        rows = list(table.rows())
        matches = {column: _match(rows, column, spellings) for column in table.columns}
        key = max(matches, key=lambda column: (len(matches[column]), _is_file_name(column)))
        if not matches[key]:
            raise InputError(f"None of its columns names an input file, such as {sources[0].name}.")
        if _match([Row(0, {key: key})], key, spellings):
            raise InputError("Its first row names a file. Add a header row above it.")
        joined = {}
        for name, (first, *others) in matches[key].items():
            joined[name] = _carried(first, key)
            for other in others:
                if _carried(other, key) != joined[name]:
                    raise InputError(
                        f"Lines {first.line} and {other.line} both describe {name}, and differ."
                    )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return joined


def _spellings(source: Source) -> list[str]:
    """Every tail of the file's path, with and without suffix, longest first."""
    parts = column_key(printable(source.path.absolute().as_posix())).split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [*(name for tail in tails for name in (tail, without_suffix(tail))), source.name]


def _match(rows: list[Row], column: str, spellings: dict[str, list[str]]) -> dict[str, list[Row]]:
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        name = column_key(row.cells.get(column, "")).replace("\\", "/").removeprefix("./")
        by_name.setdefault(name, []).append(row)
    return {
        source: found
        for source, names in spellings.items()
        if (found := next((by_name[name] for name in names if name in by_name), None))
    }


def _carried(row: Row, key: str) -> dict[str, str]:
    """A key such as `year`, for files named 1990.txt, is of use in itself."""
    dropped = key if _is_file_name(key) else None
    return {column: value.strip() for column, value in row.cells.items() if column != dropped}


def _is_file_name(column: str) -> bool:
    return column_key(column).replace(" ", "").replace("_", "") in _FILE_NAME_COLUMNS
