"""Which strings are English words or well-known names. words-licence.txt says where from."""

from functools import cache
from importlib import resources
from itertools import groupby

_KEY_LETTERS = 3


def is_word(word: str) -> bool:
    """For a string in lower case."""
    return f" {word} " in _groups().get(word[:_KEY_LETTERS], "")


@cache
def _groups() -> dict[str, str]:
    """Words by their first letters, between spaces, in far less memory than a set."""
    with (resources.files(__package__) / "words.txt").open(encoding="utf-8") as file:
        groups = groupby(map(str.strip, file), key=lambda word: word[:_KEY_LETTERS])
        return {start: f" {' '.join(words)} " for start, words in groups}
