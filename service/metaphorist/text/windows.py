"""Overlapping windows over a sentence that is too long to read at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from metaphorist.tokens import Indices


class Window(NamedTuple):
    """The model reads tokens `start:end` and answers for `keep_start:keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def split_windows(sizes: Sequence[int], *, max_size: int) -> list[Window]:
    """Cover tokens of the given sizes, each kept exactly once.

    A kept token has up to an eighth of `max_size` as context on either side. A window exceeds
    `max_size` only for the sake of one token larger than three quarters of it.
    """
    count = len(sizes)
    if sum(sizes) <= max_size:
        return [Window(0, count, 0, count)]
    edges = [0, *accumulate(sizes)]
    margin = max_size // 8
    windows = []
    keep_start = 0
    while keep_start < count:
        start = min(keep_start, bisect_left(edges, edges[keep_start] - margin))
        end = max(keep_start + 1, bisect_right(edges, edges[start] + max_size) - 1)
        keep_end = count if end == count else bisect_right(edges, edges[end] - margin) - 1
        keep_end = max(keep_start + 1, keep_end)
        windows.append(Window(start, end, keep_start, keep_end))
        keep_start = keep_end
    return windows


def cover(edges: Indices, *, max_size: int, size_edges: Indices | None = None) -> Indices:
    """(4, windows): the fields of `Window` for a batch's sentences, as positions in the batch.

    `size_edges` are the running totals of the tokens' sizes, from 0. Without them, each has size 1.
    """
    totals = edges if size_edges is None else size_edges[edges]
    sizes = (totals[1:] - totals[:-1]).tolist()
    starts, ends = edges[:-1], edges[1:]
    if 0 not in sizes and max(sizes, default=0) <= max_size:
        return np.array((starts, ends, starts, ends))
    windows = []
    for start, end, size in zip(starts.tolist(), ends.tolist(), sizes, strict=True):
        if size > max_size:
            own = (
                [1] * size if size_edges is None else np.diff(size_edges[start : end + 1]).tolist()
            )
            windows += [[start + e for e in w] for w in split_windows(own, max_size=max_size)]
        elif size:
            windows.append([start, end, start, end])
    return np.array(windows, np.int64).reshape(-1, 4).T
