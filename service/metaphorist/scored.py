"""A batch with its scores: the arrays that the token fields are read from."""

from collections.abc import Sequence
from functools import reduce
from operator import attrgetter, iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaphorist.domains.lexicon import Lexicon
from metaphorist.runtime.model import Outputs
from metaphorist.text.form_tables import FormTable
from metaphorist.text.forms import has_letter_or_digit
from metaphorist.tokens import CONTENT_POS, NO_TOKEN, TAG_IDS, TAGS, Batch, Mask, Sentence

_NAMES = np.array(TAGS, object)
_IS_CONTENT = np.array([tag in CONTENT_POS for tag in TAGS])
_IS_SPELT = FormTable(has_letter_or_digit, np.bool_)


class Scored:
    """Each array and list has an item per token. `outputs` are rounded as they are printed.

    A word has a letter or a digit, and is not tagged PUNCT. Only a word can be a metaphor.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        batch: Batch,
        outputs: Outputs,
        *,
        thresholds: float | NDArray[np.float64],
        lexicon: Lexicon,
    ) -> None:
        count = len(batch.forms)
        self.lexicon = lexicon
        self.edges = batch.edges
        self.texts: list[str] = _joined(sentences, "tokens")
        self.starts: list[int] = _joined(sentences, "starts")
        self.ends: list[int] = _joined(sentences, "ends")
        self.lemmas = batch.lemmas
        self.pos = _NAMES[batch.tags]
        self.indices = np.arange(count) - batch.sentence_starts()
        self.arguments = batch.arguments
        self.is_own = np.ones(count, np.bool_)  # and not the context of a fragment
        self._place_fragments(sentences)

        self.is_word: Mask = (batch.tags != TAG_IDS["PUNCT"]) & _IS_SPELT(batch.forms)
        self.is_content = self.is_word & _IS_CONTENT[batch.tags]
        rounded = np.array(list(outputs.values()), np.float64).round(4)
        self.outputs: dict[str, NDArray[np.float64]] = dict(zip(outputs, rounded, strict=True))
        self.outputs["metaphor"] *= self.is_word
        self.is_metaphor: Mask = self.is_word & (self.outputs["metaphor"] >= thresholds)
        self.is_content_metaphor: Mask = self.is_metaphor & self.is_content

    def _place_fragments(self, sentences: Sequence[Sentence]) -> None:
        for number, sentence in enumerate(sentences):
            if fragment := sentence.fragment:
                own = slice(*self.edges[number : number + 2])
                self.is_own[own] = False
                self.is_own[own][fragment.kept.start : fragment.kept.stop] = True
                self.indices[own] += fragment.first
                self.arguments[:, own] += fragment.first * (self.arguments[:, own] != NO_TOKEN)


def _joined(sentences: Sequence[Sentence], name: str) -> list[Any]:
    return reduce(iadd, map(attrgetter(name), sentences), [])
