"""What the embedded parser learns of each token, and batches of sentences that carry it."""

from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from metaphorist.parsing.features import FeatureExtractor, sentence_bounds
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.runtime.slices import slices
from metaphorist.text.form_tables import Forms
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import edges_of
from metaphorist_training.datasets.treebank import Tree, gold_parse
from metaphorist_training.loop import Computed
from metaphorist_training.parser.vocabulary import inflection

# The main relations, without their subtypes; any other counts as `dep`.
RELATIONS = (
    *("dep", "acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "aux:pass", "case"),
    *("cc", "ccomp", "compound", "compound:prt", "conj", "cop", "csubj", "det", "discourse"),
    *("expl", "fixed", "flat", "iobj", "list", "mark", "nmod", "nmod:poss", "nsubj", "nsubj:pass"),
    *("nummod", "obj", "obl", "parataxis", "punct", "root", "vocative", "xcomp"),
)
REACHES = range(-6, 7)  # from a token to its head; further ones count as the ends
IGNORED = -100

_RELATION_NUMBERS = {name: number for number, name in enumerate(RELATIONS)}
_UNSTOPPED_SHARE = 0.1
_CASE_SHARES = {"kept": 0.85, "lower": 0.07, "upper": 0.03, "title": 0.025, "headline": 0.025}


class Labels(NamedTuple):
    """(tokens,) each. Punctuation is IGNORED. An argument is an offset from its verb, or 0."""

    tags: Tensor
    inflections: Tensor
    relations: Tensor
    reaches: Tensor
    subjects: Tensor
    objects: Tensor


class Batch(NamedTuple):
    sentences: list[list[str]]
    features: Tensor  # (tokens, COLUMNS)
    bounds: Tensor  # (2, tokens): where each one's sentence starts and ends


class Row(NamedTuple):
    forms: list[str]
    labels: NDArray[np.int16]  # (the fields of Labels, tokens)

    @classmethod
    def of(cls, tree: Tree) -> "Row":
        parse, numbers = gold_parse(tree), _RELATION_NUMBERS
        labels = np.zeros((len(Labels._fields), len(tree)), np.int16)
        for index, node in enumerate(tree):
            labels[:4, index] = (
                WORD_TAGS.index(node.pos if node.pos in WORD_TAGS else "SYM"),
                INFLECTIONS.index(inflection(node)),
                numbers.get(node.relation) or numbers.get(node.relation.partition(":")[0], 0),
                min(max(node.head - index, REACHES[0]), REACHES[-1]) - REACHES[0],
            )
            if is_punctuation(node.form):
                labels[:4, index] = IGNORED
        for role, arguments in enumerate((parse.subjects, parse.objects), 4):
            labels[role] = [0 if at is None else at - verb for verb, at in enumerate(arguments)]
        return cls([node.form for node in tree], labels)


class Batcher:
    def __init__(self, extract: FeatureExtractor, device: torch.device) -> None:
        self._extract = extract
        self._device = device

    def batch(self, sentences: list[list[str]]) -> Batch:
        features = self._extract(Forms(chain.from_iterable(sentences)))
        bounds = sentence_bounds(edges_of(map(len, sentences)))
        return Batch(sentences, self._tensor(features), self._tensor(bounds))

    def labelled(self, rows: Sequence[Row]) -> tuple[Batch, Labels]:
        labels = self._tensor(np.concatenate([row.labels for row in rows], axis=1))
        return self.batch([row.forms for row in rows]), Labels(*labels)

    def varied(self, rows: list[Row], *, tokens: int, seed: str) -> Sequence[tuple[Batch, Labels]]:
        """In random order, and some as people type them: recased, or without their stop."""
        parts = list(slices(Random(seed).sample(rows, len(rows)), lambda r: len(r.forms), tokens))
        if len(parts) > 1:  # the last may be too small to normalise
            parts[-2:] = [parts[-2] + parts[-1]]

        def make(number: int) -> tuple[Batch, Labels]:
            random = Random(f"{seed} {number}")
            return self.labelled([_vary(row, random) for row in parts[number]])

        return Computed(make, range(len(parts)))

    def _tensor(self, array: NDArray[np.integer]) -> Tensor:
        return torch.tensor(array, dtype=torch.int64, device=self._device)


def _vary(row: Row, random: Random) -> Row:
    forms, labels = row
    if random.random() < _UNSTOPPED_SHARE and len(forms) > 1 and forms[-1] == ".":
        forms, labels = forms[:-1], labels[:, :-1]
    match random.choices(list(_CASE_SHARES), list(_CASE_SHARES.values()))[0]:
        case "lower":
            forms = [form.lower() for form in forms]
        case "upper":
            forms = [form.upper() for form in forms]
        case "title":
            forms = [form[:1].upper() + form[1:] for form in forms]
        case "headline":
            forms = [form[0].upper() + form[1:] if len(form) > 3 else form for form in forms]
    return Row(forms, labels)
