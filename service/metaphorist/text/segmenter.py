"""From a document to its sentences, lazily and in linear time."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from metaphorist.text import lines
from metaphorist.text.cache import FormCache
from metaphorist.text.forms import normalise
from metaphorist.text.repairs import PARAGRAPH_BREAK, Repaired, repair
from metaphorist.text.stops import end_after_stop
from metaphorist.text.tokenizer import tokenize
from metaphorist.tokens import Sentence

MAX_SENTENCE_TOKENS = 2000  # a longer run without a full stop goes on in a new sentence
MARGIN = 1500  # characters: no rule looks further from the place that it decides

_BLOCK = 16_000  # characters that are read at once
_LOOKAHEAD = 100  # characters past a block that its last tokens depend on

_BREAKS = "\n\r\x0b\x0c\x85\u2028\u2029"
_BREAK = re.compile(f"[{_BREAKS}]")
# It passes over most breaks in wrapped prose, which saves deciding them one by one.
_STOP_OR_BREAK = re.compile(
    rf"[.!?…。！？{_BREAKS}](?!(?:(?<=\n)|(?<=\r)\n){lines.RUNS_ON.pattern})"
)
_ITEM_NUMBER = re.compile(r"\d+(?:\.\d+)*|[a-h]|[ivx]+|[IVX]{2,}")
_FORMS = FormCache(normalise, max_forms=10_000)


def segment(
    text: str,
    *,
    line_per_sentence: bool = False,
    start: int = 0,
    end: int | None = None,
    offset: int = 0,
    block: int = _BLOCK,
) -> Iterator[Sentence]:
    """Split raw text, by the rules in docs/text.md, reading `block` characters at a time.

    If sentences of the whole text begin at `start` and `end`, these are exactly those between.
    Their offsets point into a document that has `text` at `offset`.
    """
    end = len(text) if end is None else end
    size = block
    while end - start > size:
        if sentences := _read(text, start, start + size, offset, line_per_sentence):
            start = sentences.pop().starts[0] - offset  # the last may go on, so it is read again
        yield from sentences
        size = block if sentences else 2 * size
    yield from _read(text, start, end, offset, line_per_sentence)


def from_tokens(sentences: Iterable[Sequence[str]]) -> Iterator[Sentence]:
    """Keep ready-made tokens exactly. Offsets point into `join_tokens(sentences)`."""
    offset = 0
    for tokens in sentences:
        *starts, offset = accumulate((len(token) + 1 for token in tokens), initial=offset)
        ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
        yield Sentence(list(tokens), _forms(tokens), starts, ends)


def join_tokens(sentences: Iterable[Sequence[str]]) -> str:
    return " ".join(token for tokens in sentences for token in tokens)


def _forms(tokens: Sequence[str]) -> list[str]:
    return [token if token.isalpha() and token.isascii() else _FORMS[token] for token in tokens]


def _read(text: str, start: int, end: int, offset: int, line_per_sentence: bool) -> list[Sentence]:
    """The sentences of the tokens that begin from `start` to `end`. The last may be unfinished."""
    copy = repair(text, max(0, start - MARGIN), end + MARGIN, breaks=not line_per_sentence)
    first = copy.offset(start) if start else 0
    last = copy.offset(end) if end < len(text) else len(copy.text)
    shift = 0 if copy.edits else copy.shifts[0] + offset
    tokens, starts, ends = tokenize(
        copy.text, first, last + _LOOKAHEAD, rejoin=not line_per_sentence, shift=shift
    )
    count = bisect_right(starts, last + shift - 1)
    if not count:
        return []
    places = starts, ends, shift
    if copy.edits:
        starts, ends = copy.starts(starts), copy.ends(ends)
        tokens = [text[a:b] for a, b in zip(starts, ends, strict=True)]
        if offset:
            starts, ends = [at + offset for at in starts], [at + offset for at in ends]
    forms = _forms(tokens)

    sentences = []
    begin = 0
    for mark, edge in [*_edges(copy, forms, *places, count, line_per_sentence), (count, count)]:
        while edge - begin > MAX_SENTENCE_TOKENS:
            cut = slice(begin, begin := begin + MAX_SENTENCE_TOKENS)
            sentences.append(Sentence(tokens[cut], forms[cut], starts[cut], ends[cut]))
        if mark > begin + 1 or not _ends_nothing(forms, begin, mark, edge):
            cut = slice(begin, begin := edge)
            sentences.append(Sentence(tokens[cut], forms[cut], starts[cut], ends[cut]))
    return sentences


def _ends_nothing(forms: list[str], begin: int, mark: int, edge: int) -> bool:
    """A stop that its sentence begins with, or that follows only an item's number."""
    if mark == begin + 1 == edge - 1:
        return forms[mark] == "." and _ITEM_NUMBER.fullmatch(forms[begin]) is not None
    return mark <= begin


def _edges(
    copy: Repaired,
    forms: list[str],
    starts: list[int],
    ends: list[int],
    shift: int,
    count: int,
    line_per_sentence: bool,
) -> Iterator[tuple[int, int]]:
    """The index of each stop that ends a sentence, and of the token that begins the next.

    At a line break, the two are the same. `starts` and `ends` are the copy's, plus `shift`.
    """
    text = copy.text
    search = (_BREAK if line_per_sentence else _STOP_OR_BREAK).search
    position, limit = starts[0] - shift, starts[count - 1] - shift
    decided = None  # the token that comes straight after the last sentence's stop
    while found := search(text, position, limit):
        place = found.start() + shift
        index = bisect_right(ends, place)
        if starts[index] <= place:
            position = ends[index] - shift
            if (edge := end_after_stop(forms, starts, ends, index)) and edge < count:
                decided = index + 1
                yield index, edge
        else:
            before, position = ends[index - 1] - shift, starts[index] - shift
            gap = text[before:position]
            if (
                line_per_sentence
                or (gap != "\n" and _is_blank_line(gap))
                or (index != decided and _ends_line(copy, before, position))
            ):
                yield index, index


def _is_blank_line(gap: str) -> bool:
    return PARAGRAPH_BREAK in gap or len(f"{gap}.".splitlines()) > 2


def _ends_line(copy: Repaired, start: int, end: int) -> bool:
    """Whether a sentence ends at the single line break in `copy.text[start:end]`."""
    if lines.RUNS_ON.match(copy.text, end):
        return False
    # The reach is in the text as sent, so that a margin of it always holds the same lines.
    [place] = copy.starts([end])
    first, last = copy.offset(place - lines.REACH), copy.offset(place + lines.REACH)
    return lines.ends_sentence(copy.text[first:start], copy.text[end:last])
