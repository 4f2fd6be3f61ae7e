"""MrBERT's marker sequences: each verb with [verb], [subj] and [obj] pairs of markers.

`inline` is the paper's layout: a copy of the sentence per verb, with the markers in place.
`packed` has one copy, followed by every verb's markers. A packed marker starts from the state of
the piece that it marks, and attends to the sentence and to its own verb's markers; the sentence
does not attend to it (levitated markers: Zhong and Chen 2021). `none` is a plain tagger.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.pieces import Pieces
from metaphorist.text.windows import split_windows
from metaphorist.tokens import Parse

Layout = Literal["packed", "inline", "none"]
Component = Literal["average", "start"]

MARKER_COUNT = 6  # [verb] [/verb] [subj] [/subj] [obj] [/obj]
MAX_ROW_SIZE = 256  # pieces and markers
SPANS_PER_VERB = 5  # the verb, its subject, its object, the sentence, the verb's own pieces

_MAX_WINDOW_PIECES = 190
_SENTENCE_SPAN = (0, 1)

_Roles = tuple[int, int | None, int | None]  # verb, subject, object: indices in the window


class MarkerSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    layout: Layout
    component: Component
    start_id: int
    end_id: int
    unknown_id: int
    first_marker_id: int  # inline markers are pieces, numbered after the vocabulary


class Row(NamedTuple):
    """One sequence for the encoder. A position counts its pieces, then its packed markers.

    The row answers for the sentence's `tokens`, whose first pieces are at `token_positions`, and
    for `verbs`. `markers` is flat: kind, anchor position and group (from 1) of each marker.
    `spans` is flat: start and end position of each of a verb's spans, empty if it has none.
    """

    pieces: list[int]
    tokens: range
    token_positions: list[int]
    markers: list[int]
    verbs: list[int]
    spans: list[int]

    @property
    def size(self) -> int:
        return len(self.pieces) + len(self.markers) // 3


class MarkerBuilder:
    def __init__(self, tokenizer: Tokenizer, settings: MarkerSettings) -> None:
        self.settings = settings
        self.pieces = Pieces(tokenizer, unknown_id=settings.unknown_id)

    def rows(self, forms: Sequence[str], parse: Parse) -> Iterator[Row]:
        """A sentence's rows. They depend on nothing else, and cover every token and verb."""
        pieces = list(map(self.pieces.__getitem__, forms))
        layout = self.settings.layout
        windows = split_windows(list(map(len, pieces)), max_size=_MAX_WINDOW_PIECES)
        for start, end, keep_start, keep_end in windows:
            kept = range(keep_start, keep_end)
            verbs = [
                (
                    verb - start,
                    _within(parse.subjects[verb], start, end),
                    _within(parse.objects[verb], start, end),
                )
                for verb in (kept if layout != "none" else ())
                if parse.pos[verb] == "VERB"
            ]
            if layout == "inline" and verbs:
                yield from (self._inline(pieces[start:end], roles, kept, start) for roles in verbs)
            else:
                yield from self._packed(pieces[start:end], verbs, kept, start)

    def _packed(
        self, pieces: list[tuple[int, ...]], verbs: list[_Roles], kept: range, offset: int
    ) -> Iterator[Row]:
        ids = [self.settings.start_id, *chain.from_iterable(pieces), self.settings.end_id]
        edges = list(accumulate(map(len, pieces), initial=1))
        positions = edges[kept.start - offset : kept.stop - offset]
        span_size = 2 if self.settings.component == "average" else 1
        row, size = Row(ids, kept, positions, [], [], []), len(ids)
        for roles in verbs:
            if size + MARKER_COUNT > MAX_ROW_SIZE:
                yield row
                row, size = Row(ids, kept, positions, [], [], []), len(ids)
            verb = roles[0]
            row.verbs.append(verb + offset)
            group = len(row.verbs)
            for role, token in enumerate(roles):
                if token is None:
                    row.spans.extend((0, 0))
                    continue
                first, last = edges[token], edges[token + 1] - 1
                row.markers.extend((2 * role, first, group, 2 * role + 1, last, group))
                row.spans.extend((size, size + span_size))
                size += 2
            row.spans.extend((*_SENTENCE_SPAN, edges[verb], edges[verb + 1]))
        yield row

    def _inline(
        self, pieces: list[tuple[int, ...]], roles: _Roles, kept: range, offset: int
    ) -> Row:
        ids = [self.settings.start_id]
        firsts = []
        for token, own in enumerate(pieces):
            if token in roles:
                marker = self.settings.first_marker_id + 2 * roles.index(token)
                firsts.append(len(ids) + 1)
                ids.extend((marker, *own, marker + 1))
            else:
                firsts.append(len(ids))
                ids.extend(own)
        ids.append(self.settings.end_id)
        spans: list[int] = []
        for marked in roles:
            if marked is None:
                spans.extend((0, 0))
            elif self.settings.component == "start":
                spans.extend((firsts[marked] - 1, firsts[marked]))
            else:
                spans.extend((firsts[marked], firsts[marked] + len(pieces[marked])))
        verb = roles[0]
        spans.extend((*_SENTENCE_SPAN, firsts[verb], firsts[verb] + len(pieces[verb])))
        positions = firsts[kept.start - offset : kept.stop - offset]
        return Row(ids, kept, positions, [], [verb + offset], spans)


def _within(token: int | None, start: int, end: int) -> int | None:
    return token - start if token is not None and start <= token < end else None
