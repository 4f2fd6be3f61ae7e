"""The queue's bound: the room that accepted requests take, from first byte in to last out."""

import time
from typing import Protocol

from metaphorist.web.refusals import Refusal

SHORT_BODY_BYTES = 2048

_REQUEST_OVERHEAD_BYTES = 4096
_LONG_SHARE = 7 / 8
_MAX_LAG_WHEN_FULL_S = 5
_EVICTION_INTERVAL_S = 0.1
_REFUSALS_PER_S = 200
_REFUSED_BYTES_PER_S = 50_000_000
_MAX_REFUSAL_DELAY_S = 2


class Holder(Protocol):
    @property
    def lag_s(self) -> float: ...

    def evict(self) -> None: ...


class Admission:
    """Long requests never take the last eighth, which is for short ones.

    For the event loop alone.
    """

    def __init__(self, capacity_bytes: int, *, max_requests: int) -> None:
        self.capacity_bytes = capacity_bytes
        self.used_bytes = 0
        self._long_bytes = 0
        # A request also takes a connection, and some of those must stay free for probes.
        self._overhead_bytes = max(_REQUEST_OVERHEAD_BYTES, capacity_bytes // max_requests)
        self._room: dict[Holder, tuple[int, int]] = {}  # in all, and as a long request
        self._evicted_at = self._refusals_booked_until = 0.0

    def __len__(self) -> int:
        return len(self._room)

    def enter(self, holder: Holder, promised_bytes: int) -> None:
        """Accept a request if its body would fit. It takes room only as that arrives."""
        self._find_room(holder, promised_bytes)
        self._room[holder] = 0, 0

    def hold(self, holder: Holder, body_bytes: int) -> None:
        room = self._find_room(holder, body_bytes)
        self.release(holder)
        self._room[holder] = room
        self.used_bytes += room[0]
        self._long_bytes += room[1]

    def release(self, holder: Holder) -> None:
        room_bytes, long_bytes = self._room.pop(holder, (0, 0))
        self.used_bytes -= room_bytes
        self._long_bytes -= long_bytes

    def refusal_delay_s(self, body_bytes: int) -> float:
        """Zero until refusals run a second ahead of the rate at which they are cheap."""
        now = time.monotonic()
        cost_s = 1 / _REFUSALS_PER_S + body_bytes / _REFUSED_BYTES_PER_S
        ahead_s = min(max(self._refusals_booked_until - now, 0) + cost_s, 1 + _MAX_REFUSAL_DELAY_S)
        self._refusals_booked_until = now + ahead_s
        return max(ahead_s - 1, 0)

    def _find_room(self, holder: Holder, body_bytes: int) -> tuple[int, int]:
        # Capped, so that the largest request still leaves room for others.
        room_bytes = min(body_bytes, self.capacity_bytes // 2) + self._overhead_bytes
        room = room_bytes, room_bytes if body_bytes > SHORT_BODY_BYTES else 0
        if not (self._fits(holder, room) or self._evict_until_it_fits(holder, room)):
            raise Refusal("queue_full", headers={"Retry-After": "1"})
        return room

    def _fits(self, holder: Holder, room: tuple[int, int]) -> bool:
        """However small the queue, it takes one long request when empty, and one short one."""
        own_bytes, own_long_bytes = self._room.get(holder, (0, 0))
        others, long_others = self.used_bytes - own_bytes, self._long_bytes - own_long_bytes
        has_room = others + room[0] <= self.capacity_bytes
        if not room[1]:
            return has_room or others == long_others
        has_share = long_others + room[1] <= _LONG_SHARE * self.capacity_bytes
        return (has_room and has_share) or not others

    def _evict_until_it_fits(self, holder: Holder, room: tuple[int, int]) -> bool:
        """Room that a stalled client holds goes to a request that would be refused."""
        if time.monotonic() < self._evicted_at + _EVICTION_INTERVAL_S:  # a pass is not cheap
            return False
        stalled = [
            other
            for other, (room_bytes, _) in self._room.items()
            if room_bytes and other is not holder and other.lag_s > _MAX_LAG_WHEN_FULL_S
        ]
        for other in sorted(stalled, key=self._room.__getitem__, reverse=True):
            self.release(other)
            other.evict()
            if self._fits(holder, room):
                return True
        self._evicted_at = time.monotonic()
        return False
