"""MrBERT's marker sequences: each verb with [verb], [subj] and [obj] pairs of markers.

`inline` is the paper's layout: a copy of the sentence per verb, with the markers in place.
`packed` has one copy, followed by every verb's markers. A packed marker starts from the state of
the piece that it marks, and attends to the sentence and to its own verb's markers; the sentence
does not attend to it (levitated markers: Zhong and Chen 2021). The closing ones may be left
out. `none` is a plain tagger.
"""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.pieces import Pieces
from metaphorist.mrbert.rows import SPANS_PER_VERB, Rows
from metaphorist.runtime.ragged import Ragged
from metaphorist.text.windows import cover
from metaphorist.tokens import NO_TOKEN, TAG_IDS, Batch, Indices, Mask

Layout = Literal["packed", "inline", "none"]
Component = Literal["average", "start"]

MARKER_COUNT = 6  # [verb] [/verb] [subj] [/subj] [obj] [/obj]
MAX_ROW_SIZE = 256  # pieces and markers

_MAX_WINDOW_PIECES = 190
_MAX_CONTENT = MAX_ROW_SIZE - MARKER_COUNT - 2  # the last verb's markers may go beyond it


class MarkerSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    layout: Layout
    component: Component
    start_id: int
    end_id: int
    unknown_id: int
    first_marker_id: int  # inline markers are pieces, numbered after the vocabulary
    closing_markers: bool = True  # without them, packed markers cost half as much
    tight_punctuation: bool = False


class _Verbs(NamedTuple):
    roles: Indices  # (verbs, 3): the tokens of each verb, its subject and its object
    has_role: Mask  # (verbs, 3): those that there are, in the verb's window
    rows: Indices  # (verbs,)


