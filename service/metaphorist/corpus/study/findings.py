"""What a corpus adds up to: densities by group, and its commonest and most novel metaphors."""

import heapq
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.run.scoring import Metaphor
from metaphorist.tally import Tally
from metaphorist.tokens import CONTENT_POS

RESAMPLES = 1000
MIN_RANKED_WORDS = 100
_RANKED_DOCUMENTS = 10
_EXAMPLES_PER_LEMMA = 8
_MAX_DRAWS_AT_ONCE = 1_000_000

Lemma = tuple[str, str]  # with its part of speech


class Density(NamedTuple):
    """Pooled over documents. The 95% interval needs two documents that have words."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Group(NamedTuple):
    name: str
    documents: int
    tally: Tally
    density: Density
    content_density: Density


class Occurrence(NamedTuple):
    document: str
    metaphor: Metaphor


class Findings:
    """Memory follows the vocabulary and the groups, not the length of the corpus."""

    def __init__(self) -> None:
        self.metaphorical_uses: Counter[Lemma] = Counter()
        self.uses: Counter[Lemma] = Counter()
        self.examples: defaultdict[Lemma, list[Occurrence]] = defaultdict(list)
        self._most_novel: dict[Lemma, Occurrence] = {}
        self._tallies: defaultdict[str, Counter[Tally]] = defaultdict(Counter)
        self._densest: list[tuple[float, str, Tally]] = []
        self._random = random.Random(0)

    def add_document(self, name: str, group: str, tally: Tally) -> None:
        self._tallies[group][tally] += 1
        if tally.words >= MIN_RANKED_WORDS:
            heapq.heappush(self._densest, (tally.metaphors / tally.words, name, tally))
            if len(self._densest) > _RANKED_DOCUMENTS:
                heapq.heappop(self._densest)

    def add_metaphor(self, document: str, metaphor: Metaphor) -> None:
        lemma = (metaphor.lemma, metaphor.pos)
        self.metaphorical_uses[lemma] = count = self.metaphorical_uses.get(lemma, 0) + 1
        if metaphor.pos not in CONTENT_POS:
            return
        if count <= _EXAMPLES_PER_LEMMA:
            self.examples[lemma].append(Occurrence(document, metaphor))
        elif (place := int(self._random.random() * count)) < _EXAMPLES_PER_LEMMA:  # a reservoir
            self.examples[lemma][place] = Occurrence(document, metaphor)
        if metaphor.novelty is not None:
            best = self._most_novel.get(lemma)
            if best is None or metaphor.novelty > (best.metaphor.novelty or 0):
                self._most_novel[lemma] = Occurrence(document, metaphor)

    def groups(self) -> list[Group]:
        """In natural order: 9 comes before 10, and the group without a name last."""
        return [_group(name, self._tallies[name]) for name in sorted(self._tallies, key=_order)]

    def commonest(self, count: int, *, content: bool) -> list[Lemma]:
        ranked = self.metaphorical_uses.most_common()
        return [lemma for lemma, _ in ranked if (lemma[1] in CONTENT_POS) == content][:count]

    def most_novel(self, count: int) -> list[Occurrence]:
        """Each lemma appears once, in its most novel use."""
        return heapq.nlargest(
            count, self._most_novel.values(), key=lambda found: found.metaphor.novelty or 0
        )

    def densest(self) -> list[tuple[str, Tally]]:
        return [(name, tally) for _, name, tally in sorted(self._densest, reverse=True)]


def as_number(name: str) -> float | None:
    return float(name) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", name) else None


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*(sum(column) for column in zip(*tallies, strict=True)))


def _order(name: str) -> tuple[bool, float, str, str]:
    number = as_number(name)
    padded = re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold())
    return not name, math.inf if number is None else number, padded, name


def _group(name: str, tallies: Counter[Tally]) -> Group:
    all_words: Counter[tuple[int, int]] = Counter()
    content_words: Counter[tuple[int, int]] = Counter()
    for tally, documents in tallies.items():
        all_words[tally.metaphors, tally.words] += documents
        content_words[tally.content_metaphors, tally.content_words] += documents
    summed = total(Tally(*(n * count for n in tally)) for tally, count in tallies.items())
    return Group(name, tallies.total(), summed, _density(all_words), _density(content_words))


def _density(documents: Counter[tuple[int, int]]) -> Density:
    """A percentile bootstrap over documents, given as counts of (metaphors, words).

    Documents with equal counts are drawn together, so a million tweets cost as much as a few
    hundred.
    """
    kinds = sorted(pair for pair in documents if pair[1])
    if not kinds:
        return Density(None)
    count = sum(documents[pair] for pair in kinds)
    if count == 1:
        return Density(kinds[0][0] / kinds[0][1])
    pairs, weights = np.array(kinds), np.array([documents[pair] for pair in kinds])
    generator = np.random.default_rng(0)
    step = max(1, _MAX_DRAWS_AT_ONCE // len(kinds))
    sums = np.concatenate(  # (resamples, 2)
        [
            generator.multinomial(count, weights / count, size=min(step, RESAMPLES - done)) @ pairs
            for done in range(0, RESAMPLES, step)
        ]
    )
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975]).tolist()
    metaphors, words = (weights @ pairs).tolist()
    return Density(metaphors / words, low, high)
