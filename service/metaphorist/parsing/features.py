"""What the embedded parser sees of a form, in training and in serving alike."""

import re
import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metaphorist.text.form_tables import Forms, FormTable
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import Indices

# A token's columns: 1 for a word, its row of the word vectors, then a row for each of its traits.
IS_WORD, VECTOR, FIRST_TRAIT = 0, 1, 2
COLUMNS = 9

_ROW = struct.Struct(f"={COLUMNS}i")
_DIGIT = re.compile(r"\d")
_EDGE_CHARS = 20
_ZEROS = (0,) * COLUMNS


def word_key(form: str) -> str:
    """Lower case, with every digit 0, and only the two ends of a very long form."""
    if len(form) > 2 * _EDGE_CHARS:
        form = form[:_EDGE_CHARS] + form[-_EDGE_CHARS:]
    return form.lower() if form.isalpha() else _DIGIT.sub("0", form.lower())


def traits(form: str) -> tuple[str, ...]:
    """The word itself, first, then its affixes and its shape."""
    key = word_key(form)
    return (
        "w" + key,
        "p" + key[:3],
        "1" + key[-1:],
        "2" + key[-2:],
        "3" + key[-3:],
        "4" + key[-4:],
        _shape(form, key),
    )


class FeatureExtractor:
    """Numbers words and traits from 1, in the order given; 0 is unknown, and padding."""

    def __init__(self, words: Sequence[str], trait_names: Sequence[str]) -> None:
        self._words = {
            word if word.islower() else word.lower(): row  # with no copy of most
            for row, word in enumerate(words, 1)
        }
        self._traits = {name: row for row, name in enumerate(trait_names, 1)}
        self._table = FormTable(self._encode, f"S{_ROW.size}")

    def __call__(self, forms: Forms) -> NDArray[np.int32]:
        """(tokens, COLUMNS)"""
        return self._table(forms).view(np.int32).reshape(-1, COLUMNS)

    def _encode(self, form: str) -> bytes:
        names = traits(form)
        key = names[0][1:]
        vector = self._words.get(key) or self._words.get(key.rpartition("-")[2], 0)
        return _ROW.pack(not is_punctuation(form), vector, *map(self._traits.get, names, _ZEROS))


def sentence_bounds(edges: Indices) -> Indices:
    """(2, tokens): where each one's sentence starts and ends."""
    starts, ends = edges[:-1], edges[1:]
    return np.array((starts, ends)).repeat(ends - starts, 1)


def _shape(form: str, key: str) -> str:
    if form.islower():
        case = "a"
    elif form.isupper():
        case = "A" if len(form) == 1 else "AA"
    else:
        case = "Aa" if form[:1].isupper() else "aA" if key.islower() else ""
    if key.isalpha():
        return "s" + case
    return "s" + case + "_" + "".join(mark for mark in "0-.@/" if mark in key)
