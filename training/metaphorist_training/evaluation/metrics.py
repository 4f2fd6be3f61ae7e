"""Metrics of metaphor detection, from gold labels and probabilities. Scores run from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from metaphorist.text.forms import is_punctuation
from metaphorist_training.datasets.examples import Example, Scores

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
Strings = NDArray[np.str_]

_BINS = 10
_RESAMPLES = 2000
_MAX_CLAUSES = 5
_ARGUMENTS = {
    (True, True): "subject and object",
    (True, False): "subject only",
    (False, True): "object only",
    (False, False): "neither",
}


class Counts(TypedDict):
    tokens: int
    metaphors: int
    precision: float
    recall: float
    f1: float
    accuracy: float


class Bin(TypedDict):
    tokens: int
    mean_probability: float
    metaphor_share: float


@dataclass(frozen=True)
class Tokens:
    """The labelled tokens of a set, as columns. An unknown novelty or kind is NaN."""

    gold: Flags
    probability: Values
    word: Strings  # the form, in lower case
    is_word: Flags
    document: Strings
    genre: Strings
    pos: Strings
    arguments: Strings  # of a target verb
    clauses: Strings  # of a target verb's sentence, counted by its target verbs
    gold_novelty: Values
    novelty: Values
    gold_direct: Values
    direct: Values

    @classmethod
    def of(cls, examples: Sequence[Example], scores: Sequence[Scores]) -> "Tokens":
        rows = [
            _row(example, score, index)
            for example, score in zip(examples, scores, strict=True)
            for index, label in enumerate(example.labels)
            if label is not None
        ]
        return cls(*(np.array([row[n] for row in rows]) for n in range(len(fields(cls)))))

    def where(self, chosen: Flags) -> "Tokens":
        return Tokens(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def by(self, keys: Strings) -> dict[str, "Tokens"]:
        """Group by a column, leaving out the tokens where it is empty."""
        return {str(key): self.where(keys == key) for key in np.unique(keys) if key}

    def counts(self, threshold: float) -> Counts:
        return count(self.gold, self.probability >= threshold)


def count(gold: Flags, found: Flags) -> Counts:
    hits, metaphors, claimed = int((gold & found).sum()), int(gold.sum()), int(found.sum())
    return {
        "tokens": len(gold),
        "metaphors": metaphors,
        "precision": hits / max(1, claimed),
        "recall": hits / max(1, metaphors),
        "f1": 2 * hits / max(1, metaphors + claimed),
        "accuracy": int((gold == found).sum()) / max(1, len(gold)),
    }


def auc(gold: Flags, probability: Values) -> float | None:
    """The chance that a metaphor outscores a literal token, ties counting half."""
    positives, negatives = int(gold.sum()), int((~gold).sum())
    if not positives or not negatives:
        return None
    rank_sum = float(rankdata(probability)[gold].sum())
    return (rank_sum - positives * (positives + 1) / 2) / (positives * negatives)


def reliability(gold: Flags, probability: Values) -> list[Bin]:
    """Ten bins of equal width, less the empty ones."""
    bins = np.minimum((probability * _BINS).astype(int), _BINS - 1)
    return [
        {
            "tokens": int((bins == number).sum()),
            "mean_probability": float(probability[bins == number].mean()),
            "metaphor_share": float(gold[bins == number].mean()),
        }
        for number in np.unique(bins)
    ]


def calibration_error(gold: Flags, probability: Values) -> float:
    """The gap between a bin's mean probability and its share of metaphors, averaged over tokens."""
    bins = reliability(gold, probability)
    gaps = (b["tokens"] * abs(b["mean_probability"] - b["metaphor_share"]) for b in bins)
    return sum(gaps) / max(1, len(gold))


def f1_interval(gold: Flags, found: Flags, document: Strings) -> tuple[float, float]:
    """A 95% interval, from a seeded bootstrap over whole documents."""
    _, owner = np.unique(document, return_inverse=True)
    hits = np.bincount(owner, gold & found)
    totals = np.bincount(owner, gold) + np.bincount(owner, found)
    random = np.random.default_rng(0)
    draws = (random.integers(len(hits), size=len(hits)) for _ in range(_RESAMPLES))
    scores = [2 * hits[draw].sum() / max(1, totals[draw].sum()) for draw in draws]
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)


def correlation(first: Values, second: Values, *, ranks: bool = False) -> float | None:
    """Pearson's, or Spearman's with `ranks`. None where either side is constant."""
    if len(np.unique(first)) < 2 or len(np.unique(second)) < 2:
        return None
    columns = (rankdata(first), rankdata(second)) if ranks else (first, second)
    return float(np.corrcoef(*columns)[0, 1])


def _row(example: Example, scores: Scores, index: int) -> tuple[Any, ...]:
    form, targets = example.forms[index], example.targets
    arguments = clauses = ""
    if targets and targets.pos[index] == "VERB":
        has = targets.subjects[index] is not None, targets.objects[index] is not None
        verbs = targets.pos.count("VERB")
        arguments, clauses = _ARGUMENTS[has], f"{verbs}" if verbs < _MAX_CLAUSES else "5+"
    rating = example.novelties[index] if example.novelties else None
    is_direct = example.directs[index] if example.directs else None
    return (
        (example.labels[index] or 0) >= 0.5,
        scores.probabilities[index],
        form.lower(),
        not is_punctuation(form),
        example.document,
        example.genre,
        example.pos[index] if example.pos else "",
        arguments,
        clauses,
        np.nan if rating is None else rating,
        scores.novelties[index] if scores.novelties else np.nan,
        np.nan if is_direct is None else is_direct,
        float(scores.directs[index]) if scores.directs else np.nan,
    )
