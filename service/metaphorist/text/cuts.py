"""Where a long text can be cut, so that its stretches are segmented apart."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from metaphorist.text.segmenter import MARGIN, MAX_SENTENCE_TOKENS, segment
from metaphorist.tokens import Sentence

_PROBES = (350, 700, 2000)  # characters that are read in search of a cut, until one is found
_LAST_STRETCHES = 12


class Stretch(NamedTuple):
    """Whole sentences at `text[start:end]`, with margins. `text` is at `offset` in the document.

    `segment(text, start=start, end=end)` gives those sentences as the whole document has them.
    """

    text: str
    offset: int
    start: int
    end: int


def cuts(text: str, *, size: int, line_per_sentence: bool = False) -> Iterator[int]:
    """The starts of sentences, a little over `size` characters apart and as far from the start.

    Finding one takes time, so they are twice as far apart until the text's end is near. There,
    short stretches let all threads finish together.
    """
    read = partial(segment, text, line_per_sentence=line_per_sentence)
    cut: int | None = 0
    while cut is not None and (left := len(text) - cut) > size:
        step = size if left < _LAST_STRETCHES * size else 2 * size
        target = cut + step
        probes = (read(start=target, end=min(len(text), target + n)) for n in _PROBES)
        sure = next(filter(None, map(partial(_sure_start, text), probes)), None)
        starts = (sentence.starts[0] for sentence in read(start=cut, block=step + _PROBES[0]))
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
