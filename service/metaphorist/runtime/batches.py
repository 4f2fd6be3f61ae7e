"""Grouping rows into batches by a budget."""

from collections.abc import Sequence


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
