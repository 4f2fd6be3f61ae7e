"""From a document to its sentences, lazily and in linear time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from metaphorist.text.forms import normalise
from metaphorist.text.tokenizer import TITLES, tokenize
from metaphorist.tokens import Sentence

MAX_SENTENCE_TOKENS = 2000  # a longer run without a full stop goes on in a new sentence
MARGIN = 1500  # characters: no rule looks further from the place that it decides

_LINE_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2028\u2029]")
_STOPS = frozenset({".", "!", "?", "。", "...", "..", "...."})
_CLOSERS = frozenset("\"')]}*_")
_CONTINUATIONS = _STOPS | frozenset(",;:")
# After an abbreviation's full stop, these begin a new sentence, and other capitals a name.
_OPENERS = frozenset(
    "A After All An And As At But For He Her His However I If In It Its My Now On Our She So "  # noqa: SIM905
    "That The Their Then There These They This Those We What When While Yet You".split()
)


def segment(
    text: str, *, line_per_sentence: bool = False, start: int = 0, end: int | None = None
) -> Iterator[Sentence]:
    """Split raw text. A blank line always ends a sentence, and a single line break is a space."""
    breaks_needed = 1 if line_per_sentence else 2
    tokens: list[str] = []
    forms: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    stop = None  # the index of a full stop that only closing marks have followed
    first, last = start, len(text) if end is None else end
    for start, end, token, form in tokenize(text, first):
        if start >= last:
            break
        if tokens:
            gap = text[ends[-1] : start]
            if (
                (gap != " " and gap and _count_breaks(gap) >= breaks_needed)
                or (stop is not None and _ends_sentence(forms, stop, form, spaced=bool(gap)))
                or len(tokens) == MAX_SENTENCE_TOKENS
            ):
                yield Sentence(tokens, forms, starts, ends)
                tokens, forms, starts, ends = [], [], [], []
                stop = None
        if form.isalpha():
            stop = None
        elif (form in _STOPS or form[-1:] == ".") and not line_per_sentence:
            stop = len(tokens)
        elif form not in _CLOSERS:
            stop = None
        tokens.append(token)
        forms.append(form)
        starts.append(start)
        ends.append(end)
    if tokens:
        yield Sentence(tokens, forms, starts, ends)


def from_tokens(sentences: Iterable[Sequence[str]]) -> Iterator[Sentence]:
    """Keep ready-made tokens exactly. Offsets point into `join_tokens(sentences)`."""
    offset = 0
    for tokens in sentences:
        *starts, offset = accumulate((len(token) + 1 for token in tokens), initial=offset)
        ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
        yield Sentence(list(tokens), [normalise(token) for token in tokens], starts, ends)


def join_tokens(sentences: Iterable[Sequence[str]]) -> str:
    return " ".join(token for tokens in sentences for token in tokens)


def _count_breaks(gap: str) -> int:
    return len(_LINE_BREAK.findall(gap)) + gap.count("\u2029")  # a paragraph separator counts twice


def _ends_sentence(forms: list[str], stop: int, following: str, *, spaced: bool) -> bool:
    mark = forms[stop]
    if following in _CONTINUATIONS:
        return False
    if not spaced:  # "It fell.Then it rose", but not "ASP.NET"
        return mark in _STOPS and following.istitle() and forms[stop - 1].islower()
    if mark not in _STOPS:
        return following in _OPENERS and mark[:-1].lower() not in TITLES
    if stop == 0 or (stop == 1 and mark == "." and forms[0].isdigit()):  # a list's number
        return False
    is_soft = mark.startswith("..") or forms[stop - 1] == "." or stop < len(forms) - 1
    return not (is_soft and following[:1].islower())  # '"Why?" she asked', "well... maybe"
