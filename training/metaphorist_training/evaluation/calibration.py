"""Making probabilities mean what they say, and choosing a threshold, on held-out labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

_THRESHOLDS = np.arange(5, 96) / 100
_SMOOTHING = 0.05  # the width of the bell that F1 is averaged under


def fit_calibration(logits: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """Platt scaling: `(scale, shift)` such that `sigmoid(scale * logit + shift)` fits best."""
    scale, shift = fit_join([logits], labels)
    return scale, shift


def fit_join(logits: Sequence[ArrayLike], labels: ArrayLike) -> list[float]:
    """A scale for each of several heads' logits, then the shift of their sum.

    A weak prior on their plain mean keeps the answer sane for a handful of labels. No scale is
    negative: between heads that nearly agree, that would only magnify their noise.
    """
    y = np.asarray(labels, np.float64)
    x = np.array([*logits, np.ones_like(y)], np.float64)
    prior = np.array([1 / len(logits)] * len(logits) + [0])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        z, drift = parameters @ x, parameters - prior
        value = (np.logaddexp(0, z) - y * z).sum() + drift @ drift
        return value, x @ (expit(z) - y) + 2 * drift

    bounds = [(0, None)] * len(logits) + [(None, None)]
    return [round(float(x), 4) for x in minimize(loss, prior, jac=True, bounds=bounds).x]


def f1_at(probabilities: ArrayLike, labels: ArrayLike, threshold: float) -> float:
    found, gold = np.asarray(probabilities) >= threshold, np.asarray(labels) >= 0.5
    return float(2 * (found & gold).sum() / max(1, found.sum() + gold.sum()))


def choose_threshold(probabilities: ArrayLike, labels: ArrayLike) -> float:
    """The threshold with the best F1, after smoothing: the raw curve's peak is mostly noise."""
    probabilities, labels = np.asarray(probabilities), np.asarray(labels)
    scores = np.array([f1_at(probabilities, labels, threshold) for threshold in _THRESHOLDS])
    bells = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    smoothed = (bells @ scores / bells.sum(axis=1)).round(6)
    best = _THRESHOLDS[smoothed == smoothed.max()]
    return float(best[np.abs(best - 0.5).argmin()])
