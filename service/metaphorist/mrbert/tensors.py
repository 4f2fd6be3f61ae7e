"""A batch of MrBERT's rows as arrays, for torch and ONNX Runtime alike.

The encoder keeps its states in one unpadded list: every row's pieces, then every row's markers.
Only attention needs rows, so it reads the states through a padded grid of indices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaphorist.mrbert.markers import SPANS_PER_VERB, Row

# A grid's width is a multiple of this. Softmax then sums a row in the same order however much
# padding follows, and int8 rounding has no difference to amplify: neighbours change no score.
_LANES = 8
_PADDING = -1

Indices = NDArray[np.int64]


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
    span_weights: NDArray[np.float32]  # likewise; a span's sum to 1, or are all 0


def collate(rows: Sequence[Row]) -> Tensors:
    """The batch ends with one verb of empty spans, so that no array of verbs is empty."""
    pieces: list[int] = []
    markers: list[int] = []
    tokens: list[int] = []
    spans: list[int] = []
    counts = []
    for row in rows:
        pieces += row.pieces
        markers += row.markers
        tokens += row.token_positions
        spans += row.spans
        counts.append((len(row.pieces), row.size, len(row.token_positions), len(row.verbs)))
    lengths, sizes, token_counts, verb_counts = np.array(counts).T
    kinds, anchors, groups = np.array(markers, np.int64).reshape(-1, 3).T.copy()
    starts = lengths.cumsum() - lengths

    width, marked_width = (-(-int(most.max()) // _LANES) * _LANES for most in (lengths, sizes))
    columns = np.arange(marked_width)
    is_piece = columns < lengths[:, None]
    marker_cells = np.flatnonzero((columns < sizes[:, None]) ^ is_piece)
    marked_cells = np.concatenate((np.flatnonzero(is_piece), marker_cells))
    marked_grid = np.zeros(is_piece.shape, np.int64)
    marked_grid.ravel()[marked_cells] = np.arange(len(marked_cells))
    marked_groups = np.where(is_piece, 0, _PADDING)
    plain_groups = marked_groups[:, :width].copy()
    marked_groups.ravel()[marker_cells] = groups
    cells = np.flatnonzero(is_piece[:, :width])

    bounds = np.array(spans + [0] * 2 * SPANS_PER_VERB).reshape(-1, SPANS_PER_VERB, 2)
    span_sizes = bounds[..., 1:] - bounds[..., :1]
    steps = columns[: max(1, span_sizes.max())]
    in_span = steps < span_sizes
    verb_counts[-1] += 1
    verb_rows = np.arange(len(rows)).repeat(verb_counts)[:, None, None]
    return Tensors(
        pieces=np.array(pieces),
        positions=cells % width,
        grid=(marked_grid * is_piece)[:, :width].copy(),
        groups=plain_groups,
        cells=cells,
        marker_kinds=kinds,
        marker_anchors=anchors + starts.repeat(sizes - lengths),
        marked_grid=marked_grid,
        marked_groups=marked_groups,
        marked_cells=marked_cells,
        tokens=np.array(tokens) + starts.repeat(token_counts),
        spans=marked_grid[verb_rows, (bounds[..., :1] + steps) * in_span],
        span_weights=(in_span / np.maximum(span_sizes, 1)).astype(np.float32),
    )
