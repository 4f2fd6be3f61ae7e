"""Sums by key, in arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.study.statistics import Doubles
from metaphorist.tokens import Indices

_MIN_MERGED_KEYS = 50_000


class Sums(NamedTuple):
    keys: Indices
    values: Doubles  # (quantities, keys)


def sum_by_key(*parts: Sums) -> Sums:
    """Each key once, in ascending order."""
    keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    values = np.concatenate([part.values for part in parts], axis=1)
    return Sums(keys, np.array([np.bincount(places, row, len(keys)) for row in values], float))


def sum_all(parts: Iterable[Sums], *, quantities: int) -> Sums:
    """As `sum_by_key`, with memory in proportion to the number of different keys."""
    waiting, size = [Sums(np.empty(0, np.int64), np.empty((quantities, 0)))], 0
    for part in parts:
        waiting.append(part)
        size += len(part.keys)
        if size > max(_MIN_MERGED_KEYS, len(waiting[0].keys)):
            waiting, size = [sum_by_key(*waiting)], 0
    return sum_by_key(*waiting)
