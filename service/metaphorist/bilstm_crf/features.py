"""The BiLSTM-CRF's input: section 5 of Pramanick, Gupta and Mitra 2018."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from operator import contains, eq

import numpy as np
from numpy.typing import NDArray

from metaphorist.text.cache import FormCache
from metaphorist.tokens import TAG_IDS, Batch

Ids = NDArray[np.int64]

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2  # rows of the table of word vectors
# How a lemma relates to its token, as two one-hot pairs: it is the same; it is in the token.
RELATION_VECTORS = ((0, 1, 0, 1), (0, 1, 1, 0), (1, 0, 1, 0))

_MAX_PARTS = 6  # no English compound has more, and an address should not widen its whole batch
_PART = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_NUMBER_KINDS = (
    (re.compile(r"(1\d|20)\d\d([-/]\d+)?$|'?\d*0'?s$"), "year"),
    (re.compile(r"[$£€¥]"), "dollars"),
    (re.compile(r"[\d.,]+%$"), "percent"),
    (re.compile(r"\d+(st|nd|rd|th)$"), "third"),
)
_SCALES = {"m": "million", "bn": "billion", "k": "thousand"}


@dataclass(frozen=True, slots=True)
class Features:
    """The tokens that the model reads, of all sentences end to end.

    A token's or a lemma's vector is the mean of its row's parts, leaving out PADDING.
    """

    tokens: Ids  # (read tokens, parts)
    lemmas: Ids  # (read tokens, parts)
    tags: Ids  # (read tokens,)
    relations: Ids  # (read tokens,)
    lengths: Ids  # (sentences,)
    is_read: NDArray[np.bool_]  # (all tokens,)

    def rows(self, starts: Ids, lengths: Ids) -> tuple[Ids, dict[str, Ids]]:
        """Pad spans into a batch. Returns each cell's position, and inputs by (time, rows, ...)."""
        positions = starts + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        return positions, self.inputs(positions, lengths)

    def inputs(self, positions: Ids, lengths: Ids) -> dict[str, Ids]:
        return {
            "tokens": self.tokens.take(positions, 0),
            "lemmas": self.lemmas.take(positions, 0),
            "tags": self.tags.take(positions),
            "relations": self.relations.take(positions),
            "lengths": lengths,
        }


class Featuriser:
    """`words` are in lower case, and take the table's rows from FIRST_WORD on."""

    def __init__(self, words: Sequence[str], *, reads_punctuation: bool) -> None:
        self._rows = {word: row for row, word in enumerate(words, FIRST_WORD)}
        self._reads_punctuation = reads_punctuation
        self._parts = FormCache(self._find_parts, max_forms=10_000)

    def encode(self, batch: Batch) -> Features:
        is_read = (batch.tags != TAG_IDS["PUNCT"]) | self._reads_punctuation
        read = is_read.tolist()
        tokens = list(map(str.lower, compress(batch.forms, read)))
        lemmas = list(map(str.lower, compress(batch.lemmas, read)))
        is_same, is_within = (
            np.frombuffer(bytes(map(test, tokens, lemmas)), np.uint8) for test in (eq, contains)
        )
        return Features(
            self._look_up(tokens),
            self._look_up(lemmas),
            batch.tags[is_read],
            np.add(is_same, is_within, dtype=np.int64),
            np.diff(is_read.nonzero()[0].searchsorted(batch.edges)),
            is_read,
        )

    def _look_up(self, words: list[str]) -> Ids:
        whole = np.fromiter(map(self._rows.get, words, repeat(UNKNOWN)), np.int64, len(words))
        missing = {i: self._parts[words[i]] for i in (whole == UNKNOWN).nonzero()[0].tolist()}
        table = np.zeros((len(words), max([1, *map(len, missing.values())])), np.int64)
        table[:, 0] = whole
        for index, rows in missing.items():
            table[index, : len(rows)] = rows
        return table

    def _find_parts(self, word: str) -> list[int]:
        return [row for part in parts_of(word) if (row := self._rows.get(part))][:_MAX_PARTS]


def parts_of(word: str) -> list[str]:
    """The words that stand for one with no vector of its own.

    A compound has its components. A number has a word for its kind, and its unit or scale:
    `£697m` gives `dollars` and `million`.
    """
    parts = _PART.findall(word)
    if not _DIGIT.search(word):
        return parts
    kind = next((name for pattern, name in _NUMBER_KINDS if pattern.match(word)), "number")
    units = (_SCALES.get(part, part) for part in parts)
    return [kind, *(unit for unit in units if len(unit) > 2)]
