"""Overlapping windows over a sentence that is too long to read at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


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
