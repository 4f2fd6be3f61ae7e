"""A batch with its scores: the arrays that the token fields are read from."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaphorist.domains.lexicon import Lexicon
from metaphorist.runtime.model import Outputs
from metaphorist.text.cache import FormCache
from metaphorist.text.forms import has_letter_or_digit
from metaphorist.tokens import CONTENT_POS, NO_TOKEN, TAG_IDS, TAGS, Batch, Indices, Mask, Sentence

_NAMES = np.array(TAGS, object)
_IS_CONTENT = np.array([tag in CONTENT_POS for tag in TAGS])
_IS_SPELT = FormCache(has_letter_or_digit, max_forms=10_000)


class Scored:
    """Each array has an item per token. `outputs` are rounded as they are printed.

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

        def joined(name: str, dtype: type) -> NDArray[Any]:
            return np.fromiter(chain.from_iterable(map(attrgetter(name), sentences)), dtype, count)

        self.lexicon = lexicon
        self.edges = batch.edges
        self.texts = joined("tokens", object)
        self.starts: Indices = joined("starts", np.int64)
        self.ends: Indices = joined("ends", np.int64)
        self.lemmas = np.fromiter(batch.lemmas, object, count)
        self.pos = _NAMES[batch.tags]
        self.indices = np.arange(count) - batch.sentence_starts()
        self.arguments = batch.arguments
        self.is_own = np.ones(count, np.bool_)  # and not the context of a fragment
        self._place_fragments(sentences)

        self.is_word = _is_word(batch)
        self.is_content = self.is_word & _IS_CONTENT[batch.tags]
        self.outputs = {name: own.astype(np.float64).round(4) for name, own in outputs.items()}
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


def _is_word(batch: Batch) -> Mask:
    is_word: Mask = batch.tags != TAG_IDS["PUNCT"]
    is_plain = np.frombuffer(bytes(map(str.isalnum, batch.forms)), np.bool_)
    (others,) = (is_word & ~is_plain).nonzero()
    is_word[others] = [_IS_SPELT[batch.forms[at]] for at in others.tolist()]
    return is_word
