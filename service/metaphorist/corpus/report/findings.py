"""What the report opens with: how each topic is framed, and which differences were found."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from metaphorist.corpus.report.wording import Interval, Unit, link
from metaphorist.corpus.study.contrasts import Contrast
from metaphorist.corpus.study.measures import Measure
from metaphorist.corpus.study.statistics import Sample, rate
from metaphorist.corpus.study.study import Study
from metaphorist.corpus.study.topics import ALL

MAX_LEADING = 5  # for each topic and column
MAX_FURTHER = 50

_LEADING_DOMAINS = 4
_LEADING_WORDS = 3
_KIND_ORDER = ("domain", "density", "content_density", "lemma")


@dataclass(frozen=True)
class Count:
    """One measure in some documents."""

    measure: Measure
    count: int
    size: int
    documents: int
    using_documents: int
    rate: Interval
    link: str

    @classmethod
    def of(cls, measure: Measure, sample: Sample, beside: Sample, link: str) -> "Count":
        own = (sample.count, sample.size, sample.documents, sample.using_documents)
        count, size, documents, using = map(int, own)
        interval = Interval(*map(float, rate(sample, beside=beside, is_share=measure.topic == ALL)))
        return cls(measure, count, size, documents, using, interval, link)

    @property
    def unit(self) -> Unit:
        return Unit.of(self.measure)


@dataclass(frozen=True)
class Difference:
    """The side with the higher rate comes first. A name of None is the rest of the documents."""

    contrast: Contrast
    names: tuple[str | None, str | None]
    more: Count
    less: Count
    ratio: Interval
    p: float
    p_adjusted: float
    summed_p_adjusted: float
    is_reversed_when_summed: bool
    holds: bool
    words: list[tuple[str, int]]  # that make up most of a domain where it is commoner
    inner: tuple[int, int]  # of its tests within the other columns: those that agree, and all


@dataclass(frozen=True)
class ColumnFindings:
    """`leading` has the clearest contrast of each measure. `nearest` stands in if none is found."""

    column: str
    tests: int
    found: int
    leading: list[Difference]
    further: list[Difference]
    nearest: Difference | None


@dataclass(frozen=True)
class TopicFindings:
    topic: str
    total: Count
    with_domain: int
    domains: list[tuple[Count, list[str]]]  # each with its commonest words
    columns: list[ColumnFindings]


def find(study: Study) -> list[TopicFindings]:
    """For each topic, and last for the whole text."""
    measures, whole = study.comparisons.measures, study.comparisons.tables[0].marked[0]
    tests, contrasts = study.comparisons.tests, study.comparisons.plan.contrasts
    by_p = np.lexsort((tests.p, tests.p_adjusted, ~tests.holds))
    topic_of = np.array([measures.topics.index(m.topic) for m in measures])[tests.measures[by_p]]
    names = study.census.groups.columns
    column_of = np.array([names.index(c.column) for c in contrasts], int)[tests.contrasts[by_p]]
    findings = []
    for slot, topic in enumerate(measures.topics):
        domains = sorted(measures.places("domain", topic), key=lambda at: -whole.count[at])
        total, *leading = (
            Count.of(measures[at], whole[at], whole[at], link(measures[at]))
            for at in (*measures.places("density", topic), *domains[:_LEADING_DOMAINS])
        )
        columns = [
            _in_column(study, name, by_p[(topic_of == slot) & (column_of == column)].tolist())
            for column, name in enumerate(names)
        ]
        used = [(own, _commonest(study, own.measure)) for own in leading if own.count]
        findings.append(TopicFindings(topic, total, int(whole.count[domains].sum()), used, columns))
    return [*findings[1:], findings[0]]


def _in_column(study: Study, column: str, own: list[int]) -> ColumnFindings:
    """`own` are its tests, the surest first."""
    tests, measures = study.comparisons.tests, study.comparisons.measures
    contrasts, holds = study.comparisons.plan.contrasts, tests.holds
    found = np.array(own, int)[tests.is_significant[own]].tolist()

    def rank(test: int) -> tuple[bool, bool, int]:
        kind = _KIND_ORDER.index(measures[tests.measures[test]].kind)
        return not holds[test], bool(contrasts[tests.contrasts[test]].within), kind

    clearest: dict[int, int] = {}
    for test in sorted(found, key=rank):
        clearest.setdefault(tests.measures[test], test)
    # Each kind of measure gets a place before any gets a second.
    turns: defaultdict[tuple[bool, bool, int], int] = defaultdict(int)
    places = {}
    for test in clearest.values():
        turns[rank(test)] += 1
        places[test] = (*rank(test)[:2], turns[rank(test)] > 1, rank(test)[2])
    leading = sorted(sorted(places, key=places.__getitem__)[:MAX_LEADING], key=rank)
    further = [test for test in found if test not in leading][:MAX_FURTHER]
    return ColumnFindings(
        column,
        len(own),
        len(found),
        [_difference(study, test) for test in leading],
        [_difference(study, test) for test in further],
        _difference(study, own[0]) if own and not found and tests.p[own[0]] < 1 else None,
    )


def _difference(study: Study, test: int) -> Difference:
    tests, contrasts = study.comparisons.tests, study.comparisons.plan.contrasts
    contrast = contrasts[tests.contrasts[test]]
    measure = study.comparisons.measures[tests.measures[test]]
    columns = study.census.groups.columns
    among = [(columns.index(name), value) for name, value in contrast.within]
    own = (columns.index(contrast.column), contrast.a)
    other = link(measure, among, but=own)
    if contrast.b is not None:
        other = link(measure, [*among, (own[0], contrast.b)])
    a = Count.of(measure, tests.a[test], tests.b[test], link(measure, [*among, own]))
    b = Count.of(measure, tests.b[test], tests.a[test], other)
    sign = np.sign(tests.difference.value[test])
    inner = [
        np.sign(tests.difference.value[at]) == sign
        for at in np.flatnonzero(tests.measures == tests.measures[test])
        if (c := contrasts[tests.contrasts[at]]).within and c[:3] == contrast[:3]
    ]
    parts = contrast.parts_b if sign < 0 else contrast.parts_a
    ratio = Interval.at(tests.ratio, test)
    if sign < 0:
        value, high, low = (1 / limit if limit else np.inf for limit in ratio)
        ratio = Interval(value, low, high)
    return Difference(
        contrast=contrast,
        names=(contrast.b, contrast.a) if sign < 0 else (contrast.a, contrast.b),
        more=b if sign < 0 else a,
        less=a if sign < 0 else b,
        ratio=ratio,
        p=tests.p[test],
        p_adjusted=tests.p_adjusted[test],
        summed_p_adjusted=tests.summed_p_adjusted[test],
        is_reversed_when_summed=tests.summed_difference[test] * sign <= 0,
        holds=bool(tests.holds[test]),
        words=_words(study, measure, contrast.partition, parts),
        inner=(0, 0) if contrast.within else (sum(inner), len(inner)),
    )


def _commonest(study: Study, domain: Measure) -> list[str]:
    census, slot = study.census, study.comparisons.measures.topics.index(domain.topic)
    is_own = census.domain_of == census.options.lexicon.names.index(domain.item)
    lemmas = (census.lemmas.lemmas[at] for at in study.counts.commonest(slot, is_own))
    return list(dict.fromkeys(lemmas))[:_LEADING_WORDS]


def _words(
    study: Study, domain: Measure, partition: int, parts: list[int]
) -> list[tuple[str, int]]:
    """Of the lemmas that were tested, so a rare one is never named."""
    if domain.kind != "domain":
        return []
    measures, lexicon = study.comparisons.measures, study.census.options.lexicon
    counts = study.comparisons.tables[partition].marked.total(parts).count
    words = Counter[str]()
    for at in measures.places("lemma", domain.topic):
        if lexicon.domain(measures[at].item, measures[at].pos) == domain.item:
            words[measures[at].item] += int(counts[at])
    return (+words).most_common(_LEADING_WORDS)
