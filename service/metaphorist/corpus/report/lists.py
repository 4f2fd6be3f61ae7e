"""The report's ranked lists: the commonest metaphors, the most novel, the densest documents."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.report.concordance import part_begins, quote
from metaphorist.corpus.report.wording import link
from metaphorist.corpus.study.measures import Measure
from metaphorist.corpus.study.study import Study
from metaphorist.corpus.study.topics import ALL
from metaphorist.tally import Tally
from metaphorist.tokens import Mask

MIN_RANKED_WORDS = 100

_RANKED_DOCUMENTS = 10
_NOVEL = 15


@dataclass(frozen=True)
class Word:
    lemma: str
    pos: str
    domain: str
    count: int
    uses: int
    link: str


class Novel(NamedTuple):
    novelty: float
    before: str
    word: str
    after: str
    document: str


def commonest(study: Study, topic: str, among: Mask, limit: int) -> list[Word]:
    census, counts, words = study.census, study.counts, []
    slot = study.comparisons.measures.topics.index(topic)
    domains = [*census.options.lexicon.names, ""]
    for at in np.flatnonzero((counts.slots == slot) & among[counts.lemmas])[:limit]:
        number = counts.lemmas[at]
        lemma, pos = census.lemmas.lemmas[number], census.lemmas.tags[number]
        to = link(Measure("lemma", topic, lemma, pos))
        domain = domains[census.domain_of[number]]
        words.append(Word(lemma, pos, domain, counts.counts[at], study.uses[number], to))
    return words


def most_novel(study: Study) -> list[Novel]:
    """Each lemma appears once, in its most novel use."""
    best: dict[int, Novel] = {}
    bar = -1.0
    for uses in study.census.uses.read():
        at = np.flatnonzero(uses.novelties > bar)
        at = at[np.argsort(-uses.novelties[at], kind="stable")]
        for use in at[np.sort(np.unique(uses.lemmas[at], return_index=True)[1])[:_NOVEL]]:
            lemma, novelty = int(uses.lemmas[use]), float(uses.novelties[use])
            if lemma not in best or novelty > best[lemma].novelty:
                start, end, first, last = uses.spans[use].tolist()
                text, shift = quote(uses.text, int(part_begins(uses.spans[use])), (first, last))
                parts = (
                    text[: start - shift],
                    text[start - shift : end - shift],
                    text[end - shift :],
                )
                best[lemma] = Novel(novelty, *parts, uses.names[uses.documents[use] - uses.first])
        best = dict(sorted(best.items(), key=lambda item: -item[1].novelty)[:_NOVEL])
        if len(best) == _NOVEL:
            bar = min(found.novelty for found in best.values())
    return list(best.values())


def densest(study: Study) -> list[tuple[str, Tally, str]]:
    """Each document's name, counts and link."""
    counts = study.census.counts
    long = np.flatnonzero(counts[:, 0] >= MIN_RANKED_WORDS)
    ranked = long[np.argsort(-counts[long, 1] / counts[long, 0], kind="stable")[:_RANKED_DOCUMENTS]]
    names = dict.fromkeys(ranked.tolist(), "")
    for uses in study.census.uses.read(np.isin(np.arange(len(counts)), ranked)):
        for document in names:
            if 0 <= document - uses.first < len(uses.names):
                names[document] = uses.names[document - uses.first]
    return [
        (name, Tally(*counts[at, :4].tolist()), link(Measure("density", ALL), document=name))
        for at, name in names.items()
    ]
