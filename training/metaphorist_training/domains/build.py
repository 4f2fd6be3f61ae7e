"""Write the lexicon: the labelled words, the words derived from them, and WordNet's nouns."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from metaphorist.domains.lexicon import LEXICON_FILE, NONE
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.domains.labels import (
    ANY_POS,
    HYPERNYMS_FILE,
    LABELS_FILE,
    Labels,
    read_labels,
)
from metaphorist_training.domains.wordnet import WordNet

_WORD = re.compile(r"\b[a-z]{3,}\b")
_MIN_STEM_LETTERS = 3
_MIN_PREFIXED_LETTERS = 4
# Affixes that keep a word's image, each with the part of speech that it is put on.
_SUFFIXES = {
    **dict.fromkeys(("ing", "ed"), "VERB"),
    **dict.fromkeys(("ly", "ness", "er", "est"), "ADJ"),
    **dict.fromkeys(("less", "ful", "like", "ish"), "NOUN"),
}
_PREFIXES = ("un", "re", "over", "under", "out", "mis")
_BRITISH = (("ise", "ize"), ("isation", "ization"), ("yse", "yze"), ("our", "or"))


class Builder:
    def __init__(self, labels: Labels, hypernyms: Labels, wordnet: WordNet) -> None:
        self._wordnet = wordnet
        self._domains = dict(labels)
        self._sources = dict.fromkeys(labels, "labelled")
        self._roots = {}
        for (name, _), domain in hypernyms.items():
            word, sense = name.split(".")
            self._roots[wordnet.senses[word, "NOUN"][int(sense) - 1]] = domain

    def rows(self, words: Iterable[str]) -> list[tuple[str, str, str, str]]:
        """The lexicon's rows, for the labelled words and for those of `words` within reach."""
        # Shortest first, so that "storm" leads to "stormy", and that to "stormily".
        for word in sorted(words, key=lambda word: (len(word), word)):
            if (word, ANY_POS) in self._domains or self._is_plural(word):
                continue
            source, domain = self._reach(word)
            if domain:
                self._domains[word, ANY_POS], self._sources[word, ANY_POS] = domain, source
        return sorted((*key, domain, self._sources[key]) for key, domain in self._domains.items())

    def _is_plural(self, word: str) -> bool:
        singulars = (word[:-1], word[:-3] + "y") if word.endswith("s") and word[-2] != "s" else ()
        return any((singular, "NOUN") in self._wordnet.senses for singular in singulars)

    def _reach(self, word: str) -> tuple[str, str | None]:
        """A noun's own meaning comes before its stem's: a warbler is an animal, not a sound."""
        if domain := self._by_hypernym(word):
            return "wordnet", domain
        domains = (
            self._domains.get(stem) or self._domains.get((stem[0], ANY_POS))
            for stem in self._stems(word)
        )
        return "derived", next(filter(None, domains), None)

    def _by_hypernym(self, word: str) -> str | None:
        """By its commonest sense, unless it is a name, an adjective or a verb's form too."""
        senses = self._wordnet.senses.get((word, "NOUN"))
        if not senses or word not in self._wordnet.synsets[senses[0]].words:
            return None
        is_participle = word.endswith(("ing", "ed")) and any(self._without_suffix(word))
        if is_participle or (word, "ADJ") in self._wordnet.senses:
            return None
        return next(filter(None, map(self._roots.get, self._wordnet.ancestors(senses[0]))), None)

    def _stems(self, word: str) -> Iterator[tuple[str, str]]:
        """What the word may be made from, likeliest first."""
        for british, american in _BRITISH:
            if word.endswith(british) and len(word) > len(british) + 2:
                yield word.removesuffix(british) + american, ANY_POS
        yield from self._wordnet.irregular_forms.get(word, ())
        yield from self._without_suffix(word)
        relatives = [r for r in self._wordnet.relatives.get(word, ()) if r[0][:3] == word[:3]]
        labelled = [r for r in relatives if self._sources.get((r[0], ANY_POS)) == "labelled"]
        yield from sorted(labelled, key=lambda relative: (-len(relative[0]), relative))
        for prefix in _PREFIXES:
            stem = word.removeprefix(prefix)
            if stem != word and len(stem) >= _MIN_PREFIXED_LETTERS:
                yield from self._shared_classes(word, stem)

    def _shared_classes(self, word: str, stem: str) -> Iterator[tuple[str, str]]:
        """A prefix keeps the part of speech: "retread" is from "tread", and "retail" is not."""
        for pos in ("VERB", "ADJ"):
            if (word, pos) in self._wordnet.senses and (
                (stem, pos) in self._wordnet.senses or stem.endswith(("ed", "ing"))
            ):
                yield stem, pos

    def _without_suffix(self, word: str) -> Iterator[tuple[str, str]]:
        for suffix, pos in _SUFFIXES.items():
            stem = word.removesuffix(suffix)
            if stem != word and len(stem) >= _MIN_STEM_LETTERS:
                yield from (
                    (spelling, pos)
                    for spelling in _spellings(stem, before_vowel=suffix[0] in "ei")
                    if (spelling, pos) in self._wordnet.senses
                )


def _spellings(stem: str, *, before_vowel: bool) -> list[str]:
    """What the stem was before its suffix: `dri` is dry, `hop` is hope, and `hopp` is hop."""
    if stem.endswith("i"):
        return [stem[:-1] + "y", stem]
    if not before_vowel:
        return [stem]
    if stem[-1] == stem[-2]:
        return [stem, stem[:-1]]
    would_double = re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", stem)
    return [stem + "e"] if would_double else [stem, stem + "e"]


def words_in_use(wordnet: WordNet, texts: Iterable[str]) -> set[str]:
    """Those of the texts and of WordNet's glosses, which leaves out its most obscure nouns."""
    words = {word for text in texts for word in _WORD.findall(text)}
    return words.union(*(_WORD.findall(synset.gloss) for synset in wordnet.synsets.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0's data.noun")
    parser.add_argument("text", type=Path, help="a folder of .txt or .txt.xz files")
    parser.add_argument("--output", type=Path, default=LEXICON_FILE)
    options = parser.parse_args()

    wordnet = WordNet(options.wordnet)
    words = words_in_use(wordnet, (text for _, text in read_documents(options.text)))
    rows = Builder(read_labels(LABELS_FILE), read_labels(HYPERNYMS_FILE), wordnet).rows(words)
    table = [("lemma", "pos", "domain", "source"), *rows]
    options.output.write_bytes("".join("\t".join(row) + "\n" for row in table).encode())
    print(f"{len(rows):,} rows, of which {sum(row[2] != NONE for row in rows):,} have a domain.")


if __name__ == "__main__":
    main()
