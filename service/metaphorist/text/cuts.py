"""Where a long text can be cut, so that its stretches are segmented apart."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from metaphorist.text.segmenter import MARGIN, MAX_SENTENCE_TOKENS, segment
from metaphorist.tokens import Sentence

_PROBE = 350  # characters that are read at a time in search of a cut
_MAX_PROBE = 2000


class Stretch(NamedTuple):
    """Whole sentences at `text[start:end]`, with margins. `text` is at `offset` in the document.

    `segment(text, start=start, end=end)` gives those sentences as the whole document has them.
    """

    text: str
    offset: int
    start: int
    end: int


def cuts(text: str, *, size: int, line_per_sentence: bool = False) -> Iterator[int]:
    """The starts of sentences, a little over `size` characters apart and as far from the start."""
    read = partial(segment, text, line_per_sentence=line_per_sentence, block=_PROBE)
    cut: int | None = 0
    while cut is not None and (target := cut + size) < len(text):
        sure = _sure_start(text, read(start=target, end=min(len(text), target + _MAX_PROBE)))
        starts = (sentence.starts[0] for sentence in read(start=cut, block=size + _PROBE))
        if cut := sure or next((start for start in starts if start >= target), None):
            yield cut


def stretches(text: str, *, size: int, line_per_sentence: bool = False) -> Iterator[Stretch]:
    """Cover the text with one stretch or more."""
    inner = cuts(text, size=size, line_per_sentence=line_per_sentence) if len(text) > size else ()
    for start, end in pairwise(chain([0], inner, [len(text)])):
        offset = max(0, start - MARGIN)
        yield Stretch(text[offset : end + MARGIN], offset, start - offset, end - offset)


def _sure_start(text: str, sentences: Iterable[Sentence]) -> int | None:
    """A sentence's start that holds for the whole text, from a reading that began just anywhere.

    Its tokens are right from the first plain space on. Beyond the text nearby, a sentence's end
    depends only on whether it comes within two tokens of its start, or at the limit on length.
    So it holds for a sentence that is well clear of both, behind another that a rule ended.
    """
    in_step = False
    for sentence, following in pairwise(sentences):
        if len(sentence.tokens) > MAX_SENTENCE_TOKENS - 100:
            break
        if in_step and len(sentence.tokens) > 4:
            return following.starts[0]
        gaps = zip(sentence.ends, [*sentence.starts[1:], following.starts[0]], strict=True)
        in_step = in_step or any(text[start:end] == " " for start, end in gaps)
    return None
