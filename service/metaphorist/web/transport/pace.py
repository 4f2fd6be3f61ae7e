"""How far a client has fallen behind the least rate, while the server waits for it."""

import time


class Pace:
    """Each byte makes up for some of the wait so far, but for none to come.

    So a client that sends megabytes and then trickles is as late as one that only trickles.
    """

    __slots__ = ("_behind_since", "_min_bytes_per_s")

    def __init__(self, min_bytes_per_s: float) -> None:
        self._min_bytes_per_s = min_bytes_per_s
        self._behind_since: float | None = None

    @property
    def lag_s(self) -> float:
        return 0 if self._behind_since is None else time.monotonic() - self._behind_since

    def start(self) -> None:
        self._behind_since = time.monotonic()

    def stop(self) -> None:
        self._behind_since = None

    def credit(self, n_bytes: int) -> None:
        if self._behind_since is not None:
            earned_s = n_bytes / self._min_bytes_per_s
            self._behind_since = min(self._behind_since + earned_s, time.monotonic())
