"""Measures: the kinds of metaphor that are counted in each document, and their sums by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from metaphorist.corpus.study.census import TALLY_WIDTH, Census, CountedTokens
from metaphorist.corpus.study.statistics import Doubles, Sample, count_terms, size_terms
from metaphorist.corpus.study.sums import Sums, sum_all, sum_by_key
from metaphorist.corpus.study.topics import ALL
from metaphorist.tally import Tally
from metaphorist.tokens import Indices, Mask

_WORDS, _CONTENT_WORDS = Tally._fields.index("words"), Tally._fields.index("content_words")

MeasureKind = Literal["density", "content_density", "domain", "lemma"]


class Measure(NamedTuple):
    """Metaphors about `topic`: all of them, or those of the domain or lemma `item`."""

    kind: MeasureKind
    topic: str
    item: str = ""
    pos: str = ""

    @property
    def per(self) -> str:
        """What its rate is of. Talking more about a topic is not framing it differently."""
        if self.topic != ALL:
            return "mention"
        return "content word" if self.kind == "content_density" else "word"


class Partition(NamedTuple):
    """Each document's part, or -1 for one that is left out."""

    part_of: Indices
    parts: int


class MeasureTable(NamedTuple):
    """Both have the shape (parts, measures). `summed` counts each word by its probability."""

    marked: Sample
    summed: Sample


@dataclass(frozen=True)
class MetaphorCounts:
    """How often each lemma is a metaphor: in slot 0 anywhere, in slot n + 1 about topic n."""

    slots: Indices
    lemmas: Indices
    counts: Indices

    @classmethod
    def of(cls, census: Census) -> "MetaphorCounts":
        width = max(1, len(census.lemmas))

        def parts() -> Iterator[Sums]:
            for uses in census.uses.read():
                at, slots = _in_slots(np.arange(len(uses.lemmas)), uses.about)
                yield Sums(slots * width + uses.lemmas[at], np.ones((1, len(at))))

        keys, (counts,) = sum_all(parts(), quantities=1)
        order = np.argsort(-counts, kind="stable")
        return cls(*np.divmod(keys[order], width), counts[order].astype(np.int64))

    def commonest(self, slot: int, among: Mask, *, least: int = 1) -> Indices:
        is_kept: Mask = (self.slots == slot) & among[self.lemmas] & (self.counts >= least)
        return self.lemmas[is_kept]


