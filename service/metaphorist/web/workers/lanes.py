"""The jobs that the server has accepted, and whose turn it is."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from metaphorist.web.refusals import Refusal
from metaphorist.web.workers.job import Job, Part, ReplyChunk


class Turn(NamedTuple):
    """A job is out of its lane while it has a turn, so one thread splits it."""

    job: Job
    lane: deque[Job]


class Lanes:
    """Each model has a lane for short jobs and one for long ones, and the lanes take turns.

    So a tweet waits for one slice of a book at most, however many books there are. A job may run
    `lead_tokens` ahead of its reader, or `lone_lead_tokens` while there is no other. Thread-safe.
    """

    def __init__(self, models: Iterable[str], *, lead_tokens: int, lone_lead_tokens: int) -> None:
        self.jobs: set[Job] = set()  # in a lane or not
        self._lanes: dict[tuple[str, bool], deque[Job]] = {
            (model, is_short): deque() for model in models for is_short in (True, False)
        }
        self._lead_tokens = lead_tokens
        self._lone_lead_tokens = lone_lead_tokens
        self._lock = threading.Lock()
        self._idle: list[threading.Condition] = []  # the last to fall idle has the warmest caches
        self._is_closed = False

    def admit(self, job: Job) -> None:
        with self._lock:
            self.jobs.add(job)

    def line_up(self, job: Job) -> None:
        with self._lock:
            self._line_up(job)

    def acknowledge(self, job: Job, chunk: ReplyChunk) -> None:
        """The chunk is on its way to the client, which makes room for more."""
        with self._lock:
            job.unread_tokens -= chunk.n_tokens
            if job.is_paused:
                self._line_up(job)

    def drop(self, job: Job) -> None:
        """Forget a job, finished or not."""
        with self._lock:
            self.jobs.discard(job)
            lane = self._lanes[job.model, job.is_short]
            if job in lane:
                lane.remove(job)

    def fail_all(self, code: str) -> None:
        with self._lock:
            for job in self.jobs:
                job.deliver(Refusal(code))

    def await_turn(self) -> Turn | None:
        """None once the lanes are closed."""
        with self._lock:
            while not self._is_closed:
                if turn := self._next_turn():
                    return turn
                self._idle.append(wakeup := threading.Condition(self._lock))
                wakeup.wait()
        return None

    def next_turn(self) -> Turn | None:
        with self._lock:
            return self._next_turn()

    def end_turn(self, turn: Turn, part: Part, *, has_room: bool) -> Turn | None:
        """Its job has given `part`. If the slice `has_room`, the next in the same lane follows."""
        job, lane = turn
        with self._lock:
            job.unread_tokens += part.n_tokens
            if not part.is_last:
                self._line_up(job)
            return Turn(lane.popleft(), lane) if has_room and lane else None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for wakeup in self._idle:
                wakeup.notify()

    def _line_up(self, job: Job) -> None:
        lead_tokens = self._lone_lead_tokens if len(self.jobs) == 1 else self._lead_tokens
        job.is_paused = job.unread_tokens >= lead_tokens
        if job in self.jobs and not job.is_paused:
            self._lanes[job.model, job.is_short].append(job)
            if self._idle:
                self._idle.pop().notify()

    def _next_turn(self) -> Turn | None:
        for key, lane in self._lanes.items():
            if lane:
                self._lanes[key] = self._lanes.pop(key)  # to the back
                return Turn(lane.popleft(), lane)
        return None
