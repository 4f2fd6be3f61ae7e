"""Agreement with gold labels, and a corpus's true density, with 95% intervals.

The intervals are quantiles of seeded draws from a posterior with Jeffreys' prior. Unlike a plain
bootstrap's, they keep a width where a small sample shows no error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaphorist.tokens import Indices, Mask

Values = NDArray[np.float64]

_DRAWS = 10_000
_DRAWS_AT_ONCE = 500
_PRIOR = 0.5
_LEAST_IN_A_BAND = 10  # labelled words


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, draws: Values) -> "Interval":
        low, high = np.quantile(draws, [0.025, 0.975]).tolist()
        return cls(value, min(low, value), max(high, value))


def agreement(
    gold: Mask, marked: Mask, clusters: Indices | None = None
) -> dict[str, Interval | None]:
    """Precision, recall, F1 and Cohen's kappa; None for one that the counts leave undefined.

    Words of one of the `clusters`, such as a document, vary together.
    """
    clusters = np.arange(len(gold)) if clusters is None else clusters
    tables = np.zeros((clusters.max() + 1, 4))
    np.add.at(tables, (clusters, 2 * gold + marked), 1)
    kinds, counts = np.unique(tables, axis=0, return_counts=True)
    chance = np.random.default_rng(0)
    draws = chance.gamma(_PRIOR, size=(_DRAWS, 4))
    for part in np.split(draws, _DRAWS // _DRAWS_AT_ONCE):  # Rubin's Bayesian bootstrap
        part += chance.gamma(counts, size=(_DRAWS_AT_ONCE, len(counts))) @ kinds
    drawn = _figures(draws)
    return {
        name: None if np.isnan(value) else Interval.around(float(value), drawn[name])
        for name, value in _figures(tables.sum(0)).items()
    }


def _figures(tables: Values) -> dict[str, Values]:
    neither, false, missed, hits = tables.T
    by_chance = (hits + false) * (false + neither) + (hits + missed) * (missed + neither)
    with np.errstate(invalid="ignore"):
        return {
            "precision": hits / (hits + false),
            "recall": hits / (hits + missed),
            "f1": 2 * hits / (2 * hits + false + missed),
            "kappa": 2 * (hits * neither - false * missed) / by_chance,
        }


def band_edges(threshold: float) -> list[float]:
    """Between the probabilities of words that are surely literal, doubtful, and marked."""
    return [threshold / 4, threshold]


def true_density(gold: Mask, bands: Indices, sizes: Indices) -> Interval:
    """From a random sample: each band's share of metaphors, weighted by its size in the corpus.

    `bands` are those of the sample's words. One with few of them is joined to its neighbour.
    """
    labelled = np.bincount(bands, minlength=len(sizes))
    strata = [*np.array([sizes, labelled, np.bincount(bands[gold], minlength=len(sizes))]).T]
    while len(strata) > 1:
        sparse = [
            n for n, (size, seen, _) in enumerate(strata) if seen < min(size, _LEAST_IN_A_BAND)
        ]
        if not sparse:
            break
        joined = strata.pop(sparse[0])
        neighbour = max(0, sparse[0] - 1)
        strata[neighbour] = strata[neighbour] + joined
    size, seen, found = np.array(strata).T
    chance = np.random.default_rng(0)
    shares = chance.beta(found + _PRIOR, seen - found + _PRIOR, (_DRAWS, len(size)))
    totals = found.sum() + chance.binomial(size - seen, shares).sum(1)  # labelled words are known
    estimate = (size * found / np.maximum(seen, 1)).sum()
    return Interval.around(float(estimate / size.sum()), totals / size.sum())
