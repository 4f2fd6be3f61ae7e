"""The bounds on open connections: how many, how late, and how much memory they may hold."""

import heapq
import sys
from operator import attrgetter
from typing import Literal, Protocol

# What a connection was waiting for when it was dropped, and which bound that was for.
Wait = Literal["silent", "half_sent", "slow_upload", "slow_reader", "idle"]
Bound = Literal["timeout", "connections", "memory", "queue"]

_MAX_OPEN_FILES = 10_240
_MAX_HELD_BYTES = 64 * 2**20  # for clients that are late: the queue bounds what the others hold
_MIN_LATE_S = 2


class Peer(Protocol):
    held_bytes: int

    @property
    def unused_s(self) -> float: ...

    def check(self) -> None: ...

    def drop(self, bound: Bound) -> None: ...


class Connections:
    """At the limit, a newcomer takes the place of those that kept the server waiting longest.

    So a probe gets in, however many connections are left open. For the event loop alone.
    """

    def __init__(self) -> None:
        n_files = allow_open_files()
        # The rest is for workers, readers, the page's files and connections being accepted.
        self.limit = n_files - min(max(n_files // 4, 48), n_files // 2, 1024)
        self._open: set[Peer] = set()

    def __len__(self) -> int:
        return len(self._open)

    def add(self, peer: Peer) -> None:
        if (excess := len(self._open) - self.limit) >= 0:
            count = excess + self.limit // 32 + 1  # several more, since finding them takes a pass
            for other in heapq.nlargest(count, self._open, attrgetter("unused_s")):
                if other.unused_s:
                    other.drop("connections")
        self._open.add(peer)

    def discard(self, peer: Peer) -> None:
        self._open.discard(peer)

    def sweep(self) -> None:
        for peer in list(self._open):
            peer.check()
        holders = [peer for peer in self._open if peer.held_bytes and peer.unused_s > _MIN_LATE_S]
        excess_bytes = sum(peer.held_bytes for peer in holders) - _MAX_HELD_BYTES
        if excess_bytes > 0:
            holders.sort(key=attrgetter("unused_s"))
            while excess_bytes > 0:
                latest = holders.pop()
                excess_bytes -= latest.held_bytes
                latest.drop("memory")


def allow_open_files() -> int:
    """Raise the process's limit, as far as the system lets it, and say how many files to use."""
    if sys.platform == "win32":
        return _MAX_OPEN_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
