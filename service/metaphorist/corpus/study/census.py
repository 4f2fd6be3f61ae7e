"""The one pass over the digests. It writes documents.csv and metaphors.csv, and keeps the rest."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import compress, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.chunks import Chunk, Lemmas, read_chunks
from metaphorist.corpus.study.groups import Grouper, Groups, document_name
from metaphorist.corpus.study.listings import Listings
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.spill import Spill
from metaphorist.corpus.study.topics import Found, Term, TopicFinder
from metaphorist.tally import Tally
from metaphorist.text.forms import has_letter_or_digit
from metaphorist.tokens import CONTENT_POS, Indices, Mask

Numbers = NDArray[np.int32]

TALLY_WIDTH = len(Tally._fields)


class CountedTokens(NamedTuple):
    """A chunk's tokens, as the counts need them."""

    documents: Numbers
    lemmas: Numbers
    probabilities: NDArray[np.float32]
    is_metaphor: Mask
    about: Indices  # (pairs, 2): a token and a topic


class Uses(NamedTuple):
    """A chunk's metaphors, as the report quotes them."""

    text: str
    names: Sequence[str]  # of the documents from `first` on
    first: int
    documents: Numbers
    lemmas: Numbers
    probabilities: NDArray[np.float32]
    novelties: NDArray[np.float32]
    spans: Numbers  # (metaphors, 4): in `text`, its start and end, and those of its sentence
    about: Indices  # (pairs, 2): a metaphor and a topic


@dataclass(frozen=True)
class Census:
    options: StudyOptions
    groups: Groups
    matches: dict[Term, int]
    tokens: Spill[CountedTokens]
    uses: Spill[Uses]
    # For each document:
    group_of: Indices
    counts: Numbers  # its tally, then its mentions of each topic
    # For each lemma with its tag:
    lemmas: Lemmas
    is_word: Mask
    is_content: Mask
    domain_of: Indices  # into the lexicon's names, or -1

    @property
    def tally(self) -> Tally:
        return Tally(*self.counts[:, :TALLY_WIDTH].sum(axis=0).tolist())


@contextmanager
def take_census(
    corpus: Corpus,
    folder: OutputFolder,
    digests: Iterable[tuple[str, bytes]],
    options: StudyOptions,
) -> Iterator[Census]:
    lemmas, grouper = Lemmas(), Grouper(options.group_by, corpus)
    finder = TopicFinder(options.topics, lemmas)
    counter = _DocumentCounter(len(options.topics))
    group_of: list[Indices] = [np.empty(0, np.int64)]
    with ExitStack() as stack:
        tokens = stack.enter_context(closing(Spill[CountedTokens]()))
        uses = stack.enter_context(closing(Spill[Uses]()))
        with Listings(folder, corpus.columns, options.topics) as listings:
            for chunk in read_chunks(digests, lemmas):
                found, first = finder.find(chunk), counter.finished
                documents, counts = counter.add(chunk, found)
                span = range(first, int(documents[-1]) + 1)
                own = CountedTokens(
                    documents[chunk.passages],
                    chunk.lemmas,
                    chunk.probabilities,
                    chunk.is_metaphor,
                    found.about,
                )
                metaphors = _uses(chunk, own, _names(chunk, corpus), first)
                tokens.add(own, span)
                uses.add(metaphors, span)
                listings.add(chunk, counts[:, :TALLY_WIDTH], metaphors.about)
                ended = compress(
                    zip(chunk.files, chunk.ids, chunk.columns, strict=True), chunk.is_last
                )
                group_of.append(np.fromiter(starmap(grouper.number, ended), np.int64))
        groups, places = grouper.finish()
        is_word, is_content, domain_of = _traits(lemmas, options)
        yield Census(
            options=options,
            groups=groups,
            matches=finder.matches,
            tokens=tokens,
            uses=uses,
            group_of=places[np.concatenate(group_of)],
            counts=np.concatenate(counter.counts),
            lemmas=lemmas,
            is_word=is_word,
            is_content=is_content,
            domain_of=domain_of,
        )


class _DocumentCounter:
    """Adds up passages. A long document may go on in the next chunk."""

    def __init__(self, topics: int) -> None:
        self.finished = 0
        self._open = np.zeros(TALLY_WIDTH + topics, np.int32)
        self.counts: list[Numbers] = [np.empty((0, len(self._open)), np.int32)]

    def add(self, chunk: Chunk, found: Found) -> tuple[Numbers, Numbers]:
        """Gives each passage's document, and the counts of the documents that end here."""
        places, ended = chunk.is_last.cumsum() - chunk.is_last, int(chunk.is_last.sum())
        counts = np.zeros((ended + 1, len(self._open)), np.int32)
        counts[0] = self._open
        np.add.at(counts[:, :TALLY_WIDTH], places, chunk.tallies.astype(np.int32))
        tokens, topics = found.mentions.T
        np.add.at(counts, (places[chunk.passages[tokens]], TALLY_WIDTH + topics), 1)
        documents = (self.finished + places).astype(np.int32)
        self._open, self.finished = counts[-1], self.finished + ended
        self.counts.append(counts[:-1])
        return documents, counts[:-1]


def _names(chunk: Chunk, corpus: Corpus) -> list[str]:
    """Of each document in the chunk."""
    passages = np.flatnonzero(np.r_[True, chunk.is_last[:-1]]).tolist()
    return [document_name(corpus, chunk.files[at], chunk.ids[at]) for at in passages]


def _uses(chunk: Chunk, tokens: CountedTokens, names: list[str], first: int) -> Uses:
    at = np.flatnonzero(chunk.is_metaphor)
    sentences = np.searchsorted(chunk.edges, at, side="right")
    firsts, lasts = chunk.edges[sentences - 1], chunk.edges[sentences] - 1
    spans = [chunk.starts[at], chunk.ends[at], chunk.starts[firsts], chunk.ends[lasts]]
    about = tokens.about[chunk.is_metaphor[tokens.about[:, 0]]]
    about[:, 0] = np.searchsorted(at, about[:, 0])
    return Uses(
        chunk.text,
        names,
        first,
        tokens.documents[at],
        chunk.lemmas[at],
        chunk.probabilities[at],
        chunk.novelties,
        np.stack(spans, axis=1).astype(np.int32),
        about,
    )


def _traits(lemmas: Lemmas, options: StudyOptions) -> tuple[Mask, Mask, Indices]:
    pairs = list(lemmas.since(0))
    is_word = np.array(
        [tag != "PUNCT" and has_letter_or_digit(lemma) for lemma, tag in pairs], bool
    )
    is_content = is_word & np.array([tag in CONTENT_POS for tag in lemmas.tags], bool)
    places: dict[str | None, int] = {name: at for at, name in enumerate(options.lexicon.names)}
    domains = [places.get(options.lexicon.domain(lemma, tag), -1) for lemma, tag in pairs]
    return is_word, is_content, np.array(domains, np.int64)
