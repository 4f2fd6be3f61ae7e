"""The little of WordNet 3.0's database files that the lexicon needs."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_FILES = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
_POS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}
_HYPERNYM = "@"
_DERIVATIONS = ("+", "\\", "<")  # a related form, a pertainym, a participle

SynsetId = tuple[str, str]  # a part of speech and an offset


class Synset(NamedTuple):
    """`words` keep their letter case, so that names stand apart."""

    words: list[str]
    hypernyms: list[SynsetId]
    gloss: str


class WordNet:
    """`senses` are by word and part of speech, commonest first. `relatives` share a stem."""

    def __init__(self, folder: Path) -> None:
        self.senses: dict[tuple[str, str], list[SynsetId]] = {}
        self.synsets: dict[SynsetId, Synset] = {}
        self.relatives: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.irregular_forms: dict[str, list[tuple[str, str]]] = defaultdict(list)
        links: list[tuple[str, SynsetId, int]] = []
        for pos, name in _FILES.items():
            for line in _lines(folder / f"index.{name}"):
                word, _, count, *rest = line.split()
                self.senses[word, pos] = [(pos, offset) for offset in rest[-int(count) :]]
            for line in _lines(folder / f"data.{name}"):
                links += self._add_synset(pos, line)
        for line in _lines(folder / "verb.exc"):
            form, verb, *_ = line.split()
            self.irregular_forms[form].append((verb, "VERB"))
        for word, target, place in links:
            self.relatives[word].add((self.synsets[target].words[place], target[0]))

    def ancestors(self, synset: SynsetId) -> Iterator[SynsetId]:
        """Itself, and then those above it, nearest first."""
        level = [synset]
        while level:
            yield from level
            level = [above for below in level for above in self.synsets[below].hypernyms]

    def _add_synset(self, pos: str, line: str) -> Iterator[tuple[str, SynsetId, int]]:
        """Yield each derivation as a word, and the synset and place of its relative."""
        entry, _, gloss = line.partition("|")
        offset, _, _, word_count, *rest = entry.split()
        end = 2 * int(word_count, 16)
        synset = Synset([word.partition("(")[0] for word in rest[:end:2]], [], gloss)
        self.synsets[pos, offset] = synset
        for start in range(end + 1, end + 1 + 4 * int(rest[end]), 4):
            symbol, target, target_pos, places = rest[start : start + 4]
            if symbol == _HYPERNYM:
                synset.hypernyms.append((pos, target))
            elif symbol in _DERIVATIONS and places != "0000":
                source, place = (int(places[at : at + 2], 16) - 1 for at in (0, 2))
                yield synset.words[source], (_POS[target_pos], target), place


def _lines(path: Path) -> list[str]:
    """Without the licence, whose lines are indented."""
    return [line for line in path.read_text("utf-8").splitlines() if not line.startswith(" ")]
