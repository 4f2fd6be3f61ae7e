"""Where a long text can be cut, so that its stretches are segmented apart."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from metaphorist.text.segmenter import MARGIN, segment


class Stretch(NamedTuple):
    """Whole sentences at `text[start:end]`, with margins. `text` is at `offset` in the document.

    `segment(text, start=start, end=end)` gives those sentences as the whole document has them.
    """

    text: str
    offset: int
    start: int
    end: int


def cuts(text: str, *, size: int, line_per_sentence: bool = False) -> Iterator[int]:
    """The starts of sentences at least `size` characters apart, and as far from the first."""
    last = 0
    for sentence in segment(text, line_per_sentence=line_per_sentence):
        if sentence.starts[0] >= last + size:
            yield (last := sentence.starts[0])


def stretches(text: str, *, size: int, line_per_sentence: bool = False) -> Iterator[Stretch]:
    """Cover the text with one stretch or more."""
    inner = cuts(text, size=size, line_per_sentence=line_per_sentence) if len(text) > size else ()
    for start, end in pairwise(chain([0], inner, [len(text)])):
        offset = max(0, start - MARGIN)
        yield Stretch(text[offset : end + MARGIN], offset, start - offset, end - offset)
