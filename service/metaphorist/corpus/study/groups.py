"""Groups: the documents that share a value in each `--group-by` column."""

import hashlib
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.study.topics import ALL
from metaphorist.formats.columns import column_key
from metaphorist.formats.records import as_text
from metaphorist.tokens import Indices

_WHOLE_NUMBER = re.compile(r"^([0-9]+)\.0+$")
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_DIGITS = re.compile("[0-9]+")
_MAX_NAME_CHARACTERS = 300


@dataclass(frozen=True)
class Groups:
    """Groups and values are in natural order: 9 comes before 10, and the empty value last."""

    columns: Sequence[str]
    values: list[list[str]]  # for each column
    members: Indices  # (groups, columns): each group's place in `values`

    def __len__(self) -> int:
        return len(self.members)

    def values_in(self, column: int) -> list[str]:
        """For each group."""
        return list(map(self.values[column].__getitem__, self.members[:, column].tolist()))

    @cached_property
    def names(self) -> list[str]:
        if not self.columns:
            return [ALL] * len(self)
        columns = map(self.values_in, range(len(self.columns)))
        return list(map(" / ".join, zip(*columns, strict=True)))


class Grouper:
    """Numbers groups as they appear. Labour and labour are one, as are 1990 and 1990.0."""

    def __init__(self, columns: Sequence[str], corpus: Corpus) -> None:
        self._columns = columns
        self._readers = [_reader(column, corpus) for column in columns]
        self._numbers: dict[tuple[str, ...], int] = {}

    def number(self, file: str, name: str, carried: dict[str, Any]) -> int:
        values = tuple([read(file, name, carried) for read in self._readers])
        return self._numbers.setdefault(values, len(self._numbers))

    def finish(self) -> tuple[Groups, Indices]:
        """With the place in them of each number that was given out."""
        values, members = [], np.zeros((len(self._numbers), len(self._columns)), np.int64)
        for column, own in enumerate(zip(*self._numbers, strict=True)):
            values.append(sorted(set(own), key=_order))
            places = {value: place for place, value in enumerate(values[-1])}
            members[:, column] = list(map(places.__getitem__, own))
        order = np.lexsort(members.T[::-1]) if self._columns else np.arange(len(members))
        values = values or [[] for _ in self._columns]
        return Groups(self._columns, values, members[order]), np.argsort(order)


def document_name(corpus: Corpus, file: str, name: str) -> str:
    """Its id, after its file if another file has the same id."""
    return f"{file}:{name}" if corpus.is_repeated(name) else name


def as_number(name: str) -> float | None:
    return float(name) if _NUMBER.fullmatch(name) else None


def _reader(column: str, corpus: Corpus) -> Callable[[str, str, dict[str, Any]], str]:
    """Gives a document's value from its file, its id and its carried columns."""
    names: dict[str, str] = {}
    by_key: dict[str, str] = {}

    def carried_value(file: str, name: str, carried: dict[str, Any]) -> str:
        given = as_text(carried.get(column))
        if (known := names.get(given)) is not None:
            return known
        value = _shortened(_WHOLE_NUMBER.sub(r"\1", " ".join(given.split())))
        value = by_key.setdefault(column_key(value), value)
        if len(given) <= _MAX_NAME_CHARACTERS:
            names[given] = value
        return value

    def own_id(file: str, name: str, carried: dict[str, Any]) -> str:
        return _shortened(document_name(corpus, file, name))

    if column in corpus.columns:
        return carried_value
    return own_id if column == "id" else lambda file, name, carried: file


def _shortened(value: str) -> str:
    """A name stands on each of its group's rows, so a long one is cut, and kept distinct."""
    if len(value) <= _MAX_NAME_CHARACTERS:
        return value
    return f"{value[:100]}… [{hashlib.sha256(column_key(value).encode()).hexdigest()[:12]}]"


def _order(name: str) -> tuple[bool, float, str, str]:
    number = as_number(name)
    if number is not None:
        return False, number, "", name
    return not name, math.inf, _DIGITS.sub(lambda found: found[0].zfill(20), name.casefold()), name
