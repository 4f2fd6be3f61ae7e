"""A sentence as it is read, and a batch of sentences as flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaphorist.text.form_tables import Forms

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

# Universal Dependencies' tags. The BiLSTM-CRF's weights depend on their order.
TAGS = "X ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB".split()  # noqa: SIM905
TAG_IDS = {tag: number for number, tag in enumerate(TAGS)}
CONTENT_POS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})
NO_TOKEN = -1


@dataclass(frozen=True, slots=True)
class Parse:
    """One sentence's analysis, as a treebank or a user's file gives it.

    On a VERB, `subjects` and `objects` give the index of the argument's head word.
    """

    pos: list[str]
    lemmas: list[str]
    subjects: list[int | None]
    objects: list[int | None]


class Fragment(NamedTuple):
    """Part of a long sentence, from its token `first`. Outside `kept`, its tokens are context.

    It may open or close the sentence, which runs from the offset `start` to `end`.
    """

    first: int
    kept: range
    opens: bool
    closes: bool
    start: int
    end: int


@dataclass(slots=True)
class Sentence:
    """`tokens` are slices of the document; `forms` are their normalised spellings, for models.

    Offsets are code points, end exclusive. A sentence that brings its own `parse` is not parsed.
    """

    tokens: list[str]
    forms: list[str]
    starts: list[int]
    ends: list[int]
    parse: Parse | None = None
    fragment: Fragment | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    """Parsed sentences, end to end. Sentence n has the tokens `edges[n]:edges[n + 1]`."""

    edges: Indices
    forms: Forms
    lemmas: list[str]
    tags: Indices  # into TAGS
    arguments: Indices  # (2, tokens): a verb's subject and object in its sentence, or NO_TOKEN

    @classmethod
    def of(cls, sentences: Sequence[list[str]], parses: Sequence[Parse]) -> "Batch":
        """From forms and the parses that they came with."""
        roles = ([p.subjects for p in parses], [p.objects for p in parses])
        return cls(
            edges_of(map(len, sentences)),
            Forms(chain.from_iterable(sentences)),
            [lemma for parse in parses for lemma in parse.lemmas],
            np.array([TAG_IDS.get(tag, 0) for parse in parses for tag in parse.pos], np.int64),
            np.array(
                [[NO_TOKEN if i is None else i for own in role for i in own] for role in roles],
                np.int64,
            ),
        )

    def parses(self) -> list[Parse]:
        pos = [TAGS[tag] for tag in self.tags.tolist()]
        subjects, objects = (
            [None if index == NO_TOKEN else index for index in role]
            for role in self.arguments.tolist()
        )
        return [
            Parse(pos[a:b], self.lemmas[a:b], subjects[a:b], objects[a:b])
            for a, b in pairwise(self.edges.tolist())
        ]

    def sentence_starts(self) -> Indices:
        """For each token, where its sentence starts."""
        return self.edges[:-1].repeat(self.edges[1:] - self.edges[:-1])


def edges_of(lengths: Iterable[int]) -> Indices:
    return np.fromiter(accumulate(lengths, initial=0), np.int64)