class MarkerBuilder:
    def __init__(self, tokenizer: Tokenizer, settings: MarkerSettings) -> None:
        self.settings = settings
        self.pieces = Pieces(
            tokenizer, unknown_id=settings.unknown_id, tight=settings.tight_punctuation
        )
        self._markers_per_role = 2 if settings.closing_markers else 1

    def rows(self, batch: Batch) -> Rows:
        """A sentence's rows depend on no other sentence, and cover every token and verb."""
        ids, edges = self.pieces(batch.forms)
        windows = cover(batch.edges, max_size=_MAX_WINDOW_PIECES, size_edges=edges)
        verbs, is_repeat = self._verbs(batch, windows), None
        starts, ends = edges[windows[:2]]
        rooms = (starts - ends + _MAX_CONTENT) // self._markers_per_role  # in roles
        is_inline = self.settings.layout == "inline"
        needs = np.bincount(verbs.rows[verbs.has_role.nonzero()[0]], minlength=len(rooms))
        if is_inline or True in (needs > rooms):
            copies, verb_rows = self._repeat_windows(rooms, verbs.rows, verbs.has_role.sum(1))
            windows, starts, ends = windows[:, copies], starts[copies], ends[copies]
            verbs, is_repeat = verbs._replace(rows=verb_rows), np.diff(copies, prepend=-1) == 0

        origins = starts - 1  # of a row's positions, among the batch's pieces
        places, firsts, lengths = Ragged.ranges(origins, ends + 1 - origins)
        pieces = Ragged(ids.take(places, mode="clip"), firsts, lengths)
        pieces.values[firsts] = self.settings.start_id
        pieces.values[firsts + lengths - 1] = self.settings.end_id

        kept, firsts, lengths = Ragged.ranges(windows[2], windows[3] - windows[2])
        tokens = np.zeros((len(kept), 3), np.int64)
        tokens[:, 0], tokens[:, 1] = kept, edges[kept] - origins.repeat(lengths)
        if is_repeat is not None:
            tokens[:, 2] = is_repeat.repeat(lengths)

        rows = Rows(pieces, Ragged(tokens, firsts, lengths), *self._mark(verbs, edges, origins))
        if is_inline:
            return self._insert_markers(rows, verbs.has_role)
        self._span_markers(rows, verbs.has_role)
        return rows

    def _verbs(self, batch: Batch, windows: Indices) -> _Verbs:
        """With a row for each window."""
        wanted = NO_TOKEN if self.settings.layout == "none" else TAG_IDS["VERB"]
        (verbs,) = (batch.tags == wanted).nonzero()
        own = windows[3].searchsorted(verbs, "right")
        firsts = batch.edges[batch.edges[1:].searchsorted(verbs, "right")]
        roles = np.array((verbs, *batch.arguments.take(verbs, 1) + firsts))
        starts, ends = windows[:2].take(own, 1)
        return _Verbs(roles.T, ((roles >= starts) & (roles < ends)).T, own)

    def _mark(self, verbs: _Verbs, edges: Indices, origins: Indices) -> tuple[Ragged, Ragged]:
        """The `markers` and `verbs` of `Rows`. So far, a role's span is its word's pieces."""
        verb, role = verbs.has_role.nonzero()
        words, rows = verbs.roles[verb, role], verbs.rows[verb]
        firsts, ends = edges[words], edges[1:][words]
        sizes = ends - firsts
        firsts -= origins[rows]
        spans = np.zeros((len(verbs.rows), 1 + 2 * SPANS_PER_VERB), np.int64)
        spans[:, 1:7:2][verbs.has_role], spans[:, 2:7:2][verbs.has_role] = firsts, sizes
        spans[:, 0], spans[:, 8], spans[:, 9:] = verbs.roles[:, 0], 1, spans[:, 1:3]
        marked = Ragged.of(spans, np.bincount(verbs.rows, minlength=len(origins)))

        markers = np.array((role + role, firsts, verb + 1 - marked.starts[rows])).T
        counts = np.bincount(rows, minlength=len(origins))
        if self.settings.closing_markers:
            markers, counts = markers.repeat(2, 0), 2 * counts
            markers[1::2, 0] += 1
            markers[1::2, 1] += sizes - 1
        return Ragged.of(markers, counts), marked

    def _repeat_windows(
        self, rooms: Indices, verb_windows: Indices, needs: Indices
    ) -> tuple[Indices, Indices]:
        """Each row's window, and each verb's row. A window is repeated until its verbs fit."""
        count, is_inline = len(rooms), self.settings.layout == "inline"
        repeats = np.zeros(len(needs), np.int64)  # 1 for a verb that begins a further row
        current, room = -1, 0
        for verb, (window, need) in enumerate(zip(verb_windows, needs, strict=True)):
            if window != current or room < 0 or is_inline:
                repeats[verb] = window == current
                current, room = window, rooms[window]
            room -= need
        copies = 1 + np.bincount(verb_windows[repeats == 1], minlength=count)
        return np.arange(count).repeat(copies), verb_windows + repeats.cumsum()

    def _span_markers(self, rows: Rows, has_role: Mask) -> None:
        """Packed, a role's span is its markers, which follow its row's pieces."""
        places = Ragged.ranges(rows.pieces.lengths, rows.markers.lengths).values
        verbs, count = rows.verbs.values, self._markers_per_role
        verbs[:, 1:7:2][has_role] = places[::count]
        verbs[:, 2:7:2][has_role] = count if self.settings.component == "average" else 1

    def _insert_markers(self, rows: Rows, has_role: Mask) -> Rows:
        """Inline, markers are pieces, and move what follows them."""
        pieces, tokens, markers, verbs = rows
        kinds, anchors, _ = markers.values.T
        places = anchors + kinds % 2 + pieces.starts.repeat(markers.lengths)
        order = np.lexsort((1 - kinds % 2, places))  # one word closes before the next opens
        places = places[order]
        ids = np.insert(pieces.values, places, self.settings.first_marker_id + kinds[order])

        def moved(positions: Indices, counts: Indices) -> Indices:
            before = places.searchsorted(positions + pieces.starts.repeat(counts), "right")
            return np.asarray(positions + before - markers.starts.repeat(counts))

        tokens.values[:, 1] = moved(tokens.values[:, 1], tokens.lengths)
        for column in (1, 3, 5, 9):
            verbs.values[:, column] = moved(verbs.values[:, column], verbs.lengths)
        if self.settings.component == "start":
            verbs.values[:, 1:7:2] -= has_role
            verbs.values[:, 2:7:2] = has_role
        no_markers = Ragged.of(markers.values[:0], np.zeros_like(markers.lengths))
        return Rows(Ragged.of(ids, rows.sizes), tokens, no_markers, verbs)
