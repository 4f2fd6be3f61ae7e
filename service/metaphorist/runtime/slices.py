"""Cutting a stream of work into slices, and doing them on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_SLICES_PER_THREAD = 8
_MAX_GROWTH = 4


def slices(
    items: Iterable[Item], size_of: Callable[[Item], int], size: int, *, threads: int | None = None
) -> Iterator[list[Item]]:
    """Each but the last has reached `size`.

    Larger ones sort into fuller batches. So for `threads`, they grow as far as the last one still
    leaves the other threads idle for only a small share of the whole.
    """
    part: list[Item] = []
    total, end = 0, size
    for item in items:
        part.append(item)
        total += size_of(item)
        if total >= end:
            yield part
            grown = (
                min(total // (_SLICES_PER_THREAD * threads), _MAX_GROWTH * size) if threads else 0
            )
            part, end = [], total + max(size, grown)
    if part:
        yield part


def in_order(
    work: Callable[[Item], Outcome], items: Iterable[Item], *, threads: int
) -> Iterator[Outcome]:
    """As `map`, on threads that end with it. It reads only a few items ahead."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or threads == 1:
        yield from map(work, chain(first, remaining))
        return
    pool = ThreadPoolExecutor(threads)
    try:
        pending: deque[Future[Outcome]] = deque()
        for item in chain(first, remaining):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
