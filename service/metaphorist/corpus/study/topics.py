"""Topics: where a text mentions one, and which words there are about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.study.attachment import attached, word_class
from metaphorist.corpus.study.chunks import Chunk, Lemmas
from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key
from metaphorist.parsing.lemmas import Lemmatiser
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import shipped_folder
from metaphorist.text.forms import has_letter_or_digit
from metaphorist.text.segmenter import segment
from metaphorist.tokens import TAGS, Indices

ALL = "all"  # in the tables: whatever the topic, and the one group of a corpus without groups
MAX_TOPICS = 50
SEPARATOR = ";"  # between the topics of one metaphor

_EXAMPLE = '--topic "economy=economy,job,interest rate"'
_INFLECTING_TAGS = ("NOUN", "PROPN", "VERB")

Term = tuple[str, ...]  # a word or a phrase, in lower case. A word may end in *


class Topic(NamedTuple):
    name: str
    terms: tuple[Term, ...]

    @property
    def words(self) -> list[str]:
        return [" ".join(term) for term in self.terms]


class Found(NamedTuple):
    """Pairs of a token and a topic, in the order of the tokens."""

    mentions: Indices  # (pairs, 2), by a mention's first token
    about: Indices  # (pairs, 2): content words, whether or not they are metaphors


def parse_topics(options: Iterable[str]) -> tuple[Topic, ...]:
    """From `NAME=WORD,WORD`. A name that is given twice has the words of both."""
    names: dict[str, str] = {}
    terms: defaultdict[str, list[Term]] = defaultdict(list)
    for option in options:
        name, _, listed = option.partition("=")
        name = " ".join(name.split())
        words = [word for word in re.split("[,;|\n]", listed) if word.strip()]
        if not name or not words or "=" in listed:
            raise InputError(f"--topic {option} needs a name and words, as in {_EXAMPLE}.")
        if column_key(name) == ALL or SEPARATOR in name or not name.isprintable():
            raise InputError(
                f"A topic cannot be named {name}: the tables use {ALL} and {SEPARATOR} "
                "themselves. Choose another name."
            )
        terms[names.setdefault(column_key(name), name)] += map(_term, words)
    if len(terms) > MAX_TOPICS:
        raise InputError(f"There are {len(terms)} topics, and a run takes {MAX_TOPICS} at most.")
    return tuple(Topic(name, tuple(dict.fromkeys(own))) for name, own in terms.items())


def _term(text: str) -> Term:
    words: list[str] = []
    for part in text.strip().strip("\"'“”‘’").split():
        stem = part.removesuffix("*")
        if "*" in stem or not has_letter_or_digit(text) or not stem:
            raise InputError(
                f"The topic word {text.strip()} would never match. Give a word, a phrase, or the "
                "start of a word and *, as in econom*."
            )
        words += [form.lower() for sentence in segment(stem) for form in sentence.forms]
        if words and stem != part:
            words[-1] += "*"
    return tuple(words)


class TopicFinder:
    """A topic's word matches every form of its lemma, whichever form it is given in."""

    def __init__(self, topics: Sequence[Topic], lemmas: Lemmas) -> None:
        self.matches: Counter[Term] = Counter()
        self._lemmas = lemmas
        self._by_first_word: defaultdict[str, list[tuple[Term, int]]] = defaultdict(list)
        for number, topic in enumerate(topics):
            for term in topic.terms:
                self._by_first_word[term[0]].append((term, number))
        words = {word for topic in topics for term in topic.terms for word in term}
        self._prefixes = tuple(word[:-1] for word in words if word.endswith("*"))
        self._readings = _readings(word for word in words if not word.endswith("*"))
        # By a lemma's number:
        self._words: dict[int, set[str]] = {}
        self._classes = bytearray()

    def find(self, chunk: Chunk) -> Found:
        if not self._by_first_word:
            return Found(_pairs([]), _pairs([]))
        self._learn_new_lemmas()
        classes = np.frombuffer(bytes(self._classes), np.uint8)[chunk.lemmas].tobytes().decode()
        verbs: defaultdict[int, list[int]] = defaultdict(list)
        for verb, argument in chunk.arguments.tolist():
            verbs[argument].append(verb)
        mentions, about, named = [], set[tuple[int, int]](), set[tuple[int, int]]()
        for topic, start, end, sentence in self._mentions(chunk):
            if (start, topic) not in named:  # "income tax" and "tax" are one mention
                mentions.append((start, topic))
                about.update((t, topic) for t in attached(classes, verbs, start, end, sentence))
            named.update((token, topic) for token in range(start, end))
        return Found(_pairs(mentions), _pairs(sorted(about - named)))

    def _mentions(self, chunk: Chunk) -> Iterator[tuple[int, int, int, tuple[int, int]]]:
        """The topic, its tokens and those of its sentence. In one place, the longest is first."""
        starts = np.flatnonzero(np.isin(chunk.lemmas, list(self._words)))
        sentences = np.searchsorted(chunk.edges, starts, side="right")
        edges = zip(
            chunk.edges[sentences - 1].tolist(), chunk.edges[sentences].tolist(), strict=True
        )
        words = {
            start: self._words[lemma]
            for start, lemma in zip(starts.tolist(), chunk.lemmas[starts].tolist(), strict=True)
        }
        for (start, own), sentence in zip(words.items(), edges, strict=True):
            candidates = [found for word in own for found in self._by_first_word.get(word, ())]
            for term, topic in sorted(candidates, key=lambda found: (-len(found[0]), found)):
                end = start + len(term)
                if end <= sentence[1] and all(
                    word in words.get(token, ()) for token, word in enumerate(term[1:], start + 1)
                ):
                    self.matches[term] += 1
                    yield topic, start, end, sentence

    def _learn_new_lemmas(self) -> None:
        for lemma, tag in self._lemmas.since(len(self._classes)):
            lemma = lemma.lower()
            words = self._readings.get((lemma, tag), set())
            if lemma.startswith(self._prefixes):
                words = words | {f"{start}*" for start in self._prefixes if lemma.startswith(start)}
            if words:
                self._words[len(self._classes)] = words
            self._classes.append(ord(word_class(lemma, tag)))


def _readings(words: Iterable[str]) -> dict[tuple[str, str], set[str]]:
    """The words that each lemma and tag stands for: the noun `job` for "job" and for "jobs"."""
    vocabulary = (shipped_folder("parser") / VOCABULARY_FILE).read_bytes()
    lemmatiser = Lemmatiser(Vocabulary.model_validate_json(vocabulary))
    readings = defaultdict(set)
    for word in words:
        for tag in TAGS:
            readings[word, tag].add(word)
            inflection = "inflected" if tag in _INFLECTING_TAGS else "plain"
            readings[lemmatiser.lemma(tag, inflection, word).lower(), tag].add(word)
    return readings


def _pairs(pairs: Sequence[tuple[int, int]]) -> Indices:
    return np.array(pairs, np.int64).reshape(-1, 2)