class Measures(list[Measure]):
    """The densities, each domain that occurs, and the given lemmas: overall and for each topic."""

    def __init__(
        self, census: Census, counts: MetaphorCounts, lemmas: Sequence[Indices] = ()
    ) -> None:
        """`lemmas` has an item per slot."""
        super().__init__([Measure("content_density", ALL)])
        self._census = census
        names = census.options.lexicon.names
        self.topics = [ALL, *(topic.name for topic in census.options.topics)]
        domains = np.unique(census.domain_of[counts.lemmas])
        # The place of each measure, by slot. The last column is for words without a domain.
        self._densities = np.zeros(len(self.topics), np.int64)
        self._domains = np.full((len(self.topics), len(names) + 1), -1)
        listed = np.unique(np.concatenate([np.empty(0, np.int64), *lemmas]))
        self._lemmas = np.full((len(self.topics), len(listed) + 1), -1)
        self._lemma_columns = np.full(len(census.lemmas), -1)
        self._lemma_columns[listed] = np.arange(len(listed))
        bases = [_CONTENT_WORDS]
        for slot, topic in enumerate(self.topics):
            self._densities[slot] = self._add(Measure("density", topic))
            for domain in domains[domains >= 0].tolist():
                self._domains[slot, domain] = self._add(Measure("domain", topic, names[domain]))
            for lemma in lemmas[slot].tolist() if lemmas else ():
                measure = Measure(
                    "lemma", topic, census.lemmas.lemmas[lemma], census.lemmas.tags[lemma]
                )
                self._lemmas[slot, self._lemma_columns[lemma]] = self._add(measure)
            bases += [TALLY_WIDTH + slot - 1 if slot else _WORDS] * (len(self) - len(bases))
        self._bases = np.array(bases)  # the column of `census.counts` that each rate is of
        self.is_share = self._bases < TALLY_WIDTH

    def places(self, kind: MeasureKind, topic: str | None = None) -> Indices:
        own = [at for at, m in enumerate(self) if m.kind == kind and topic in (None, m.topic)]
        return np.array(own, np.int64)

    def tabulate(self, partitions: Sequence[Partition]) -> list[MeasureTable]:
        """In one pass over the tokens of the documents that any partition has."""
        counts = self._census.counts
        wanted = np.logical_or.reduce([part_of >= 0 for part_of, _ in partitions])
        totals = [np.zeros((8, parts * len(self))) for _, parts in partitions]
        for keys, (marked, summed) in self._by_document(wanted):
            documents, measures = np.divmod(keys, len(self))
            sizes = counts[documents, self._bases[measures]].astype(float)
            terms = [*count_terms(marked, sizes), *count_terms(summed, sizes)]
            for (part_of, _), total in zip(partitions, totals, strict=True):
                parts = part_of[documents]
                kept = slice(None) if parts.min(initial=0) >= 0 else parts >= 0
                cells = (parts * len(self) + measures)[kept]
                for row, term in zip(total, terms, strict=True):
                    np.add.at(row, cells, term[kept])
        tables = []
        for partition, total in zip(partitions, totals, strict=True):
            sums = total.T.reshape(partition.parts, len(self), 8)
            sizes = self._sizes(partition)
            tables.append(MeasureTable(Sample(sums[..., :4], sizes), Sample(sums[..., 4:], sizes)))
        return tables

    def _add(self, measure: Measure) -> int:
        self.append(measure)
        return len(self) - 1

    def _sizes(self, partition: Partition) -> Doubles:
        (documents,) = (partition.part_of >= 0).nonzero()
        parts, counts = partition.part_of[documents], self._census.counts
        sizes = np.zeros((partition.parts, counts.shape[1], 4))
        for base in np.unique(self._bases).tolist():
            for at, term in enumerate(size_terms(counts[documents, base].astype(float))):
                sizes[:, base, at] = np.bincount(parts, term, partition.parts)
        return sizes[:, self._bases]

    def _by_document(self, wanted: Mask) -> Iterator[Sums]:
        """Counts and summed probabilities by whole document and measure, as one key."""
        held: list[Sums] = []  # of the last document, which may go on
        for tokens in self._census.tokens.read(wanted):
            if len(tokens.documents):
                keys, values = sum_by_key(*held, *self._entries(tokens, wanted))
                cut = np.searchsorted(keys, int(tokens.documents[-1]) * len(self))
                yield Sums(keys[:cut], values[:, :cut])
                held = [Sums(keys[cut:], values[:, cut:])]
        yield from held

    def _entries(self, tokens: CountedTokens, wanted: Mask) -> Iterator[Sums]:
        census, is_wanted = self._census, wanted[tokens.documents]
        keys = tokens.documents.astype(np.int64) * len(self)
        values = np.array([tokens.is_metaphor, tokens.probabilities], float)
        (content,) = (is_wanted & census.is_content[tokens.lemmas]).nonzero()
        for at, measure in ((is_wanted.nonzero()[0], self._densities[0]), (content, 0)):
            firsts = np.flatnonzero(np.diff(keys[at], prepend=-1))
            yield Sums(keys[at[firsts]] + measure, np.add.reduceat(values[:, at], firsts, axis=1))
        about = tokens.about[is_wanted[tokens.about[:, 0]]]
        at, slots = _in_slots(content, about)
        lemmas = tokens.lemmas[at]
        for measures in (
            np.where(slots > 0, self._densities[slots], -1),
            self._domains[slots, census.domain_of[lemmas]],
            self._lemmas[slots, self._lemma_columns[lemmas]],
        ):
            (own,) = (measures >= 0).nonzero()
            yield Sums(keys[at[own]] + measures[own], values[:, at[own]])


def _in_slots(everywhere: Indices, about: Indices) -> tuple[Indices, Indices]:
    """Tokens, each with its slot: `everywhere` in slot 0, and then `about` in their topics'."""
    slots = np.r_[np.zeros(len(everywhere), np.int64), about[:, 1] + 1]
    return np.r_[everywhere, about[:, 0]], slots
