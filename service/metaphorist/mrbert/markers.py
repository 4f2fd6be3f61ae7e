"""MrBERT's marker sequences: each verb with [verb], [subj] and [obj] pairs of markers.

`inline` is the paper's layout: a copy of the sentence per verb, with the markers in place.
`packed` has one copy, followed by every verb's markers. A packed marker starts from the state of
the piece that it marks, and attends to the sentence and to its own verb's markers; the sentence
does not attend to it (levitated markers: Zhong and Chen 2021). The closing ones may be left
out. `none` is a plain tagger.
"""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.pieces import Pieces
from metaphorist.mrbert.rows import SPANS_PER_VERB, Rows
from metaphorist.runtime.ragged import Ragged, ranges
from metaphorist.text.windows import cover
from metaphorist.tokens import NO_TOKEN, TAG_IDS, Batch, Indices, Mask

Layout = Literal["packed", "inline", "none"]
Component = Literal["average", "start"]

MARKER_COUNT = 6  # [verb] [/verb] [subj] [/subj] [obj] [/obj]
MAX_ROW_SIZE = 256  # pieces and markers

_MAX_WINDOW_PIECES = 190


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
        roles, verb_windows = self._roles(batch, windows)
        has_role = roles != NO_TOKEN
        row_windows, verb_rows = self._place_verbs(edges, windows, verb_windows, has_role)

        starts, ends, keep_starts, keep_ends = windows[:, row_windows]
        origins = edges[starts] - 1  # of a row's positions, among the batch's pieces
        lengths = edges[ends] + 1 - origins
        pieces = Ragged.of(ids.take(ranges(origins, lengths), mode="clip"), lengths)
        pieces.values[pieces.starts] = self.settings.start_id
        pieces.values[pieces.starts + lengths - 1] = self.settings.end_id

        counts = keep_ends - keep_starts
        tokens = np.zeros((counts.sum(), 3), np.int64)
        tokens[:, 0] = ranges(keep_starts, counts)
        tokens[:, 1] = edges[tokens[:, 0]] - origins.repeat(counts)
        if len(row_windows) > windows.shape[1]:
            tokens[:, 2] = (np.diff(row_windows, prepend=-1) == 0).repeat(counts)

        # (verbs, 3): where each role's word is in its row, and how many pieces it has
        firsts = edges[roles]
        sizes = (edges[roles + 1] - firsts) * has_role
        firsts = (firsts - origins[verb_rows, None]) * has_role
        verbs = np.zeros((len(roles), 1 + 2 * SPANS_PER_VERB), np.int64)
        verbs[:, 0], verbs[:, 1:7:2], verbs[:, 2:7:2] = roles[:, 0], firsts, sizes
        verbs[:, 8], verbs[:, 9:] = 1, verbs[:, 1:3]
        marked = Ragged.of(verbs, np.bincount(verb_rows, minlength=len(lengths)))

        verb, role = has_role.nonzero()
        markers = np.empty((len(verb), 2, 3), np.int64)  # an opening and a closing one
        markers[..., 0] = 2 * role[:, None] + (0, 1)
        markers[:, 0, 1], markers[:, 1, 1] = firsts[has_role], (firsts + sizes - 1)[has_role]
        markers[..., 2] = (verb + 1 - marked.starts[verb_rows[verb]])[:, None]
        marker_counts = self._markers_per_role * np.bincount(
            verb_rows[verb], minlength=len(lengths)
        )
        rows = Rows(
            pieces,
            Ragged.of(tokens, counts),
            Ragged.of(markers[:, : self._markers_per_role].reshape(-1, 3), marker_counts),
            marked,
        )
        if self.settings.layout == "inline":
            return self._insert_markers(rows, has_role)
        self._span_markers(rows, has_role, verb_rows[verb])
        return rows

    def _roles(self, batch: Batch, windows: Indices) -> tuple[Indices, Indices]:
        """(verbs, 3): each verb with its subject and object, if its window has them; its window."""
        (verbs,) = ((batch.tags == TAG_IDS["VERB"]) & (self.settings.layout != "none")).nonzero()
        own = windows[2].searchsorted(verbs, "right") - 1
        given = batch.arguments[:, verbs]
        arguments = given + batch.edges[batch.edges.searchsorted(verbs, "right") - 1]
        is_seen = (given >= 0) & (arguments >= windows[0, own]) & (arguments < windows[1, own])
        return np.array((verbs, *np.where(is_seen, arguments, NO_TOKEN))).T, own

    def _place_verbs(
        self, edges: Indices, windows: Indices, verb_windows: Indices, has_role: Mask
    ) -> tuple[Indices, Indices]:
        """Each row's window, and each verb's row. A window is repeated until its verbs fit."""
        count = windows.shape[1]
        needs = self._markers_per_role * has_role.sum(1)
        rooms = MAX_ROW_SIZE - MARKER_COUNT - 2 - (edges[windows[1]] - edges[windows[0]])
        is_inline = self.settings.layout == "inline"
        if not is_inline and (np.bincount(verb_windows, needs, count) <= rooms).all():
            return np.arange(count), verb_windows
        repeats = np.zeros(len(needs), np.int64)  # 1 for a verb that begins a further row
        current, room = -1, 0
        for verb, (window, need) in enumerate(zip(verb_windows, needs, strict=True)):
            if window != current or room < 0 or is_inline:
                repeats[verb] = window == current
                current, room = window, rooms[window]
            room -= need
        copies = 1 + np.bincount(verb_windows[repeats == 1], minlength=count)
        return np.arange(count).repeat(copies), verb_windows + repeats.cumsum()

    def _span_markers(self, rows: Rows, has_role: Mask, pair_rows: Indices) -> None:
        """Packed, a role's span is its markers."""
        behind_pieces = rows.pieces.lengths - rows.markers.starts
        verbs, count = rows.verbs.values, self._markers_per_role
        verbs[:, 1:7:2][has_role] = count * np.arange(len(pair_rows)) + behind_pieces[pair_rows]
        verbs[:, 2:7:2] = has_role * (count if self.settings.component == "average" else 1)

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
