"""Values as the text of CSV cells, far quicker than the `csv` module makes them."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from metaphorist.formats.cells import text_cell

_NEEDS_QUOTES = re.compile('[",\r\n]')
_MAX_COMMON_CELLS, _MAX_COMMON_CHARACTERS = 30_000, 100
_ROWS_AT_ONCE = 2000


def cell(text: str) -> str:
    """Quoted where it has to be, and never a formula."""
    if text.isalnum():
        return text
    text = text_cell(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


class _CommonCells(dict[str | float | None, str]):
    def __missing__(self, value: str | float | None) -> str:
        made = "" if value is None else cell(value) if isinstance(value, str) else str(value)
        if len(self) > _MAX_COMMON_CELLS:
            self.clear()
        if len(made) <= _MAX_COMMON_CHARACTERS:
            self[value] = made
        return made


# For values that recur, such as words and scores.
common_cell = _CommonCells().__getitem__


def number_cells(rows: NDArray[Any]) -> Iterator[str]:
    """The cells of each row of a matrix. What is not finite is left empty."""

    def block(first: int) -> list[str]:
        own = np.ascontiguousarray(rows[first : first + _ROWS_AT_ONCE])
        text = orjson.dumps(own, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text[2:-2].replace("null", "").split("],[")

    return chain.from_iterable(map(block, range(0, len(rows), _ROWS_AT_ONCE)))
