"""A token's form: the spelling that models see."""

import unicodedata
from collections.abc import Iterable

import regex

from metaphorist.text.hyphens import rejoin
from metaphorist.text.repairs import repair

_MAX_NORMALISED = 256  # characters: no word is longer, and NFKC is quadratic in a run of accents

_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Variation_Selector}]")
_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ´`′", "'") | dict.fromkeys("“”„‟«»″", '"') | dict.fromkeys("‐‑−", "-")
)
_SYNONYMS = {"''": '"', "--": "—", "---": "—", "–": "—", "―": "—", "-LRB-": "(", "-RRB-": ")"}
_PUNCTUATION = regex.compile(r"[\p{P}\s--[%‰&#@§]]*", regex.VERSION1)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")


def normalise(token: str) -> str:
    """Repaired, in NFKC, with straight quotes, one kind of dash and nothing invisible, or empty."""
    if token.isascii() and token.isalnum():
        return token
    token = repair(token).text
    if len(token) > _MAX_NORMALISED:
        return token
    token = rejoin(token)
    form = unicodedata.normalize("NFKC", _INVISIBLE.sub("", token).translate(_PLAIN)).strip()
    return _SYNONYMS.get(form, form)


def is_punctuation(form: str) -> bool:
    """Symbols such as $, % and emoji are not punctuation; an empty form is."""
    return not form.isalnum() and _PUNCTUATION.fullmatch(form) is not None


def has_letter_or_digit(form: str) -> bool:
    return form.isalnum() or _LETTER_OR_DIGIT.search(form) is not None


def letters(forms: Iterable[str]) -> str:
    """The same for a sentence however it is tokenized, punctuated or cased."""
    return "".join(filter(str.isalnum, "".join(forms).lower()))
