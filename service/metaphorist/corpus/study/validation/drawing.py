"""A simple random sample of a folder's words, in random order. No score has a say in it."""

import heapq
import random
from collections.abc import Sequence
from typing import NamedTuple

from metaphorist.corpus.study.validation.results import Results, is_word
from metaphorist.fields import TokenReply
from metaphorist.labels.sample_sheet import CLOSING, OPENING
from metaphorist.text.hyphens import rejoin

_CONTEXT_TOKENS = 100  # on either side of the word


class Drawn(NamedTuple):
    """Ordered by `lot`, from 0 to 1. The highest lots are the sample."""

    lot: float
    document: int
    start: int
    id: str
    place: int  # of the word in `tokens`
    tokens: list[TokenReply]
    previous: list[TokenReply]

    @property
    def word(self) -> str:
        return _spelt(self.tokens[self.place])

    @property
    def sentence(self) -> str:
        first = max(0, self.place - _CONTEXT_TOKENS)
        end = self.place + _CONTEXT_TOKENS + 1
        text = _joined(self.tokens[first:end], marked=self.place - first)
        return ("… " if first else "") + text + (" …" if end < len(self.tokens) else "")

    @property
    def previous_sentence(self) -> str:
        is_cut = len(self.previous) > _CONTEXT_TOKENS
        return ("… " if is_cut else "") + _joined(self.previous[-_CONTEXT_TOKENS:])


def draw(results: Results, *, size: int, seed: int, content_only: bool) -> list[Drawn]:
    """With one seed, a larger sample begins with the smaller one."""
    chance = random.Random(seed).random
    kept: list[Drawn] = []  # a heap
    lowest = -1.0
    for number, name, sentences in results.documents():
        previous: list[TokenReply] = []
        for sentence in sentences:
            tokens = sentence["tokens"]
            for place, token in enumerate(tokens):
                if (lot := chance()) > lowest and is_word(token, content_only=content_only):
                    drawn = Drawn(lot, number, token["start"], name, place, tokens, previous)
                    (heapq.heappush if len(kept) < size else heapq.heappushpop)(kept, drawn)
                    lowest = kept[0].lot if len(kept) == size else lowest
            previous = tokens
    return sorted(kept, reverse=True)


def _joined(tokens: Sequence[TokenReply], *, marked: int | None = None) -> str:
    """The text's own double brackets are parted, so that only one word is marked."""
    parts = ["", ""]  # before the marked word, and from it on
    for place, token in enumerate(tokens):
        gap = " " if place and token["start"] > tokens[place - 1]["end"] else ""
        if place == marked:
            parts[0] += gap
        else:
            parts[marked is not None and place > marked] += gap + _spelt(token)
    before, after = (part.replace("[[", "[ [").replace("[[", "[ [") for part in parts)
    if marked is None:
        return before
    return f"{before}{OPENING}{_spelt(tokens[marked])}{CLOSING}{after}"


def _spelt(token: TokenReply) -> str:
    return " ".join(rejoin(token["text"]).split())
