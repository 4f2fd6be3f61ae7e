"""Making probabilities mean what they say, and choosing a threshold, on held-out labels."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

_THRESHOLDS = np.arange(5, 96) / 100
_SMOOTHING = 0.05  # the width of the bell that F1 is averaged under


def fit_calibration(logits: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """Platt scaling: `(scale, shift)` such that `sigmoid(scale * logit + shift)` fits best.

    A weak prior on (1, 0) keeps the answer sane for a handful of labels.
    """
    x, y = np.asarray(logits, np.float64), np.asarray(labels, np.float64)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        z = parameters[0] * x + parameters[1]
        error, drift = expit(z) - y, parameters - (1, 0)
        value = (np.logaddexp(0, z) - y * z).sum() + drift @ drift
        return value, np.array([error @ x, error.sum()]) + 2 * drift

    scale, shift = minimize(loss, [1.0, 0.0], jac=True).x
    return round(float(scale), 4), round(float(shift), 4)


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
