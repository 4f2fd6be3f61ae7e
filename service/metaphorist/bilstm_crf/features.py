"""The BiLSTM-CRF's input: section 5 of Pramanick, Gupta and Mitra 2018."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from metaphorist.tokens import Parse

Ids = NDArray[np.int64]

TAGS = "X ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB".split()  # noqa: SIM905
PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2  # rows of the table of word vectors
# How a lemma relates to its token, as two one-hot pairs: it is the same; it is in the token.
RELATION_VECTORS = ((0, 1, 0, 1), (0, 1, 1, 0), (1, 0, 1, 0))

_MAX_PARTS = 6  # no English compound has more, and an address should not widen its whole batch
_TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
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
        return positions, {
            "tokens": self.tokens[positions],
            "lemmas": self.lemmas[positions],
            "tags": self.tags[positions],
            "relations": self.relations[positions],
            "lengths": lengths,
        }


class Featuriser:
    """`words` are in lower case, and take the table's rows from FIRST_WORD on."""

    def __init__(self, words: Sequence[str], *, reads_punctuation: bool) -> None:
        self._rows = {word: row for row, word in enumerate(words, FIRST_WORD)}
        self._reads_punctuation = reads_punctuation

    def encode(self, sentences: Sequence[list[str]], parses: Sequence[Parse]) -> Features:
        tokens = list(map(str.lower, chain.from_iterable(sentences)))
        lemmas = list(map(str.lower, chain.from_iterable(parse.lemmas for parse in parses)))
        tags = np.array([_TAG_IDS.get(tag, 0) for p in parses for tag in p.pos], np.int64)
        lengths = np.array([len(sentence) for sentence in sentences], np.int64)
        is_read = (tags != _TAG_IDS["PUNCT"]) | self._reads_punctuation
        if not self._reads_punctuation:
            tokens, lemmas = list(compress(tokens, is_read)), list(compress(lemmas, is_read))
            owners = np.repeat(np.arange(len(sentences)), lengths)
            lengths = np.bincount(owners[is_read], minlength=len(sentences))
        relations = [
            2 if lemma == token else lemma in token
            for token, lemma in zip(tokens, lemmas, strict=True)
        ]
        return Features(
            self._look_up(tokens),
            self._look_up(lemmas),
            tags[is_read],
            np.array(relations, np.int64),
            lengths,
            is_read,
        )

    def _look_up(self, words: list[str]) -> Ids:
        find = self._rows.get
        whole = np.array([find(word, UNKNOWN) for word in words], np.int64)
        missing = {
            index: [row for part in parts_of(words[index]) if (row := find(part))][:_MAX_PARTS]
            for index in np.flatnonzero(whole == UNKNOWN).tolist()
        }
        table = np.zeros((len(words), max([1, *map(len, missing.values())])), np.int64)
        table[:, 0] = whole
        for index, rows in missing.items():
            table[index, : len(rows)] = rows
        return table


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
