"""Finding a column by its name."""

import unicodedata
from collections.abc import Iterable
from itertools import islice

from metaphorist.errors import InputError


def column_key(name: str) -> str:
    """Names that differ only in letter case, spacing or Unicode form are the same column."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column's own spelling. An exact match comes first; two inexact ones are an error."""
    columns = list(dict.fromkeys(columns))
    if name in columns:
        return name
    key = column_key(name)
    found = [column for column in columns if column_key(column) == key]
    if len(found) > 1:
        raise InputError(
            f"Several columns could be {name}: {list_columns(found)}. Give the exact name of one."
        )
    return found[0] if found else None


def list_columns(columns: Iterable[str]) -> str:
    return ", ".join(ascii(c[:30]) if not c.isprintable() else c[:30] for c in islice(columns, 20))
