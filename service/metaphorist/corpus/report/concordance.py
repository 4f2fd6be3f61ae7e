"""The sentences that the report's page searches, as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import orjson
from numpy.typing import NDArray

from metaphorist.corpus.report.wording import NO_VALUE
from metaphorist.corpus.study.census import Numbers, Uses
from metaphorist.corpus.study.digest import whole_words
from metaphorist.corpus.study.statistics import Doubles
from metaphorist.corpus.study.study import Study
from metaphorist.tokens import Indices, Mask

MAX_METAPHORS = 300_000  # about a million and a half words
SAMPLED_METAPHORS = 60_000  # at most, from a larger corpus

# A longer sentence is quoted in parts, each with a margin.
_QUOTED_CHARACTERS, _MARGIN_CHARACTERS = 1000, 150
_QUOTATIONS_AT_ONCE = 2000


@dataclass
class Concordance:
    """`uses` has a row per metaphor: its quotation, its start and end there, its lemma, and its
    probability and novelty in hundredths. `about` has a topic's rows.
    """

    study: Study
    quotations: list[str] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)  # each quotation's document
    names: dict[int, str] = field(default_factory=dict)
    uses: list[Numbers] = field(default_factory=lambda: [np.empty((0, 6), np.int32)])
    about: list[Indices] = field(default_factory=lambda: [np.empty((0, 2), np.int64)])
    count: int = 0

    @classmethod
    def of(cls, study: Study) -> "Concordance":
        concordance = cls(study)
        for uses, is_kept in _chosen(study):
            concordance._add(uses, is_kept)
        return concordance

    def as_json(self) -> Iterator[str]:
        """In parts. It has no `<`, and so cannot end the element that it stands in."""
        census, groups = self.study.census, self.study.census.groups
        uses, about = np.concatenate(self.uses), np.concatenate(self.about)
        lemmas, uses[:, 3] = np.unique(uses[:, 3], return_inverse=True)
        documents, sources = np.unique(np.array(self.sources, np.int64), return_inverse=True)
        members = groups.members[census.group_of[documents]]
        columns = []
        for name, values, own in zip(groups.columns, groups.values, members.T, strict=True):
            present, places = np.unique(own, return_inverse=True)
            names = [values[at] or NO_VALUE for at in present.tolist()]
            columns.append({"name": name, "values": names, "ofDocument": places})
        domains = [*census.options.lexicon.names, ""]
        data = {
            "total": census.tally.metaphors,
            "noValue": NO_VALUE,
            "sources": sources,
            "documents": [self.names[document] for document in documents.tolist()],
            "columns": columns,
            "lemmas": [
                (census.lemmas.lemmas[at], census.lemmas.tags[at], domains[census.domain_of[at]])
                for at in lemmas.tolist()
            ],
            "topics": [
                {"name": topic.name, "uses": about[about[:, 1] == at, 0]}
                for at, topic in enumerate(census.options.topics)
            ],
            "uses": uses.ravel(),
        }
        yield _json(data)[:-1] + ',"quotations":['
        for first in range(0, len(self.quotations), _QUOTATIONS_AT_ONCE):
            some = self.quotations[first : first + _QUOTATIONS_AT_ONCE]
            yield "," * bool(first) + _json(some)[1:-1]
        yield "]}"

    def _add(self, uses: Uses, is_kept: Mask) -> None:
        spans = uses.spans[is_kept].astype(np.int64)
        begins = part_begins(spans)
        _, firsts, places = np.unique(begins, return_index=True, return_inverse=True)
        documents, shifts = uses.documents[is_kept][firsts].tolist(), []
        numbers = len(self.quotations) + places
        for begin, span, document in zip(
            begins[firsts].tolist(), spans[firsts].tolist(), documents, strict=True
        ):
            text, shift = quote(uses.text, begin, (span[2], span[3]))
            self.quotations.append(text)
            shifts.append(shift)
            self.names[document] = uses.names[document - uses.first]
        self.sources += documents
        scores = np.nan_to_num([uses.probabilities * 100, uses.novelties * 100], nan=-1).round()
        offsets = spans[:, :2].T - np.array(shifts, np.int64)[places]
        columns = [numbers, *offsets, uses.lemmas[is_kept], *scores[:, is_kept].astype(np.int64)]
        self.uses.append(np.stack(columns, axis=1).astype(np.int32))
        about = uses.about[is_kept[uses.about[:, 0]]]
        about[:, 0] = self.count + is_kept.cumsum()[about[:, 0]] - 1
        self.about.append(about)
        self.count += len(spans)


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).replace(b"<", b"\\u003c").decode()


def part_begins(spans: NDArray[np.integer]) -> Indices:
    """For each metaphor, where the part of its sentence that is quoted with it begins."""
    starts, firsts = spans[..., 0].astype(np.int64), spans[..., 2]
    return np.asarray(starts - (starts - firsts) % _QUOTED_CHARACTERS)


def quote(text: str, begin: int, sentence: tuple[int, int]) -> tuple[str, int]:
    """A part of a sentence, and what to take from an offset in `text` to point into it."""
    start = max(sentence[0], begin - _MARGIN_CHARACTERS)
    end = min(sentence[1], begin + _QUOTED_CHARACTERS + _MARGIN_CHARACTERS)
    start, end = whole_words(text, start, end, within=sentence)
    opening = "… " * (start > sentence[0])
    return opening + text[start:end] + " …" * (end < sentence[1]), start - len(opening)


def _chosen(study: Study) -> Iterator[tuple[Uses, Mask]]:
    """All the metaphors, or a seeded sample that keeps rare words and small groups whole."""
    census, counts = study.census, study.counts
    if census.tally.metaphors <= MAX_METAPHORS:
        yield from ((uses, np.ones(len(uses.lemmas), bool)) for uses in census.uses.read())
        return
    anywhere, in_topics = (
        np.bincount(counts.lemmas[own], counts.counts[own], len(census.lemmas))
        for own in (counts.slots == 0, counts.slots > 0)
    )
    by_lemma = _chances(anywhere, SAMPLED_METAPHORS / 2)
    by_topic = _chances(in_topics, SAMPLED_METAPHORS / 3)
    by_group = _chances(study.groups.tallies[:, 1], SAMPLED_METAPHORS / 6)
    generator = np.random.default_rng(0)
    for uses in census.uses.read():
        chances = np.maximum(by_lemma[uses.lemmas], by_group[census.group_of[uses.documents]])
        about = uses.about[:, 0]
        chances[about] = np.maximum(chances[about], by_topic[uses.lemmas[about]])
        yield uses, generator.random(len(chances)) < chances


def _chances(sizes: NDArray[np.number], places: float) -> Doubles:
    """Shares the places out evenly. What a small set does not need goes to the larger ones."""
    ordered = np.sort(sizes).astype(float)
    fair = (places - (ordered.cumsum() - ordered)) / np.arange(len(ordered), 0, -1)
    too_large = np.flatnonzero(ordered > fair)
    share = fair[too_large[0]] if len(too_large) else np.inf
    return np.asarray(np.minimum(1, share / np.maximum(sizes, 1)))
