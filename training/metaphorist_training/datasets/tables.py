"""The labelled sets' table files, read so that every fault names its file."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from metaphorist.errors import InputError

Row = TypeVar("Row")

_ADVICE = "`metaphorist data` fetches and verifies the sets."


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. {_ADVICE}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_ADVICE}") from error
    except (ValueError, IndexError, TypeError, csv.Error) as error:
        raise damaged(path, str(error)) from error


def read_table(
    path: Path,
    columns: Sequence[str],
    convert: Callable[..., Row],
    *,
    decode: Callable[[bytes], str] = bytes.decode,
) -> list[Row]:
    """Call `convert` with each row's cells in the named columns. A .tsv file has no quoting."""
    with reading(path):
        content = decode(path.read_bytes().removeprefix(BOM_UTF8))
        first_line = next(io.StringIO(content.lstrip(), newline=""), "")
        reader = csv.reader(
            io.StringIO(content, newline=""),
            delimiter=max(",;\t", key=first_line.count),
            quoting=csv.QUOTE_NONE if path.suffix == ".tsv" else csv.QUOTE_MINIMAL,
            strict=True,
        )
        filled = (cells for cells in reader if "".join(cells).strip())
        header = [name.strip().lower() for name in next(filled, [])]
        if missing := [name for name in columns if name not in header]:
            raise damaged(path, f"its first row does not name the column {missing[0]!r}")
        places = [header.index(name) for name in columns]
        rows = []
        for cells in filled:
            try:
                if len(cells) != len(header):
                    raise ValueError(f"{len(cells)} cells, and the header has {len(header)}")
                rows.append(convert(*(cells[place].strip(" ") for place in places)))
            except (ValueError, IndexError, TypeError) as error:
                raise damaged(path, f"line {reader.line_num}: {error}") from error
    if not rows:
        raise damaged(path, "it has no rows")
    return rows


def label(cell: str | int) -> float:
    if int(cell) not in (0, 1):
        raise ValueError(f"a label is {int(cell)}, and must be 0 or 1")
    return float(cell)
