"""Threads that fill slices from all waiting requests in turn, and have the pool score them.

There is no wait timer: a free worker takes what is there, so batches grow with the load.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from metaphorist.detector import Detector
from metaphorist.parsing.embedded import EmbeddedParser
from metaphorist.pool import Pool, TaskError, WorkersLostError
from metaphorist.runtime.model import Sharing
from metaphorist.web.logs import Log, describe
from metaphorist.web.metrics import Metrics
from metaphorist.web.refusals import Refusal
from metaphorist.web.workers.job import Job, Part, ReplyChunk, warm_up, write_slice

# A job that is alone gets larger slices. They sort into fuller batches, and each step's code and
# tables come into the processor's caches less often. The largest must give way to other jobs.
_LONE_SLICE_GROWTH = 2
_LARGEST_SLICE_TOKENS = 8192

_Turn = tuple[Job, deque[Job]]  # a job, and the lane that it was taken from


class _AbandonedError(Exception):
    """Nobody waits for the slice any more."""


class Scheduler:
    """Each model has a lane for short jobs and one for long ones, and the lanes take turns.

    So a tweet waits for one slice of a book at most, however many books there are.
    """

    def __init__(
        self, detector: Detector, *, workers: int | None, metrics: Metrics, log: Log
    ) -> None:
        pool = Pool(detector, workers=workers, prepare=warm_up, on_death=self._note_death)
        self.pool = pool
        self._has_died = False
        self._detector = detector
        self._metrics = metrics
        self._log = log
        self._jobs: set[Job] = set()
        self._lanes: dict[tuple[str, bool], deque[Job]] = {
            (model, is_short): deque() for is_short in (True, False) for model in detector.models
        }
        # Whether a slice can give way: it must be in this process, and soon parsed.
        self._is_nimble = pool.workers == 1 and isinstance(detector.parser, EmbeddedParser)
        self._lone_slice_tokens = max(
            _LONE_SLICE_GROWTH * detector.slice_tokens, _LARGEST_SLICE_TOKENS * self._is_nimble
        )
        self._lock = threading.Lock()
        self._idle: list[threading.Condition] = []  # the last to fall idle has the warmest caches
        self._is_stopping = False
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
                with self._lock:
                    self._is_stopping = True
                    for wakeup in self._idle:
                        wakeup.notify()
                for thread in self._threads:  # one inside ONNX Runtime must not outlive Python
                    thread.join()

    def submit(self, job: Job, *, may_run_here: bool = False) -> None:
        """A job that `may_run_here` does so if there is no other. That wakes no thread."""
        with self._lock:
            if self.has_died:
                raise Refusal("worker_died")
            is_free = may_run_here and self._is_nimble and not self._jobs
            job.is_on_loop = is_free and job.tokens_left < self._detector.slice_tokens  # one part
            self._jobs.add(job)
            if not job.is_on_loop:
                self._line_up(job)
                return
        self._take((job, deque()), may_grow=False)

    def acknowledge(self, job: Job, chunk: ReplyChunk) -> None:
        """The chunk is on its way to the client, which makes room for more."""
        with self._lock:
            job.unread_tokens -= chunk.n_tokens
            if job.is_paused:
                self._line_up(job)

    def drop(self, job: Job) -> None:
        """Forget a job, finished or not. Only its parts already in a small slice are scored."""
        with self._lock:
            self._jobs.discard(job)
            lane = self._lanes[job.model, job.is_short]
            if job in lane:
                lane.remove(job)

    def fail_all(self, code: str) -> None:
        with self._lock:
            for job in self._jobs:
                job.deliver(Refusal(code))

    def _line_up(self, job: Job) -> None:
        """One job may keep every worker busy, but not run further ahead of a slow reader."""
        most = self._lone_slice_tokens if len(self._jobs) == 1 else 2 * self._detector.slice_tokens
        job.is_paused = job.unread_tokens >= 2 * self.pool.threads * most
        if job in self._jobs and not job.is_paused:
            self._lanes[job.model, job.is_short].append(job)
            if self._idle:
                self._idle.pop().notify()

    def _work(self) -> None:
        wakeup = threading.Condition(self._lock)
        try:
            while turn := self._await_turn(wakeup):
                self._take(turn)
                del turn  # or an idle thread would keep the request
        except BaseException as error:
            self._log.write("error", "worker_died", **describe(error))
            self._has_died = True
            self.fail_all("worker_died")

    def _note_death(self, exit_code: int | None) -> None:
        self._metrics.worker_deaths.inc()
        self._log.write("warning", "worker_replaced", exit_code=exit_code)

    def _await_turn(self, wakeup: threading.Condition) -> _Turn | None:
        with self._lock:
            while not self._is_stopping:
                if turn := self._next_turn():
                    return turn
                self._idle.append(wakeup)
                wakeup.wait()
        return None

    def _next_turn(self) -> _Turn | None:
        for key, lane in self._lanes.items():
            if lane:
                self._lanes[key] = self._lanes.pop(key)  # to the back
                return lane.popleft(), lane
        return None

    def _take(self, turn: _Turn, *, may_grow: bool = True) -> None:
        started = time.perf_counter()
        job, lane = turn
        usual = self._detector.slice_tokens
        room = self._lone_room(job) if may_grow and len(self._jobs) == 1 else usual
        parts = self._gather(job, lane, room)
        gives_way = room > usual and self._is_nimble
        self._score(parts, job.model, gives_way=gives_way, cutting_s=time.perf_counter() - started)

    def _give_way(self, own: set[Job], times_s: list[float]) -> None:
        """In the midst of a large slice, take a turn for the jobs that have come since."""
        if own.isdisjoint(self._jobs):
            raise _AbandonedError
        if not self._jobs <= own:
            started = time.perf_counter()
            with self._lock:
                turn = self._next_turn()
            if turn:
                self._take(turn, may_grow=False)
            times_s.append(time.perf_counter() - started)

    def _gather(self, job: Job, lane: deque[Job], room: int) -> list[Part]:
        """Fill a slice. A job is out of its lane while it is split, so one thread splits it."""
        parts: list[Part] = []
        while True:
            wait_s = time.perf_counter() - job.created_at
            try:
                part = job.take(self._detector.slice_tokens if job.is_short else room)
            except Exception as error:
                self._fail(job, error)
                return parts
            parts.append(part)
            room -= part.n_tokens
            if part.number == 0:
                self._metrics.count_wait(job.model, wait_s)
            with self._lock:
                job.unread_tokens += part.n_tokens
                if not part.is_last:
                    self._line_up(job)
                if room <= 0 or not lane:
                    return parts
                job = lane.popleft()

    def _lone_room(self, job: Job) -> int:
        """Smaller towards the job's end, so that all threads finish together."""
        share = job.tokens_left // self.pool.threads
        return min(max(share, self._detector.slice_tokens // 4), self._lone_slice_tokens)

    def _score(
        self, parts: list[Part], model: str, *, gives_way: bool = False, cutting_s: float = 0
    ) -> None:
        excerpts = [excerpt for part in parts for excerpt in part.excerpts]
        is_alone = len(self._jobs) == 1 and all(part.number == 0 and part.is_last for part in parts)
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
        results = iter(written)
        for part in parts:
            own = list(islice(results, len(part.excerpts)))
            try:
                part.job.finish(part, own)
            except Exception as error:
                self._fail(part.job, error)
        self._metrics.count_slice(model, usage)

    def _fail(self, job: Job, cause: BaseException) -> None:
        self.drop(job)
        if isinstance(cause, TaskError):
            self._log.write("error", "task_failed", cause=str(cause))
        failure = Refusal("internal_error")
        failure.__cause__ = cause
        job.deliver(failure)
