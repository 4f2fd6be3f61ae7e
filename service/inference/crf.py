"""Exact inference in a linear-chain CRF with two labels, literal (0) and metaphor (1).

`emissions` holds each token's score for metaphor minus its score for literal, for sentences of
the given `lengths` end to end. `transitions[a, b]` scores label b after a, and index 2 stands
for the sentence's edge.

With two labels a message is one number, so a plain loop beats padded arrays.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Lengths = NDArray[np.int64]

EDGE = 2
_MAX_LOG_ODDS = 200  # keeps products within float64


def marginal_log_odds(emissions: Floats, lengths: Lengths, transitions: Floats) -> Floats:
    """Forward-backward: log P(metaphor) / P(literal) of each token, over all paths."""
    return _combine(_sum_messages, emissions, lengths, transitions)


def viterbi(emissions: Floats, lengths: Lengths, transitions: Floats) -> NDArray[np.bool_]:
    """The best path: where the best path through metaphor beats the best through literal."""
    return _combine(_max_messages, emissions, lengths, transitions) > 0


def _combine(
    messages: Callable[[list[float], list[int], list[list[float]]], list[float]],
    emissions: Floats,
    lengths: Lengths,
    transitions: Floats,
) -> Floats:
    scores = emissions.astype(np.float64).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    odds, weights = np.exp(scores).tolist(), np.exp(transitions.astype(np.float64))
    forward = messages(odds, lengths.tolist(), weights.tolist())
    backward = messages(odds[::-1], lengths[::-1].tolist(), weights.T.tolist())
    return np.asarray(scores + np.log(forward) + np.log(backward)[::-1])


def _sum_messages(odds: list[float], lengths: list[int], weights: list[list[float]]) -> list[float]:
    """The odds of metaphor at each token, given only the tokens before it."""
    (w00, w01, _), (w10, w11, _), (edge0, edge1, _) = weights
    messages: list[float] = []
    for length in lengths:
        message = edge1 / edge0
        for belief in odds[len(messages) : len(messages) + length]:
            messages.append(message)
            belief *= message
            message = (w01 + w11 * belief) / (w00 + w10 * belief)
    return messages


def _max_messages(odds: list[float], lengths: list[int], weights: list[list[float]]) -> list[float]:
    (w00, w01, _), (w10, w11, _), (edge0, edge1, _) = weights
    messages: list[float] = []
    for length in lengths:
        message = edge1 / edge0
        for belief in odds[len(messages) : len(messages) + length]:
            messages.append(message)
            belief *= message
            message = max(w01, w11 * belief) / max(w00, w10 * belief)
    return messages
