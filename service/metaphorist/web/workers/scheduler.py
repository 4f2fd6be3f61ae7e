"""Threads that fill slices from all waiting requests in turn, and have the pool score them.

There is no wait timer: a free worker takes what is there, so batches grow with the load.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from metaphorist.detector import Detector
from metaphorist.parsing.embedded import EmbeddedParser
from metaphorist.pool import Pool, TaskError, WorkersLostError
from metaphorist.runtime.model import Sharing
from metaphorist.web.logs import Log, describe
from metaphorist.web.metrics import Metrics
from metaphorist.web.refusals import Refusal
from metaphorist.web.workers.job import Job, Part, warm_up, write_slice
from metaphorist.web.workers.lanes import Lanes, Turn

# Long jobs get larger slices. They sort into fuller batches, and each step's code and tables come
# into the processor's caches less often. A lone job's are the largest, if they can give way.
_LONG_SLICE_GROWTH = 2
_LONE_SLICE_TOKENS = 8192


class _AbandonedError(Exception):
    """Nobody waits for the slice any more."""


class Scheduler:
    def __init__(
        self, detector: Detector, *, workers: int | None, metrics: Metrics, log: Log
    ) -> None:
        pool = Pool(detector, workers=workers, prepare=warm_up, on_death=self._note_death)
        self.pool = pool
        self._has_died = False
        self._detector = detector
        self._metrics = metrics
        self._log = log
        # Whether a slice can give way: it must be in this process, and soon parsed.
        self._is_nimble = pool.workers == 1 and isinstance(detector.parser, EmbeddedParser)
        self._long_slice_tokens = _LONG_SLICE_GROWTH * detector.slice_tokens
        self._lone_slice_tokens = max(self._long_slice_tokens, _LONE_SLICE_TOKENS * self._is_nimble)
        self.lanes = Lanes(  # one job may keep every thread busy, with a slice to spare
            detector.models,
            lead_tokens=2 * pool.threads * self._long_slice_tokens,
            lone_lead_tokens=2 * pool.threads * self._lone_slice_tokens,
        )
        self._threads = [
            threading.Thread(target=self._work, name=f"worker-{number}", daemon=True)
            for number in range(pool.threads)
        ]
        metrics.workers.set_function(
            lambda: min(pool.living_threads, sum(thread.is_alive() for thread in self._threads))
        )
        metrics.processes.workers = lambda: pool.pids

    @property
    def has_died(self) -> bool:
        """A thread is lost, or a process that could not be replaced."""
        return self._has_died or self.pool.failure is not None

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.pool:
            for thread in self._threads:
                thread.start()
            try:
                yield
            finally:
                self.lanes.close()
                for thread in self._threads:  # one inside ONNX Runtime must not outlive Python
                    thread.join()

    def submit(self, job: Job, *, may_run_here: bool = False) -> None:
        """A job that `may_run_here` does so if there is no other. That wakes no thread."""
        self.lanes.admit(job)
        if self.has_died:  # after `admit`, so that a later death fails this job too
            raise Refusal("worker_died")
        is_free = may_run_here and self._is_nimble and len(self.lanes.jobs) == 1
        job.is_on_loop = is_free and job.tokens_left < self._detector.slice_tokens  # one part
        if job.is_on_loop:
            self._take(Turn(job, deque()), may_grow=False)
        else:
            self.lanes.line_up(job)

    def _work(self) -> None:
        try:
            while turn := self.lanes.await_turn():
                self._take(turn)
                del turn  # or an idle thread would keep the request
        except BaseException as error:
            self._log.write("error", "worker_died", **describe(error))
            self._has_died = True
            self.lanes.fail_all("worker_died")

    def _note_death(self, exit_code: int | None) -> None:
        self._metrics.worker_deaths.inc()
        self._log.write("warning", "worker_replaced", exit_code=exit_code)

    def _take(self, turn: Turn, *, may_grow: bool = True) -> None:
        started = time.perf_counter()
        job, room = turn.job, self._detector.slice_tokens
        gives_way = False
        if may_grow and len(self.lanes.jobs) == 1:
            room = self._lone_room(job)
            gives_way = self._is_nimble and room > self._detector.slice_tokens
        elif may_grow and not job.is_short:
            room = self._long_slice_tokens
        parts = self._gather(turn, room)
        self._score(parts, job.model, gives_way=gives_way, cutting_s=time.perf_counter() - started)

    def _give_way(self, own: set[Job], times_s: list[float]) -> None:
        """In the midst of a large slice, take a turn for the jobs that have come since."""
        if own.isdisjoint(self.lanes.jobs):
            raise _AbandonedError
        if not self.lanes.jobs <= own:
            started = time.perf_counter()
            if turn := self.lanes.next_turn():
                self._take(turn, may_grow=False)
            times_s.append(time.perf_counter() - started)

    def _gather(self, turn: Turn | None, room: int) -> list[Part]:
        """Fill a slice from one lane."""
        parts: list[Part] = []
        while turn:
            job = turn.job
            wait_s = time.perf_counter() - job.created_at
            try:
                part = job.take(self._detector.slice_tokens if job.is_short else room)
            except Exception as error:
                self._fail(job, error)
                break
            parts.append(part)
            room -= part.n_tokens
            if part.number == 0:
                self._metrics.count_wait(job.model, wait_s)
            turn = self.lanes.end_turn(turn, part, has_room=room > 0)
        return parts

    def _lone_room(self, job: Job) -> int:
        """Smaller towards the job's end, so that all threads finish together."""
        share = job.tokens_left // self.pool.threads
        return min(max(share, self._detector.slice_tokens // 4), self._lone_slice_tokens)

    def _score(
        self, parts: list[Part], model: str, *, gives_way: bool = False, cutting_s: float = 0
    ) -> None:
        excerpts = [excerpt for part in parts for excerpt in part.excerpts]
        is_whole = all(part.number == 0 and part.is_last for part in parts)
        is_alone = is_whole and len(self.lanes.jobs) == 1
        sharing = Sharing(has_spare_core=is_alone and self._detector.threads > 1)
        given_s: list[float] = []
        if gives_way:
            own_jobs = {part.job for part in parts}
            sharing = sharing._replace(give_way=partial(self._give_way, own_jobs, given_s))
        try:
            written, usage = self.pool.run(write_slice, excerpts, model, sharing)
        except _AbandonedError:
            return
        except (SystemExit, WorkersLostError):
            raise
        except BaseException as error:  # a panic in the Rust tokenizer is not an Exception
            if len(parts) == 1:
                self._fail(parts[0].job, error)
            else:
                for part in parts:  # alone, so that only the request at fault fails
                    self._score([part], model)
            return
        usage.segment_s += cutting_s
        usage.model_s -= sum(given_s)
        for part in parts:
            own = deque(written.popleft() for _ in part.excerpts)
            try:
                part.job.finish(part, own)
            except Exception as error:
                self._fail(part.job, error)
        self._metrics.count_slice(model, usage)

    def _fail(self, job: Job, cause: BaseException) -> None:
        self.lanes.drop(job)
        if isinstance(cause, TaskError):
            self._log.write("error", "task_failed", cause=str(cause))
        failure = Refusal("internal_error")
        failure.__cause__ = cause
        job.deliver(failure)
