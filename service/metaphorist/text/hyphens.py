"""Words broken at a line's end: `col-⏎lapsed` is `collapsed`, and `laid-⏎back` is `laid-back`."""

import re

from metaphorist.text.words import is_word

LINE_END = r"[ \t]{0,4}(?:\r\n?|\n)[ \t]{0,40}"

_BREAK = re.compile(rf"([^\W_]*+)[-‐]{LINE_END}(?=([^\W_]*+))")
_PREFIXES = frozenset({"non", "anti", "self", "semi", "quasi", "pseudo", "half", "well"})
_SUFFIXES = frozenset({"based", "like", "free", "related", "style", "specific"})


def rejoin(token: str) -> str:
    """Take the line breaks out of a token, and the hyphens that only they called for."""
    return _BREAK.sub(_joined, token) if "\n" in token or "\r" in token else token


def _joined(found: re.Match[str]) -> str:
    left, right = found.groups()
    return left + "-" if right and _is_compound(left, right) else left  # none in "did-⏎" "n't"


def _is_compound(left: str, right: str) -> bool:
    whole = left + right
    if not whole.isalpha() or min(len(left), len(right)) < 2:  # "mid-1990s", "x-ray"
        return True
    if not (right.islower() or whole.isupper()):  # "anti-American"
        return True
    if left.isupper() and right.islower():  # "EU-funded"
        return True
    left, right = left.lower(), right.lower()
    if is_word(left + right):
        return False
    return left in _PREFIXES or right in _SUFFIXES or (is_word(left) and is_word(right))
