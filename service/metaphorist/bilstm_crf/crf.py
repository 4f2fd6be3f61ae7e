"""Exact inference in a linear-chain CRF with two labels, literal (0) and metaphor (1).

`emissions` holds each token's score for metaphor minus its score for literal, for sentences of
the given `lengths` end to end. `transitions[a, b]` scores label b after a, and index 2 stands
for the sentence's edge.

With two labels a message is one number, so a plain loop beats padded arrays.
"""

import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating]
Lengths = NDArray[np.int64]
Merge = Callable[[float, float], float]  # the weights of two paths that meet

EDGE = 2
_MAX_LOG_ODDS = 200  # keeps products within float64


def marginal_log_odds(emissions: Reals, lengths: Lengths, transitions: Reals) -> Reals:
    """Forward-backward: log P(metaphor) / P(literal) of each token, over all paths."""
    return _both_ways(operator.add, emissions, lengths, transitions)


def viterbi(emissions: Reals, lengths: Lengths, transitions: Reals) -> NDArray[np.bool_]:
    """The best path: where the best path through metaphor beats the best through literal."""
    return _both_ways(max, emissions, lengths, transitions) > 0


def _both_ways(merge: Merge, emissions: Reals, lengths: Lengths, transitions: Reals) -> Reals:
    scores = emissions.astype(np.float64).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    odds, weights = np.exp(scores).tolist(), np.exp(transitions.astype(np.float64))
    forward = _messages(merge, odds, lengths.tolist(), weights)
    backward = _messages(merge, odds[::-1], lengths[::-1].tolist(), weights.T)
    return np.asarray(scores + np.log(forward) + np.log(backward)[::-1])


def _messages(merge: Merge, odds: list[float], lengths: list[int], weights: Reals) -> list[float]:
    """The odds of metaphor at each token, given only the tokens before it."""
    (w00, w01, _), (w10, w11, _), (edge0, edge1, _) = weights.tolist()
    messages: list[float] = []
    for length in lengths:
        message = edge1 / edge0
        for belief in odds[len(messages) : len(messages) + length]:
            messages.append(message)
            belief *= message
            message = merge(w01, w11 * belief) / merge(w00, w10 * belief)
    return messages
