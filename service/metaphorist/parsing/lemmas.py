"""Lemmas from a form and its tag: a list of exceptions, then the rules of English spelling."""

import re
from itertools import compress, count

from metaphorist.parsing.vocabulary import Vocabulary
from metaphorist.tokens import Indices

# The network's choice between readings: `found` as in "to found" or "was found", and `have` for
# the 's that stands for "has".
INFLECTIONS = ("plain", "inflected", "have")

_MAX_WORD_CHARS = 40
_VOWEL = re.compile("[aeiouy]")
_ONE_SHORT_SYLLABLE = re.compile("(?:[^aeiou]|qu)*[aeiouy][^aeiouwxy]")  # `hop` would double
_SILENT_E = re.compile(
    "(?:[cuv]|[^s]s|[^tz]z|[^aeiouyrlw]l|[^gn]g|(?:cha|ra|e|u)ng|[aeiou]th|[^aeiour]r|[^aeo]at"
    "|[^aeiou](?:[aiou][dk]|[aiu]r|[iu]n|[iou]b|[aiu]m|ul|[ou]t|ap)"
    "|[cfmpx]il|plor|ador|plet|uad|uir|uot)$"
)
_TAKES_ES = re.compile("(?:ss|zz|x|sh|(?:[^a]|[eo]a)ch|(?:[ci]|ss)us)es$")
_SURE_PLURAL = re.compile("(?:[bdgklmprtw]|ie|ion)s$|[des]men$")
_CLOCK = frozenset({"a.m.", "p.m."})
_HOURS = frozenset(
    "one two three four five six seven eight nine ten eleven twelve fifteen thirty".split()  # noqa: SIM905
)
_CLIPPED = frozenset({"'s", "'S"})
_ONLY_PERFECT = frozenset({"been", "got", "gotten", "had", "become"})
_MID_ADVERBS = frozenset(
    "not just already always never ever also only really still now since long".split()  # noqa: SIM905
)
_PEOPLE = ("an", "ese", "ite", "i", "ch", "ic", "im", "ab", "ek", "ss", "sh", "in")


def mend_clock_lemmas(forms: list[str], lemmas: list[str], edges: Indices) -> None:
    """`PM` and `AM` are times of day only after a number in their sentence. In place."""
    if _CLOCK.isdisjoint(lemmas):
        return
    firsts = set(edges.tolist())
    for index, (form, lemma) in enumerate(zip(forms, lemmas, strict=True)):
        if lemma in _CLOCK and "." not in form:
            before = "" if index in firsts else forms[index - 1].lower()
            if not (before[-1:].isdigit() or before in _HOURS):
                lemmas[index] = form if form.isupper() else form.lower()


def mend_has_lemmas(forms: list[str], lemmas: list[str], edges: Indices) -> None:
    """`'s` stands for "has" before a participle that "is" cannot take. In place."""
    if _CLIPPED.isdisjoint(forms):
        return
    for index in compress(count(), map(_CLIPPED.__contains__, forms)):
        if lemmas[index] == "be":
            end = min(edges[edges.searchsorted(index, "right")], index + 4)
            rest = (form.lower() for form in forms[index + 1 : end])
            if next((word for word in rest if word not in _MID_ADVERBS), "") in _ONLY_PERFECT:
                lemmas[index] = "have"


class Lemmatiser:
    """Lemmas follow UD English: lower case, except in names and words such as `I` and `French`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._lemmas = vocabulary.lemmas
        self._known = vocabulary.common
        self._names = vocabulary.names

    def lemma(self, tag: str, inflection: str, form: str) -> str:
        word = form.lower()
        listed = self._lemmas.get(f"{tag} {inflection}", {})
        if word in listed:
            lemma = listed[word]
        else:
            first, hyphen, last = word.rpartition("-")
            stem = listed.get(last) or self._stem(tag, last, inflected=inflection != "plain")
            lemma = first + hyphen + stem
        if tag == "PROPN":
            return self._name(lemma, form)
        if tag == "ADJ" and lemma.endswith(_PEOPLE) and lemma not in self._known:
            is_name = lemma in self._names or (form.istitle() and word.endswith(("an", "ese")))
            return self._name(lemma, form) if is_name else lemma
        return form if tag in ("SYM", "X") and lemma == word else lemma

    def _name(self, lemma: str, form: str) -> str:
        if (form.islower() or form.isupper()) and lemma in self._names:
            return self._names[lemma]
        if form.lower() == lemma:
            return form
        return form[: len(lemma)] if form.lower().startswith(lemma) else lemma.capitalize()

    def _stem(self, tag: str, word: str, *, inflected: bool) -> str:
        """An ending that leaves no doubt comes off whatever the network says."""
        if not 2 < len(word) <= _MAX_WORD_CHARS or "." in word:
            return word
        if tag == "VERB":
            return self._verb(word, inflected=inflected)
        if (tag in ("NOUN", "PROPN") and inflected) or (
            tag == "NOUN" and _SURE_PLURAL.search(word)
        ):
            return word[:-3] + "man" if word.endswith("men") else self._without_s(word)
        if tag in ("ADJ", "ADV"):
            for ending, other in (("er", "est"), ("est", "er")):
                stem = word.removesuffix(ending)
                if stem != word and (inflected or stem + other in self._known):
                    plain = self._restored(stem)
                    return plain if plain in self._known or inflected else word
        return word

    def _verb(self, word: str, *, inflected: bool) -> str:
        if word.endswith("eed"):
            return word[:-1] if inflected and word[:-1] in self._known else word
        spelt_out = word.removesuffix("'") + "g"  # as in "waitin"
        if spelt_out.endswith("ing") and spelt_out in self._known and _VOWEL.search(spelt_out[:-3]):
            word = spelt_out
        if word.endswith("ying") and len(word) > 4:
            return self._prefer(word[:-3], word[:-4] + "ie")
        for ending in ("ed", "ing"):
            stem = word.removesuffix(ending)
            if stem != word and _VOWEL.search(stem):
                return stem if ending == "ing" and stem[-1] in "ie" else self._restored(stem)
        return self._without_s(word) if inflected or word[:-1] in self._known else word

    def _without_s(self, word: str) -> str:
        if not word.endswith("s") or word.endswith(("ss", "sis", "0s")):
            return word
        if word.endswith(("as", "is", "os", "us")):
            return self._prefer(word[:-1], word)
        if word.endswith("ies") and len(word) > 4:
            return self._prefer(word[:-3] + "y", word[:-1])
        if _TAKES_ES.search(word):
            return self._prefer(word[:-2], word[:-1])
        if word.endswith(("ses", "zes", "oes", "ches")):
            return self._prefer(word[:-1], word[:-2])
        return word[:-1].removesuffix("'")

    def _restored(self, stem: str) -> str:
        """Undo what an ending that begins with a vowel did: `tri`, `hopp`, `hop`."""
        if stem.endswith("i"):
            return self._prefer(stem[:-1] + "y", stem + "e")
        if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "aeiou":
            doubled = stem[-1] not in "flsz" or (stem.endswith(("ell", "oll")) and len(stem) > 5)
            return self._prefer(stem[:-1], stem) if doubled else self._prefer(stem, stem[:-1])
        if _ONE_SHORT_SYLLABLE.fullmatch(stem):
            return stem + "e"
        if _SILENT_E.search(stem):
            return self._prefer(stem + "e", stem)
        return self._prefer(stem, stem + "e")

    def _prefer(self, usual: str, other: str) -> str:
        return other if other in self._known and usual not in self._known else usual
