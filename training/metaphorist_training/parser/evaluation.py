"""Scoring a parser on a treebank's gold tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path

from metaphorist.parsing.interface import Parser
from metaphorist.tokens import Parse
from metaphorist_training.datasets.treebank import Split, Tree, gold_parse, read_treebank

_NOUNS = ("NOUN", "PROPN")
_ROWS: dict[str, tuple[Split, Callable[[str], str]]] = {
    "EWT dev": ("dev", str),
    "EWT test": ("test", str),
    "PUD": ("pud", str),
    "PUD, lower case": ("pud", str.lower),
    "PUD, upper case": ("pud", str.upper),
    "PUD, title case": ("pud", str.capitalize),
}


def evaluate_parser(parser: Parser, data: Path) -> dict[str, dict[str, float]]:
    """A row of `score_parses` for each of EWT's and PUD's held-out parts, and for recased text."""
    report = {}
    for name, (split, recase) in _ROWS.items():
        trees = read_treebank(data, split)
        parses = parser.parse([[recase(node.form) for node in tree] for tree in trees]).parses()
        report[name] = {key: round(x, 2) for key, x in score_parses(parses, trees).items()}
    return report


def score_parses(parses: Sequence[Parse], trees: Sequence[Tree]) -> dict[str, float]:
    """Percentages.

    An argument is right if its verb, its role and its head word all are. It is a noun if the
    treebank tags its head word NOUN or PROPN; `subject_f1` and `object_f1` count every kind.
    """
    golds = [gold_parse(tree) for tree in trees]
    pairs = list(zip(parses, golds, strict=True))
    tokens = sum(map(len, trees))
    tags = sum(a == b for p, g in pairs for a, b in zip(p.pos, g.pos, strict=True))
    lemmas = sum(a == b for p, g in pairs for a, b in zip(p.lemmas, g.lemmas, strict=True))
    scores = {
        "upos_accuracy": 100 * tags / tokens,
        "lemma_accuracy": 100 * lemmas / tokens,
        "verb_f1": _f1(_verbs(parses), _verbs(golds)),
    }
    for role, column in (("subject", "subjects"), ("object", "objects")):
        found, wanted = _arcs(parses, column), _arcs(golds, column)
        nouns = {arc for arc in found | wanted if golds[arc[0]].pos[arc[2]] in _NOUNS}
        scores[f"noun_{role}_f1"] = _f1(found & nouns, wanted & nouns)
        scores[f"{role}_f1"] = _f1(found, wanted)
    return scores


def _verbs(parses: Sequence[Parse]) -> set[tuple[int, ...]]:
    return {(s, i) for s, p in enumerate(parses) for i, tag in enumerate(p.pos) if tag == "VERB"}


def _arcs(parses: Sequence[Parse], column: str) -> set[tuple[int, ...]]:
    return {
        (sentence, verb, argument)
        for sentence, parse in enumerate(parses)
        for verb, argument in enumerate(getattr(parse, column))
        if argument is not None
    }


def _f1(found: set[tuple[int, ...]], wanted: set[tuple[int, ...]]) -> float:
    return 200 * len(found & wanted) / max(1, len(found) + len(wanted))
