"""What `metaphorist evaluate` finds out about a model on one set, as plain dictionaries."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from metaphorist.tokens import CONTENT_POS
from metaphorist_training.datasets.examples import Example
from metaphorist_training.evaluation import metrics
from metaphorist_training.evaluation.metrics import Tokens, correlation, count

Scorecard = dict[str, Any]

# The raters' own scale runs from -1 to 1, and they call a metaphor novel from 0.5 (here 0.75).
_NOVELTY_BANDS = {"0 to 0.4": 0, "0.4 to 0.5": 0.4, "0.5 to 0.75": 0.5, "0.75 to 1": 0.75}


def word_majority(training: Sequence[Example]) -> dict[str, bool]:
    """Every training word, in lower case, and whether most of its uses are metaphors."""
    margins: Counter[str] = Counter()
    for example in training:
        for form, label in zip(example.forms, example.labels, strict=True):
            if label is not None:
                margins[form.lower()] += 1 if label >= 0.5 else -1
    return {word: margin > 0 for word, margin in margins.items()}


def detection(tokens: Tokens, threshold: float, majority: Mapping[str, bool]) -> Scorecard:
    """Scores, baselines and the MrBERT paper's breakdowns, where the set has what they need."""
    found = tokens.probability >= threshold
    is_mostly_metaphor = np.array([majority.get(word, False) for word in tokens.word.tolist()])
    verb_columns = {"arguments": tokens.arguments, "clauses": tokens.clauses}
    is_verb_track = all(tokens.arguments)
    columns = {"genre": tokens.genre} | (verb_columns if is_verb_track else {"pos": tokens.pos})
    breakdowns = {
        name: {key: part.counts(threshold) for key, part in tokens.by(column).items()}
        for name, column in columns.items()
        if len(set(column.tolist())) > 1
    }
    if "pos" in breakdowns:
        four = tokens.where(np.isin(tokens.pos, list(CONTENT_POS)))
        breakdowns["pos"]["four POS"] = four.counts(threshold)
    return {
        **tokens.counts(threshold),
        "f1_interval": metrics.f1_interval(tokens.gold, found, tokens.document),
        "baselines": {
            "word majority": count(tokens.gold, is_mostly_metaphor),
            "always metaphor": count(tokens.gold, np.ones_like(tokens.gold)),
        },
        "breakdowns": breakdowns,
    }


def calibration(tokens: Tokens) -> Scorecard:
    """Punctuation always scores a correct 0, so the error is given for words alone too."""
    words = tokens.where(tokens.is_word)
    return {
        "auc": metrics.auc(tokens.gold, tokens.probability),
        "calibration_error": metrics.calibration_error(tokens.gold, tokens.probability),
        "calibration_error_words": metrics.calibration_error(words.gold, words.probability),
        "reliability": metrics.reliability(tokens.gold, tokens.probability),
    }


def density(tokens: Tokens, threshold: float) -> Scorecard:
    """Metaphors per word in each document. A bias is the mean of predicted minus gold."""
    words = tokens.where(tokens.is_word)
    documents = words.by(words.document)
    gold = np.array([part.gold.mean() for part in documents.values()])
    found = np.array([(part.probability >= threshold).mean() for part in documents.values()])
    genres = np.array([part.genre[0] for part in documents.values()])
    groups = {"all": genres == genres} | {str(g): genres == g for g in np.unique(genres)}
    return {
        "pearson": correlation(gold, found),
        "spearman": correlation(gold, found, ranks=True),
        "genres": {
            name: {
                "documents": int(chosen.sum()),
                "gold": float(gold[chosen].mean()),
                "predicted": float(found[chosen].mean()),
                "bias": float((found - gold)[chosen].mean()),
            }
            for name, chosen in groups.items()
        },
        "documents": {
            name: {"gold": float(gold[row]), "predicted": float(found[row])}
            for row, name in enumerate(documents)
        },
    }


def has_novelties(tokens: Tokens) -> bool:
    return not np.isnan(tokens.novelty + tokens.gold_novelty).all()


def novelty(tokens: Tokens, threshold: float, frequencies: Mapping[str, int]) -> Scorecard:
    """Spearman's correlation with the crowd's ratings, beside that of a word's rarity.

    Both are taken on the same tokens: the rated metaphors to which the model gives a novelty.
    """
    rated = tokens.where(~np.isnan(tokens.gold_novelty))
    scored = rated.where(~np.isnan(rated.novelty))
    rarity = -np.array([frequencies.get(word, 0) for word in scored.word.tolist()], np.float64)
    return {
        "rated": len(rated.gold),
        "scored": len(scored.gold),
        "spearman": correlation(scored.gold_novelty, scored.novelty, ranks=True),
        "word_frequency_spearman": correlation(scored.gold_novelty, rarity, ranks=True),
        "spearman_detected": correlation(
            *(c[scored.probability >= threshold] for c in (scored.gold_novelty, scored.novelty)),
            ranks=True,
        ),
    }


def kind(tokens: Tokens, threshold: float) -> Scorecard:
    """The `direct` kind as a class, among gold metaphors. Empty if either side has no kinds."""
    if np.isnan(tokens.gold_direct + tokens.direct).all():
        return {}
    metaphors = tokens.where(~np.isnan(tokens.gold_direct))
    parts = {
        "direct": metaphors,
        "direct, if found": metaphors.where(metaphors.probability >= threshold),
    }
    return {"kind": {key: count(p.gold_direct == 1, p.direct == 1) for key, p in parts.items()}}


def hard_cases(tokens: Tokens, threshold: float, majority: Mapping[str, bool]) -> Scorecard:
    """Breakdowns by novelty, where only recall means anything, and by the training vocabulary."""
    rated = tokens.where(~np.isnan(tokens.gold_novelty))
    band = np.searchsorted(list(_NOVELTY_BANDS.values()), rated.gold_novelty, "right") - 1
    seen = np.array([word in majority for word in tokens.word.tolist()])
    return {
        "novelty": {
            name: {key: part.counts(threshold)[key] for key in ("tokens", "metaphors", "recall")}
            for name, part in rated.by(np.array(list(_NOVELTY_BANDS))[band]).items()
        },
        "vocabulary": {
            "seen in training": tokens.where(seen).counts(threshold),
            "unseen": tokens.where(~seen).counts(threshold),
        },
    }
