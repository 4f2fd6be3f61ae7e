"""Grouping rows into batches by a budget."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metaphorist.tokens import Indices, Mask


def plan_batches(sizes: Sequence[int], *, budget: int) -> list[list[int]]:
    """Group row indices, shortest rows first, so that rows times the longest row fit `budget`.

    A batch has at least one row, whatever its size.
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if not batches or (len(batches[-1]) + 1) * sizes[index] > budget:
            batches.append([])
        batches[-1].append(index)
    return batches


class Padded(NamedTuple):
    """Windows side by side. A row's padding repeats its last token."""

    tokens: Indices  # (rows, width), into the batch
    lengths: Indices  # (rows,)
    is_kept: Mask  # (rows, width): where a row answers for its token


def pad_windows(windows: Indices, *, budget: int) -> Iterator[Padded]:
    """`windows` are those of `text.windows.cover`."""
    for rows in plan_batches((windows[1] - windows[0]).tolist(), budget=budget):
        starts, ends, keep_starts, keep_ends = windows[:, rows, None]
        lengths = (ends - starts).ravel()
        cells = starts + np.arange(lengths[-1])
        is_kept = (cells >= keep_starts) & (cells < keep_ends)
        yield Padded(np.minimum(cells, ends - 1), lengths, is_kept)
