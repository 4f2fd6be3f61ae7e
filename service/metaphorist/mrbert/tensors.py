"""A batch of MrBERT's rows as arrays, for torch and ONNX Runtime alike.

The encoder keeps its states in one unpadded list: every row's pieces, then every row's markers.
Only attention needs rows, so it reads the states through a padded grid of indices.
"""

from typing import NamedTuple

import numpy as np

from metaphorist.mrbert.pieces import MAX_TOKEN_PIECES
from metaphorist.mrbert.rows import SPANS_PER_VERB, Rows
from metaphorist.tokens import Floats, Indices

# A grid's width is a multiple of this. Softmax then sums a row in the same order however much
# padding follows, and int8 rounding has no difference to amplify: neighbours change no score.
_LANES = 8
# Of each member in a span's mean, by the span's size.
_SHARES = np.float32(1) / np.arange(MAX_TOKEN_PIECES + 1, dtype=np.float32).clip(1)


class Tensors(NamedTuple):
    """In `groups`, 0 is the sentence, -1 is padding, and each verb's markers have a number."""

    pieces: Indices  # (pieces,)
    positions: Indices  # (pieces,)
    grid: Indices  # (rows, width), into the states
    groups: Indices  # (rows, width)
    cells: Indices  # (pieces,), into the flattened grid
    marker_kinds: Indices  # (markers,)
    marker_anchors: Indices  # (markers,), into the states
    marked_grid: Indices  # these three are as above, with the markers
    marked_groups: Indices
    marked_cells: Indices
    tokens: Indices  # (tokens,), into the states
    spans: Indices  # (verbs, SPANS_PER_VERB, longest span), into the states
    span_weights: Floats  # likewise; a span's sum to 1, or are all 0
    read: Indices  # the states that the heads read: the top layer need finish no others
    read_places: Indices  # (states,), into `read`


def collate(rows: Rows) -> Tensors:
    pieces, tokens, markers, _ = rows
    kinds, anchors, groups = markers.values.T.copy()
    sizes = rows.sizes
    width, marked_width = _width(pieces.lengths), _width(sizes)

    columns = np.arange(marked_width)
    is_piece = columns < pieces.lengths[:, None]
    (marker_cells,) = ((columns < sizes[:, None]) ^ is_piece).ravel().nonzero()
    marked_cells = np.concatenate((is_piece.ravel().nonzero()[0], marker_cells))
    marked_grid = np.zeros(is_piece.shape, np.int64)
    marked_grid.ravel()[marked_cells] = np.arange(len(marked_cells))
    marked_groups = is_piece - 1
    plain_groups = marked_groups[:, :width].copy()
    grid = marked_grid[:, :width] * (plain_groups + 1)
    marked_groups.ravel()[marker_cells] = groups
    (cells,) = is_piece[:, :width].ravel().nonzero()

    spans, span_weights = _spans(rows, marked_grid)
    token_states = tokens.values[:, 1] + pieces.starts.repeat(tokens.lengths)
    is_read = np.zeros(len(marked_cells), np.bool_)
    is_read[token_states] = is_read[spans[:, :-1]] = True
    (read,) = is_read.nonzero()
    read_places = np.zeros(len(is_read), np.int64)
    read_places[read] = np.arange(len(read))
    return Tensors(
        pieces=pieces.values,
        positions=cells % width,
        grid=grid,
        groups=plain_groups,
        cells=cells,
        marker_kinds=kinds,
        marker_anchors=anchors + pieces.starts.repeat(markers.lengths),
        marked_grid=marked_grid,
        marked_groups=marked_groups,
        marked_cells=marked_cells,
        tokens=token_states,
        spans=spans,
        span_weights=span_weights,
        read=read,
        read_places=read_places,
    )


def _width(sizes: Indices) -> int:
    return int(-(-max(sizes.tolist()) // _LANES) * _LANES)


def _spans(rows: Rows, marked_grid: Indices) -> tuple[Indices, Floats]:
    """One verb of empty spans follows the real ones, so that no array of verbs is empty."""
    verbs = rows.verbs
    bounds = np.zeros((len(verbs.values) + 1, 2 * SPANS_PER_VERB, 1), np.int64)
    bounds[:-1, :, 0] = verbs.values[:, 1:]
    starts, sizes = bounds[:, ::2], bounds[:, 1::2]
    row_cells = np.arange(0, marked_grid.size, marked_grid.shape[1])
    starts[:-1] += row_cells.repeat(verbs.lengths)[:, None, None]
    steps = np.arange(max(1, *sizes.ravel().tolist()))
    in_span = steps < sizes
    weights = in_span * _SHARES[sizes]
    return marked_grid.take((starts + steps) * in_span), weights
