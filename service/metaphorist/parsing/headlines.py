"""Headlines, in Title Case or capitals, respelt as ordinary sentences for the parser to read."""

from itertools import pairwise

from metaphorist.parsing.vocabulary import Vocabulary
from metaphorist.text.words import is_word

# What Title Case may leave in lower case.
_MINOR = frozenset(
    "a an the and or but nor yet so if of to for from with in on at by as is be it vs vs. v v. "  # noqa: SIM905
    "into onto upon over amid up off out per via than 's n't not 're 'll 've 'm 'd".split()
)
# Common words that are part of the name which follows them: "New York", "North Korea".
_NAME_STARTS = frozenset(
    "new united north south east west great king queen".split()  # noqa: SIM905
)
# Names that the news is full of, and that end in a common word.
_NAME_PAIRS = frozenset(
    tuple(name.split())
    for name in (
        *("white house", "supreme court", "wall street", "downing street", "capitol hill"),
        *("united states", "united kingdom", "united nations", "european union", "middle east"),
        *("federal reserve", "world bank", "world cup", "red cross", "security council"),
        *("state department", "justice department", "silicon valley", "york times"),
    )
)


def is_headline(forms: list[str]) -> bool:
    capitals = 0
    for form in forms:
        if form.islower():
            if form[0].isalpha() and form not in _MINOR:
                return False
        elif form[:1].isupper():
            capitals += 1
    return capitals > 1


class SentenceCase:
    """Gives each word its usual letter case, so names keep their capitals."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._common = vocabulary.common
        self._names = vocabulary.names

    def __call__(self, forms: list[str]) -> list[str]:
        is_shouted = not any(len(form) > 1 and form.istitle() for form in forms)
        words = [self._usual(form, is_shouted) for form in forms]
        for index, (word, following) in enumerate(pairwise([*words, ""])):
            if (word.lower(), following.lower()) in _NAME_PAIRS:
                words[index : index + 2] = word.capitalize(), following.capitalize()
            elif word.islower() and (index == 0 or (word in _NAME_STARTS and following.istitle())):
                words[index] = word.capitalize()
        return words

    def _usual(self, form: str, is_shouted: bool) -> str:
        word = form.lower()
        if len(form) > 1 and form.isupper() and not is_shouted:  # "WHO", "US"
            return form
        if word in self._names:
            return self._names[word]
        if word in self._common or all(map(is_word, word.split("-"))):
            return word
        return form.capitalize() if is_shouted else form
