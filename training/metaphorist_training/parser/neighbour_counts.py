"""Word vectors for syntax, from counts of each word's nearest neighbours.

They factorise positive pointwise mutual information (Levy, Goldberg and Dagan 2015) with a
context per position, which groups words by part of speech more than by topic.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import svds

from metaphorist.parsing.features import word_key

_OFFSETS = {-2: 0.6, -1: 1.0, 1: 1.0, 2: 0.6}  # and their weights
_CONTEXT_WORDS = 3000


def count_vectors(
    sentences: Iterable[Sequence[str]], *, max_words: int, width: int
) -> tuple[list[str], NDArray[np.float32]]:
    """The commonest words, each in its usual letter case, and their vectors from row 1 on.

    Values have a variance of about 1. The last one tells how often the word has a capital.
    """
    numbers: dict[str, int] = {"": 0}  # also stands between sentences
    stream: list[int] = []
    for sentence in sentences:
        stream += [numbers.setdefault(form, len(numbers)) for form in sentence]
        stream.append(0)
    form_stream = np.array(stream)
    counts = np.bincount(form_stream)
    inside = np.bincount(form_stream[np.roll(form_stream, 1) != 0], minlength=len(numbers))
    keys = [word_key(form) for form in numbers]
    totals: Counter[str] = Counter()
    for key, count in zip(keys, counts.tolist(), strict=True):
        totals[key] += count
    ranks = {key: rank for rank, (key, _) in enumerate(totals.most_common(max_words), 1)}
    rows = np.array([ranks.get(key, 0) for key in keys])

    capitals = inside * np.array([form[:1].isupper() for form in numbers])
    capital_share = (np.bincount(rows, capitals) + 0.1) / (np.bincount(rows, inside) + 0.2)
    words = list(ranks)
    forms = list(numbers)
    for number in np.argsort(inside, kind="stable").tolist():  # the commonest spelling comes last
        if capital_share[rows[number]] > 0.8 and forms[number].lower() in ranks:
            words[rows[number] - 1] = forms[number]

    vectors = np.zeros((len(words) + 1, width), np.float32)
    directions = _factorise(rows[form_stream], len(vectors), width - 1)
    vectors[:, : directions.shape[1]] = directions
    vectors[:, -1] = 4 * capital_share - 2
    vectors[0] = 0
    return words, vectors


def _factorise(stream: NDArray[np.int64], words: int, width: int) -> NDArray[np.float32]:
    contexts = np.where(stream < _CONTEXT_WORDS, stream, 0)
    blocks = []
    for offset, weight in _OFFSETS.items():
        places = stream, np.roll(contexts, -offset)
        pairs = sparse.coo_array((np.ones(len(stream), np.float32), places)).tocsr().tocoo()
        smoothed = pairs.sum(0) ** 0.75
        expected = pairs.sum(1)[pairs.row] * smoothed[pairs.col] / smoothed.sum()
        pairs.data = weight * np.log(pairs.data / expected).clip(0)
        blocks.append(pairs)
    matrix = sparse.hstack(blocks).tocsr()
    matrix = sparse.diags_array(1 / np.sqrt(matrix.power(2).sum(1)).clip(1e-6)) @ matrix
    rank = min(width, words - 1)
    left, values, _ = svds(matrix, rank, v0=np.ones(min(matrix.shape), np.float32))
    vectors = left * np.sqrt(values)
    vectors -= vectors.mean(0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return np.asarray(vectors / lengths * np.sqrt(rank), np.float32)
