"""Trees as batches for the embedded parser, varied so that it reads text as people type it."""

from collections import defaultdict
from random import Random

import torch

from metaphorist.parsing.arguments import ROLES
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.text.forms import is_punctuation
from metaphorist_training.datasets.treebank import Node, Tree, join_hyphens
from metaphorist_training.parser.network import IGNORED, Batch
from metaphorist_training.parser.vocabulary import inflection

# The main relations, without their subtypes; any other counts as `dep`.
RELATIONS = (
    *("dep", "acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "aux:pass", "case"),
    *("cc", "ccomp", "compound", "compound:prt", "conj", "cop", "csubj", "det", "discourse"),
    *("expl", "fixed", "flat", "iobj", "list", "mark", "nmod", "nmod:poss", "nsubj", "nsubj:pass"),
    *("nummod", "obj", "obl", "parataxis", "punct", "root", "vocative", "xcomp"),
)

_RELATION_NUMBERS = {name: number for number, name in enumerate(RELATIONS)}
_JOINED_SHARE = 0.5
_UNSTOPPED_SHARE = 0.1
_CASE_SHARES = {"kept": 0.79, "lower": 0.07, "upper": 0.06, "title": 0.04, "headline": 0.04}

Row = tuple[list[str], torch.Tensor]  # forms, and (tokens, 5): a batch's other fields


class TreeBatcher:
    def __init__(self, trees: list[Tree], extract: FeatureExtractor, *, batch_tokens: int) -> None:
        self._extract = extract
        self._batch_tokens = batch_tokens
        self._rows = []
        for tree in trees:
            row, joined = _row(tree), join_hyphens(tree)
            self._rows.append((row, row if joined is tree else _row(joined)))

    def varied(self, random: Random) -> list[Batch]:
        """In random order; some sentences recased, or with whole hyphenated words or no stop."""
        rows = [_vary(pair[random.random() < _JOINED_SHARE], random) for pair in self._rows]
        random.shuffle(rows)
        batches = self._batches(rows)
        random.shuffle(batches)
        return batches

    def plain(self) -> list[Batch]:
        return self._batches([row for row, _ in self._rows])

    def _batches(self, rows: list[Row]) -> list[Batch]:
        by_length = defaultdict(list)
        for row in rows:
            by_length[len(row[0])].append(row)
        batches = []
        for length, alike in by_length.items():
            count = min(len(alike), max(1, round(len(alike) * length / self._batch_tokens)))
            for part in (alike[first::count] for first in range(count)):
                features = torch.from_numpy(self._extract([forms for forms, _ in part]))
                labels = torch.stack([labels for _, labels in part])
                batches.append(Batch(features, *labels.unbind(2)))
        return batches


def _row(tree: Tree) -> Row:
    return [node.form for node in tree], torch.tensor([_labels(node, tree) for node in tree])


def _labels(node: Node, tree: Tree) -> tuple[int, ...]:
    if is_punctuation(node.form):
        return IGNORED, IGNORED, IGNORED, IGNORED, -1
    numbers = _RELATION_NUMBERS
    return (
        WORD_TAGS.index(node.pos if node.pos in WORD_TAGS else "SYM"),
        INFLECTIONS.index(inflection(node)),
        node.head,
        numbers.get(node.relation) or numbers.get(node.relation.partition(":")[0], 0),
        -1 if is_punctuation(tree[node.head].form) else ROLES.get(node.relation, -1),
    )


def _vary(row: Row, random: Random) -> Row:
    forms, labels = row
    unstop = random.random() < _UNSTOPPED_SHARE and len(forms) > 1 and forms[-1] == "."
    if unstop and len(forms) - 1 not in labels[:, 2]:
        forms, labels = forms[:-1], labels[:-1]
    match random.choices(list(_CASE_SHARES), list(_CASE_SHARES.values()))[0]:
        case "lower":
            forms = [form.lower() for form in forms]
        case "upper":
            forms = [form.upper() for form in forms]
        case "title":
            forms = [form[:1].upper() + form[1:] for form in forms]
        case "headline":
            forms = [form[0].upper() + form[1:] if len(form) > 3 else form for form in forms]
    return forms, labels
