"""Lemmas from a form, its tag and its inflection: a list of exceptions, then rules for endings."""

from metaphorist.parsing.vocabulary import Vocabulary

# `have` marks the 's that stands for "has" rather than "is".
INFLECTIONS = ("plain", "inflected", "have")
MAX_ENDING_CHARS = 6

_MIN_STEM_CHARS = 2


class Lemmatiser:
    """Lemmas follow UD English: lower case, except in names and words such as `I` and `French`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._lemmas = vocabulary.lemmas
        self._endings = vocabulary.endings
        self._words = vocabulary.words
        self._ranks = {word.lower(): rank for rank, word in enumerate(vocabulary.words)}

    def lemma(self, tag: str, inflection: str, form: str) -> str:
        kind = f"{tag} {inflection}"
        word = form.lower()
        listed = self._lemmas.get(kind, {})
        lemma = listed.get(word)
        if lemma is None and inflection == "plain":
            lemma = word
        elif lemma is None:
            first, hyphen, last = word.rpartition("-")
            lemma = first + hyphen + (listed.get(last) or self._by_ending(kind, last))
        if tag == "PROPN" and not (form.islower() or form.isupper()):
            return _cased_like(lemma, form)
        if tag in ("PROPN", "ADJ") and lemma in self._ranks:
            usual = self._words[self._ranks[lemma]]
            if not usual.islower():
                return usual
        return _cased_like(lemma, form) if tag in ("PROPN", "SYM", "X") else lemma

    def _by_ending(self, kind: str, word: str) -> str:
        """The likeliest result that is a known word, or else the likeliest."""
        rules = self._endings.get(kind, {})
        candidates = [
            stem
            for size in range(min(len(word), MAX_ENDING_CHARS), 0, -1)
            for replacement in rules.get(word[-size:], ())
            if len(stem := word[:-size] + replacement) >= _MIN_STEM_CHARS
        ]
        known = (candidate for candidate in candidates if candidate in self._ranks)
        return next(known, candidates[0] if candidates else word)


def _cased_like(lemma: str, form: str) -> str:
    if form.lower() == lemma.lower():
        return form
    return form[: len(lemma)] if form.lower().startswith(lemma.lower()) else lemma.capitalize()
